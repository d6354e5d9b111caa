/* Grouping rows into nodes, labelling their fields, and reordering the matrix by them. */
#include "core/kernel.h"
#include "solvers/precond/amg/nodes.h"

/* Longer rows are constraints, and join no node. */
enum { MAX_NODAL_ROW_LENGTH = 1024, SIGNATURE_BINS = 8, UNKNOWN_FIELD = 255 };

typedef struct {
    rz_csr A;
    const rz_truncated_double *scale;
    double min_similarity;
    int size;
    int64_t usual; /* nonzeros in a row */
    uint64_t *signatures;
    int32_t *leaders;      /* the first row of each row's group; after sorting, that of rows[k] */
    int32_t *rows;         /* sorted by group */
    const uint8_t *fields; /* of each row */
    uint8_t *new_fields;
    int64_t *node_offsets; /* of the group that starts at each sorted position */
    int32_t *slots, *slot_rows;
} node_args;

ROW int64_t get_row_length(const rz_csr *A, int64_t i)
{
    return A->row_offsets[i + 1] - A->row_offsets[i];
}

/* |I and J| >= min_similarity |I or J|, for the patterns of rows i and j. */
ROW bool are_rows_similar(const node_args *v, int64_t i, int64_t j)
{
    const rz_csr *A = &v->A;
    int64_t total = get_row_length(A, i) + get_row_length(A, j);
    int64_t allowed = (int64_t)((double)total * (1 - v->min_similarity) / (1 + v->min_similarity));
    if (total > 2 * MAX_NODAL_ROW_LENGTH ||
        rz_max(2 * get_row_length(A, i) - total, total - 2 * get_row_length(A, i)) > allowed)
        return false;
    int64_t p = A->row_offsets[i], q = A->row_offsets[j], p_end = A->row_offsets[i + 1],
            q_end = A->row_offsets[j + 1];
    while (p < p_end && q < q_end && allowed >= 0) {
        int32_t left = A->column_indices[p], right = A->column_indices[q];
        allowed -= left != right;
        p += left <= right;
        q += right <= left;
    }
    return p_end - p + q_end - q <= allowed;
}

/* Counts the rows that resemble a sampled one, itself included. */
ROW void sample_group_size(const node_args *v, int64_t sample, rz_lanes lanes)
{
    int64_t i = (int64_t)(rz_hash((uint64_t)sample + 1) % (uint64_t)v->A.rows);
    int64_t end = get_row_length(&v->A, i) <= MAX_NODAL_ROW_LENGTH ? v->A.row_offsets[i + 1] : 0;
    double count = 0;
    for (int64_t k = v->A.row_offsets[i] + lanes.index; k < end; k += lanes.size)
        count += v->A.column_indices[k] == i || are_rows_similar(v, i, v->A.column_indices[k]);
    count = lanes_sum(lanes, count);
    if (lanes.index == 0)
        v->slots[sample] = (int32_t)count;
}
RZ_LANES_KERNEL(INDEX, sample_group_sizes, node_args, sample_group_size)

/* One-permutation MinHash: a byte of the least hash in each bin. Similar rows share most. */
ROW void compute_signature_row(const node_args *v, int64_t i)
{
    uint32_t least[SIGNATURE_BINS];
    RZ_UNROLL
    for (int bin = 0; bin < SIGNATURE_BINS; bin++)
        least[bin] = UINT32_MAX;
    int64_t begin = v->A.row_offsets[i];
    for (int64_t k = begin; k < begin + rz_min(get_row_length(&v->A, i), MAX_NODAL_ROW_LENGTH);
         k++) {
        uint32_t hash = (uint32_t)rz_hash((uint64_t)v->A.column_indices[k] + 1);
        RZ_UNROLL
        for (int bin = 0; bin < SIGNATURE_BINS; bin++)
            if (hash % SIGNATURE_BINS == (uint32_t)bin && hash < least[bin])
                least[bin] = hash;
    }
    uint64_t signature = 0;
    RZ_UNROLL
    for (int bin = 0; bin < SIGNATURE_BINS; bin++)
        signature = signature << 8 | (least[bin] / SIGNATURE_BINS & 255);
    v->signatures[i] = signature;
}
RZ_KERNEL(INDEX, compute_signatures, node_args, compute_signature_row)

