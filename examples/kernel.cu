/* Solves -u'' = 1 on five points, with a matrix that exists only as the caller's CUDA kernel. */
#include <ritz.h>

#include <cstdio>

enum { N = 5, THREADS = 256 };

static __global__ void second_difference(int n, const double *x, double *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] = 2 * x[i] - (i > 0 ? x[i - 1] : 0) - (i + 1 < n ? x[i + 1] : 0);
}

/* X and Y are in device memory. The kernel is queued on Ritz's stream, without synchronization. */
static int multiply(ritz_dense X, ritz_dense Y, void *stream, void *)
{
    second_difference<<<(N + THREADS - 1) / THREADS, THREADS, 0, (cudaStream_t)stream>>>(
        N, (const double *)X.data, (double *)Y.data);
    return cudaGetLastError();
}

int main()
{
    int gpus = 0;
    if (cudaGetDeviceCount(&gpus) != cudaSuccess || !gpus) {
        puts("there is no GPU");
        return 77; /* which `make check` shows as skipped */
    }
    const ritz_context_options on_gpu = {RITZ_DEVICE_GPU};
    ritz_callback callback = {N, N, RITZ_DOUBLE, multiply};
    callback.hermitian = true;
    const double b[N] = {1, 1, 1, 1, 1};
    double u[N];

    ritz_context *ctx;
    ritz_operator *A = nullptr;
    ritz_solver *solver = nullptr;
    bool failed = ritz_context_create(&ctx, &on_gpu) || ritz_callback_create(&A, ctx, &callback) ||
                  ritz_solver_create(&solver, A, nullptr) ||
                  ritz_solve(solver, ritz_vector(b, N), ritz_vector(u, N), nullptr);
    if (failed)
        fprintf(stderr, "%s\n", ritz_error(ctx));
    for (int i = 0; i < N && !failed; i++)
        printf("%g\n", u[i]);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
    ritz_context_destroy(ctx);
    return failed;
}
