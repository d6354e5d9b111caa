/* The fused input and output of a preconditioner, and the relaxation of stiff rows. */
#include "solvers/precond/fused_io.h"

enum { MAX_GROUP_COLUMNS = 8 };

/* Columns that share one application of a multi-column preconditioner. */
typedef struct {
    rz_fused_io io; /* row-major, with MAX_GROUP_COLUMNS columns */
    const rz_truncated_double *scale;
    int count;
    scalar *r[MAX_GROUP_COLUMNS], *w[MAX_GROUP_COLUMNS];
    double scale_factor[MAX_GROUP_COLUMNS];
} group_args;

ROW void store_input_row(const group_args *v, int64_t i)
{
    double s = expand_double(v->scale[i]);
    RZ_UNROLL
    for (int c = 0; c < MAX_GROUP_COLUMNS; c++)
        if (c < v->count)
            fused_io_store(&v->io, i * MAX_GROUP_COLUMNS + c,
                           scaled(v->r[c][i], v->scale_factor[c]), s);
}
RZ_KERNEL(TYPED, store_precond_input, group_args, store_input_row)

ROW void load_output_row(const group_args *v, int64_t i)
{
    double s = expand_double(v->scale[i]);
    scalar zero = 0;
    RZ_UNROLL
    for (int c = 0; c < MAX_GROUP_COLUMNS; c++)
        if (c < v->count)
            v->w[c][i] = fused_io_load(&v->io, i * MAX_GROUP_COLUMNS + c, zero, s, 1);
}
RZ_KERNEL(TYPED, load_precond_output, group_args, load_output_row)

typedef struct {
    scalar *x;
    const scalar *product; /* A times a random vector */
} empty_rows_args;

ROW void restrict_to_empty_row(const empty_rows_args *v, int64_t i)
{
    if (!is_zero(v->product[i]))
        v->x[i] = make_scalar(0, 0);
}
RZ_KERNEL(TYPED, restrict_to_empty_rows, empty_rows_args, restrict_to_empty_row)

#define MIN_STIFF_RATIO 1e6

typedef struct {
    scalar *x;
    const scalar *r;
    const rz_truncated_double *scale_of_A, *scale_of_M; /* the second may be null */
    double sign, median_row_norm, value;
} relax_args;

/* A Jacobi sweep on the rows whose diagonal far exceeds both the median and the eigenvalue. */
ROW void relax_row(const relax_args *v, int64_t i)
{
    double s = expand_double(v->scale_of_A[i]),
           t = v->scale_of_M ? s / expand_double(v->scale_of_M[i]) : s;
    if (MIN_STIFF_RATIO * fmax(v->median_row_norm * s * s, fabs(v->value) * t * t) < 1)
        v->x[i] -= scaled(v->r[i], v->sign * s * s);
}
RZ_KERNEL(TYPED, relax_stiff_rows, relax_args, relax_row)
