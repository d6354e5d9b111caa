/* Cools a rod by implicit Euler steps, (I + dt K) u' = u. The solver is set up once, and u stays on
 * the device. Prints the temperature in the middle at t = 0.1. */
#include <ritz.h>

#include <stdio.h>

enum { N = 99, STEPS = 50 };

int main(void)
{
    const double h = 1.0 / (N + 1), dt = 0.1 / STEPS;
    double band[2][N], u[N]; /* the diagonal, and the one below it */
    for (int i = 0; i < N; i++) {
        band[0][i] = 1 + 2 * dt / (h * h);
        band[1][i] = -dt / (h * h);
        u[i] = 1;
    }
    const ritz_band matrix = {.rows = N,
                              .off_diagonals = 1,
                              .values = band,
                              .layout = RITZ_BAND_BY_DIAGONALS,
                              .stored = RITZ_LOWER};

    ritz_context *ctx;
    ritz_operator *A = NULL;
    ritz_solver *solver = NULL;
    double *old = NULL, *new = NULL;
    bool failed = ritz_context_create(&ctx, NULL) || ritz_band_create(&A, ctx, &matrix) ||
                  ritz_solver_create(&solver, A, &(ritz_solver_options){.guess = true}) ||
                  ritz_allocate(ctx, (void **)&old, sizeof u) ||
                  ritz_allocate(ctx, (void **)&new, sizeof u) || ritz_copy(ctx, new, u, sizeof u);
    for (int step = 0; step < STEPS && !failed; step++)
        failed = ritz_copy(ctx, old, new, sizeof u) ||
                 ritz_solve(solver, ritz_vector(old, N), ritz_vector(new, N), NULL);
    failed = failed || ritz_copy(ctx, u, new, sizeof u);

    if (failed)
        fprintf(stderr, "%s\n", ritz_error(ctx));
    else
        printf("%.5f\n", u[N / 2]);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
    ritz_context_destroy(ctx); /* which frees old and new */
    return failed;
}
