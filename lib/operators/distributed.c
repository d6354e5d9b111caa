/* y = own x + in exchange(out x). The local block keeps its tuned format, and its product runs
 * while the exchange is under way. `out` picks the elements that other ranks need, and `in` holds
 * the entries in their columns. The transpose has the same form, with the two transposed and
 * swapped. */
#include "operators/distributed.h"

#include "core/sort.h"
#include "operators/distributed_kernels.h"
#include "operators/formats/formats.h"
#include "operators/residual_kernels.h"

typedef struct {
    rz_csr out, in;
    rz_exchange exchange;
    rz_halo halo;   /* of the columns; a transpose has none */
    int32_t *row;   /* the border: the rows of `in` that have entries */
    int64_t border; /* their number */
    void *sums;     /* for those rows */
    int32_t *place; /* the inverse of A->order */
} layout;

static edge_args make_edge_args(const rz_csr *A, int64_t rows, int64_t columns)
{
    return (edge_args){*A, .columns = columns, .usual = A->nonzero_count / rz_max(rows, 1)};
}

static void apply(const ritz_operator *A, const rz_spmv_args *p)
{
    ritz_context *ctx = A->arena.ctx;
    ritz_type type = A->info.type;
    const layout *own = A->layout;
    const int32_t *place = p->in_internal_order ? own->place : NULL;
    for (int64_t first = 0; first < p->columns; first += A->plan.columns) {
        int64_t columns = rz_min(A->plan.columns, p->columns - first);
        rz_exchange exchange = own->exchange;
        exchange.size = columns * ritz_type_size(type);
        edge_args out = make_edge_args(&own->out, own->out.rows, columns);
        out.place = place;
        out.x =
            (const void *)((const char *)p->x + first * p->x_strides.column * ritz_type_size(type));
        out.strides = p->x_strides;
        out.y = exchange.out;
        if (own->out.rows)
            edge_product(ctx, type, own->out.rows, out);

        rz_exchange_start(ctx, exchange);
        if (!first && A->info.rows && !ctx->status)
            A->inner->ops->apply(A->inner, p);
        rz_exchange_finish(ctx, exchange);

        edge_args in = make_edge_args(&own->in, own->border, columns);
        in.row = own->row;
        in.x = exchange.in;
        in.strides = (rz_strides){columns, 1};
        in.y = own->sums;
        if (own->border)
            edge_product(ctx, type, own->border, in);
        if (own->border || !A->info.rows)
            add_border(
                ctx, type, own->border,
                (border_args){*p, own->row, place, own->sums, first, columns, !A->info.rows});
    }
}

/* `out` only selects elements of x, so what is exchanged is exact. */
static void compute_residual(const ritz_operator *A, rz_residual_args residual)
{
    ritz_context *ctx = A->arena.ctx;
    const layout *own = A->layout;
    rz_exchange exchange = own->exchange;
    exchange.size = ritz_type_size(A->info.type);
    edge_args out = make_edge_args(&own->out, own->out.rows, 1);
    out.x = residual.x;
    out.strides = (rz_strides){1, A->info.cols};
    out.y = exchange.out;
    if (own->out.rows)
        edge_product(ctx, A->info.type, own->out.rows, out);

    rz_exchange_start(ctx, exchange);
    if (A->info.rows && !ctx->status)
        A->inner->ops->compute_residual(A->inner, residual);
    rz_exchange_finish(ctx, exchange);

    csr_residual_args border = {
        .residual = {.x = exchange.in, .r = residual.r, .remainder = residual.remainder},
        .A = own->in,
        .rows = own->row,
        .usual = own->in.nonzero_count / rz_max(own->border, 1)};
    if (own->border)
        compute_csr_residual(ctx, A->info.type, own->border, border);
}

static rz_csr unpack(const ritz_operator *A, rz_arena *arena)
{
    return rz_operator_unpack_blocks(A->inner, arena);
}

