/* Cools a square plate by implicit Euler steps, (I + dt K) u' = u. Each rank has a strip of the
 * plate, and builds only the rows of that strip. Prints the mean temperature at t = 0.05. */
#include <ritz_mpi.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N = 99, STEPS = 10 };

/* The rows of nodes [first, first + count), with columns as global indices. */
static ritz_csr strip(int64_t first, int64_t count, int64_t *start, int64_t *column, double *value)
{
    const double h = 1.0 / (N + 1), link = 0.05 / STEPS / (h * h);
    int64_t k = start[0] = 0;
    for (int64_t i = first; i < first + count; start[++i - first] = k) {
        const int64_t offset[] = {-N, -1, 0, 1, N};
        const bool inside[] = {i / N > 0, i % N > 0, true, i % N < N - 1, i / N < N - 1};
        for (int d = 0; d < 5; d++)
            if (inside[d]) {
                column[k] = i + offset[d];
                value[k++] = offset[d] ? -link : 1 + 4 * link;
            }
    }
    return (ritz_csr){count, N * N, .row_start64 = start, .column64 = column, .values = value};
}

int main(int argc, char **argv)
{
    int rank, ranks;
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    int64_t first = N * rank / ranks * N, n = N * (rank + 1) / ranks * N - first;
    int64_t *indices = calloc(6 * n + 1, sizeof *indices);
    double *u = calloc(7 * n + 1, sizeof *u), *old = u + n, mean = 0;
    if (!indices || !u)
        abort();
    ritz_csr rows = strip(first, n, indices, indices + n + 1, old + n);
    for (int64_t i = 0; i < n; i++)
        u[i] = 1;

    /* Each call returns the same status on all ranks, so they all take the same branches. */
    ritz_context *ctx;
    ritz_operator *A = NULL;
    ritz_solver *solver = NULL;
    bool failed = ritz_mpi_context_create(&ctx, MPI_COMM_WORLD, NULL) ||
                  ritz_rows_create(&A, ctx, &rows) ||
                  ritz_solver_create(&solver, A, &(ritz_solver_options){.guess = true});
    for (int step = 0; step < STEPS && !failed; step++) {
        memcpy(old, u, n * sizeof *u);
        failed = ritz_solve(solver, ritz_vector(old, n), ritz_vector(u, n), NULL);
    }
    for (int64_t i = 0; i < n; i++)
        mean += u[i] / (N * N);
    MPI_Allreduce(MPI_IN_PLACE, &mean, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);

    if (rank == 0 && failed)
        fprintf(stderr, "%s\n", ritz_error(ctx));
    else if (rank == 0)
        printf("%.5f\n", mean);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
    ritz_context_destroy(ctx);
    free(indices);
    free(u);
    MPI_Finalize();
    return failed;
}
