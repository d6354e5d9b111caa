/* The modes that time many related systems against one at a time. */
#include "core/util.h"
#include "each.cuh"

#include <cmath>
#include <cstdio>
#include <vector>

constexpr int SEVERAL = 8;

/* Microseconds; warm, unless it takes so long that this cannot matter. */
static double time_of(const Work &work)
{
    double first = wall_time(work);
    return first > 3e5 ? first : warm_median(3, [&] { return wall_time(work); });
}

static Array columns_of(const Array &array, int64_t first, int64_t count = 1)
{
    Array part = array;
    part.view.cols = count;
    part.view.data = array.data<char>() + first * array.view.rows * ritz_type_size(array.view.type);
    return part;
}

static double mean_diagonal(const Problem &P)
{
    const int *start = P.start.data<int>(), *column = P.column.data<int>();
    double2 sum = sum_each(P.rows, [=, values = P.values.view] __device__(int64_t i) {
        double2 diagonal = {0, 0};
        for (int k = start[i]; k < start[i + 1]; k++)
            diagonal.x += column[k] == i ? element(values, k).x : 0;
        return diagonal;
    });
    return sum.x / P.rows;
}

static Problem shifted(const Problem &P, double shift)
{
    Problem result = P;
    result.values = Array(P.entries);
    const int *start = P.start.data<int>(), *column = P.column.data<int>();
    each(P.rows, [=, to = result.values.view, from = P.values.view] __device__(int64_t i) {
        for (int k = start[i]; k < start[i + 1]; k++) {
            double2 a = element(from, k);
            set_element(to, k, {a.x + (column[k] == i ? shift : 0), a.y});
        }
    });
    return result;
}

static int64_t steps_of(const Solver &solver, const Array &b, const Array &x)
{
    ritz_report report;
    check(ritz_solve(solver.get(), b.view, x.view, &report));
    return report.iterations;
}

void mode_columns(const Problem &P)
{
    Array B = randomised(Array(P.rows, SEVERAL), 4), X(P.rows, SEVERAL);
    ritz_solver_options settings = {};
    settings.precond = options.precond ? options.precond : RITZ_PRECOND_AMG;
    settings.coordinates = P.coordinates.view;
    double time[2];
    int64_t steps[2];
    std::string format[2];
    for (int together = 0; together < 2; together++) {
        ritz_plan plan = options.plan;
        plan.columns = together ? SEVERAL : 1;
        Operator A = make_operator(P.csr(plan));
        Solver solver = make_solver(A, settings);
        Work solve = [&] {
            for (int j = 0; j < SEVERAL; j += plan.columns)
                steps[together] = steps_of(solver, columns_of(B, j, plan.columns),
                                           columns_of(X, j, plan.columns));
        };
        solve();
        poison(X);
        time[together] = time_of(solve);
        format[together] = format_of(A);
    }
    printf("columns %-14s %s: together %s %d steps %.2f ms, apart %s %d steps %.2f ms, %.2f of it, "
           "residuals %s %s\n",
           P.name.c_str(), ritz_precond_name(settings.precond), format[1].c_str(), (int)steps[1],
           time[1] / 1000, format[0].c_str(), (int)steps[0], time[0] / 1000,
           tally("columns: together / apart", P.name, time[1] / time[0]),
           residual_verdict(P, columns_of(B, 0), columns_of(X, 0)).c_str(),
           residual_verdict(P, columns_of(B, SEVERAL - 1), columns_of(X, SEVERAL - 1)).c_str());
}

/* The shifts run from 3e-7 to 1e-3 of the mean diagonal. */
void mode_shifts(const Problem &P)
{
    double shifts[SEVERAL], unit = mean_diagonal(P), apart = 0;
    for (int k = 0; k < SEVERAL; k++)
        shifts[k] = unit * std::pow(10, -6.5 + k / 2.0);
    Array X(P.rows, SEVERAL), x(P.rows);
    Operator A = make_operator(P.csr());
    ritz_shifted *made;
    check(ritz_shifted_create(&made, A.get(), nullptr));
    std::shared_ptr<ritz_shifted> solver(made, ritz_shifted_destroy);
    ritz_outcome outcome[SEVERAL];
    poison(X);
    double together =
        time_of([&] { check(ritz_shifted_solve(made, shifts, P.b.view, X.view, outcome)); });

    ritz_solver_options settings = {};
    settings.precond = RITZ_PRECOND_NONE;
    std::string details;
    for (int k = 0; k < SEVERAL; k++) {
        Problem one = shifted(P, shifts[k]);
        Operator own = make_operator(one.csr());
        Solver alone = make_solver(own, settings);
        int64_t steps = 0;
        apart += time_of([&] { steps = steps_of(alone, P.b, x); });
        details += " " + std::to_string(outcome[k].iterations) + "/" + std::to_string(steps) + " " +
                   residual_verdict(one, P.b, columns_of(X, k));
    }
    printf("shifts %-14s together %.2f ms, apart %.2f ms, %.2f of it; steps together/apart and "
           "residuals:%s\n",
           P.name.c_str(), together / 1000, apart / 1000,
           tally("shifts: together / apart", P.name, together / apart), details.c_str());
}

