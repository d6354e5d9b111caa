#include "tests/support/solving.h"

/* An inexact solve, which is not linear in its right-hand side. */
static int solve_inexactly(ritz_dense X, ritz_dense Y, void *stream, void *inner)
{
    (void)stream;
    return ritz_solve(inner, X, Y, NULL);
}

static int multiply_by(ritz_dense X, ritz_dense Y, void *stream, void *A)
{
    (void)stream;
    return ritz_multiply(A, RITZ_PLAIN, (ritz_scalar){1}, X, (ritz_scalar){0}, Y);
}

static ritz_operator *create_callback(const ref_matrix *A, ritz_product *function, void *user)
{
    ritz_operator *op = NULL;
    ritz_callback description = {A->rows,  A->rows,           A->type,
                                 function, .hermitian = true, .user = user};
    ASSERT_OK(ritz_callback_create(&op, ctx, &description));
    return op;
}

static ritz_operator *create_scaled_identity(ritz_type type, int64_t n, double factor)
{
    ref_matrix M = ref_empty(type, n, n);
    for (int64_t i = 0; i < n; i++)
        ref_add(&M, i, i, factor);
    return ref_operator(&M, RITZ_WHOLE, (ritz_plan){0});
}

TEST_CASES(the_exact_inverse_takes_one_iteration, solver_method_cases)
{
    for (ritz_type type = RITZ_DOUBLE; type <= RITZ_COMPLEX_FLOAT; type++) {
        ref_matrix A = ref_empty(type, 20, 20), inverse = ref_empty(A.type, 20, 20);
        for (int i = 0; i < 20; i++) {
            ref_add(&A, i, i, 1 << i);
            ref_add(&inverse, i, i, 1.0 / (1 << i));
        }
        ritz_solver_options options = {.method = test_case->method,
                                       .custom =
                                           ref_operator(&inverse, RITZ_WHOLE, (ritz_plan){0})};
        solution s = must_solve(&A, ref_vector(A.type, 20, 1), options);
        ck_assert_int_eq(s.report.precond, RITZ_PRECOND_CUSTOM);
        ck_assert_int_eq(s.report.iterations, 1);
        ritz_operator_destroy(options.custom);
    }
}

TEST(an_inner_solve_works_with_flexible_cg)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 20, 20, 1, 0);
    ritz_operator *op = ref_operator(&A, RITZ_WHOLE, (ritz_plan){0});
    ritz_solver *inner = NULL;
    ritz_solver_options options = {.tolerance = 0.1, .precond = RITZ_PRECOND_JACOBI};
    ASSERT_OK(ritz_solver_create(&inner, op, &options));
    options = (ritz_solver_options){.custom = create_callback(&A, solve_inexactly, inner), true};
    ck_assert_int_le(must_solve(&A, ref_vector(A.type, A.rows, 1), options).report.iterations, 9);
    ritz_operator_destroy(options.custom);
    ritz_solver_destroy(inner);
    ritz_operator_destroy(op);
}

TEST(a_custom_operator_may_ignore_dirichlet_rows)
{
    ref_matrix grid = ref_grid(RITZ_DOUBLE, 9, 8, 1, 1), A = with_identity_rows(&grid);
    ritz_solver_options options = {.custom = ref_operator(&grid, RITZ_WHOLE, (ritz_plan){0})};
    solution s = must_solve(&A, consistent_rhs(&A, 1), options);
    ck_assert_double_le(ref_error(s.x, ref_vector(A.type, A.rows, 1)), 1e-7);
    ritz_operator_destroy(options.custom);
}

