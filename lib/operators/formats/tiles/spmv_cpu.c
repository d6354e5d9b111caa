/* SpMV in the symmetric tile format, for the scalar type RZ_TYPE. It follows the GPU's, slots and
 * all, so that the format can be tested without one; it is not tuned. */
#include "operators/formats/spmv_cpu.h"
#include "operators/formats/tiles/layout.h"

static void multiply_lane(const rz_tiles_layout *T, rz_lane_iterator w, const scalar *x,
                          scalar *slots)
{
    int B = T->block;
    scalar sum[RZ_MAX_BLOCK] = {0};
    for (; w.step < w.length; rz_advance_lane_iterator(&w)) {
        int code = T->code[w.at + w.rank], j = code % RZ_TILE_INDEX_LIMIT,
            layer = code >> RZ_TILE_BITS;
        for (int c = 0; c < B; c++) {
            scalar mirrored = 0;
            for (int r = 0; r < B; r++) {
                scalar a = ((const scalar *)T->value)[rz_get_lane_value_index(&w, B, r, c)];
                if (B > 1 && is_zero(a)) /* padding must not multiply a NaN */
                    continue;
                sum[r] += a * x[j * B + c];
                mirrored += conjugate(a) * x[w.row * B + r];
            }
            if (layer)
                slots[(layer * w.rows + j) * B + c] = mirrored;
        }
    }
    memcpy(slots + w.row * B, sum, B * sizeof *sum);
}

static double multiply_tile(const rz_tiles_layout *T, const rz_spmv_args *p, int64_t t,
                            int64_t column)
{
    rz_tile tile = T->tile[t], next = T->tile[t + 1];
    int B = T->block, rows = next.first - tile.first, reach = rows + next.halo - tile.halo;
    scalar shared[T->capacity * B], *slots = shared + reach * B;
    const scalar *x = x_column(p, column);
    for (int e = 0; e < reach * B; e++)
        shared[e] =
            x[rz_get_tile_element(T, B, tile, rows, p->in_internal_order, e) * p->x_strides.row];

    for (int64_t lane = tile.first; lane < next.first; lane++)
        multiply_lane(T, rz_make_lane_iterator(T, t, lane), shared, slots);

    double dot = 0;
    for (int e = 0; e < rows * B; e++) {
        scalar sum = 0;
        for (int layer = 0; layer <= T->lane[tile.first + e / B].mirrored; layer++)
            sum += slots[layer * rows * B + e];
        dot += rz_store(p, rz_get_tile_element(T, B, tile, rows, p->in_internal_order, e), column,
                        sum);
    }
    return dot;
}

static void tiles_range(const void *arguments, int64_t begin, int64_t end, double *dot)
{
    const rz_tiles_spmv_args *v = arguments;
    for (int64_t t = begin; t < end; t++)
        for (int64_t column = 0; column < v->product.columns; column++)
            *dot += multiply_tile(&v->layout, &v->product, t, column);
}

void RZ_TYPED(rz_tiles_spmv_cpu)(ritz_context *ctx, int64_t n, const void *arguments)
{
    (void)ctx, (void)n;
    const rz_tiles_spmv_args *v = arguments;
    run_spmv(tiles_range, v, &v->product, v->layout.tiles);
}
