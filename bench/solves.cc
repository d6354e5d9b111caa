/* The modes that time solves. */
#include "peers.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <stdexcept>
#include <utility>
#include <vector>

Solver make_solver(const Operator &A, const ritz_solver_options &settings)
{
    ritz_solver *solver;
    check(ritz_solver_create(&solver, A.get(), &settings));
    return {solver, ritz_solver_destroy};
}

/* Microseconds. Whether it converged is in the report. */
static double time_solve(const Solver &solver, const Array &b, const Array &x, ritz_report *report)
{
    return wall_time([&] {
        ritz_status status = ritz_solve(solver.get(), b.view, x.view, report);
        check(status == RITZ_NOT_CONVERGED ? RITZ_OK : status);
    });
}

static Array times(const Problem &P, const Array &x)
{
    Array y(P.rows);
    clear(y);
    default_product(P, x, y, false)();
    return y;
}

std::string residual_verdict(const Problem &P, const Array &b, const Array &x)
{
    return verdict(relative_error(times(P, x), b), single_precision() ? 1.05e-4 : 1.05e-8);
}

/* From CSR on the device to the answer, with each phase's time in microseconds. */
struct Run {
    Operator A{nullptr, ritz_operator_destroy};
    Solver solver{nullptr, ritz_solver_destroy};
    ritz_report report = {};
    double create, prepare, solve;

    Run(const ritz_csr &csr, const ritz_solver_options &settings, const Array &b, const Array &x)
    {
        create = wall_time([&] { A = make_operator(csr); });
        prepare = wall_time([&] { solver = make_solver(A, settings); });
        solve = time_solve(solver, b, x, &report);
    }
    double total() const
    {
        return create + prepare + solve;
    }
    double setup() const
    {
        return create + prepare + 1e6 * report.setup_seconds;
    }
};

/* The median of warm runs, without its operator and solver; and the memory of the first. */
struct Runs {
    std::unique_ptr<Run> median;
    ritz_context_info memory;
    std::string format;
    double further; /* another solve with the same solver */

    Runs(const Problem &P, const ritz_solver_options &settings, const Array &b, const Array &x)
    {
        std::vector<std::unique_ptr<Run>> runs;
        check(ritz_context_trim(ctx));
        int count = P.runs();
        for (int r = 0; r <= count; r++) {
            auto run = std::make_unique<Run>(P.csr(), settings, b, x);
            if (r == 0) {
                memory = ritz_context_describe(ctx);
                format = format_of(run->A);
                count = run->solve > 5e5 ? 1 : count;
            }
            ritz_report report;
            if (r == count)
                further = time_solve(run->solver, b, x, &report);
            run->solver.reset();
            run->A.reset();
            if (r > 0)
                runs.push_back(std::move(run));
        }
        std::sort(runs.begin(), runs.end(),
                  [](auto &p, auto &q) { return p->total() < q->total(); });
        median = std::move(runs[runs.size() / 2]);
    }
};

/* Jacobi-CG that stops at the iteration limit. */
static ritz_solver_options capped(int steps)
{
    ritz_solver_options settings = {};
    settings.tolerance = 1e-30;
    settings.max_iterations = steps;
    settings.method = RITZ_METHOD_CG;
    settings.precond = RITZ_PRECOND_JACOBI;
    return settings;
}

struct Steps {
    double time;      /* per iteration */
    ritz_report few;  /* of the shorter solve, which leaves its answer in x */
    int same, solves; /* `same` are bitwise identical to the first */
};

static Steps time_steps(const Problem &P, const Array &x)
{
    Operator A = make_operator(P.csr());
    Solver few = make_solver(A, capped(9)), many = make_solver(A, capped(49));
    Steps steps = {0, {}, 1, options.repeats ? options.repeats : P.large() ? 3 : 20};
    ritz_report report;
    Array first(P.rows);
    double longer = warm_median(P.runs(), [&] { return time_solve(many, P.b, first, &report); });
    for (int solve = 1; solve < steps.solves; solve++) {
        time_solve(many, P.b, x, &report);
        steps.same += same_bits(x, first);
    }
    double shorter = warm_median(P.runs(), [&] { return time_solve(few, P.b, x, &steps.few); });
    if (report.iterations <= steps.few.iterations)
        throw std::runtime_error("the solve converges too early to time an iteration");
    steps.time = (longer - shorter) / (double)(report.iterations - steps.few.iterations);
    return steps;
}

