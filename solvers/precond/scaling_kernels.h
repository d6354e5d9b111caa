/* One column into and out of an inner preconditioner's scale and precision. */
#include "solvers/precond/fused_io.h"

typedef struct {
    const scalar *r;
    scalar *z;
    int64_t r_stride, z_stride, io_stride;
    const rz_truncated_double *scale;
    rz_fused_io io;
    double
        *norm; /* |S r|_1, if it has to be brought into the range of single precision; else null */
    double *dot;
    double factor; /* set by `prepare` */
} scaling_args;

ROW void scaled_norm_row(const scaling_args *v, int64_t i, double *sum)
{
    sum[0] += magnitude(v->r[i * v->r_stride]) * expand_double(v->scale[i]);
}

ROW void scaled_norm_finish(const scaling_args *v, const double *sum)
{
    *v->norm = sum[0];
}
RZ_LOOP_KERNEL(TYPED, compute_scaled_norm, scaling_args, NOTHING, scaled_norm_row, 1,
               scaled_norm_finish)

/* A power of two, so that M (c r) = c M r holds exactly for such c. */
ROW void scaling_prepare(scaling_args *v)
{
    v->factor = v->norm ? rz_inverse_power_of_two(*v->norm) : 1;
}

ROW void scale_input_row(const scaling_args *v, int64_t i, const double *no_sums)
{
    (void)no_sums;
    fused_io_store(&v->io, i * v->io_stride, v->r[i * v->r_stride],
                   v->factor * expand_double(v->scale[i]));
}
RZ_LOOP_KERNEL(TYPED, scale_input, scaling_args, scaling_prepare, scale_input_row, 0, NOTHING)

ROW void scale_output_row(const scaling_args *v, int64_t i, double *sum)
{
    scalar r = v->r[i * v->r_stride];
    scalar z =
        fused_io_load(&v->io, i * v->io_stride, r, expand_double(v->scale[i]), 1 / v->factor);
    v->z[i * v->z_stride] = z;
    sum[0] += inner(r, z);
}

ROW void scale_output_finish(const scaling_args *v, const double *sum)
{
    if (v->dot)
        *v->dot = sum[0];
}
RZ_LOOP_KERNEL(TYPED, scale_output, scaling_args, scaling_prepare, scale_output_row, 1,
               scale_output_finish)
