/* The modes that time SpMV and SpMM. Times are in microseconds. */
#include "operators/operator.h"
#include "peers.h"

#include <cmath>
#include <cstdio>
#include <vector>

/* The SpMV that solvers use, on vectors in the operator's own order. */
static void in_internal_order(const Problem &P, const Operator &A, const Array &x,
                              const Array &expected, double best)
{
    Array from = gathered(x, A->order), to(P.rows);
    rz_spmv_args product = {};
    product.x = from.data();
    product.y = to.data();
    product.alpha = ritz_real(1);
    product.in_internal_order = true;
    poison(to);
    double time = queued_time([&] {
        rz_spmv(A.get(), product);
        check(ctx->status);
    });
    double error = relative_error(to, gathered(expected, A->order));
    printf("spmv %-14s in its own order %7.1f us, best %.2fx, error %s\n", P.name.c_str(), time,
           tally("spmv: cuSPARSE's best / ours in its own order", P.name, best / time),
           verdict(error, rounding_limit()).c_str());
}

void mode_spmv(const Problem &P)
{
    Array x = randomised(Array(P.cols), 1), y(P.rows), expected;
    Peer best = best_spmv(P, x, y, &expected);
    best.multiply = nullptr;
    double usual = queued_time(default_product(P, x, y));

    Operator A(nullptr, ritz_operator_destroy);
    double planning = warm_median(P.runs(), [&] {
        A.reset();
        return wall_time([&] { A = make_operator(P.csr()); });
    });
    double ours = time_multiply(A, x, y);
    double share = (double)ritz_operator_describe(A.get()).bytes / (double)P.bytes();
    printf("spmv %-14s %-16s %7.1f us, csr %7.1f %.2fx, %s %7.1f %.2fx, bytes %.0f%%, plan %.2f ms"
           " = %.0f products, error %s\n",
           P.name.c_str(), format_of(A).c_str(), ours, usual,
           tally("spmv: cuSPARSE's CSR / ours", P.name, usual / ours), best.name.c_str(), best.time,
           tally("spmv: cuSPARSE's best / ours", P.name, best.time / ours), 100 * share,
           planning / 1000, usual > ours ? planning / (usual - ours) : INFINITY,
           verdict(relative_error(y, expected), rounding_limit()).c_str());
    if (A->order)
        in_internal_order(P, A, x, expected, best.time);
}

void mode_spmm(const Problem &P)
{
    std::vector<int64_t> widths = {4, 8, 32};
    if (options.plan.columns)
        widths = {options.plan.columns};
    for (int64_t columns : widths) {
        ritz_plan plan = options.plan;
        plan.columns = columns;
        Operator A = make_operator(P.csr(plan));
        for (ritz_order order : {RITZ_COLUMN_MAJOR, RITZ_ROW_MAJOR}) {
            Array X = randomised(Array(P.cols, columns, options.type, order), 1), expected;
            Array Y(P.rows, columns, options.type, order);
            Peer best = best_spmm(P, X, Y, &expected);
            double ours = time_multiply(A, X, Y);
            std::string shape = std::to_string(columns) + (order ? " by rows" : " by columns");
            printf("spmm %-14s %-13s %-16s %8.1f us, %s %8.1f %.2fx, error %s\n", P.name.c_str(),
                   shape.c_str(), format_of(A).c_str(), ours, best.name.c_str(), best.time,
                   tally("spmm " + shape + ": cuSPARSE's best / ours", P.name, best.time / ours),
                   verdict(relative_error(Y, expected), rounding_limit()).c_str());
        }
    }
}

void mode_once(const Problem &P)
{
    Array x = randomised(Array(P.cols), 1), y(P.rows), expected(P.rows);
    ritz_csr csr = P.csr();
    ritz_scalar one = ritz_real(1), zero = ritz_real(0);
    auto time = [&](const Work &work) { return warm_median(9, [&] { return wall_time(work); }); };
    clear(expected);
    double theirs = time([&] { default_product(P, x, expected, false)(); });
    auto report = [&](const std::string &how, const std::function<ritz_status()> &call) {
        poison(y);
        double ours = time([&] { check(call()); });
        printf("once %-14s %-8s %7.1f us, cuSPARSE %7.1f, %.2f of its time, error %s\n",
               P.name.c_str(), how.c_str(), ours, theirs,
               tally("once, " + how + ": ours / cuSPARSE", P.name, ours / theirs),
               verdict(relative_error(y, expected), rounding_limit()).c_str());
    };
    report("checked",
           [&] { return ritz_csr_multiply(ctx, &csr, RITZ_PLAIN, one, x.view, zero, y.view); });
    report("vouched", [&] {
        return ritz_csr_multiply_unchecked(ctx, &csr, P.entries, RITZ_PLAIN, one, x.view, zero,
                                           y.view);
    });
}
