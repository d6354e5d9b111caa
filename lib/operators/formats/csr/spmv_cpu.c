/* CSR SpMV, for the scalar type RZ_TYPE. Real matrices may come in blocks. */
#include "operators/formats/spmv_cpu.h"
#include "operators/formats/csr/layout.h"

enum { BATCH = 128 }; /* rows of blocks */

/* The items are positions, as in rz_csr_layout, thinned so that small matrices stay on one thread.
 */
enum { POSITIONS_PER_ITEM = 8 };

/* Row i of any matrix. With `careful`, the zeros that fill a block do not multiply a NaN. */
INLINED void plain_row(const rz_csr *A, const int B, const bool careful, int64_t i, const scalar *x,
                       int64_t stride, scalar *sum)
{
    int64_t first = A->row_offsets[i], length = A->row_offsets[i + 1] - first;
    const scalar *a = (const scalar *)A->values + first * B * B;
    scalar total[RZ_MAX_BLOCK] = {0};
    for (int64_t k = 0; k < length; k++)
        UNROLLED
    for (int e = 0; e < B * B; e++) {
        scalar value = a[(e / B * length + k) * B + e % B];
        if (!careful || !is_zero(value))
            total[e / B] += value * x[((int64_t)A->column_indices[first + k] * B + e % B) * stride];
    }
    UNROLLED
    for (int r = 0; r < B; r++)
        sum[r] = total[r];
}

#if !RZ_COMPLEX

enum { MAX_QUADS = 2, AHEAD = 2048 /* bytes of values that are fetched early */ };

#if RZ_TYPE_CODE % 2
typedef int32_t real_bits;
#else
typedef int64_t real_bits;
#endif
typedef VECTOR_OF(real_bits, QUAD) quad_bits;

/* A loop that ends with its row is mispredicted about once a row. This one takes whole turns of
 * some quads, reads on into the next rows, and masks what it finds there. */
INLINED real masked_row(const rz_csr *A, const int quads, int64_t i, const real *x, int64_t stride)
{
    static const real_bits mask[2 * MAX_QUADS * QUAD] = {[0 ... MAX_QUADS * QUAD - 1] = -1};
    int64_t k = A->row_offsets[i], end = A->row_offsets[i + 1];
    quad sum = {0};
    do {
        const real *a = (const real *)A->values + k;
        const int32_t *j = A->column_indices + k;
        const real_bits *kept = mask + MAX_QUADS * QUAD - rz_min(end - k, quads * QUAD);
        __builtin_prefetch((const char *)a + AHEAD);
        __builtin_prefetch(j + AHEAD / sizeof *a);
        quad turn = -(quad){0}; /* adding to -0 costs nothing */
        UNROLLED
        for (int q = 0; q < quads * QUAD; q += QUAD) {
            quad found = {x[j[q] * stride], x[j[q + 1] * stride], x[j[q + 2] * stride],
                          x[j[q + 3] * stride]};
            found = (quad)((quad_bits)(*(const quad *)(a + q) * found) &
                           *(const quad_bits *)(kept + q));
            turn += found;
        }
        sum += turn;
        k += quads * QUAD;
    } while (k < end);
    return (sum[0] + sum[2]) + (sum[1] + sum[3]);
}

/* Returns the first row that is left, because a turn could pass the end of the arrays. */
INLINED int64_t masked_rows(const rz_csr *A, const int quads, int64_t first, int64_t last,
                            const real *x, int64_t stride, real *sum)
{
    while (last > first && A->row_offsets[last] + quads * QUAD > A->nonzero_count)
        last--;
    for (int64_t i = first; i < last; i++)
        sum[i - first] = masked_row(A, quads, i, x, stride);
    return last;
}

/* Row i in 3 x 3 blocks, as quads whose last lane is not used. Returns false if such a lane would
 * lie outside the arrays, or if there is a NaN, which a block's padding may have let in. */
