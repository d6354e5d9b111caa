/* The parts of a product that lie between ranks. */
#include "core/kernel.h"
#include "operators/spmv.h"
#include "sparse/csr.h"

typedef struct {
    rz_csr A;
    const int32_t *row;   /* the rows to multiply; null for all */
    const int32_t *place; /* of each column in x; null if it is the column */
    const scalar *x;
    rz_strides strides; /* of x */
    scalar *y;          /* row-major */
    int64_t columns, usual;
} edge_args;

ROW void edge_row(const edge_args *v, int64_t r, rz_lanes lanes)
{
    int64_t i = v->row ? v->row[r] : r;
    for (int64_t j = 0; j < v->columns; j++) {
        scalar sum = 0;
        for (int64_t k = v->A.row_offsets[i] + lanes.index; k < v->A.row_offsets[i + 1];
             k += lanes.size) {
            int64_t at = v->place ? v->place[v->A.column_indices[k]] : v->A.column_indices[k];
            sum += ((const scalar *)v->A.values)[k] *
                   v->x[at * v->strides.row + j * v->strides.column];
        }
        sum = lanes_sum_scalar(lanes, sum);
        if (lanes.index == 0)
            v->y[r * v->columns + j] = sum;
    }
}
RZ_LANES_KERNEL(TYPED, edge_product, edge_args, edge_row)

typedef struct {
    rz_spmv_args p;
    const int32_t *row, *place;
    const scalar *sums; /* row-major */
    int64_t first, columns;
    bool no_own; /* so the dot has not been set */
} border_args;

/* y += alpha sums, on the border's rows. */
ROW void border_row(const border_args *v, int64_t r, double *dot)
{
    const rz_spmv_args *p = &v->p;
    int64_t i = v->place ? v->place[v->row[r]] : v->row[r];
    for (int64_t j = 0; j < v->columns; j++) {
        int64_t at = i * p->y_strides.row + (v->first + j) * p->y_strides.column;
        scalar term = make_scalar(p->alpha.re, p->alpha.im) * v->sums[r * v->columns + j];
        *dot += p->dot_with ? inner(((const scalar *)p->dot_with)[at], term) : 0;
        ((scalar *)p->y)[at] += term;
    }
}

ROW void border_finish(const border_args *v, const double *dot)
{
    if (v->p.dot_with)
        *v->p.dot = *dot + (v->no_own ? 0 : *v->p.dot);
}
RZ_LOCAL_LOOP_KERNEL(TYPED, add_border, border_args, NOTHING, border_row, 1, border_finish)

typedef struct {
    rz_csr A;
    int64_t *number;
    int32_t *row;
} filled_rows_args;

/* Marks the rows with entries while there is no list, and then lists them. */
ROW void filled_row(const filled_rows_args *v, int64_t i)
{
    bool filled = v->A.row_offsets[i + 1] > v->A.row_offsets[i];
    if (!v->row)
        v->number[i] = filled;
    else if (filled)
        v->row[v->number[i]] = (int32_t)i;
}
RZ_KERNEL(INDEX, list_filled_rows, filled_rows_args, filled_row)

typedef struct {
    const int32_t *order;
    int32_t *place;
} inverse_order_args;

ROW void inverse_order_row(const inverse_order_args *v, int64_t i)
{
    v->place[v->order[i]] = (int32_t)i;
}
RZ_KERNEL(INDEX, invert_order, inverse_order_args, inverse_order_row)
