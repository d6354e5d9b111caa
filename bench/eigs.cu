/* The mode that times eigenpairs. eigs_peer.py times CuPy on the same files. */
#include "each.cuh"
#include "peers.h"

#include <cmath>
#include <cstdio>

constexpr int PAIRS = 10;

/* |A v - lambda v| / |lambda v| for column j, by cuSPARSE. */
static double residual_of(const Problem &P, const Array &V, int j, double value)
{
    Array v(P.rows), Av(P.rows), expected(P.rows);
    each(P.rows, [x = v.view, y = expected.view, from = V.view, first = j * P.rows,
                  value] __device__(int64_t i) {
        double2 z = element(from, first + i);
        set_element(x, i, z);
        set_element(y, i, {value * z.x, value * z.y});
    });
    clear(Av);
    default_product(P, v, Av, false)();
    return relative_error(Av, expected);
}

static void time_end(const Problem &P, const Operator &A, ritz_which which)
{
    ritz_eigen_options settings = {};
    settings.which = which;
    settings.precond = options.precond;
    settings.coordinates = P.coordinates.view;
    settings.max_iterations = 1000;
    Array V(P.rows, PAIRS);
    double values[PAIRS], residuals[PAIRS];
    ritz_eigenpairs pairs = {PAIRS, values, V.view, residuals, nullptr};
    ritz_eigen_report report;
    auto run = [&] {
        ritz_status status = ritz_eigs(A.get(), &settings, pairs, &report);
        check(status == RITZ_NOT_CONVERGED ? RITZ_OK : status);
    };

    check(ritz_context_trim(ctx));
    double first = wall_time(run), time = first;
    ritz_context_info memory = ritz_context_describe(ctx);
    if (first < 1e5)
        time = warm_median(3, [&] { return wall_time(run); });
    else if (!report.reason)
        time = wall_time(run);

    /* A pair at rounding level reports a far smaller residual, relative to A's rows. */
    double worst = 0, rounding = single_precision() ? 1e-5 : 1e-13;
    int at_rounding = 0;
    bool right = !report.reason;
    for (int j = 0; j < PAIRS; j++) {
        double residual = residual_of(P, V, j, values[j]);
        bool within = residual <= (single_precision() ? 1.05e-4 : 1.05e-8);
        at_rounding += !within && residuals[j] <= rounding;
        right &= within || residuals[j] <= rounding;
        worst = std::fmax(worst, residual);
    }
    std::string end = which == RITZ_LARGEST ? "largest" : "smallest";
    std::string title = "eigs: " + end + (P.large() ? ", large, ms" : ", medium, ms");
    printf("eigs %-14s %-8s %8.2f ms (cold %.0f) %-8s %4d steps %5d products, %.0f vectors, "
           "%.9g to %.9g, residual %.1e (%d at rounding)%s\n",
           P.name.c_str(), end.c_str(), tally(title, P.name, time / 1000), first / 1000,
           ritz_eigen_method_name(report.method), (int)report.iterations, (int)report.products,
           (double)(memory.peak_bytes - memory.bytes) * PAIRS / V.bytes(), values[0],
           values[PAIRS - 1], worst, at_rounding, mark(right));
}

void mode_eigs(const Problem &P)
{
    Operator A = make_operator(P.csr());
    time_end(P, A, RITZ_LARGEST);
    time_end(P, A, RITZ_SMALLEST);
}