INLINED bool multiply_3x3_block_row(const rz_csr *A, int64_t i, const real *x, int64_t stride,
                                    real *sum)
{
    int64_t first = A->row_offsets[i], length = A->row_offsets[i + 1] - first;
    const int32_t *j = A->column_indices + first;
    if (first + length == A->nonzero_count || (length && j[length - 1] == A->cols - 1))
        return false;
    const real *a = (const real *)A->values + 9 * first;
    quad total[3] = {{0}};
    for (int64_t k = 0; k < length; k++) {
        const real *near = x + 3 * stride * j[k];
        quad found =
            stride == 1 ? *(const quad *)near : (quad){near[0], near[stride], near[2 * stride]};
        __builtin_prefetch((const char *)(a + 9 * k) + 2 * AHEAD);
        UNROLLED
        for (int r = 0; r < 3; r++)
            total[r] += *(const quad *)(a + 3 * (r * length + k)) * found;
    }
    UNROLLED
    for (int r = 0; r < 3; r++)
        sum[r] = total[r][0] + total[r][1] + total[r][2];
    return !isnan(sum[0] + sum[1] + sum[2]);
}

#endif

INLINED void sum_rows(const rz_csr *A, int64_t first, int64_t last, const scalar *x, int64_t stride,
                      scalar *sum)
{
    int64_t i = first;
#if !RZ_COMPLEX
    for (; A->block == 3 && i < last; i++)
        if (!multiply_3x3_block_row(A, i, x, stride, sum + 3 * (i - first)))
            plain_row(A, 3, true, i, x, stride, sum + 3 * (i - first));
    for (; A->block == 2 && i < last; i++) {
        real *pair = sum + 2 * (i - first);
        plain_row(A, 2, false, i, x, stride, pair);
        if (isnan(pair[0] + pair[1]))
            plain_row(A, 2, true, i, x, stride, pair);
    }
    int64_t entries = A->row_offsets[last] - A->row_offsets[first];
    if (A->block == 1)
        i = entries <= QUAD * (last - first)
                ? masked_rows(A, 1, first, last, x, stride, sum)
                : masked_rows(A, MAX_QUADS, first, last, x, stride, sum);
#endif
    for (; i < last; i++)
        plain_row(A, 1, false, i, x, stride, sum + (i - first));
}

/* Functions of their own, or their loops run out of registers. */
VECTORISED static void sum_contiguous(rz_csr A, int64_t first, int64_t last, const scalar *x,
                                      scalar *sum)
{
    sum_rows(&A, first, last, x, 1, sum);
}

VECTORISED static void sum_strided(rz_csr A, int64_t first, int64_t last, const scalar *x,
                                   int64_t stride, scalar *sum)
{
    sum_rows(&A, first, last, x, stride, sum);
}

INLINED void row_times_panel(const rz_csr *A, int64_t i, const scalar *x, int64_t stride,
                             const int quads, panel *sum)
{
    for (int64_t k = A->row_offsets[i], end = A->row_offsets[i + 1]; k < end; k++)
        add_to_panel(sum, quads, ((const scalar *)A->values)[k], x + A->column_indices[k] * stride);
}
PANEL_PRODUCT(multiply_panels, rz_csr, row_times_panel)

VECTORISED static void balanced_range(const void *arguments, int64_t begin, int64_t end,
                                      double *dot)
{
    const rz_csr_spmv_args *v = arguments;
    const rz_spmv_args *p = &v->product;
    const rz_csr A = v->layout.A;
    scalar sum[BATCH * RZ_MAX_BLOCK] = {0};
    int64_t per_chunk = RZ_CHUNK / POSITIONS_PER_ITEM;
    int64_t end_row = v->layout.chunk[end / per_chunk].row;
    for (int64_t first = v->layout.chunk[begin / per_chunk].row; first < end_row; first += BATCH) {
        int64_t last = rz_min(first + BATCH, end_row);
        int64_t column = A.block == 1 ? columns_in_panels(p) : 0;
        if (column)
            multiply_panels(&v->layout.A, *p, first, last);
        for (; column < p->columns; column++) {
            if (p->x_strides.row == 1)
                sum_contiguous(A, first, last, x_column(p, column), sum);
            else
                sum_strided(A, first, last, x_column(p, column), p->x_strides.row, sum);
            *dot += store_batch(p, first * A.block, (last - first) * A.block, column, sum);
        }
    }
}

void RZ_TYPED(rz_csr_spmv_cpu)(ritz_context *ctx, int64_t n, const void *arguments)
{
    (void)ctx, (void)n;
    const rz_csr_spmv_args *v = arguments;
    run_spmv(balanced_range, v, &v->product, v->layout.chunks * (RZ_CHUNK / POSITIONS_PER_ITEM));
}
