/* The survey of linear solvers. The floor counts the iterations taken, which are limited. */
#include "survey.h"

#include <string.h>

enum { STEPS = 30, WHOLE_STEPS = 200, SHIFTS = 7, WINDOW = 5 };

/* Passes over a vector per iteration, and over matrix-sized data with each preconditioner. */
enum { CG_VECTORS = 10, MINRES_VECTORS = 12, SHIFT_VECTORS = 4 };
static const int matrix_passes[RITZ_PRECOND_CUSTOM + 1] = {
    [RITZ_PRECOND_NONE] = 1,      [RITZ_PRECOND_JACOBI] = 1, [RITZ_PRECOND_BLOCK_JACOBI] = 1,
    [RITZ_PRECOND_CHEBYSHEV] = 3, [RITZ_PRECOND_IC0] = 2,    [RITZ_PRECOND_FSAI] = 2,
    [RITZ_PRECOND_AMG] = 2,       [RITZ_PRECOND_CUSTOM] = 2};

static ritz_solver_options options_for(const trial *t, int64_t steps)
{
    return (ritz_solver_options){
        .max_iterations = steps, .precond = t->f->kind, .coordinates = t->w->standard.coordinates};
}

/* With `afresh`, each run makes its own solver, whose floor is to read and write the matrix. */
static void time_solves(trial *t, ritz_operator *A, ritz_solver_options options, bool afresh)
{
    workload *w = t->w;
    int columns = t->f->count ? t->f->count : 1;
    ritz_dense b = shaped(w->X, w->X.rows, columns), x = shaped(w->Y, w->Y.rows, columns);
    ritz_solver *solver = NULL;
    ritz_report report = {0};
    while (repeat(t)) {
        if (options.window) /* or the solver would know the answer */
            b.data = (char *)w->X.data + t->runs % COLUMNS * (size_t)vector_bytes(w);
        if (solver || ok(t, ritz_solver_create(&solver, A, &options)))
            ok(t, ritz_solve(solver, b, x, &report));
        if (afresh) {
            ritz_solver_destroy(solver);
            solver = NULL;
        }
    }
    ritz_solver_destroy(solver);
    t->route = report.precond;
    int vectors = report.method == RITZ_METHOD_MINRES ? MINRES_VECTORS : CG_VECTORS;
    double step =
        matrix_passes[report.precond] * matrix_bytes(w, A) + columns * vectors * vector_bytes(w);
    t->bytes = (report.iterations + 1) * step + (afresh ? 2 * matrix_bytes(w, A) : 0);
    t->passed = 2 * columns * vector_bytes(w);
    note(t, "%s, %s, %" PRId64 " steps, %s", ritz_method_name(report.method),
         ritz_precond_name(report.precond), report.iterations, ritz_reason_name(report.reason));
}

static void time_cg(trial *t)
{
    time_solves(t, t->w->A, options_for(t, STEPS), false);
}

static void time_setup(trial *t)
{
    time_solves(t, t->w->A, options_for(t, 1), true);
}

static void time_whole(trial *t)
{
    time_solves(t, t->w->A, options_for(t, WHOLE_STEPS), true);
}

static void time_window(trial *t)
{
    ritz_solver_options options = options_for(t, STEPS);
    options.window = WINDOW;
    time_solves(t, t->w->A, options, false);
}

/* Any definite matrix suffices to time a custom preconditioner. */
static void time_custom(trial *t)
{
    ritz_solver_options options = options_for(t, STEPS);
    options.custom = operator_with(t, 3, (ritz_plan){0});
    time_solves(t, t->w->A, options, false);
    ritz_operator_destroy(options.custom);
}

/* A smaller diagonal makes the matrix indefinite. */
static void time_minres(trial *t)
{
    ritz_operator *A = operator_with(t, 0.9, (ritz_plan){0});
    ritz_solver_options options = options_for(t, STEPS);
    options.method = RITZ_METHOD_MINRES;
    time_solves(t, A, options, false);
    ritz_operator_destroy(A);
}

static void time_many(trial *t)
{
    ritz_operator *A = operator_with(t, 1, (ritz_plan){.columns = t->f->count});
    time_solves(t, A, options_for(t, STEPS / 2), false);
    ritz_operator_destroy(A);
}

