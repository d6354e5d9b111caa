#include "core/sort.h"
#include "sparse/distributed_csr_kernels.h"
#include "sparse/spgemm.h"

static rz_csr part_of(rz_arena *arena, part_args v, int64_t rows)
{
    ritz_context *ctx = arena->ctx;
    int64_t inside = v.columns.end - v.columns.begin;
    v.A = rz_csr_create_shape(arena, rows, v.outside ? v.from.cols - inside : inside, v.from.block,
                              v.from.type);
    v.run = rz_arena_allocate(arena, rows, sizeof *v.run);
    part_lengths(ctx, rows, v);
    rz_csr_allocate(arena, &v.A);
    part_entries(ctx, v.A.type, v.A.nonzero_count, v);
    rz_arena_free(arena, v.run);
    return v.A;
}

rz_csr rz_extract_rows(rz_arena *arena, const rz_csr *A, const int32_t *list, int64_t first,
                       int64_t count)
{
    return part_of(arena, (part_args){.from = *A, list, first, {0, A->cols}}, count);
}

rz_csr rz_extract_local_columns(rz_arena *arena, const rz_distributed_csr *matrix)
{
    rz_range own = rz_get_local_range(&matrix->halo, matrix->csr.cols);
    return part_of(arena, (part_args){.from = matrix->csr, .columns = own}, matrix->csr.rows);
}

rz_csr rz_extract_ghost_columns(rz_arena *arena, const rz_distributed_csr *matrix)
{
    rz_range own = rz_get_local_range(&matrix->halo, matrix->csr.cols);
    return part_of(arena, (part_args){.from = matrix->csr, .columns = own, .outside = true},
                   matrix->csr.rows);
}

rz_csr rz_join_columns(rz_arena *arena, const rz_csr *own, const rz_csr *ghosts,
                       const rz_halo *halo)
{
    join_args v = {rz_csr_create_shape(arena, own->rows, own->cols + ghosts->cols, 1, own->type),
                   *own, *ghosts, (int32_t)(halo->lower_ghost_count * halo->width)};
    v.A.nonzero_count = own->nonzero_count + ghosts->nonzero_count;
    v.A.column_indices = rz_arena_allocate(arena, v.A.nonzero_count, sizeof *v.A.column_indices);
    v.A.values = rz_arena_allocate(arena, v.A.nonzero_count, ritz_type_size(v.A.type));
    joined_starts(arena->ctx, (int64_t)v.A.rows + 1, v);
    joined_entries(arena->ctx, v.A.type, v.A.nonzero_count, v);
    return v.A;
}

rz_csr rz_create_selection_matrix(rz_arena *arena, int32_t *column, int64_t rows, int64_t cols,
                                  int block, ritz_type type)
{
    rz_csr A = rz_csr_create_shape(arena, rows, cols, block, type);
    A.nonzero_count = rows;
    A.column_indices = column;
    A.values = rz_arena_allocate(arena, rz_get_value_count(&A), ritz_type_size(type));
    lay_out_selection(arena->ctx, type, rows + 1, A);
    return A;
}

rz_csr rz_pad_with_ghost_rows(rz_arena *arena, const rz_distributed_csr *matrix)
{
    rz_csr A = matrix->csr;
    if (!rz_has_halo(&matrix->halo))
        return A;
    A.rows = A.cols;
    A.row_offsets = rz_arena_allocate(arena, (int64_t)A.rows + 1, sizeof *A.row_offsets);
    padded_starts(arena->ctx, (int64_t)A.rows + 1,
                  (offsets_args){matrix->csr, rz_get_local_range(&matrix->halo, A.cols).begin,
                                 A.row_offsets});
    rz_arena_free(arena, matrix->csr.row_offsets);
    return A;
}

rz_distributed_csr rz_view_local_rows(const rz_csr *padded, const rz_halo *halo)
{
    rz_distributed_csr matrix = {*padded, *halo};
    rz_range own = rz_get_local_range(halo, padded->rows);
    matrix.csr.rows = (int32_t)(own.end - own.begin);
    matrix.csr.row_offsets += own.begin;
    return matrix;
}

