#include "comm/halo_kernels.h"
#include "core/sort.h"

static const int64_t *copy_offsets(rz_arena *arena, const int64_t *offsets)
{
    int count = rz_get_rank_count(arena->ctx) + 1;
    int64_t *copy = rz_arena_allocate_host(arena, count, sizeof *copy);
    return copy ? memcpy(copy, offsets, count * sizeof *copy) : NULL;
}

/* Sets halo.ghost, and returns how many there are. */
static int64_t find_ghosts(rz_arena *arena, ghosted_index_args *v, int64_t count)
{
    ritz_context *ctx = arena->ctx;
    rz_arena scratch = {ctx};
    int64_t foreign = (int64_t)count_remote_nodes(ctx, count, *v).of[0];
    v->found = rz_arena_allocate(&scratch, foreign, sizeof *v->found);
    v->count = rz_arena_allocate_zeroed(&scratch, 1, sizeof *v->count);
    collect_remote_nodes(ctx, count, *v);
    distinct_args runs = {v->found,
                          rz_arena_allocate_zeroed(&scratch, foreign + 1, sizeof *runs.number)};
    rz_sort64(ctx, v->found, runs.number, foreign,
              rz_count_bits(v->halo.rank_offsets[rz_get_rank_count(ctx)]));
    keep_distinct(ctx, foreign, runs);
    int64_t ghosts = rz_scan(ctx, runs.number, foreign);
    v->halo.ghost = runs.distinct = rz_arena_allocate(arena, ghosts, sizeof *runs.distinct);
    keep_distinct(ctx, foreign, runs);
    rz_arena_free_all(&scratch);
    return ghosts;
}

/* Sorts the ghosts by their owners, and tells each owner which of its nodes they are. */
static void register_ghosts(rz_arena *arena, rz_halo *halo, int64_t ghosts)
{
    ritz_context *ctx = arena->ctx;
    rz_arena scratch = {ctx};
    int ranks = rz_get_rank_count(ctx);
    int64_t *ghost = rz_arena_allocate_host(&scratch, ghosts, sizeof *ghost);
    int32_t *among_own = rz_arena_allocate_host(&scratch, ghosts, sizeof *among_own);
    int64_t *start = rz_arena_allocate_host(arena, ranks + 1, sizeof *start);
    rz_copy(ctx, ghost, halo->ghost, ghosts * sizeof *ghost);
    for (int64_t r = 0, k = 0; r < ranks && !ctx->status; start[++r] = k)
        for (; k < ghosts && ghost[k] < halo->rank_offsets[r + 1]; k++)
            among_own[k] = (int32_t)(ghost[k] - halo->rank_offsets[r]);
    halo->ghost_offsets = start;
    halo->sent_offsets = rz_exchange_offsets(arena, start);
    if (halo->sent_offsets) {
        halo->lower_ghost_count = start[rz_get_rank(ctx)];
        halo->upper_ghost_count = ghosts - halo->lower_ghost_count;
        int32_t *wanted = rz_arena_allocate(arena, halo->sent_offsets[ranks], sizeof *wanted);
        void *asked = rz_arena_duplicate(&scratch, among_own, ghosts, sizeof *among_own);
        rz_exchange_blocking(
            ctx, (rz_exchange){start, halo->sent_offsets, sizeof *wanted, asked, wanted});
        halo->sent = wanted;
    }
    rz_arena_free_all(&scratch);
}

rz_halo rz_halo_create(rz_arena *arena, const int64_t *split, int width, rz_indices global,
                       int64_t count, int32_t *place)
{
    ritz_context *ctx = arena->ctx;
    ghosted_index_args v = {.global = global, .place = place};
    split = split ? copy_offsets(arena, split) : NULL;
    if (split) {
        int64_t first = split[rz_get_rank(ctx)], own = split[rz_get_rank(ctx) + 1] - first;
        v.halo = (rz_halo){width, .local_count = own, .first = first, .rank_offsets = split};
        int64_t ghosts = find_ghosts(arena, &v, count);
        if ((own + ghosts) * width >= INT32_MAX)
            rz_set_error(ctx, RITZ_BAD_INPUT,
                         "the local rows reference %lld columns; the limit per rank is %d",
                         (long long)(own + ghosts) * width, INT32_MAX - 1);
        register_ghosts(arena, &v.halo, ghosts);
    }
    find_ghosted_indices(ctx, count, v);
    return ctx->status ? (rz_halo){0} : v.halo;
}

int64_t rz_get_sent_count(const ritz_context *ctx, const rz_halo *halo)
{
    return rz_has_halo(halo) ? halo->sent_offsets[rz_get_rank_count(ctx)] * halo->width : 0;
}

