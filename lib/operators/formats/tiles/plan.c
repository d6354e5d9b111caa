/* Planning tiles: cluster the nodes, list the halos, assign the inner pairs, assign the lanes. */
#include "core/sort.h"
#include "operators/formats/tiles/cluster.h"
#include "operators/formats/tiles/plan_kernels.h"

/* Four tiles of scalars, or three of blocks, leave a multiprocessor enough cache. Every GPU from
 * sm_75 up can give this much to a thread block. */
enum { SHARED_FOR_SCALARS = 48640, SHARED_FOR_BLOCKS = 64512 };

/* A node needs shared memory for its x, about as much halo, and nine layers, also in tiles somewhat
 * larger than usual. */
enum { DEFAULT_CAPACITY_PER_NODE = 15, MIN_CAPACITY_PER_NODE = 6 };

/* In a mesh a node of a halo serves several entries. */
enum { NONZEROS_PER_HALO_NODE = 4 };

/* Cuts the clusters into tiles and lists their halos. Returns whether each fits. */
static bool cut(rz_arena *arena, rz_arena *scratch, tiling_args *v, int64_t most_halo_nodes)
{
    ritz_context *ctx = arena->ctx;
    int64_t n = v->A.rows;
    rz_arena_free(arena, v->T.tile);
    rz_arena_free(scratch, v->halo);
    rz_fill_bytes(ctx, v->count, 0, n * sizeof *v->count);
    mark_tiles(ctx, n, *v);
    v->T.tiles = (int32_t)rz_scan(ctx, v->count, n);
    v->T.tile = rz_arena_allocate_zeroed(arena, v->T.tiles + 1, sizeof *v->T.tile);
    place_nodes(ctx, n, *v);

    list_halos(ctx, n, *v);
    v->halo_nodes = rz_scan(ctx, v->count, n);
    if (v->halo_nodes > most_halo_nodes || v->T.tiles > INT32_MAX >> LENGTH_BITS) {
        v->most_rows = 0; /* smaller tiles would be worse */
        return false;
    }
    v->halo = rz_arena_allocate(scratch, v->halo_nodes, sizeof *v->halo);
    v->halo_tile = rz_arena_allocate(scratch, v->halo_nodes, sizeof *v->halo_tile);
    list_halos(ctx, n, *v);
    rz_sort32(ctx, v->halo_tile, v->halo, v->halo_nodes, rz_count_bits(v->T.tiles));
    bool fits = find_halos(ctx, v->T.tiles + 1, *v).of[0] == 0;
    rz_arena_free(scratch, v->halo_tile);
    v->halo_tile = NULL;
    return fits;
}

static bool form_tiles(rz_arena *arena, rz_arena *scratch, tiling_args *v, int64_t most_halo_nodes)
{
    int64_t n = v->A.rows;
    int usual = v->T.capacity / DEFAULT_CAPACITY_PER_NODE;
    v->label = rz_find_clusters(scratch, &v->A, usual);
    v->node = rz_arena_allocate(scratch, n, sizeof *v->node);
    number_nodes(arena->ctx, n, *v);
    rz_sort32(arena->ctx, v->label, v->node, n, rz_count_bits(n + 1));

    v->place = rz_arena_allocate(scratch, n, sizeof *v->place);
    v->tile_of = rz_arena_allocate(scratch, n, sizeof *v->tile_of);
    v->count = rz_arena_allocate(scratch, n + 1, sizeof *v->count);
    v->T.order = rz_arena_allocate(arena, n * v->T.block, sizeof *v->T.order);
    for (v->most_rows = v->T.capacity / MIN_CAPACITY_PER_NODE; v->most_rows; v->most_rows /= 2)
        if (cut(arena, scratch, v, most_halo_nodes))
            return true;
    return false;
}

/* Returns the number of stored entries. */
static int64_t form_lanes(rz_arena *arena, rz_arena *scratch, tiling_args *v)
{
    ritz_context *ctx = arena->ctx;
    int64_t n = v->A.rows;
    v->T.lane = rz_arena_allocate(arena, n, sizeof *v->T.lane);
    v->code = rz_arena_allocate(scratch, v->A.nonzero_count, sizeof *v->code);
    rz_fill_bytes(ctx, v->code, NOT_STORED & 0xff, v->A.nonzero_count * sizeof *v->code);
    code_entries(ctx, n, *v);

    v->lane_key = rz_arena_allocate(scratch, n, sizeof *v->lane_key);
    v->row = rz_arena_allocate(scratch, n, sizeof *v->row);
    key_lanes(ctx, n, *v);
    rz_sort32(ctx, v->lane_key, v->row, n, rz_count_bits(v->T.tiles) + LENGTH_BITS);
    assign_lanes(ctx, n, *v);
    return rz_scan(ctx, v->count, n);
}

static void *import_nonzeros(rz_arena *arena, int64_t count, size_t size)
{
    char *entries = rz_arena_allocate(arena, count + RZ_SLICE, size);
    if (entries)
        rz_fill_bytes(arena->ctx, entries + count * size, 0, RZ_SLICE * size);
    return entries;
}

static bool lay_out(rz_arena *arena, rz_arena *scratch, tiling_args *v, double max_bytes)
{
    ritz_context *ctx = arena->ctx;
    rz_tiles_layout *T = &v->T;
    int64_t most_halo_nodes =
        isinf(max_bytes) ? INT32_MAX : v->A.nonzero_count / NONZEROS_PER_HALO_NODE;
    if (!form_tiles(arena, scratch, v, rz_min(most_halo_nodes, INT32_MAX / T->block)))
        return false;
    T->halo = rz_arena_allocate(arena, v->halo_nodes * T->block, sizeof *T->halo);
    T->external_halo = rz_arena_allocate(arena, v->halo_nodes * T->block, sizeof *T->external_halo);
    int64_t stored = form_lanes(arena, scratch, v);
    size_t block_bytes = T->block * T->block * ritz_type_size(v->A.type);
    if ((double)(arena->bytes + stored * (block_bytes + sizeof *T->code)) > max_bytes)
        return false;

    T->start = rz_arena_allocate(arena, rz_get_first_slice(T->tiles, T->nodes), sizeof *T->start);
    T->code = import_nonzeros(arena, stored, sizeof *T->code);
    name_halos(ctx, v->halo_nodes, *v);
    start_slices(ctx, T->tiles + 1, *v);
    store_codes(ctx, T->nodes, *v);
    rz_arena_free_all(scratch);
    T->value = import_nonzeros(arena, stored, block_bytes);
    return true;
}

bool rz_plan_tiles(rz_arena *arena, rz_tiles_layout *T, const rz_csr *A, double max_bytes)
{
    rz_arena kept = {arena->ctx}, scratch = {arena->ctx};
    int64_t node_bytes = rz_max(A->block * (int64_t)ritz_type_size(A->type), sizeof(double));
    int64_t shared = A->block == 1 ? SHARED_FOR_SCALARS : SHARED_FOR_BLOCKS;
    tiling_args v = {*A,
                     {.nodes = A->rows, .block = A->block, .capacity = (int)(shared / node_bytes)}};
    bool planned = lay_out(&kept, &scratch, &v, max_bytes);
    if (planned)
        rz_arena_adopt_all(arena, &kept);
    *T = v.T;
    rz_arena_free_all(&kept);
    rz_arena_free_all(&scratch);
    return planned;
}
