/* The survey of eigenvalues, singular values and matrix functions, with limited iterations. */
#include "survey.h"

enum { PAIRS = 5, STEPS = 50, BLOCK_STEPS = 6, SAMPLES = 3, POINTS = 101 };

/* Passes over a vector per iteration of the Lanczos recurrence. */
enum { LANCZOS_VECTORS = 5 };

/* Filters and inner solves make one iteration long, so each run also has a timeout. */
static const double LONGEST_SEARCH = 0.15;

static bool is_late(const ritz_eigen_progress *progress, void *user)
{
    (void)progress;
    return get_time_seconds() > ((const trial *)user)->started + LONGEST_SEARCH;
}

enum { LARGEST, SMALLEST, MAGNITUDE, LANCZOS, BLOCK, FILTERED, LOBPCG, NEAREST, MASS, SVDS };

static const struct {
    ritz_which which;
    ritz_eigen_method method;
} searches[] = {
    [LARGEST] = {RITZ_LARGEST},
    [SMALLEST] = {RITZ_SMALLEST},
    [MAGNITUDE] = {RITZ_LARGEST_MAGNITUDE},
    [LANCZOS] = {RITZ_LARGEST, RITZ_EIGEN_LANCZOS},
    [BLOCK] = {RITZ_LARGEST, RITZ_EIGEN_LANCZOS},
    [FILTERED] = {RITZ_SMALLEST, RITZ_EIGEN_FILTERED},
    [LOBPCG] = {RITZ_SMALLEST, RITZ_EIGEN_LOBPCG},
    [NEAREST] = {RITZ_NEAREST},
    [MASS] = {RITZ_SMALLEST},
    [SVDS] = {RITZ_LARGEST},
};

/* The floor has the SpMVs, and per iteration a read and a write of as many vectors as pairs:
 * in LOBPCG, of three such blocks and their products. */
static void time_search(trial *t)
{
    workload *w = t->w;
    int kind = t->f->kind;
    ritz_eigen_options options = {.which = searches[kind].which,
                                  .shift = kind == NEAREST ? -1 : 0,
                                  .mass = kind == MASS ? operator_with(t, 3, (ritz_plan){0}) : NULL,
                                  .max_iterations = t->f->count,
                                  .method = searches[kind].method,
                                  .block = kind == BLOCK ? 3 : 1,
                                  .coordinates = w->standard.coordinates,
                                  .monitor = is_late,
                                  .user = t};
    ritz_operator *wide = kind == SVDS ? wide_operator(t) : NULL;
    double values[PAIRS];
    ritz_eigenpairs pairs = {PAIRS, values, shaped(w->Y, w->Y.rows, PAIRS)};
    ritz_eigen_report report = {0};
    while (repeat(t))
        ok(t, wide ? ritz_svds(wide, &options, pairs, (ritz_dense){0}, &report)
                   : ritz_eigs(w->A, &options, pairs, &report));
    t->route = report.reason == RITZ_REASON_STOPPED ? -1 : (int)report.method;
    bool lobpcg = report.method == RITZ_EIGEN_LOBPCG;
    int together = lobpcg ? PAIRS : options.block;
    t->passed = PAIRS * vector_bytes(w);
    t->bytes = report.products * (matrix_bytes(w, w->A) / together + 2 * vector_bytes(w)) +
               (report.iterations + 1) * (lobpcg ? 12 : 2) * t->passed;
    note(t, "%s, %" PRId64 " steps, %" PRId64 " products, %s",
         ritz_eigen_method_name(report.method), report.iterations, report.products,
         ritz_reason_name(report.reason));
    ritz_operator_destroy(wide);
    ritz_operator_destroy(options.mass);
}

static void count_steps(trial *t, int64_t steps)
{
    t->bytes = steps * (matrix_bytes(t->w, t->w->A) + LANCZOS_VECTORS * vector_bytes(t->w));
    note(t, "%" PRId64 " steps", steps);
}

static const ritz_function_options limits = {.max_iterations = STEPS, .samples = SAMPLES};

static void time_apply(trial *t)
{
    workload *w = t->w;
    ritz_function f = {t->f->kind, ritz_real(-1)};
    ritz_function_report report = {0};
    while (repeat(t))
        ok(t, ritz_function_apply(w->A, f, shaped(w->X, w->X.rows, 1), shaped(w->Y, w->Y.rows, 1),
                                  &limits, &report));
    count_steps(t, report.iterations);
    t->passed = 2 * vector_bytes(w);
}

static void time_trace(trial *t)
{
    ritz_estimate trace = {0};
    while (repeat(t))
        ok(t, ritz_function_trace(t->w->A, (ritz_function){RITZ_FUNCTION_LOG}, &limits, &trace));
    count_steps(t, trace.products);
}

static void time_bounds(trial *t)
{
    while (repeat(t))
        ok(t, ritz_spectral_bounds(t->w->A, STEPS, &(ritz_bounds){0}));
    count_steps(t, STEPS);
}

/* Iterations are not reported, but a blur of 1% of the spectrum cannot take fewer than STEPS. */
static void time_density(trial *t)
{
    double values[POINTS];
    while (repeat(t))
        ok(t, ritz_spectral_density(t->w->A, &(ritz_function_options){.samples = SAMPLES},
                                    &(ritz_density){POINTS, .values = values}));
    count_steps(t, SAMPLES * STEPS);
    note(t, "%d samples", SAMPLES);
}

const feature spectrum_features[] = {
    {"eigs-largest", time_search, true, LARGEST, STEPS},
    {"eigs-smallest", time_search, true, SMALLEST, 2 * BLOCK_STEPS},
    {"eigs-magnitude", time_search, false, MAGNITUDE, STEPS},
    {"eigs-lanczos", time_search, false, LANCZOS, STEPS},
    {"eigs-block", time_search, false, BLOCK, STEPS / 2},
    {"eigs-filtered", time_search, false, FILTERED, 2 * BLOCK_STEPS},
    {"eigs-lobpcg", time_search, false, LOBPCG, BLOCK_STEPS},
    {"eigs-nearest", time_search, false, NEAREST, BLOCK_STEPS},
    {"eigs-mass", time_search, false, MASS, BLOCK_STEPS},
    {"svds", time_search, false, SVDS, STEPS / 2},
    {"function-exp", time_apply, false, RITZ_FUNCTION_EXP},
    {"function-sqrt", time_apply, false, RITZ_FUNCTION_SQRT},
    {"function-logdet", time_trace},
    {"function-density", time_density},
    {"function-bounds", time_bounds},
    {NULL},
};
