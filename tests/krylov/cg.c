#include "tests/support/solving.h"

#include "core/loop.h"

#include <math.h>
#include <stdlib.h>

static const ritz_solver_options jacobi = {.precond = RITZ_PRECOND_JACOBI};

static const struct {
    const char *name;
    ritz_format format;
    ritz_precond precond;
} format_cases[] = {
    {"CSR, Jacobi", RITZ_FORMAT_CSR, RITZ_PRECOND_JACOBI},
    {"SELL, Jacobi", RITZ_FORMAT_SLICES, RITZ_PRECOND_JACOBI},
    {"DIA, Jacobi", RITZ_FORMAT_DIAGONALS, RITZ_PRECOND_JACOBI},
    {"row table, Jacobi", RITZ_FORMAT_ROW_TABLE, RITZ_PRECOND_JACOBI},
    {"CSR, unpreconditioned", RITZ_FORMAT_CSR, RITZ_PRECOND_NONE},
    {"SELL, unpreconditioned", RITZ_FORMAT_SLICES, RITZ_PRECOND_NONE},
    {"DIA, unpreconditioned", RITZ_FORMAT_DIAGONALS, RITZ_PRECOND_NONE},
    {"row table, unpreconditioned", RITZ_FORMAT_ROW_TABLE, RITZ_PRECOND_NONE},
};

TEST_CASES(every_type_and_format_solves, format_cases)
{
    for (ritz_type type = RITZ_DOUBLE; type <= RITZ_COMPLEX_FLOAT; type++) {
        ritz_format format = test_case->format;
        ref_matrix M = ref_grid(type, 9, 8, 7, format == RITZ_FORMAT_ROW_TABLE ? 0 : 1);
        ritz_operator *A = ref_operator(&M, RITZ_LOWER, (ritz_plan){.format = format});
        ritz_dense b = ref_vector(type, M.rows, 2), x = ref_on_device(ref_vector(type, M.rows, 3));
        ritz_solver_options options = {.precond = test_case->precond};
        ritz_solver *solver = NULL;
        ASSERT_OK(ritz_solver_create(&solver, A, &options));
        ASSERT_OK(ritz_solve(solver, ref_on_device(b), x, NULL));
        ck_assert_double_le(ref_residual(&M, ref_on_host(x), b), is_single(type) ? 1.05e-4 : 1e-8);
        ritz_solver_destroy(solver);
        ritz_operator_destroy(A);
    }
}

static const struct {
    const char *name;
    ritz_format format;
    int block;
} block_cases[] = {
    {"CSR", RITZ_FORMAT_CSR, 1},
    {"SELL", RITZ_FORMAT_SLICES, 1},
    {"SELL, 3x3 blocks", RITZ_FORMAT_SLICES, 3},
    {"DIA", RITZ_FORMAT_DIAGONALS, 1},
    {"DIA, 2x2 blocks", RITZ_FORMAT_DIAGONALS, 2},
    {"DIA, 3x3 blocks", RITZ_FORMAT_DIAGONALS, 3},
    {"row table", RITZ_FORMAT_ROW_TABLE, 1},
};

/* On a GPU most of these take many thread blocks of the persistent kernel, with each of its SpMVs.
 */
TEST_CASES(iterates_match_the_reference_cg, block_cases)
{
    for (ritz_type type = RITZ_DOUBLE; type <= RITZ_COMPLEX_FLOAT; type++) {
        ritz_format format = test_case->format;
        int block = test_case->block;
        ref_matrix M = ref_grid(type, 13, 11, 7, format != RITZ_FORMAT_ROW_TABLE);
        if (format == RITZ_FORMAT_CSR || block > 1) {
            M = block > 1 ? ref_blocks(&M, block, 0, 2) : ref_power_law(type, 5001, 4000, 2);
            M = ref_hermitian(&M, false);
            for (int64_t i = 0; i < M.rows; i++)
                ref_add(&M, i, i, block > 1 ? 16 : 128);
        }
        ritz_operator *A = ref_operator(&M, RITZ_WHOLE, (ritz_plan){.format = format});
        ritz_dense b = ref_vector(type, M.rows, 2), x = ref_vector(type, M.rows, 0);
        ritz_solver *solver = NULL;
        ASSERT_OK(ritz_solver_create(&solver, A,
                                     &(ritz_solver_options){.tolerance = 1e-30,
                                                            .max_iterations = 4,
                                                            .precond = RITZ_PRECOND_NONE}));
        ASSERT_FAILS(ritz_solve(solver, b, x, NULL), RITZ_NOT_CONVERGED, "after 4 iterations");
        ck_assert_double_le(ref_error(x, run_reference_cg(&M, b, 4)),
                            10 * ref_get_rounding_tolerance(type));
        ritz_solver_destroy(solver);
        ritz_operator_destroy(A);
    }
}

