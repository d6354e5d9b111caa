#include "solvers/spectrum/lanczos.h"

#include "dense/vector_kernels.h"
#include "solvers/spectrum/lanczos_kernels.h"

#include <float.h>
#include <lapacke.h>

/* The power of two that brings the largest element of x near 1. */
static double compute_scale_factor(const ritz_operator *A, const void *x, const char *name)
{
    ritz_context *ctx = A->arena.ctx;
    rz_reduction t = reduce_vector_norm(ctx, A->info.type, A->info.rows, (scale_args){.x = x});
    if (t.of[VECTOR_NOT_FINITE] > 0)
        rz_set_error(ctx, RITZ_BAD_INPUT, "%s contains NaN or infinity", name);
    double min_normal = A->info.type == rz_get_single_type(A->info.type) ? FLT_MIN : DBL_MIN;
    return t.of[VECTOR_PEAK] > 0 ? ldexp(1, -ilogb(fmax(t.of[VECTOR_PEAK], min_normal))) : 1;
}

rz_lanczos *rz_lanczos_create(const ritz_operator *A, int max_iterations)
{
    ritz_context *ctx = A->arena.ctx;
    rz_lanczos *L = rz_allocate_object(ctx, sizeof *L);
    if (!L)
        return NULL;
    int64_t n = A->info.rows;
    size_t size = ritz_type_size(A->info.type);
    L->A = A;
    L->size = rz_allreduce_sum(ctx, n);
    L->max_iterations = max_iterations;
    L->breakdown_tolerance = rz_get_epsilon(A->info.type);
    L->alpha = rz_arena_allocate_host(&L->arena, max_iterations, sizeof *L->alpha);
    L->beta = rz_arena_allocate_host(&L->arena, max_iterations, sizeof *L->beta);
    L->host_records =
        rz_arena_allocate_host(&L->arena, max_iterations + 1LL, sizeof(lanczos_record));
    L->records = rz_arena_allocate_zeroed(&L->arena, max_iterations + 1LL, sizeof(lanczos_record));
    L->u[0] = rz_arena_allocate(&L->arena, n, size);
    L->u[1] = rz_arena_allocate(&L->arena, n, size);
    L->w = rz_arena_allocate(&L->arena, n, size);

    random_vector(ctx, A->info.type, n,
                  (random_args){.x = L->u[0], .seed = rz_get_rank_seed(ctx, 0)});
    rz_spmv(A, (rz_spmv_args){.x = L->u[0], .y = L->w, .alpha = {1}});
    L->scale_factor = compute_scale_factor(A, L->w, "a product with the operator");
    if (!ctx->status)
        return L;
    rz_lanczos_destroy(L);
    return NULL;
}

void rz_lanczos_destroy(rz_lanczos *L)
{
    if (L)
        rz_arena_free_all(&L->arena);
}

static void queue_start(const rz_lanczos *L)
{
    ritz_context *ctx = L->arena.ctx;
    ritz_type type = L->A->info.type;
    int64_t n = L->A->info.rows;
    if (L->start)
        rescale_vector(ctx, type, n,
                       (scale_args){.x = L->start, .factor = L->start_scale_factor, .y = L->u[0]});
    else
        random_vector(ctx, type, n,
                      (random_args){.x = L->u[0], .seed = rz_get_rank_seed(ctx, L->seed)});
    lanczos_start(ctx, type, n, (lanczos_args){.record = L->records, .u = L->u[0]});
}

static void queue_iteration(const rz_lanczos *L, int j, void *x, ritz_scalar weight)
{
    ritz_type type = L->A->info.type;
    lanczos_record *record = (lanczos_record *)L->records + j;
    const void *u = L->u[j % 2];
    bool in_internal_order = L->A->order && !L->start; /* a permuted random vector is random too */
    rz_spmv(L->A, (rz_spmv_args){u,
                                 L->w,
                                 {L->scale_factor},
                                 .dot_with = u,
                                 .dot = &record->dot,
                                 .in_internal_order = in_internal_order});
    lanczos_next(L->arena.ctx, type, L->A->info.rows,
                 (lanczos_args){.record = record,
                                .u = u,
                                .w = L->w,
                                .other = L->u[1 - j % 2],
                                .first = j == 0,
                                .epsilon = L->breakdown_tolerance,
                                .x = x,
                                .weight = weight});
}

