/* Eigenvalues and singular values: each method, type and kind of request. */
#include "tests/support/spectra.h"

#include "core/context.h"

#include <math.h>

static double *compute_cube_spectrum(int side)
{
    int n = side * side * side;
    double *values = allocate_test_memory(n, sizeof *values);
    for (int i = 0; i < n; i++)
        for (int axis = 0, rest = i; axis < 3; axis++, rest /= side)
            values[i] += 2 - 2 * cos(M_PI * (rest % side + 1) / (side + 1));
    return values;
}

static ref_matrix build_mass_matrix(ritz_type type, int64_t n)
{
    ref_matrix pattern = ref_random(type, n, n, 2, 5);
    return ref_hermitian(&pattern, true);
}

TEST_EACH(the_cube_has_its_multiplicities, 20)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 8, 8, 8, 0);
    assert_eigenpairs(&A, NULL, 20, (ritz_eigen_options){.which = RITZ_SMALLEST, .seed = variant},
                      compute_cube_spectrum(8));
}

static const struct {
    const char *name;
    ritz_eigen_options options;
} method_cases[] = {
    {"Lanczos", {.which = RITZ_LARGEST, .method = RITZ_EIGEN_LANCZOS, .block = 1}},
    {"block Lanczos", {.which = RITZ_SMALLEST, .method = RITZ_EIGEN_LANCZOS, .block = 3}},
    {"filtered", {.which = RITZ_LARGEST, .method = RITZ_EIGEN_FILTERED, .block = 2}},
    {"LOBPCG", {.which = RITZ_SMALLEST, .method = RITZ_EIGEN_LOBPCG, .block = 1}},
    {"shift-invert",
     {.which = RITZ_NEAREST, .shift = 1.3, .method = RITZ_EIGEN_SHIFT_INVERT, .block = 1}},
};

TEST_CASES(each_method_finds_the_multiplicities, method_cases)
{
    for (int t = 0; t < TYPE_COUNT; t++) {

        ref_matrix A = ref_grid(scalar_types[t], 7, 7, 7, 0);
        ritz_eigen_options options = test_case->options;
        ck_assert_int_eq(assert_eigenpairs(&A, NULL, 7, options, compute_cube_spectrum(7)).method,
                         options.method);
    }
}

static const struct {
    const char *name;
    ritz_which which;
    bool has_mass;
    uint64_t first_seed;
} random_cases[] = {
    {"largest", RITZ_LARGEST, false, 0},
    {"smallest", RITZ_SMALLEST, false, 4},
    {"largest magnitude", RITZ_LARGEST_MAGNITUDE, false, 8},
    {"nearest", RITZ_NEAREST, false, 12},
    {"largest, with mass", RITZ_LARGEST, true, 16},
    {"smallest, with mass", RITZ_SMALLEST, true, 20},
    {"largest magnitude, with mass", RITZ_LARGEST_MAGNITUDE, true, 24},
    {"nearest, with mass", RITZ_NEAREST, true, 28},
};

TEST_CASES(random_problems_match_lapack, random_cases)
{
    for (int t = 0; t < TYPE_COUNT; t++) {
        uint64_t matrix_seed = test_case->first_seed + t, seed = matrix_seed;
        bool is_definite = matrix_seed % 3 == 0; /* a third of the matrices */
        ritz_type type = scalar_types[t];
        ritz_which which = test_case->which;
        int64_t n = 20 + ref_random_index(&seed, which == RITZ_NEAREST ? 30 : 100);
        ref_matrix pattern = ref_random(type, n, n, 4, matrix_seed + 1),
                   M = build_mass_matrix(type, n);
        ref_matrix A = ref_hermitian(&pattern, is_definite);
        assert_eigenpairs(
            &A, test_case->has_mass ? &M : NULL, 1 + ref_random_index(&seed, 6),
            (ritz_eigen_options){.which = which, .shift = which == RITZ_NEAREST ? 0.3 : 0}, NULL);
    }
}

TEST(a_clustered_end_selects_lobpcg)
{
    enum { N = 1000 };
    ref_matrix A = ref_empty(RITZ_DOUBLE, N, N);
    double *all = allocate_test_memory(N, sizeof *all);
    for (int i = 0; i < N; i++) {
        ref_add(&A, i, i, i ? -2 : -1e20);
        ref_add(&A, i, (i + 1) % N, 1);
        ref_add(&A, (i + 1) % N, i, 1);
        all[i] = i ? 2 * cos(M_PI * i / N) - 2 : -1e20;
    }
    ck_assert_int_eq(assert_eigenpairs(&A, NULL, 5, (ritz_eigen_options){0}, all).method,
                     RITZ_EIGEN_LOBPCG);
}

