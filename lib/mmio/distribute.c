#include "mmio/distribute.h"

#include "comm/exchange.h"

/* The 2, 3 or 6 unknowns of a node stay on one rank. */
enum { ROW_GROUP = 6 };

/* floor(all * rank / ranks), without overflow. */
static int64_t compute_partition_start(int64_t total, int64_t rank, int64_t ranks)
{
    return total / ranks * rank + total % ranks * rank / ranks;
}

rz_partition rz_partition_evenly(const ritz_context *ctx, bool distributed, int64_t total)
{
    int rank = distributed ? rz_get_rank(ctx) : 0, ranks = distributed ? rz_get_rank_count(ctx) : 1;
    int64_t first = compute_partition_start(total, rank, ranks);
    return (rz_partition){first, compute_partition_start(total, rank + 1, ranks) - first, total};
}

rz_partition rz_scan_local_count(ritz_context *ctx, bool distributed, int64_t local)
{
    rz_arena scratch = {ctx};
    const int64_t *split = distributed ? rz_gather_offsets(&scratch, local) : NULL;
    rz_partition partition = {split ? split[rz_get_rank(ctx)] : 0, local,
                              split ? split[rz_get_rank_count(ctx)] : local};
    rz_arena_free_all(&scratch);
    return partition;
}

int64_t rz_allreduce_min_entry(ritz_context *ctx, bool distributed, int64_t local)
{
    return distributed ? RZ_NO_ENTRY - rz_allreduce_max(ctx, RZ_NO_ENTRY - local) : local;
}

ritz_status rz_coo_validate_same_shape(ritz_context *ctx, const rz_coo *coo)
{
    double shape[] = {(double)coo->rows,    (double)coo->cols, (double)coo->count,
                      coo->component_count, coo->symmetry,     coo->has_indices};
    return coo->distributed ? rz_validate_same_on_all_ranks(ctx, "the file", shape, RZ_COUNT(shape))
                            : ctx->status;
}

/* Returns each rank's first row. A node's row goes to the owner of its unknowns. */
static int64_t *split_rows(rz_arena *arena, const rz_coo *coo)
{
    int ranks = rz_get_rank_count(arena->ctx);
    int64_t *split = rz_arena_allocate_host(arena, ranks + 1, sizeof *split);
    int64_t width = rz_max(coo->unknowns_per_node, 1), total = coo->rows * width;
    for (int r = 0; split && r <= ranks; r++)
        split[r] =
            rz_min(ROW_GROUP * compute_partition_start(rz_ceil_div(total, ROW_GROUP), r, ranks),
                   total) /
            width;
    return split;
}

/* `hint`, the owner of the previous entry, is tried first. */
static inline int find_owner(const int64_t *split, int ranks, int hint, int32_t row)
{
    if (split[hint] <= row && row < split[hint + 1])
        return hint;
    int low = 0;
    for (int high = ranks; high - low > 1;) {
        int middle = (low + high) / 2;
        if (split[middle] <= row)
            low = middle;
        else
            high = middle;
    }
    return low;
}

typedef struct {
    const int64_t *split;
    int ranks;
    bool mirror;
    int64_t *next; /* next free position for each rank */
    rz_coo out;
    int64_t *entry_indices;
} send_buffer;

/* Counts the entries for each rank, and also stores them if the arrays are allocated. */
static void pack_entries(const rz_coo *coo, send_buffer p)
{
    int component_count = coo->component_count, owner[2] = {0};
    for (int64_t k = 0; k < coo->count; k++) {
        const int32_t index[] = {coo->row[k], coo->column[k]};
        for (int side = 0; side < (p.mirror && index[0] != index[1] ? 2 : 1); side++) {
            int r = owner[side] = find_owner(p.split, p.ranks, owner[side], index[side]);
            int64_t to = p.next[r]++;
            if (!p.out.values)
                continue;
            p.out.row[to] = (int32_t)(index[side] - p.split[r]);
            p.out.column[to] = index[!side];
            for (int component = 0; component < component_count; component++)
                p.out.values[to * component_count + component] =
                    coo->values[k * component_count + component] *
                    (side ? rz_get_mirror_sign(coo->symmetry, component) : 1);
            if (p.entry_indices)
                p.entry_indices[to] = coo->first + k;
        }
    }
}

/* All-to-all exchange. Frees `out`. */
static void *exchange_array(rz_arena *arena, void *out, size_t size, const int64_t *out_start,
                            const int64_t *in_start)
{
    void *in = rz_allocate_huge_pages(arena, in_start[rz_get_rank_count(arena->ctx)], size);
    rz_exchange_blocking(arena->ctx, (rz_exchange){out_start, in_start, size, out, in});
    rz_arena_free(arena, out);
    return in;
}

rz_coo rz_coo_redistribute(rz_arena *arena, const rz_coo *coo, bool mirror, int64_t **entry_indices)
{
    ritz_context *ctx = arena->ctx;
    int rank = rz_get_rank(ctx), ranks = rz_get_rank_count(ctx);
    rz_coo local = {
        .cols = coo->cols, .component_count = coo->component_count, .has_indices = true};
    send_buffer p = {split_rows(arena, coo), ranks, mirror, .out = local};
    p.next = rz_arena_allocate_host(arena, ranks, sizeof *p.next);
    int64_t *out_start = rz_arena_allocate_host(arena, ranks + 1, sizeof *out_start);
    if (!p.split || !p.next || !out_start)
        return local;
    pack_entries(coo, p);
    for (int r = 0; r < ranks; r++) {
        out_start[r + 1] = out_start[r] + p.next[r];
        p.next[r] = out_start[r];
    }
    p.out.count = out_start[ranks];
    rz_coo_allocate(arena, &p.out);
    p.entry_indices =
        entry_indices ? rz_allocate_huge_pages(arena, p.out.count, sizeof *p.entry_indices) : NULL;
    const int64_t *in_start = rz_exchange_offsets(arena, out_start);
    if (!in_start)
        return local;
    pack_entries(coo, p);
    rz_arena_free(arena, coo->row);
    rz_arena_free(arena, coo->column);
    rz_arena_free(arena, coo->values);

    local.first_row = p.split[rank];
    local.rows = p.split[rank + 1] - local.first_row;
    local.count = in_start[ranks];
    local.row = exchange_array(arena, p.out.row, sizeof *local.row, out_start, in_start);
    local.column = exchange_array(arena, p.out.column, sizeof *local.column, out_start, in_start);
    local.values = exchange_array(arena, p.out.values, local.component_count * sizeof *local.values,
                                  out_start, in_start);
    if (entry_indices)
        *entry_indices =
            exchange_array(arena, p.entry_indices, sizeof **entry_indices, out_start, in_start);
    return local;
}
