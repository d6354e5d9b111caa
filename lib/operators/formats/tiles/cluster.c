/* Voronoi cells: labels spread from random seeds, an edge a sweep. */
#include "operators/formats/tiles/cluster.h"

#include "operators/formats/tiles/cluster_kernels.h"

enum { MAX_SWEEPS = 64 };

int32_t *rz_find_clusters(rz_arena *arena, const rz_csr *A, int usual)
{
    ritz_context *ctx = arena->ctx;
    cluster_args v = {*A, usual};
    v.label = rz_arena_allocate(arena, A->rows, sizeof *v.label);
    v.next = rz_arena_allocate(arena, A->rows, sizeof *v.next);
    seed_labels(ctx, A->rows, v);
    for (int s = 0; s < MAX_SWEEPS && propagate_labels(ctx, A->rows, v).of[0] > 0; s++)
        v = (cluster_args){*A, usual, .label = v.next, .next = v.label};
    rz_arena_free(arena, v.next);
    return v.label;
}
