/* What a long-running program with threads relies on. */
#include "apps/problems.h"
#include "tests/support/harness.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS = 8 };

typedef struct {
    const standard_problem *problem;
    ritz_device device;
    ritz_precond precond;
    double *b, *x;
    pthread_barrier_t *start;
    ritz_status status;
} task;

static task make_task(const standard_problem *problem, int number)
{
    static const ritz_precond preconds[] = {RITZ_PRECOND_AMG, RITZ_PRECOND_JACOBI,
                                            RITZ_PRECOND_AUTO};
    int64_t n = problem->csr.rows;
    task t = {problem, ritz_context_describe(ctx).device, preconds[number % 3],
              allocate_test_memory(n, sizeof *t.b), allocate_test_memory(n, sizeof *t.x)};
    for (int64_t i = 0; i < n; i++)
        t.b[i] = (double)(i % (number % THREADS + 2)) - 0.25;
    return t;
}

static ritz_status create_solve_destroy(ritz_context *context, const task *t)
{
    int64_t n = t->problem->csr.rows;
    ritz_operator *A;
    ritz_solver *solver = NULL;
    ritz_status status = ritz_csr_create(&A, context, &t->problem->csr);
    if (!status)
        status = ritz_solver_create(&solver, A, &(ritz_solver_options){.precond = t->precond});
    if (!status)
        status = ritz_solve(solver, ritz_vector(t->b, n), ritz_vector(t->x, n), NULL);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
    return status;
}

static void *run_in_own_context(void *argument)
{
    task *t = argument;
    ritz_context *own;
    if (t->start)
        pthread_barrier_wait(t->start);
    t->status = ritz_context_create(&own, &(ritz_context_options){.device = t->device});
    if (!t->status)
        t->status = create_solve_destroy(own, t);
    ritz_context_destroy(own);
    return NULL;
}

TEST(concurrent_contexts_are_bitwise_reproducible)
{
    standard_problem problems[2];
    ck_assert(!standard_problem_create(&problems[0], "poisson", 14));
    ck_assert(!standard_problem_create(&problems[1], "diffusion", 12));
    task alone[THREADS], together[THREADS];
    pthread_t threads[THREADS];
    pthread_barrier_t start;
    pthread_barrier_init(&start, NULL, THREADS);
    for (int k = 0; k < THREADS; k++) {
        alone[k] = make_task(&problems[k % 2], k);
        together[k] = make_task(&problems[k % 2], k);
        together[k].start = &start;
        run_in_own_context(&alone[k]);
    }
    for (int k = 0; k < THREADS; k++)
        ck_assert(!pthread_create(&threads[k], NULL, run_in_own_context, &together[k]));
    for (int k = 0; k < THREADS; k++)
        pthread_join(threads[k], NULL);
    for (int k = 0; k < THREADS; k++) {
        ck_assert(alone[k].status == RITZ_OK && together[k].status == RITZ_OK);
        ck_assert_mem_eq(alone[k].x, together[k].x, problems[k % 2].csr.rows * sizeof(double));
    }
    pthread_barrier_destroy(&start);
    standard_problem_destroy(&problems[0]);
    standard_problem_destroy(&problems[1]);
}

static long get_resident_bytes(void)
{
    char line[128] = "", *resident;
    FILE *file = fopen("/proc/self/statm", "r");
    ck_assert(file && fgets(line, sizeof line, file));
    fclose(file);
    strtol(line, &resident, 10);
    return strtol(resident, NULL, 10) * sysconf(_SC_PAGESIZE);
}

/* Every sixteenth cycle has its own context too. */
static bool run_cycles(task *tasks, long count)
{
    bool failed = false;
    for (long k = 0; k < count && !failed; k++) {
        task *t = &tasks[k % 3];
        if (k % 16 == 0)
            run_in_own_context(t);
        failed = t->status || create_solve_destroy(ctx, t);
    }
    return !failed;
}

/* RITZ_CYCLES=10000 makes a long run, which shows a leak of 100 bytes a cycle. */
TEST(repeated_cycles_do_not_leak_memory)
{
    const char *asked = getenv("RITZ_CYCLES");
    long cycles = asked ? strtol(asked, NULL, 10) : 48;
    standard_problem problem;
    ck_assert(!standard_problem_create(&problem, "poisson", 10));
    task tasks[] = {make_task(&problem, 0), make_task(&problem, 1), make_task(&problem, 2)};
    ck_assert(run_cycles(tasks, 48));
    size_t held = ritz_context_describe(ctx).bytes;
    long before = get_resident_bytes();

    ck_assert(run_cycles(tasks, cycles));
    long growth = get_resident_bytes() - before;
    if (asked)
        printf("%ld cycles: the resident size grew by %ld bytes\n", cycles, growth);
    ck_assert_uint_eq(ritz_context_describe(ctx).bytes, held);
#ifndef __SANITIZE_ADDRESS__ /* which holds freed memory back, and looks for leaks itself */
    ck_assert_int_lt(growth, 1 << 20);
#endif
    standard_problem_destroy(&problem);
}