static int multiply(ritz_dense X, ritz_dense Y, void *stream, void *A)
{
    (void)stream;
    return (int)ritz_multiply(A, RITZ_PLAIN, ritz_real(1), X, ritz_real(0), Y);
}

static const struct {
    const char *name;
    ritz_which which;
    bool has_mass;
} callback_cases[] = {
    {"smallest", RITZ_SMALLEST, false},
    {"nearest", RITZ_NEAREST, false},
    {"smallest, with mass", RITZ_SMALLEST, true},
    {"nearest, with mass", RITZ_NEAREST, true},
};

TEST_CASES(callbacks_and_device_arrays_work, callback_cases)
{
    ref_matrix K = ref_grid(RITZ_DOUBLE, 10, 9, 1, 3), M = build_mass_matrix(RITZ_DOUBLE, K.rows);
    ritz_operator *inner = ref_operator(&K, RITZ_UPPER, (ritz_plan){0}), *A;
    ASSERT_OK(ritz_callback_create(&A, ctx,
                                   &(ritz_callback){.rows = K.rows,
                                                    .cols = K.rows,
                                                    .type = K.type,
                                                    .multiply = multiply,
                                                    .hermitian = true,
                                                    .user = inner}));
    ritz_eigen_options options = {
        .which = test_case->which,
        .mass = test_case->has_mass ? ref_operator(&M, RITZ_UPPER, (ritz_plan){0}) : NULL};
    ritz_eigenpairs pairs = allocate_eigenpairs(K.type, K.rows, 3), resident = pairs;
    resident.vectors = ref_on_device(pairs.vectors);
    resident.values = on_device(pairs.values, 3 * sizeof(double));
    ASSERT_OK(ritz_eigs(A, &options, resident, NULL));
    ASSERT_OK(ritz_copy(ctx, pairs.values, resident.values, 3 * sizeof(double)));
    pairs.vectors = ref_on_host(resident.vectors);
    check_pairs(&K, options.mass ? &M : NULL, pairs);
    ck_assert_double_eq_tol(pairs.values[2],
                            compute_spectrum(&K, options.mass ? &M : NULL).values[2], 1e-10);
    ritz_operator_destroy(A);
    ritz_operator_destroy(inner);
    ritz_operator_destroy(options.mass);
}

TEST_EACH(tiles_give_vectors_in_the_callers_order, 2)
{
    ref_matrix M = ref_grid(RITZ_DOUBLE, 12, 11, 10, 4);
    ritz_operator *A = ref_operator(&M, RITZ_UPPER, (ritz_plan){.format = RITZ_FORMAT_TILES});
    ritz_eigenpairs pairs = allocate_eigenpairs(M.type, M.rows, 3);
    ASSERT_OK(ritz_eigs(A, &(ritz_eigen_options){.block = 1 + variant}, pairs, NULL));
    check_pairs(&M, NULL, pairs);
    ritz_operator_destroy(A);
}

static const struct {
    const char *name;
    ritz_eigen_method method;
    int k;
} memory_cases[] = {
    {"filtered, k = 1", RITZ_EIGEN_FILTERED, 1},
    {"filtered, k = 12", RITZ_EIGEN_FILTERED, 12},
    {"LOBPCG, k = 1", RITZ_EIGEN_LOBPCG, 1},
    {"LOBPCG, k = 12", RITZ_EIGEN_LOBPCG, 12},
};

TEST_CASES(memory_is_within_8k_plus_30_vectors, memory_cases)
{
    int64_t k = test_case->k;
    ref_matrix D = diagonal_matrix(RITZ_DOUBLE, 4000, 1, 1);
    ritz_operator *A = ref_operator(&D, RITZ_UPPER, (ritz_plan){0});
    ritz_eigen_options options = {.which = RITZ_SMALLEST,
                                  .max_iterations = 3,
                                  .method = test_case->method,
                                  .precond = RITZ_PRECOND_JACOBI};
    ASSERT_OK(ritz_context_trim(ctx));
    ritz_eigs(A, &options,
              (ritz_eigenpairs){.count = k, .values = allocate_test_memory(k, sizeof(double))},
              NULL);
    ritz_context_info info = ritz_context_describe(ctx);
    ck_assert_uint_le(info.peak_bytes - info.bytes, (8 * k + 30) * D.rows * sizeof(double));
    ritz_operator_destroy(A);
}

