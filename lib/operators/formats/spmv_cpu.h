/* Code shared by the CPU's SpMV kernels. Each sums a batch of rows, then applies the epilogue. */
#ifndef RZ_FORMATS_SPMV_CPU_H
#define RZ_FORMATS_SPMV_CPU_H

#include "backend/cpu/parallel.h"
#include "dense/vector_cpu.h"
#include "operators/spmv.h"

/* Runs `range` on n items, each of which adds to the product's dot. */
static inline void run_spmv(rz_range_function *range, const void *arguments, const rz_spmv_args *p,
                            int64_t n)
{
    double total[RZ_MAX_SUMS];
    rz_parallel(NULL, range, arguments, n, 1, 0, total);
    if (p->dot_with)
        *p->dot = total[0];
}

static inline const scalar *x_column(const rz_spmv_args *p, int64_t column)
{
    return (const scalar *)p->x + column * p->x_strides.column;
}

/* Stores `count` elements of y from row `first` on, and returns their share of the dot. */
INLINED double store_batch(const rz_spmv_args *p, int64_t first, int64_t count, int64_t column,
                           const scalar *sum)
{
    if (p->y_strides.row != 1) {
        const rz_spmv_args own = *p; /* which no store changes */
        double dot = 0;
        for (int64_t i = 0; i < count; i++) /* NOLINTNEXTLINE(*CallAndMessage): all sums are set */
            dot += rz_store(&own, first + i, column, sum[i]);
        return dot;
    }
    int64_t at = column * p->y_strides.column + first;
    addend add[MAX_ADDENDS];
    int terms = 0;
    for (const rz_term *t = p->add; t < p->add + RZ_MAX_TERMS; t++)
        if (t->vector)
            add[terms++] =
                (addend){(const scalar *)t->vector + at, make_scalar(t->weight.re, t->weight.im)};
    scalar *y = (scalar *)p->y + at, alpha = make_scalar(p->alpha.re, p->alpha.im);
    combine(y, alpha, sum, add, terms, count);
    return p->dot_with ? compute_segment_dot((const scalar *)p->dot_with + first, y, count) : 0;
}

/* With row-major vectors, a panel of adjacent columns shares each entry that is read. */
enum { PANEL_QUADS = 2 };

typedef struct {
    quad of[PANEL_QUADS];
} panel;

/* How many columns, from the first on, go in panels. */
static inline int64_t columns_in_panels(const rz_spmv_args *p)
{
    bool adjacent = p->columns > 1 && p->x_strides.column == 1 && p->y_strides.column == 1;
    return adjacent ? p->columns / QUAD * QUAD : 0;
}

INLINED void add_to_panel(panel *sum, const int quads, scalar a, const scalar *x)
{
    UNROLLED
    for (int q = 0; q < quads; q++)
        sum->of[q] += a * ((const quad *)x)[q];
}

INLINED void store_panel(const rz_spmv_args *p, int64_t i, int64_t column, const int quads,
                         const panel *sum)
{
    int64_t at = i * p->y_strides.row + column;
    panel y = {0};
    add_to_panel(&y, quads, make_scalar(p->alpha.re, p->alpha.im), (const scalar *)sum->of);
    UNROLLED
    for (int t = 0; t < RZ_MAX_TERMS; t++)
        if (p->add[t].vector)
            add_to_panel(&y, quads, make_scalar(p->add[t].weight.re, p->add[t].weight.im),
                         (const scalar *)p->add[t].vector + at);
    UNROLLED
    for (int q = 0; q < quads; q++)
        ((quad *)((scalar *)p->y + at))[q] = y.of[q];
}

/* Defines `name`, which does those columns of rows [first, last). It calls
 * sum_row(layout, i, x, stride, quads, sum) for each panel. */
#define PANEL_PRODUCT(name, Layout, sum_row)                                                       \
    INLINED void name##_of(const Layout *layout, const rz_spmv_args *p, int64_t first,             \
                           int64_t last, int64_t column, const int quads)                          \
    {                                                                                              \
        for (int64_t i = first; i < last; i++) {                                                   \
            panel sum = {0};                                                                       \
            sum_row(layout, i, x_column(p, column), p->x_strides.row, quads, &sum);                \
            store_panel(p, i, column, quads, &sum);                                                \
        }                                                                                          \
    }                                                                                              \
    VECTORISED static void name(const Layout *layout, rz_spmv_args p, int64_t first, int64_t last) \
    {                                                                                              \
        int64_t column = 0, columns = columns_in_panels(&p);                                       \
        for (; column + PANEL_QUADS * QUAD <= columns; column += PANEL_QUADS * QUAD)               \
            name##_of(layout, &p, first, last, column, PANEL_QUADS);                               \
        if (column < columns)                                                                      \
            name##_of(layout, &p, first, last, column, 1);                                         \
    }

#endif
