/* DIA SpMV, with or without a stencil table, for the scalar type RZ_TYPE. */
#include "operators/formats/spmv_cpu.h"
#include "operators/formats/dia/layout.h"

enum { BATCH = 512, GROUP = 8 /* diagonals that are read side by side */, PACKS_AT_ONCE = 4 };
enum { CACHE_LINE = 64, AHEAD = 512 /* bytes of a diagonal that are fetched early */ };

/* A diagonal or its mirror, in a batch: sum[i] += a[i] x[i] for `count` rows from `first` on. */
typedef struct {
    const scalar *a, *x;
    int64_t first, count;
} term;

/* Element e of the blocks on diagonal d, or on its mirror, for block rows [first, last). */
INLINED term term_of(const rz_dia_layout *D, int d, bool mirrored, int e, int64_t first,
                     int64_t last, const scalar *x, int64_t stride)
{
    int B = D->block;
    int64_t offset = mirrored ? -rz_get_dia_offset(D, d) : rz_get_dia_offset(D, d);
    int64_t begin = rz_max(first, -offset), count = rz_min(last, D->cols - offset) - begin;
    if (count <= 0)
        return (term){0};
    return (term){(const scalar *)D->value + ((int64_t)d * B * B + e) * D->pitch + begin +
                      (mirrored ? offset : 0),
                  x + ((begin + offset) * B + (mirrored ? e / B : e % B)) * stride, begin - first,
                  count};
}

/* Zeros are no entries, and must not multiply a NaN. */
INLINED void add_term(scalar *sum, int step, term t, bool conjugated, int64_t stride)
{
    for (int64_t i = 0; i < t.count; i++)
        if (!is_zero(t.a[i]))
            sum[(t.first + i) * step] +=
                (conjugated ? conjugate(t.a[i]) : t.a[i]) * t.x[i * stride];
}

/* For any blocks, strides and values. */
INLINED void sum_general(const rz_dia_layout *D, int64_t first, int64_t last, const scalar *x,
                         int64_t stride, scalar *sum)
{
    int B = D->block;
    memset(sum, 0, (last - first) * B * sizeof *sum);
    for (int d = 0; d < D->count; d++)
        for (int mirrored = 0; mirrored <= (D->half && d > 0); mirrored++)
            for (int e = 0; e < B * B; e++)
                add_term(sum + (mirrored ? e % B : e / B), B,
                         term_of(D, d, mirrored, e, first, last, x, stride), mirrored, B * stride);
}

INLINED void add_packs(scalar *sum, const term *group, int terms, int64_t i, const int packs)
{
    pack total[PACKS_AT_ONCE];
    UNROLLED
    for (int q = 0; q < packs; q++)
        total[q] = ((pack *)(sum + i))[q];
    for (const term *t = group; t < group + terms; t++) {
        UNROLLED
        for (int b = 0; b < packs * (int)sizeof(pack); b += CACHE_LINE)
            __builtin_prefetch((const char *)(t->a + i) + AHEAD + b);
        UNROLLED
        for (int q = 0; q < packs; q++)
            total[q] += ((const pack *)(t->a + i))[q] * ((const pack *)(t->x + i))[q];
    }
    UNROLLED
    for (int q = 0; q < packs; q++)
        ((pack *)(sum + i))[q] = total[q];
}

/* Adds terms that each cover all the rows. */
INLINED void add_group(scalar *sum, const term *group, int terms, int64_t rows)
{
    int64_t i = 0;
    for (; i + PACKS_AT_ONCE * PACK <= rows; i += PACKS_AT_ONCE * PACK)
        add_packs(sum, group, terms, i, PACKS_AT_ONCE);
    for (; i + PACK <= rows; i += PACK)
        add_packs(sum, group, terms, i, 1);
    for (; i < rows; i++)
        for (const term *t = group; t < group + terms; t++)
            sum[i] += t->a[i] * t->x[i];
}

/* For real numbers without blocks or gaps. Returns false if there is a NaN, which a zero may have
 * let in. */
INLINED bool sum_vectorized(const rz_dia_layout *D, int64_t first, int64_t last, const scalar *x,
                            scalar *sum)
{
    int64_t rows = last - first;
    term group[GROUP + 1];
    int terms = 0;
    memset(sum, 0, rows * sizeof *sum);
    for (int d = 0; d < D->count; d++) {
        for (int mirrored = 0; mirrored <= (D->half && d > 0); mirrored++) {
            term t = term_of(D, d, mirrored, 0, first, last, x, 1);
            if (t.count == rows)
                group[terms++] = t;
            else
                add_group(sum + t.first, &t, 1, t.count);
        }
        if (terms >= GROUP || d == D->count - 1) {
            add_group(sum, group, terms, rows);
            terms = 0;
        }
    }
    return !isnan(compute_segment_dot(sum, sum, rows));
}

