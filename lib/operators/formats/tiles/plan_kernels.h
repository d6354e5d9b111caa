/* From clusters to the pattern of tiles. i and j are the caller's nodes; p is a position in the
 * internal order. */
#include "operators/formats/tiles/layout.h"

enum { NOT_STORED = 0xffff, LENGTH_BITS = 8, LONGEST = (1 << LENGTH_BITS) - 1 };

typedef struct {
    rz_csr A;
    rz_tiles_layout T;
    int most_rows;            /* in a tile */
    int32_t *label, *node;    /* of each place; labels ascend */
    int32_t *place, *tile_of; /* of each node */
    int64_t *count;           /* of each place, to be summed into offsets */
    int64_t halo_nodes;
    int32_t *halo, *halo_tile; /* the places in all halos, and whose each is in */
    uint16_t *code;            /* of each entry of A */
    int32_t *lane_key, *row;   /* of each lane: its tile and length, and its row's place */
} tiling_args;

ROW void number_node_row(const tiling_args *v, int64_t i)
{
    v->node[i] = (int32_t)i;
}
RZ_KERNEL(INDEX, number_nodes, tiling_args, number_node_row)

/* A cluster is one tile or, if it is too large, several equal ones. Counts 1 where each starts. */
ROW void mark_tiles_row(const tiling_args *v, int64_t p)
{
    if (p > 0 && v->label[p - 1] == v->label[p])
        return;
    int64_t size = rz_lower_bound(v->label, p, v->A.rows, (int64_t)v->label[p] + 1) - p;
    for (int64_t piece = 0, pieces = rz_ceil_div(size, v->most_rows); piece < pieces; piece++)
        v->count[p + size * piece / pieces] = 1;
}
RZ_KERNEL(INDEX, mark_tiles, tiling_args, mark_tiles_row)

ROW void place_node_row(const tiling_args *v, int64_t p)
{
    int32_t i = v->node[p], t = (int32_t)v->count[p + 1] - 1, B = v->T.block;
    if (v->count[p] == t)
        v->T.tile[t].first = (int32_t)p;
    v->place[i] = (int32_t)p;
    v->tile_of[i] = t;
    for (int r = 0; r < B; r++)
        v->T.order[p * B + r] = i * B + r;
    if (p == 0)
        v->T.tile[v->T.tiles].first = v->A.rows;
}
RZ_KERNEL(INDEX, place_nodes, tiling_args, place_node_row)

/* By symmetry, node i is in the halo of each other tile that its row names. Counts those while
 * there is no list, and then lists them. Only the last few are remembered: a repeat is harmless. */
ROW void list_halos_row(const tiling_args *v, int64_t i)
{
    int32_t own = v->tile_of[i], p = v->place[i], seen[4] = {own, own, own, own};
    int64_t to = v->halo_tile ? v->count[p] : 0;
    for (int64_t k = v->A.row_offsets[i], end = v->A.row_offsets[i + 1]; k < end; k++) {
        int32_t t = v->tile_of[v->A.column_indices[k]];
        if (t == own || t == seen[0] || t == seen[1] || t == seen[2] || t == seen[3])
            continue;
        seen[3] = seen[2], seen[2] = seen[1], seen[1] = seen[0], seen[0] = t;
        if (v->halo_tile) {
            v->halo_tile[to] = t;
            v->halo[to] = p;
        }
        to++;
    }
    if (!v->halo_tile)
        v->count[p] = to;
}
RZ_KERNEL(INDEX, list_halos, tiling_args, list_halos_row)

/* Finds a tile's halo in the sorted list, and notes if its x and layer 0 do not fit. */
ROW void find_halo_row(const tiling_args *v, int64_t t, double *overflows)
{
    int64_t begin = rz_lower_bound(v->halo_tile, 0, v->halo_nodes, t);
    v->T.tile[t].halo = (int32_t)begin;
    if (t == v->T.tiles)
        return;
    int64_t rows = v->T.tile[t + 1].first - v->T.tile[t].first;
    int64_t reach = rows + rz_lower_bound(v->halo_tile, begin, v->halo_nodes, t + 1) - begin;
    *overflows += reach > RZ_TILE_INDEX_LIMIT || reach + rows > v->T.capacity;
}
RZ_REDUCTION(INDEX, find_halos, tiling_args, find_halo_row, 1, 0)

