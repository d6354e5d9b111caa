/* Solves -u'' = 1 on five points, from the upper triangle of the matrix. */
#include <ritz.h>

#include <stdio.h>

int main(void)
{
    const int row_start[] = {0, 2, 4, 6, 8, 9}, column[] = {0, 1, 1, 2, 2, 3, 3, 4, 4};
    const double values[] = {2, -1, 2, -1, 2, -1, 2, -1, 2}, b[] = {1, 1, 1, 1, 1};
    const ritz_csr csr = {.rows = 5,
                          .cols = 5,
                          .row_start = row_start,
                          .column = column,
                          .values = values,
                          .stored = RITZ_UPPER};
    double u[5];

    ritz_context *ctx;
    ritz_operator *A = NULL;
    ritz_solver *solver = NULL;
    bool failed = ritz_context_create(&ctx, NULL) || /* the GPU, if there is one */
                  ritz_csr_create(&A, ctx, &csr) || ritz_solver_create(&solver, A, NULL) ||
                  ritz_solve(solver, ritz_vector(b, 5), ritz_vector(u, 5), NULL);
    if (failed)
        fprintf(stderr, "%s\n", ritz_error(ctx));
    for (int i = 0; i < 5 && !failed; i++)
        printf("%.1f\n", u[i]);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
    ritz_context_destroy(ctx);
    return failed;
}
