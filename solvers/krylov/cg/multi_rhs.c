/* The columns do not share a Krylov space, as in block CG, so dependent ones need no care. */
#include "solvers/krylov/cg/multi_rhs.h"

#include "solvers/krylov/cg/multi_rhs_kernels.h"

typedef struct rz_multi_rhs_cg {
    rz_arena arena;
    int capacity;
    multi_rhs_args arguments;
    rz_fused_precond fused;
    rz_iteration_record *history;
    rz_loop loops[RZ_MAX_RHS_COUNT]; /* for each number of columns */
} multi_rhs_cg;

static multi_rhs_cg **get_slot(const rz_krylov_workspace *workspace)
{
    return &((rz_cg_state *)workspace->method_state)->multi_rhs;
}

/* With a diagonal M only the pass over the matrix is shared, and tiles do not share even that. */
static int get_max_count(const rz_krylov_workspace *workspace)
{
    const ritz_operator *A = workspace->A;
    const rz_fused_precond *fused = &workspace->fused;
    const rz_cg_settings *settings = &((const rz_cg_state *)workspace->method_state)->settings;
    double vector_bytes = (double)(A->info.rows * ritz_type_size(A->info.type));
    bool is_matrix_large =
        A->info.format != RITZ_FORMAT_TILES &&
        (double)A->layout_arena.bytes > settings->multi_rhs_min_matrix_ratio * vector_bytes;
    bool is_faster = fused->inner
                         ? fused->io.is_single && fused->inner->max_column_count >= RZ_MAX_RHS_COUNT
                         : is_matrix_large;
    return is_faster && !rz_is_distributed(workspace->arena.ctx) ? RZ_MAX_RHS_COUNT : 1;
}

static int round_up_to_kernel(int column_count)
{
    return (int)rz_ceil_div(column_count, COLUMNS_PER_KERNEL) * COLUMNS_PER_KERNEL;
}

static void launch_on_all_columns(const ritz_operator *A, multi_rhs_args v,
                                  void launch(ritz_context *, ritz_type, int64_t, multi_rhs_args))
{
    for (v.first = 0; v.first < v.column_count; v.first += COLUMNS_PER_KERNEL)
        launch(A->arena.ctx, A->info.type, v.n, v);
}

static void record_iteration(multi_rhs_cg *self, const ritz_operator *A, int column_count)
{
    multi_rhs_args v = self->arguments;
    v.column_count = column_count;
    rz_loop_begin(self->arena.ctx, &self->loops[column_count - 1], v.stop);
    if (self->fused.inner) {
        rz_fused_precond_apply(&self->fused, round_up_to_kernel(column_count), NULL);
        v.computes_rho = true;
        launch_on_all_columns(A, v, multi_rhs_dot);
        v.computes_rho = false;
    }
    launch_on_all_columns(A, v, multi_rhs_direction);
    rz_spmv(A, (rz_spmv_args){.x = v.p, .y = v.q, .alpha = {1}, .columns = column_count});
    launch_on_all_columns(A, v, multi_rhs_dot);
    launch_on_all_columns(A, v, multi_rhs_residual);
    rz_loop_end(&self->loops[column_count - 1]);
}

void rz_destroy_multi_rhs_cg(rz_krylov_workspace *workspace)
{
    multi_rhs_cg *self = workspace->method_state ? *get_slot(workspace) : NULL;
    if (!self)
        return;
    for (int k = 0; k < RZ_MAX_RHS_COUNT; k++)
        rz_loop_destroy(&self->loops[k]);
    rz_arena_free_all(&self->arena);
    *get_slot(workspace) = NULL;
}

static void setup(multi_rhs_cg *self, const rz_krylov_workspace *workspace, int count)
{
    rz_arena *arena = &self->arena;
    const ritz_operator *A = workspace->A;
    const cg_args *single_rhs = &((const rz_cg_state *)workspace->method_state)->arguments;
    multi_rhs_args *v = &self->arguments;
    *v = (multi_rhs_args){.n = A->info.rows,
                          .scale = workspace->analysis->diagonal.scale,
                          .io_stride = round_up_to_kernel(count),
                          .sign = single_rhs->sign,
                          .divergence_ratio = single_rhs->divergence_ratio};
    scalar **vectors[] = {&v->d, &v->r, &v->p, &v->q};
    for (int k = 0; k < RZ_COUNT(vectors); k++)
        *vectors[k] = rz_arena_allocate(arena, count * A->info.rows, ritz_type_size(A->info.type));
    v->stop = rz_arena_allocate(arena, 1, sizeof *v->stop);
    v->columns = rz_arena_allocate(arena, count, sizeof *v->columns);
    self->capacity = count;
    self->history = rz_arena_allocate(arena, count * RZ_HISTORY, sizeof *self->history);
    self->fused = rz_fused_precond_create(arena, workspace->M, workspace->analysis, v->io_stride);
    v->io = self->fused.io;
    for (int column_count = 1; column_count <= count && !arena->ctx->status; column_count++)
        record_iteration(self, A, column_count);
}

static bool reserve(rz_krylov_workspace *workspace, int count)
{
    ritz_context *ctx = workspace->arena.ctx;
    multi_rhs_cg **slot = get_slot(workspace);
    if (*slot && (*slot)->capacity >= count)
        return true;
    rz_destroy_multi_rhs_cg(workspace);
    *slot = rz_allocate_object(ctx, sizeof **slot);
    if (*slot)
        setup(*slot, workspace, count);
    if (ctx->status)
        rz_destroy_multi_rhs_cg(workspace);
    rz_clear_error(ctx, RITZ_OUT_OF_MEMORY);
    return *slot;
}

static multi_rhs_column_args select_column(const rz_krylov_workspace *workspace, int index,
                                           const void *vector, double scale_factor)
{
    multi_rhs_column_args v = {.all = (*get_slot(workspace))->arguments,
                               .vector = (void *)vector,
                               .scale_factor = scale_factor};
    v.all.first = index;
    return v;
}

static void start(rz_krylov_workspace *workspace, int index, const void *residual,
                  double scale_factor)
{
    const ritz_operator_info *A = &workspace->A->info;
    multi_rhs_start(workspace->arena.ctx, A->type, A->rows,
                    select_column(workspace, index, residual, scale_factor));
}

static void run(rz_krylov_workspace *workspace, rz_convergence_state *states, int count)
{
    ritz_context *ctx = workspace->arena.ctx;
    multi_rhs_cg *self = *get_slot(workspace);
    multi_rhs_column *columns = self->arguments.columns;
    for (int k = 0; k < count; k++)
        states[k].history = self->history + k * RZ_HISTORY;
    rz_fill_bytes(ctx, self->arguments.stop, 0, sizeof *self->arguments.stop);
    rz_copy_2d(ctx, &columns->convergence, sizeof *columns, states, sizeof *states, sizeof *states,
               count);
    rz_loop_run(&self->loops[count - 1]);
    rz_copy_2d(ctx, states, sizeof *states, &columns->convergence, sizeof *columns, sizeof *states,
               count);
}

static void add_correction(rz_krylov_workspace *workspace, int index,
                           const rz_convergence_state *state, double scale_factor, void *x)
{
    const ritz_operator_info *A = &workspace->A->info;
    multi_rhs_column_args v = select_column(workspace, index, x, scale_factor);
    v.pending = state->pending;
    multi_rhs_correct(workspace->arena.ctx, A->type, A->rows, v);
}

const rz_multi_rhs_ops rz_cg_multi_rhs_ops = {
    .get_max_count = get_max_count,
    .reserve = reserve,
    .start = start,
    .run = run,
    .add_correction = add_correction,
};
