/* The lowest modes of a taut string in linear finite elements, K v = omega^2 M v. Prints
 * omega / pi, which tends to 1, 2, 3 as the elements shrink. */
#include <ritz.h>

#include <math.h>
#include <stdio.h>

enum { N = 199, MODES = 3 };

static ritz_status tridiagonal(ritz_operator **A, ritz_context *ctx, double on, double beside)
{
    double band[2][N];
    for (int i = 0; i < N; i++) {
        band[0][i] = on;
        band[1][i] = beside;
    }
    return ritz_band_create(A, ctx,
                            &(ritz_band){.rows = N,
                                         .off_diagonals = 1,
                                         .values = band,
                                         .layout = RITZ_BAND_BY_DIAGONALS,
                                         .stored = RITZ_LOWER});
}

int main(void)
{
    const double h = 1.0 / (N + 1);
    double squares[MODES], shapes[N * MODES];
    const ritz_eigenpairs modes = {.count = MODES,
                                   .values = squares,
                                   .vectors = ritz_matrix(shapes, N, MODES, RITZ_COLUMN_MAJOR, 0)};

    ritz_context *ctx;
    ritz_operator *K = NULL, *M = NULL;
    bool failed =
        ritz_context_create(&ctx, NULL) || tridiagonal(&K, ctx, 2 / h, -1 / h) ||
        tridiagonal(&M, ctx, 4 * h / 6, h / 6) ||
        ritz_eigs(K, &(ritz_eigen_options){.which = RITZ_SMALLEST, .mass = M}, modes, NULL);
    if (failed)
        fprintf(stderr, "%s\n", ritz_error(ctx));
    for (int k = 0; k < MODES && !failed; k++)
        printf("%.3f\n", sqrt(squares[k]) / acos(-1));
    ritz_operator_destroy(M);
    ritz_operator_destroy(K);
    ritz_context_destroy(ctx);
    return failed;
}
