/* Extraction of rows and columns from a distributed CSR matrix, and their concatenation. */
#include "core/kernel.h"
#include "sparse/distributed_csr.h"

typedef struct {
    rz_csr A, from;
    const int32_t *list; /* of rows; if null, they follow `first` */
    int64_t first;
    rz_range columns;
    bool outside; /* keep the other columns */
    int64_t *run; /* where each row's entries in `columns` begin */
} part_args;

ROW int64_t source_row(const part_args *v, int64_t i)
{
    return v->list ? v->list[i] : v->first + i;
}

ROW void part_length_row(const part_args *v, int64_t i)
{
    int64_t row = source_row(v, i), begin = v->from.row_offsets[row],
            end = v->from.row_offsets[row + 1];
    int64_t run = rz_lower_bound(v->from.column_indices, begin, end, v->columns.begin);
    int64_t inside = rz_lower_bound(v->from.column_indices, run, end, v->columns.end) - run;
    v->run[i] = run;
    v->A.row_offsets[i] = v->outside ? end - begin - inside : inside;
}
RZ_KERNEL(INDEX, part_lengths, part_args, part_length_row)

ROW void part_entry(const part_args *v, int64_t i, int64_t k)
{
    int64_t row = source_row(v, i), source = k - v->A.row_offsets[i], shift = v->columns.begin;
    if (!v->outside) {
        source += v->run[i];
    } else if (v->from.row_offsets[row] + source < v->run[i]) {
        source += v->from.row_offsets[row];
        shift = 0;
    } else {
        source = v->from.row_offsets[row + 1] - (v->A.row_offsets[i + 1] - k);
        shift = v->columns.end - v->columns.begin;
    }
    v->A.column_indices[k] = (int32_t)(v->from.column_indices[source] - shift);
    for (int r = 0; r < v->A.block; r++)
        for (int c = 0; c < v->A.block; c++)
            ((scalar *)v->A.values)[rz_get_value_index(&v->A, i, k, r) + c] =
                ((const scalar *)v->from.values)[rz_get_value_index(&v->from, row, source, r) + c];
}
RZ_NONZERO_KERNEL(TYPED, part_entries, part_args, part_entry)

typedef struct {
    rz_csr A, own, ghosts;
    int32_t below;
} join_args;

ROW void joined_start_row(const join_args *v, int64_t i)
{
    v->A.row_offsets[i] = v->own.row_offsets[i] + v->ghosts.row_offsets[i];
}
RZ_KERNEL(INDEX, joined_starts, join_args, joined_start_row)

ROW void joined_entry(const join_args *v, int64_t i, int64_t k)
{
    const rz_csr *G = &v->ghosts;
    int64_t above =
        rz_lower_bound(G->column_indices, G->row_offsets[i], G->row_offsets[i + 1], v->below);
    bool before = k - v->own.row_offsets[i] < above, after = k - above >= v->own.row_offsets[i + 1];
    int64_t source = before  ? k - v->own.row_offsets[i]
                     : after ? k - v->own.row_offsets[i + 1]
                             : k - above;
    const rz_csr *from = before || after ? G : &v->own;
    v->A.column_indices[k] = from->column_indices[source] + (before  ? 0
                                                             : after ? v->own.cols
                                                                     : v->below);
    ((scalar *)v->A.values)[k] = ((const scalar *)from->values)[source];
}
RZ_NONZERO_KERNEL(TYPED, joined_entries, join_args, joined_entry)

ROW void selection_row(const rz_csr *A, int64_t i)
{
    int size = A->block * A->block;
    A->row_offsets[i] = i;
    for (int e = 0; e < size && i < A->rows; e++)
        ((scalar *)A->values)[i * size + e] = make_scalar(e % (A->block + 1) == 0, 0);
}
RZ_KERNEL(TYPED, lay_out_selection, rz_csr, selection_row)

typedef struct {
    rz_csr A;
    int64_t before, *to;
} offsets_args;

ROW void padded_start_row(const offsets_args *v, int64_t i)
{
    v->to[i] = v->A.row_offsets[rz_min(rz_max(i - v->before, 0), v->A.rows)];
}
RZ_KERNEL(INDEX, padded_starts, offsets_args, padded_start_row)

ROW void length_row(const offsets_args *v, int64_t i)
{
    v->to[i] = v->A.row_offsets[i + 1] - v->A.row_offsets[i];
}
RZ_KERNEL(INDEX, list_lengths, offsets_args, length_row)

typedef struct {
    rz_halo halo;
    const int32_t *place;
    int64_t *global;
} naming_args;

ROW void name_row(const naming_args *v, int64_t k)
{
    v->global[k] = rz_get_global_index(&v->halo, v->place[k]);
}
RZ_KERNEL(INDEX, name_columns, naming_args, name_row)
