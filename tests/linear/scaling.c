#include "tests/support/solving.h"

#include <math.h>

static const ritz_solver_options automatic = {0};

/* A becomes U A U, for units U that are powers of two up to 2^range; returns x / U. */
static ritz_dense change_units(ref_matrix *A, ritz_dense x, int range)
{
    ritz_dense result = ref_vector(A->type, A->rows, 0);
    int *exponent = allocate_test_memory(A->rows, sizeof *exponent);
    uint64_t seed = 9;
    for (int64_t i = 0; i < A->rows; i++) {
        exponent[i] = (int)ref_random_index(&seed, 2 * range + 1) - range;
        ref_set(result, i, 0, ref_get(x, i, 0) * ldexp(1, -exponent[i]));
    }
    for (int64_t e = 0; e < A->count; e++)
        A->entry[e].value *= ldexp(1, exponent[A->entry[e].row] + exponent[A->entry[e].column]);
    return result;
}

TEST_CASES(no_rows_and_one_row_solve, solver_method_cases)
{
    for (ritz_type type = RITZ_DOUBLE; type <= RITZ_COMPLEX_FLOAT; type++) {
        ritz_solver_options options = {.method = test_case->method};
        ref_matrix A = ref_empty(type, 0, 0);
        ASSERT_OK(solve_once(&A, ref_vector(A.type, 0, 1), options).status);
        A.rows = A.cols = 1;
        ref_add(&A, 0, 0, -4);
        ritz_dense b = ref_vector(A.type, 1, 1);
        ck_assert_double_le(
            cabs(4 * ref_get(must_solve(&A, b, options).x, 0, 0) + ref_get(b, 0, 0)),
            ref_get_rounding_tolerance(A.type));
    }
}

TEST(a_first_curvature_of_zero_is_survived)
{
    ref_matrix A = ref_empty(RITZ_DOUBLE, 3, 3);
    for (int i = 0; i < 3; i++)
        ref_add(&A, i, i, 1);
    ref_add(&A, 0, 1, -1.5);
    ref_add(&A, 1, 0, -1.5);
    ritz_dense b = ref_vector(A.type, 3, 0);
    for (int i = 0; i < 3; i++)
        ref_set(b, i, 0, 1);
    solution s = must_solve(&A, b, automatic);
    ck_assert_double_eq_tol(creal(ref_get(s.x, 0, 0)), -2, 1e-8);
}

static const struct {
    const char *name;
    double stiffness, regularization;
} saddle_point_cases[] = {
    {"soft, zero diagonal", 1e-12, 0},         {"unit, zero diagonal", 1, 0},
    {"stiff, zero diagonal", 1e12, 0},         {"soft, negative diagonal", 1e-12, -1e-10},
    {"unit, negative diagonal", 1, -1e-10},    {"stiff, negative diagonal", 1e12, -1e-10},
    {"soft, positive diagonal", 1e-12, 1e-10}, {"unit, positive diagonal", 1, 1e-10},
    {"stiff, positive diagonal", 1e12, 1e-10},
};

/* The constraints' diagonal is zero, or so small that it says nothing of their size. */
TEST_CASES(a_saddle_point_solves_in_any_units, saddle_point_cases)
{
    ref_matrix A = saddle_point(RITZ_DOUBLE);
    int64_t baseline = must_solve(&A, consistent_rhs(&A, 1), automatic).report.iterations;
    double factor = test_case->stiffness;
    ritz_dense exact = ref_vector(A.type, A.rows, 1);
    for (int64_t e = 0; e < A.count; e++)
        A.entry[e].value *= A.entry[e].row < 72 && A.entry[e].column < 72 ? factor : 1;
    for (int i = 72; i < A.rows; i++) {
        ref_add(&A, i, i, test_case->regularization / factor);
        ref_set(exact, i, 0, factor * ref_get(exact, i, 0));
    }
    solution s = must_solve(&A, product_of(&A, exact), automatic);
    ck_assert_double_le(ref_error(s.x, exact), 1e-5);
    if (fabs(test_case->regularization / factor) <
        factor) /* the constraints have the smaller diagonal */
        ck_assert_int_le(s.report.iterations, 3 * baseline);
}

static const struct {
    const char *name;
    double factor;
} factor_cases[] = {
    {"unit", 1},
    {"large", 0x1p20},
    {"negative", -1},
};

TEST_CASES(dirichlet_rows_may_keep_their_columns, factor_cases)
{
    for (ritz_type type = RITZ_DOUBLE; type <= RITZ_COMPLEX_FLOAT; type++) {
        ref_matrix grid = ref_grid(type, 9, 8, 1, 1);
        scale_matrix_by(&grid, test_case->factor);
        ref_matrix A = with_identity_rows(&grid);
        solution s = must_solve(&A, consistent_rhs(&A, 3), automatic);
        ck_assert_double_le(ref_error(s.x, ref_vector(A.type, A.rows, 3)),
                            is_single(A.type) ? 1e-3 : 1e-7);
    }
}