void mode_step(const Problem &P)
{
    Array x(P.rows);
    Runs runs(P, capped(9), P.b, x);
    Steps ours = time_steps(P, x);
    std::string format;
    PeerCg loop = library_loop(P, (int)ours.few.iterations);
    PeerCg fused = fused_cusparse(P, (int)ours.few.iterations, &format);

    /* If the residual grew, the best x is still the zero that the solve began with. */
    bool kept_zero = std::fabs(relative_error(x, loop.x) - 1) < 1e-9 &&
                     relative_error(times(P, loop.x), P.b) >= 1;
    double limit = std::max(1e-3, 100 * rounding_limit());
    printf("step %-14s %-16s %7.1f us, loop %7.1f %.2fx, fused %s %7.1f %.2fx, errors %s %s\n",
           P.name.c_str(), runs.format.c_str(), ours.time, loop.time,
           tally("step: library loop / ours", P.name, loop.time / ours.time), format.c_str(),
           fused.time, tally("step: fused cuSPARSE / ours", P.name, fused.time / ours.time),
           kept_zero ? "(x = 0)" : verdict(relative_error(x, loop.x), limit).c_str(),
           verdict(relative_error(fused.x, loop.x), limit).c_str());

    const Run &run = *runs.median;
    auto vectors = [&](size_t bytes) { return ((double)bytes - P.bytes()) / x.bytes(); };
    printf("step %-14s set-up %.2f + %.2f ms = %.1f steps, holds CSR %+.1f vectors, peak %+.1f, "
           "same bits %d of %d%s\n",
           P.name.c_str(), run.create / 1000, (run.setup() - run.create) / 1000,
           tally("step: set-up in steps", P.name, run.setup() / ours.time),
           vectors(runs.memory.bytes), vectors(runs.memory.peak_bytes), ours.same, ours.solves,
           mark(ours.same == ours.solves));
}

static ritz_solver_options settings_for(const Problem &P, ritz_precond precond, bool coordinates)
{
    ritz_solver_options settings = {};
    settings.precond = precond;
    if (coordinates)
        settings.coordinates = P.coordinates.view;
    return settings;
}

void mode_solve(const Problem &P)
{
    Array x(P.rows);
    for (int located = P.coordinates.data() != nullptr; located >= 0; located--) {
        Runs runs(P, settings_for(P, options.precond, located), P.b, x);
        const Run &run = *runs.median;
        std::string name = P.name + (located ? "+xyz" : "");
        double allowed = 3.0 * P.bytes() + 12.0 * x.bytes();
        printf("solve %-15s %-14s %-6s %4d steps: operator %.2f + set-up %.2f + solve %.2f = %.2f "
               "ms, again %.2f, memory %.2f, residual %s\n",
               name.c_str(), runs.format.c_str(), ritz_precond_name(run.report.precond),
               (int)run.report.iterations, run.create / 1000, (run.setup() - run.create) / 1000,
               (run.total() - run.setup()) / 1000, run.total() / 1000, runs.further / 1000,
               tally("solve: peak / (3 CSR + 12 vectors)", name, runs.memory.peak_bytes / allowed),
               residual_verdict(P, P.b, x).c_str());
        if (located || !P.coordinates.data()) {
            tally("solve: total ms", name, run.total() / 1000);
            tally("solve: a further solve, ms", name, runs.further / 1000);
        }
    }
}

void mode_update(const Problem &P)
{
    Problem changed = P;
    changed.values = new_values(P);
    Array x(P.rows);
    ritz_plan plan = options.plan;
    plan.updatable = true;
    ritz_solver_options settings = settings_for(P, options.precond, true);
    double first = warm_median(1, [&] { return Run(P.csr(plan), settings, P.b, x).setup(); });

    Run run(P.csr(plan), settings, P.b, x);
    double update = 0;
    ritz_report report;
    for (const Problem *next : {&P, &std::as_const(changed)}) {
        update = wall_time([&] { check(ritz_operator_update(run.A.get(), next->values.data())); });
        time_solve(run.solver, P.b, x, &report);
    }
    double again = update + 1e6 * report.setup_seconds;
    printf("update %-14s %-6s first %.2f ms, new values %.2f + %.2f ms %.2fx, steps %d then %d, "
           "residual %s\n",
           P.name.c_str(), ritz_precond_name(report.precond), first / 1000, update / 1000,
           1000 * report.setup_seconds, tally("update: first set-up / new", P.name, first / again),
           (int)run.report.iterations, (int)report.iterations,
           residual_verdict(changed, P.b, x).c_str());
}

void mode_choice(const Problem &P)
{
    Array b = times(P, randomised(Array(P.cols), 2)), x(P.rows);
    std::string others;
    double best = INFINITY;
    for (int precond = RITZ_PRECOND_NONE; precond < RITZ_PRECOND_CUSTOM; precond++) {
        ritz_solver_options settings = settings_for(P, (ritz_precond)precond, true);
        settings.max_iterations = 10000;
        double total = NAN;
        try {
            total = warm_median(1, [&] {
                Run run(P.csr(), settings, b, x);
                if (run.report.reason != RITZ_REASON_CONVERGED)
                    throw std::runtime_error(ritz_error(ctx));
                return run.total();
            });
        } catch (const std::runtime_error &) { /* a preconditioner that fails is not compared */
        }
        char text[64];
        snprintf(text, sizeof text, " %s %.2f", ritz_precond_name(settings.precond), total / 1000);
        others += text;
        best = std::fmin(best, total);
    }
    Runs runs(P, settings_for(P, RITZ_PRECOND_AUTO, true), b, x);
    double total = runs.median->total();
    printf("choice %-14s %s %.2f ms %.2fx;%s; residual %s\n", P.name.c_str(),
           ritz_precond_name(runs.median->report.precond), total / 1000,
           std::isfinite(best) ? tally("choice: auto / best", P.name, total / best) : NAN,
           others.c_str(), residual_verdict(P, b, x).c_str());
}