static rz_distributed_csr unpack_distributed(const ritz_operator *A, rz_arena *arena)
{
    const layout *own = A->layout;
    rz_csr block = rz_operator_unpack_scalars(A, arena);
    rz_distributed_csr matrix = {rz_join_columns(arena, &block, &own->in, &own->halo), own->halo};
    rz_csr_free(arena, &block);
    return matrix;
}

static ritz_operator *transpose(const ritz_operator *A, bool conjugated);
static void update(ritz_operator *A, const void *values);

static const rz_operator_ops distributed_ops = {.apply = apply,
                                                .compute_residual = compute_residual,
                                                .unpack = unpack,
                                                .unpack_distributed = unpack_distributed,
                                                .transpose = transpose};
static const rz_operator_ops updatable_ops = {.apply = apply,
                                              .compute_residual = compute_residual,
                                              .unpack = unpack,
                                              .unpack_distributed = unpack_distributed,
                                              .transpose = transpose,
                                              .update = update};

/* An operator around `inner`, which it takes over, with no layout yet. */
static ritz_operator *create_wrapper(ritz_context *ctx, ritz_operator *inner)
{
    ritz_operator *A = inner ? rz_operator_allocate(ctx, 0, 0, inner->info.type) : NULL;
    if (!A) {
        ritz_operator_destroy(inner);
        return NULL;
    }
    A->ops = &distributed_ops;
    A->inner = inner;
    A->info = inner->info;
    A->plan = inner->plan;
    A->order = inner->order;
    return A;
}

/* Completes a layout that has `out` and `in`. */
static void lay_out(ritz_operator *A, layout own, const int64_t *out_start, const int64_t *in_start)
{
    ritz_context *ctx = A->arena.ctx;
    size_t size = A->plan.columns * ritz_type_size(A->info.type);
    filled_rows_args v = {own.in,
                          rz_arena_allocate(&A->layout_arena, A->info.rows + 1, sizeof *v.number)};
    list_filled_rows(ctx, A->info.rows, v);
    own.border = rz_scan(ctx, v.number, A->info.rows);
    own.row = v.row = rz_arena_allocate(&A->layout_arena, own.border, sizeof *own.row);
    list_filled_rows(ctx, A->info.rows, v);
    rz_arena_free(&A->layout_arena, v.number);
    own.sums = rz_arena_allocate(&A->layout_arena, own.border, size);
    own.exchange = rz_exchange_create(&A->layout_arena, out_start, in_start, size);
    if (A->order) {
        own.place = rz_arena_allocate(&A->layout_arena, A->info.rows, sizeof *own.place);
        invert_order(ctx, A->info.rows, (inverse_order_args){A->order, own.place});
    }
    rz_store_layout(A, &own, sizeof own);
}

/* Offsets of nodes as offsets of items. */
static const int64_t *scale_offsets(rz_arena *arena, const int64_t *start, int width)
{
    int ranks = rz_get_rank_count(arena->ctx);
    int64_t *items = rz_arena_allocate_host(arena, ranks + 1, sizeof *items);
    for (int r = 0; items && r <= ranks; r++)
        items[r] = start[r] * width;
    return items;
}

ritz_operator *rz_distributed_operator_create(ritz_context *ctx, ritz_operator *own,
                                              const rz_distributed_csr *matrix)
{
    ritz_operator *A = create_wrapper(ctx, own);
    if (!A)
        return NULL;
    rz_arena scratch = {ctx};
    rz_halo halo = rz_halo_with_width(&matrix->halo, matrix->halo.width * matrix->csr.block);
    rz_csr blocks = rz_extract_ghost_columns(&scratch, matrix);
    layout parts = {
        rz_create_selection_matrix(&A->layout_arena, rz_list_sent_items(&A->layout_arena, &halo, 0),
                                   rz_get_sent_count(ctx, &halo), A->info.cols, 1, A->info.type),
        rz_csr_adopt(&A->layout_arena, &scratch, rz_convert_to_scalars(&scratch, &blocks)),
        .halo = rz_halo_copy(&A->layout_arena, &halo)};
    rz_arena_free_all(&scratch);
    lay_out(A, parts, scale_offsets(&A->layout_arena, halo.sent_offsets, halo.width),
            scale_offsets(&A->layout_arena, halo.ghost_offsets, halo.width));
    A->info.entries = rz_get_value_count(&matrix->csr);
    A->max_row_length = rz_compute_max_row_length(ctx, &matrix->csr) * matrix->csr.block;
    rz_operator_finish(ctx, &A, A);
    return A;
}