/* Sets the halo, and converts the global column indices to ghosted ones. */
static void set_columns(rz_arena *arena, rz_distributed_csr *matrix, const int64_t *split,
                        int width, const int64_t *global)
{
    rz_csr *A = &matrix->csr;
    matrix->halo = rz_halo_create(arena, split, width, (rz_indices){.int64 = global},
                                  A->nonzero_count, A->column_indices);
    A->cols = (int32_t)(matrix->halo.local_count * width + rz_get_ghost_count(&matrix->halo));
}

void rz_group_into_nodes(rz_arena *arena, rz_distributed_csr *matrix, int width)
{
    ritz_context *ctx = arena->ctx;
    if (!rz_has_halo(&matrix->halo) || width == 1)
        return;
    rz_arena scratch = {ctx};
    int64_t *global = rz_arena_allocate(&scratch, matrix->csr.nonzero_count, sizeof *global);
    name_columns(ctx, matrix->csr.nonzero_count,
                 (naming_args){matrix->halo, matrix->csr.column_indices, global});
    set_columns(arena, matrix, rz_gather_offsets(&scratch, matrix->halo.local_count / width), width,
                global);
    rz_arena_free_all(&scratch);
}

/* Rows packed for an exchange. */
typedef struct {
    int64_t rows, entries;
    int64_t *length, *column; /* the columns are global */
    char *value;
} row_message;

static size_t block_bytes(const rz_csr *A)
{
    return ritz_type_size(A->type) * A->block * A->block;
}

static row_message pack_rows(rz_arena *arena, const rz_csr *A, const rz_halo *halo)
{
    row_message p = {A->rows, A->nonzero_count, rz_arena_allocate(arena, A->rows, sizeof *p.length),
                     rz_arena_allocate(arena, A->nonzero_count, sizeof *p.column), A->values};
    list_lengths(arena->ctx, A->rows, (offsets_args){*A, .to = p.length});
    name_columns(arena->ctx, A->nonzero_count, (naming_args){*halo, A->column_indices, p.column});
    return p;
}

/* Nodes out_start[r] up to out_start[r + 1] of `width` rows go to rank r; and likewise come in. */
typedef struct {
    const int64_t *out_start, *in_start;
    int width;
    int before; /* rows from lower ranks than this go before the kept ones */
} communication_plan;

/* Sends the rows of `out`. Returns those that come, and how many entries go before the kept. */
static row_message exchange_message(rz_arena *arena, const rz_distributed_csr *out,
                                    communication_plan route, int64_t *entries_before)
{
    ritz_context *ctx = arena->ctx;
    int ranks = rz_get_rank_count(ctx);
    row_message sent = pack_rows(arena, &out->csr, &out->halo);
    int64_t *start = rz_arena_allocate_host(arena, sent.rows + 1, sizeof *start);
    int64_t *going = rz_arena_allocate_host(arena, ranks + 1, sizeof *going);
    rz_copy(ctx, start, out->csr.row_offsets, (sent.rows + 1) * sizeof *start);
    for (int r = 0; r <= ranks && !ctx->status; r++)
        going[r] = start[route.out_start[r] * route.width];
    const int64_t *coming = rz_exchange_offsets(arena, going);
    if (!coming)
        return (row_message){0};

    row_message got = {route.in_start[ranks] * route.width, coming[ranks]};
    got.length = rz_arena_allocate(arena, got.rows, sizeof *got.length);
    got.column = rz_arena_allocate(arena, got.entries, sizeof *got.column);
    got.value = rz_arena_allocate(arena, got.entries, block_bytes(&out->csr));
    rz_exchange_blocking(ctx,
                         (rz_exchange){route.out_start, route.in_start,
                                       route.width * sizeof *got.length, sent.length, got.length});
    rz_exchange_blocking(ctx,
                         (rz_exchange){going, coming, sizeof *got.column, sent.column, got.column});
    rz_exchange_blocking(
        ctx, (rz_exchange){going, coming, block_bytes(&out->csr), sent.value, got.value});
    *entries_before = coming[route.before];
    return got;
}