static void time_shifted(trial *t)
{
    workload *w = t->w;
    const double shifts[SHIFTS] = {0, 1e-4, 1e-3, 1e-2, 0.1, 1, 10};
    ritz_outcome outcomes[SHIFTS] = {{0}};
    ritz_shifted *solver = NULL;
    ok(t, ritz_shifted_create(&solver, w->A, &(ritz_shifted_options){.max_iterations = STEPS}));
    while (repeat(t))
        ok(t, ritz_shifted_solve(solver, shifts, shaped(w->X, w->X.rows, 1),
                                 shaped(w->Y, w->Y.rows, SHIFTS), outcomes));
    ritz_shifted_destroy(solver);
    t->passed = (1 + SHIFTS) * vector_bytes(w);
    t->bytes = (outcomes[0].iterations + SHIFTS) * matrix_bytes(w, w->A) +
               outcomes[0].iterations * (CG_VECTORS - SHIFT_VECTORS) * vector_bytes(w);
    for (int k = 0; k < SHIFTS; k++)
        t->bytes += outcomes[k].iterations * SHIFT_VECTORS * vector_bytes(w);
    note(t, "%" PRId64 " steps, %s", outcomes[0].iterations, ritz_reason_name(outcomes[0].reason));
}

/* As many rows in all as the workload has. Each system could stay in cache for its whole solve.
 */
static void time_batch(trial *t)
{
    workload *w = t->w;
    ritz_csr one = typed(w, cloud(w, t->f->count), 1);
    int64_t systems = w->real.rows / one.rows, size = entries_of(one) * ritz_type_size(w->type);
    char *all = host_array(w, systems, size);
#pragma omp parallel for
    for (int64_t k = 0; k < systems; k++)
        memcpy(all + k * size, one.values, size);
    ritz_dense values = ritz_view(w->type, placed(t, all, systems * size), entries_of(one), systems,
                                  RITZ_COLUMN_MAJOR, 0);
    ritz_batch *batch = NULL;
    ok(t, ritz_batch_create(&batch, w->ctx, &one, &(ritz_batch_options){.max_iterations = STEPS}));
    while (repeat(t))
        ok(t, ritz_batch_solve(batch, values, shaped(w->X, one.rows, systems),
                               shaped(w->Y, one.rows, systems), NULL));
    ritz_batch_destroy(batch);
    t->bytes = t->passed = systems * (size + 2.0 * one.rows * ritz_type_size(w->type));
    note(t, "%" PRId64 " systems, up to %d steps", systems, STEPS);
}

const feature solver_features[] = {
    {"cg-none", time_cg, false, RITZ_PRECOND_NONE},
    {"cg-jacobi", time_cg, true, RITZ_PRECOND_JACOBI},
    {"cg-block-jacobi", time_cg, true, RITZ_PRECOND_BLOCK_JACOBI},
    {"cg-chebyshev", time_cg, false, RITZ_PRECOND_CHEBYSHEV},
    {"cg-ic0", time_cg, true, RITZ_PRECOND_IC0},
    {"cg-fsai", time_cg, true, RITZ_PRECOND_FSAI},
    {"cg-amg", time_cg, true, RITZ_PRECOND_AMG},
    {"cg-custom", time_custom, false, RITZ_PRECOND_CUSTOM},
    {"cg-window", time_window, false, RITZ_PRECOND_JACOBI},
    {"setup-jacobi", time_setup, false, RITZ_PRECOND_JACOBI},
    {"setup-block-jacobi", time_setup, true, RITZ_PRECOND_BLOCK_JACOBI},
    {"setup-chebyshev", time_setup, false, RITZ_PRECOND_CHEBYSHEV},
    {"setup-ic0", time_setup, true, RITZ_PRECOND_IC0},
    {"setup-fsai", time_setup, true, RITZ_PRECOND_FSAI},
    {"setup-amg", time_setup, true, RITZ_PRECOND_AMG},
    {"minres-jacobi", time_minres, false, RITZ_PRECOND_JACOBI},
    {"solve-auto", time_whole, true, RITZ_PRECOND_AUTO},
    {"columns-11-jacobi", time_many, false, RITZ_PRECOND_JACOBI, COLUMNS},
    {"columns-3-amg", time_many, true, RITZ_PRECOND_AMG, 3},
    {"shifted-7", time_shifted},
    {"batch-77", time_batch, .count = 77},
    {"batch-901", time_batch, .count = 901},
    {NULL},
};