void rz_lanczos_start(rz_lanczos *L, const void *start, uint64_t seed)
{
    L->iteration_count = 0;
    L->exhausted = false;
    L->start = start;
    L->seed = seed;
    L->start_scale_factor = start ? compute_scale_factor(L->A, start, "the vector") : 1;
    queue_start(L);
}

void rz_lanczos_restart_scaled(rz_lanczos *L, double factor)
{
    L->iteration_count = 0;
    L->exhausted = false;
    L->scale_factor *= factor;
    L->start_scale_factor *= factor;
    queue_start(L);
}

void rz_lanczos_advance(rz_lanczos *L, int iteration_count)
{
    ritz_context *ctx = L->arena.ctx;
    lanczos_record *record = L->host_records;
    iteration_count = (int)rz_min(iteration_count, L->max_iterations);
    if (L->exhausted || iteration_count <= L->iteration_count)
        return;
    for (int j = L->iteration_count; j < iteration_count && !rz_poll_interrupt(ctx); j++)
        queue_iteration(L, j, NULL, ritz_real(0));
    rz_copy_to_host(ctx, record, L->records, (iteration_count + 1LL) * sizeof *record);

    L->start_norm = record[0].norm / L->start_scale_factor;
    for (int j = L->iteration_count; j < iteration_count && record[j].norm > 0;
         j = ++L->iteration_count) {
        L->alpha[j] = record[j].dot / record[j].norm / record[j].norm / L->scale_factor;
        L->beta[j] = record[j + 1].norm / L->scale_factor;
        L->residual_norm = record[j].residual_norm / L->scale_factor;
        if (!isfinite(L->alpha[j]) || !isfinite(L->beta[j]))
            rz_set_error(ctx, RITZ_BAD_INPUT,
                         "a product with the operator contains NaN or infinity");
    }
    L->exhausted = !(record[L->iteration_count].norm > 0);
}

void rz_lanczos_combine(rz_lanczos *L, const ritz_scalar *weight, void *x)
{
    const lanczos_record *record = L->host_records;
    queue_start(L);
    rz_fill_bytes(L->arena.ctx, x, 0, L->A->info.rows * ritz_type_size(L->A->info.type));
    for (int j = 0; j < L->iteration_count && !rz_poll_interrupt(L->arena.ctx); j++)
        queue_iteration(L, j, x,
                        ritz_complex(weight[j].re / record[j].norm, weight[j].im / record[j].norm));
}

double rz_get_rounding_level(const rz_lanczos *L, double norm)
{
    /* The errors of the iterations average out; those of the eigensolver for T do not. */
    return 8 * norm *
           fmax(rz_get_epsilon(L->A->info.type) / sqrt(L->iteration_count + 1), DBL_EPSILON);
}

