/* Finding a rank's ghosts, and moving their values. */
#include "comm/halo.h"
#include "core/kernel.h"

typedef struct {
    rz_halo halo;
    rz_indices global;
    int64_t *found, *count; /* other ranks' nodes, as often as they are referred to */
    int32_t *place;
} ghosted_index_args;

ROW bool is_remote(const ghosted_index_args *v, int64_t item)
{
    rz_range own = {v->halo.first * v->halo.width,
                    (v->halo.first + v->halo.local_count) * v->halo.width};
    return item >= 0 && !rz_is_in_range(own, item);
}

ROW void count_foreign_row(const ghosted_index_args *v, int64_t k, double *t)
{
    t[0] += is_remote(v, rz_get_index(&v->global, k));
}
RZ_REDUCTION(INDEX, count_remote_nodes, ghosted_index_args, count_foreign_row, 1, 0)

ROW void collect_foreign_row(const ghosted_index_args *v, int64_t k)
{
    int64_t item = rz_get_index(&v->global, k);
    if (is_remote(v, item))
        v->found[atomic_add(v->count, 1)] = item / v->halo.width;
}
RZ_KERNEL(INDEX, collect_remote_nodes, ghosted_index_args, collect_foreign_row)

ROW void place_row(const ghosted_index_args *v, int64_t k)
{
    v->place[k] = (int32_t)rz_get_ghosted_index(&v->halo, rz_get_index(&v->global, k));
}
RZ_KERNEL(INDEX, find_ghosted_indices, ghosted_index_args, place_row)

typedef struct {
    const int64_t *sorted;
    int64_t *number, *distinct;
} distinct_args;

/* Marks the first of each run while there is no `distinct`, and then copies it there. */
ROW void distinct_row(const distinct_args *v, int64_t k)
{
    bool first = k == 0 || v->sorted[k] != v->sorted[k - 1];
    if (!v->distinct)
        v->number[k] = first;
    else if (first)
        v->distinct[v->number[k]] = v->sorted[k];
}
RZ_KERNEL(INDEX, keep_distinct, distinct_args, distinct_row)

typedef struct {
    rz_halo halo;
    bool ghosts;
    int64_t leading;
    int32_t *item;
} items_args;

ROW void item_row(const items_args *v, int64_t k)
{
    const rz_halo *h = &v->halo;
    int64_t wanted = k - v->leading;
    if (v->ghosts)
        v->item[k] =
            (int32_t)(k < h->lower_ghost_count * h->width ? k : k + h->local_count * h->width);
    else if (wanted < 0)
        v->item[k] = (int32_t)k;
    else
        v->item[k] = h->sent[wanted / h->width] * h->width + (int32_t)(wanted % h->width);
}
RZ_KERNEL(INDEX, list_items, items_args, item_row)

typedef struct {
    const int32_t *wanted;
    char *own, *packed;
    int64_t size; /* of a node */
} nodes_args;

ROW void pack_node_row(const nodes_args *v, int64_t k)
{
    memcpy(v->packed + k * v->size, v->own + v->wanted[k] * v->size, v->size);
}
RZ_KERNEL(INDEX, pack_nodes, nodes_args, pack_node_row)

ROW void add_node_row(const nodes_args *v, int64_t k)
{
    double *own = (double *)(v->own + v->wanted[k] * v->size);
    for (int64_t e = 0; e < v->size / (int64_t)sizeof *own; e++)
        own[e] += ((const double *)(v->packed + k * v->size))[e];
}
RZ_KERNEL(INDEX, add_nodes, nodes_args, add_node_row)
