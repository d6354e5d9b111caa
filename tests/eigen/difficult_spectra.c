/* Spectra that break simple eigensolvers, and requests that must be rejected. */
#include "tests/support/spectra.h"

#include <math.h>

static ritz_eigen_options make_options(ritz_which which, double shift)
{
    return (ritz_eigen_options){.which = which, .shift = which == RITZ_NEAREST ? shift : 0};
}

static const struct {
    const char *name;
    double diagonal;
    int block_order; /* of a leading block of ones */
} breakdown_cases[] = {
    {"zero", 0, 0},
    {"identity", 1, 0},
    {"rank one", 0, 3},
};

TEST_CASES(every_iteration_may_break_down, breakdown_cases)
{
    for (int w = 0; w < WHICH_COUNT; w++) {
        ref_matrix A = diagonal_matrix(RITZ_DOUBLE, 100, test_case->diagonal, 0);
        for (int e = 0; e < test_case->block_order * test_case->block_order; e++)
            ref_add(&A, e / test_case->block_order, e % test_case->block_order, 1);
        assert_eigenpairs(&A, NULL, 4, make_options(which_values[w], 1), NULL);
    }
}

static const struct {
    const char *name;
    int n;
    bool has_mass;
} full_spectrum_cases[] = {
    {"one row", 1, false},
    {"seven rows", 7, false},
    {"with mass", 13, true},
};

TEST_CASES(k_may_be_n, full_spectrum_cases)
{
    for (int w = 0; w < WHICH_COUNT; w++) {
        int n = test_case->n;
        ref_matrix A = ref_grid(RITZ_DOUBLE, n, 1, 1, 0), M = diagonal_matrix(RITZ_DOUBLE, n, 1, 1);
        assert_eigenpairs(&A, test_case->has_mass ? &M : NULL, n, make_options(which_values[w], 2),
                          NULL);
    }
}

static const struct {
    const char *name;
    ritz_eigen_options options;
} graph_cases[] = {
    {"smallest", {.which = RITZ_SMALLEST}},
    {"LOBPCG", {.which = RITZ_SMALLEST, .method = RITZ_EIGEN_LOBPCG}},
    {"nearest", {.which = RITZ_NEAREST}},
};

TEST_CASES(each_connected_component_gives_a_zero, graph_cases)
{
    ref_matrix A = ref_empty(RITZ_DOUBLE, 150, 150);
    for (int part = 0; part < 5; part++)
        add_free_grid(&A, 30 * part, 6, 5, 1, 0);

    assert_eigenpairs(&A, NULL, 8, test_case->options, NULL);
}

TEST(a_free_body_with_mass_has_its_zero)
{
    ref_matrix A = ref_empty(RITZ_DOUBLE, 42, 42), M = diagonal_matrix(RITZ_DOUBLE, 42, 1, 0.1);
    add_free_grid(&A, 0, 6, 7, 1, 3);
    ck_assert_int_eq(assert_eigenpairs(&A, &M, 4, make_options(RITZ_SMALLEST, 0), NULL).method,
                     RITZ_EIGEN_LOBPCG);
}

static const struct {
    const char *name;
    double scale;
    bool has_mass;
} scale_cases[] = {
    {"tiny", 1e-200, false},
    {"huge", 1e200, false},
    {"tiny, with mass", 1e-200, true},
    {"huge, with mass", 1e200, true},
};

TEST_CASES(results_are_scale_invariant, scale_cases)
{
    for (int w = 0; w < WHICH_COUNT; w++) {
        double scale = test_case->scale, mass = test_case->has_mass ? pow(scale, 0.5) : 1;
        ref_matrix A = ref_grid(RITZ_DOUBLE, 9, 9, 1, 0),
                   M = diagonal_matrix(A.type, A.rows, mass, 0);
        double *all = compute_spectrum(&A, NULL).values;
        for (int64_t i = 0; i < A.rows; i++)
            all[i] *= scale / mass;
        scale_matrix_by(&A, scale);
        assert_eigenpairs(&A, test_case->has_mass ? &M : NULL, 4,
                          make_options(which_values[w], 3 * scale / mass), all);
    }
}

static const struct {
    const char *name;
    int side;
    ritz_which which;
} penalty_cases[] = {
    {"smallest, side 5", 5, RITZ_SMALLEST},
    {"smallest, side 12", 12, RITZ_SMALLEST},
    {"nearest, side 5", 5, RITZ_NEAREST},
    {"nearest, side 12", 12, RITZ_NEAREST},
};

TEST_CASES(penalty_rows_hide_no_eigenvalue, penalty_cases)
{
    int side = test_case->side;
    ref_matrix A = ref_grid(RITZ_DOUBLE, side, side + 1, 1, 0),
               rest = ref_grid(A.type, side, side, 1, 0);
    double *all = allocate_test_memory(A.rows, sizeof *all);
    memcpy(all, compute_spectrum(&rest, NULL).values, rest.rows * sizeof *all);
    for (int64_t i = rest.rows; i < A.rows; i++)
        ref_add(&A, i, i, all[i] = 1e30);
    assert_eigenpairs(&A, NULL, 4, make_options(test_case->which, 3), all);
}