/* On a GPU the new entries refer to rows that a thread block did not keep in shared memory. */
TEST(a_solver_follows_an_update_that_fills_stored_zeros)
{
    ref_matrix full = ref_grid(RITZ_DOUBLE, 30, 20, 5, 1);
    ritz_csr csr = ref_csr(&full, RITZ_WHOLE), with_zeros = ref_csr(&full, RITZ_WHOLE);
    const int32_t *start = csr.row_start, *column = csr.column;
    for (int i = 0; i < csr.rows; i++)
        for (int k = start[i]; k < start[i + 1]; k++)
            ((double *)with_zeros.values)[k] *= abs(column[k] - i) <= 1;
    with_zeros.plan = (ritz_plan){.updatable = true, .format = RITZ_FORMAT_DIAGONALS};
    ritz_dense b = ref_vector(full.type, full.rows, 2), x = ref_vector(full.type, full.rows, 0);
    ritz_operator *A = NULL;
    ritz_solver *solver = NULL;
    ASSERT_OK(ritz_csr_create(&A, ctx, &with_zeros));
    ASSERT_OK(ritz_solver_create(&solver, A, &jacobi));
    ASSERT_OK(ritz_solve(solver, b, x, NULL));
    ASSERT_OK(ritz_operator_update(A, csr.values));
    ASSERT_OK(ritz_solve(solver, b, x, NULL));
    ck_assert_double_le(ref_residual(&full, x, b), 1e-8);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
}

/* Over a whole solve, a beta that is slightly wrong would show as slower convergence. */
TEST_EACH(the_iteration_count_matches_the_reference_cg, 2)
{
    ref_matrix A = ref_grid(variant ? RITZ_COMPLEX_DOUBLE : RITZ_DOUBLE, 45, 40, 1, 3);
    ritz_dense b = ref_vector(A.type, A.rows, 2);
    solution s = must_solve(&A, b, (ritz_solver_options){.precond = RITZ_PRECOND_NONE});
    int fewer = (int)(s.report.iterations * 9 / 10);
    ck_assert_double_gt(ref_residual(&A, run_reference_cg(&A, b, fewer), b), 1e-8);
}

/* On a GPU, this compares the persistent kernel with the recorded loop. */
TEST(the_persistent_kernel_can_be_disabled)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 20, 15, 1, 1);
    ritz_dense b = ref_vector(A.type, A.rows, 2);
    ritz_solver_options options = jacobi;
    options.parameters = "cg.persistent_max_bytes=0";
    ck_assert_double_le(ref_error(must_solve(&A, b, options).x, must_solve(&A, b, jacobi).x), 1e-6);
}

TEST(a_run_continues_past_the_iteration_limit_of_a_launch)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 4500, 1, 1, 0);
    for (int64_t i = 0; i < A.rows; i++)
        ref_add(&A, i, i, -4);
    solution s = must_solve(&A, ref_vector(A.type, A.rows, 5), jacobi);
    ck_assert_int_gt(s.report.iterations, 4096);
}

static const struct {
    const char *name;
    ritz_type type;
    int row_count, seed;
} random_cases[] = {
    {"double, order 1", RITZ_DOUBLE, 1, 1},
    {"float, order 38", RITZ_FLOAT, 38, 2},
    {"complex double, order 75", RITZ_COMPLEX_DOUBLE, 75, 3},
    {"complex float, order 112", RITZ_COMPLEX_FLOAT, 112, 4},
    {"double, order 149", RITZ_DOUBLE, 149, 5},
    {"float, order 186", RITZ_FLOAT, 186, 6},
    {"complex double, order 223", RITZ_COMPLEX_DOUBLE, 223, 7},
    {"complex float, order 260", RITZ_COMPLEX_FLOAT, 260, 8},
    {"double, order 297", RITZ_DOUBLE, 297, 9},
    {"float, order 334", RITZ_FLOAT, 334, 10},
    {"complex double, order 371", RITZ_COMPLEX_DOUBLE, 371, 11},
    {"complex float, order 408", RITZ_COMPLEX_FLOAT, 408, 12},
};

