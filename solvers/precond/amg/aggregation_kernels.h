/* Luby's method at distance two: a node whose key is the highest within two links becomes a root.
 */
#include "core/kernel.h"
#include "sparse/distributed_csr.h"

#define COVERED 0U
#define ROOT UINT32_MAX

typedef struct {
    rz_csr G;
    uint32_t *key;  /* COVERED, ROOT, or a distinct priority while undecided */
    uint32_t *near; /* the highest key within one link */
    int64_t *number;
    const int32_t *owner_before;
    int32_t *owner;
    rz_halo halo;
    int64_t first_root; /* the number of this rank's */
} aggregate_args;

ROW bool is_decided(uint32_t key)
{
    return key == COVERED || key == ROOT;
}

/* A bijection of 31-bit numbers. */
ROW uint32_t shuffle(uint32_t x)
{
    for (int round = 0; round < 3; round++)
        x = ((x ^ x >> 15) * 0x2c1b3c6dU + 0x297a2d39U) & INT32_MAX;
    return x;
}

ROW void first_key_row(const aggregate_args *v, int64_t i)
{
    bool linked = v->G.row_offsets[i + 1] - v->G.row_offsets[i] > 1;
    v->near[i] = v->key[i] =
        linked ? 1 + shuffle((uint32_t)rz_get_global_index(&v->halo, i) & INT32_MAX) : COVERED;
}
RZ_KERNEL(INDEX, first_keys, aggregate_args, first_key_row)

ROW uint32_t highest_around(const rz_csr *G, const uint32_t *key, int64_t i)
{
    uint32_t highest = 0;
    for (int64_t k = G->row_offsets[i], end = G->row_offsets[i + 1]; k < end; k++)
        highest = key[G->column_indices[k]] > highest ? key[G->column_indices[k]] : highest;
    return highest;
}

ROW void spread_key_row(const aggregate_args *v, int64_t i)
{
    if (!is_decided(v->near[i]))
        v->near[i] = highest_around(&v->G, v->key, i);
}
RZ_KERNEL(INDEX, spread_keys, aggregate_args, spread_key_row)

ROW void decide_row(const aggregate_args *v, int64_t i)
{
    uint32_t key = v->key[i];
    if (is_decided(key))
        return;
    uint32_t far = v->near[i] == ROOT ? ROOT : highest_around(&v->G, v->near, i);
    if (far == ROOT || far == key)
        v->key[i] = far == ROOT ? COVERED : ROOT;
}
RZ_KERNEL(INDEX, decide_roots, aggregate_args, decide_row)

ROW void mark_root_row(const aggregate_args *v, int64_t i, double *t)
{
    uint32_t key = rz_is_in_range(rz_get_local_range(&v->halo, v->G.rows), i) ? v->key[i] : COVERED;
    v->number[i] = key == ROOT;
    t[0] += key == ROOT;
    t[1] += !is_decided(key);
}
RZ_REDUCTION(INDEX, mark_roots, aggregate_args, mark_root_row, 2, 0)

ROW void number_root_row(const aggregate_args *v, int64_t i)
{
    v->owner[i] = v->key[i] == ROOT ? (int32_t)(v->first_root + v->number[i]) : -1;
}
RZ_KERNEL(INDEX, number_roots, aggregate_args, number_root_row)

ROW void join_row(const aggregate_args *v, int64_t i)
{
    int32_t owner = v->owner_before[i];
    double heaviest = -1;
    for (int64_t k = v->G.row_offsets[i], end = owner < 0 ? v->G.row_offsets[i + 1] : 0; k < end;
         k++) {
        int32_t other = v->owner_before[v->G.column_indices[k]];
        double weight = other < 0 ? -1 : scaled_square(((const scalar *)v->G.values)[k], 1);
        if (weight > heaviest) {
            heaviest = weight;
            owner = other;
        }
    }
    v->owner[i] = owner;
}
RZ_KERNEL(TYPED, join_aggregates, aggregate_args, join_row)