/* Some packs of rows from i on, which all have the values a. Those past the edges are zeros. */
INLINED void sum_alike(const rz_dia_layout *D, const scalar *a, const scalar *x, int64_t i,
                       const int packs, scalar *sum)
{
    pack total[PACKS_AT_ONCE] = {0};
    for (int d = 0; d < D->count; d++)
        if (!is_zero(a[d]))
            UNROLLED
    for (int q = 0; q < packs; q++)
        total[q] += a[d] * ((const pack *)(x + i + D->offset[d]))[q];
    UNROLLED
    for (int q = 0; q < packs; q++)
        ((pack *)sum)[q] = total[q];
}

/* The last turn overlaps the one before it. */
INLINED void sum_run(const rz_dia_layout *D, const scalar *a, const scalar *x, int64_t first,
                     int64_t rows, const int packs, scalar *sum)
{
    for (int64_t done = 0; done < rows; done += packs * PACK) {
        int64_t i = rz_min(done, rows - packs * PACK);
        sum_alike(D, a, x, first + i, packs, sum + i);
    }
}

/* The number of rows from `first` on, and before `last`, that have the same stencil. */
INLINED int64_t run_length(const uint8_t *kind, int64_t first, int64_t last)
{
    int64_t i = first + 1;
    while (i + 8 <= last && !memcmp(kind + i - 1, kind + i, 8))
        i += 8;
    while (i < last && kind[i] == kind[first])
        i++;
    return i - first;
}

INLINED void sum_from_table(const rz_dia_layout *D, int64_t first, int64_t last, const scalar *x,
                            int64_t stride, scalar *sum)
{
    for (int64_t i = first, rows; i < last; i += rows, sum += rows) {
        const scalar *a = (const scalar *)D->value + D->stencil_index[i] * D->count;
        rows = run_length(D->stencil_index, i, last);
        if (stride == 1 && rows >= PACKS_AT_ONCE * PACK)
            sum_run(D, a, x, i, rows, PACKS_AT_ONCE, sum);
        else if (stride == 1 && rows >= PACK)
            sum_run(D, a, x, i, rows, 1, sum);
        else
            for (int64_t r = 0; r < rows; r++) {
                scalar total = 0;
                for (int d = 0; d < D->count; d++)
                    if (!is_zero(a[d]))
                        total += a[d] * x[(i + r + D->offset[d]) * stride];
                sum[r] = total;
            }
    }
}

/* Without blocks. */
INLINED void row_times_panel(const rz_dia_layout *D, int64_t i, const scalar *x, int64_t stride,
                             const int quads, panel *sum)
{
    const scalar *value = D->value,
                 *own = value + (D->stencil_index ? D->stencil_index[i] * D->count : i);
    int64_t pitch = D->stencil_index ? 1 : D->pitch;
    for (int d = 0; d < D->count; d++) {
        int64_t offset = rz_get_dia_offset(D, d);
        if (!is_zero(own[d * pitch]))
            add_to_panel(sum, quads, own[d * pitch], x + (i + offset) * stride);
        if (D->half && d > 0 && offset <= i && !is_zero(own[d * pitch - offset]))
            add_to_panel(sum, quads, conjugate(own[d * pitch - offset]), x + (i - offset) * stride);
    }
}
PANEL_PRODUCT(multiply_panels, rz_dia_layout, row_times_panel)

VECTORISED static void diagonals_range(const void *arguments, int64_t begin, int64_t end,
                                       double *dot)
{
    const rz_dia_spmv_args *v = arguments;
    const rz_dia_layout *D = &v->layout;
    const rz_spmv_args *p = &v->product;
    int64_t stride = p->x_strides.row;
    bool simple = !RZ_COMPLEX && D->block == 1 && stride == 1;
    for (int64_t first = begin; first < end; first += BATCH) {
        int64_t last = rz_min(first + BATCH, end),
                column = D->block == 1 ? columns_in_panels(p) : 0;
        if (column)
            multiply_panels(D, *p, first, last);
        for (; column < p->columns; column++) {
            const scalar *x = x_column(p, column);
            _Alignas(64) scalar sum[BATCH * RZ_MAX_BLOCK];
            if (D->stencil_index)
                sum_from_table(D, first, last, x, stride, sum);
            else if (!simple || !sum_vectorized(D, first, last, x, sum))
                sum_general(D, first, last, x, stride, sum);
            *dot += store_batch(p, first * D->block, (last - first) * D->block, column, sum);
        }
    }
}

void RZ_TYPED(rz_dia_spmv_cpu)(ritz_context *ctx, int64_t n, const void *arguments)
{
    (void)ctx, (void)n;
    const rz_dia_spmv_args *v = arguments;
    run_spmv(diagonals_range, v, &v->product, v->layout.rows);
}
