#include "tests/support/solving.h"

#include "operators/operator.h"

#include <lapacke.h>

static const struct {
    const char *name;
    ritz_precond kind;
} precond_cases[] = {
    {"block Jacobi", RITZ_PRECOND_BLOCK_JACOBI},
    {"Chebyshev", RITZ_PRECOND_CHEBYSHEV},
    {"IC(0)", RITZ_PRECOND_IC0},
    {"FSAI", RITZ_PRECOND_FSAI},
};

static int64_t count_iterations(const ref_matrix *A, ritz_precond kind)
{
    solution s = must_solve(A, consistent_rhs(A, 1), (ritz_solver_options){.precond = kind});
    ck_assert_int_eq(s.report.precond, kind);
    return s.report.iterations;
}

/* M, a column at a time, in complex doubles. */
static ritz_dense compute_dense_preconditioner(const ref_matrix *A, ritz_precond kind)
{
    ritz_operator *op = ref_operator(A, RITZ_WHOLE, (ritz_plan){0});
    ritz_dense dense = ref_dense(RITZ_COMPLEX_DOUBLE, A->rows, A->rows, RITZ_COLUMN_MAJOR, 0, 0);
    ritz_dense unit = ref_dense(A->type, A->rows, A->rows, RITZ_COLUMN_MAJOR, 0, 0);
    for (int64_t i = 0; i < A->rows; i++)
        ref_set(unit, i, i, 1);
    ritz_dense r = ref_on_device(unit), z = ref_on_device(unit);
    ritz_operator *M;
    ritz_preconditioner_options options = {.precond = kind,
                                           .parameters = "precond.precision=single"};
    ASSERT_OK(ritz_preconditioner_create(&M, op, &options));
    ASSERT_OK(ritz_multiply(M, RITZ_PLAIN, ritz_real(1), r, ritz_real(0), z));
    z = ref_on_host(z);
    for (int64_t at = 0; at < A->rows * A->rows; at++)
        ref_set(dense, at % A->rows, at / A->rows, ref_get(z, at % A->rows, at / A->rows));
    ritz_operator_destroy(M);
    ritz_operator_destroy(op);
    return dense;
}

/* A Hermitian block-diagonal matrix, each of whose blocks is a full band. */
static ref_matrix create_band_matrix(ritz_type type, int n, int block_size, int bandwidth)
{
    ref_matrix upper = ref_empty(type, n, n);
    uint64_t seed = 1;
    for (int i = 0; i < n; i++)
        for (int j = i; j < n && j <= i + bandwidth && j / block_size == i / block_size; j++)
            ref_add(&upper, i, j, ref_random_number(&seed, type));
    return ref_hermitian(&upper, true);
}

TEST_CASES(each_takes_fewer_iterations_than_jacobi, precond_cases)
{
    for (int sign = -1; sign <= 1; sign += 2)
        for (ritz_type type = RITZ_DOUBLE; type <= RITZ_COMPLEX_FLOAT; type++) {
            ref_matrix A = ref_grid(type, 16, 15, 1, type >= RITZ_COMPLEX_DOUBLE);
            scale_matrix_by(&A, sign);
            ck_assert_int_lt(count_iterations(&A, test_case->kind),
                             count_iterations(&A, RITZ_PRECOND_JACOBI));
        }
}

/* Random matrices, with no regard for definiteness: most have zeros on the diagonal. */
TEST_CASES(each_is_positive_definite_for_any_matrix, precond_cases)
{
    uint64_t seed = 8 * (test_case - precond_cases);
    for (int has_diagonal = 0; has_diagonal <= 1; has_diagonal++)
        for (ritz_type type = RITZ_DOUBLE; type <= RITZ_COMPLEX_FLOAT; type++) {
            enum { N = 24 };
            ref_matrix pattern = ref_random(type, N, N, 3, ++seed);
            for (int i = 0; has_diagonal && i < N; i++)
                ref_add(&pattern, i, i, i % 5 ? 1.5 : -1.5);
            ref_matrix A = ref_hermitian(&pattern, false);
            ritz_dense M = compute_dense_preconditioner(&A, test_case->kind);
            for (int i = 0; i < N; i++)
                for (int j = 0; j < i; j++)
                    ck_assert_double_le(cabs(ref_get(M, i, j) - conj(ref_get(M, j, i))),
                                        1e-4 * sqrt(cabs(ref_get(M, i, i) * ref_get(M, j, j))));
            ck_assert_int_eq(LAPACKE_zpotrf(LAPACK_COL_MAJOR, 'L', N, M.data, N), 0);
        }
}

