/* Eigenvalues and matrix functions over the ranks, against closed forms. */
#include "tests/comm/support.h"

#include <math.h>
#include <stdlib.h>

enum { SIDE = 8, N = SIDE * SIDE * SIDE, K = 4 };

static int compare_doubles(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Of the Laplacian on the cube. The second and the last but one are triple. */
static const double *compute_cube_spectrum(void)
{
    double *values = allocate_test_memory(N, sizeof *values);
    for (int i = 0; i < N; i++)
        for (int rest = i, axis = 0; axis < 3; axis++, rest /= SIDE)
            values[i] += 2 - 2 * cos(M_PI * (rest % SIDE + 1) / (SIDE + 1));
    qsort(values, N, sizeof *values, compare_doubles);
    return values;
}

static const struct {
    const char *name;
    ritz_eigen_options options;
    bool has_mass;
    int distribution;
} method_cases[] = {
    {"largest", {.which = RITZ_LARGEST}, false, WITH_EMPTY},
    {"block Lanczos",
     {.which = RITZ_SMALLEST, .method = RITZ_EIGEN_LANCZOS, .block = 2},
     false,
     UNEVEN},
    {"LOBPCG", {.which = RITZ_SMALLEST, .method = RITZ_EIGEN_LOBPCG}, false, WITH_EMPTY},
    {"nearest", {.which = RITZ_NEAREST, .shift = -0.1}, false, UNEVEN},
    {"smallest, with mass", {.which = RITZ_SMALLEST}, true, WITH_EMPTY},
    {"nearest, with mass", {.which = RITZ_NEAREST, .shift = -0.1}, true, UNEVEN},
};

TEST_CASES(every_method_finds_the_multiplicities, method_cases)
{
    ritz_eigen_options options = test_case->options;
    ref_matrix A = ref_grid(RITZ_DOUBLE, SIDE, SIDE, SIDE, 0), M = ref_empty(RITZ_DOUBLE, N, N);
    double mass = test_case->has_mass ? 2 : 1, values[K];
    for (int i = 0; i < N; i++)
        ref_add(&M, i, i, mass);
    share own = get_local_rows(N, 1, test_case->distribution);
    ritz_operator *op = create_distributed_operator(&A, own);
    options.mass = test_case->has_mass ? create_distributed_operator(&M, own) : NULL;
    ritz_dense V = ref_dense(RITZ_DOUBLE, N, K, RITZ_COLUMN_MAJOR, 0, 0);
    ASSERT_OK(ritz_eigs(op, &options,
                        (ritz_eigenpairs){.count = K, .values = values, .vectors = part_of(V, own)},
                        NULL));
    ritz_operator_destroy(op);
    ritz_operator_destroy(options.mass);
    gather(V, own);
    const double *exact = compute_cube_spectrum() + (options.which == RITZ_LARGEST ? N - K : 0);
    for (int j = 0; j < K; j++) {
        assert_same_on_all_ranks(values[j]);
        ck_assert_double_eq_tol(mass * values[j], exact[j], 1e-8);
        ritz_dense v = ritz_vector((double *)V.data + j * N, N);
        ritz_dense r = ref_multiply(&A, RITZ_PLAIN, 1, v, -mass * values[j], v);
        ck_assert_double_le(ref_norm(r), 1e-8 * exact[j] * ref_norm(v));
    }
}

TEST_EACH(penalty_rows_may_be_the_majority, PARTITION_COUNT)
{
    enum { ROWS = 100 };
    ref_matrix A = ref_empty(RITZ_DOUBLE, ROWS, ROWS);
    for (int i = 1; i < ROWS; i++)
        ref_add(&A, i, i, i < 40 ? i : 1e20);
    ritz_operator *op = create_distributed_operator(&A, get_local_rows(ROWS, 1, variant));
    double values[3];
    ASSERT_OK(ritz_eigs(op, &(ritz_eigen_options){.which = RITZ_SMALLEST},
                        (ritz_eigenpairs){.count = 3, .values = values}, NULL));
    for (int j = 0; j < 3; j++)
        ck_assert_double_eq_tol(values[j], j, 1e-7);
    ritz_operator_destroy(op);
}

TEST_EACH(there_may_be_more_pairs_than_a_rank_has_rows, PARTITION_COUNT)
{
    enum { ROWS = 6 };
    ref_matrix A = ref_grid(RITZ_COMPLEX_DOUBLE, ROWS, 1, 1, 0);
    ritz_operator *op = create_distributed_operator(&A, get_local_rows(ROWS, 1, variant)), *alone;
    ritz_csr whole = ref_csr(&A, RITZ_WHOLE);
    double values[ROWS], serial[ROWS];
    ASSERT_OK(ritz_eigs(op, NULL, (ritz_eigenpairs){.count = ROWS, .values = values}, NULL));
    ck_assert(!ritz_csr_create(&alone, get_serial_context(), &whole) &&
              !ritz_eigs(alone, NULL, (ritz_eigenpairs){.count = ROWS, .values = serial}, NULL));
    for (int j = 0; j < ROWS; j++)
        ck_assert_double_eq_tol(values[j], serial[j], 1e-8);
    ritz_operator_destroy(op);
    ritz_operator_destroy(alone);
}

/* Row i has i + 1 in one scattered column. */
TEST_EACH(singular_values_of_a_wide_matrix, PARTITION_COUNT)
{
    enum { ROWS = 30, COLS = 47 };
    ref_matrix A = ref_empty(RITZ_DOUBLE, ROWS, COLS);
    for (int i = 0; i < ROWS; i++)
        ref_add(&A, i, i * 10 % COLS, i + 1);
    share own = get_local_rows(ROWS, 1, variant);
    ritz_operator *op = create_distributed_operator(&A, own);
    ritz_dense U = ref_dense(RITZ_DOUBLE, ROWS, 2, RITZ_COLUMN_MAJOR, 0, 0);
    double values[2];
    ASSERT_OK(ritz_svds(op, NULL, (ritz_eigenpairs){.count = 2, .values = values}, part_of(U, own),
                        NULL));
    gather(U, own);
    for (int j = 0; j < 2; j++) {
        ck_assert_double_eq_tol(values[j], ROWS - 1 + j, 1e-7);
        ck_assert_double_eq_tol(cabs(ref_get(U, ROWS - 2 + j, j)), 1, 1e-7);
    }
    ritz_operator_destroy(op);
}

TEST_EACH(functions_and_their_traces, PARTITION_COUNT)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, SIDE, SIDE, SIDE, 0);
    share own = get_local_rows(N, 1, variant);
    ritz_operator *op = create_distributed_operator(&A, own);
    ritz_dense b = ref_vector(RITZ_DOUBLE, N, 1), x = ref_vector(RITZ_DOUBLE, N, 1);
    for (int twice = 0; twice < 2; twice++)
        ASSERT_OK(ritz_function_apply(op, (ritz_function){RITZ_FUNCTION_SQRT}, part_of(x, own),
                                      part_of(x, own), NULL, NULL));
    gather(x, own);
    ck_assert_double_le(ref_error(x, product_of(&A, b)), 1e-7);

    ritz_estimate trace;
    const double *spectrum = compute_cube_spectrum();
    double exact = 0;
    for (int i = 0; i < N; i++)
        exact += log(spectrum[i]);
    ASSERT_OK(ritz_function_trace(op, (ritz_function){RITZ_FUNCTION_LOG}, NULL, &trace));
    ck_assert_double_eq_tol(trace.value.re, exact, 4 * trace.error);
    ck_assert_double_le(trace.error, 0.01 * exact);
    ritz_operator_destroy(op);
}
