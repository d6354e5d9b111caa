/* How symmetric tiles lie in memory. A node is a block row, and B is the block size.
 *
 * The operator's internal order puts the nodes of a cluster, or tile, side by side. A product works
 * on a tile in shared memory, which holds x for the tile's nodes, x for its halo (the other nodes
 * that its rows name), and then layers of slots with one slot for each of the tile's nodes.
 *
 * An entry (i, j) is its value a and a code, layer << RZ_TILE_BITS | j, where j indexes the shared
 * x. Row i adds up a x(j) into its slot in layer 0. If the layer is not 0 the entry also stands for
 * (j, i), and leaves a^H x(i) in j's slot of that layer. Last, each node adds up its slots. No slot
 * has two writers, so sums keep a fixed order.
 *
 * A tile's rows are assigned to lanes, longest first, and 32 lanes are stored as a SELL slice.
 */
#ifndef RZ_TILES_LAYOUT_H
#define RZ_TILES_LAYOUT_H

#include "operators/formats/sell/layout.h"

enum { RZ_TILE_BITS = 12, RZ_TILE_INDEX_LIMIT = 1 << RZ_TILE_BITS, RZ_MIRROR_LAYERS = 14 };

/* Where a tile starts among the nodes, the halos and the entries. */
typedef struct {
    int32_t first, halo;
    int64_t entry;
} rz_tile;

/* Element q of a tile tells about its lane q and about its node q. */
typedef struct __attribute__((aligned(4))) {
    uint16_t row;     /* the lane's, counted within the tile */
    uint8_t length;   /* of that row, as stored */
    uint8_t mirrored; /* the node's last layer */
} rz_lane;

typedef struct {
    int32_t nodes, tiles;
    int block;
    int capacity;                  /* shared-memory capacity of a tile, in nodes */
    rz_tile *tile;                 /* and one past the last */
    rz_lane *lane;                 /* one for each node */
    int64_t *start;                /* of each slice: see rz_get_first_slice() */
    int32_t *order;                /* A->order; this and the halos list each node's B elements */
    int32_t *halo, *external_halo; /* in the internal order, and in the caller's */
    uint16_t *code;                /* this and `value` end with RZ_SLICE spare entries */
    void *value;
} rz_tiles_layout;

RZ_DECLARE_SPMV(tiles);

/* A tile's last slice may be short, so each tile shifts the numbers of later slices by one. */
RZ_INLINE int64_t rz_get_first_slice(int64_t tile, int64_t first)
{
    return first / RZ_SLICE + tile;
}

/* The element of a vector that element e of a tile's shared x stands for. */
RZ_INLINE int32_t rz_get_tile_element(const rz_tiles_layout *T, const int B, rz_tile tile, int rows,
                                      bool in_internal_order, int e)
{
    bool is_own = e < rows * B;
    const int32_t *list = is_own ? T->order : in_internal_order ? T->halo : T->external_halo;
    int32_t at = e + (is_own ? tile.first : tile.halo - rows) * B;
    return is_own && in_internal_order ? at : list[at];
}

/* An iterator over the entries of one lane, for everything but the GPU's SpMV. */
typedef struct {
    rz_tile tile;
    int rows, row;        /* the tile's count, and the lane's */
    const rz_lane *slice; /* its lanes */
    int rank, width;      /* this lane among those that reach this step */
    int step, length;
    int64_t at; /* the step's first entry */
} rz_lane_iterator;

RZ_INLINE void rz_update_active_lanes(rz_lane_iterator *w)
{
    while (w->step < w->length && w->slice[w->width - 1].length <= w->step)
        w->width--;
}

RZ_INLINE rz_lane_iterator rz_make_lane_iterator(const rz_tiles_layout *T, int64_t t, int64_t lane)
{
    rz_tile tile = T->tile[t];
    int rows = T->tile[t + 1].first - tile.first, q = (int)(lane - tile.first), rank = q % RZ_SLICE;
    rz_lane_iterator w = {tile,
                          rows,
                          T->lane[lane].row,
                          T->lane + lane - rank,
                          rank,
                          (int)rz_min(RZ_SLICE, rows - (q - rank)),
                          0,
                          T->lane[lane].length,
                          T->start[rz_get_first_slice(t, tile.first) + q / RZ_SLICE]};
    rz_update_active_lanes(&w);
    return w;
}

RZ_INLINE void rz_advance_lane_iterator(rz_lane_iterator *w)
{
    w->at += w->width;
    w->step++;
    rz_update_active_lanes(w);
}

/* Where element (r, c) of the current block is among the values. */
RZ_INLINE int64_t rz_get_lane_value_index(const rz_lane_iterator *w, int B, int r, int c)
{
    return w->at * B * B + (r * B + c) * w->width + w->rank;
}

/* Plans all of T but its values for a Hermitian matrix. Returns false if the tiles do not fit in
 * shared memory or would take more than `max_bytes`. */
RZ_C bool rz_plan_tiles(rz_arena *arena, rz_tiles_layout *T, const rz_csr *A, double max_bytes);

#endif
