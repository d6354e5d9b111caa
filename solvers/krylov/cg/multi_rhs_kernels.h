/* The vector passes of CG for several columns, a few in each kernel. Each column has its own
 * coefficients and its own convergence test, and is not changed once it has stopped. */
#include "solvers/krylov/convergence.h"
#include "solvers/precond/fused_io.h"

enum {
    COLUMNS_PER_KERNEL = 4,
    SUMS_PER_COLUMN = 3,
    MULTI_RHS_SUMS = COLUMNS_PER_KERNEL * SUMS_PER_COLUMN
};

typedef struct {
    rz_convergence_state convergence;
    double rho, rho_previous, rho_min, curvature;
} multi_rhs_column;

typedef struct {
    int *stop;                 /* once no column is running */
    multi_rhs_column *columns; /* column_count of them */
    int column_count, first;   /* this kernel takes columns from `first` on */
    int64_t n;
    scalar *d, *r, *p, *q;
    const rz_truncated_double *scale;
    rz_fused_io io;                /* single-precision and row-major, if it has vectors */
    int io_stride;                 /* their row stride */
    double sign, divergence_ratio; /* as in cg_args */
    bool computes_rho;             /* rather than the curvature */

    bool running[COLUMNS_PER_KERNEL]; /* read by `prepare` */
    double alpha[COLUMNS_PER_KERNEL], beta[COLUMNS_PER_KERNEL];
    rz_residual_norms weight[COLUMNS_PER_KERNEL];
} multi_rhs_args;

ROW int64_t get_element_index(const multi_rhs_args *v, int c, int64_t i)
{
    return (v->first + c) * v->n + i;
}

/* A kernel's part of a row of the preconditioner's r or z. Row-major lets its SpMMs gather all the
 * columns at once. */
typedef struct __attribute__((aligned(16))) {
    single of[COLUMNS_PER_KERNEL];
} io_row;

ROW io_row *get_io_row(const multi_rhs_args *v, void *vector, int64_t i)
{
    return (io_row *)((single *)vector + i * v->io_stride + v->first);
}

ROW bool is_running(const multi_rhs_args *v, int c)
{
    return v->first + c < v->column_count &&
           v->columns[v->first + c].convergence.stop == RZ_RUNNING;
}

typedef struct {
    multi_rhs_args all; /* for the column `first` */
    scalar *vector;     /* the residual to start from, or x to correct */
    double scale_factor, pending;
} multi_rhs_column_args;

ROW void multi_rhs_start_row(const multi_rhs_column_args *v, int64_t i, double *sum)
{
    int64_t element = get_element_index(&v->all, 0, i);
    scalar zero = 0, r = scaled(v->vector[i], v->scale_factor);
    sum[0] += fused_io_store(&v->all.io, i * v->all.io_stride + v->all.first, r,
                             expand_double(v->all.scale[i]));
    v->all.r[element] = r;
    v->all.d[element] = v->all.p[element] = zero;
}

ROW void multi_rhs_start_finish(const multi_rhs_column_args *v, const double *sum)
{
    multi_rhs_column *column = &v->all.columns[v->all.first];
    column->rho = sum[0];
    column->rho_previous = 0;
    column->rho_min = INFINITY;
}
RZ_LOOP_KERNEL(TYPED, multi_rhs_start, multi_rhs_column_args, NOTHING, multi_rhs_start_row, 1,
               multi_rhs_start_finish)

/* x += (d + pending p) / scale_factor, unless that overflows. */
ROW void multi_rhs_correct_row(const multi_rhs_column_args *v, int64_t i)
{
    int64_t element = get_element_index(&v->all, 0, i);
    scalar x = v->vector[i] + scaled(v->all.d[element] + (real)v->pending * v->all.p[element],
                                     1 / v->scale_factor);
    if (is_finite(x))
        v->vector[i] = x;
}
RZ_KERNEL(TYPED, multi_rhs_correct, multi_rhs_column_args, multi_rhs_correct_row)

ROW void multi_rhs_dot_prepare(multi_rhs_args *v)
{
    RZ_UNROLL
    for (int c = 0; c < COLUMNS_PER_KERNEL; c++)
        v->running[c] = is_running(v, c);
}

/* r^H z within the preconditioner's own precision, or p^H q. */
ROW void multi_rhs_dot_row(const multi_rhs_args *v, int64_t i, double *sum)
{
    if (v->computes_rho) {
        io_row r = *get_io_row(v, v->io.r, i), z = *get_io_row(v, v->io.z, i);
        RZ_UNROLL
        for (int c = 0; c < COLUMNS_PER_KERNEL; c++)
            sum[c] += inner((scalar)r.of[c], (scalar)z.of[c]);
        return;
    }
    scalar zero = 0, a[COLUMNS_PER_KERNEL], b[COLUMNS_PER_KERNEL];
    RZ_UNROLL
    for (int c = 0; c < COLUMNS_PER_KERNEL; c++) {
        a[c] = v->running[c] ? v->p[get_element_index(v, c, i)] : zero;
        b[c] = v->running[c] ? v->q[get_element_index(v, c, i)] : zero;
    }
    RZ_UNROLL
    for (int c = 0; c < COLUMNS_PER_KERNEL; c++)
        sum[c] += inner(a[c], b[c]);
}

ROW void multi_rhs_dot_finish(const multi_rhs_args *v, const double *sum)
{
    RZ_UNROLL
    for (int c = 0; c < COLUMNS_PER_KERNEL; c++)
        if (v->running[c]) {
            multi_rhs_column *column = &v->columns[v->first + c];
            *(v->computes_rho ? &column->rho : &column->curvature) = sum[c];
        }
}
RZ_LOOP_KERNEL(TYPED, multi_rhs_dot, multi_rhs_args, multi_rhs_dot_prepare, multi_rhs_dot_row,
               COLUMNS_PER_KERNEL, multi_rhs_dot_finish)