/* b = rate u + strength source */
static void heat_rhs(const Array &b, double rate, const Array &u, double strength,
                     const Array &source)
{
    each(b.size(), [=, to = b.view, old = u.view, added = source.view] __device__(int64_t i) {
        double2 x = element(old, i), f = element(added, i);
        set_element(to, i, {rate * x.x + strength * f.x, rate * x.y + strength * f.y});
    });
}

/* 50 time steps of backward Euler, with 1 / dt a hundredth of the mean diagonal. */
void mode_window(const Problem &P)
{
    double rate = mean_diagonal(P) / 100, time[2];
    Problem heat = shifted(P, rate);
    Operator A = make_operator(heat.csr());
    Array u(P.rows), b(P.rows);
    int64_t steps[2] = {};
    for (int windowed = 0; windowed < 2; windowed++) {
        ritz_solver_options settings = {};
        settings.precond = options.precond;
        settings.guess = !windowed;
        settings.window = windowed ? SEVERAL : 0;
        time[windowed] = time_of([&] {
            Solver solver = make_solver(A, settings);
            clear(u);
            steps[windowed] = 0;
            for (int step = 0; step < 50; step++) {
                heat_rhs(b, rate, u, 1 + std::sin(step / 8.0) / 2, P.b);
                steps[windowed] += steps_of(solver, b, u);
            }
        });
    }
    printf("window %-14s %d steps %.2f ms, from the last solution %d steps %.2f ms, %.2f and %.2f "
           "of it, residual %s\n",
           P.name.c_str(), (int)steps[1], time[1] / 1000, (int)steps[0], time[0] / 1000,
           tally("window: steps with / without", P.name, 1.0 * steps[1] / steps[0]),
           tally("window: time with / without", P.name, time[1] / time[0]),
           residual_verdict(heat, b, u).c_str());
}

/* A column for each system: the values, with up to a tenth more on the diagonal. */
static Array varied_values(const Problem &P, int systems)
{
    Array values(P.entries, systems);
    const int *start = P.start.data<int>(), *column = P.column.data<int>();
    int64_t rows = P.rows, entries = P.entries;
    each(rows * systems, [=, to = values.view, from = P.values.view] __device__(int64_t at) {
        int64_t i = at % rows;
        for (int k = start[i]; k < start[i + 1]; k++) {
            double2 a = element(from, k);
            double factor = column[k] == i ? 1.05 + 0.05 * rz_random(5, at) : 1;
            set_element(to, at / rows * entries + k, {factor * a.x, factor * a.y});
        }
    });
    return values;
}

/* The loop keeps one operator and one solver, and is timed on a sample. */
void mode_batch(const Problem &P)
{
    constexpr int SYSTEMS = 10000, SAMPLE = 200;
    ritz_plan plan = {};
    plan.updatable = true;
    ritz_csr pattern = P.csr(plan);
    ritz_batch *made;
    check(ritz_batch_create(&made, ctx, &pattern, nullptr));
    std::shared_ptr<ritz_batch> batch(made, ritz_batch_destroy);
    Array values = varied_values(P, SYSTEMS), B = randomised(Array(P.rows, SYSTEMS), 6);
    Array X(P.rows, SYSTEMS), Y(P.rows, SAMPLE);
    std::vector<ritz_outcome> outcomes(SYSTEMS);
    poison(X);
    double batched = time_of(
        [&] { check(ritz_batch_solve(made, values.view, B.view, X.view, outcomes.data())); });

    ritz_solver_options settings = {};
    settings.precond = RITZ_PRECOND_JACOBI;
    Operator A = make_operator(pattern);
    Solver solver = make_solver(A, settings);
    double sample = time_of([&] {
        for (int k = 0; k < SAMPLE; k++) {
            check(ritz_operator_update(A.get(), columns_of(values, SYSTEMS - SAMPLE + k).data()));
            steps_of(solver, columns_of(B, SYSTEMS - SAMPLE + k), columns_of(Y, k));
        }
    });
    double one = time_of([&] {
        check(ritz_batch_solve(made, columns_of(values, 0).view, columns_of(B, 0).view,
                               columns_of(X, 0).view, nullptr));
    });
    double again = time_of([&] { steps_of(solver, columns_of(B, 0), columns_of(X, 0)); });
    double error = relative_error(columns_of(X, SYSTEMS - SAMPLE, SAMPLE), Y);
    printf("batch %-14s %d systems of %d rows, %d steps: %.2f ms; a loop over %d: %.2f ms; %.0fx; "
           "one system %.0f us, by ritz_solve %.0f us; difference %s\n",
           P.name.c_str(), SYSTEMS, (int)P.rows, (int)outcomes[0].iterations, batched / 1000,
           SAMPLE, sample / 1000,
           tally("batch: loop / batched, a system", P.name, sample / SAMPLE / (batched / SYSTEMS)),
           one, again, verdict(error, single_precision() ? 1e-2 : 1e-6).c_str());
}
