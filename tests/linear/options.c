/* The absolute tolerance, the preconditioner's own matrix, and the diagnostics of a solve. */
#include "tests/support/solving.h"

#include <math.h>

TEST(the_absolute_tolerance_ends_a_solve)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 30, 29, 1, 1);
    ritz_dense b = consistent_rhs(&A, 1);
    solution relative = solve_once(&A, b, (ritz_solver_options){.tolerance = 1e-3});
    solution absolute =
        solve_once(&A, b, (ritz_solver_options){.absolute_tolerance = 1e-3 * ref_norm(b)});
    ASSERT_OK(absolute.status);
    ck_assert_int_eq(absolute.report.iterations, relative.report.iterations);
    ck_assert_double_le(absolute.residual, 1e-3);

    solution trivial =
        solve_once(&A, b, (ritz_solver_options){.absolute_tolerance = 2 * ref_norm(b)});
    ck_assert(trivial.status == RITZ_OK && trivial.report.iterations == 0 &&
              ref_norm(trivial.x) == 0);
    ck_assert_int_eq(solve_once(&A, b, (ritz_solver_options){.absolute_tolerance = -1}).status,
                     RITZ_BAD_INPUT);
}

static int multiply_by_operator(ritz_dense X, ritz_dense Y, void *stream, void *A)
{
    (void)stream;
    return ritz_multiply(A, RITZ_PLAIN, ritz_real(1), X, ritz_real(0), Y);
}

static const struct {
    const char *name;
    bool is_callback, has_dirichlet_rows;
    ritz_method method;
} matrix_cases[] = {
    {"CSR", false, false, RITZ_METHOD_CG},
    {"callback", true, false, RITZ_METHOD_CG},
    {"MINRES", false, false, RITZ_METHOD_MINRES},
    {"Dirichlet rows in A alone", false, true, RITZ_METHOD_CG},
};

TEST_CASES(another_matrix_gives_the_preconditioner, matrix_cases)
{
    ref_matrix approximation = ref_grid(RITZ_DOUBLE, 60, 57, 1, 0),
               matrix = ref_grid(RITZ_DOUBLE, 60, 57, 1, 0);
    scale_matrix_by(&approximation, 1e-30);
    if (test_case->has_dirichlet_rows)
        matrix = with_identity_rows(&matrix);
    ritz_operator *P = ref_operator(&approximation, RITZ_WHOLE, (ritz_plan){0});
    ritz_operator *assembled = ref_operator(&matrix, RITZ_WHOLE, (ritz_plan){0}), *callback;
    ritz_callback description = {.rows = matrix.rows,
                                 .cols = matrix.rows,
                                 .hermitian = true,
                                 .multiply = multiply_by_operator,
                                 .user = assembled};
    ASSERT_OK(ritz_callback_create(&callback, ctx, &description));
    ritz_dense b = consistent_rhs(&matrix, 1), x = ref_vector(b.type, b.rows, 0);
    ritz_solver_options options = {
        .method = test_case->method, .precond = RITZ_PRECOND_AMG, .precond_matrix = P};
    ritz_solver *solver;
    ritz_report report;
    ASSERT_OK(ritz_solver_create(&solver, test_case->is_callback ? callback : assembled, &options));
    ASSERT_OK(ritz_solve(solver, b, x, &report));
    ck_assert_double_le(ref_residual(&matrix, x, b), 1e-8);
    ck_assert_int_lt(report.iterations, test_case->has_dirichlet_rows ? 150 : 40);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(callback);
    ritz_operator_destroy(assembled);
    ritz_operator_destroy(P);
}

TEST(only_its_own_matrix_renews_the_preconditioner)
{
    ref_matrix first = ref_grid(RITZ_DOUBLE, 30, 29, 1, 1),
               second = ref_grid(RITZ_DOUBLE, 30, 29, 1, 2);
    ritz_operator *A = ref_operator(&first, RITZ_WHOLE, (ritz_plan){.updatable = true});
    ritz_operator *P = ref_operator(&first, RITZ_WHOLE, (ritz_plan){.updatable = true});
    ritz_dense b = consistent_rhs(&second, 1), x = ref_vector(b.type, b.rows, 0);
    ritz_solver *solver;
    ritz_report lagged, renewed;
    ASSERT_OK(ritz_solver_create(
        &solver, A, &(ritz_solver_options){.precond = RITZ_PRECOND_IC0, .precond_matrix = P}));
    ASSERT_OK(ritz_operator_update(A, ref_csr(&second, RITZ_WHOLE).values));
    ASSERT_OK(ritz_solve(solver, b, x, &lagged));
    ck_assert_double_le(ref_residual(&second, x, b), 1e-8);
    ASSERT_OK(ritz_operator_update(P, ref_csr(&second, RITZ_WHOLE).values));
    ASSERT_OK(ritz_solve(solver, b, x, &renewed));
    ck_assert_int_lt(renewed.iterations, lagged.iterations);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(P);
    ritz_operator_destroy(A);
}

