/* Calls that must end: on an interrupt, and in a forked child. */
#include "core/context.h"
#include "core/sort.h"
#include "sparse/import.h"
#include "sparse/spgemm.h"
#include "tests/support/solving.h"

#include <omp.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static bool count_down(void *remaining_polls)
{
    return --*(int64_t *)remaining_polls == 0;
}

static int multiply_and_force_poll(ritz_dense X, ritz_dense Y, void *stream, void *A)
{
    (void)stream;
    ctx->interrupt.next_poll_time = 0;
    return ritz_multiply(A, RITZ_PLAIN, ritz_real(1), X, ritz_real(0), Y);
}

TEST(an_interrupt_ends_a_setup)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 14, 13, 12, 1);
    ritz_operator *op = ref_operator(&A, RITZ_WHOLE, (ritz_plan){0});
    ritz_solver *solver;
    int64_t remaining_polls = 1;
    ctx->interrupt.next_poll_time = 0;
    ritz_context_set_interrupt_handler(ctx, count_down, &remaining_polls);
    ritz_status status =
        ritz_solver_create(&solver, op, &(ritz_solver_options){.precond = RITZ_PRECOND_AMG});
    ritz_context_set_interrupt_handler(ctx, NULL, NULL);
    ASSERT_FAILS(status, RITZ_INTERRUPTED, "interrupted");
    ck_assert_ptr_null(solver);
    ritz_operator_destroy(op);
}

TEST(an_interrupted_solver_can_solve_again)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 30, 30, 1, 1);
    ritz_dense b = ref_vector(A.type, A.rows, 2), x = ref_vector(A.type, A.rows, 0);
    ritz_operator *op = ref_operator(&A, RITZ_WHOLE, (ritz_plan){0}), *callback;
    ritz_callback description = {.rows = A.rows,
                                 .cols = A.cols,
                                 .hermitian = true,
                                 .multiply = multiply_and_force_poll,
                                 .user = op};
    ritz_solver *solver;
    ASSERT_OK(ritz_callback_create(&callback, ctx, &description));
    ASSERT_OK(ritz_solver_create(&solver, callback, NULL));
    ASSERT_OK(ritz_solve(solver, b, x, NULL));
    int64_t remaining_polls = 10;
    ritz_context_set_interrupt_handler(ctx, count_down, &remaining_polls);
    ritz_status status = ritz_solve(solver, b, x, NULL);
    ritz_context_set_interrupt_handler(ctx, NULL, NULL);
    ASSERT_FAILS(status, RITZ_INTERRUPTED, "interrupted");
    ASSERT_OK(ritz_solve(solver, b, x, NULL));
    ck_assert_double_le(ref_residual(&A, x, b), 1e-8);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(callback);
    ritz_operator_destroy(op);
}

typedef struct {
    pthread_t calling_thread;
    int64_t poll_count, interrupting_poll; /* 0: never interrupt */
    bool ran_on_other_thread;
} poll_log;

static bool log_poll(void *user)
{
    poll_log *log = user;
    log->ran_on_other_thread |= !pthread_equal(pthread_self(), log->calling_thread);
    return ++log->poll_count == log->interrupting_poll;
}

/* Makes every poll call the handler. */
static void start_logging(poll_log *log, int64_t interrupting_poll)
{
    *log = (poll_log){.calling_thread = pthread_self(), .interrupting_poll = interrupting_poll};
    ritz_context_set_interrupt_handler(ctx, log_poll, log);
    ctx->interrupt.poll_interval = ctx->interrupt.next_poll_time = 0;
}

static void stop_logging(const poll_log *log)
{
    ritz_context_set_interrupt_handler(ctx, NULL, NULL);
    ck_assert(!log->ran_on_other_thread);
}

static void run_kernel(const rz_csr *A, poll_log *log, int64_t interrupting_poll)
{
    start_logging(log, interrupting_poll);
    rz_compute_max_row_length(ctx, A);
}

static void run_sort(const rz_csr *A, poll_log *log, int64_t interrupting_poll)
{
    int64_t n = A->nonzero_count, *keys = allocate_test_memory(2 * n, sizeof *keys);
    for (int64_t i = 0; i < n; i++)
        keys[i] = (int64_t)(rz_hash(i) >> 2);
    start_logging(log, interrupting_poll);
    rz_sort64(ctx, keys, keys + n, n, 62);
}

static void run_spgemm(const rz_csr *A, poll_log *log, int64_t interrupting_poll)
{
    rz_arena scratch = {ctx};
    rz_csr C = {0};
    start_logging(log, interrupting_poll);
    rz_spgemm(&scratch, &C, A, A, NULL);
    rz_arena_free_all(&scratch);
}

