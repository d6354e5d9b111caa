/* Seeded differential tests of matrix functions on badly scaled definite matrices: none is
 * rejected, success implies a right answer, and no error estimate is far below the true error. */
#include "tests/support/function_reference.h"

#include <math.h>

enum { SIDE = 6, ORDER = SIDE * SIDE, CASE_COUNT = 10 };
enum { UNIFORM_PENALTY, MIXED_PENALTIES, GRADED_ROWS, TWO_UNITS };
enum { CUSTOM_INDEX = 4, FUNCTION_COUNT };

static ritz_scalar evaluate_lorentzian(double x, void *user)
{
    (void)user;
    return ritz_real(1 / (1 + x * x));
}

static const ritz_function functions[FUNCTION_COUNT] = {
    {.kind = RITZ_FUNCTION_EXP, .t = {-1}},
    {.kind = RITZ_FUNCTION_SQRT},
    {.kind = RITZ_FUNCTION_INVERSE_SQRT},
    {.kind = RITZ_FUNCTION_LOG},
    {.kind = RITZ_FUNCTION_CUSTOM, .custom = evaluate_lorentzian}};

static ref_number evaluate_reference(int function_index, double x)
{
    return (double[]){exp(-x), sqrt(x), 1 / sqrt(x), log(x), 1 / (1 + x * x)}[function_index];
}

/* The iteration limit only shortens the calls that cannot converge. */
static const ritz_function_options options = {.max_iterations = 400, .samples = 12};

static double draw_uniform(uint64_t *seed)
{
    return (double)ref_random_index(seed, 1000000) / 1e6;
}

/* A grid matrix whose diagonal spans up to `decades` orders of magnitude. */
static ref_matrix build_matrix(ritz_type type, int family, double decades, uint64_t *seed)
{
    ref_matrix grid = ref_grid(type, SIDE, SIDE, 1, 1 + ref_random_index(seed, 1000));
    ritz_dense dense = ref_to_dense(&grid, RITZ_COLUMN_MAJOR, 0);
    ref_matrix A = ref_empty(type, ORDER, ORDER);
    double scale[ORDER], penalty[ORDER] = {0};
    for (int i = 0; i < ORDER; i++) {
        double fraction =
            family == GRADED_ROWS ? draw_uniform(seed) : family == TWO_UNITS && i % 3 == 0;
        scale[i] = exp2(round(fraction * decades * log2(10) / 2));
        if ((family == UNIFORM_PENALTY || family == MIXED_PENALTIES) && (i < SIDE || i % SIDE == 0))
            penalty[i] =
                pow(10, decades * (family == MIXED_PENALTIES ? 1 - draw_uniform(seed) / 3 : 1));
    }
    for (int i = 0; i < ORDER; i++)
        for (int j = 0; j < ORDER; j++)
            if (ref_get(dense, i, j) != 0)
                ref_add(&A, i, j,
                        scale[i] * ref_get(dense, i, j) * scale[j] + (i == j) * penalty[i]);
    return A;
}

typedef struct {
    long double complex matrix[ORDER][ORDER], vectors[ORDER][ORDER]; /* rows are eigenvectors */
} jacobi_state;

static void rotate_rows(long double complex (*rows)[ORDER], int p, int q, long double c,
                        long double complex s)
{
    for (int k = 0; k < ORDER; k++) {
        long double complex first = rows[p][k];
        rows[p][k] = c * first - s * rows[q][k];
        rows[q][k] = conjl(s) * first + c * rows[q][k];
    }
}

/* Returns false if entry (p, q) was negligible already. */
static bool annihilate_entry(jacobi_state *state, int p, int q)
{
    long double complex(*a)[ORDER] = state->matrix;
    long double size = cabsl(a[p][q]), first = creall(a[p][p]), second = creall(a[q][q]);
    if (size <= 1e-18L * fminl(first, second))
        return false;
    long double ratio = (second - first) / (2 * size);
    long double t = copysignl(1, ratio) / (fabsl(ratio) + hypotl(ratio, 1)), c = 1 / hypotl(t, 1);
    long double complex s = t * c * a[p][q] / size;
    rotate_rows(a, p, q, c, s);
    rotate_rows(state->vectors, p, q, c, conjl(s));
    for (int k = 0; k < ORDER; k++)
        a[k][p] = conjl(a[p][k]), a[k][q] = conjl(a[q][k]);
    a[p][p] = first - t * size;
    a[q][q] = second + t * size;
    a[p][q] = a[q][p] = 0;
    return true;
}

/* LAPACK's eigenvalues have an error of epsilon |A|. Those of Jacobi's method have a small relative
 * error however A is graded (Demmel and Veselic, 1992). */
