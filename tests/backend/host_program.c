/* Ritz inside a program that uses the GPU itself. These tests run on a GPU only. */
#include "core/util.h"
#include "tests/support/solving.h"

#ifdef HAVE_CUDA
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>

#define SYMBOL_NAME(function) #function
#define CALL_DRIVER(function, ...)                                                            \
    ((__typeof__(&function))dlsym(dlopen("libcuda.so.1", RTLD_LAZY), SYMBOL_NAME(function)))( \
        __VA_ARGS__)
#define ASSERT_DRIVER_OK(...) ck_assert_int_eq(CALL_DRIVER(__VA_ARGS__), CUDA_SUCCESS)

/* The persistent kernel, and a graph. */
static const ritz_precond PRECONDITIONERS[] = {RITZ_PRECOND_JACOBI, RITZ_PRECOND_AMG};

typedef struct {
    atomic_bool is_finished;
    int call_count, failure_count;
} synchronizer;

static void *synchronize_repeatedly(void *argument)
{
    synchronizer *state = argument;
    for (; !state->is_finished; state->call_count++)
        state->failure_count += cudaDeviceSynchronize() != cudaSuccess;
    return NULL;
}

TEST(another_thread_may_synchronize_the_device)
{
    if (!is_testing_gpu())
        return;
    ref_matrix A = ref_grid(RITZ_DOUBLE, 14, 13, 12, 1);
    ritz_dense b = ref_vector(A.type, A.rows, 2), x = ref_vector(A.type, A.rows, 0);
    ritz_operator *op = ref_operator(&A, RITZ_WHOLE, (ritz_plan){0});
    static synchronizer state;
    pthread_t thread;
    ck_assert(!pthread_create(&thread, NULL, synchronize_repeatedly, &state));
    int failure_count = 0;
    for (int k = 0; k < 600; k++) {
        ritz_solver_options options = {.precond = PRECONDITIONERS[k % 2],
                                       .method = k % 3 ? RITZ_METHOD_CG : RITZ_METHOD_MINRES};
        ritz_solver *solver;
        failure_count +=
            ritz_solver_create(&solver, op, &options) || ritz_solve(solver, b, x, NULL);
        ritz_solver_destroy(solver);
    }
    state.is_finished = true;
    pthread_join(thread, NULL);
    ritz_operator_destroy(op);
    ck_assert_int_eq(failure_count, 0);
    ck_assert_int_gt(state.call_count, 0);
    ck_assert_int_eq(state.failure_count, 0);
    ck_assert_double_le(ref_residual(&A, x, b), 1e-8);
}

typedef struct {
    ritz_context *ctx;
    ritz_csr csr;
    ritz_dense b, x;
    ritz_precond precond;
    ritz_status status;
    CUcontext final_driver_context;
} solve_request;

static solve_request create_request(ritz_context *context, const ref_matrix *A,
                                    ritz_precond precond)
{
    return (solve_request){.ctx = context,
                           .csr = ref_csr(A, RITZ_WHOLE),
                           .b = ref_vector(A->type, A->rows, 2),
                           .x = ref_vector(A->type, A->rows, 0),
                           .precond = precond};
}

static void *run_request(void *argument)
{
    solve_request *request = argument;
    ritz_operator *A;
    ritz_solver *solver = NULL;
    request->status = ritz_csr_create(&A, request->ctx, &request->csr);
    if (!request->status)
        request->status =
            ritz_solver_create(&solver, A, &(ritz_solver_options){.precond = request->precond});
    if (!request->status)
        request->status = ritz_solve(solver, request->b, request->x, NULL);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
    CALL_DRIVER(cuCtxGetCurrent, &request->final_driver_context);
    return NULL;
}

static void run_request_on_new_thread(solve_request *request)
{
    pthread_t thread;
    ck_assert(!pthread_create(&thread, NULL, run_request, request));
    pthread_join(thread, NULL);
}