/* Each interrupting poll is later than those of the operation's allocations alone could be. */
static const struct {
    const char *name;
    void (*run)(const rz_csr *A, poll_log *log, int64_t interrupting_poll);
    int thread_count, interrupting_poll;
} long_operations[] = {
    {"kernel", run_kernel, 1, 3},  {"kernel on 2 threads", run_kernel, 2, 3},
    {"sort", run_sort, 1, 6},      {"sort on 2 threads", run_sort, 2, 6},
    {"SpGEMM", run_spgemm, 1, 60},
};

TEST_CASES(an_interrupt_aborts_one_long_cpu_operation, long_operations)
{
    if (is_testing_gpu())
        return;
    ref_matrix M = ref_grid(RITZ_DOUBLE, 200, 200, 1, 0);
    ritz_csr csr = ref_csr(&M, RITZ_WHOLE);
    rz_arena arena = {ctx};
    rz_import import;
    rz_import_csr(&arena, &import, &csr);
    int thread_count = omp_get_max_threads();
    omp_set_num_threads(test_case->thread_count);
    poll_log log;
    test_case->run(&import.matrix, &log, test_case->interrupting_poll);
    omp_set_num_threads(thread_count);
    rz_arena_free_all(&arena);
    stop_logging(&log);
    ASSERT_FAILS(ctx->status, RITZ_INTERRUPTED, "interrupted");
    ck_assert_int_eq(log.poll_count, test_case->interrupting_poll);
}

static const struct {
    const char *name;
    ritz_precond precond;
} preconditioners[] = {
    {"jacobi", RITZ_PRECOND_JACOBI}, {"fsai", RITZ_PRECOND_FSAI}, {"amg", RITZ_PRECOND_AMG}};

/* An abandoned kernel must not leave partial results in the operator or the solver. */
TEST_CASES(objects_survive_an_interrupt_during_an_update, preconditioners)
{
    ref_matrix M[] = {ref_grid(RITZ_DOUBLE, 17, 17, 15, 1), ref_grid(RITZ_DOUBLE, 17, 17, 15, 2)};
    const void *values[] = {ref_csr(&M[0], RITZ_WHOLE).values, ref_csr(&M[1], RITZ_WHOLE).values};
    ritz_dense b = ref_vector(RITZ_DOUBLE, M->rows, 2), x = ref_vector(RITZ_DOUBLE, M->rows, 0);
    ritz_operator *op = ref_operator(M, RITZ_WHOLE, (ritz_plan){.updatable = true});
    ritz_solver *solver;
    ASSERT_OK(
        ritz_solver_create(&solver, op, &(ritz_solver_options){.precond = test_case->precond}));
    int current = 0;
    for (int poll = 1; poll < 400; poll += 1 + poll / 32) {
        poll_log log;
        start_logging(&log, poll);
        ritz_status status = ritz_operator_update(op, values[!current]);
        bool is_updated = status == RITZ_OK;
        status = status ? status : ritz_solve(solver, b, x, NULL);
        stop_logging(&log);
        ck_assert_int_eq(status, log.poll_count < poll ? RITZ_OK : RITZ_INTERRUPTED);
        if (!status)
            break;
        ASSERT_OK(ritz_solve(solver, b, x, NULL));
        /* An interrupted update leaves either the old values or the new ones. */
        if (is_updated || ref_residual(&M[current], x, b) > 1e-8)
            current = !current;
        ck_assert_double_le(ref_residual(&M[current], x, b), 1e-8);
    }
    ritz_solver_destroy(solver);
    ritz_operator_destroy(op);
}

TEST(a_forked_child_solves_after_a_multithreaded_solve)
{
    if (is_testing_gpu())
        return;
    ref_matrix A = ref_grid(RITZ_DOUBLE, 21, 19, 17, 1);
    ritz_dense b = ref_vector(A.type, A.rows, 2), x = ref_vector(A.type, A.rows, 0);
    ritz_operator *op = ref_operator(&A, RITZ_WHOLE, (ritz_plan){0});
    ritz_solver *solver;
    int thread_count = omp_get_max_threads(), exit_status;
    omp_set_num_threads(2);
    ASSERT_OK(ritz_solver_create(&solver, op, NULL));
    ASSERT_OK(ritz_solve(solver, b, x, NULL));
    pid_t child = fork();
    if (child == 0) {
        alarm(60);
        _exit(ritz_solve(solver, b, x, NULL));
    }
    omp_set_num_threads(thread_count);
    ck_assert_int_eq(waitpid(child, &exit_status, 0), child);
    ck_assert_int_eq(exit_status, 0);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(op);
}
