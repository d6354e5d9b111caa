#include "tests/support/solving.h"

#include <math.h>
#include <stdio.h>

/* Free grids of 6 x 5 nodes side by side. Constants on each span the null space. */
enum { NODES = 30 };

static ref_matrix create_components(ritz_type type, int count)
{
    ref_matrix A = ref_empty(type, (int64_t)count * NODES, (int64_t)count * NODES);
    for (int k = 0; k < count; k++)
        add_free_grid(&A, k * NODES, 6, 5, 1 << k % 5, k + 1);
    return A;
}

/* A copy less the mean of each run of `length` elements. */
static ritz_dense subtract_means(ritz_dense v, int64_t length)
{
    ritz_dense result = ref_vector(v.type, v.rows, 0);
    for (int64_t first = 0; first < v.rows; first += length) {
        ref_number mean = 0;
        for (int64_t i = first; i < first + length; i++)
            mean += ref_get(v, i, 0) / (double)length;
        for (int64_t i = first; i < first + length; i++)
            ref_set(result, i, 0, ref_get(v, i, 0) - mean);
    }
    return result;
}

static ritz_dense add_constant(ritz_dense v, double constant)
{
    ritz_dense result = ref_vector(v.type, v.rows, 0);
    for (int64_t i = 0; i < v.rows; i++)
        ref_set(result, i, 0, ref_get(v, i, 0) + constant);
    return result;
}

static void assert_inconsistent(solution s, double inconsistency, double accuracy)
{
    ASSERT_FAILS(s.status, RITZ_NOT_CONVERGED, "inconsistent");
    ck_assert_int_eq(s.report.reason, RITZ_REASON_INCONSISTENT);
    ck_assert_double_eq_tol(s.residual, inconsistency, accuracy * inconsistency);
    ck_assert_double_eq_tol(s.report.residual, inconsistency, accuracy * inconsistency);
}

TEST_CASES(a_consistent_system_solves, solver_method_cases)
{
    for (ritz_type type = RITZ_DOUBLE; type <= RITZ_COMPLEX_FLOAT; type++) {
        ref_matrix A = create_components(type, 3);
        solution s = must_solve(&A, consistent_rhs(&A, 2),
                                (ritz_solver_options){.method = test_case->method});
        ritz_dense exact = subtract_means(ref_vector(A.type, A.rows, 2), NODES);
        ck_assert_double_le(ref_error(subtract_means(s.x, NODES), exact),
                            is_single(A.type) ? 1e-2 : 1e-6);
    }
}

static const struct {
    const char *name;
    double offset;
} offset_cases[] = {
    {"small offset", 0.01},
    {"unit offset", 1},
    {"large offset", 100},
};

/* As in any least-squares problem, the error that rounding leaves in x grows with the residual. */
TEST_CASES(an_inconsistent_system_gets_the_least_squares_solution, offset_cases)
{
    for (ritz_method method = RITZ_METHOD_AUTO; method <= RITZ_METHOD_MINRES; method++)
        for (ritz_type type = RITZ_DOUBLE; type <= RITZ_COMPLEX_FLOAT; type++) {
            ref_matrix A = ref_empty(type, 180, 180);
            add_free_grid(&A, 0, 15, 12, 1, 1);
            ritz_dense consistent_b = consistent_rhs(&A, 2);
            double offset = test_case->offset;
            ritz_dense b = add_constant(consistent_b, offset);
            solution s = solve_once(&A, b, (ritz_solver_options){.method = method});
            double inconsistency = ref_error(consistent_b, b);
            assert_inconsistent(s, inconsistency, 1e-3);
            char message[32];
            snprintf(message, sizeof message, "relative norm %.3g outside", inconsistency);
            ASSERT_FAILS(s.status, RITZ_NOT_CONVERGED, message);
            ritz_dense exact = subtract_means(ref_vector(A.type, A.rows, 2), A.rows);
            ck_assert_double_le(ref_error(s.x, exact),
                                is_single(A.type) ? 1e-2 + 1e-3 * offset : 1e-6);
        }
}

TEST_EACH(the_inconsistency_is_compared_with_the_tolerance, 2)
{
    ref_matrix A = create_components(RITZ_DOUBLE, 1);
    ritz_dense consistent_b = consistent_rhs(&A, 2);
    double inconsistency = variant ? 3e-8 : 7e-9;
    ritz_dense b = add_constant(consistent_b, inconsistency * ref_norm(consistent_b) / sqrt(NODES));
    if (variant)
        assert_inconsistent(solve_once(&A, b, (ritz_solver_options){0}), inconsistency, 0.1);
    else
        must_solve(&A, b, (ritz_solver_options){0});
}

static const struct {
    const char *name;
    double weight;
    ritz_precond precond;
} null_rhs_cases[] = {
    {"exact row sums, unpreconditioned", 1, RITZ_PRECOND_NONE},
    {"exact row sums, Jacobi", 1, RITZ_PRECOND_JACOBI},
    {"rounded row sums, unpreconditioned", 0.3, RITZ_PRECOND_NONE},
    {"rounded row sums, Jacobi", 0.3, RITZ_PRECOND_JACOBI},
};