TEST(an_unsuitable_precond_matrix_is_reported)
{
    ref_matrix grid = ref_grid(RITZ_DOUBLE, 5, 4, 1, 1),
               other[] = {ref_random(RITZ_DOUBLE, 20, 20, 4, 1), ref_grid(RITZ_DOUBLE, 3, 3, 1, 1)};
    const char *messages[] = {"options.precond_matrix: the matrix is not symmetric",
                              "options.precond_matrix has 9 rows, but A has 20"};
    ritz_operator *A = ref_operator(&grid, RITZ_WHOLE, (ritz_plan){0});
    for (int k = 0; k < 2; k++) {
        ritz_operator *P = ref_operator(&other[k], RITZ_WHOLE, (ritz_plan){0});
        ritz_solver *solver;
        ASSERT_FAILS(ritz_solver_create(&solver, A, &(ritz_solver_options){.precond_matrix = P}),
                     RITZ_BAD_INPUT, messages[k]);
        ritz_operator_destroy(P);
    }
    ritz_operator_destroy(A);
}

TEST(the_report_gives_the_levels_and_phases)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 60, 57, 1, 0);
    ritz_dense b = consistent_rhs(&A, 1);
    ritz_report report =
        must_solve(&A, b, (ritz_solver_options){.precond = RITZ_PRECOND_AMG}).report;
    ck_assert_int_ge(report.level_count, 3);
    ck_assert_int_eq(report.level_rows[0], 60 * 57);
    ck_assert_int_eq(report.level_nonzeros[0], 5 * 60 * 57 - 2 * (60 + 57));
    double total = 0;
    for (int level = 0; level < report.level_count; level++) {
        ck_assert(!level || report.level_rows[level] < report.level_rows[level - 1]);
        total += (double)report.level_nonzeros[level];
    }
    ck_assert_double_eq_tol(report.operator_complexity, total / (double)report.level_nonzeros[0],
                            1e-12);
    for (int phase = 0; phase < RITZ_PHASE_COUNT; phase++)
        ck_assert(report.phase_seconds[phase] > 0 && ritz_phase_name(phase));
    ck_assert_int_eq(
        must_solve(&A, b, (ritz_solver_options){.precond = RITZ_PRECOND_FSAI}).report.level_count,
        0);
}

static double compute_max_norm(ritz_dense X, int64_t column)
{
    double norm = 0;
    for (int64_t i = 0; i < X.rows; i++)
        norm = fmax(norm, cabs(ref_get(X, i, column)));
    return norm;
}

TEST_EACH(the_backward_error_matches_its_definition, 4)
{
    ritz_type type = variant;
    ref_matrix matrix = ref_grid(type, 7, 6, 5, 1);
    ritz_dense dense = ref_to_dense(&matrix, RITZ_COLUMN_MAJOR, 0);
    ritz_dense B = ref_dense(type, matrix.rows, 2, RITZ_ROW_MAJOR, 1, 1),
               X = ref_dense(type, matrix.rows, 2, RITZ_COLUMN_MAJOR, 1, 2);
    ritz_dense R = ref_multiply(&matrix, RITZ_PLAIN, -1, X, 1, B);
    double matrix_norm = 0, expected = 0, error;
    for (int64_t i = 0; i < matrix.rows; i++) {
        double sum = 0;
        for (int64_t j = 0; j < matrix.rows; j++)
            sum += cabs(ref_get(dense, i, j));
        matrix_norm = fmax(matrix_norm, sum);
    }
    for (int j = 0; j < 2; j++)
        expected = fmax(expected, compute_max_norm(R, j) / (matrix_norm * compute_max_norm(X, j) +
                                                            compute_max_norm(B, j)));
    ritz_operator *A = ref_operator(&matrix, RITZ_WHOLE, (ritz_plan){0});
    ritz_solver *solver;
    ASSERT_OK(ritz_solver_create(&solver, A, NULL));
    ASSERT_OK(ritz_solver_compute_backward_error(solver, B, X, &error));
    ck_assert_double_eq_tol(error, expected, 1e-6 * expected);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
}
