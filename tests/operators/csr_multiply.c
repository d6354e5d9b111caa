/* The product in one call. */
#include "tests/support/products.h"

#include <math.h>

static void check_csr_multiply(const ritz_csr *csr, int64_t declared_nonzeros, const ref_matrix *M,
                               spmm_case c)
{
    operands v = make_operands(M, c);
    if (declared_nonzeros >= 0)
        ASSERT_OK(ritz_csr_multiply_unchecked(ctx, csr, declared_nonzeros, c.op, v.alpha, v.X,
                                              v.beta, v.Y));
    else
        ASSERT_OK(ritz_csr_multiply(ctx, csr, c.op, v.alpha, v.X, v.beta, v.Y));
    check_result(&v, c, declared_nonzeros >= 0 ? "unchecked" : "checked");
}

static const struct {
    const char *name;
    bool is_64_bit;
    int base;
} in_place_cases[] = {
    {"32-bit, base 0", false, 0},
    {"64-bit, base 0", true, 0},
    {"32-bit, base 1", false, 1},
    {"64-bit, base 1", true, 1},
};

/* The arrays that can be used where they are. */
TEST_TYPED_CASES(in_place, in_place_cases)
{
    ref_matrix M = ref_random(type, 70, 45, 4, seed);
    ritz_csr csr = convert_csr_indices(ref_csr(&M, RITZ_WHOLE), test_case->is_64_bit,
                                       test_case->is_64_bit, test_case->base, true);
    for (ritz_op op = 0; op <= RITZ_CONJUGATE_TRANSPOSE; op++)
        for (int zero_beta = 0; zero_beta < 2; zero_beta++)
            check_csr_multiply(&csr, op ? -1 : M.count, &M,
                               (spmm_case){op, 1, .zero_beta = zero_beta});
    for (int c = 0; c < 8; c++)
        check_csr_multiply(&csr, c % 2 ? M.count : -1, &M, make_random_case(&seed));
}

static const struct {
    const char *name;
    ritz_type type;
    ritz_stored stored;
    bool has_64_bit_offsets, has_64_bit_columns, on_device, is_unchecked;
} array_cases[] = {
    {"double, whole", RITZ_DOUBLE, RITZ_WHOLE, false, false, false, false},
    {"double, upper", RITZ_DOUBLE, RITZ_UPPER, true, false, false, false},
    {"double, lower", RITZ_DOUBLE, RITZ_LOWER, false, true, false, false},
    {"float, whole", RITZ_FLOAT, RITZ_WHOLE, true, true, false, false},
    {"float, upper", RITZ_FLOAT, RITZ_UPPER, false, false, true, false},
    {"float, lower", RITZ_FLOAT, RITZ_LOWER, true, false, true, false},
    {"complex double, whole", RITZ_COMPLEX_DOUBLE, RITZ_WHOLE, false, true, true, false},
    {"complex double, upper", RITZ_COMPLEX_DOUBLE, RITZ_UPPER, true, true, true, false},
    {"complex double, lower", RITZ_COMPLEX_DOUBLE, RITZ_LOWER, false, false, false, false},
    {"complex float, whole", RITZ_COMPLEX_FLOAT, RITZ_WHOLE, true, false, false, false},
    {"complex float, upper", RITZ_COMPLEX_FLOAT, RITZ_UPPER, false, true, false, false},
    {"complex float, lower", RITZ_COMPLEX_FLOAT, RITZ_LOWER, true, true, false, false},
    {"double, whole, unchecked", RITZ_DOUBLE, RITZ_WHOLE, false, false, true, true},
    {"double, upper, unchecked", RITZ_DOUBLE, RITZ_UPPER, true, false, true, true},
    {"double, lower, unchecked", RITZ_DOUBLE, RITZ_LOWER, false, true, true, true},
    {"float, whole, unchecked", RITZ_FLOAT, RITZ_WHOLE, true, true, true, true},
    {"float, upper, unchecked", RITZ_FLOAT, RITZ_UPPER, false, false, false, true},
    {"float, lower, unchecked", RITZ_FLOAT, RITZ_LOWER, true, false, false, true},
    {"complex double, whole, unchecked", RITZ_COMPLEX_DOUBLE, RITZ_WHOLE, false, true, false, true},
    {"complex double, upper, unchecked", RITZ_COMPLEX_DOUBLE, RITZ_UPPER, true, true, false, true},
    {"complex double, lower, unchecked", RITZ_COMPLEX_DOUBLE, RITZ_LOWER, false, false, true, true},
    {"complex float, whole, unchecked", RITZ_COMPLEX_FLOAT, RITZ_WHOLE, true, false, true, true},
    {"complex float, upper, unchecked", RITZ_COMPLEX_FLOAT, RITZ_UPPER, false, true, true, true},
    {"complex float, lower, unchecked", RITZ_COMPLEX_FLOAT, RITZ_LOWER, true, true, true, true},
};

TEST_CASES(host_arrays_mixed_widths_and_triangles, array_cases)
{
    uint64_t seed = test_case - array_cases;
    ref_matrix M = ref_grid(test_case->type, 6, 5, 1, 1);
    ritz_csr csr = ref_csr(&M, test_case->stored);
    int64_t entries = csr.row_start[M.rows];
    csr = convert_csr_indices(csr, test_case->has_64_bit_offsets, test_case->has_64_bit_columns, 0,
                              test_case->on_device);
    check_csr_multiply(&csr, test_case->is_unchecked ? entries : -1, &M, make_random_case(&seed));
}

