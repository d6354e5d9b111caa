/* Conversion between CSR and SELL, and residuals in extended precision. */
#include "operators/accumulator.h"
#include "operators/formats/sell/layout.h"

typedef struct {
    rz_csr A;
    rz_sell_layout S;
} slices_args;

ROW void slice_length_row(const slices_args *v, int64_t i)
{
    int64_t first = v->A.row_offsets[rz_min(i, v->A.rows)], per_slice = RZ_SLICE >> v->S.lane_bits;
    v->S.length[i] = (uint16_t)(v->A.row_offsets[rz_min(i + 1, v->A.rows)] - first);
    if (i % per_slice == 0)
        v->S.start[i / per_slice] = first;
}
RZ_KERNEL(INDEX, slice_lengths, slices_args, slice_length_row)

ROW void unslice_length_row(const slices_args *v, int64_t i)
{
    v->A.row_offsets[i] = v->S.length[i];
}
RZ_KERNEL(INDEX, unslice_lengths, slices_args, unslice_length_row)

/* Step s of a lane's slice: `width` lanes reach it, `rank` of them before this one, and it starts
 * `before` entries into the slice. Width and rank hold until step `until`. */
typedef struct {
    int before, width, rank, until;
} slice_step;

ROW int count_bits(uint32_t x)
{
#ifdef __CUDACC__
    return __popc(x);
#else
    return __builtin_popcount(x);
#endif
}

ROW slice_step split_step_of(const rz_sell_layout *S, int64_t lane, int s)
{
    int lane_bits = S->lane_bits;
    slice_step step = {0, 0, 0, INT32_MAX};
    int lanes = 1 << lane_bits, own = (int)(lane % RZ_SLICE), reached = s * lanes;
    const uint16_t *length = S->length + ((lane - own) >> lane_bits);
    for (int first = 0; first < RZ_SLICE; first += lanes, length++) {
        int left = *length - reached, active = left < 0 ? 0 : left < lanes ? left : lanes;
        int earlier = own - first < 0 ? 0 : own - first < active ? own - first : active;
        int until = left < lanes ? s + 1 : *length >> lane_bits;
        step.before += left < 0 ? *length : reached;
        step.width += active;
        step.rank += earlier;
        step.until = active && until < step.until ? until : step.until;
    }
    return step;
}

ROW slice_step slice_step_of(const rz_sell_layout *S, int64_t lane, int s)
{
    if (S->lane_bits)
        return split_step_of(S, lane, s);
    slice_step step = {0, 0, 0, s + 1};
    uint32_t active = 0;
    RZ_UNROLL
    for (int other = 0; other < RZ_SLICE; other++) {
        int length = S->length[lane - lane % RZ_SLICE + other];
        active |= (uint32_t)(length > s) << other;
        step.before += length < s ? length : s;
    }
    step.width = count_bits(active);
    step.rank = count_bits(active & ((1U << lane % RZ_SLICE) - 1));
    return step;
}

/* Lanes write together. Each reads a batch of its row at once, before the cache loses it. */
ROW void slice_lane_of(const slices_args *v, const int B, int64_t lane)
{
    enum { ROOM = 2 * RZ_MAX_BLOCK * RZ_MAX_BLOCK, MAX_BATCH_LENGTH = 8 };
    const rz_sell_layout *S = &v->S;
    const int batch = B == 1 ? MAX_BATCH_LENGTH : ROOM / (B * B);
    int length = rz_get_lane_length(S, lane);
    int64_t i = lane >> S->lane_bits, at = S->start[lane / RZ_SLICE];
    slice_step step = {0};
    for (int first = 0; first < length; first += batch) {
        int32_t column[MAX_BATCH_LENGTH];
        scalar value[ROOM];
        RZ_UNROLL
        for (int u = 0; u < batch; u++) {
            int s = first + u < length ? first + u : length - 1;
            int64_t k = v->A.row_offsets[i] + (s << S->lane_bits) + (lane - (i << S->lane_bits));
            column[u] = v->A.column_indices[k];
            RZ_UNROLL
            for (int e = 0; e < B * B; e++)
                value[u * B * B + e] =
                    ((const scalar *)
                         v->A.values)[B == 1 ? k : rz_get_value_index(&v->A, i, k, e / B) + e % B];
        }
        RZ_UNROLL
        for (int u = 0; u < batch; u++) {
            if (first + u >= length)
                break;
            if (first + u == step.until)
                step = slice_step_of(S, lane, first + u);
            S->column[at + step.rank] = column[u];
            RZ_UNROLL
            for (int e = 0; e < B * B; e++)
                ((scalar *)S->value)[at * B * B + e * step.width + step.rank] =
                    value[u * B * B + e];
            at += step.width;
        }
    }
}

ROW void slice_lane_row(const slices_args *v, int64_t lane)
{
    if (v->S.block == 1 || RZ_COMPLEX)
        slice_lane_of(v, 1, lane);
    else if (v->S.block == 2)
        slice_lane_of(v, 2, lane);
    else
        slice_lane_of(v, 3, lane);
}
RZ_KERNEL(TYPED, slice_lanes, slices_args, slice_lane_row)

ROW void unslice_entry(const slices_args *v, int64_t i, int64_t k)
{
    const rz_sell_layout *S = &v->S;
    int place = (int)(k - v->A.row_offsets[i]), B = S->block;
    int64_t lane = (i << S->lane_bits) + (place & ((1 << S->lane_bits) - 1));
    slice_step step = slice_step_of(S, lane, place >> S->lane_bits);
    int64_t at = S->start[lane / RZ_SLICE] + step.before;
    v->A.column_indices[k] = S->column[at + step.rank];
    for (int r = 0; r < B; r++)
        for (int c = 0; c < B; c++)
            ((scalar *)v->A.values)[rz_get_value_index(&v->A, i, k, r) + c] =
                ((const scalar *)S->value)[at * B * B + (r * B + c) * step.width + step.rank];
}
RZ_NONZERO_KERNEL(TYPED, unslice_entries, slices_args, unslice_entry)

typedef struct {
    rz_residual_args residual;
    rz_sell_layout S;
} slices_residual_args;

ROW void slices_residual_row(const slices_residual_args *v, int64_t row)
{
    const rz_sell_layout *S = &v->S;
    const scalar *x = (const scalar *)v->residual.x, *values = (const scalar *)S->value;
    int B = S->block, r = (int)row % B;
    int64_t i = (int)row / B;
    rz_accumulator sum = load_residual(&v->residual, row);
    for (int64_t lane = i << S->lane_bits; lane < (i + 1) << S->lane_bits; lane++) {
        int64_t at = S->start[lane / RZ_SLICE];
        slice_step step = {0};
        for (int s = 0, length = rz_get_lane_length(S, lane); s < length; s++, at += step.width) {
            if (s == step.until)
                step = split_step_of(S, lane, s);
            for (int c = 0; c < B; c++)
                subtract_product(&sum, values[at * B * B + (r * B + c) * step.width + step.rank],
                                 x[(int64_t)S->column[at + step.rank] * B + c]);
        }
    }
    store_residual(&v->residual, row, sum);
}
RZ_KERNEL(TYPED, compute_slices_residual, slices_residual_args, slices_residual_row)
