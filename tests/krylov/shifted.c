#include "tests/support/solving.h"

#include "core/view.h"

#include <math.h>

enum { MAX_SHIFTS = 8 };

typedef struct {
    ritz_status status;
    ritz_dense x;
    ritz_outcome outcome[MAX_SHIFTS];
    double residual[MAX_SHIFTS]; /* by the reference */
} shifted_solutions;

static double compute_residual(const ref_matrix *A, double shift, ritz_dense x, ritz_dense b)
{
    return ref_error(ref_multiply(A, RITZ_PLAIN, 1, x, shift, x), b);
}

static shifted_solutions solve_shifts(const ref_matrix *A, const double *shifts, int count,
                                      ritz_dense b, ritz_shifted_options options,
                                      ritz_format format)
{
    shifted_solutions a = {.x = ref_dense(A->type, A->rows, count, count % 2, 1, 3)};
    int64_t timer = ctx->allocations_until_failure;
    ctx->allocations_until_failure = 0;
    ritz_operator *op = ref_operator(A, RITZ_WHOLE, (ritz_plan){.format = format});
    ctx->allocations_until_failure = timer;
    ritz_shifted *solver;
    a.status = ritz_shifted_create(&solver, op, &options);
    if (!a.status)
        a.status = ritz_shifted_solve(solver, shifts, b, a.x, a.outcome);
    ritz_shifted_destroy(solver);
    ritz_operator_destroy(op);
    for (int k = 0; k < count && a.status <= RITZ_NOT_CONVERGED; k++) {
        a.residual[k] = compute_residual(A, shifts[k], rz_get_column(a.x, k), b);
        ck_assert_double_eq_tol(a.outcome[k].residual, a.residual[k],
                                is_single(A->type) ? 2e-5 : 1e-11);
    }
    return a;
}

static shifted_solutions must_solve_all(const ref_matrix *A, const double *shifts, int count,
                                        ritz_dense b, ritz_format format)
{
    shifted_solutions a = solve_shifts(A, shifts, count, b, (ritz_shifted_options){0}, format);
    ASSERT_OK(a.status);
    for (int k = 0; k < count; k++)
        ck_assert_double_le(a.residual[k], is_single(A->type) ? 1.05e-4 : 1.001e-8);
    return a;
}

static const struct {
    const char *name;
    ritz_type type;
    ritz_format format;
} format_cases[] = {
    {"double", RITZ_DOUBLE, RITZ_FORMAT_AUTO},
    {"float", RITZ_FLOAT, RITZ_FORMAT_AUTO},
    {"complex double", RITZ_COMPLEX_DOUBLE, RITZ_FORMAT_AUTO},
    {"complex float", RITZ_COMPLEX_FLOAT, RITZ_FORMAT_AUTO},
    {"double, tiles", RITZ_DOUBLE, RITZ_FORMAT_TILES},
};

TEST_CASES(each_shift_takes_its_single_shift_iteration_count, format_cases)
{
    double shifts[] = {0.5, 0, 1e3, 0.01, 0.5, -0.01, 4, 1e9};
    ritz_format format = test_case->format;
    ref_matrix A = ref_grid(test_case->type, 19, 17, 1, 1);
    ritz_dense b = ref_vector(A.type, A.rows, 1);
    shifted_solutions all = must_solve_all(&A, shifts, 8, b, format);
    for (int k = 0; k < 8; k++) {
        shifted_solutions single_shift = must_solve_all(&A, &shifts[k], 1, b, format);
        ck_assert_double_eq_tol(all.outcome[k].iterations, single_shift.outcome[0].iterations, 3);
    }
}

static const struct {
    const char *name;
    int matrix_mantissa, matrix_power, b_mantissa, b_power; /* a factor is mantissa huge^power */
} scale_cases[] = {
    {"huge A and b", 1, 1, 1, 1}, {"tiny A and b", 1, -1, 1, -1}, {"huge b", 1, 0, 1, 1},
    {"huge A", 1, 1, 1, 0},       {"negative A", -1, 0, 1, 0},    {"zero b", 1, 0, 0, 0},
};

TEST_CASES(shifts_are_solved_at_any_scale, scale_cases)
{
    for (ritz_type type = RITZ_DOUBLE; type <= RITZ_FLOAT; type++) {
        int exponent = is_single(type) ? 90 : 900;
        double matrix_factor =
            ldexp(test_case->matrix_mantissa, test_case->matrix_power * exponent);
        double b_factor = ldexp(test_case->b_mantissa, test_case->b_power * exponent);
        double shifts[] = {matrix_factor, 0, 0.125 * matrix_factor};
        ref_matrix A = ref_grid(type, 7, 6, 1, 1);
        scale_matrix_by(&A, matrix_factor);
        ritz_dense b = ref_vector(A.type, A.rows, 1);
        for (int64_t i = 0; i < A.rows; i++)
            ref_set(b, i, 0, b_factor * ref_get(b, i, 0));
        must_solve_all(&A, shifts, 3, b, RITZ_FORMAT_AUTO);
    }
}

static const struct {
    const char *name;
    double shift;
    ritz_reason reason;
} seed_cases[] = {
    {"indefinite", -1.25, RITZ_REASON_INDEFINITE},
    {"singular", 0, RITZ_REASON_INCONSISTENT},
};

