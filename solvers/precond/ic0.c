/* Incomplete Cholesky with no fill (Meijerink and van der Vorst, 1977): M' is the inverse of L L^H,
 * which equals the scaled matrix on its pattern. If a pivot fails, the diagonal is raised
 * (Manteuffel, 1980); at the latest, that succeeds once the diagonal dominates.
 *
 * A GPU works on a level of independent rows at a time. If the levels are narrow, as in a band, the
 * factor is made and applied on the host, by the same kernels in a CPU context of its own. */
#include "solvers/precond/definite_part.h"
#include "solvers/precond/ic0_kernels.h"
#include "solvers/precond/implementation.h"
#include "solvers/precond/scaled_matrix.h"
#include "sparse/triangular_solve.h"

/* About this many GPU threads share a level. On the CPU, one is seldom worth waking threads for. */
enum { GPU_THREADS = 32768, MAX_LANES = 32 };

/* Levels widen as they go, so a GPU tries them for about a tenth of what the host would take. */
enum { MIN_TRIAL_LEVELS = 32, ROWS_PER_TRIAL_LEVEL = 256 };

typedef struct {
    double initial_shift, shift_growth;
} settings;

static const rz_parameter parameters[] = {
    {RZ_REAL_PARAMETER("ic0", settings, initial_shift, 1e-3, 1e-12, 10),
     "Relative shift of the diagonal after the first failed pivot."},
    {RZ_REAL_PARAMETER("ic0", settings, shift_growth, 3, 1.1, 1000),
     "Factor on the shift after each further failure."},
    {0}};

typedef struct {
    rz_precond base;
    settings settings;
    rz_triangular_system L, L_adjoint;
    rz_arena host_arena; /* its context is null unless the factor is on the host */
    void *host_vectors[2];
} ic0;

/* y = L^-1 r and z = L^-H y, for device vectors. */
typedef struct {
    const ic0 *self;
    const void *r;
    void *y, *z;
} host_solve_args;

static void solve_on_host(ritz_context *ctx, int64_t row_count, const void *arguments)
{
    const host_solve_args *v = arguments;
    const ic0 *self = v->self;
    void *r_then_z = self->host_vectors[0], *y = self->host_vectors[1];
    size_t bytes = row_count * ritz_type_size(self->base.type);
    rz_copy_to_host(ctx, r_then_z, v->r, bytes);
    rz_triangular_solve(self->host_arena.ctx, &self->L, r_then_z, y);
    rz_triangular_solve(self->host_arena.ctx, &self->L_adjoint, y, r_then_z);
    rz_copy(ctx, v->y, y, v->y ? bytes : 0);
    rz_copy(ctx, v->z, r_then_z, bytes);
}

/* r^H z = |L^-1 r|^2 */
static void apply(const rz_precond *M, ritz_dense r, ritz_dense z, void *workspace, double *dot)
{
    const ic0 *self = (const ic0 *)M;
    ritz_context *ctx = M->arena.ctx;
    if (self->host_arena.ctx) {
        host_solve_args v = {self, r.data, dot ? workspace : NULL, z.data};
        rz_launch_on_host(ctx, solve_on_host, r.rows, &v, sizeof v);
    } else {
        rz_triangular_solve(ctx, &self->L, r.data, workspace);
        rz_triangular_solve(ctx, &self->L_adjoint, workspace, z.data);
    }
    if (dot)
        square_half_solution(ctx, M->type, r.rows, (square_args){workspace, dot});
}

static void destroy(rz_precond *M)
{
    ic0 *self = (ic0 *)M;
    rz_triangular_destroy(M->arena.ctx, &self->L);
    rz_triangular_destroy(M->arena.ctx, &self->L_adjoint);
    rz_arena_free_all(&self->host_arena);
    ritz_context_destroy(self->host_arena.ctx);
}

static int run_levels(ritz_context *ctx, factor_args v)
{
    rz_loop loop = {0};
    factor_progress progress;
    rz_fill_bytes(ctx, v.progress, 0, sizeof progress);
    queue_first_level(ctx, v.lower.rows, v);
    if (!ctx->status) {
        rz_loop_begin(ctx, &loop, &v.progress->stop);
        open_level(ctx, 1, v);
        factor_level(ctx, v.lower.type, v.workers, v);
        rz_loop_end(&loop);
        rz_loop_run(&loop);
    }
    rz_copy_to_host(ctx, &progress, v.progress, sizeof progress);
    rz_loop_destroy(&loop);
    return progress.stop;
}

