/* Symmetric and Hermitian bands, kept as the upper half of the DIA format. */
#include "operators/formats/formats.h"
#include "operators/values_kernels.h"
#include "ritz/kinds.h"

#include <inttypes.h>

enum { ALIGNMENT = 32 };

typedef struct {
    rz_dia_layout D; /* first, where that format's functions expect it */
    ritz_band band;
} layout;

static ritz_dense table_of(const ritz_band *band, const void *values)
{
    ritz_order order = band->layout == RITZ_BAND_BY_COLUMNS ? RITZ_COLUMN_MAJOR : RITZ_ROW_MAJOR;
    return ritz_view(band->type, values, band->off_diagonals + 1, band->rows, order, band->stride);
}

/* With `validate_first`, bad values leave the old ones as they were. */
static void load_values(ritz_operator *A, const void *values, bool validate_first)
{
    ritz_context *ctx = A->arena.ctx;
    const layout *own = A->layout;
    ritz_dense table = table_of(&own->band, values);
    if (rz_validate_view(ctx, "band.values", table, table.type))
        return;
    rz_arena scratch = {ctx};
    table = rz_stage_view(&scratch, table, true);
    bool upper = own->band.stored == RITZ_UPPER;
    band_values_args v = {
        {table.data, rz_get_strides(table), own->band.stored}, own->band.off_diagonals, own->D};
    for (int pass = !validate_first; pass < 2; pass++) {
        v.D.value = pass ? own->D.value : NULL;
        int64_t bad =
            get_first_index(take_band_values(ctx, table.type, v.D.rows, v).of[FIRST_NOT_FINITE]);
        int64_t i = bad / v.D.count, j = i + bad % v.D.count;
        if (bad >= 0)
            rz_reject_non_finite(ctx, upper ? i : j, upper ? j : i);
    }
    rz_arena_free_all(&scratch);
}

static void update(ritz_operator *A, const void *values)
{
    load_values(A, values, true);
}

static void apply(const ritz_operator *A, const rz_spmv_args *product)
{
    rz_dia_ops.apply(A, product);
}

static void compute_residual(const ritz_operator *A, rz_residual_args residual)
{
    rz_dia_ops.compute_residual(A, residual);
}

static rz_csr unpack(const ritz_operator *A, rz_arena *arena)
{
    return rz_dia_ops.unpack(A, arena);
}

static ritz_status check_band(ritz_context *ctx, const ritz_band *band)
{
    if (band->layout != RITZ_BAND_BY_COLUMNS && band->layout != RITZ_BAND_BY_DIAGONALS)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "band.layout = %d is invalid: expected RITZ_BAND_BY_COLUMNS, as in BLAS, or "
                     "RITZ_BAND_BY_DIAGONALS, with a row for each diagonal",
                     (int)band->layout);
    if (band->stored == RITZ_WHOLE)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "band.stored is RITZ_WHOLE; expected RITZ_UPPER or RITZ_LOWER");
    if (band->off_diagonals < 0 || band->off_diagonals >= INT32_MAX)
        rz_set_error(ctx, RITZ_BAD_INPUT, "band.off_diagonals = %" PRId64 " is out of range",
                     band->off_diagonals);
    if (rz_validate_shape(ctx, band->rows, band->rows, band->type, 0, band->stored))
        return ctx->status;
    return rz_validate_view(ctx, "band.values", table_of(band, band->values), band->type);
}

static void lay_out(ritz_operator *A, const ritz_band *band)
{
    static const rz_operator_ops kind = {.format = RITZ_FORMAT_DIAGONALS,
                                         .apply = apply,
                                         .compute_residual = compute_residual,
                                         .unpack = unpack,
                                         .update = update};
    int64_t n = band->rows, k = rz_min(band->off_diagonals, rz_max(n - 1, 0));
    rz_dia_layout D = {(int32_t)n, (int32_t)n, 1, (int)k + 1, .half = true};
    for (int d = 0; d < RZ_LISTED_DIAGONALS; d++)
        D.offset[d] = d;
    D.pitch = rz_ceil_div(n, ALIGNMENT) * ALIGNMENT;
    D.value = rz_arena_allocate(&A->layout_arena, D.pitch * D.count, ritz_type_size(band->type));
    rz_store_layout(A, &(layout){D, *band}, sizeof(layout));
    A->ops = &kind;
    A->hermitian = A->info.half_stored = true;
    A->info.entries = n + k * (2 * n - k - 1);
    A->max_row_length = rz_min(2 * k + 1, n);
    A->input_value_count = rz_get_span(table_of(band, band->values));
    if (!A->arena.ctx->status)
        load_values(A, band->values, false);
}

ritz_status ritz_band_create(ritz_operator **A, ritz_context *ctx, const ritz_band *band)
{
    RZ_DEVICE_SCOPE(ctx);
    ritz_status status = rz_operator_begin(ctx, A, band, "band");
    if (status || check_band(ctx, band))
        return status ? status : ctx->status;
    ritz_operator *made = rz_operator_allocate(ctx, band->rows, band->rows, band->type);
    if (made)
        lay_out(made, band);
    return rz_operator_finish(ctx, A, made);
}