ROW void name_halo_row(const tiling_args *v, int64_t h)
{
    int32_t p = v->halo[h], i = v->node[p], B = v->T.block;
    for (int r = 0; r < B; r++) {
        v->T.halo[h * B + r] = p * B + r;
        v->T.external_halo[h * B + r] = i * B + r;
    }
}
RZ_KERNEL(INDEX, name_halos, tiling_args, name_halo_row)

/* Whether row j should store the pair (i, j), (j, i): a coin toss that both rows see alike. */
ROW bool is_pair_owner(uint32_t j, uint32_t i)
{
    return (i < j) == (rz_hash((uint64_t)i + j) & 1);
}

/* Row i codes its diagonal and outer entries, and both entries of each inner pair that the other
 * row keeps. When its slots run out, both are stored. An entry that lacks its mirror image is a
 * zero, and may stay NOT_STORED. */
ROW void code_entries_row(const tiling_args *v, int64_t i)
{
    int32_t t = v->tile_of[i], p = v->place[i];
    rz_tile tile = v->T.tile[t], next = v->T.tile[t + 1];
    int rows = next.first - tile.first, reach = rows + next.halo - tile.halo, layer = 0;
    int layers = (int)rz_min((v->T.capacity - reach) / rows - 1, RZ_MIRROR_LAYERS);
    for (int64_t k = v->A.row_offsets[i], end = v->A.row_offsets[i + 1]; k < end; k++) {
        int32_t j = v->A.column_indices[k], q = v->place[j];
        if (q < tile.first || q >= next.first) {
            int64_t h = rz_lower_bound(v->halo, tile.halo, next.halo, q);
            if (h < next.halo && v->halo[h] == q)
                v->code[k] = (uint16_t)(rows + h - tile.halo);
        } else if (j == i) {
            v->code[k] = (uint16_t)(p - tile.first);
        } else if (is_pair_owner(j, (uint32_t)i)) {
            int64_t mirror = rz_find_nonzero(&v->A, j, i);
            if (mirror >= 0 && layer < layers) {
                v->code[mirror] = (uint16_t)(++layer << RZ_TILE_BITS | (p - tile.first));
            } else if (mirror >= 0) {
                v->code[mirror] = (uint16_t)(p - tile.first);
                v->code[k] = (uint16_t)(q - tile.first);
            }
        }
    }
    v->T.lane[p].mirrored = (uint8_t)layer;
}
RZ_KERNEL(INDEX, code_entries, tiling_args, code_entries_row)

/* Keys that sort each tile's rows, longest first. */
ROW void key_lane_row(const tiling_args *v, int64_t i)
{
    int32_t p = v->place[i], length = 0;
    for (int64_t k = v->A.row_offsets[i], end = v->A.row_offsets[i + 1]; k < end; k++)
        length += v->code[k] != NOT_STORED;
    v->lane_key[p] = v->tile_of[i] << LENGTH_BITS | (LONGEST - length);
    v->row[p] = p;
}
RZ_KERNEL(INDEX, key_lanes, tiling_args, key_lane_row)

ROW void deal_lane_row(const tiling_args *v, int64_t lane)
{
    int32_t key = v->lane_key[lane], length = LONGEST - (key & LONGEST);
    v->T.lane[lane].row = (uint16_t)(v->row[lane] - v->T.tile[key >> LENGTH_BITS].first);
    v->T.lane[lane].length = (uint8_t)length;
    v->count[lane] = length;
}
RZ_KERNEL(INDEX, assign_lanes, tiling_args, deal_lane_row)

ROW void start_slices_row(const tiling_args *v, int64_t t)
{
    int32_t first = v->T.tile[t].first, end = t < v->T.tiles ? v->T.tile[t + 1].first : first;
    v->T.tile[t].entry = v->count[first];
    for (int64_t lane = first, slice = rz_get_first_slice(t, first); lane < end; lane += RZ_SLICE)
        v->T.start[slice++] = v->count[lane];
}
RZ_KERNEL(INDEX, start_slices, tiling_args, start_slices_row)

ROW void store_codes_row(const tiling_args *v, int64_t lane)
{
    const uint16_t *code = v->code + v->A.row_offsets[v->node[v->row[lane]]];
    rz_lane_iterator w = rz_make_lane_iterator(&v->T, v->lane_key[lane] >> LENGTH_BITS, lane);
    for (; w.step < w.length; rz_advance_lane_iterator(&w)) {
        while (*code == NOT_STORED)
            code++;
        v->T.code[w.at + w.rank] = *code++;
    }
}
RZ_KERNEL(INDEX, store_codes, tiling_args, store_codes_row)
