/* Dense operators. */
#include "tests/support/products.h"

#include <math.h>

static ref_matrix make_full_matrix(ritz_type type, int64_t rows, int64_t cols, uint64_t seed)
{
    ref_matrix M = ref_empty(type, rows, cols);
    for (int64_t at = 0; at < rows * cols; at++)
        ref_add(&M, at / cols, at % cols, ref_random_number(&seed, type));
    return M;
}

static const struct {
    const char *name;
    int rows, cols;
} shapes[] = {
    {"0 x 4", 0, 4}, {"4 x 0", 4, 0}, {"1 x 1", 1, 1},
    {"1 x 9", 1, 9}, {"9 x 1", 9, 1}, {"50 x 35", 50, 35},
};

TEST_TYPED_CASES(every_shape_and_order, shapes)
{
    for (int gap = 0; gap < 3; gap++)
        for (ritz_order order = 0; order <= RITZ_ROW_MAJOR; order++) {
            ref_matrix M = make_full_matrix(type, test_case->rows, test_case->cols, 1);
            ritz_dense given = ref_to_dense(&M, order, gap);
            ritz_operator *A = NULL;
            ASSERT_OK(ritz_dense_create(&A, ctx, order ? ref_on_device(given) : given, RITZ_WHOLE));
            ck_assert_int_eq(ritz_operator_describe(A).format, RITZ_FORMAT_DENSE);
            check_operator(A, &M, 5, seed + 100 * order);

            M = make_full_matrix(M.type, M.rows, M.cols, 2);
            ASSERT_OK(ritz_operator_update(A, ref_to_dense(&M, order, gap).data));
            check_product(A, &M, (spmm_case){RITZ_CONJUGATE_TRANSPOSE, 3, order, order});
            ritz_operator_destroy(A);
        }
}

static const struct {
    const char *name;
    ritz_stored stored;
} triangles[] = {
    {"whole", RITZ_WHOLE},
    {"upper", RITZ_UPPER},
    {"lower", RITZ_LOWER},
};

TEST_TYPED_CASES(hermitian_solves, triangles)
{
    ritz_stored stored = test_case->stored;
    ref_matrix M = make_full_matrix(type, 20, 20, 1);
    M = ref_hermitian(&M, true);
    for (ritz_order order = RITZ_COLUMN_MAJOR; order <= RITZ_ROW_MAJOR; order++) {
        ritz_dense given = ref_to_dense(&M, order, 1);
        for (int i = 0; stored && i < 20; i++) {
            ref_set(given, i, i, ref_get(given, i, i) + 5 * I);
            for (int j = 0; j < i; j++)
                ref_set(given, stored == RITZ_UPPER ? i : j, stored == RITZ_UPPER ? j : i, NAN);
        }
        ritz_operator *A = NULL;
        ASSERT_OK(ritz_dense_create(&A, ctx, given, stored));
        check_operator(A, &M, 3, seed);
        check_solve(A, &M);
        ritz_operator_destroy(A);
    }
}

TEST(bad_matrices)
{
    double a[] = {2, 1, NAN, 3};
    ritz_dense given = ritz_matrix(a, 2, 2, RITZ_ROW_MAJOR, 0);
    ritz_operator *A = NULL;
    ritz_solver *solver = NULL;
    ASSERT_FAILS(ritz_dense_create(&A, ctx, given, RITZ_WHOLE), RITZ_BAD_INPUT, "row 1, column 0");
    ASSERT_FAILS(ritz_dense_create(&A, ctx, ritz_vector(a, 2), RITZ_UPPER), RITZ_BAD_INPUT,
                 "must be square");
    a[2] = 4;
    ASSERT_OK(ritz_dense_create(&A, ctx, given, RITZ_WHOLE));
    ASSERT_FAILS(ritz_solver_create(&solver, A, NULL), RITZ_BAD_INPUT,
                 "A(0,1) = 1, but A(1,0) = 4");
    ASSERT_FAILS(ritz_operator_update_from(A, ritz_vector(((double[]){9, 9, 9}), 3)),
                 RITZ_BAD_INPUT, "has 3 elements, but 4 are needed");
    ASSERT_FAILS(ritz_operator_update(A, (double[]){9, 9, 9, INFINITY}), RITZ_BAD_INPUT,
                 "infinite");
    double x[] = {1, 1}, y[2];
    ASSERT_OK(ritz_multiply(A, RITZ_PLAIN, ritz_real(1), ritz_vector(x, 2), ritz_real(0),
                            ritz_vector(y, 2)));
    ck_assert(y[0] == 3 && y[1] == 7);
    ritz_operator_destroy(A);
}