TEST_CASES(a_null_vector_for_b_gives_zero, null_rhs_cases)
{
    for (ritz_method method = RITZ_METHOD_AUTO; method <= RITZ_METHOD_MINRES; method++) {
        ref_matrix A = ref_empty(RITZ_DOUBLE, 64, 64);
        add_free_grid(&A, 0, 8, 8, test_case->weight, 1);
        ritz_solver_options options = {.method = method, .precond = test_case->precond};
        solution s = solve_once(&A, add_constant(ref_vector(A.type, 64, 0), 1), options);
        assert_inconsistent(s, 1, 1e-9);
        ck_assert_double_le(ref_norm(s.x), 1e-9);
    }
}

TEST_EACH(each_component_adds_to_the_inconsistency, 2)
{
    ref_matrix A = create_components(RITZ_DOUBLE, variant ? 40 : 4);
    ritz_dense b = ref_vector(A.type, A.rows, 2);
    solution s = solve_once(&A, b, (ritz_solver_options){0});
    assert_inconsistent(s, ref_error(subtract_means(b, NODES), b), 1e-6);
    ck_assert_double_le(ref_error(product_of(&A, s.x), subtract_means(b, NODES)), 1e-7);
    ck_assert_double_le(ref_norm(s.x), 1.5 * ref_norm(subtract_means(s.x, NODES)));
}

/* With unlike stiffnesses, b needs a null vector for almost every component. */
TEST_EACH(the_null_vector_count_is_not_limited, 2)
{
    enum { COMPONENT_COUNT = 48 };
    ref_matrix A = ref_empty(RITZ_DOUBLE, COMPONENT_COUNT * NODES, COMPONENT_COUNT * NODES);
    for (int k = 0; k < COMPONENT_COUNT; k++)
        add_free_grid(&A, k * NODES, 6, 5, ldexp(1 + k % 4 / 4.0, k / (variant ? 2 : 4)), k + 1);
    ritz_dense b = ref_vector(A.type, A.rows, 2);
    solution s = solve_once(&A, b, (ritz_solver_options){0});
    assert_inconsistent(s, ref_error(subtract_means(b, NODES), b), 1e-6);
    ck_assert_double_le(ref_error(product_of(&A, s.x), subtract_means(b, NODES)), 1e-7);
}

TEST_EACH(the_scale_does_not_decide_what_is_singular, 2)
{
    ref_matrix A = create_components(RITZ_DOUBLE, 1);
    scale_matrix_by(&A, variant ? 1e200 : 1e-200);
    ritz_dense b = ref_vector(A.type, A.rows, 2);
    assert_inconsistent(solve_once(&A, b, (ritz_solver_options){0}),
                        ref_error(subtract_means(b, NODES), b), 1e-6);
}

TEST(a_singular_indefinite_system_is_reported_too)
{
    ref_matrix A = ref_empty(RITZ_DOUBLE, 60, 60);
    add_free_grid(&A, 0, 6, 5, 1, 1);
    add_free_grid(&A, NODES, 6, 5, -2, 2);
    ritz_dense b = ref_vector(A.type, A.rows, 2);
    assert_inconsistent(solve_once(&A, b, (ritz_solver_options){0}),
                        ref_error(subtract_means(b, NODES), b), 1e-6);
}

/* One weak spring to the ground leaves an eigenvalue of 3e-10 to 3e-13. The rounding
 * errors of MINRES grow with the square of the condition number, so it may come no nearer. */
TEST_CASES(an_ill_conditioned_system_is_not_inconsistent, solver_method_cases)
{
    for (int exponent = 10; exponent <= 13; exponent++) {
        ref_matrix A = create_components(RITZ_DOUBLE, 1);
        ref_add(&A, 0, 0, 100 * pow(0.1, exponent));
        ritz_dense b = ref_vector(A.type, A.rows, 2);
        solution s = solve_once(
            &A, b, (ritz_solver_options){.method = test_case->method, .tolerance = 1e-12});
        ASSERT_FAILS(s.status, RITZ_NOT_CONVERGED, "stagnated");
        ck_assert_double_le(s.residual, s.report.method == RITZ_METHOD_CG ? 1e-3 : 1);
        ck_assert_int_le(s.report.iterations, 2000);
    }
}

TEST_CASES(a_tiny_eigenvalue_is_solved_for, solver_method_cases)
{
    ref_matrix A = ref_empty(RITZ_DOUBLE, 20, 20);
    for (int i = 0; i < 20; i++)
        ref_add(&A, i, i, i ? i : 1e-14);
    must_solve(&A, ref_vector(A.type, 20, 1),
               (ritz_solver_options){.method = test_case->method, .precond = RITZ_PRECOND_NONE});
}

static const struct {
    const char *name;
    bool is_consistent;
} consistency_cases[] = {
    {"consistent", true},
    {"inconsistent", false},
};

