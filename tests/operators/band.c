/* Symmetric and Hermitian bands. */
#include "tests/support/products.h"

#include <cblas.h>
#include <math.h>

static ref_matrix make_band_matrix(ritz_type type, int64_t n, int64_t k, uint64_t seed)
{
    ref_matrix M = ref_empty(type, n, n);
    for (int64_t i = 0; i < n; i++)
        for (int64_t j = i + 1; j <= i + k && j < n; j++)
            ref_add(&M, i, j, ref_random_number(&seed, type));
    return ref_hermitian(&M, true);
}

/* What must not be read is NaN, or 5i on the diagonal. */
static ritz_dense make_band_table(const ref_matrix *M, const ritz_band *band, int gap)
{
    int64_t k = band->off_diagonals;
    ritz_order order = band->layout == RITZ_BAND_BY_COLUMNS ? RITZ_COLUMN_MAJOR : RITZ_ROW_MAJOR;
    ritz_dense table = ref_dense(M->type, k + 1, M->rows, order, gap, 0);
    for (int64_t at = 0; at < table.rows * table.cols; at++)
        ref_set(table, at % table.rows, at / table.rows, NAN);
    for (const struct ref_entry *e = M->entry; e < M->entry + M->count; e++) {
        int64_t row = e->row - e->column + (band->stored == RITZ_UPPER ? k : 0);
        if (row >= 0 && row <= k)
            ref_set(table, row, e->column, e->value + (e->row == e->column ? 5 * I : 0));
    }
    return table;
}

static const struct {
    const char *name;
    ritz_band_layout layout;
    ritz_stored stored;
    ritz_type wide_band_type; /* the last shape is slow, so it runs for one type */
} layout_cases[] = {
    {"upper, by columns", RITZ_BAND_BY_COLUMNS, RITZ_UPPER, RITZ_DOUBLE},
    {"upper, by diagonals", RITZ_BAND_BY_DIAGONALS, RITZ_UPPER, RITZ_FLOAT},
    {"lower, by columns", RITZ_BAND_BY_COLUMNS, RITZ_LOWER, RITZ_COMPLEX_DOUBLE},
    {"lower, by diagonals", RITZ_BAND_BY_DIAGONALS, RITZ_LOWER, RITZ_COMPLEX_FLOAT},
};

/* Among the widths are more off-diagonals than rows, and more than the format lists. */
TEST_TYPED_CASES(every_layout, layout_cases)
{
    static const int shapes[][2] = {{0, 1}, {1, 0}, {3, 5}, {33, 0}, {70, 1}, {47, 6}, {140, 131}};
    for (int s = 0; s < 6 + (type == test_case->wide_band_type); s++) {
        ritz_band band = {shapes[s][0], shapes[s][1], .type = type, .layout = test_case->layout,
                          .stored = test_case->stored};
        ref_matrix M = make_band_matrix(band.type, band.rows, band.off_diagonals, 1);
        ritz_dense table = make_band_table(&M, &band, s % 3);
        band.values = s % 2 ? ref_on_device(table).data : table.data;
        band.stride = table.stride;
        ritz_operator *A = NULL;
        ASSERT_OK(ritz_band_create(&A, ctx, &band));
        ck_assert_int_eq(ritz_operator_describe(A).entries, M.count);
        check_operator(A, &M, 1, seed + s);

        M = make_band_matrix(band.type, band.rows, band.off_diagonals, 2);
        table = make_band_table(&M, &band, s % 3);
        ASSERT_OK(ritz_operator_update(A, table.data));
        ritz_dense too_few = ritz_view(M.type, table.data, M.rows - 1, 1, RITZ_COLUMN_MAJOR, 0);
        if (M.rows)
            ASSERT_FAILS(ritz_operator_update_from(A, too_few), RITZ_BAD_INPUT, "are needed");
        check_product(A, &M, (spmm_case){RITZ_TRANSPOSE, 2});
        if (s == 5)
            check_solve(A, &M);
        ritz_operator_destroy(A);
    }
}

static const struct {
    const char *name;
    ritz_type type;
    ritz_stored stored;
} blas_cases[] = {
    {"double, upper", RITZ_DOUBLE, RITZ_UPPER},
    {"double, lower", RITZ_DOUBLE, RITZ_LOWER},
    {"complex double, upper", RITZ_COMPLEX_DOUBLE, RITZ_UPPER},
    {"complex double, lower", RITZ_COMPLEX_DOUBLE, RITZ_LOWER},
};

TEST_CASES(agrees_with_blas, blas_cases)
{
    enum { N = 300, K = 4 };
    ritz_type type = test_case->type;
    ritz_dense table = ref_dense(type, K + 1, N, RITZ_COLUMN_MAJOR, 2, 1);
    ritz_dense x = ref_vector(type, N, 2), y = ref_vector(type, N, 3), exact = ref_on_host(y);
    ritz_band band = {
        N, K, table.data, type, RITZ_BAND_BY_COLUMNS, table.stride, test_case->stored};
    int triangle = band.stored == RITZ_UPPER ? CblasUpper : CblasLower;
    if (type == RITZ_DOUBLE)
        cblas_dsbmv(CblasColMajor, triangle, N, K, 2, table.data, K + 3, x.data, 1, 3, exact.data,
                    1);
    else
        cblas_zhbmv(CblasColMajor, triangle, N, K, (double[]){2, 0}, table.data, K + 3, x.data, 1,
                    (double[]){3, 0}, exact.data, 1);
    ritz_operator *A = NULL;
    ASSERT_OK(ritz_band_create(&A, ctx, &band));
    ASSERT_OK(ritz_multiply(A, RITZ_PLAIN, ritz_real(2), x, ritz_real(3), y));
    ck_assert_double_le(ref_error(y, exact), ref_get_rounding_tolerance(type));
    ritz_operator_destroy(A);
}

TEST(bad_bands)
{
    double values[] = {0, 8, NAN, 1, 2, 3};
    ritz_band band = {3, 1, values, .layout = RITZ_BAND_BY_DIAGONALS};
    ritz_operator *A = NULL;
    ASSERT_FAILS(ritz_band_create(&A, ctx, &band), RITZ_BAD_INPUT, "RITZ_UPPER or RITZ_LOWER");
    band.stored = RITZ_UPPER;
    ASSERT_FAILS(ritz_band_create(&A, ctx, &band), RITZ_BAD_INPUT, "row 1, column 2");
    band.stride = 2;
    ASSERT_FAILS(ritz_band_create(&A, ctx, &band), RITZ_BAD_INPUT, "leading dimension, 2");
    band.off_diagonals = -1;
    ASSERT_FAILS(ritz_band_create(&A, ctx, &band), RITZ_BAD_INPUT, "off_diagonals = -1");
    ck_assert_ptr_null(A);
}