TEST_CASES(a_seed_breakdown_does_not_affect_the_other_shifts, seed_cases)
{
    double shifts[] = {2, test_case->shift, 0.001};
    ref_matrix A = ref_empty(RITZ_DOUBLE, 72, 72);
    add_free_grid(&A, 0, 9, 8, 1, 1);
    shifted_solutions a =
        solve_shifts(&A, shifts, 3, ref_vector(A.type, A.rows, 1), (ritz_shifted_options){0}, 0);
    ASSERT_FAILS(a.status, RITZ_NOT_CONVERGED, "1 of 3 shifts did not converge");
    ck_assert_int_eq(a.outcome[1].reason, test_case->reason);
    ck_assert_double_le(fmax(a.residual[0], a.residual[2]), 1e-8);
}

TEST(a_shift_that_drifts_is_finished_or_reported)
{
    double shifts[] = {0, 0.01, 1};
    ref_matrix A = ref_grid(RITZ_DOUBLE, 30, 20, 1, 1);
    ritz_dense b = ref_vector(A.type, A.rows, 1);
    shifted_solutions a = solve_shifts(&A, shifts, 3, b, (ritz_shifted_options){2e-15}, 0);
    ASSERT_OK(a.status);
    a = solve_shifts(&A, shifts, 3, b, (ritz_shifted_options){1e-30}, 0);
    ASSERT_FAILS(a.status, RITZ_NOT_CONVERGED, "stagnated");
    ck_assert_double_le(a.residual[0], 1e-14);
    for (int limit = 7; limit <= 9; limit++) {
        a = solve_shifts(&A, shifts, 3, b, (ritz_shifted_options){.max_iterations = limit}, 0);
        ASSERT_FAILS(a.status, RITZ_NOT_CONVERGED, "step limit");
        ck_assert_int_eq(a.outcome[2].iterations, limit);
        ck_assert_double_le(a.residual[2], 0.05);
    }
}

TEST(a_run_at_the_iteration_limit_keeps_its_iterate)
{
    double shifts[] = {0.001, 0};
    ref_matrix A = ref_grid(RITZ_DOUBLE, 30, 30, 1, 0);
    ritz_dense b = ref_vector(A.type, A.rows, 0);
    for (int64_t i = 0; i < A.rows; i++)
        ref_set(b, i, 0, 1);
    shifted_solutions a =
        solve_shifts(&A, shifts, 2, b, (ritz_shifted_options){.max_iterations = 3}, 0);
    ASSERT_FAILS(a.status, RITZ_NOT_CONVERGED, "step limit");
    ck_assert_double_gt(fmin(a.residual[0], a.residual[1]), 1);
    ck_assert_double_le(ref_error(rz_get_column(a.x, 1), run_reference_cg(&A, b, 3)), 1e-12);
}

TEST(bad_shifted_systems_are_rejected)
{
    ritz_shifted_options defaults = {0};
    double shifts[] = {0, NAN};
    ref_matrix A = ref_grid(RITZ_DOUBLE, 4, 3, 1, 1);
    ritz_dense b = ref_vector(A.type, A.rows, 1);
    ASSERT_FAILS(solve_shifts(&A, shifts, 2, b, defaults, 0).status, RITZ_BAD_INPUT,
                 "shift 1 is NaN");
    ref_set(b, 4, 0, NAN);
    ASSERT_FAILS(solve_shifts(&A, shifts, 1, b, defaults, 0).status, RITZ_BAD_INPUT, "at row 4");
    b.rows--;
    ASSERT_FAILS(solve_shifts(&A, shifts, 1, b, defaults, 0).status, RITZ_BAD_INPUT,
                 "shape mismatch");
    ref_add(&A, 0, 1, 1);
    ASSERT_FAILS(solve_shifts(&A, shifts, 1, b, defaults, 0).status, RITZ_BAD_INPUT,
                 "not symmetric");
}

TEST(a_shifted_solver_survives_failed_allocations_and_follows_updates)
{
    double shifts[] = {0, 1};
    ref_matrix A = ref_grid(RITZ_DOUBLE, 6, 5, 1, 1);
    ritz_dense b = ref_vector(A.type, A.rows, 1), x = ref_dense(A.type, A.rows, 2, 0, 0, 0);
    for (int64_t failing_allocation = 1; !ctx->allocations_until_failure; failing_allocation++) {
        ctx->allocations_until_failure = failing_allocation;
        ritz_status status = solve_shifts(&A, shifts, 2, b, (ritz_shifted_options){0}, 0).status;
        ck_assert_int_eq(status, ctx->allocations_until_failure ? RITZ_OK : RITZ_OUT_OF_MEMORY);
    }
    ctx->allocations_until_failure = 0;
    ritz_operator *op = ref_operator(&A, RITZ_WHOLE, (ritz_plan){.updatable = true});
    ritz_shifted *solver;
    ASSERT_OK(ritz_shifted_create(&solver, op, NULL));
    ASSERT_OK(ritz_shifted_solve(solver, shifts, b, x, NULL));
    A = ref_grid(RITZ_DOUBLE, 6, 5, 1, 2);
    ASSERT_OK(ritz_operator_update(op, ref_csr(&A, RITZ_WHOLE).values));
    for (int call = 0; call < 2; call++) {
        shifts[0] = 3 * call;
        ctx->allocations_until_failure = call;
        ASSERT_OK(ritz_shifted_solve(solver, shifts, b, x, NULL));
        ck_assert_double_le(compute_residual(&A, shifts[0], rz_get_column(x, 0), b), 1e-8);
    }
    ctx->allocations_until_failure = 0;
    ritz_shifted_destroy(solver);
    ritz_operator_destroy(op);
}