ROW double compute_column_beta(const multi_rhs_column *column)
{
    return column->rho_previous == 0 ? 0 : column->rho / column->rho_previous;
}

ROW void multi_rhs_direction_prepare(multi_rhs_args *v)
{
    RZ_UNROLL
    for (int c = 0; c < COLUMNS_PER_KERNEL; c++)
        if ((v->running[c] = is_running(v, c))) {
            v->alpha[c] = v->columns[v->first + c].convergence.pending;
            v->beta[c] = compute_column_beta(&v->columns[v->first + c]);
        }
}

/* d += alpha p for the iteration before; then p = z + beta p. */
ROW void multi_rhs_direction_row(const multi_rhs_args *v, int64_t i, const double *sum)
{
    double s = expand_double(v->scale[i]);
    scalar zero = 0, d[COLUMNS_PER_KERNEL], p[COLUMNS_PER_KERNEL], z[COLUMNS_PER_KERNEL];
    io_row precond_output = {{0}};
    if (v->io.z)
        precond_output = *get_io_row(v, v->io.z, i);
    RZ_UNROLL
    for (int c = 0; c < COLUMNS_PER_KERNEL; c++) {
        int64_t element = get_element_index(v, c, i);
        d[c] = v->running[c] ? v->d[element] : zero;
        p[c] = v->running[c] ? v->p[element] : zero;
        z[c] = !v->running[c] ? zero : v->io.z ? (scalar)precond_output.of[c] : v->r[element];
    }
    double t = v->io.is_scaled ? s : v->io.constant;
    RZ_UNROLL
    for (int c = 0; c < COLUMNS_PER_KERNEL; c++)
        if (v->running[c]) {
            v->d[get_element_index(v, c, i)] = d[c] + (real)v->alpha[c] * p[c];
            v->p[get_element_index(v, c, i)] =
                scaled(z[c], v->io.z ? t : t * t) + (real)v->beta[c] * p[c];
        }
    (void)sum;
}
RZ_LOOP_KERNEL(TYPED, multi_rhs_direction, multi_rhs_args, multi_rhs_direction_prepare,
               multi_rhs_direction_row, 0, NOTHING)

ROW void multi_rhs_residual_prepare(multi_rhs_args *v)
{
    RZ_UNROLL
    for (int c = 0; c < COLUMNS_PER_KERNEL; c++)
        if ((v->running[c] = is_running(v, c))) {
            const multi_rhs_column *column = &v->columns[v->first + c];
            v->alpha[c] = column->rho / column->curvature;
            v->weight[c] = column->convergence.weight;
        }
}

/* r -= alpha q */
ROW void multi_rhs_residual_row(const multi_rhs_args *v, int64_t i, double *sum)
{
    double s = expand_double(v->scale[i]);
    scalar zero = 0, r[COLUMNS_PER_KERNEL], q[COLUMNS_PER_KERNEL];
    io_row precond_input = {{0}};
    rz_fused_io io = {precond_input.of, NULL, v->io.is_scaled, true, v->io.constant};
    RZ_UNROLL
    for (int c = 0; c < COLUMNS_PER_KERNEL; c++) {
        r[c] = v->running[c] ? v->r[get_element_index(v, c, i)] : zero;
        q[c] = v->running[c] ? v->q[get_element_index(v, c, i)] : zero;
    }
    RZ_UNROLL
    for (int c = 0; c < COLUMNS_PER_KERNEL; c++)
        if (v->running[c]) {
            v->r[get_element_index(v, c, i)] = r[c] -= (real)v->alpha[c] * q[c];
            add_squares(sum + SUMS_PER_COLUMN * c, v->weight[c], r[c], s);
            sum[SUMS_PER_COLUMN * c + 2] += fused_io_store(&io, c, r[c], s);
        }
    if (v->io.r)
        *get_io_row(v, v->io.r, i) = precond_input;
}

ROW void check_column_convergence(const multi_rhs_args *v, multi_rhs_column *column, double alpha,
                                  const double *sum)
{
    multi_rhs_column previous = *column;
    bool is_diverging = previous.rho > v->divergence_ratio * previous.rho_min;
    bool has_failed =
        rz_detect_cg_breakdown(previous.rho, previous.curvature, v->sign, is_diverging) ||
        !rz_is_step_length_valid(alpha);
    column->convergence.stop = has_failed
                                   ? RZ_BREAKDOWN
                                   : check_convergence(&column->convergence, previous.convergence,
                                                       sum, alpha, compute_column_beta(&previous));
    column->convergence.pending = alpha;
    column->rho_min = fmin(previous.rho_min, previous.rho);
    column->rho_previous = previous.rho;
    column->rho = sum[2];
}

ROW void multi_rhs_residual_finish(const multi_rhs_args *v, const double *sum)
{
    RZ_UNROLL
    for (int c = 0; c < COLUMNS_PER_KERNEL; c++)
        if (v->running[c])
            check_column_convergence(v, &v->columns[v->first + c], v->alpha[c],
                                     sum + SUMS_PER_COLUMN * c);
    bool all_stopped = true;
    for (int k = 0; k < v->column_count; k++)
        all_stopped &= v->columns[k].convergence.stop != RZ_RUNNING;
    *v->stop = all_stopped;
}
RZ_LOOP_KERNEL(TYPED, multi_rhs_residual, multi_rhs_args, multi_rhs_residual_prepare,
               multi_rhs_residual_row, MULTI_RHS_SUMS, multi_rhs_residual_finish)
