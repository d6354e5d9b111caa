/* Several right-hand sides in one solve. */
#include "tests/support/solving.h"

#include "core/view.h"
#include "solvers/krylov/cg/multi_rhs.h"
#include "solvers/linear/solver.h"

#include <math.h>

enum { COLUMNS = 11 };

typedef struct {
    int64_t iteration_count[COLUMNS], stop_at;
} monitor_state;

static bool count_iterations(const ritz_progress *progress, void *user)
{
    monitor_state *w = user;
    ck_assert_int_eq(progress->iterations, ++w->iteration_count[progress->column]);
    return progress->iterations == w->stop_at;
}

/* Solves, and returns whether any columns shared a run. */
static bool solve_multi_rhs(const ref_matrix *A, ritz_dense b, ritz_solver_options options,
                            solution *s)
{
    ritz_operator *op = ref_operator(A, RITZ_WHOLE, (ritz_plan){.format = RITZ_FORMAT_CSR});
    ritz_solver *solver;
    ASSERT_OK(ritz_solver_create(&solver, op, &options));
    s->status = ritz_solve(solver, b, s->x, &s->report);
    bool used_multi_rhs = solver->method == RITZ_METHOD_CG &&
                          ((rz_cg_state *)solver->workspace->method_state)->multi_rhs;
    ritz_solver_destroy(solver);
    ritz_operator_destroy(op);
    return used_multi_rhs;
}

static solution allocate_solution(ritz_dense b)
{
    return (solution){.x = ref_dense(b.type, b.rows, b.cols, b.order, 1, 7)};
}

static double compute_residual(const ref_matrix *A, ritz_dense x, ritz_dense b, int column)
{
    return ref_residual(A, rz_get_column(x, column), rz_get_column(b, column));
}

/* Column 1 is zero, 2 is tiny, 3 is huge, and 4 repeats column 0. */
static ritz_dense create_scaled_columns(const ref_matrix *A, ritz_order order)
{
    ritz_dense b = ref_dense(A->type, A->rows, COLUMNS, order, 2, 1);
    double huge = is_single(A->type) ? 0x1p100 : 0x1p900, factor[] = {1, 0, 1 / huge, huge, 1};
    for (int64_t i = 0; i < A->rows; i++)
        for (int j = 1; j < 5; j++)
            ref_set(b, i, j, factor[j] * ref_get(b, i, j == 4 ? 0 : j));
    return b;
}

static const struct {
    const char *name;
    ritz_precond precond;
    ritz_type type;
    ritz_order order;
    int grid_depth;
    bool has_dirichlet_rows;
} column_cases[] = {
    {"AMG, double", RITZ_PRECOND_AMG, RITZ_DOUBLE, RITZ_COLUMN_MAJOR, 6, false},
    {"AMG, float", RITZ_PRECOND_AMG, RITZ_FLOAT, RITZ_ROW_MAJOR, 6, true},
    {"AMG, complex double", RITZ_PRECOND_AMG, RITZ_COMPLEX_DOUBLE, RITZ_COLUMN_MAJOR, 2, false},
    {"AMG, complex float", RITZ_PRECOND_AMG, RITZ_COMPLEX_FLOAT, RITZ_ROW_MAJOR, 6, false},
    {"Jacobi, double", RITZ_PRECOND_JACOBI, RITZ_DOUBLE, RITZ_COLUMN_MAJOR, 6, true},
    {"Jacobi, float", RITZ_PRECOND_JACOBI, RITZ_FLOAT, RITZ_ROW_MAJOR, 6, false},
    {"Jacobi, complex double", RITZ_PRECOND_JACOBI, RITZ_COMPLEX_DOUBLE, RITZ_COLUMN_MAJOR, 6,
     false},
    {"Jacobi, complex float", RITZ_PRECOND_JACOBI, RITZ_COMPLEX_FLOAT, RITZ_ROW_MAJOR, 6, true},
    {"auto, double", RITZ_PRECOND_AUTO, RITZ_DOUBLE, RITZ_COLUMN_MAJOR, 6, false},
    {"auto, float", RITZ_PRECOND_AUTO, RITZ_FLOAT, RITZ_ROW_MAJOR, 6, false},
    {"auto, complex double", RITZ_PRECOND_AUTO, RITZ_COMPLEX_DOUBLE, RITZ_COLUMN_MAJOR, 6, true},
    {"auto, complex float", RITZ_PRECOND_AUTO, RITZ_COMPLEX_FLOAT, RITZ_ROW_MAJOR, 6, false},
};

