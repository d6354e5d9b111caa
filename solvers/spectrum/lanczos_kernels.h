/* The vector pass of the Lanczos recurrence. It moves 32 bytes a row in FP64. */
#include "comm/global_kernel.h"

/* Vector j is kept as u = length v, so that no pass goes into normalising it. */
typedef struct {
    double norm;          /* |u|; 0 once the Krylov space is exhausted */
    double dot;           /* u^H A u */
    double residual_norm; /* of the next vector, even if that is negligible */
} lanczos_record;

typedef struct {
    lanczos_record *record; /* u's, among those of all the vectors */
    const scalar *u, *w;    /* w = A u */
    scalar *other;          /* the vector before u, and then the one after */
    bool first;
    double epsilon;

    scalar *x; /* if not null, x += weight u */
    ritz_scalar weight;

    double inverse, alpha, back; /* read by `prepare` */
} lanczos_args;

ROW void start_row(const lanczos_args *v, int64_t i, double *sum)
{
    sum[0] += scaled_square(v->u[i], 1);
}

ROW void start_finish(const lanczos_args *v, const double *sum)
{
    v->record->norm = sqrt(sum[0]);
}
RZ_LOOP_KERNEL(TYPED, lanczos_start, lanczos_args, NOTHING, start_row, 1, start_finish)

ROW void next_prepare(lanczos_args *v)
{
    lanczos_record now = *v->record;
    v->inverse = now.norm > 0 ? 1 / now.norm : 0;
    v->alpha = now.dot * v->inverse * v->inverse;
    v->back = v->first || now.norm == 0 ? 0 : now.norm / v->record[-1].norm;
}

/* beta v_next = A v - alpha v - beta_before v_before */
ROW void next_row(const lanczos_args *v, int64_t i, double *sum)
{
    scalar zero = 0, u = v->u[i], w = v->w[i], before = v->first ? zero : v->other[i];
    scalar next = (real)v->inverse * (w - (real)v->alpha * u) - (real)v->back * before;
    if (v->x)
        v->x[i] += make_scalar(v->weight.re, v->weight.im) * u;
    v->other[i] = next;
    sum[0] += scaled_square(next, 1);
}

ROW void next_finish(const lanczos_args *v, const double *sum)
{
    double beta = sqrt(sum[0]), beta_before = v->first ? 0 : v->record->norm;
    v->record->residual_norm = beta;
    v->record[1].norm = beta <= 4 * v->epsilon * (fabs(v->alpha) + beta_before) ? 0 : beta;
}
RZ_LOOP_KERNEL(TYPED, lanczos_next, lanczos_args, next_prepare, next_row, 1, next_finish)