static const struct {
    const char *name;
    ritz_precond kind;
    int n, block_size, bandwidth;
} exact_cases[] = {
    {"block Jacobi, 3x3 blocks", RITZ_PRECOND_BLOCK_JACOBI, 30, 3, 3},
    {"block Jacobi, 2x2 blocks", RITZ_PRECOND_BLOCK_JACOBI, 30, 2, 2},
    {"block Jacobi, tridiagonal blocks", RITZ_PRECOND_BLOCK_JACOBI, 31, 4, 1},
    {"FSAI, dense blocks", RITZ_PRECOND_FSAI, 40, 16, 16},
    {"IC(0), band", RITZ_PRECOND_IC0, 40, 40, 5},
};

TEST_CASES(each_is_the_inverse_if_it_drops_no_entry, exact_cases)
{
    for (ritz_type type = RITZ_DOUBLE; type <= RITZ_COMPLEX_FLOAT; type++) {
        int n = test_case->n;
        ref_matrix A = create_band_matrix(type, n, test_case->block_size, test_case->bandwidth);
        ritz_dense M = compute_dense_preconditioner(&A, test_case->kind);
        ritz_dense product = ref_multiply(&A, RITZ_PLAIN, 1, M, 0, M);
        for (int at = 0; at < n * n; at++)
            ck_assert_double_le(cabs(ref_get(product, at % n, at / n) - (at % n == at / n)), 1e-5);
    }
}

TEST_EACH(the_inverse_of_ic0_matches_the_matrix_on_its_pattern, 2)
{
    ref_matrix A = ref_grid(variant ? RITZ_COMPLEX_DOUBLE : RITZ_DOUBLE, 4, 3, 3, 1);
    ref_add(&A, 0, 5, 0.25);
    ref_add(&A, 5, 0, 0.25);
    ritz_dense M = compute_dense_preconditioner(&A, RITZ_PRECOND_IC0);
    ck_assert_int_eq(LAPACKE_zpotrf(LAPACK_COL_MAJOR, 'L', 36, M.data, 36), 0);
    ck_assert_int_eq(LAPACKE_zpotri(LAPACK_COL_MAJOR, 'L', 36, M.data, 36), 0);
    for (const struct ref_entry *e = A.entry; e < A.entry + A.count; e++)
        if (e->row >= e->column)
            ck_assert_double_le(cabs(ref_get(M, e->row, e->column) - e->value), 1e-12);
}

static const struct {
    const char *name;
    int block_size;
} band_cases[] = {
    {"short bands", 60},
    {"one long band", 6000},
};

/* A GPU factors many short bands side by side, and leaves one long band to the host. */
TEST_CASES(ic0_is_exact_on_short_and_long_bands, band_cases)
{
    for (ritz_type type = RITZ_DOUBLE; type <= RITZ_COMPLEX_FLOAT; type++) {
        ref_matrix A = create_band_matrix(type, 6000, test_case->block_size, 5);
        ck_assert_int_le(count_iterations(&A, RITZ_PRECOND_IC0), is_single(type) ? 2 : 1);
    }
}

/* Kershaw's matrix (1978) is positive definite, but its last pivot is -5. In the second case a long
 * chain of rows leads to it, so that the pivot fails on the host. */
TEST_EACH(ic0_shifts_when_a_pivot_fails, 2)
{
    int first = variant ? 100 : 0;
    ref_matrix A = ref_empty(RITZ_DOUBLE, first + 4, first + 4);
    for (int i = 0; i < first; i++) {
        ref_add(&A, i, i, 1);
        ref_add(&A, i, i + 1, 1e-9);
        ref_add(&A, i + 1, i, 1e-9);
    }
    for (int i = 0; i < 4; i++) {
        ref_add(&A, first + i, first + i, 3);
        ref_add(&A, first + i, first + (i + 1) % 4, i < 3 ? -2 : 2);
        ref_add(&A, first + (i + 1) % 4, first + i, i < 3 ? -2 : 2);
    }
    ck_assert_int_le(count_iterations(&A, RITZ_PRECOND_IC0), 4 + variant);
}

/* On a scaled spectrum within [1/50, 1] of its end, the condition falls to (T + 1) / (T - 1), where
 * T = cosh(5 acosh(51/49)). */
TEST(chebyshev_meets_its_bound)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 8, 8, 8, 0);
    ritz_solver_options options = {.precond = RITZ_PRECOND_CHEBYSHEV};
    double T = cosh(5 * acosh(51.0 / 49)), bound = (T + 1) / (T - 1);
    double condition = must_solve(&A, ref_vector(A.type, A.rows, 1), options).report.condition;
    ck_assert_double_eq_tol(condition, 0.97 * bound, 0.03 * bound);
}

