/* The Lanczos recurrence. */
#include "solvers/spectrum/lanczos.h"
#include "tests/support/solving.h"

static const struct {
    const char *name;
    ritz_type type;
    double scale;
} bounds_cases[] = {
    {"double", RITZ_DOUBLE, 1},
    {"float", RITZ_FLOAT, 1},
    {"complex double", RITZ_COMPLEX_DOUBLE, 1},
    {"complex float", RITZ_COMPLEX_FLOAT, 1},
    {"huge", RITZ_DOUBLE, 1e200},
    {"tiny", RITZ_DOUBLE, 1e-200},
};

TEST_CASES(bounds_enclose_the_spectrum, bounds_cases)
{
    ritz_type type = test_case->type;
    double scale = test_case->scale;
    ref_matrix grid = ref_grid(type, 9, 9, 9, 0);
    scale_matrix_by(&grid, scale);
    ritz_operator *A = ref_operator(&grid, RITZ_UPPER, (ritz_plan){0});
    double lowest = scale * (6 - 6 * cos(M_PI / 10)), highest = 12 * scale - lowest;

    ritz_bounds rough = rz_spectral_bounds(A, 10), fine = rz_spectral_bounds(A, 80);
    ck_assert(rough.highest < highest && highest < rough.ceiling);
    ck_assert(rough.lowest > lowest && lowest > rough.floor);
    ck_assert_double_eq_tol(fine.lowest / lowest, 1, 1e-4);
    ck_assert_double_eq_tol(fine.highest / highest, 1, 1e-4);
    ck_assert_double_eq_tol(fine.ceiling / highest, 1, 1e-3);
    ritz_operator_destroy(A);
}

TEST_EACH(bounds_survive_breakdown, 2)
{
    ref_matrix multiple = ref_empty(RITZ_DOUBLE, 30, 30);
    for (int i = 0; i < 30; i++)
        ref_add(&multiple, i, i, 3 * variant);
    ritz_operator *A = ref_operator(&multiple, RITZ_UPPER, (ritz_plan){0});
    ritz_bounds bounds = rz_spectral_bounds(A, 10);
    ck_assert_double_eq_tol(bounds.lowest, 3 * variant, 1e-14);
    ck_assert_double_eq_tol(bounds.ceiling, 3 * variant, 1e-14);
    ritz_operator_destroy(A);
}

TEST(a_tridiagonal_matrix_is_its_own_recurrence)
{
    ref_matrix line = ref_grid(RITZ_DOUBLE, 5, 1, 1, 0);
    ritz_operator *A = ref_operator(&line, RITZ_UPPER, (ritz_plan){0});
    double start[5] = {3}, alpha[9], beta[9];
    ritz_tridiagonal T = {.steps = 9, .alpha = alpha, .beta = beta};
    ASSERT_OK(ritz_lanczos(A, ritz_vector(start, 5), &T));
    ck_assert_int_eq(T.steps, 5);
    for (int j = 0; j < 5; j++)
        ck_assert(fabs(alpha[j] - 2) < 1e-14 && fabs(beta[j] - (j < 4)) < 1e-14);

    ritz_bounds bounds;
    ASSERT_OK(ritz_spectral_bounds(A, 0, &bounds));
    ck_assert_double_eq_tol(bounds.condition, (2 + sqrt(3)) / (2 - sqrt(3)), 1e-12);
    ritz_operator_destroy(A);
}
