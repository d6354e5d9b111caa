/* A rank's ghosted index space: its local items and, on either side of them, the ghosts, which are
 * the other ranks' items that it references. All stay in their global order.
 *
 * Items belong to nodes, which are never split. A zeroed halo means a single rank: every item is
 * local, and these functions do nothing. Otherwise they are collective. */
#ifndef RZ_COMM_HALO_H
#define RZ_COMM_HALO_H

#include "comm/exchange.h"

typedef struct {
    int width; /* items per node */
    int64_t lower_ghost_count, local_count,
        upper_ghost_count; /* node counts: lower ghosts, local, upper ghosts */
    int64_t first;         /* the global index of the first local node */
    const int64_t *ghost;  /* device: the global indices of the ghosts */
    const int32_t *sent;   /* device: the local nodes that each other rank has as ghosts */
    const int64_t *rank_offsets, *ghost_offsets,
        *sent_offsets; /* host: offsets of each rank's share */
} rz_halo;

typedef struct {
    int64_t begin, end;
} rz_range;

RZ_INLINE bool rz_has_halo(const rz_halo *halo)
{
    return halo->width > 0;
}

/* The same nodes with another number of items each. */
RZ_INLINE rz_halo rz_halo_with_width(const rz_halo *halo, int width)
{
    rz_halo other = *halo;
    other.width = rz_has_halo(halo) ? width : 0;
    return other;
}

RZ_INLINE int64_t rz_get_ghost_count(const rz_halo *halo)
{
    return (halo->lower_ghost_count + halo->upper_ghost_count) * halo->width;
}

/* The local items within a ghosted index space of size `all`. */
RZ_INLINE rz_range rz_get_local_range(const rz_halo *halo, int64_t all)
{
    rz_range own = {halo->lower_ghost_count * halo->width,
                    all - halo->upper_ghost_count * halo->width};
    return own;
}

RZ_INLINE bool rz_is_in_range(rz_range range, int64_t i)
{
    return i >= range.begin && i < range.end;
}

/* Converts a ghosted index to a global index. */
RZ_INLINE int64_t rz_get_global_index(const rz_halo *halo, int64_t place)
{
    if (!rz_has_halo(halo))
        return place;
    int64_t node = place / halo->width, own = node - halo->lower_ghost_count;
    int64_t global = own < 0                    ? halo->ghost[node]
                     : own >= halo->local_count ? halo->ghost[node - halo->local_count]
                                                : halo->first + own;
    return global * halo->width + place % halo->width;
}

/* The inverse; -1 for an item that is neither local nor a ghost. */
RZ_INLINE int64_t rz_get_ghosted_index(const rz_halo *halo, int64_t global)
{
    if (!rz_has_halo(halo) || global < 0)
        return rz_max(global, -1);
    int64_t node = global / halo->width, own = node - halo->first;
    int64_t ghosts = halo->lower_ghost_count + halo->upper_ghost_count, low = 0, high = ghosts;
    if (own >= 0 && own < halo->local_count)
        return (halo->lower_ghost_count + own) * halo->width + global % halo->width;
    while (low < high) {
        int64_t middle = (low + high) >> 1;
        if (halo->ghost[middle] < node)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == ghosts || halo->ghost[low] != node)
        return -1;
    return (low + (own < 0 ? 0 : halo->local_count)) * halo->width + global % halo->width;
}

/* Indices on the device, in either width. */
typedef struct {
    const int32_t *int32;
    const int64_t *int64;
    int base;
} rz_indices;

RZ_INLINE int64_t rz_get_index(const rz_indices *indices, int64_t i)
{
    return (int64_t)((uint64_t)(indices->int32 ? indices->int32[i] : indices->int64[i]) -
                     indices->base);
}

/* Builds the halo for `count` global indices, and stores their ghosted indices in `place`, or -1
 * for a negative index. `split` holds the ranks' node offsets, and is null for a single rank.
 * `place` may alias global.int32. */
RZ_C rz_halo rz_halo_create(rz_arena *arena, const int64_t *split, int width, rz_indices global,
                            int64_t count, int32_t *place);

/* A copy that `arena` owns. */
RZ_C rz_halo rz_halo_copy(rz_arena *arena, const rz_halo *halo);

/* Sets the ghosts of a ghosted array, with `size` bytes per item, from their owners. */
RZ_C void rz_exchange_halo(ritz_context *ctx, const rz_halo *halo, void *ghosted, size_t size);

/* A ghosted array made from its local part; that part itself for a single rank. */
RZ_C void *rz_extend_with_ghosts(rz_arena *arena, const rz_halo *halo, const void *own,
                                 size_t size);

/* Adds the ghosts, which have `doubles` values per item, to their owners' items. */
RZ_C void rz_accumulate_ghosts(ritz_context *ctx, const rz_halo *halo, double *ghosted,
                               int doubles);

/* The ghosted indices of the ghost items; and the local indices of the items to send, after
 * `leading` indices that count up from 0. */
RZ_C int32_t *rz_list_ghost_items(rz_arena *arena, const rz_halo *halo);
RZ_C int32_t *rz_list_sent_items(rz_arena *arena, const rz_halo *halo, int64_t leading);
RZ_C int64_t rz_get_sent_count(const ritz_context *ctx, const rz_halo *halo);

#endif