TEST(no_entries)
{
    ref_matrix M = ref_empty(RITZ_DOUBLE, 5, 4);
    ritz_csr csr = convert_csr_indices(ref_csr(&M, RITZ_WHOLE), false, false, 0, true);
    check_csr_multiply(&csr, -1, &M, (spmm_case){RITZ_PLAIN, 1, .zero_beta = true});
    check_csr_multiply(&csr, 0, &M, (spmm_case){RITZ_TRANSPOSE, 2});
}

TEST(misaligned_columns)
{
    ref_matrix M = ref_random(RITZ_FLOAT, 33, 33, 3, 1);
    ritz_csr csr = convert_csr_indices(ref_csr(&M, RITZ_WHOLE), false, false, 0, true);
    for (int columns = 1; columns <= 4; columns += 3) {
        ritz_dense X = ref_on_device(ref_dense(M.type, 33, columns + 1, RITZ_COLUMN_MAJOR, 0, 1));
        ritz_dense Y = ref_on_device(ref_dense(M.type, 33, columns + 1, RITZ_COLUMN_MAJOR, 0, 2));
        X = ritz_matrix((float *)X.data + 33, 33, columns, RITZ_COLUMN_MAJOR, 0);
        Y = ritz_matrix((float *)Y.data + 33, 33, columns, RITZ_COLUMN_MAJOR, 0);
        ASSERT_OK(ritz_csr_multiply(ctx, &csr, RITZ_PLAIN, ritz_real(1), X, ritz_real(0), Y));
        ck_assert_double_le(ref_residual(&M, ref_on_host(X), ref_on_host(Y)),
                            ref_get_rounding_tolerance(M.type));
    }
}

static const struct {
    const char *name;
    int x_gap, y_gap;
} stride_cases[] = {
    {"X", 1, 0},
    {"Y", 0, 2},
    {"X and Y", 1, 2},
};

TEST_TYPED_CASES(a_single_strided_column, stride_cases)
{
    ref_matrix M = ref_random(type, 70, 45, 4, 1);
    ritz_csr csr = convert_csr_indices(ref_csr(&M, RITZ_WHOLE), false, false, 0, true);
    for (ritz_op op = RITZ_PLAIN; op <= RITZ_TRANSPOSE; op++)
        check_csr_multiply(
            &csr, -1, &M,
            (spmm_case){op, 1, RITZ_ROW_MAJOR, RITZ_ROW_MAJOR, test_case->x_gap, test_case->y_gap});
}

TEST_EACH(over_a_million_columns, 2)
{
    ref_matrix M = ref_grid(RITZ_DOUBLE, 2, 1, 1, 1);
    ritz_csr csr = convert_csr_indices(ref_csr(&M, RITZ_WHOLE), false, false, 0, true);
    check_csr_multiply(&csr, -1, &M, (spmm_case){RITZ_PLAIN, (1 << 20) + 1, variant, variant});
}

/* The second of the four rows is empty. */
static ritz_status multiply_small(const int32_t start[5], const int32_t column[5],
                                  const double values[5], double y[4])
{
    double x[] = {1, 10, 100};
    ritz_csr csr = {4, 3, on_device(start, 5 * sizeof *start),
                    on_device(column, 5 * sizeof *column),
                    .values = on_device(values, 5 * sizeof *values)};
    return ritz_csr_multiply(ctx, &csr, RITZ_PLAIN, ritz_real(1), ritz_vector(x, 3), ritz_real(0),
                             ritz_vector(y, 4));
}

TEST(arrays_are_checked)
{
    const int32_t start[] = {0, 2, 2, 3, 5}, column[] = {0, 2, 1, 0, 1};
    const double values[] = {1, 2, 3, 4, 5};
    double y[4];
    ASSERT_OK(multiply_small(start, (int32_t[]){2, 0, 1, 1, 1}, values, y));
    ck_assert(y[0] == 102 && y[1] == 0 && y[2] == 30 && y[3] == 90);
    ASSERT_FAILS(multiply_small((int32_t[]){0, 2, 1, 3, 5}, column, values, y), RITZ_BAD_INPUT,
                 "row_start[2]");
    ASSERT_FAILS(multiply_small((int32_t[]){1, 2, 2, 3, 5}, column, values, y), RITZ_BAD_INPUT,
                 "row_start[0]");
    for (int k = 0; k < 5; k++) {
        int32_t bad_column[5];
        double bad_values[5];
        memcpy(bad_column, column, sizeof column);
        memcpy(bad_values, values, sizeof values);
        bad_column[k] = k % 2 ? 3 : -1;
        bad_values[k] = NAN;
        ASSERT_FAILS(multiply_small(start, bad_column, values, y), RITZ_BAD_INPUT, "out of range");
        ASSERT_FAILS(multiply_small(start, column, bad_values, y), RITZ_BAD_INPUT, "NaN");
    }
    ck_assert(y[0] == 102);
}

TEST(valid_arrays_are_not_copied)
{
    ref_matrix M = ref_random(RITZ_DOUBLE, 3000, 3000, 10, 1);
    ritz_csr csr = convert_csr_indices(ref_csr(&M, RITZ_WHOLE), false, false, 1, true);
    operands v = make_operands(&M, (spmm_case){RITZ_PLAIN, 1});
    ASSERT_OK(ritz_context_trim(ctx));
    ASSERT_OK(ritz_csr_multiply(ctx, &csr, RITZ_PLAIN, v.alpha, v.X, v.beta, v.Y));
    ritz_context_info info = ritz_context_describe(ctx);
    ck_assert_uint_lt(info.peak_bytes - info.bytes, M.count * sizeof(int32_t));
}