static spectrum compute_accurate_spectrum(const ref_matrix *A)
{
    jacobi_state *state = allocate_test_memory(1, sizeof *state);
    for (int64_t k = 0; k < A->count; k++)
        state->matrix[A->entry[k].row][A->entry[k].column] += A->entry[k].value;
    for (int i = 0; i < ORDER; i++)
        state->vectors[i][i] = 1;
    for (bool changed = true; changed;) {
        changed = false;
        for (int p = 0; p < ORDER; p++)
            for (int q = p + 1; q < ORDER; q++)
                changed |= annihilate_entry(state, p, q);
    }
    spectrum result = {.values = allocate_test_memory(ORDER, sizeof(double)),
                       .vectors =
                           ref_dense(RITZ_COMPLEX_DOUBLE, ORDER, ORDER, RITZ_COLUMN_MAJOR, 0, 0)};
    for (int e = 0; e < ORDER; e++) {
        result.values[e] = (double)creall(state->matrix[e][e]);
        for (int i = 0; i < ORDER; i++)
            ref_set(result.vectors, i, e, (ref_number)state->vectors[e][i]);
    }
    return result;
}

static ritz_dense apply_reference(spectrum eigenpairs, int function_index, ritz_dense b)
{
    return apply_spectral_function(eigenpairs, evaluate_reference, function_index, b);
}

TEST(the_jacobi_reference_agrees_with_lapack)
{
    uint64_t seed = 1;
    ref_matrix M = build_matrix(RITZ_COMPLEX_DOUBLE, GRADED_ROWS, 2, &seed);
    ritz_dense b = ref_vector(M.type, ORDER, 1);
    ck_assert_double_le(ref_error(apply_reference(compute_accurate_spectrum(&M), 2, b),
                                  apply_reference(compute_spectrum(&M, NULL), 2, b)),
                        1e-12);
}

static const struct {
    const char *name;
    int family;
} families[] = {
    {"uniform penalty", UNIFORM_PENALTY},
    {"mixed penalties", MIXED_PENALTIES},
    {"graded rows", GRADED_ROWS},
    {"two units", TWO_UNITS},
};

/* Every call with a built-in function must succeed, and so must the mildest with a custom one. */
TEST_CASES(success_implies_an_accurate_vector, families)
{
    for (int t = 0; t < TYPE_COUNT; t++) {
        ritz_type type = scalar_types[t];
        uint64_t seed = 100 + TYPE_COUNT * test_case->family + t;
        double tolerance = is_single(type) ? 1e-4 : 1e-8;
        for (int index = 0; index < CASE_COUNT; index++) {
            double decades = 1 + index * (is_single(type) ? 2 : 3);
            ref_matrix M = build_matrix(type, test_case->family, decades, &seed);
            ritz_operator *A = ref_operator(&M, RITZ_UPPER, (ritz_plan){0});
            spectrum eigenpairs = compute_accurate_spectrum(&M);
            ritz_dense b = ref_vector(type, ORDER, seed), x = ref_vector(type, ORDER, 0);
            for (int f = 0; f < FUNCTION_COUNT; f++) {
                ritz_function_report report;
                ritz_status status = ritz_function_apply(A, functions[f], b, x, &options, &report);
                double error = ref_error(x, apply_reference(eigenpairs, f, b));
                bool may_fail = f == CUSTOM_INDEX && index > 0;
                ck_assert_msg(status == RITZ_OK ? error <= 3 * tolerance
                                                : status == RITZ_NOT_CONVERGED && may_fail,
                              "function %d, decades %g: error %g: %s", f, decades, error,
                              ritz_error(ctx));
                ck_assert_msg(fmin(error, 1) <=
                                  10 * report.error + ref_get_rounding_tolerance(type),
                              "function %d, decades %g: error %g, estimate %g", f, decades, error,
                              report.error);
            }
            ritz_operator_destroy(A);
        }
    }
}