rz_ritz_pairs rz_compute_ritz_pairs(rz_arena *arena, const rz_lanczos *L, int first, int count)
{
    ritz_context *ctx = arena->ctx;
    int m = L->iteration_count;
    rz_ritz_pairs pairs = {.value = rz_arena_allocate_host(arena, m, sizeof(double)),
                           .vector =
                               rz_arena_allocate_host(arena, (int64_t)m * count, sizeof(double))};
    double *diagonal = rz_arena_allocate_host(arena, m, sizeof *diagonal);
    double *off_diagonal = rz_arena_allocate_host(arena, m, sizeof *off_diagonal);
    lapack_int found = 0, *support = rz_arena_allocate_host(arena, 2LL * m, sizeof *support);
    double *work = rz_arena_allocate_host(arena, 20LL * m, sizeof *work);
    lapack_int *integer_work = rz_arena_allocate_host(arena, 10LL * m, sizeof *integer_work);
    bool finite = true;
    if (ctx->status || count < 1)
        return pairs;
    for (int j = 0; j < m; j++) {
        diagonal[j] = L->scale_factor * L->alpha[j];
        off_diagonal[j] = L->scale_factor * L->beta[j];
        finite = finite && isfinite(diagonal[j]) && (j == m - 1 || isfinite(off_diagonal[j]));
    }
    if (!finite ||
        LAPACKE_dstevr_work(LAPACK_COL_MAJOR, 'V', 'I', m, diagonal, off_diagonal, 0, 0, first + 1,
                            first + count, 0, &found, pairs.value, pairs.vector, m, support, work,
                            20 * m, integer_work, 10 * m))
        rz_set_error(ctx, RITZ_DEVICE_FAILURE, "LAPACK failed on a tridiagonal matrix of order %d",
                     m);
    pairs.count = ctx->status ? 0 : found;
    for (int i = 0; i < pairs.count; i++)
        pairs.value[i] /= L->scale_factor;
    return pairs;
}

/* v[j] = p_j(A) v[0] has unit norm, so v[0] has a component of at most 1 / |p_j(x)| along an
 * eigenvector with eigenvalue x. */
static bool excludes_eigenvalue(const rz_lanczos *L, double x)
{
    double growth_limit = sqrt((double)L->size) / RZ_MIN_START_COMPONENT, before = 0, p = 1;
    for (int j = 0; j < L->iteration_count && fabs(p) < growth_limit; j++) {
        double next = (x - L->alpha[j]) / L->beta[j] * p;
        next -= j ? L->beta[j - 1] / L->beta[j] * before : 0;
        before = p;
        p = next;
    }
    return fabs(p) >= growth_limit;
}

/* The point nearest to an extreme Ritz value, towards `stride`, that rules out all beyond it. */
static double find_outer_bound(const rz_lanczos *L, double inside, double stride)
{
    if (L->exhausted)
        return inside;
    while (isfinite(stride) && !excludes_eigenvalue(L, inside + stride))
        stride *= 2;
    double outside = inside + stride;
    for (int halving = 0; halving < DBL_MANT_DIG; halving++) {
        double middle = inside + (outside - inside) / 2;
        *(excludes_eigenvalue(L, middle) ? &outside : &inside) = middle;
    }
    return outside;
}

ritz_bounds rz_compute_lanczos_bounds(const rz_lanczos *L)
{
    rz_arena scratch = {L->arena.ctx};
    ritz_bounds bounds = {0};
    rz_ritz_pairs low = rz_compute_ritz_pairs(&scratch, L, 0, L->iteration_count > 0);
    rz_ritz_pairs high =
        rz_compute_ritz_pairs(&scratch, L, L->iteration_count - 1, L->iteration_count > 0);
    if (low.count && high.count)
        bounds = (ritz_bounds){.floor = find_outer_bound(L, low.value[0], -1 / L->scale_factor),
                               .lowest = low.value[0],
                               .highest = high.value[0],
                               .ceiling = find_outer_bound(L, high.value[0], 1 / L->scale_factor)};
    bounds.condition = bounds.lowest > 0    ? bounds.highest / bounds.lowest
                       : bounds.highest < 0 ? bounds.lowest / bounds.highest
                                            : 0;
    rz_arena_free_all(&scratch);
    return bounds;
}

ritz_bounds rz_spectral_bounds(const ritz_operator *A, int iteration_count)
{
    rz_lanczos *L = rz_lanczos_create(A, iteration_count);
    if (!L)
        return (ritz_bounds){0};
    rz_lanczos_start(L, NULL, 1);
    rz_lanczos_advance(L, iteration_count);
    ritz_bounds bounds = rz_compute_lanczos_bounds(L);
    rz_lanczos_destroy(L);
    return bounds;
}