static const struct {
    const char *name;
    int n;
    bool is_svd;
    ritz_eigen_options options;
} allocation_cases[] = {
    {"Lanczos", 75, false, {0}},
    {"LOBPCG", 4, false, {.which = RITZ_SMALLEST, .method = RITZ_EIGEN_LOBPCG}},
    {"shift-invert", 4, false, {.which = RITZ_NEAREST, .shift = 0.5}},
    {"singular values", 4, true, {0}},
};

TEST_CASES(any_allocation_may_fail, allocation_cases)
{

    ref_matrix grid = ref_grid(RITZ_DOUBLE, test_case->n, 1, 1, 1);
    ritz_operator *A = ref_operator(&grid, RITZ_UPPER, (ritz_plan){0});
    ritz_eigenpairs pairs = allocate_eigenpairs(grid.type, grid.rows, 2);
    for (int failing = 1; ctx->allocations_until_failure == 0; failing++) {
        ctx->allocations_until_failure = failing;
        ritz_status status = test_case->is_svd ? ritz_svds(A, NULL, pairs, (ritz_dense){0}, NULL)
                                               : ritz_eigs(A, &test_case->options, pairs, NULL);
        ck_assert_msg(status == RITZ_OK || status == RITZ_OUT_OF_MEMORY, "%s", ritz_error(ctx));
    }
    ctx->allocations_until_failure = 0;
    ritz_operator_destroy(A);
}

static void check_triplets(const ref_matrix *A, int64_t k, const double *expected)
{
    double tolerance = is_single(A->type) ? 2e-4 : 2e-8;
    ritz_operator *op = ref_operator(A, RITZ_WHOLE, (ritz_plan){0});
    ritz_eigenpairs right = allocate_eigenpairs(A->type, A->cols, k);
    ritz_dense U = allocate_eigenpairs(A->type, A->rows, k).vectors, V = right.vectors;
    ASSERT_OK(ritz_svds(op, NULL, right, U, NULL));
    ritz_operator_destroy(op);
    ritz_dense AV = ref_multiply(A, RITZ_PLAIN, 1, V, 0, U),
               AU = ref_multiply(A, RITZ_CONJUGATE_TRANSPOSE, 1, U, 0, V);
    for (int64_t j = 0; j < k; j++) {
        double sigma = right.values[j], error = 0, length = 0;
        for (int64_t i = 0; i < A->rows; i++) {
            error = hypot(error, cabs(ref_get(AV, i, j) - sigma * ref_get(U, i, j)));
            length = hypot(length, cabs(ref_get(U, i, j)));
        }
        for (int64_t i = 0; i < A->cols; i++)
            error = hypot(error, cabs(ref_get(AU, i, j) - sigma * ref_get(V, i, j)));
        ck_assert_double_le(error, tolerance * sigma + 1e-13);
        ck_assert_double_le(fabs(sigma - expected[j]), tolerance * sigma + 1e-13);
        ck_assert_double_eq_tol(length, 1, tolerance);
    }
}

static const struct {
    const char *name;
    ritz_type type;
    int rows;
} svd_cases[] = {
    {"double, 30 x 70", RITZ_DOUBLE, 30},
    {"float, 70 x 30", RITZ_FLOAT, 70},
    {"complex double, 30 x 70", RITZ_COMPLEX_DOUBLE, 30},
    {"complex float, 70 x 30", RITZ_COMPLEX_FLOAT, 70},
};

TEST_CASES(singular_values_match_lapack, svd_cases)
{
    int64_t rows = test_case->rows, cols = 100 - rows;
    ref_matrix A = ref_random(test_case->type, rows, cols, 5, 9),
               both = ref_empty(test_case->type, 100, 100);
    for (int64_t e = 0; e < A.count; e++)
        ref_add(&both, rows + A.entry[e].column, A.entry[e].row, conj(A.entry[e].value));
    check_triplets(&A, 5, compute_spectrum(&both, NULL).values + 95);
}

TEST(tiny_repeated_and_zero_singular_values_are_found)
{
    static const double values[] = {0, 0, 1e-9, 1, 1};
    ref_matrix A = ref_empty(RITZ_DOUBLE, 90, 8);
    for (int j = 0; j < 5; j++)
        ref_add(&A, 7 * j, j, values[j]);
    check_triplets(&A, 5, values);
}
