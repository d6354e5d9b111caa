#include "sparse/coo.h"

#include "sparse/coo_kernels.h"

#include <inttypes.h>

/* So that a block's size cannot overflow any count. */
enum { LARGEST_BLOCK = 1 << 15 };

static void validate_coordinates(ritz_context *ctx, const coordinates *at, int base,
                                 const char *item)
{
    int64_t e = get_first_index(find_invalid_coordinates(ctx, at->count, *at).of[0]);
    if (e < 0)
        return;
    int32_t row, column;
    rz_copy_to_host(ctx, &row, at->row + e, sizeof row);
    rz_copy_to_host(ctx, &column, at->column + e, sizeof column);
    rz_set_error(ctx, RITZ_BAD_INPUT,
                 "the %s at row %" PRId64 ", column %" PRId64 " of the %" PRId64 "x%" PRId64
                 " matrix (%d-based) is out of range",
                 item, (int64_t)row + base, (int64_t)column + base, at->rows, at->cols, base);
}

/* Finishes an import whose `stored`, `base` and type are set, and releases `scratch`. */
static rz_import assemble(rz_arena *arena, rz_arena *scratch, rz_import import,
                          const coordinates *at, const void *values)
{
    import.values = at->count;
    import.given.rows = (int32_t)at->rows;
    import.given.cols = (int32_t)at->cols;
    if (!arena->ctx->status)
        rz_import_entries(arena, &import, at->row, at->column, values);
    rz_arena_free_all(scratch);
    return import;
}

rz_import rz_import_coo(rz_arena *arena, const ritz_coo *coo)
{
    ritz_context *ctx = arena->ctx;
    rz_import import = {.given.type = coo->type, .stored = coo->stored, .base = coo->base};
    if (coo->entries < 0)
        rz_set_error(ctx, RITZ_BAD_INPUT, "coo.entries = %" PRId64 " is negative", coo->entries);
    if (rz_validate_shape(ctx, coo->rows, coo->cols, coo->type, coo->base, coo->stored))
        return import;
    rz_arena scratch = {ctx};
    coordinates at = {coo->rows, coo->cols, coo->entries};
    at.row = rz_import_indices(&scratch, "row", coo->row, coo->row64, at.count, coo->base);
    at.column =
        rz_import_indices(&scratch, "column", coo->column, coo->column64, at.count, coo->base);
    validate_coordinates(ctx, &at, coo->base, "entry");
    return assemble(arena, &scratch, import, &at, coo->values);
}

rz_import rz_import_csc(rz_arena *arena, const ritz_csc *csc)
{
    ritz_context *ctx = arena->ctx;
    rz_import import = {.given.type = csc->type, .stored = csc->stored, .base = csc->base};
    if (rz_validate_shape(ctx, csc->rows, csc->cols, csc->type, csc->base, csc->stored))
        return import;
    rz_arena scratch = {ctx};
    rz_csr columns = rz_import_offsets(&scratch, "column_start", csc->column_start,
                                       csc->column_start64, csc->cols, csc->base);
    coordinates at = {csc->rows, csc->cols, columns.nonzero_count};
    at.row = rz_import_indices(&scratch, "row", csc->row, csc->row64, at.count, csc->base);
    at.column = rz_list_rows(&scratch, &columns);
    validate_coordinates(ctx, &at, csc->base, "entry");
    return assemble(arena, &scratch, import, &at, csc->values);
}

rz_import rz_import_bsr(rz_arena *arena, const ritz_bsr *bsr)
{
    ritz_context *ctx = arena->ctx;
    rz_import import = {.given.type = bsr->type, .stored = bsr->stored, .base = bsr->base};
    if (bsr->block < 1 || bsr->block > LARGEST_BLOCK)
        rz_set_error(ctx, RITZ_BAD_INPUT, "bsr.block = %d must be from 1 to %d", bsr->block,
                     LARGEST_BLOCK);
    if (bsr->layout != RITZ_BLOCK_BY_COLUMNS && bsr->layout != RITZ_BLOCK_BY_ROWS)
        rz_set_error(
            ctx, RITZ_BAD_INPUT,
            "bsr.layout = %d is invalid: expected RITZ_BLOCK_BY_ROWS or RITZ_BLOCK_BY_COLUMNS",
            (int)bsr->layout);
    if (rz_validate_shape(ctx, bsr->block_rows, bsr->block_cols, bsr->type, bsr->base, bsr->stored))
        return import;
    coordinates at = {bsr->block_rows * bsr->block, bsr->block_cols * bsr->block};
    if (rz_validate_shape(ctx, at.rows, at.cols, bsr->type, bsr->base, bsr->stored))
        return import;

    rz_arena scratch = {ctx};
    rz_csr rows = rz_import_offsets(&scratch, "row_start", bsr->row_start, bsr->row_start64,
                                    bsr->block_rows, bsr->base);
    coordinates blocks = {bsr->block_rows, bsr->block_cols, rows.nonzero_count};
    blocks.column =
        rz_import_indices(&scratch, "column", bsr->column, bsr->column64, blocks.count, bsr->base);
    blocks.row = rz_list_rows(&scratch, &rows);
    validate_coordinates(ctx, &blocks, bsr->base, "block");

    size_t area = (size_t)bsr->block * bsr->block;
    at.row = rz_arena_allocate(&scratch, blocks.count, area * sizeof *at.row);
    at.column = rz_arena_allocate(&scratch, blocks.count, area * sizeof *at.column);
    at.count = ctx->status ? 0 : blocks.count * (int64_t)area;
    expansion_args v = {blocks, at, bsr->block, bsr->layout == RITZ_BLOCK_BY_ROWS, bsr->stored};
    import.ignored = (int64_t)expand_blocks(ctx, at.count, v).of[0];
    return assemble(arena, &scratch, import, &at, bsr->values);
}