TEST(calls_leave_no_device_current_on_a_thread_that_had_none)
{
    if (!is_testing_gpu())
        return;
    ref_matrix A = ref_grid(RITZ_DOUBLE, 14, 13, 12, 1);
    solve_request request = create_request(ctx, &A, RITZ_PRECOND_AMG);
    run_request_on_new_thread(&request);
    ASSERT_OK(request.status);
    ck_assert_ptr_null(request.final_driver_context);
}

TEST(a_stream_capture_on_another_thread_stays_valid)
{
    if (!is_testing_gpu())
        return;
    ref_matrix A = ref_grid(RITZ_DOUBLE, 14, 13, 12, 1);
    solve_request request = create_request(ctx, &A, RITZ_PRECOND_AMG);
    run_request(&request); /* loads the kernels */
    cudaStream_t stream;
    cudaGraph_t graph;
    ck_assert(!cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    ck_assert(!cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    run_request_on_new_thread(&request);
    ck_assert_int_eq(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    ASSERT_OK(request.status);
    cudaGraphDestroy(graph);
    cudaStreamDestroy(stream);
}

static CUgreenCtx create_green_context(unsigned multiprocessor_count)
{
    CUdevice device = ritz_context_describe(ctx).gpu;
    CUdevResource all, part;
    CUdevResourceDesc description;
    CUgreenCtx green;
    unsigned group_count = 1;
    ASSERT_DRIVER_OK(cuDeviceGetDevResource, device, &all, CU_DEV_RESOURCE_TYPE_SM);
    ASSERT_DRIVER_OK(cuDevSmResourceSplitByCount, &part, &group_count, &all, NULL, 0,
                     multiprocessor_count);
    ASSERT_DRIVER_OK(cuDevResourceGenerateDesc, &description, &part, 1);
    ASSERT_DRIVER_OK(cuGreenCtxCreate, &green, description, device, CU_GREEN_CTX_DEFAULT_STREAM);
    return green;
}

static const struct {
    const char *name;
    ritz_precond precond;
    bool is_current;
} green_context_cases[] = {
    {"jacobi, not current", RITZ_PRECOND_JACOBI, false},
    {"amg, not current", RITZ_PRECOND_AMG, false},
    {"jacobi, current", RITZ_PRECOND_JACOBI, true},
    {"amg, current", RITZ_PRECOND_AMG, true},
};

/* Each preconditioner, with the green context current and not. */
TEST_CASES(a_stream_may_own_16_multiprocessors, green_context_cases)
{
    if (!is_testing_gpu())
        return;
    bool is_current = test_case->is_current;
    CUgreenCtx green = create_green_context(16);
    CUcontext converted, expected;
    CUstream stream;
    ASSERT_DRIVER_OK(cuCtxFromGreenCtx, &converted, green);
    ASSERT_DRIVER_OK(cuCtxPushCurrent, converted);
    ASSERT_DRIVER_OK(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    if (!is_current)
        ASSERT_DRIVER_OK(cuCtxPopCurrent, NULL);
    ASSERT_DRIVER_OK(cuCtxGetCurrent, &expected);

    ritz_context *partitioned;
    ritz_status status =
        ritz_context_create(&partitioned, &(ritz_context_options){.stream = stream});
    ck_assert_msg(!status, "%s", ritz_error(partitioned));
    ref_matrix A = ref_grid(RITZ_DOUBLE, 40, 39, 38, 1);
    solve_request request = create_request(partitioned, &A, test_case->precond);
    run_request(&request);
    if (is_current)
        ASSERT_DRIVER_OK(cuCtxPopCurrent, NULL);
    ck_assert_msg(!request.status, "%s", ritz_error(partitioned));
    ck_assert_double_le(ref_residual(&A, request.x, request.b), 1e-8);
    ck_assert_ptr_eq(request.final_driver_context, expected);
    ritz_context_destroy(partitioned);
    ASSERT_DRIVER_OK(cuStreamDestroy, stream);
    ASSERT_DRIVER_OK(cuGreenCtxDestroy, green);
}
#endif
