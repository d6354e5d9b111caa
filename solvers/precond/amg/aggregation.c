#include "solvers/precond/amg/aggregation.h"

#include "core/sort.h"
#include "solvers/precond/amg/aggregation_kernels.h"

/* A round that finds nothing to do costs less than asking whether there is anything. */
enum { FIRST_ROUNDS = 9, LATER_ROUNDS = 3 };

/* Returns how many of them this rank has. */
static int64_t find_roots(ritz_context *ctx, aggregate_args v)
{
    int64_t n = v.G.rows;
    first_keys(ctx, n, v);
    for (int rounds = FIRST_ROUNDS;; rounds = LATER_ROUNDS) {
        for (; rounds > 0; rounds--) {
            rz_exchange_halo(ctx, &v.halo, v.key, sizeof *v.key);
            spread_keys(ctx, n, v);
            rz_exchange_halo(ctx, &v.halo, v.near, sizeof *v.near);
            decide_roots(ctx, n, v);
        }
        rz_reduction roots_and_undecided = mark_roots(ctx, n, v);
        bool undecided = roots_and_undecided.of[1] > 0;
        if (!(rz_has_halo(&v.halo) ? rz_allreduce_or(ctx, undecided) : undecided))
            return (int64_t)roots_and_undecided.of[0];
    }
}

static void join(ritz_context *ctx, const aggregate_args *v, int32_t *before, int32_t *after)
{
    rz_exchange_halo(ctx, &v->halo, before, sizeof *before);
    join_aggregates(ctx, v->G.type, v->G.rows,
                    (aggregate_args){v->G, .owner_before = before, .owner = after});
}

int64_t rz_find_aggregates(ritz_context *ctx, const rz_csr *G, const rz_halo *halo, int32_t *owner)
{
    rz_arena scratch = {ctx};
    int64_t n = G->rows;
    aggregate_args v = {*G,
                        .key = rz_arena_allocate(&scratch, n, sizeof *v.key),
                        .near = rz_arena_allocate(&scratch, n, sizeof *v.near),
                        .number = rz_arena_allocate(&scratch, n + 1, sizeof *v.number),
                        .owner = owner,
                        .halo = *halo};
    int64_t roots = find_roots(ctx, v);
    const int64_t *split = rz_has_halo(halo) ? rz_gather_offsets(&scratch, roots) : NULL;
    if (split && split[rz_get_rank_count(ctx)] >= INT32_MAX)
        rz_set_error(ctx, RITZ_BAD_INPUT, "multigrid can have at most %d aggregates",
                     INT32_MAX - 1);
    v.first_root = split ? split[rz_get_rank(ctx)] : 0;
    rz_queue_scan(ctx, v.number, n);
    number_roots(ctx, n, v);
    int32_t *within_one = (int32_t *)v.near;
    join(ctx, &v, owner, within_one);
    join(ctx, &v, within_one, owner);
    rz_exchange_halo(ctx, halo, owner, sizeof *owner);
    rz_arena_free_all(&scratch);
    return roots;
}
