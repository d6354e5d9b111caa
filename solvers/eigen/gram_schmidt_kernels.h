/* One pass of classical Gram-Schmidt: h = V^H M w, and then w = (w - V h) / length. Each of the two
 * reads V once, and neither needs the host. */
#include "comm/global_kernel.h"

typedef struct {
    double square, projected_square; /* w^H M w and |h|^2 */
    double factor;                   /* 1 / length, or 0 if w is zero */
    double unused; /* keeps what follows aligned: a ritz_scalar for each element of h */
} pass_record;

typedef struct {
    pass_record *record;
    const scalar *V; /* w is the column after the last */
    int64_t stride;
    int columns;
    scalar *w;
    const scalar *Mw;
    double epsilon;
    int first; /* of the columns, with w, that this launch projects on */
} pass_args;

#ifdef __CUDACC__
#define RZ_UNROLLED _Pragma("unroll")
#else
#define RZ_UNROLLED _Pragma("GCC unroll 12")
#endif

enum { PARTS = RZ_COMPLEX ? 2 : 1, COLUMNS_PER_LAUNCH = RZ_MAX_SUMS / PARTS };

ROW void project_row(const pass_args *v, int64_t i, double *sum)
{
    const scalar *row = v->V + v->first * v->stride + i;
    scalar zero = 0, z = v->Mw[i], x[COLUMNS_PER_LAUNCH];
    RZ_UNROLLED
    for (int c = 0; c < COLUMNS_PER_LAUNCH; c++)
        x[c] = v->first + c <= v->columns ? row[c * v->stride] : zero;
    RZ_UNROLLED
    for (int c = 0; c < COLUMNS_PER_LAUNCH; c++) {
        sum[PARTS * c] += inner(x[c], z);
        if (RZ_COMPLEX)
            sum[PARTS * c + PARTS - 1] += inner(x[c], make_scalar(imag_part(z), -real_part(z)));
    }
}

/* |w - V h|^2 = |w|^2 - |h|^2, which is accurate unless the two nearly cancel. */
ROW void project_finish(const pass_args *v, const double *sum)
{
    ritz_scalar *h = (ritz_scalar *)(v->record + 1);
    pass_record record = {0, v->first ? v->record->projected_square : 0, 0, 0};
    RZ_UNROLLED
    for (int c = 0; c < COLUMNS_PER_LAUNCH; c++) {
        ritz_scalar dot = {sum[PARTS * c], RZ_COMPLEX ? sum[PARTS * c + PARTS - 1] : 0};
        if (v->first + c < v->columns) {
            h[v->first + c] = dot;
            record.projected_square += dot.re * dot.re + dot.im * dot.im;
        } else if (v->first + c == v->columns) {
            record.square = dot.re;
        }
    }
    double left = fmax(record.square - record.projected_square, v->epsilon * record.square);
    record.factor = left > 0 && isfinite(left) ? 1 / sqrt(left) : 0;
    *v->record = record;
}
RZ_LOOP_KERNEL(TYPED, project_on_basis, pass_args, NOTHING, project_row, RZ_MAX_SUMS,
               project_finish)

ROW void subtract_row(const pass_args *v, int64_t i)
{
    const ritz_scalar *h = (const ritz_scalar *)(v->record + 1);
    scalar w = v->w[i];
    for (int c = 0; c < v->columns; c++)
        w -= make_scalar(h[c].re, h[c].im) * v->V[c * v->stride + i];
    v->w[i] = scaled(w, v->record->factor);
}
RZ_KERNEL(TYPED, subtract_basis, pass_args, subtract_row)

#if defined(TUNED_RANGE) && !RZ_COMPLEX /* the CPU goes down the columns, in vectors */
#include "dense/vector_cpu.h"

VECTORISED static void project_range(const void *arguments, int64_t begin, int64_t end, double *sum)
{
    const pass_args *v = arguments;
    for (int c = 0; c < COLUMNS_PER_LAUNCH && v->first + c <= v->columns; c++)
        sum[c] = compute_segment_dot(v->V + (v->first + c) * v->stride + begin, v->Mw + begin,
                                     end - begin);
}
TUNED_RANGE(project_on_basis, project_range)

VECTORISED static void subtract_range(const void *arguments, int64_t begin, int64_t end,
                                      double *no_sums)
{
    const pass_args *v = arguments;
    const ritz_scalar *h = (const ritz_scalar *)(v->record + 1);
    scalar *w = v->w + begin;
    for (int first = 0; first < v->columns; first += MAX_ADDENDS) {
        addend add[MAX_ADDENDS];
        int terms = (int)rz_min(MAX_ADDENDS, v->columns - first);
        for (int t = 0; t < terms; t++)
            add[t] = (addend){v->V + (first + t) * v->stride + begin, (real)-h[first + t].re};
        combine(w, 1, w, add, terms, end - begin);
    }
    double factor = v->record->factor;
#pragma omp simd
    for (int64_t i = 0; i < end - begin; i++)
        w[i] = scaled(w[i], factor);
    (void)no_sums;
}
TUNED_RANGE(subtract_basis, subtract_range)
#endif