rz_halo rz_halo_copy(rz_arena *arena, const rz_halo *halo)
{
    if (!rz_has_halo(halo))
        return *halo;
    rz_halo copy = *halo;
    int64_t wanted = halo->sent_offsets[rz_get_rank_count(arena->ctx)];
    copy.ghost = rz_arena_duplicate(
        arena, halo->ghost, halo->lower_ghost_count + halo->upper_ghost_count, sizeof *copy.ghost);
    copy.sent = rz_arena_duplicate(arena, halo->sent, wanted, sizeof *copy.sent);
    copy.rank_offsets = copy_offsets(arena, halo->rank_offsets);
    copy.ghost_offsets = copy_offsets(arena, halo->ghost_offsets);
    copy.sent_offsets = copy_offsets(arena, halo->sent_offsets);
    return arena->ctx->status ? (rz_halo){0} : copy;
}

/* An exchange of nodes from their owners to their ghosts. */
static rz_exchange make_ghost_exchange(rz_arena *arena, const rz_halo *halo, size_t item_size)
{
    size_t size = item_size * halo->width;
    return (rz_exchange){
        halo->sent_offsets, halo->ghost_offsets, size,
        rz_arena_allocate(arena, halo->sent_offsets[rz_get_rank_count(arena->ctx)], size),
        rz_arena_allocate(arena, halo->lower_ghost_count + halo->upper_ghost_count, size)};
}

void rz_exchange_halo(ritz_context *ctx, const rz_halo *halo, void *ghosted, size_t size)
{
    if (!rz_has_halo(halo) || ctx->status)
        return;
    rz_arena scratch = {ctx};
    rz_exchange e = make_ghost_exchange(&scratch, halo, size);
    size_t below = halo->lower_ghost_count * e.size;
    char *own = (char *)ghosted + below;
    pack_nodes(ctx, e.out_start[rz_get_rank_count(ctx)],
               (nodes_args){halo->sent, own, e.out, (int64_t)e.size});
    rz_exchange_blocking(ctx, e);
    rz_copy(ctx, ghosted, e.in, below);
    rz_copy(ctx, own + halo->local_count * e.size, (char *)e.in + below,
            halo->upper_ghost_count * e.size);
    rz_arena_free_all(&scratch);
}

void *rz_extend_with_ghosts(rz_arena *arena, const rz_halo *halo, const void *own, size_t size)
{
    if (!rz_has_halo(halo))
        return (void *)own;
    size_t node = size * halo->width;
    char *ghosted = rz_arena_allocate(
        arena, halo->lower_ghost_count + halo->local_count + halo->upper_ghost_count, node);
    rz_copy(arena->ctx, ghosted + halo->lower_ghost_count * node, own, halo->local_count * node);
    rz_exchange_halo(arena->ctx, halo, ghosted, size);
    return ghosted;
}

/* Rank by rank, so that the order of each sum is fixed. */
void rz_accumulate_ghosts(ritz_context *ctx, const rz_halo *halo, double *ghosted, int doubles)
{
    if (!rz_has_halo(halo) || ctx->status)
        return;
    rz_arena scratch = {ctx};
    rz_exchange e = make_ghost_exchange(&scratch, halo, doubles * sizeof *ghosted);
    size_t below = halo->lower_ghost_count * e.size;
    char *own = (char *)ghosted + below;
    rz_copy(ctx, e.in, ghosted, below);
    rz_copy(ctx, (char *)e.in + below, own + halo->local_count * e.size,
            halo->upper_ghost_count * e.size);
    rz_exchange_blocking(ctx, (rz_exchange){e.in_start, e.out_start, e.size, e.in, e.out});
    for (const int64_t *at = e.out_start; at < e.out_start + rz_get_rank_count(ctx); at++)
        if (at[1] > at[0])
            add_nodes(
                ctx, at[1] - at[0],
                (nodes_args){halo->sent + *at, own, (char *)e.out + *at * e.size, (int64_t)e.size});
    rz_arena_free_all(&scratch);
}

int32_t *rz_list_ghost_items(rz_arena *arena, const rz_halo *halo)
{
    int32_t *item = rz_arena_allocate(arena, rz_get_ghost_count(halo), sizeof *item);
    list_items(arena->ctx, rz_get_ghost_count(halo), (items_args){*halo, true, 0, item});
    return item;
}

int32_t *rz_list_sent_items(rz_arena *arena, const rz_halo *halo, int64_t leading)
{
    int64_t count = leading + rz_get_sent_count(arena->ctx, halo);
    int32_t *item = rz_arena_allocate(arena, count, sizeof *item);
    list_items(arena->ctx, count, (items_args){*halo, false, leading, item});
    return item;
}
