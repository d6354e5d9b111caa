/* C = alpha A^T B + beta C in one call, for a program that used cusparseDcsrmm. */
#include <ritz.h>

#include <stdio.h>

/* cusparseDcsrmm, with a context for the handle and an index base for the descriptor. A is m x k,
 * and B and C have n columns. The arrays may be in host or device memory. */
static ritz_status csrmm(ritz_context *ctx, ritz_op op, int m, int n, int k, double alpha, int base,
                         const double *values, const int *row_start, const int *column,
                         const double *B, int ldb, double beta, double *C, int ldc)
{
    ritz_csr A = {.rows = m,
                  .cols = k,
                  .row_start = row_start,
                  .column = column,
                  .values = values,
                  .type = RITZ_DOUBLE,
                  .base = base};
    int b_rows = op == RITZ_PLAIN ? k : m, c_rows = op == RITZ_PLAIN ? m : k;
    return ritz_csr_multiply(ctx, &A, op, ritz_real(alpha),
                             ritz_matrix(B, b_rows, n, RITZ_COLUMN_MAJOR, ldb), ritz_real(beta),
                             ritz_matrix(C, c_rows, n, RITZ_COLUMN_MAJOR, ldc));
}

int main(void)
{
    /* A = | 1 0 2 |    B = | 1 3 |
     *     | 0 3 4 |        | 2 4 | */
    const int row_start[] = {0, 2, 4}, column[] = {0, 2, 1, 2};
    const double values[] = {1, 2, 3, 4}, B[] = {1, 2, 3, 4};
    double C[3 * 2];

    ritz_context *ctx;
    ritz_status status = ritz_context_create(&ctx, NULL);
    if (!status)
        status =
            csrmm(ctx, RITZ_TRANSPOSE, 2, 2, 3, 1, 0, values, row_start, column, B, 2, 0, C, 3);
    if (status)
        fprintf(stderr, "%s\n", ritz_error(ctx));
    for (int i = 0; i < 3 && !status; i++)
        printf("%g %g\n", C[i], C[i + 3]);
    ritz_context_destroy(ctx);
    return status != RITZ_OK;
}
