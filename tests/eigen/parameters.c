/* The "eigen.*" and "machine.*" parameters reach the eigensolvers. */
#include "tests/support/spectra.h"

#include <math.h>

static const struct {
    const char *name; /* the parameter string */
    ritz_eigen_options options;
} cases[] = {
    {"eigen.extra_basis_vectors=0", {.which = RITZ_LARGEST, .method = RITZ_EIGEN_LANCZOS}},
    {"eigen.restart_percent=10", {.which = RITZ_LARGEST, .method = RITZ_EIGEN_LANCZOS}},
    {"eigen.max_filter_degree=3", {.which = RITZ_LARGEST, .method = RITZ_EIGEN_FILTERED}},
    {"eigen.min_filter_degree=1000", {.which = RITZ_LARGEST, .method = RITZ_EIGEN_FILTERED}},

    {"eigen.guard_vectors=8", {.which = RITZ_SMALLEST, .method = RITZ_EIGEN_LOBPCG}},
    {"eigen.inner_tolerance_factor=1e-3",
     {.which = RITZ_NEAREST, .method = RITZ_EIGEN_SHIFT_INVERT}},
    {"machine.filter_growth_exponent=1e4", {.which = RITZ_LARGEST, .method = RITZ_EIGEN_FILTERED}},
};

TEST_CASES(a_parameter_changes_the_work_but_not_the_eigenvalues, cases)
{
    enum { SIDE = 40, ROWS = SIDE * SIDE, K = 3 };
    ref_matrix A = ref_grid(RITZ_DOUBLE, SIDE, SIDE, 1, 0);
    double *expected = allocate_test_memory(ROWS, sizeof *expected);
    for (int i = 0; i < SIDE; i++)
        for (int j = 0; j < SIDE; j++)
            expected[i * SIDE + j] =
                4 - 2 * cos(M_PI * (i + 1) / (SIDE + 1)) - 2 * cos(M_PI * (j + 1) / (SIDE + 1));
    ritz_eigen_options options = test_case->options;
    int64_t default_products = assert_eigenpairs(&A, NULL, K, options, expected).products;
    options.parameters = test_case->name;
    ck_assert_int_ne(assert_eigenpairs(&A, NULL, K, options, expected).products, default_products);
}

TEST(the_spectrum_estimate_has_a_length_limit)
{
    ref_matrix chain = ref_grid(RITZ_DOUBLE, 20000, 1, 1, 0);
    ritz_operator *A = ref_operator(&chain, RITZ_UPPER, (ritz_plan){0});
    ritz_eigenpairs pairs = allocate_eigenpairs(chain.type, chain.rows, 1);
    ritz_eigen_options options = {.max_iterations = 1,
                                  .method = RITZ_EIGEN_FILTERED,
                                  .parameters = "eigen.max_filter_degree=1"};
    ritz_eigen_report full, limited;
    ck_assert_int_eq(ritz_eigs(A, &options, pairs, &full), RITZ_NOT_CONVERGED);
    options.parameters = "eigen.max_filter_degree=1 eigen.max_estimate_iterations=16";
    ck_assert_int_eq(ritz_eigs(A, &options, pairs, &limited), RITZ_NOT_CONVERGED);
    ck_assert_int_lt(limited.products, full.products);
    ritz_operator_destroy(A);
}

TEST(a_value_out_of_range_is_rejected)
{
    ref_matrix grid = ref_grid(RITZ_DOUBLE, 20, 1, 1, 0);
    ritz_operator *A = ref_operator(&grid, RITZ_UPPER, (ritz_plan){0});
    ritz_eigenpairs pairs = allocate_eigenpairs(grid.type, grid.rows, 1);
    ritz_eigen_options options = {
        .which = RITZ_SMALLEST, .method = RITZ_EIGEN_LOBPCG, .parameters = "eigen.guard_vectors=0"};
    ASSERT_FAILS(ritz_eigs(A, &options, pairs, NULL), RITZ_BAD_INPUT, "eigen.guard_vectors");
    ritz_operator_destroy(A);
}