static ref_matrix create_arrow_matrix(int dense_row)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 20, 65, 1, 1);
    for (int i = 0; i < A.rows; i++) {
        ref_add(&A, dense_row, i, i == dense_row ? 20 : -0.001 * (i % 13));
        ref_add(&A, i, dense_row, i == dense_row ? 20 : -0.001 * (i % 13));
    }
    return A;
}

typedef enum {
    INDEFINITE,
    SADDLE_POINT,
    DIRICHLET_ROWS,
    SINGULAR,
    TINY_ENTRIES,
    DENSE_INNER_ROW,
    DENSE_LAST_ROW,
    NO_ROWS,
    ONE_ROW
} matrix_kind;

static ref_matrix create_difficult_matrix(matrix_kind kind)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 9, 8, 1, 1);
    switch (kind) {
    case INDEFINITE:
        return shifted_grid(RITZ_DOUBLE);
    case SADDLE_POINT:
        return saddle_point(RITZ_COMPLEX_DOUBLE);
    case DIRICHLET_ROWS:
        return with_identity_rows(&A);
    case SINGULAR:
        A.rows = A.cols = 72 + 30 + 2; /* a component with no fixed boundary, and two empty rows */
        add_free_grid(&A, 72, 6, 5, 1, 1);
        return A;
    case TINY_ENTRIES:
        scale_matrix_by(&A, 1e-250);
        return A;
    case DENSE_INNER_ROW:
    case DENSE_LAST_ROW:
        return create_arrow_matrix(kind == DENSE_INNER_ROW ? 200 : 1299);
    default:
        return ref_grid(RITZ_DOUBLE, kind == ONE_ROW, 1, 1, 0);
    }
}

TEST_CASES(each_solves_singular_and_badly_scaled_matrices, precond_cases)
{
    for (matrix_kind kind = INDEFINITE; kind <= ONE_ROW; kind++) {
        ref_matrix A = create_difficult_matrix(kind);
        ck_assert_int_le(count_iterations(&A, test_case->kind), 300);
    }
}

TEST_CASES(each_keeps_the_interior_accurate_with_penalty_rows, precond_cases)
{
    static const double penalties[] = {1e30, 1e40, 1e80, 1e300};
    for (ritz_method method = RITZ_METHOD_CG; method <= RITZ_METHOD_MINRES; method++)
        for (int k = 0; k < RZ_COUNT(penalties); k++) {
            ref_matrix A = ref_grid(RITZ_DOUBLE, 10, 10, 1, 1);
            for (int i = 0; i < 10; i++)
                ref_add(&A, i, i, penalties[k] * (1 + i / 7.0));
            ritz_solver_options options = {.method = method, .precond = test_case->kind};
            solution s = must_solve(&A, consistent_rhs(&A, 7), options);
            ck_assert_double_le(ref_error(s.x, ref_vector(A.type, A.rows, 7)), 1e-6);
        }
}

TEST_CASES(each_detects_an_inconsistent_system, precond_cases)
{
    for (ritz_method method = RITZ_METHOD_CG; method <= RITZ_METHOD_MINRES; method++) {
        ref_matrix A = ref_empty(RITZ_DOUBLE, 120, 120);
        add_free_grid(&A, 0, 12, 10, 1, 1);
        ritz_dense b = ref_vector(A.type, A.rows, 0);
        ref_set(b, 7, 0, 1);
        ritz_solver_options options = {.method = method, .precond = test_case->kind};
        solution s = solve_once(&A, b, options);
        ASSERT_FAILS(s.status, RITZ_NOT_CONVERGED, "inconsistent");
        ck_assert_double_eq_tol(s.residual, 1 / sqrt(120), 1e-8);
    }
}

TEST_CASES(each_survives_every_failed_allocation, precond_cases)
{
    for (int is_chain = 0; is_chain <= 1; is_chain++) {
        ref_matrix A =
            is_chain ? ref_grid(RITZ_FLOAT, 40, 1, 1, 1) : ref_grid(RITZ_FLOAT, 5, 4, 1, 1);
        ritz_solver_options options = {.precond = test_case->kind};
        ASSERT_OK(solve_despite_failures(&A, ref_vector(A.type, A.rows, 1), options).status);
    }
}

TEST_CASES(each_is_bitwise_reproducible, precond_cases)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 14, 14, 14, 1);
    ritz_dense b = ref_vector(A.type, A.rows, 1);
    ritz_solver_options options = {.precond = test_case->kind};
    solution first = must_solve(&A, b, options), second = must_solve(&A, b, options);
    ck_assert_mem_eq(first.x.data, second.x.data, A.rows * sizeof(double));
}
