/* Products, cost estimates and the monitor of an eigenproblem. */
#include "solvers/eigen/problem.h"

#include "dense/vector_kernels.h"
#include "solvers/eigen/problem_kernels.h"

static double compute_median_magnitude(const ritz_operator *A, const void *x, double top)
{
    while (top > 0 && !A->arena.ctx->status) {
        rz_reduction t = count_by_octave(A->arena.ctx, A->info.type, A->info.rows,
                                         (octave_args){.x = x, .top = top});
        for (int s = 0; s < OCTAVES; s++)
            if (2 * t.of[s] > t.of[OCTAVES])
                return ldexp(top, -s);
        top = ldexp(top, -OCTAVES);
    }
    return 1;
}

rz_row_norms rz_estimate_row_norms(const ritz_operator *A)
{
    if (!A)
        return (rz_row_norms){.median = 1, .maximum = 1};
    rz_arena scratch = {A->arena.ctx};
    ritz_type type = A->info.type;
    int64_t n = A->info.rows;
    void *x = rz_arena_allocate(&scratch, n, ritz_type_size(type));
    void *y = rz_arena_allocate(&scratch, n, ritz_type_size(type));
    random_vector(scratch.ctx, type, n,
                  (random_args){.x = x, .seed = rz_get_rank_seed(scratch.ctx, 0)});
    rz_spmv(A, (rz_spmv_args){x, y, {rz_is_complex(type) ? M_SQRT1_2 : 1}});
    rz_reduction t = reduce_vector_norm(scratch.ctx, type, n, (scale_args){.x = y});
    if (t.of[VECTOR_NOT_FINITE] > 0)
        rz_set_error(scratch.ctx, RITZ_BAD_INPUT,
                     "a product with the operator contains NaN or infinity");
    rz_row_norms sizes = {.median = compute_median_magnitude(A, y, t.of[VECTOR_PEAK]),
                          .maximum = t.of[VECTOR_PEAK]};
    rz_arena_free_all(&scratch);
    return sizes;
}

rz_costs rz_estimate_costs(const rz_eigenproblem *p)
{
    bool gpu = p->ctx->gpu;
    double bandwidth =
        (gpu ? p->machine.gpu_bandwidth : p->machine.cpu_bandwidth) * rz_get_rank_count(p->ctx);
    double launch = gpu ? p->machine.gpu_launch_seconds : 0;
    double vector = (double)p->size * (double)ritz_type_size(p->type);
    double matrix = rz_has_entries(p->A) ? (double)p->analysis.global.bytes
                                         : p->machine.callback_passes * vector;
    return (rz_costs){.product = launch + (matrix + p->machine.product_passes * vector) / bandwidth,
                      .pass = vector / bandwidth,
                      .launch = launch};
}

double rz_compute_selection_key(const rz_eigenproblem *p, double value)
{
    switch (p->options.which) {
    case RITZ_LARGEST:
        return value;
    case RITZ_SMALLEST:
        return -value;
    case RITZ_LARGEST_MAGNITUDE:
        return fabs(value);
    default:
        return -fabs(value - p->options.shift);
    }
}

void rz_generate_scaled_random(rz_eigenproblem *p, void *x, const rz_truncated_double *scale)
{
    random_vector(p->ctx, p->type, p->n,
                  (random_args){.x = x,
                                .seed = rz_get_rank_seed(p->ctx, rz_hash(p->options.seed) +
                                                                     ++p->random_vector_count),
                                .scale = scale});
}

void rz_generate_random_vector(rz_eigenproblem *p, void *x)
{
    rz_generate_scaled_random(p, x, p->M ? p->mass_analysis.diagonal.scale : NULL);
}

static void multiply_columns(const ritz_operator *A, ritz_dense X, ritz_dense Y,
                             bool in_internal_order)
{
    if (X.cols)
        rz_spmv(A, (rz_spmv_args){X.data,
                                  Y.data,
                                  {1},
                                  .columns = X.cols,
                                  .x_strides = rz_get_strides(X),
                                  .y_strides = rz_get_strides(Y),
                                  .in_internal_order = in_internal_order});
}

void rz_apply_matrix(rz_eigenproblem *p, ritz_dense X, ritz_dense Y)
{
    multiply_columns(p->A, X, Y, p->in_internal_order);
    p->report.products += X.cols;
}

ritz_dense rz_apply_mass(const rz_eigenproblem *p, ritz_dense X, ritz_dense work)
{
    if (!p->M)
        return X;
    multiply_columns(p->M, X, work, false);
    return rz_get_columns(work, 0, X.cols);
}

static void call_monitor(rz_eigenproblem *p, int64_t pending_products)
{
    const ritz_eigen_options *options = &p->options;
    ritz_eigen_progress progress = {.iterations = p->report.iterations,
                                    .products = p->report.products + pending_products,
                                    .residual = p->residual_estimate};
    p->unmonitored_seconds = 0;
    if (options->monitor && !p->stop_requested)
        p->stop_requested = options->monitor(&progress, options->user);
}

static bool is_monitor_due(rz_eigenproblem *p, double seconds)
{
    p->unmonitored_seconds += seconds;
    return p->unmonitored_seconds >= RZ_MONITOR_INTERVAL;
}

bool rz_allreduce_stop_request(rz_eigenproblem *p)
{
    if (!p->has_monitor)
        return false;
    p->stop_requested = rz_allreduce_or(p->ctx, p->stop_requested);
    if (p->stop_requested)
        p->report.reason = RITZ_REASON_STOPPED;
    p->unmonitored_seconds = 0;
    return p->stop_requested;
}

bool rz_poll_monitor(rz_eigenproblem *p, double seconds)
{
    if (p->has_monitor && !p->ctx->status && is_monitor_due(p, seconds)) {
        call_monitor(p, 0);
        rz_allreduce_stop_request(p);
    }
    return p->stop_requested || rz_poll_interrupt(p->ctx);
}

/* A preconditioned iteration costs several products. */
static bool monitor_inner_solve(const ritz_progress *progress, void *problem)
{
    rz_eigenproblem *p = problem;
    if (is_monitor_due(p, 4 * rz_estimate_costs(p).product))
        call_monitor(p, p->options.which == RITZ_NEAREST ? progress->iterations : 0);
    return p->stop_requested;
}

void rz_attach_monitor(rz_eigenproblem *p, ritz_solver_options *options)
{
    options->monitor = p->options.monitor ? monitor_inner_solve : NULL;
    options->user = p;
}

bool rz_should_continue(rz_eigenproblem *p, int iterations, double residual)
{
    ritz_eigen_report *report = &p->report;
    report->iterations += iterations;
    p->residual_estimate = residual;
    if (p->ctx->status || report->reason)
        return false;
    call_monitor(p, 0);
    if (!rz_allreduce_stop_request(p) && report->iterations >= p->last_iteration)
        report->reason = RITZ_REASON_STEP_LIMIT;
    return !report->reason;
}