/* A new array of `got`, with `kept` put in after its first elements, and capacity for one more. */
static void *splice(rz_arena *arena, const void *got, int64_t all, int64_t first, const void *kept,
                    int64_t count, size_t size)
{
    char *array = rz_arena_allocate(arena, all + count + 1, size);
    rz_copy(arena->ctx, array, got, first * size);
    rz_copy(arena->ctx, array + first * size, kept, count * size);
    rz_copy(arena->ctx, array + (first + count) * size, (const char *)got + first * size,
            (all - first) * size);
    return array;
}

/* Sends the rows of `out`, and returns those that come around the rows of `staying`. */
static rz_distributed_csr exchange_rows(rz_arena *arena, const rz_distributed_csr *staying,
                                        const rz_csr *out, communication_plan route)
{
    ritz_context *ctx = arena->ctx;
    rz_arena scratch = {ctx};
    int64_t before = 0, rows_before = route.in_start[route.before] * route.width;
    row_message got =
        exchange_message(&scratch, &(rz_distributed_csr){*out, staying->halo}, route, &before);
    row_message kept = pack_rows(&scratch, &staying->csr, &staying->halo);
    rz_distributed_csr matrix = {staying->csr};
    rz_csr *A = &matrix.csr;
    A->rows = (int32_t)(kept.rows + got.rows);
    A->row_offsets = splice(arena, got.length, got.rows, rows_before, kept.length, kept.rows,
                            sizeof *A->row_offsets);
    A->nonzero_count = rz_scan(ctx, A->row_offsets, A->rows);
    A->column_indices = rz_arena_allocate(arena, A->nonzero_count, sizeof *A->column_indices);
    A->values =
        splice(arena, got.value, got.entries, before, kept.value, kept.entries, block_bytes(A));
    const int64_t *global = splice(&scratch, got.column, got.entries, before, kept.column,
                                   kept.entries, sizeof *global);
    set_columns(arena, &matrix, staying->halo.rank_offsets, staying->halo.width, global);
    rz_arena_free_all(&scratch);
    return matrix;
}

rz_distributed_csr rz_fetch_ghost_rows(rz_arena *arena, const rz_distributed_csr *matrix,
                                       const rz_halo *of_rows)
{
    ritz_context *ctx = arena->ctx;
    if (!rz_has_halo(of_rows))
        return *matrix;
    rz_arena scratch = {ctx};
    rz_csr out = rz_extract_rows(&scratch, &matrix->csr, rz_list_sent_items(&scratch, of_rows, 0),
                                 0, rz_get_sent_count(ctx, of_rows));
    communication_plan to_ghosts = {of_rows->sent_offsets, of_rows->ghost_offsets, of_rows->width,
                                    rz_get_rank(ctx)};
    rz_distributed_csr result = exchange_rows(arena, matrix, &out, to_ghosts);
    rz_arena_free_all(&scratch);
    return result;
}

/* The rows that come are stacked below the local ones, and an SpGEMM with identity blocks adds
 * them. */
rz_distributed_csr rz_accumulate_ghost_rows(rz_arena *arena, const rz_distributed_csr *matrix,
                                            const rz_halo *of_rows)
{
    if (!rz_has_halo(of_rows))
        return *matrix;
    rz_arena scratch = {arena->ctx};
    const rz_csr *A = &matrix->csr;
    int64_t own = of_rows->local_count * of_rows->width;
    rz_csr out = rz_extract_rows(&scratch, A, rz_list_ghost_items(&scratch, of_rows), 0,
                                 rz_get_ghost_count(of_rows));
    rz_distributed_csr staying = {
        rz_extract_rows(&scratch, A, NULL, rz_get_local_range(of_rows, A->rows).begin, own),
        matrix->halo};
    communication_plan to_owners = {of_rows->ghost_offsets, of_rows->sent_offsets, of_rows->width};
    rz_distributed_csr stack = exchange_rows(&scratch, &staying, &out, to_owners);

    rz_csr target = rz_create_selection_matrix(&scratch, rz_list_sent_items(&scratch, of_rows, own),
                                               stack.csr.rows, own, A->block, A->type);
    rz_csr adding = rz_transpose(&scratch, &target, false);
    rz_distributed_csr sum = {.halo = rz_halo_copy(arena, &stack.halo)};
    rz_spgemm(arena, &sum.csr, &adding, &stack.csr, NULL);
    rz_arena_free_all(&scratch);
    return sum;
}
