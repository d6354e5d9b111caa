/* Success implies accurate eigenvalues on badly scaled matrices, and a monitor can stop any phase.
 */
#include "tests/support/spectra.h"

#include <lapacke.h>
#include <math.h>

enum { PENALTY_ROWS, GRADED_ROWS, TWO_MATERIALS };

/* Adds a spring between two rows; row -1 is the ground. */
static void add_spring(ref_matrix *A, int first, int second, double stiffness)
{
    ref_add(A, second, second, stiffness);
    if (first < 0)
        return;
    ref_add(A, first, first, stiffness);
    ref_add(A, first, second, -stiffness);
    ref_add(A, second, first, -stiffness);
}

/* Positive definite, with entries that are exact in `type`. */
static ref_matrix build_scaled_matrix(ritz_type type, int family, uint64_t *seed)
{
    int side = 5 + (int)ref_random_index(seed, 6), n = side * side,
        bits = is_single(type) ? 20 : 48;
    if (family == TWO_MATERIALS) {
        ref_matrix chain = ref_empty(type, n, n);
        int stiff_count = (int)ref_random_index(seed, n);
        double stiffness = ldexp(1, bits / 2 + (int)ref_random_index(seed, bits / 2));
        for (int i = 0; i < n; i++)
            add_spring(&chain, i - 1, i, i < stiff_count ? stiffness : 1);
        return chain;
    }
    ref_matrix A = ref_grid(type, side, side, 1, 0);
    int *exponents = allocate_test_memory(n, sizeof *exponents),
        penalty_tenths = 1 + (int)ref_random_index(seed, 7);
    int penalty_exponent = bits / 2 + (int)ref_random_index(seed, bits);
    for (int i = 0; i < n; i++)
        exponents[i] = family == GRADED_ROWS ? (int)ref_random_index(seed, bits / 2)
                       : ref_random_index(seed, 10) < penalty_tenths ? penalty_exponent
                                                                     : 0;
    for (int64_t e = 0; e < A.count; e++) {
        int64_t i = A.entry[e].row, j = A.entry[e].column;
        if (family == GRADED_ROWS || i == j)
            A.entry[e].value *=
                ldexp(1, family == GRADED_ROWS ? exponents[i] + exponents[j] : exponents[i]);
    }
    return A;
}

/* The squared singular values of the Cholesky factor, by one-sided Jacobi. Unlike a tridiagonal
 * reduction, this keeps the relative accuracy of small eigenvalues. */
static double *compute_reference_values(const ref_matrix *A)
{
    int n = (int)A->rows;
    double *dense = allocate_test_memory(n * n, sizeof *dense),
           *values = allocate_test_memory(n, sizeof *values);
    double statistics[6] = {0}, *unused = allocate_test_memory(n * n, sizeof *unused);
    for (int64_t e = 0; e < A->count; e++)
        if (A->entry[e].row <= A->entry[e].column)
            dense[A->entry[e].row + n * A->entry[e].column] += creal(A->entry[e].value);
    ck_assert_int_eq(LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'U', n, dense, n), 0);
    ck_assert_int_eq(LAPACKE_dgesvj(LAPACK_COL_MAJOR, 'G', 'U', 'N', n, n, dense, n, values, 0,
                                    unused, n, statistics),
                     0);
    for (int i = 0; i < n; i++)
        values[i] = pow(statistics[0] * values[i], 2);
    return values;
}

/* Returns whether ritz_eigs() succeeded, and then asserts the values. */
static bool check_values_on_success(const ref_matrix *A, int k, ritz_eigen_options options)
{
    ritz_operator *op = ref_operator(A, RITZ_WHOLE, (ritz_plan){0});
    ritz_eigenpairs pairs = allocate_eigenpairs(A->type, A->rows, k);
    ritz_status status = ritz_eigs(op, &options, pairs, NULL);
    ritz_operator_destroy(op);
    if (status == RITZ_NOT_CONVERGED)
        return false;
    ASSERT_OK(status);
    double *actual = compute_sorted_keys(pairs.values, k, options);
    double *expected = compute_sorted_keys(compute_reference_values(A), A->rows, options);
    for (int j = 0; j < k; j++)
        ck_assert_double_eq_tol(actual[j] / expected[j], 1, is_single(A->type) ? 1e-2 : 1e-6);
    return true;
}

static void assert_zero_on_success(const ref_matrix *A, int k, ritz_eigen_options options)
{
    ritz_operator *op = ref_operator(A, RITZ_WHOLE, (ritz_plan){0});
    ritz_eigenpairs pairs = allocate_eigenpairs(A->type, A->rows, k);
    ritz_status status = ritz_eigs(op, &options, pairs, NULL);
    ck_assert(status == RITZ_NOT_CONVERGED || (status == RITZ_OK && fabs(pairs.values[0]) < 1e-5));
    ritz_operator_destroy(op);
}

static const struct {
    const char *name;
    int family;
    ritz_type type;
    uint64_t seed;
} scaled_cases[] = {
    {"penalty rows, double", PENALTY_ROWS, RITZ_DOUBLE, 1},
    {"penalty rows, float", PENALTY_ROWS, RITZ_FLOAT, 2},
    {"graded rows, double", GRADED_ROWS, RITZ_DOUBLE, 9},
    {"graded rows, float", GRADED_ROWS, RITZ_FLOAT, 10},
    {"two materials, double", TWO_MATERIALS, RITZ_DOUBLE, 17},
    {"two materials, float", TWO_MATERIALS, RITZ_FLOAT, 18},
};