/* Equal signatures and lengths imply equal patterns. Other likely pairs are compared in full. */
ROW void find_leader_row(const node_args *v, int64_t i)
{
    int64_t leader = i,
            end = get_row_length(&v->A, i) <= MAX_NODAL_ROW_LENGTH ? v->A.row_offsets[i + 1] : 0;
    for (int64_t k = v->A.row_offsets[i]; k < end && v->A.column_indices[k] < leader; k++) {
        int32_t j = v->A.column_indices[k];
        uint64_t difference = v->signatures[i] ^ v->signatures[j];
        int different_bins = 0;
        for (int bin = 0; bin < SIGNATURE_BINS; bin++)
            different_bins += (difference >> 8 * bin & 255) != 0;
        bool is_equal = !difference && get_row_length(&v->A, i) == get_row_length(&v->A, j);
        if (is_equal || (different_bins <= 2 && are_rows_similar(v, i, j)))
            leader = j;
    }
    v->leaders[i] = (int32_t)leader;
    v->rows[i] = (int32_t)i;
}
RZ_KERNEL(INDEX, find_leaders, node_args, find_leader_row)

/* The first sorted position of the group at position k. */
ROW int64_t find_group_start(const node_args *v, int64_t k)
{
    while (k > 0 && v->leaders[k - 1] == v->leaders[k])
        k--;
    return k;
}

ROW int64_t find_group_end(const node_args *v, int64_t k)
{
    while (k + 1 < v->A.rows && v->leaders[k + 1] == v->leaders[k])
        k++;
    return k + 1;
}

/* The rows of a complete node are taken to be in the order of their fields. */
ROW void label_complete_node_row(const node_args *v, int64_t k)
{
    int64_t start = find_group_start(v, k);
    v->new_fields[v->rows[k]] =
        (uint8_t)(find_group_end(v, k) - start == v->size ? k - start : (int64_t)UNKNOWN_FIELD);
}
RZ_KERNEL(INDEX, label_complete_nodes, node_args, label_complete_node_row)

/* A constant in one field is a null vector. So over the other rows of its own field a row sums to
 * minus its diagonal, and over any other field to zero. */
ROW void infer_field_row(const node_args *v, int64_t i)
{
    int field = v->fields[i];
    if (field == UNKNOWN_FIELD || v->slots[i] < 0) {
        double sums[RZ_MAX_NODE_SIZE] = {0};
        for (int64_t k = v->A.row_offsets[i]; k < v->A.row_offsets[i + 1]; k++) {
            int32_t j = v->A.column_indices[k];
            if (j != i && v->fields[j] != UNKNOWN_FIELD)
                sums[v->fields[j]] +=
                    real_part(((const scalar *)v->A.values)[k]) / expand_double(v->scale[j]);
        }
        field = 0;
        for (int other = 1; other < v->size; other++)
            field = sums[other] < sums[field] ? other : field;
        v->slots[i] = -1; /* marks an inferred field, which the next pass revises */
    }
    v->new_fields[i] = (uint8_t)field;
}
RZ_KERNEL(TYPED, infer_fields, node_args, infer_field_row)

/* A group that repeats a field holds several nodes. Returns which of them position k is in. */
ROW int count_earlier_repeats(const node_args *v, int64_t start, int64_t k)
{
    int count = 0;
    for (int64_t earlier = start; earlier < k; earlier++)
        count += v->fields[v->rows[earlier]] == v->fields[v->rows[k]];
    return count;
}

ROW void count_group_nodes_row(const node_args *v, int64_t k)
{
    int64_t count = 0, end = find_group_start(v, k) == k ? find_group_end(v, k) : k;
    for (int64_t member = k; member < end; member++)
        count = rz_max(count, 1 + count_earlier_repeats(v, k, member));
    v->node_offsets[k] = count;
}
RZ_KERNEL(INDEX, count_group_nodes, node_args, count_group_nodes_row)

ROW void assign_slot_row(const node_args *v, int64_t k)
{
    int64_t start = find_group_start(v, k);
    int64_t node = v->node_offsets[start] + count_earlier_repeats(v, start, k);
    int32_t row = v->rows[k], slot = (int32_t)(node * v->size + v->fields[row]);
    v->slots[row] = slot;
    v->slot_rows[slot] = row;
}
RZ_KERNEL(INDEX, assign_slots, node_args, assign_slot_row)

typedef struct {
    rz_csr A, nodal;
    const int32_t *slots;
    int32_t *block_rows;
} nodal_matrix_args;

ROW void list_block_row(const nodal_matrix_args *v, int64_t i)
{
    v->block_rows[i] = v->slots[i] / v->nodal.block;
}
RZ_KERNEL(INDEX, list_block_rows, nodal_matrix_args, list_block_row)

ROW void scatter_nodal_value(const nodal_matrix_args *v, int64_t i, int64_t k)
{
    int block = v->nodal.block;
    int32_t row = v->slots[i], column = v->slots[v->A.column_indices[k]];
    int64_t position = rz_find_nonzero(&v->nodal, row / block, column / block);
    ((scalar *)v->nodal.values)[rz_get_value_index(&v->nodal, row / block, position, row % block) +
                                column % block] = ((const scalar *)v->A.values)[k];
}
RZ_NONZERO_KERNEL(TYPED, scatter_nodal_values, nodal_matrix_args, scatter_nodal_value)