static const struct {
    const char *name;
    int n, k;
} graded_cases[] = {
    {"3 of 13", 13, 3},
    {"5 of 13", 13, 5},
    {"9 of 29", 29, 9},
    {"11 of 29", 29, 11},
};

/* Rounding can make the rank of LOBPCG's directions exceed the dimension. */
TEST_CASES(the_lobpcg_basis_may_span_a_graded_matrix, graded_cases)
{
    int n = test_case->n;
    ref_matrix A = diagonal_matrix(RITZ_DOUBLE, n, 0, 0);
    double *all = allocate_test_memory(n, sizeof *all);
    for (int i = 0; i < n; i++)
        A.entry[i].value = all[i] = pow(10, 10 * i / (n - 1.0));
    ritz_eigen_options options = {.which = RITZ_SMALLEST, .method = RITZ_EIGEN_LOBPCG};
    assert_eigenpairs(&A, NULL, test_case->k, options, all);
}

static const struct {
    const char *name;
    ritz_which which;
    int first_seed;
} upper_end_cases[] = {
    {"largest magnitude", RITZ_LARGEST_MAGNITUDE, 0},
    {"largest", RITZ_LARGEST, 1},
};

/* It converges too soon for rounding to introduce the second eigenvector. */
TEST_CASES(an_isolated_double_eigenvalue_is_found_twice, upper_end_cases)
{
    for (int seed = test_case->first_seed; seed < 12; seed += 2) {
        ref_matrix A = diagonal_matrix(RITZ_DOUBLE, 300, 0, 1e-3);
        double *all = allocate_test_memory(A.rows, sizeof *all);
        for (int i = 0; i < A.rows; i++)
            A.entry[i].value = all[i] = i < 296   ? creal(A.entry[i].value)
                                        : i < 298 ? i - 294
                                                  : 3.001;
        ritz_eigen_options options = {.which = test_case->which, .seed = seed};
        assert_eigenpairs(&A, NULL, 3, options, all);
    }
}

TEST(a_shift_may_be_a_repeated_eigenvalue)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 7, 7, 1, 0);
    assert_eigenpairs(&A, NULL, 9, make_options(RITZ_NEAREST, 4), NULL);
}

static const struct {
    const char *name;
    ritz_type type;
    double gap, sign;
} cluster_cases[] = {
    {"double, positive", RITZ_DOUBLE, 0x1p-36, 1},
    {"float, positive", RITZ_FLOAT, 0x1p-14, 1},
    {"double, negative", RITZ_DOUBLE, 0x1p-36, -1},
    {"float, negative", RITZ_FLOAT, 0x1p-14, -1},
};

/* The perturbation of the shift exceeds the gaps between the eigenvalues around it. */
TEST_CASES(distances_are_measured_from_the_unperturbed_shift, cluster_cases)
{
    ritz_type type = test_case->type;
    double gap = test_case->gap, sign = test_case->sign;
    ref_matrix A = diagonal_matrix(type, 60, 0, 0);
    for (int i = 0; i < A.rows; i++)
        A.entry[i].value = i < 11 ? (i - 5) * gap : sign * (1 + i / 64.0);
    ritz_operator *op = ref_operator(&A, RITZ_WHOLE, (ritz_plan){0});
    ritz_eigenpairs pairs = allocate_eigenpairs(type, A.rows, 3);
    ASSERT_OK(ritz_eigs(op, &(ritz_eigen_options){.which = RITZ_NEAREST}, pairs, NULL));
    check_pairs(&A, NULL, pairs);
    for (int j = 0; j < 3; j++)
        ck_assert_double_eq_tol(pairs.values[j], (j - 1) * gap, gap / 4);
    ritz_operator_destroy(op);
}

TEST(the_slow_end_of_a_magnitude_is_not_missed)
{
    ref_matrix A = diagonal_matrix(RITZ_DOUBLE, 400, -1, 1e-3);
    double *all = allocate_test_memory(A.rows, sizeof *all);
    for (int i = 0; i < A.rows; i++)
        A.entry[i].value = all[i] = i < 398 ? creal(A.entry[i].value) : 0.99999 * (i - 397);
    assert_eigenpairs(&A, NULL, 2, (ritz_eigen_options){.which = RITZ_LARGEST_MAGNITUDE}, all);
}

static bool stop_after_one_iteration(const ritz_eigen_progress *progress, void *user)
{
    (void)user;
    return progress->iterations > 1;
}

static const struct {
    const char *name;
    ritz_eigen_method method;
    int max_iterations;
    ritz_eigen_monitor *monitor;
    ritz_reason reason;
} termination_cases[] = {
    {"Lanczos, iteration limit", RITZ_EIGEN_LANCZOS, 2, NULL, RITZ_REASON_STEP_LIMIT},
    {"Lanczos, monitor", RITZ_EIGEN_LANCZOS, 0, stop_after_one_iteration, RITZ_REASON_STOPPED},
    {"LOBPCG, iteration limit", RITZ_EIGEN_LOBPCG, 2, NULL, RITZ_REASON_STEP_LIMIT},
    {"LOBPCG, monitor", RITZ_EIGEN_LOBPCG, 0, stop_after_one_iteration, RITZ_REASON_STOPPED},
};