static const struct {
    const char *name;
    ritz_method method;
    ritz_type type;
    int row_count; /* 0 for no operator */
    ritz_status status;
    const char *message;
} invalid_cases[] = {
    {"missing", RITZ_METHOD_AUTO, RITZ_DOUBLE, 0, RITZ_BAD_INPUT, "needs an operator"},
    {"wrong size", RITZ_METHOD_AUTO, RITZ_DOUBLE, 15, RITZ_BAD_INPUT, "15x15, but A is 16x16"},
    {"wrong type", RITZ_METHOD_AUTO, RITZ_FLOAT, 16, RITZ_BAD_INPUT, "is float, but A is double"},
    {"negative, CG", RITZ_METHOD_AUTO, RITZ_DOUBLE, 16, RITZ_NOT_CONVERGED,
     "not positive definite"},
    {"negative, MINRES", RITZ_METHOD_MINRES, RITZ_DOUBLE, 16, RITZ_NOT_CONVERGED,
     "not positive definite"},
};

TEST_CASES(an_invalid_custom_operator_is_reported, invalid_cases)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 4, 4, 1, 0);
    ritz_solver_options options = {.method = test_case->method, .precond = RITZ_PRECOND_CUSTOM};
    if (test_case->row_count)
        options.custom = create_scaled_identity(test_case->type, test_case->row_count, -1);
    ASSERT_FAILS(solve_once(&A, ref_vector(A.type, 16, 1), options).status, test_case->status,
                 test_case->message);
    ritz_operator_destroy(options.custom);
}

TEST(it_survives_every_failed_allocation)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 4, 4, 1, 0);
    ritz_solver_options options = {.custom = create_scaled_identity(A.type, 16, 3)};
    ASSERT_OK(solve_despite_failures(&A, ref_vector(A.type, 16, 1), options).status);
    ritz_operator_destroy(options.custom);
}

static ritz_status solve_through_callback(const ref_matrix *A, ritz_dense b, ritz_precond kind,
                                          ritz_report *report)
{
    ritz_operator *entries = ref_operator(A, RITZ_WHOLE, (ritz_plan){0});
    ritz_operator *op = create_callback(A, multiply_by, entries);
    ritz_solver *solver = NULL;
    ritz_dense x = ref_vector(A->type, A->rows, 0);
    ritz_status status = ritz_solver_create(&solver, op, &(ritz_solver_options){.precond = kind});
    if (!status) {
        status = ritz_solve(solver, b, x, report);
        ck_assert_double_eq_tol(ref_residual(A, x, b), report->residual, 1e-10);
    }
    ritz_solver_destroy(solver);
    ritz_operator_destroy(op);
    ritz_operator_destroy(entries);
    return status;
}

TEST_EACH(a_matrix_that_is_a_callback_takes_chebyshev, 2)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 12, 12, 1, 0);
    scale_matrix_by(&A, variant ? -1e20 : 1e-20);
    ritz_dense b = ref_vector(A.type, A.rows, 1);
    ritz_report plain = {0}, report = {0};
    ASSERT_OK(solve_through_callback(&A, b, RITZ_PRECOND_NONE, &plain));
    ASSERT_OK(solve_through_callback(&A, b, RITZ_PRECOND_CHEBYSHEV, &report));
    ck_assert_int_lt(2 * report.iterations, plain.iterations);
    for (int k = 0; k < 3; k++) {
        ritz_precond need_entries[] = {RITZ_PRECOND_BLOCK_JACOBI, RITZ_PRECOND_IC0,
                                       RITZ_PRECOND_FSAI};
        ASSERT_FAILS(solve_through_callback(&A, b, need_entries[k], &report), RITZ_BAD_INPUT,
                     "entries");
    }
}

TEST_EACH(a_callback_of_unknown_scale_is_found_singular, 2)
{
    ref_matrix A = ref_empty(RITZ_DOUBLE, 36, 36);
    add_free_grid(&A, 0, 6, 6, variant ? 1e20 : 1e-20, 1);
    ritz_dense b = ref_vector(A.type, 36, 0);
    ref_set(b, 3, 0, 1);
    ritz_report report = {0};
    ASSERT_FAILS(solve_through_callback(&A, b, RITZ_PRECOND_AUTO, &report), RITZ_NOT_CONVERGED,
                 "0.167 outside range(A)");
}