TEST_CASES(random_definite_systems_solve, random_cases)
{
    ref_matrix pattern =
        ref_random(test_case->type, test_case->row_count, test_case->row_count, 4, test_case->seed);
    ref_matrix A = ref_hermitian(&pattern, true);
    must_solve(&A, ref_vector(A.type, A.rows, 5), jacobi);
}

TEST(three_distinct_eigenvalues_take_three_iterations)
{
    ref_matrix A = ref_empty(RITZ_DOUBLE, 30, 30);
    for (int i = 0; i < 30; i++)
        ref_add(&A, i, i, 1 << i % 3);
    ritz_solver_options plain = {.precond = RITZ_PRECOND_NONE};
    solution s = must_solve(&A, ref_vector(A.type, 30, 1), plain);
    ck_assert_int_eq(s.report.iterations, 3);
    ck_assert_double_eq_tol(s.report.condition, 4, 0.05);
}

TEST(the_condition_estimate_matches_the_closed_form)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 12, 12, 12, 0);
    solution s = must_solve(&A, ref_vector(A.type, A.rows, 1), jacobi);
    double exact = pow(tan(M_PI / 26), -2);
    ck_assert_double_eq_tol(s.report.condition, exact, 0.02 * exact);
}

static const struct {
    const char *name;
    double matrix_factor, b_factor;
} scale_cases[] = {
    {"tiny A, tiny b", 1e-250, 1e-250}, {"unit A, tiny b", 1, 1e-150},
    {"huge A, tiny b", 1e150, 1e-150},  {"tiny A, unit b", 1e-150, 1},
    {"unit A, unit b", 1, 1},           {"huge A, unit b", 1e150, 1},
    {"tiny A, huge b", 1e-150, 1e150},  {"unit A, huge b", 1, 1e150},
    {"huge A, huge b", 1e250, 1e250},
};

TEST_CASES(extreme_scales_give_the_scaled_solution, scale_cases)
{
    for (ritz_precond precond = RITZ_PRECOND_NONE; precond <= RITZ_PRECOND_JACOBI; precond++) {
        ritz_solver_options options = {.precond = precond};
        ref_matrix A = ref_grid(RITZ_DOUBLE, 6, 6, 1, 1);
        ritz_dense b = ref_vector(A.type, A.rows, 2);
        solution baseline = must_solve(&A, b, options);
        double matrix_factor = test_case->matrix_factor, b_factor = test_case->b_factor;
        scale_matrix_by(&A, matrix_factor);
        for (int64_t i = 0; i < A.rows; i++)
            ref_set(b, i, 0, b_factor * ref_get(b, i, 0));
        solution s = solve_once(&A, b, options);
        ASSERT_OK(s.status);
        for (int64_t i = 0; i < A.rows; i++)
            ref_set(s.x, i, 0, ref_get(s.x, i, 0) * (matrix_factor / b_factor));
        ck_assert_double_le(ref_error(s.x, baseline.x), 1e-6);
    }
}

TEST(penalty_rows_do_not_hide_the_interior)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 10, 10, 1, 0);
    for (int i = 0; i < 10; i++)
        ref_add(&A, i, i, 1e30);
    solution s = must_solve(&A, consistent_rhs(&A, 7), jacobi);
    ck_assert_double_le(ref_error(s.x, ref_vector(A.type, A.rows, 7)), 1e-6);
}

TEST(a_negative_definite_system_solves)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 8, 8, 1, 1);
    scale_matrix_by(&A, -1);
    ck_assert_int_eq(must_solve(&A, ref_vector(A.type, A.rows, 1), jacobi).report.method,
                     RITZ_METHOD_CG);
}

TEST(each_column_has_its_own_convergence_test)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 8, 8, 1, 1);
    ritz_dense b = ref_dense(A.type, A.rows, 3, RITZ_ROW_MAJOR, 2, 1);
    for (int64_t i = 0; i < A.rows; i++) {
        ref_set(b, i, 1, 0);
        ref_set(b, i, 2, 1e-12 * ref_get(b, i, 0));
    }
    solution s = must_solve(&A, b, jacobi);
    for (int64_t i = 0; i < A.rows; i++) {
        ck_assert(ref_get(s.x, i, 1) == 0);
        ck_assert_double_eq_tol(1e12 * creal(ref_get(s.x, i, 2)), creal(ref_get(s.x, i, 0)), 1e-6);
    }
}