TEST_CASES(early_termination_is_reported, termination_cases)
{
    ref_matrix grid = ref_grid(RITZ_DOUBLE, 20, 20, 1, 0);
    ritz_operator *A = ref_operator(&grid, RITZ_UPPER, (ritz_plan){0});
    ritz_eigen_options options = {.which = RITZ_SMALLEST,
                                  .max_iterations = test_case->max_iterations,
                                  .method = test_case->method,
                                  .monitor = test_case->monitor};
    ritz_eigenpairs pairs = allocate_eigenpairs(grid.type, grid.rows, 5);
    ritz_eigen_report report;
    ASSERT_FAILS(ritz_eigs(A, &options, pairs, &report), RITZ_NOT_CONVERGED,
                 "0 of 5 pairs converged");
    ck_assert_int_eq(report.reason, test_case->reason);
    for (int j = 0; j < 5; j++)
        ck_assert(!pairs.converged[j] && pairs.residuals[j] > 1e-8 && pairs.values[j] > 0);
    ritz_operator_destroy(A);
}

/* LOBPCG stagnates with the values nearly converged, and Lanczos then ends far from them. */
TEST_EACH(a_failure_keeps_the_better_methods_pairs, 4)
{
    enum { N = 30, K = 10 };
    ref_matrix graded = diagonal_matrix(RITZ_DOUBLE, N, 0, 0);
    ref_matrix identity = diagonal_matrix(RITZ_DOUBLE, N, 1, 0);
    for (int i = 0; i < N; i++)
        graded.entry[i].value = pow(10, (13.5 + 0.5 * variant) * i / (N - 1.0));
    ritz_operator *A = ref_operator(&graded, RITZ_WHOLE, (ritz_plan){0});
    ritz_eigen_options options = {.which = RITZ_SMALLEST,
                                  .max_iterations = 1000,
                                  .mass = ref_operator(&identity, RITZ_WHOLE, (ritz_plan){0})};
    ritz_eigenpairs pairs = allocate_eigenpairs(RITZ_DOUBLE, N, K);
    ck_assert_int_le(ritz_eigs(A, &options, pairs, NULL), RITZ_NOT_CONVERGED);
    for (int j = 0; j < K; j++)
        ck_assert_double_eq_tol(pairs.values[j] / creal(graded.entry[j].value), 1, 0.05);
    ritz_operator_destroy(A);
    ritz_operator_destroy(options.mass);
}

static void assert_rejected(const ref_matrix *A, const ref_matrix *M, int64_t k,
                            ritz_eigen_options options, const char *words)
{
    ritz_operator *op = ref_operator(A, RITZ_WHOLE, (ritz_plan){0});
    options.mass = M ? ref_operator(M, RITZ_WHOLE, (ritz_plan){0}) : NULL;
    ASSERT_FAILS(ritz_eigs(op, &options, allocate_eigenpairs(A->type, 30, k), NULL), RITZ_BAD_INPUT,
                 words);
    ritz_operator_destroy(op);
    ritz_operator_destroy(options.mass);
}

TEST(rejections_name_the_cause)
{
    ritz_eigen_options defaults = {0};
    ref_matrix A = ref_grid(RITZ_DOUBLE, 6, 5, 1, 0), skew = ref_random(A.type, 30, 30, 3, 1);
    ref_matrix other = diagonal_matrix(A.type, 31, 1, 0), singular = ref_empty(A.type, 30, 30);
    ref_matrix indefinite = diagonal_matrix(A.type, 30, 1, 0);
    add_free_grid(&singular, 0, 6, 5, 1, 0);
    ref_add(&indefinite, 0, 1, 1.01);
    ref_add(&indefinite, 1, 0, 1.01);
    assert_rejected(&skew, NULL, 2, defaults, "not symmetric");
    assert_rejected(&A, NULL, 31, defaults, "has 30 rows");
    assert_rejected(&other, NULL, 2, defaults, "vectors is 30x2, not 31x2");
    assert_rejected(&A, &other, 2, defaults, "mass matrix is 31x31");
    assert_rejected(&A, &skew, 2, defaults, "mass matrix: the matrix is not symmetric");
    assert_rejected(&A, &indefinite, 2, defaults, "not positive definite");
    assert_rejected(&A, &singular, 2, defaults, "not positive definite");
    assert_rejected(&A, NULL, 2, (ritz_eigen_options){.shift = 1}, "RITZ_NEAREST");
    assert_rejected(&A, NULL, 2,
                    (ritz_eigen_options){.which = RITZ_NEAREST, .method = RITZ_EIGEN_LOBPCG},
                    "cannot find the nearest");
}
