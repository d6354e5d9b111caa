/* The graph of strong connections between nodes. */
#include "core/kernel.h"
#include "sparse/csr.h"

typedef struct {
    rz_csr A, strong;
    int width;
    const scalar *mode; /* if A is scalar, with one mode; else null */
    int64_t usual;      /* entries a row */
    double threshold;
    int64_t
        dense; /* a longer row is left out, lest it draw all its neighbours into one aggregate */
    float *max_weight;   /* each node's largest weight; 0 if it is left out */
    double min_coupling; /* a node with less is left to the smoother, as a Dirichlet row is */
} strength_args;

/* With one mode b, the weight is the part of the entry that pulls x_i / b_i and x_j / b_j
 * together, so positive off-diagonals have none. Between blocks it is their norm. */
ROW float get_connection_weight(const strength_args *v, int64_t row, int64_t k)
{
    const scalar *value = (const scalar *)v->A.values;
    if (v->mode) {
        scalar turn = conjugate(v->mode[row]) * v->mode[v->A.column_indices[k]];
        if (!RZ_COMPLEX)
            return (float)(real_part(turn) < 0 ? real_part(value[k]) : -real_part(value[k]));
        return is_zero(turn) ? 0 : (float)(-real_part(value[k] * turn) / magnitude(turn));
    }
    double square = 0;
    for (int r = 0; r < v->A.block; r++)
        for (int c = 0; c < v->A.block; c++)
            square += scaled_square(value[rz_get_value_index(&v->A, row, k, r) + c], 1);
    return sqrtf((float)square);
}

/* A node is represented by its first block row and column. Returns -1 for the other columns. */
ROW int32_t node_of(const strength_args *v, int64_t k)
{
    int32_t j = v->A.column_indices[k];
    return v->width == 1 ? j : j % v->width ? -1 : j / v->width;
}

ROW void max_connection_row(const strength_args *v, int64_t node, rz_lanes lanes)
{
    int64_t row = node * v->width, begin = v->A.row_offsets[row], end = v->A.row_offsets[row + 1];
    float max_weight = 0, total = 0;
    for (int64_t k = begin + lanes.index; k < end && end - begin <= v->dense; k += lanes.size) {
        int32_t other = node_of(v, k);
        float weight = get_connection_weight(v, row, k) * (float)(other >= 0 && other != node);
        max_weight = fmaxf(max_weight, weight);
        total += fabsf(weight);
    }
    max_weight = lanes_max(lanes, max_weight);
    bool dominant = lanes_sum(lanes, total) <= v->min_coupling;
    if (lanes.index == 0)
        v->max_weight[node] = dominant ? 0 : max_weight;
}
RZ_LANES_KERNEL(TYPED, max_connections, strength_args, max_connection_row)

/* A connection is strong if its weight is near the largest of either node. */
ROW bool is_strong(const strength_args *v, int64_t node, int64_t k)
{
    int32_t other = node_of(v, k);
    float weight = get_connection_weight(v, node * v->width, k);
    float smaller_max = other >= 0 ? fminf(v->max_weight[node], v->max_weight[other]) : 0;
    return other == node || (smaller_max > 0 && weight >= (float)v->threshold * smaller_max);
}

/* Sets the row's length while `strong` has no columns, and then its columns. */
ROW void strong_pattern_row(const strength_args *v, int64_t node, rz_lanes lanes)
{
    int64_t row = node * v->width,
            next = v->strong.column_indices ? v->strong.row_offsets[node] : 0;
    int64_t end = v->max_weight[node] > 0 ? v->A.row_offsets[row + 1] : 0;
    for (int64_t first = v->A.row_offsets[row]; first < end; first += lanes.size) {
        int64_t k = first + lanes.index;
        bool strong = k < end && is_strong(v, node, k);
        int64_t to = lanes_compact(lanes, strong, &next);
        if (strong && v->strong.column_indices)
            v->strong.column_indices[to] = node_of(v, k);
    }
    if (!v->strong.column_indices && lanes.index == 0)
        v->strong.row_offsets[node] = next;
}
RZ_LANES_KERNEL(TYPED, strong_pattern, strength_args, strong_pattern_row)

/* With one mode, the values are A's, with the weak connections moved to the diagonal so that the
 * action on the mode stays the same. Otherwise they are the weights. */
ROW void strong_values_row(const strength_args *v, int64_t node, rz_lanes lanes)
{
    const rz_csr *G = &v->strong;
    int64_t row = node * v->width, begin = v->A.row_offsets[row],
            length = G->row_offsets[node + 1] - G->row_offsets[node];
    int64_t end = length ? v->A.row_offsets[row + 1] : begin, diagonal = -1;
    bool all_strong = v->width == 1 && length == end - begin;
    scalar *value = (scalar *)G->values, moved = 0;
    for (int64_t k = begin + lanes.index; k < end; k += lanes.size) {
        int32_t other = node_of(v, k);
        scalar a = v->mode ? ((const scalar *)v->A.values)[k]
                           : make_scalar(get_connection_weight(v, row, k), 0);
        int64_t to =
            all_strong ? G->row_offsets[node] + (k - begin) : rz_find_nonzero(G, node, other);
        if (to >= 0)
            value[to] = a;
        else if (v->mode && v->max_weight[other] > 0)
            moved += a * v->mode[other];
        diagonal = other == node ? to : diagonal;
    }
    if (!v->mode || all_strong)
        return;
    double shift = lanes_sum(lanes, is_zero(v->mode[row]) ? 0 : real_part(moved / v->mode[row]));
    if (diagonal >= 0)
        value[diagonal] += make_scalar(fmax(-1.0, fmin(1.0, shift)), 0);
}
RZ_LANES_KERNEL(TYPED, strong_values, strength_args, strong_values_row)
