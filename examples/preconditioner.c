/* Solves -u'' = 1 with the caller's own CG loop, preconditioned by Ritz's AMG. Prints the maximum
 * of u, which is 1/8. Without M, the loop would take 500 iterations. */
#include <ritz.h>

#include <stdio.h>

enum { N = 999, MAX_ITERATIONS = 30 };

static double compute_dot(const double *x, const double *y)
{
    double sum = 0;
    for (int i = 0; i < N; i++)
        sum += x[i] * y[i];
    return sum;
}

/* y = op x. Host arrays also work on a GPU, at the cost of a copy in each direction. */
static ritz_status apply_operator(ritz_operator *op, const double *x, double *y)
{
    return ritz_multiply(op, RITZ_PLAIN, ritz_real(1), ritz_vector(x, N), ritz_real(0),
                         ritz_vector(y, N));
}

/* On entry, u = 0 and r = b. */
static ritz_status run_cg(ritz_operator *A, ritz_operator *M, double *u, double *r)
{
    double z[N], p[N] = {0}, Ap[N], previous_rho = 1, threshold = 1e-20 * compute_dot(r, r);
    for (int iteration = 0; iteration < MAX_ITERATIONS; iteration++) {
        ritz_status status = apply_operator(M, r, z);
        if (status)
            return status;
        double rho = compute_dot(r, z);
        for (int i = 0; i < N; i++)
            p[i] = z[i] + rho / previous_rho * p[i];
        status = apply_operator(A, p, Ap);
        if (status)
            return status;
        double alpha = rho / compute_dot(p, Ap);
        for (int i = 0; i < N; i++) {
            u[i] += alpha * p[i];
            r[i] -= alpha * Ap[i];
        }
        if (compute_dot(r, r) <= threshold)
            return RITZ_OK;
        previous_rho = rho;
    }
    return RITZ_NOT_CONVERGED;
}

int main(void)
{
    int row_offsets[N + 1] = {0}, column_indices[2 * N], count = 0;
    double values[2 * N], u[N] = {0}, b[N], h = 1.0 / (N + 1);
    for (int i = 0; i < N; i++) {
        for (int j = i; j <= i + 1 && j < N; j++) {
            column_indices[count] = j;
            values[count++] = j == i ? 2 : -1;
        }
        row_offsets[i + 1] = count;
        b[i] = h * h;
    }
    const ritz_csr csr = {
        N, N, row_offsets, column_indices, .values = values, .stored = RITZ_UPPER};
    const ritz_preconditioner_options options = {.precond = RITZ_PRECOND_AMG};

    ritz_context *ctx;
    ritz_operator *A = NULL, *M = NULL;
    bool failed = ritz_context_create(&ctx, NULL) || ritz_csr_create(&A, ctx, &csr) ||
                  ritz_preconditioner_create(&M, A, &options) || run_cg(A, M, u, b);
    if (failed)
        fprintf(stderr, "%s\n", *ritz_error(ctx) ? ritz_error(ctx) : "CG did not converge");
    else
        printf("%.6f\n", u[N / 2]);
    ritz_operator_destroy(M); /* before A, which it refers to */
    ritz_operator_destroy(A);
    ritz_context_destroy(ctx);
    return failed;
}
