/* Matrix functions, traces and densities, against dense references. */
#include "tests/support/function_reference.h"

#include <math.h>

static ritz_scalar cosine(double x, void *frequency)
{
    return ritz_real(cos(*(double *)frequency * x));
}

enum { EXP, SQRT, INVERSE_SQRT, LOG, COSINE, IMAGINARY_EXP, FUNCTION_COUNT };

static double two = 2;
static const ritz_function functions[] = {{RITZ_FUNCTION_EXP, {-3}},
                                          {RITZ_FUNCTION_SQRT},
                                          {RITZ_FUNCTION_INVERSE_SQRT},
                                          {RITZ_FUNCTION_LOG},
                                          {RITZ_FUNCTION_CUSTOM, .custom = cosine, .user = &two},
                                          {RITZ_FUNCTION_EXP, {0, -5}}};

static ref_number evaluate_reference(int f, double x)
{
    ref_number values[] = {exp(-3 * x), sqrt(x), 1 / sqrt(x), log(x), cos(2 * x), cexp(-5 * I * x)};
    return values[f];
}

static ritz_dense apply_reference(const ref_matrix *A, int f, ritz_dense b)
{
    return apply_spectral_function(compute_spectrum(A, NULL), evaluate_reference, f, b);
}

static const struct {
    const char *name;
    int function;
} function_cases[] = {
    {"exp", EXP}, {"sqrt", SQRT},     {"inverse sqrt", INVERSE_SQRT},
    {"log", LOG}, {"cosine", COSINE}, {"imaginary exp", IMAGINARY_EXP},
};

TEST_CASES(functions_meet_the_tolerance, function_cases)
{
    for (int t = 0; t < TYPE_COUNT; t++) {
        ritz_type type = scalar_types[t];
        int f = test_case->function, seed = TYPE_COUNT * f + t;
        bool in_place = is_single(type), is_row_major = seed % 3 == 0;
        ref_matrix M = ref_grid(type, 10, 9, 1, 1 + seed);
        ritz_operator *A = ref_operator(&M, RITZ_UPPER, (ritz_plan){0});
        ritz_dense b = ref_dense(type, M.rows, 2, is_row_major ? RITZ_ROW_MAJOR : RITZ_COLUMN_MAJOR,
                                 1, 2),
                   exact = apply_reference(&M, f, b);
        ritz_dense x = ref_on_device(b);
        ritz_function_report report;
        ritz_status status =
            ritz_function_apply(A, functions[f], in_place ? x : b, x, NULL, &report);
        if (f == IMAGINARY_EXP && (type == RITZ_DOUBLE || type == RITZ_FLOAT)) {
            ASSERT_FAILS(status, RITZ_BAD_INPUT, "complex");
        } else {
            ASSERT_OK(status);
            ck_assert_double_le(ref_error(ref_on_host(x), exact), is_single(type) ? 1e-4 : 1e-8);
        }
        ritz_operator_destroy(A);
    }
}

TEST(an_unconverged_function_estimates_its_error)
{
    ref_matrix M = diagonal_matrix(RITZ_DOUBLE, 150, 0.001, 0.01);
    ritz_operator *A = ref_operator(&M, RITZ_UPPER, (ritz_plan){0});
    ritz_dense b = ref_vector(M.type, M.rows, 1), x = ref_vector(M.type, M.rows, 0);
    ritz_function_report report;
    ASSERT_FAILS(ritz_function_apply(A, functions[INVERSE_SQRT], b, x,
                                     &(ritz_function_options){.max_iterations = 32}, &report),
                 RITZ_NOT_CONVERGED, "after 32 iterations");
    double error = ref_error(x, apply_reference(&M, INVERSE_SQRT, b));
    ck_assert(error <= report.error && report.error <= 100 * error);

    ASSERT_OK(ritz_function_apply(A, functions[INVERSE_SQRT], ref_vector(M.type, M.rows, 0), x,
                                  NULL, NULL));
    ck_assert_double_eq(ref_norm(x), 0);
    ritz_operator_destroy(A);
}

TEST(roots_and_logarithms_need_a_definite_matrix)
{
    ref_matrix M = diagonal_matrix(RITZ_DOUBLE, 50, -0.5, 1);
    ritz_operator *A = ref_operator(&M, RITZ_UPPER, (ritz_plan){0});
    ritz_dense b = ref_vector(M.type, M.rows, 1);
    ASSERT_FAILS(ritz_function_apply(A, functions[SQRT], b, b, NULL, NULL), RITZ_BAD_INPUT,
                 "not positive definite");
    ASSERT_FAILS(ritz_function_trace(A, functions[LOG], NULL, &(ritz_estimate){0}), RITZ_BAD_INPUT,
                 "not positive definite");
    ritz_operator_destroy(A);
}

