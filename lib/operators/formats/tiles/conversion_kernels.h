/* Between CSR and planned tiles, and residuals in extended precision. i and j are the caller's
 * nodes. */
#include "operators/accumulator.h"
#include "operators/formats/tiles/layout.h"

typedef struct {
    rz_csr A;
    rz_tiles_layout T;
    bool unpacking;
} tiles_args;

ROW rz_lane_iterator make_iterator(const rz_tiles_layout *T, int64_t lane)
{
    int32_t low = 0, high = T->tiles - 1;
    while (low < high) {
        int32_t middle = (low + high) >> 1;
        if (T->tile[middle + 1].first <= lane)
            low = middle + 1;
        else
            high = middle;
    }
    return rz_make_lane_iterator(T, low, lane);
}

/* The caller's node for an index into the shared x. */
ROW int32_t get_external_node(const rz_tiles_layout *T, const rz_lane_iterator *w, int index)
{
    return rz_get_tile_element(T, T->block, w->tile, w->rows, false, index * T->block) / T->block;
}

ROW void untile_length_row(const tiles_args *v, int64_t lane)
{
    rz_lane_iterator w = make_iterator(&v->T, lane);
    v->A.row_offsets[get_external_node(&v->T, &w, w.row)] =
        w.length + v->T.lane[w.tile.first + w.row].mirrored;
}
RZ_KERNEL(INDEX, untile_lengths, tiles_args, untile_length_row)

/* A row gets its stored columns, and then those of its layers; both ascend. */
ROW void untile_columns_row(const tiles_args *v, int64_t lane)
{
    const rz_tiles_layout *T = &v->T;
    rz_lane_iterator w = make_iterator(T, lane);
    int32_t i = get_external_node(T, &w, w.row);
    for (int64_t first = v->A.row_offsets[i]; w.step < w.length; rz_advance_lane_iterator(&w)) {
        int code = T->code[w.at + w.rank], layer = code >> RZ_TILE_BITS;
        int32_t index = code % RZ_TILE_INDEX_LIMIT, j = get_external_node(T, &w, index);
        if (layer)
            v->A.column_indices[v->A.row_offsets[j + 1] - T->lane[w.tile.first + index].mirrored +
                                layer - 1] = i;
        v->A.column_indices[first + w.step] = j;
    }
}
RZ_KERNEL(INDEX, untile_columns, tiles_args, untile_columns_row)

/* By insertion: at most RZ_MIRROR_LAYERS columns are out of place. */
ROW void sort_columns_row(const tiles_args *v, int64_t i)
{
    int32_t *column = v->A.column_indices + v->A.row_offsets[i];
    for (int k = 1, length = (int)(v->A.row_offsets[i + 1] - v->A.row_offsets[i]); k < length;
         k++) {
        int32_t j = column[k], to = k;
        for (; to > 0 && column[to - 1] > j; to--)
            column[to] = column[to - 1];
        if (to < k)
            column[to] = j;
    }
}
RZ_KERNEL(INDEX, sort_untiled_columns, tiles_args, sort_columns_row)

ROW void move_tile_values_row(const tiles_args *v, int64_t lane)
{
    const rz_tiles_layout *T = &v->T;
    scalar *in_rows = (scalar *)v->A.values, *in_tiles = (scalar *)T->value;
    rz_lane_iterator w = make_iterator(T, lane);
    int32_t i = get_external_node(T, &w, w.row), B = T->block;
    for (int64_t k = v->A.row_offsets[i]; w.step < w.length; rz_advance_lane_iterator(&w), k++) {
        int code = T->code[w.at + w.rank];
        int32_t j = get_external_node(T, &w, code % RZ_TILE_INDEX_LIMIT);
        while (v->A.column_indices[k] < j)
            k++;
        int64_t mirror = v->unpacking && code >> RZ_TILE_BITS ? rz_find_nonzero(&v->A, j, i) : -1;
        for (int r = 0; r < B; r++)
            for (int c = 0; c < B; c++) {
                scalar *element = in_rows + rz_get_value_index(&v->A, i, k, r) + c;
                scalar *stored = in_tiles + rz_get_lane_value_index(&w, B, r, c);
                scalar a = *(v->unpacking ? stored : element);
                *(v->unpacking ? element : stored) = a;
                if (mirror >= 0)
                    in_rows[rz_get_value_index(&v->A, j, mirror, c) + r] = conjugate(a);
            }
    }
}
RZ_KERNEL(TYPED, move_tile_values, tiles_args, move_tile_values_row)

typedef struct {
    rz_residual_args residual;
    rz_tiles_layout T;
    int layer; /* one pass for each, in which no row has two writers */
} tiles_residual_args;

/* r(i) -= a x(j) for each block a of the lane's row. */
ROW void subtract_stored_blocks(const tiles_residual_args *v, rz_lane_iterator first, int32_t i)
{
    const rz_tiles_layout *T = &v->T;
    const scalar *x = (const scalar *)v->residual.x, *values = (const scalar *)T->value;
    for (int r = 0, B = T->block; r < B; r++) {
        rz_accumulator sum = load_residual(&v->residual, i * B + r);
        for (rz_lane_iterator w = first; w.step < w.length; rz_advance_lane_iterator(&w)) {
            int32_t j = get_external_node(T, &w, T->code[w.at + w.rank] % RZ_TILE_INDEX_LIMIT);
            for (int c = 0; c < B; c++)
                subtract_product(&sum, values[rz_get_lane_value_index(&w, B, r, c)], x[j * B + c]);
        }
        store_residual(&v->residual, i * B + r, sum);
    }
}

/* r(j) -= a^H x(i) for each block a of the lane's row that is mirrored in v->layer. */
ROW void subtract_mirrored_blocks(const tiles_residual_args *v, rz_lane_iterator w, int32_t i)
{
    const rz_tiles_layout *T = &v->T;
    const scalar *x = (const scalar *)v->residual.x, *values = (const scalar *)T->value;
    for (int B = T->block; w.step < w.length; rz_advance_lane_iterator(&w)) {
        int code = T->code[w.at + w.rank];
        if (code >> RZ_TILE_BITS != v->layer)
            continue;
        int32_t j = get_external_node(T, &w, code % RZ_TILE_INDEX_LIMIT);
        for (int c = 0; c < B; c++) {
            rz_accumulator sum = load_residual(&v->residual, j * B + c);
            for (int r = 0; r < B; r++)
                subtract_product(&sum, conjugate(values[rz_get_lane_value_index(&w, B, r, c)]),
                                 x[i * B + r]);
            store_residual(&v->residual, j * B + c, sum);
        }
    }
}

ROW void tiles_residual_row(const tiles_residual_args *v, int64_t lane)
{
    rz_lane_iterator w = make_iterator(&v->T, lane);
    int32_t i = get_external_node(&v->T, &w, w.row);
    if (v->layer == 0)
        subtract_stored_blocks(v, w, i);
    else
        subtract_mirrored_blocks(v, w, i);
}
RZ_KERNEL(TYPED, compute_tiles_residual, tiles_residual_args, tiles_residual_row)