TEST_CASES(empty_rows_give_zero, consistency_cases)
{
    for (ritz_type type = RITZ_DOUBLE; type <= RITZ_COMPLEX_FLOAT; type++) {
        ref_matrix A = ref_grid(type, 6, 5, 1, 1);
        A.rows = A.cols = NODES + 3;
        ritz_dense consistent_b = consistent_rhs(&A, 2), b = add_constant(consistent_b, 0);
        ritz_dense exact = ref_vector(A.type, A.rows, 2);
        for (int i = NODES; i < A.rows; i++) {
            ref_set(b, i, 0, test_case->is_consistent ? 0 : i - 32);
            ref_set(exact, i, 0, 0);
        }
        solution s = solve_once(&A, b, (ritz_solver_options){0});
        if (test_case->is_consistent)
            ASSERT_OK(s.status);
        else
            assert_inconsistent(s, ref_error(consistent_b, b), 1e-4);
        ck_assert_double_le(ref_error(s.x, exact), is_single(A.type) ? 1e-3 : 1e-7);
        ck_assert(ref_get(s.x, NODES + 2, 0) == 0);
    }
}

TEST_CASES(the_zero_matrix_is_inconsistent_for_nonzero_b, solver_method_cases)
{
    for (int row_count = 1; row_count <= 7; row_count += 6) {
        ref_matrix A = ref_empty(RITZ_DOUBLE, row_count, row_count);
        ritz_solver_options options = {.method = test_case->method};
        solution s = solve_once(&A, ref_vector(A.type, A.rows, 1), options);
        assert_inconsistent(s, 1, 1e-12);
        ck_assert_double_eq(ref_norm(s.x), 0);
        ck_assert_double_eq(ref_norm(must_solve(&A, ref_vector(A.type, A.rows, 0), options).x), 0);
    }
}

/* The last row is an identity row, and its column has an entry in the first row. */
TEST(an_identity_row_can_make_a_system_inconsistent)
{
    ref_matrix A = create_components(RITZ_DOUBLE, 1);
    A.rows = A.cols = NODES + 1;
    ref_add(&A, NODES, NODES, 1);
    ref_add(&A, 0, NODES, 3);
    ritz_dense b = ref_vector(A.type, A.rows, 0);
    ref_set(b, NODES, 0, 1);
    assert_inconsistent(solve_once(&A, b, (ritz_solver_options){0}), 3 / sqrt(NODES), 1e-6);
}

/* Three columns that are neither orthogonal nor independent span the null space of two components.
 */
TEST_EACH(a_given_null_space_is_projected_out, 4)
{
    ref_matrix A = create_components(variant, 2);
    ritz_dense space = ref_dense(A.type, A.rows, 3, RITZ_ROW_MAJOR, 1, 0);
    ref_number phase = variant < 2 ? 1 : I;
    for (int i = 0; i < A.rows; i++) {
        ref_set(space, i, 0, 1e10 * phase);
        ref_set(space, i, 1, -2);
        ref_set(space, i, 2, i < NODES);
    }
    ritz_dense b = ref_vector(A.type, A.rows, 2);
    ritz_solver_options options = {.null_space = space};
    solution s = solve_once(&A, b, options);
    ASSERT_OK(s.status);
    double residual = ref_residual(&A, s.x, subtract_means(b, NODES)),
           rounding = ref_get_rounding_tolerance(A.type);
    ck_assert_double_le(residual, is_single(A.type) ? 1.05e-4 : 1e-8);
    ck_assert_double_eq_tol(s.report.residual, residual, 10 * rounding);
    ck_assert_double_le(ref_error(s.x, subtract_means(s.x, NODES)), rounding);

    s = solve_once(&A, add_constant(ref_vector(A.type, A.rows, 0), 1), options);
    ASSERT_OK(s.status);
    ck_assert_double_eq(ref_norm(s.x), 0);
}

TEST(a_bad_null_space_is_rejected)
{
    ref_matrix A = create_components(RITZ_DOUBLE, 1);
    ritz_dense b = ref_vector(A.type, NODES, 2);
    ritz_solver_options options = {.null_space = ref_vector(A.type, NODES - 1, 1)};
    ASSERT_FAILS(solve_once(&A, b, options).status, RITZ_BAD_INPUT, "29x1, but needs 30 rows");
    options.null_space = ref_vector(A.type, NODES, 1);
    ASSERT_FAILS(solve_once(&A, b, options).status, RITZ_BAD_INPUT, "not in A's null space");
    ref_set(options.null_space, 3, 0, NAN);
    ASSERT_FAILS(solve_once(&A, b, options).status, RITZ_BAD_INPUT, "NaN");
}

TEST(an_inconsistent_solve_survives_every_failed_allocation)
{
    ref_matrix A = create_components(RITZ_DOUBLE, 2);
    ritz_dense space = ref_vector(A.type, A.rows, 0);
    for (int i = 0; i < NODES; i++)
        ref_set(space, i, 0, 1);
    solution s = solve_despite_failures(&A, ref_vector(A.type, A.rows, 2),
                                        (ritz_solver_options){.null_space = space});
    ck_assert_int_eq(s.report.reason, RITZ_REASON_INCONSISTENT);
}