TEST(a_singular_matrix_has_no_log_determinant)
{
    ref_matrix M = ref_empty(RITZ_DOUBLE, 1600, 1600);
    add_free_grid(&M, 0, 40, 40, 1, 0);
    ritz_operator *A = ref_operator(&M, RITZ_UPPER, (ritz_plan){0});
    ASSERT_FAILS(ritz_function_trace(A, functions[LOG], NULL, &(ritz_estimate){0}), RITZ_BAD_INPUT,
                 "not positive definite");
    ritz_operator_destroy(A);
}

/* Errors over stated errors should have a mean square near 1. */
TEST(traces_fall_within_their_error)
{
    double squares = 0;
    for (int run = 0; run < 12; run++) {
        ref_matrix M = ref_grid(scalar_types[run % TYPE_COUNT], 8, 8, 1, run);
        ritz_operator *A = ref_operator(&M, RITZ_UPPER, (ritz_plan){0});
        const double *values = compute_spectrum(&M, NULL).values;
        ritz_estimate trace;
        ASSERT_OK(ritz_function_trace(A, functions[run % FUNCTION_COUNT],
                                      &(ritz_function_options){.samples = 16, .seed = run},
                                      &trace));
        ref_number off = trace.value.re + I * trace.value.im;
        for (int64_t i = 0; i < M.rows; i++)
            off -= evaluate_reference(run % FUNCTION_COUNT, values[i]);
        ck_assert_double_le(cabs(off), 4 * trace.error);
        squares += pow(cabs(off) / trace.error, 2) / 12;
        ritz_operator_destroy(A);
    }
    ck_assert(squares > 0.1 && squares < 2.5);
}

TEST(the_log_determinant_of_a_diagonal_is_exact)
{
    ref_matrix M = diagonal_matrix(RITZ_DOUBLE, 40, 1, 1);
    ritz_operator *A = ref_operator(&M, RITZ_UPPER, (ritz_plan){0});
    ritz_estimate trace;
    ASSERT_OK(
        ritz_function_trace(A, functions[LOG], &(ritz_function_options){.samples = 2}, &trace));
    ck_assert(fabs(trace.value.re - lgamma(41)) <= trace.error && trace.error < 1e-5);
    ritz_operator_destroy(A);
}

TEST(the_density_is_the_blurred_spectrum)
{
    enum { POINTS = 30 };
    ref_matrix M = ref_grid(RITZ_DOUBLE, 12, 12, 1, 0);
    ritz_operator *A = ref_operator(&M, RITZ_UPPER, (ritz_plan){0});
    const double *all = compute_spectrum(&M, NULL).values;
    double values[POINTS], errors[POINTS];
    ritz_density d = {.points = POINTS, .blur = 0.25, .values = values, .errors = errors};
    ASSERT_OK(ritz_spectral_density(A, NULL, &d));
    ck_assert(d.from < all[0] && d.to > all[M.rows - 1]);
    for (int point = 0; point < POINTS; point++) {
        double x = d.from + point * (d.to - d.from) / (POINTS - 1), exact = 0;
        for (int64_t i = 0; i < M.rows; i++)
            exact += exp(-pow((x - all[i]) / d.blur, 2) / 2) / (sqrt(2 * M_PI) * d.blur);
        ck_assert(fabs(values[point] - exact) <= 4 * errors[point] + 1e-3 && errors[point] < 2);
    }
    ritz_operator_destroy(A);
}

static const struct {
    const char *name;
    double end_diagonal, shift;
    bool is_definite;
} chains[] = {{"Dirichlet", 2, 0, true}, {"Neumann", 1, 0, false}, {"indefinite", 1, -1e-9, false}};

/* The recurrence reaches max_iterations long before it resolves the lowest eigenvalue. */
TEST_CASES(a_long_chain_has_a_log_determinant_only_if_definite, chains)
{
    enum { ROWS = 3000 };
    ref_matrix M = ref_empty(RITZ_DOUBLE, ROWS, ROWS);
    for (int i = 0; i < ROWS; i++) {
        ref_add(&M, i, i, (i % (ROWS - 1) ? 2 : test_case->end_diagonal) + test_case->shift);
        if (i > 0) {
            ref_add(&M, i, i - 1, -1);
            ref_add(&M, i - 1, i, -1);
        }
    }
    ritz_operator *A = ref_operator(&M, RITZ_UPPER, (ritz_plan){0});
    ritz_function_options options = {.max_iterations = 300, .samples = 8};
    ritz_estimate trace;
    ritz_status status = ritz_function_trace(A, functions[LOG], &options, &trace);
    if (test_case->is_definite) {
        ASSERT_OK(status);
        ck_assert_double_eq_tol(trace.value.re, log(ROWS + 1), 4 * trace.error);
    } else {
        ASSERT_FAILS(status, RITZ_NOT_CONVERGED, "not positive");
    }
    ritz_operator_destroy(A);
}