TEST_CASES(each_column_takes_its_single_rhs_iteration_count, column_cases)
{
    ref_matrix A = ref_grid(test_case->type, 8, 7, test_case->grid_depth, 1);
    if (test_case->has_dirichlet_rows)
        A = with_identity_rows(&A);
    ritz_dense b = create_scaled_columns(&A, test_case->order);
    monitor_state w = {0};
    ritz_solver_options options = {.precond = test_case->precond}, monitored = options;
    monitored.monitor = count_iterations;
    monitored.user = &w;
    solution s = allocate_solution(b);
    ck_assert(solve_multi_rhs(&A, b, monitored, &s));
    ASSERT_OK(s.status);
    for (int j = 0; j < COLUMNS; j++)
        ck_assert_double_le(compute_residual(&A, s.x, b, j),
                            is_single(A.type) ? 1.05e-4 : 1.001e-8);
    ck_assert_double_eq(ref_norm(rz_get_column(s.x, 1)), 0);
    for (int j = 2; j < COLUMNS; j += 4) {
        solution single_rhs = must_solve(&A, rz_get_column(b, j), options);
        ck_assert_double_eq_tol(w.iteration_count[j], single_rhs.report.iterations, 1.5);
    }
}

TEST(columns_start_from_their_guesses)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 8, 7, 6, 1);
    ritz_dense b = ref_dense(A.type, A.rows, 3, RITZ_COLUMN_MAJOR, 0, 1);
    monitor_state w = {0};
    solution s = allocate_solution(b);
    solve_multi_rhs(&A, b, (ritz_solver_options){.precond = RITZ_PRECOND_AMG}, &s);
    int64_t from_zero = s.report.iterations;
    ck_assert_double_gt(s.report.condition, 1);
    ref_set(s.x, 5, 0, ref_get(s.x, 5, 0) + 1e-5);
    ref_set(s.x, 5, 2, 100);
    ritz_solver_options options = {
        .precond = RITZ_PRECOND_AMG, .guess = true, .monitor = count_iterations, .user = &w};
    ck_assert(solve_multi_rhs(&A, b, options, &s));
    ASSERT_OK(s.status);
    ck_assert_double_le(ref_residual(&A, s.x, b), 1e-8);
    ck_assert(w.iteration_count[0] < from_zero && w.iteration_count[1] == 0);
}

TEST(a_column_that_fails_in_a_multi_rhs_run_is_solved_separately)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 6, 5, 4, 0);
    for (int64_t i = 0; i < A.rows; i++)
        ref_add(&A, i, i, -2.125);
    ritz_dense b = ref_dense(A.type, A.rows, 3, RITZ_COLUMN_MAJOR, 0, 1);
    solution s = allocate_solution(b);
    solve_multi_rhs(&A, b, (ritz_solver_options){.precond = RITZ_PRECOND_JACOBI}, &s);
    ASSERT_OK(s.status);
    ck_assert_int_eq(s.report.method, RITZ_METHOD_MINRES);
    ck_assert_double_le(ref_residual(&A, s.x, b), 1e-8);

    A = ref_empty(RITZ_DOUBLE, 168, 168);
    add_free_grid(&A, 0, 14, 12, 1, 1);
    b = ref_dense(A.type, A.rows, 2, RITZ_COLUMN_MAJOR, 0, 1);
    memcpy(b.data, consistent_rhs(&A, 2).data, A.rows * sizeof(double));
    s = allocate_solution(b);
    solve_multi_rhs(&A, b, (ritz_solver_options){.precond = RITZ_PRECOND_AMG}, &s);
    ASSERT_FAILS(s.status, RITZ_NOT_CONVERGED, "column 1 did not converge: the matrix is singular");
    ck_assert_double_le(compute_residual(&A, s.x, b, 0), 1e-8);
}