TEST(x_is_a_guess_only_on_request)
{
    ref_matrix M = ref_grid(RITZ_DOUBLE, 8, 8, 1, 1);
    ritz_operator *A = ref_operator(&M, RITZ_UPPER, (ritz_plan){0});
    ritz_dense b = consistent_rhs(&M, 4);
    for (int guess = 0; guess < 2; guess++) {
        ritz_solver *solver = NULL;
        ritz_report report;
        ASSERT_OK(ritz_solver_create(&solver, A, &(ritz_solver_options){.guess = guess}));
        ASSERT_OK(ritz_solve(solver, b, ref_vector(M.type, M.rows, 4), &report));
        ck_assert_int_eq(report.iterations == 0, guess);
        ritz_solver_destroy(solver);
    }
    ritz_operator_destroy(A);
}

TEST(the_iteration_limit_returns_the_best_x)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 12, 12, 12, 0);
    ritz_solver_options options = {.precond = RITZ_PRECOND_JACOBI, .max_iterations = 11};
    solution s = solve_once(&A, ref_vector(A.type, A.rows, 1), options);
    ASSERT_FAILS(s.status, RITZ_NOT_CONVERGED, "iteration limit");
    ck_assert_int_eq(s.report.iterations, 11);
    ck_assert_double_lt(s.residual, 0.5);
    ck_assert_double_eq_tol(s.report.residual, s.residual, 1e-12);
}

TEST(an_unattainable_tolerance_stops_early)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 10, 10, 1, 1);
    ritz_solver_options options = {.precond = RITZ_PRECOND_JACOBI, .tolerance = 1e-30};
    solution s = solve_once(&A, ref_vector(A.type, A.rows, 1), options);
    ASSERT_FAILS(s.status, RITZ_NOT_CONVERGED, "stagnated");
    ck_assert_int_lt(s.report.iterations, 500);
    ck_assert_double_lt(s.residual, 1e-14);
}

TEST(solves_are_bitwise_reproducible)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 20, 20, 20, 1);
    ritz_dense b = ref_vector(A.type, A.rows, 1);
    solution first = must_solve(&A, b, jacobi), second = must_solve(&A, b, jacobi);
    ck_assert_mem_eq(first.x.data, second.x.data, A.rows * sizeof(double));
}

static bool stop_immediately(const ritz_progress *progress, void *user)
{
    int64_t *seen = user;
    ck_assert_int_eq(progress->iterations, ++*seen);
    return true;
}

TEST(the_monitor_sees_each_iteration_and_can_stop)
{
    ref_matrix A = ref_empty(RITZ_DOUBLE, 2000, 2000);
    for (int i = 0; i < A.rows; i++)
        ref_add(&A, i, i, 2);
    for (int i = 1; i < A.rows; i++) {
        ref_add(&A, i, i - 1, -1);
        ref_add(&A, i - 1, i, -1);
    }
    int64_t seen = 0;
    ritz_solver_options options = {
        .precond = RITZ_PRECOND_JACOBI, .monitor = stop_immediately, .user = &seen};
    solution s = solve_once(&A, ref_vector(A.type, A.rows, 1), options);
    ASSERT_FAILS(s.status, RITZ_NOT_CONVERGED, "requested a stop");
    ck_assert_int_eq(s.report.iterations, seen);
}

TEST(bad_systems_are_rejected_by_name)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 4, 4, 1, 0);
    ritz_dense b = ref_vector(A.type, 16, 1);
    ASSERT_FAILS(solve_once(&A, ref_vector(A.type, 15, 1), jacobi).status, RITZ_BAD_INPUT,
                 "16x16, b is 15x1");
    ASSERT_FAILS(solve_once(&A, b, (ritz_solver_options){.tolerance = NAN}).status, RITZ_BAD_INPUT,
                 "tolerance");
    ref_set(b, 5, 0, INFINITY);
    ASSERT_FAILS(solve_once(&A, b, jacobi).status, RITZ_BAD_INPUT, "b is NaN or infinite at row 5");
    ref_add(&A, 2, 3, 0.5);
    ASSERT_FAILS(solve_once(&A, b, jacobi).status, RITZ_BAD_INPUT,
                 "A(2,3) = -0.5, but A(3,2) = -1");
}

TEST(asymmetry_from_rounding_is_accepted)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 6, 6, 1, 0);
    ref_add(&A, 2, 3, 0x1p-50);
    must_solve(&A, ref_vector(A.type, A.rows, 1), jacobi);
}

TEST(a_loop_body_may_not_use_the_host)
{
    rz_loop loop = {0};
    rz_begin_call(ctx);
    rz_loop_begin(ctx, &loop, NULL);
    rz_wait(ctx);
    rz_loop_end(&loop);
    ASSERT_FAILS(ctx->status, RITZ_DEVICE_FAILURE, "loop body");
}
