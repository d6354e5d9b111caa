/* The dense inverse of the coarsest matrix, and its product. */
#include "comm/global_kernel.h"
#include "sparse/csr.h"

typedef struct {
    rz_csr A;
    scalar *dense;
} densify_args;

ROW void densify_entry(const densify_args *v, int64_t i, int64_t k)
{
    int block = v->A.block;
    for (int r = 0; r < block; r++)
        for (int c = 0; c < block; c++)
            v->dense[(i * block + r) * v->A.cols * block + v->A.column_indices[k] * block + c] =
                ((const scalar *)v->A.values)[rz_get_value_index(&v->A, i, k, r) + c];
}
RZ_NONZERO_KERNEL(TYPED, densify, densify_args, densify_entry)

typedef struct {
    const scalar *from;
    scalar *to;
    int n, pivot;
    double negligible;
} sweep_args;

/* The sweep operator: Gauss-Jordan on one pivot. After all of them the matrix is minus its inverse.
 * A pivot that is not positive is dropped with its row and column, which leaves a semidefinite
 * generalised inverse. */
ROW void sweep_row(const sweep_args *v, int64_t element)
{
    int i = (int)element / v->n, j = (int)element % v->n, k = v->pivot;
    double pivot = real_part(v->from[k * v->n + k]),
           inverse = pivot > v->negligible ? 1 / pivot : 0;
    scalar left = i == k ? make_scalar(-1, 0) : v->from[i * v->n + k];
    scalar right = j == k ? make_scalar(-1, 0) : conjugate(v->from[j * v->n + k]), zero = 0;
    v->to[element] = (i == k || j == k ? zero : v->from[element]) - scaled(left * right, inverse);
}
RZ_KERNEL(TYPED, sweep_pivot, sweep_args, sweep_row)

typedef struct {
    const scalar *negated_inverse;
    const void *r;
    void *z;
    bool is_single; /* r and z */
    int stride;     /* between their rows */
    int64_t usual;  /* the order of the matrix */
    double *dot;
} dense_inverse_args;

ROW scalar load_element(const dense_inverse_args *v, const void *vector, int64_t index)
{
    return v->is_single ? (scalar)((const single *)vector)[index] : ((const scalar *)vector)[index];
}

/* The elements of z are numbered column after column. */
ROW void dense_inverse_row(const dense_inverse_args *v, int64_t element, rz_lanes lanes)
{
    int i = (int)element % (int)v->usual, column = (int)element / (int)v->usual;
    scalar z = 0;
    for (int j = lanes.index; j < v->usual; j += lanes.size)
        z -= v->negated_inverse[i * v->usual + j] * load_element(v, v->r, j * v->stride + column);
    z = lanes_sum_scalar(lanes, z);
    if (lanes.index == 0 && v->is_single)
        ((single *)v->z)[i * v->stride + column] = (single)z;
    else if (lanes.index == 0)
        ((scalar *)v->z)[i * v->stride + column] = z;
}
RZ_LANES_KERNEL(TYPED, apply_dense_inverse, dense_inverse_args, dense_inverse_row)

ROW void dense_inverse_dot_row(const dense_inverse_args *v, int64_t i, double *sum)
{
    sum[0] += inner(load_element(v, v->r, i), load_element(v, v->z, i));
}

ROW void dense_inverse_dot_finish(const dense_inverse_args *v, const double *sum)
{
    *v->dot = sum[0];
}
RZ_LOOP_KERNEL(TYPED, dense_inverse_dot, dense_inverse_args, NOTHING, dense_inverse_dot_row, 1,
               dense_inverse_dot_finish)