TEST(a_multi_rhs_run_obeys_the_limit_and_the_monitor)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 8, 7, 6, 1);
    ritz_dense b = ref_dense(A.type, A.rows, COLUMNS, RITZ_COLUMN_MAJOR, 0, 1);
    solution s = allocate_solution(b);
    ritz_solver_options options = {.max_iterations = 9, .precond = RITZ_PRECOND_JACOBI};
    solve_multi_rhs(&A, b, options, &s);
    ASSERT_FAILS(s.status, RITZ_NOT_CONVERGED, "iteration limit");
    ck_assert_int_eq(s.report.iterations, 9);
    ck_assert_double_le(ref_residual(&A, s.x, b), 0.1);

    monitor_state w = {.stop_at = 2};
    options = (ritz_solver_options){1e-15, .precond = RITZ_PRECOND_JACOBI,
                                    .monitor = count_iterations, .user = &w};
    solve_multi_rhs(&A, b, options, &s);
    ASSERT_FAILS(s.status, RITZ_NOT_CONVERGED, "requested a stop");
    ck_assert_double_le(compute_residual(&A, s.x, b, 7), 0.1);
    ck_assert_double_eq(ref_norm(rz_get_column(s.x, 8)), 0);

    ref_set(b, 4, 2, NAN);
    solve_multi_rhs(&A, b, (ritz_solver_options){.precond = RITZ_PRECOND_AMG}, &s);
    ASSERT_FAILS(s.status, RITZ_BAD_INPUT, "row 4, column 2");
}

/* Each iteration lowers the error in A's norm, although the residual has risen above b. */
TEST_EACH(a_run_at_the_iteration_limit_keeps_its_iterate, 2)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 30, 30, 1, 0);
    ritz_dense b = ref_dense(A.type, A.rows, 1 + variant, RITZ_COLUMN_MAJOR, 0, 1);
    for (int64_t e = 0; e < b.rows * b.cols; e++)
        ref_set(b, e % b.rows, e / b.rows, 1);
    solution s = allocate_solution(b);
    ritz_solver_options options = {.max_iterations = 3, .precond = RITZ_PRECOND_NONE};
    ck_assert(solve_multi_rhs(&A, b, options, &s) == variant);
    ASSERT_FAILS(s.status, RITZ_NOT_CONVERGED, "iteration limit");
    ritz_dense expected = run_reference_cg(&A, rz_get_column(b, 0), 3);
    ck_assert_double_le(ref_error(rz_get_column(s.x, b.cols - 1), expected), 1e-12);
    ck_assert_double_eq_tol(s.report.residual, compute_residual(&A, s.x, b, 0), 1e-12);
    ck_assert_double_gt(s.report.residual, 1);
}

TEST(columns_are_solved_whichever_allocation_fails)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 13, 10, 1, 1);
    ritz_dense b = ref_dense(A.type, A.rows, 2, RITZ_COLUMN_MAJOR, 0, 1),
               x = allocate_solution(b).x;
    ritz_operator *op = ref_operator(&A, RITZ_WHOLE, (ritz_plan){0});
    ritz_solver *solver;
    ASSERT_OK(ritz_solver_create(&solver, op, &(ritz_solver_options){.precond = RITZ_PRECOND_AMG}));
    for (int64_t failing_allocation = 1; !ctx->allocations_until_failure; failing_allocation++) {
        rz_destroy_multi_rhs_cg(solver->workspace);
        ctx->allocations_until_failure = failing_allocation;
        ritz_status status = ritz_solve(solver, b, x, NULL);
        ck_assert(status == RITZ_OUT_OF_MEMORY || ref_residual(&A, x, b) <= 1e-8);
    }
    ctx->allocations_until_failure = 0;
    ritz_solver_destroy(solver);
    ritz_operator_destroy(op);
}