/* Fills v.factor, unless this is a GPU and the levels are too narrow for it. */
static bool factor_by_levels(ritz_context *ctx, factor_args v, settings chosen)
{
    rz_arena scratch = {ctx};
    int64_t rows = v.lower.rows;
    v.usual = rz_min(v.lower.nonzero_count / rz_max(rows, 1), MAX_LANES);
    v.workers = ctx->gpu ? GPU_THREADS / rz_max(v.usual, 1) : 1;
    v.trial_levels = ctx->gpu ? MIN_TRIAL_LEVELS + rows / ROWS_PER_TRIAL_LEVEL : INT64_MAX;
    v.waiting = rz_arena_allocate(&scratch, rows, sizeof *v.waiting);
    v.queue = rz_arena_allocate(&scratch, rows, sizeof *v.queue);
    v.progress = rz_arena_allocate(&scratch, 1, sizeof *v.progress);
    int stop;
    while ((stop = run_levels(ctx, v)) == PIVOT_FAILED)
        v.shift = fmax(chosen.initial_shift, chosen.shift_growth * v.shift);
    rz_arena_free_all(&scratch);
    return stop != TOO_NARROW;
}

/* Builds L and L^H in the context of the two arenas, unless the levels are too narrow. They keep
 * A's precision, as their solves wait on latency, not on memory. */
static bool build_factor(ic0 *self, rz_arena *arena, rz_arena *scratch, rz_csr lower)
{
    ritz_type type = self->base.type;
    rz_csr U = rz_transpose_pattern(scratch, &lower), L = lower;
    L.values = rz_arena_allocate(scratch, L.nonzero_count, ritz_type_size(L.type));
    if (!factor_by_levels(scratch->ctx, (factor_args){lower, U, L.values}, self->settings))
        return false;
    rz_arena_free(scratch, lower.values);
    if (L.type != type)
        L = rz_convert_values(scratch, &L, type);
    U.type = type;
    U.values = rz_arena_allocate(scratch, U.nonzero_count, ritz_type_size(type));
    rz_transpose_values(scratch->ctx, &L, &U, true);

    self->L = (rz_triangular_system){.T = L, .upper = false};
    self->L_adjoint = (rz_triangular_system){.T = U, .upper = true};
    rz_triangular_analyze(arena, scratch, &self->L);
    rz_triangular_analyze(arena, scratch, &self->L_adjoint);
    return true;
}

static void *download(rz_arena *host, ritz_context *gpu, const void *array, int64_t count,
                      size_t size)
{
    void *copy = rz_arena_allocate(host, count, size);
    if (copy)
        rz_copy(gpu, copy, array, count * size);
    return copy;
}

static void build_factor_on_host(ic0 *self, rz_csr lower)
{
    ritz_context *gpu = self->base.arena.ctx;
    rz_arena *host = &self->host_arena;
    ritz_status status =
        ritz_context_create(&host->ctx, &(ritz_context_options){.device = RITZ_DEVICE_CPU});
    if (!status) {
        rz_arena scratch = {host->ctx};
        lower.row_offsets = download(&scratch, gpu, lower.row_offsets, (int64_t)lower.rows + 1,
                                     sizeof *lower.row_offsets);
        lower.column_indices = download(&scratch, gpu, lower.column_indices, lower.nonzero_count,
                                        sizeof *lower.column_indices);
        lower.values =
            download(&scratch, gpu, lower.values, lower.nonzero_count, ritz_type_size(lower.type));
        for (int k = 0; k < RZ_COUNT(self->host_vectors); k++)
            self->host_vectors[k] =
                rz_arena_allocate(host, lower.rows, ritz_type_size(self->base.type));
        if (!gpu->status)
            build_factor(self, host, &scratch, lower);
        rz_arena_free_all(&scratch);
        status = host->ctx->status;
    }
    if (status)
        rz_set_error(gpu, status, "%s", ritz_error(host->ctx));
}

static void setup(rz_precond *M, const rz_precond_request *request)
{
    ic0 *self = (ic0 *)M;
    const ritz_operator_info *A = &M->analysis->A->info;
    rz_load_parameters(request->parameters, parameters, &self->settings);
    M->type = A->type;
    M->workspace_bytes = rz_get_vector_bytes(A->rows, A->type);
    rz_arena scratch = {M->arena.ctx};
    rz_csr scaled_matrix = rz_create_scaled_scalars(&scratch, M->analysis);
    rz_csr lower = rz_extract_definite_lower(&scratch, &scaled_matrix, scaled_matrix.cols);
    rz_csr_free(&scratch, &scaled_matrix);
    if (!build_factor(self, &M->arena, &scratch, lower))
        build_factor_on_host(self, lower);
    rz_arena_free_all(&scratch);
}

const rz_precond_ops rz_ic0_ops = {
    .name = "ic0",
    .size = sizeof(ic0),
    .parameters = parameters,
    .is_composable = true,
    .setup = setup,
    .apply = apply,
    .destroy = destroy,
};
