/* Kernels on the caller's unconverted CSR arrays. Validation only detects an error, in one
 * streaming pass each; the import reports its position. */
#include "core/kernel.h"
#include "operators/spmv.h"
#include "ritz/operator.h"

ROW int64_t start_at(const ritz_csr *A, int64_t i)
{
    return A->row_start ? A->row_start[i] : A->row_start64[i];
}

ROW int64_t column_at(const ritz_csr *A, int64_t k)
{
    return A->column ? A->column[k] : A->column64[k];
}

enum { FAULTS, LAST_START };

ROW void scan_start_row(const ritz_csr *A, int64_t i, double *t)
{
    int64_t start = start_at(A, i);
    t[FAULTS] += i ? start < start_at(A, i - 1) : start != A->base;
    update_maximum(&t[LAST_START], (double)start);
}
RZ_REDUCTION(INDEX, scan_starts, ritz_csr, scan_start_row, 1, 1)

typedef struct {
    ritz_csr A;
    int64_t entries;
} scan_entries_args;

/* Looks at entry k and row k. Each descent of the columns counts as a fault, and is taken back if a
 * row starts there, so no entry needs to find its row. */
ROW void scan_entry_row(const scan_entries_args *v, int64_t k, double *t)
{
    const ritz_csr *A = &v->A;
    int faults = 0;
    if (k < v->entries) {
        int64_t j = column_at(A, k);
        faults += !is_finite(((const scalar *)A->values)[k]);
        faults += j < A->base || j >= A->cols + A->base;
        faults += k && column_at(A, k - 1) >= j;
    }
    if (k < A->rows) {
        int64_t first = start_at(A, k) - A->base, end = start_at(A, k + 1) - A->base;
        faults -= first && first < end && column_at(A, first - 1) >= column_at(A, first);
    }
    t[FAULTS] += faults;
}
RZ_REDUCTION(TYPED, scan_entries, scan_entries_args, scan_entry_row, 1, 0)

typedef struct {
    ritz_csr A;
    rz_spmv_args p;
} multiply_rows_args;

ROW void multiply_rows_row(const multiply_rows_args *v, int64_t i)
{
    const ritz_csr *A = &v->A;
    int64_t first = start_at(A, i) - A->base, end = start_at(A, i + 1) - A->base;
    for (int64_t column = 0; column < v->p.columns; column++) {
        const scalar *x = (const scalar *)v->p.x + column * v->p.x_strides.column;
        scalar sum = 0;
        for (int64_t k = first; k < end; k++)
            sum += ((const scalar *)A->values)[k] *
                   x[(column_at(A, k) - A->base) * v->p.x_strides.row];
        rz_store(&v->p, i, column, sum);
    }
}
RZ_KERNEL(TYPED, multiply_rows, multiply_rows_args, multiply_rows_row)
