#include "solvers/eigen/decomposition.h"

rz_decomposition rz_decomposition_create(rz_arena *arena, const rz_transform *T)
{
    rz_eigenproblem *p = T->p;
    int block = p->options.block,
        max_order =
            (int)rz_min(2LL * p->k + p->settings.extra_basis_vectors + 8LL * block, p->size);
    int columns = (int)rz_min((int64_t)p->k + max_order + block, p->size + 1);
    int scratch_vectors = (int)rz_max(rz_max(p->M ? 2 * p->k : 2, block), (p->k + max_order) / 2);
    return (rz_decomposition){
        .T = T,
        .basis = rz_basis_create(arena, p, rz_multivector_create(arena, p->type, p->n, columns)),
        .scratch_vectors = rz_multivector_create(arena, p->type, p->n, scratch_vectors),
        .max_order = max_order,
        .H = rz_host_matrix_create(arena, max_order + block + 1, max_order),
        .h = rz_host_matrix_create(arena, columns, 1)};
}

static ritz_dense get_basis_vectors(const rz_decomposition *K, int first, int count)
{
    return rz_get_columns(K->basis.V, K->locked + first, count);
}

static void clear_projection(rz_decomposition *K)
{
    memset(K->H.data, 0, sizeof *K->H.data * K->H.stride * K->H.cols);
}

void rz_decomposition_start(rz_decomposition *K, int locked, int block)
{
    int64_t dimension = K->T->p->size - locked;
    K->locked = locked;
    K->order = K->retained_count = 0;
    K->is_synchronous = K->T->solver || dimension <= K->max_order + block;
    for (K->size = 0; K->size < rz_min(block, dimension); K->size++)
        rz_generate_orthonormal_vector(&K->basis, locked + K->size);
    clear_projection(K);
}

/* Components along the locked vectors are due to their residuals, and are dropped. */
static void record_iteration(rz_decomposition *K, bool is_extended)
{
    K->size += is_extended;
    rz_host_matrix_copy(rz_get_host_block(K->H, 0, K->order++, K->size, 1),
                        rz_get_host_block(K->h, K->locked, 0, K->size, 1));
}

static void iterate_synchronously(rz_decomposition *K)
{
    int next = K->locked + K->size;
    bool has_capacity = next < K->T->p->size;
    rz_transform_apply(K->T, get_basis_vectors(K, K->order, 1), get_basis_vectors(K, K->size, 1),
                       K->scratch_vectors);
    if (K->T->p->stop_requested)
        return;
    if (!rz_orthonormalize(&K->basis, next, K->h.data) && has_capacity)
        rz_generate_orthonormal_vector(&K->basis, next);
    record_iteration(K, has_capacity);
}

/* In exact arithmetic T v[j] couples to the band before v[j] or, just after a restart, to all
 * retained vectors. */
static int get_first_coupled_column(const rz_decomposition *K, int j)
{
    int block = K->size - K->order;
    return K->locked + (j < K->retained_count + block ? 0 : j - block);
}

static void iterate_asynchronously(rz_decomposition *K, int iteration_count)
{
    int block = K->size - K->order;
    for (int s = 0; s < iteration_count; s++) {
        int j = K->order + s, width = (int)rz_min(block, iteration_count - s);
        if (s % block == 0)
            rz_transform_apply(K->T, get_basis_vectors(K, j, width),
                               get_basis_vectors(K, j + block, width), K->scratch_vectors);
        if (rz_poll_monitor(K->T->p, 2 * (K->locked + j) * rz_estimate_costs(K->T->p).pass))
            iteration_count = s;
        else
            rz_queue_orthonormalization(&K->basis, s, K->locked + j + block,
                                        get_first_coupled_column(K, j));
    }
    rz_fetch_coefficients(&K->basis, iteration_count);
    for (int s = 0; s < iteration_count && !K->is_synchronous; s++) {
        K->is_synchronous = !rz_collect_coefficients(
            &K->basis, s, K->locked + K->size, get_first_coupled_column(K, K->order), K->h.data);
        if (!K->is_synchronous)
            record_iteration(K, true);
    }
}

/* A convergence check costs a synchronization and a projected eigenproblem. It should take at most
 * an eighth of the time. */
static int compute_check_interval(const rz_decomposition *K)
{
    const rz_machine_model *machine = &K->T->p->machine;
    rz_costs cost = rz_estimate_costs(K->T->p);
    double iteration = K->T->filter.degree * cost.product +
                       machine->lanczos_launches * cost.launch + 2 * K->max_order * cost.pass;
    double check = machine->check_seconds +
                   pow(K->order + 1, 2) *
                       (machine->check_quadratic_seconds + machine->check_cubic_seconds * K->order);
    if (K->T->solver)
        iteration *= machine->inner_solve_iterations;
    return (int)fmin(ceil(8 * check / iteration), RZ_MAX_QUEUED);
}

int rz_decomposition_extend(rz_decomposition *K, int min_iterations)
{
    const rz_eigenproblem *p = K->T->p;
    int first = K->order, block = K->size - K->order;
    int64_t iteration_count = rz_max(compute_check_interval(K), rz_max(block, min_iterations));
    iteration_count = rz_min(iteration_count, rz_min(K->max_order - first, RZ_MAX_QUEUED));
    iteration_count = rz_max(1, rz_min(iteration_count, p->last_iteration - p->report.iterations));
    if (!K->is_synchronous)
        iterate_asynchronously(K, (int)iteration_count);
    while (K->order < rz_min(first + iteration_count, K->size) && !p->ctx->status &&
           !p->report.reason)
        iterate_synchronously(K);
    return K->order - first;
}

rz_host_matrix rz_compute_ritz_residuals(rz_arena *arena, const rz_decomposition *K,
                                         rz_host_matrix Y)
{
    return rz_host_multiply(arena,
                            rz_get_host_block(K->H, K->order, 0, K->size - K->order, K->order), Y);
}

void rz_decomposition_restart(rz_decomposition *K, rz_host_matrix Y, const double *theta)
{
    ritz_context *ctx = K->T->p->ctx;
    rz_arena scratch = {ctx};
    int block = K->size - K->order, retained_count = Y.cols;
    rz_host_matrix B = rz_compute_ritz_residuals(&scratch, K, Y);
    rz_multivector_combine(ctx, get_basis_vectors(K, 0, K->order), Y, K->scratch_vectors);
    rz_multivector_copy(ctx, get_basis_vectors(K, 0, retained_count),
                        rz_get_columns(K->scratch_vectors, 0, retained_count));
    if (retained_count < K->order)
        rz_multivector_copy(ctx, get_basis_vectors(K, retained_count, block),
                            get_basis_vectors(K, K->order, block));

    clear_projection(K);
    for (int i = 0; i < retained_count; i++)
        RZ_AT(K->H, i, i) = theta[i];
    rz_host_matrix_copy(rz_get_host_block(K->H, retained_count, 0, block, retained_count), B);
    K->order = K->retained_count = retained_count;
    K->size = retained_count + block;
    rz_arena_free_all(&scratch);
}