TEST_CASES(success_implies_an_accurate_trace, families)
{
    for (int is_float = 0; is_float < 2; is_float++) {
        ritz_type type = is_float ? RITZ_FLOAT : RITZ_DOUBLE;
        uint64_t seed = 200 + 2 * test_case->family + is_float;
        for (int f = 0; f < FUNCTION_COUNT; f++) {
            double decades = (is_single(type) ? 4 : 8) * (1 + (f + test_case->family) % 3);
            ref_matrix M = build_matrix(type, test_case->family, decades, &seed);
            ritz_operator *A = ref_operator(&M, RITZ_UPPER, (ritz_plan){0});
            const double *values = compute_accurate_spectrum(&M).values;
            double expected = 0;
            for (int e = 0; e < ORDER; e++)
                expected += creal(evaluate_reference(f, values[e]));
            ritz_estimate trace;
            ritz_status status = ritz_function_trace(A, functions[f], &options, &trace);
            ck_assert_msg(status == RITZ_OK || (status == RITZ_NOT_CONVERGED && f == CUSTOM_INDEX),
                          "function %d, decades %g: %s", f, decades, ritz_error(ctx));
            ck_assert_msg(fabs(trace.value.re - expected) <= 5 * trace.error &&
                              (status != RITZ_OK || trace.error <= fabs(expected) / 3),
                          "function %d, decades %g: trace %g, expected %g, estimate %g", f, decades,
                          trace.value.re, expected, trace.error);
            ritz_operator_destroy(A);
        }
    }
}

static const struct {
    const char *name;
    ritz_type type;
    int first_index; /* the penalty is 10^(12 + 2 index) */
} penalty_cases[] = {
    {"double", RITZ_DOUBLE, 0},
    {"float", RITZ_FLOAT, 1},
};

TEST_CASES(spectral_bounds_hold_with_penalty_rows, penalty_cases)
{
    for (int index = test_case->first_index; index < CASE_COUNT; index += 2) {
        uint64_t seed = 300 + index;
        ref_matrix M = build_matrix(test_case->type, UNIFORM_PENALTY, 12 + 2 * index, &seed);
        ritz_operator *A = ref_operator(&M, RITZ_UPPER, (ritz_plan){0});
        const double *values = compute_accurate_spectrum(&M).values;
        double lowest = INFINITY;
        for (int e = 0; e < ORDER; e++)
            lowest = fmin(lowest, values[e]);
        ritz_bounds bounds;
        ASSERT_OK(ritz_spectral_bounds(A, 0, &bounds));
        ck_assert_double_le(bounds.floor, lowest);
        ck_assert_double_ge(bounds.lowest, 0.99 * lowest);
        ritz_operator_destroy(A);
    }
}

/* The first product with this b has a negligible interior part, which looks like a breakdown. */
TEST(a_false_breakdown_is_not_convergence)
{
    uint64_t seed = 400;
    ref_matrix M = build_matrix(RITZ_DOUBLE, UNIFORM_PENALTY, 18, &seed);
    ritz_operator *A = ref_operator(&M, RITZ_UPPER, (ritz_plan){0});
    ritz_dense b = ref_vector(M.type, ORDER, 1), x = ref_vector(M.type, ORDER, 0);
    for (int i = 0; i < SIDE; i++)
        ref_set(b, i, 0, 1e18);
    ASSERT_FAILS(ritz_function_apply(A, functions[0], b, x, &options, NULL), RITZ_NOT_CONVERGED,
                 "did not converge");
    ritz_operator_destroy(A);
}

TEST_EACH(penalty_rows_do_not_hide_a_negative_eigenvalue, 2)
{
    uint64_t seed = 500;
    ref_matrix M = build_matrix(variant, UNIFORM_PENALTY, 20, &seed);
    ref_add(&M, ORDER - 1, ORDER - 2, 64);
    ref_add(&M, ORDER - 2, ORDER - 1, 64);
    ritz_operator *A = ref_operator(&M, RITZ_UPPER, (ritz_plan){0});
    ritz_dense b = ref_vector(M.type, ORDER, 1);
    ASSERT_FAILS(ritz_function_apply(A, functions[2], b, b, NULL, NULL), RITZ_BAD_INPUT,
                 "negative eigenvalue");
    ASSERT_FAILS(ritz_function_trace(A, functions[3], NULL, &(ritz_estimate){0}), RITZ_BAD_INPUT,
                 "negative eigenvalue");
    ritz_operator_destroy(A);
}

TEST_EACH(a_callback_with_penalty_rows_is_scaled_too, CUSTOM_INDEX)
{
    uint64_t seed = 600;
    ref_matrix M = build_matrix(RITZ_DOUBLE, UNIFORM_PENALTY, 20, &seed);
    ritz_operator *matrix = ref_operator(&M, RITZ_UPPER, (ritz_plan){0});
    ritz_operator *A = wrap_in_callback(matrix);
    ritz_dense b = ref_vector(M.type, ORDER, 1), x = ref_vector(M.type, ORDER, 0);
    ASSERT_OK(ritz_function_apply(A, functions[variant], b, x, NULL, NULL));
    ritz_dense expected = apply_reference(compute_accurate_spectrum(&M), variant, b);
    ck_assert_double_le(ref_error(x, expected), 1e-8);
    ritz_operator_destroy(A);
    ritz_operator_destroy(matrix);
}
