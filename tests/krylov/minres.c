#include "tests/support/solving.h"

#include <math.h>

static const ritz_solver_options automatic = {0};

static const struct {
    const char *name;
    ritz_precond precond;
} precond_cases[] = {
    {"automatic", RITZ_PRECOND_AUTO},
    {"unpreconditioned", RITZ_PRECOND_NONE},
};

TEST_CASES(a_saddle_point_starts_minres, precond_cases)
{
    for (ritz_type type = RITZ_DOUBLE; type <= RITZ_COMPLEX_FLOAT; type++) {
        ref_matrix A = saddle_point(type);
        ritz_solver_options options = {.precond = test_case->precond};
        solution s = must_solve(&A, ref_vector(A.type, A.rows, 1), options);
        ck_assert_int_eq(s.report.method, RITZ_METHOD_MINRES);
        ck_assert_ptr_nonnull(strstr(s.report.why, "zeros"));
    }
}

TEST_EACH(cg_falls_back_to_minres_on_an_indefinite_system, 4)
{
    ref_matrix A = shifted_grid(variant);
    ritz_dense b = ref_vector(A.type, A.rows, 1);
    solution s = must_solve(&A, b, automatic);
    ck_assert_int_eq(s.report.method, RITZ_METHOD_MINRES);
    ck_assert_ptr_nonnull(strstr(s.report.why, "indefinite"));

    s = solve_once(&A, b, (ritz_solver_options){.method = RITZ_METHOD_CG});
    ASSERT_FAILS(s.status, RITZ_NOT_CONVERGED, "needs MINRES");
    ck_assert_int_eq(s.report.reason, RITZ_REASON_INDEFINITE);
}

TEST(four_distinct_eigenvalues_take_four_iterations)
{
    static const double values[] = {-3, -1, 2, 5};
    ref_matrix A = ref_empty(RITZ_DOUBLE, 40, 40);
    for (int i = 0; i < 40; i++)
        ref_add(&A, i, i, values[i % 4]);
    ritz_solver_options plain = {.precond = RITZ_PRECOND_NONE};
    solution s = must_solve(&A, ref_vector(A.type, 40, 1), plain);
    ck_assert_int_eq(s.report.iterations, 4);
    ck_assert_ptr_nonnull(strstr(s.report.why, "both signs"));
}

static bool record_residual(const ritz_progress *progress, void *user)
{
    *(double *)user = progress->residual;
    return false;
}

TEST_EACH(the_recurrence_follows_the_true_residual, 3)
{
    ref_matrix A = saddle_point(RITZ_COMPLEX_DOUBLE);
    double seen = 0;
    ritz_solver_options options = {.precond = RITZ_PRECOND_JACOBI,
                                   .max_iterations = 10 + 11 * variant,
                                   .monitor = record_residual,
                                   .user = &seen};
    solution s = solve_once(&A, ref_vector(A.type, A.rows, 1), options);
    ASSERT_FAILS(s.status, RITZ_NOT_CONVERGED, "iteration limit");
    ck_assert_double_eq_tol(seen, s.residual, 1e-10);
}

TEST(a_monitor_leaves_the_solution_bitwise_identical)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 700, 1, 1, 0);
    for (int i = 0; i < A.rows; i++)
        ref_add(&A, i, i, -1);
    double seen = 0;
    ritz_dense b = ref_vector(A.type, A.rows, 1);
    ritz_solver_options options = {.method = RITZ_METHOD_MINRES, .precond = RITZ_PRECOND_JACOBI};
    solution unmonitored = must_solve(&A, b, options);
    options.monitor = record_residual, options.user = &seen;
    solution monitored = must_solve(&A, b, options);
    ck_assert_int_gt(monitored.report.iterations, 256);
    ck_assert_mem_eq(unmonitored.x.data, monitored.x.data, A.rows * sizeof(double));
}

static const struct {
    const char *name;
    ritz_type type;
    int row_count, seed;
} random_cases[] = {
    {"double, 2 rows", RITZ_DOUBLE, 2, 1},
    {"float, 25 rows", RITZ_FLOAT, 25, 2},
    {"complex double, 48 rows", RITZ_COMPLEX_DOUBLE, 48, 3},
    {"complex float, 71 rows", RITZ_COMPLEX_FLOAT, 71, 4},
    {"double, 94 rows", RITZ_DOUBLE, 94, 5},
    {"float, 117 rows", RITZ_FLOAT, 117, 6},
    {"complex double, 140 rows", RITZ_COMPLEX_DOUBLE, 140, 7},
    {"complex float, 163 rows", RITZ_COMPLEX_FLOAT, 163, 8},
};

TEST_CASES(random_indefinite_systems_solve, random_cases)
{
    int64_t n = test_case->row_count;
    ref_matrix pattern = ref_random(test_case->type, n, n, 4, test_case->seed);
    ref_matrix A = ref_hermitian(&pattern, true);
    for (int64_t e = 0; e < A.count; e++)
        if (A.entry[e].row == A.entry[e].column && A.entry[e].row % 2)
            A.entry[e].value *= -1;
    ck_assert_int_eq(must_solve(&A, ref_vector(A.type, n, 5), automatic).report.method,
                     RITZ_METHOD_MINRES);
}