/* At least 6 of 8 must succeed. */
TEST_CASES(success_implies_accurate_eigenvalues, scaled_cases)
{
    for (int w = 0; w < WHICH_COUNT; w++) {
        uint64_t seed = test_case->seed + 2ULL * w;
        int success_count = 0;
        for (int trial = 0; trial < 8; trial++) {
            ref_matrix A = build_scaled_matrix(test_case->type, test_case->family, &seed);
            ritz_eigen_options options = {.which = which_values[w], .max_iterations = 2000};
            success_count +=
                check_values_on_success(&A, 1 + (int)ref_random_index(&seed, 5), options);
        }
        ck_assert_int_ge(success_count, 6);
    }
}

TEST_EACH(empty_rows_give_zeros_among_penalty_rows, 2)
{
    ref_matrix A = ref_empty(variant ? RITZ_FLOAT : RITZ_DOUBLE, 100, 100);
    for (int i = 2; i < 100; i++)
        ref_add(&A, i, i, i < 40 ? i - 1 : 0x1p40);
    ritz_operator *op = ref_operator(&A, RITZ_WHOLE, (ritz_plan){0});
    ritz_eigenpairs pairs = allocate_eigenpairs(A.type, A.rows, 4);
    ASSERT_OK(ritz_eigs(op, &(ritz_eigen_options){.which = RITZ_SMALLEST}, pairs, NULL));
    for (int j = 0; j < 4; j++)
        ck_assert_double_eq_tol(pairs.values[j], j ? j - 1 : 0, 1e-4);
    ritz_operator_destroy(op);
}

static const struct {
    const char *name;
    int n, stiff_count;
    double stiffness;
} free_body_cases[] = {{"13 of 43 rows", 43, 13, 42098},
                       {"26 of 63 rows", 63, 26, 42140},
                       {"23 of 45 rows", 45, 23, 98298},
                       {"48 of 67 rows", 67, 48, 68395}};

/* Rounding in the free body's rows exceeds the smallest eigenvalue of the grounded chain. */
TEST_CASES(shift_and_invert_does_not_miss_a_stiff_free_body, free_body_cases)
{
    ref_matrix A = ref_empty(RITZ_FLOAT, test_case->n, test_case->n);
    for (int i = 1; i < test_case->n; i++)
        if (i != test_case->stiff_count)
            add_spring(&A, i - 1, i, i < test_case->stiff_count ? test_case->stiffness : 1);
    add_spring(&A, -1, test_case->n - 1, 1);
    assert_zero_on_success(&A, 1,
                           (ritz_eigen_options){.which = RITZ_NEAREST, .max_iterations = 400});
}

TEST(the_null_vector_of_a_stiff_free_body_is_not_missed)
{
    ref_matrix A = ref_empty(RITZ_DOUBLE, 130, 130);
    for (int i = 0; i < 130; i++)
        if (i != 100)
            add_spring(&A, i - 1, i, i < 100 ? 1 : 0x1p34);
    assert_zero_on_success(&A, 2,
                           (ritz_eigen_options){.which = RITZ_SMALLEST, .max_iterations = 500});
}

static bool request_stop(const ritz_eigen_progress *progress, void *user)
{
    (void)progress;
    (void)user;
    return true;
}

TEST(the_monitor_stops_an_inner_solve)
{
    ref_matrix grid = ref_grid(RITZ_DOUBLE, 150, 150, 1, 0);
    ritz_operator *A = ref_operator(&grid, RITZ_UPPER, (ritz_plan){0});
    ritz_eigen_options options = {.which = RITZ_NEAREST, .shift = 3, .monitor = request_stop};
    ritz_eigen_report report;
    ASSERT_FAILS(ritz_eigs(A, &options, allocate_eigenpairs(grid.type, grid.rows, 6), &report),
                 RITZ_NOT_CONVERGED, "requested a stop");
    ck_assert_int_eq(report.iterations, 0);
    ritz_operator_destroy(A);
}

/* Rows of equal stiffness round alike, so their errors in the Rayleigh quotient do not average out.
 */
TEST_EACH(a_stiff_body_on_soft_supports_is_accurate_or_not_converged, 8)
{
    uint64_t seed = variant + 1;
    int n = 18 + (int)ref_random_index(&seed, 50);
    double stiffness = 10000 + (double)ref_random_index(&seed, 50000), support = 1.0 / 32;
    ref_matrix A = ref_empty(RITZ_FLOAT, n, n);
    for (int i = 0; i < n; i++) {
        add_spring(&A, -1, i, support);
        if (i > 0)
            add_spring(&A, i - 1, i, stiffness);
    }
    check_values_on_success(&A, 2,
                            (ritz_eigen_options){.which = RITZ_NEAREST, .max_iterations = 400});
}

TEST_EACH(the_zero_of_a_stiff_free_body_is_below_the_rounding_of_a_product, 8)
{
    enum { ROWS = 30, STIFF_ROWS = 24 };
    ref_matrix A = ref_empty(RITZ_FLOAT, ROWS, ROWS);
    for (int i = 1; i < ROWS; i++)
        add_spring(&A, i - 1, i, i < STIFF_ROWS ? 5001 + 2000 * variant : 1);
    assert_zero_on_success(&A, 2,
                           (ritz_eigen_options){.which = RITZ_SMALLEST, .max_iterations = 400});
}