static const struct {
    const char *name;
    double penalty;
    ritz_type type;
    ritz_precond precond;
} penalty_cases[] = {
    {"double, 1e12, automatic", 1e12, RITZ_DOUBLE, RITZ_PRECOND_AUTO},
    {"double, 1e30, automatic", 1e30, RITZ_DOUBLE, RITZ_PRECOND_AUTO},
    {"double, 1e100, automatic", 1e100, RITZ_DOUBLE, RITZ_PRECOND_AUTO},
    {"double, 1e300, automatic", 1e300, RITZ_DOUBLE, RITZ_PRECOND_AUTO},
    {"float, 1e30, automatic", 1e30, RITZ_FLOAT, RITZ_PRECOND_AUTO},
    {"double, 1e12, Jacobi", 1e12, RITZ_DOUBLE, RITZ_PRECOND_JACOBI},
    {"double, 1e30, Jacobi", 1e30, RITZ_DOUBLE, RITZ_PRECOND_JACOBI},
    {"double, 1e100, Jacobi", 1e100, RITZ_DOUBLE, RITZ_PRECOND_JACOBI},
    {"double, 1e300, Jacobi", 1e300, RITZ_DOUBLE, RITZ_PRECOND_JACOBI},
    {"float, 1e30, Jacobi", 1e30, RITZ_FLOAT, RITZ_PRECOND_JACOBI},
};

TEST_CASES(penalty_rows_keep_the_interior_accurate, penalty_cases)
{
    for (ritz_method method = RITZ_METHOD_AUTO; method <= RITZ_METHOD_MINRES; method++) {
        ref_matrix A = ref_grid(test_case->type, 10, 10, 1, 1);
        for (int i = 0; i < 10; i++)
            ref_add(&A, i, i, test_case->penalty * (1 + i / 7.0));
        ritz_solver_options options = {.method = method, .precond = test_case->precond};
        solution s = must_solve(&A, consistent_rhs(&A, 7), options);
        ck_assert_double_le(ref_error(s.x, ref_vector(A.type, A.rows, 7)),
                            is_single(A.type) ? 1e-3 : 1e-6);
    }
}

static const struct {
    const char *name;
    bool is_indefinite;
    int max_exponent;
} unit_cases[] = {
    {"definite, 2^20", false, 20},
    {"indefinite, 2^20", true, 20},
    {"definite, 2^200", false, 200},
    {"indefinite, 2^200", true, 200},
};

TEST_CASES(mixed_units_keep_every_unknown_accurate, unit_cases)
{
    ref_matrix A =
        test_case->is_indefinite ? shifted_grid(RITZ_DOUBLE) : ref_grid(RITZ_DOUBLE, 9, 8, 1, 1);
    ritz_dense exact = change_units(&A, ref_vector(A.type, A.rows, 1), test_case->max_exponent);
    solution s = must_solve(&A, product_of(&A, exact), automatic);
    for (int64_t i = 0; i < A.rows; i++)
        ck_assert_double_le(cabs(ref_get(s.x, i, 0) / ref_get(exact, i, 0) - 1), 1e-3);
}

static const struct {
    const char *name;
    ritz_type type;
    double factor;
} extreme_cases[] = {
    {"tiny double", RITZ_DOUBLE, 1e-250},
    {"huge double", RITZ_DOUBLE, 1e250},
    {"tiny float", RITZ_FLOAT, 0x1p-100},
    {"huge float", RITZ_FLOAT, 0x1p100},
};

TEST_CASES(minres_accepts_extreme_scales, extreme_cases)
{
    for (ritz_precond precond = RITZ_PRECOND_AUTO; precond <= RITZ_PRECOND_NONE; precond++) {
        ref_matrix A = saddle_point(test_case->type);
        scale_matrix_by(&A, test_case->factor);
        solution s =
            solve_once(&A, consistent_rhs(&A, 1), (ritz_solver_options){.precond = precond});
        ASSERT_OK(s.status);
        ck_assert_double_le(ref_error(s.x, ref_vector(A.type, A.rows, 1)),
                            is_single(A.type) ? 1e-2 : 1e-6);
    }
}

TEST(a_guess_with_a_huge_residual_is_discarded)
{
    ref_matrix M = ref_grid(RITZ_DOUBLE, 8, 8, 1, 1);
    ritz_operator *A = ref_operator(&M, RITZ_UPPER, (ritz_plan){0});
    ritz_dense b = ref_vector(M.type, M.rows, 1), x = ref_vector(M.type, M.rows, 2);
    ref_set(x, 5, 0, 1e200);
    ritz_solver *solver = NULL;
    ASSERT_OK(ritz_solver_create(&solver, A, &(ritz_solver_options){.guess = true}));
    ASSERT_OK(ritz_solve(solver, b, x, NULL));
    ck_assert_double_le(ref_residual(&M, x, b), 1e-8);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
}

TEST(a_solution_that_overflows_is_a_breakdown)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 4, 4, 1, 1);
    scale_matrix_by(&A, 1e-200);
    ritz_dense b = ref_vector(A.type, A.rows, 0);
    ref_set(b, 3, 0, 1e200);
    solution s = solve_once(&A, b, automatic);
    ASSERT_FAILS(s.status, RITZ_NOT_CONVERGED, "overflow");
    ck_assert_double_eq(ref_norm(s.x), 0);
}

TEST(a_method_fallback_survives_every_failed_allocation)
{
    ref_matrix A = shifted_grid(RITZ_DOUBLE);
    solution s = solve_despite_failures(&A, ref_vector(A.type, A.rows, 1), automatic);
    ck_assert_double_le(s.residual, 1e-8);
}
