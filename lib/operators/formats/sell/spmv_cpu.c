/* SELL SpMV, for the scalar type RZ_TYPE. It lets the format be tested without a GPU, and is not
 * tuned. */
#include "operators/formats/spmv_cpu.h"
#include "operators/formats/sell/layout.h"

static void slice_times(const rz_sell_layout *S, int64_t slice, const scalar *x, int64_t stride,
                        scalar *sum)
{
    int B = S->block, length[RZ_SLICE];
    for (int lane = 0; lane < RZ_SLICE; lane++)
        length[lane] = rz_get_lane_length(S, slice * RZ_SLICE + lane);
    int64_t at = S->start[slice];
    for (int step = 0, width = 1; width; step++, at += width) {
        int active[RZ_SLICE];
        width = 0;
        for (int lane = 0; lane < RZ_SLICE; lane++)
            if (step < length[lane])
                active[width++] = lane;
        const scalar *value = (const scalar *)S->value + at * B * B;
        for (int e = 0; e < B * B; e++)
            for (int rank = 0; rank < width; rank++)
                if (B == 1 ||
                    !is_zero(value[e * width + rank])) /* padding must not multiply a NaN */
                    sum[(active[rank] >> S->lane_bits) * B + e / B] +=
                        value[e * width + rank] * x[(S->column[at + rank] * B + e % B) * stride];
    }
}

static void slices_range(const void *arguments, int64_t begin, int64_t end, double *dot)
{
    const rz_sell_spmv_args *v = arguments;
    const rz_sell_layout *S = &v->layout;
    const rz_spmv_args *p = &v->product;
    int64_t per_slice = (RZ_SLICE >> S->lane_bits) * S->block;
    for (int64_t slice = begin; slice < end; slice++)
        for (int64_t column = 0; column < p->columns; column++) {
            scalar sum[RZ_SLICE * RZ_MAX_BLOCK] = {0};
            slice_times(S, slice, x_column(p, column), p->x_strides.row, sum);
            int64_t first = slice * per_slice,
                    count = rz_min(per_slice, S->rows * S->block - first);
            *dot += store_batch(p, first, count, column, sum);
        }
}

void RZ_TYPED(rz_sell_spmv_cpu)(ritz_context *ctx, int64_t n, const void *arguments)
{
    (void)ctx, (void)n;
    const rz_sell_spmv_args *v = arguments;
    run_spmv(slices_range, v, &v->product, v->layout.slices);
}
