/* The norms of a residual, and the removal of its rounding errors. */
#include "solvers/krylov/convergence.h"

typedef struct {
    const scalar *r;
    const rz_truncated_double *scale;
    double shift; /* added to D */
    rz_residual_norms weight;
    int64_t first_row;
    const scalar *x; /* if not null, the norms of D x are measured too */
} measure_args;

enum {
    SQUARES,
    TERM_SQUARES = 2,
    FIRST_NONFINITE_ROW = 4,
    LARGEST,
    LARGEST_HALF_SCALED,
    LARGEST_SCALED
};

ROW void measure_row(const measure_args *v, int64_t i, double *t)
{
    scalar r = v->r[i];
    double s = expand_double(v->scale[i]), size = fmax(fabs(real_part(r)), fabs(imag_part(r)));
    if (v->shift > 0)
        s = 1 / sqrt(1 / s / s + v->shift);
    add_squares(t + SQUARES, v->weight, r, s);
    if (v->x) {
        t[TERM_SQUARES] += scaled_square(v->x[i], v->weight.plain / (s * s));
        t[TERM_SQUARES + 1] += scaled_square(v->x[i], v->weight.scaled);
    }
    if (!is_finite(r))
        record_first_index(&t[FIRST_NONFINITE_ROW], v->first_row + i);
    update_maximum(&t[LARGEST], size);
    update_maximum(&t[LARGEST_HALF_SCALED], size * s);
    update_maximum(&t[LARGEST_SCALED], size * s * s);
}
RZ_GLOBAL_REDUCTION(TYPED, measure_vector, measure_args, measure_row, 4, 4)

typedef struct {
    const scalar *b;
    scalar *r;
    double rounding;
} rounding_args;

ROW void rounding_row(const rounding_args *v, int64_t i)
{
    scalar zero = 0;
    if (magnitude(v->r[i]) <= v->rounding * magnitude(v->b[i]))
        v->r[i] = zero;
}
RZ_KERNEL(TYPED, drop_rounding, rounding_args, rounding_row)
