/* Solves -u'' = 1 on five points, with a matrix-free operator. */
#include <ritz.h>

#include <stdio.h>

enum { N = 5 };

/* On a GPU, X and Y are device memory and a kernel would be launched on `stream`. */
static int second_difference(ritz_dense X, ritz_dense Y, void *stream, void *user)
{
    (void)stream, (void)user;
    const double *x = X.data;
    double *y = Y.data;
    for (int i = 0; i < N; i++)
        y[i] = 2 * x[i] - (i > 0 ? x[i - 1] : 0) - (i + 1 < N ? x[i + 1] : 0);
    return 0;
}

int main(void)
{
    const ritz_callback callback = {
        .rows = N, .cols = N, .multiply = second_difference, .hermitian = true};
    const double b[N] = {1, 1, 1, 1, 1};
    double u[N];

    ritz_context *ctx;
    ritz_operator *A = NULL;
    ritz_solver *solver = NULL;
    bool failed = ritz_context_create(&ctx, &(ritz_context_options){.device = RITZ_DEVICE_CPU}) ||
                  ritz_callback_create(&A, ctx, &callback) ||
                  ritz_solver_create(&solver, A, NULL) ||
                  ritz_solve(solver, ritz_vector(b, N), ritz_vector(u, N), NULL);
    if (failed)
        fprintf(stderr, "%s\n", ritz_error(ctx));
    for (int i = 0; i < N && !failed; i++)
        printf("%g\n", u[i]);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
    ritz_context_destroy(ctx);
    return failed;
}
