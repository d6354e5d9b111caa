/* A preconditioner as a public operator. */
#include "operators/contiguous.h"
#include "ritz/preconditioner.h"
#include "solvers/precond/precond.h"

typedef struct {
    rz_arena arena;
    rz_matrix_analysis analysis;
    rz_precond_request request;
    rz_precond *M; /* null after a failed update */
    int64_t column_count;
    void *workspace;
} shared_state;

/* The plain transpose of a complex M is a second operator on the same state. */
typedef struct {
    shared_state *state;
    rz_contiguous_adapter adapter;
} layout;

static shared_state *get_state(const ritz_operator *op)
{
    return ((const layout *)op->layout)->state;
}

static void multiply(const ritz_operator *op, ritz_dense X, ritz_dense Y)
{
    const shared_state *state = get_state(op);
    rz_precond_apply(state->M, X, Y, state->workspace, NULL);
}

static void apply(const ritz_operator *op, const rz_spmv_args *product)
{
    rz_contiguous_apply(op, &((const layout *)op->layout)->adapter, product);
}

static void build_preconditioner(shared_state *state)
{
    ritz_context *ctx = state->arena.ctx;
    if (state->M && state->M->can_update_values && !ctx->status) {
        state->M->ops->update_values(state->M);
    } else {
        rz_precond_destroy(state->M);
        rz_arena_free(&state->arena, state->workspace);
        state->M = rz_precond_create(&state->analysis, &state->request);
        state->workspace =
            state->M ? rz_precond_allocate_workspace(&state->arena, state->M, state->column_count)
                     : NULL;
    }
    if (rz_allreduce_status(ctx)) {
        rz_precond_destroy(state->M);
        state->M = NULL;
    }
}

static void refresh(ritz_operator *op)
{
    shared_state *state = get_state(op);
    if (!rz_refresh_analysis(&state->analysis, RZ_ALLOW_DIRICHLET_ROWS) && state->M)
        return;
    rz_arena_free(&op->arena, op->diagonal.scale);
    op->diagonal.scale = NULL;
    op->version++;
    build_preconditioner(state);
}

static void destroy_state(shared_state *state)
{
    rz_precond_destroy(state->M);
    rz_analysis_destroy(&state->analysis);
    rz_arena_free_all(&state->arena);
}

static void destroy(ritz_operator *op)
{
    destroy_state(get_state(op));
}

/* Null after a failure. */
static ritz_operator *create_operator(shared_state *state, const rz_operator_ops *ops,
                                      bool is_conjugated)
{
    ritz_context *ctx = state->arena.ctx;
    const ritz_operator_info *A = &state->analysis.A->info;
    ritz_operator *op = rz_operator_allocate(ctx, A->rows, A->rows, A->type);
    layout *self = op ? rz_arena_allocate_host(&op->layout_arena, 1, sizeof *self) : NULL;
    if (self) {
        *self = (layout){state,
                         {.multiply = multiply,
                          .conjugated = is_conjugated,
                          .checks_stop_flag = true,
                          .is_collective = rz_is_distributed(ctx),
                          .width = state->column_count}};
        rz_contiguous_setup(op, &self->adapter);
    }
    if (rz_allreduce_status(ctx) || !self) {
        ritz_operator_destroy(op);
        return NULL;
    }
    op->ops = ops;
    op->layout = self;
    op->hermitian = true;
    return op;
}

static ritz_operator *create_transposed(const ritz_operator *op, bool conjugated)
{
    static const rz_operator_ops ops = {.format = RITZ_FORMAT_PRECONDITIONER, .apply = apply};
    return create_operator(get_state(op), &ops, !conjugated);
}

static const rz_operator_ops operator_ops = {
    .format = RITZ_FORMAT_PRECONDITIONER,
    .apply = apply,
    .transpose = create_transposed,
    .refresh = refresh,
    .destroy = destroy,
};

static void initialize_state(shared_state *state, ritz_operator *A,
                             ritz_preconditioner_options options)
{
    ritz_context *ctx = state->arena.ctx;
    if (!ritz_precond_name(options.precond) || options.precond == RITZ_PRECOND_CUSTOM)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "options.precond = %d is not one of Ritz's own preconditioners",
                     (int)options.precond);
    if (options.columns < 0)
        rz_set_error(ctx, RITZ_BAD_INPUT, "options.columns = %lld is negative",
                     (long long)options.columns);
    rz_precond_request *request = &state->request;
    request->kind = options.precond     ? options.precond
                    : rz_has_entries(A) ? RITZ_PRECOND_AMG
                                        : RITZ_PRECOND_JACOBI;
    request->parameters =
        rz_parse_parameters(&state->arena, options.parameters, rz_get_precond_parameters);
    request->prefers_full_precision = true;
    double same[] = {request->kind, rz_hash_parameters(request->parameters),
                     (double)options.columns, (double)options.coordinates.cols,
                     (double)options.near_null_space.cols};
    if (rz_validate_same_on_all_ranks(ctx, "the preconditioner's options", same, RZ_COUNT(same)) ||
        rz_analyze_matrix(&state->analysis, A, RZ_ALLOW_DIRICHLET_ROWS))
        return;
    request->near_null_space = rz_near_null_space_create(
        &state->arena, &state->analysis, options.coordinates, options.near_null_space);
    state->column_count = rz_max(options.columns, 1);
    build_preconditioner(state);
    if (state->M)
        state->column_count = rz_min(state->column_count, state->M->max_column_count);
}

ritz_status ritz_preconditioner_create(ritz_operator **M, ritz_operator *A,
                                       const ritz_preconditioner_options *options)
{
    if (M)
        *M = NULL;
    if (!M || !A)
        return RITZ_BAD_INPUT;
    ritz_context *ctx = A->arena.ctx;
    RZ_DEVICE_SCOPE(ctx);
    rz_begin_call(ctx);
    shared_state *state = rz_allocate_object(ctx, sizeof *state);
    if (!state)
        return rz_allreduce_status(ctx);
    initialize_state(state, A, options ? *options : (ritz_preconditioner_options){0});
    if (!ctx->status)
        *M = create_operator(state, &operator_ops, false);
    if (!*M)
        destroy_state(state);
    return ctx->status;
}