/* Every rank has it, or none. */
static ritz_operator *transpose(const ritz_operator *A, bool conjugated)
{
    ritz_context *ctx = A->arena.ctx;
    const layout *own = A->layout;
    ritz_operator *T = create_wrapper(ctx, rz_operator_create_transposed(A->inner, conjugated));
    if (T) {
        layout parts = {rz_transpose(&T->layout_arena, &own->in, conjugated),
                        rz_transpose(&T->layout_arena, &own->out, conjugated)};
        lay_out(T, parts, own->exchange.in_start, own->exchange.out_start);
    }
    rz_allreduce_status(ctx);
    rz_operator_finish(ctx, &T, T);
    return T;
}

/* Every rank has it, or none. */
static ritz_operator *from_rows(ritz_context *ctx, const rz_import *import, ritz_plan plan)
{
    rz_arena scratch = {ctx};
    rz_distributed_csr matrix = {import->matrix, import->halo};
    bool hermitian = rz_import_is_hermitian(ctx, import);
    rz_csr block = rz_extract_local_columns(&scratch, &matrix);
    plan.format = block.nonzero_count ? plan.format : RITZ_FORMAT_AUTO;
    plan.updatable = false;
    ritz_operator *own = rz_operator_from_csr(ctx, &block, &scratch, hermitian, plan);
    rz_arena_free_all(&scratch);
    ritz_operator *A = rz_distributed_operator_create(ctx, own, &matrix);
    if (A) {
        A->base = import->base;
        A->hermitian = hermitian;
    }
    if (A && hermitian)
        rz_operator_set_diagonal(A, &matrix.csr, &matrix.halo);
    rz_wait(ctx); /* the caller may now change its arrays */
    rz_allreduce_status(ctx);
    rz_operator_finish(ctx, &A, A);
    return A;
}

/* The parts are planned afresh, and then take the place of the old ones. */
static void update(ritz_operator *A, const void *values)
{
    ritz_context *ctx = A->arena.ctx;
    rz_arena scratch = {ctx};
    rz_import next = *A->rows_import;
    rz_import_values(&scratch, &next, values);
    ritz_operator *fresh = from_rows(ctx, &next, A->plan);
    rz_arena_free_all(&scratch);
    if (!fresh)
        return;
    ritz_operator *old = A->inner;
    rz_operator_move_layout(A, fresh);
    A->ops = &updatable_ops;
    A->hermitian = fresh->hermitian;
    A->inner = fresh->inner;
    fresh->inner = old;
    ritz_operator_destroy(fresh);
}

ritz_operator *rz_distributed_operator_from_import(rz_arena *arena, rz_import *import,
                                                   ritz_plan plan)
{
    rz_import *kept = NULL;
    if (plan.updatable) {
        rz_import_copy_arrays(arena, import);
        kept = rz_arena_allocate_host(arena, 1, sizeof *kept);
    }
    ritz_operator *A = from_rows(arena->ctx, import, plan);
    if (A && kept) {
        rz_arena_free(arena, import->given.values); /* each update brings its own */
        *kept = *import;
        A->rows_import = kept;
        A->input_value_count = import->values;
        A->ops = &updatable_ops;
        rz_arena_adopt_all(&A->arena, arena);
    }
    rz_arena_free_all(arena);
    return A;
}
