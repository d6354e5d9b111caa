/* Mistakes that people make with cuSPARSE and cuBLAS. Each is impossible here, or is named. */
#include "tests/support/products.h"

#include <math.h>

static const ritz_scalar zero = {0}, one = {1};

TEST(transposing_swaps_the_shapes)
{
    ref_matrix M = ref_random(RITZ_FLOAT, 64, 647, 5, 1);
    ritz_csr csr = convert_csr_indices(ref_csr(&M, RITZ_WHOLE), false, false, 0, true);
    ritz_dense low = ref_dense(M.type, 64, 3, RITZ_COLUMN_MAJOR, 0, 1);
    ritz_dense tall = ref_dense(M.type, 647, 3, RITZ_COLUMN_MAJOR, 0, 2), stale = tall;
    ASSERT_FAILS(ritz_csr_multiply(ctx, &csr, RITZ_TRANSPOSE, one, tall, zero, low), RITZ_BAD_INPUT,
                 "A transposed is 647x64, X is 647x3 and Y is 64x3");
    stale.stride = 64;
    ASSERT_FAILS(
        ritz_csr_multiply_unchecked(ctx, &csr, M.count, RITZ_TRANSPOSE, one, low, zero, stale),
        RITZ_BAD_INPUT, "its leading dimension, 64, is less than its row count");
    ASSERT_OK(ritz_csr_multiply(ctx, &csr, RITZ_TRANSPOSE, one, low, zero, tall));
    ck_assert_double_le(ref_error(tall, ref_multiply(&M, RITZ_TRANSPOSE, 1, low, 0, tall)),
                        ref_get_rounding_tolerance(M.type));
}

static const struct {
    const char *name;
    bool on_device, has_32_bit_offsets;
} width_cases[] = {
    {"columns, host", false, false},
    {"columns, device", true, false},
    {"columns and offsets, host", false, true},
    {"columns and offsets, device", true, true},
};

/* It takes a cast to make this one. The first rows are empty, so the first offsets look sound. */
TEST_CASES(indices_of_the_wrong_width, width_cases)
{
    ref_matrix M = ref_empty(RITZ_DOUBLE, 100, 100);
    for (int i = 50; i < 100; i++)
        ref_add(&M, i, i, 1);
    ritz_csr csr32 =
        convert_csr_indices(ref_csr(&M, RITZ_WHOLE), false, false, 0, test_case->on_device);
    ritz_csr csr =
        convert_csr_indices(ref_csr(&M, RITZ_WHOLE), true, true, 0, test_case->on_device);
    csr.column64 = (const void *)csr32.column;
    if (test_case->has_32_bit_offsets)
        csr.row_start64 = (const void *)csr32.row_start;
    ritz_operator *A = NULL;
    ritz_dense x = ref_vector(M.type, 100, 1), y = ref_vector(M.type, 100, 0);
    const char *words = "32-bit indices, declared as 64-bit";
    ASSERT_FAILS(ritz_csr_create(&A, ctx, &csr), RITZ_BAD_INPUT, words);
    ASSERT_FAILS(ritz_csr_multiply(ctx, &csr, RITZ_PLAIN, one, x, zero, y), RITZ_BAD_INPUT, words);
}

TEST(int64_indices_declared_as_int32)
{
    ref_matrix M = ref_grid(RITZ_DOUBLE, 9, 1, 1, 0);
    ritz_csr csr = ref_csr(&M, RITZ_WHOLE);
    csr.row_start = copy_indices(csr.row_start, 10, true, 0, false);
    ritz_operator *A = NULL;
    ASSERT_FAILS(ritz_csr_create(&A, ctx, &csr), RITZ_BAD_INPUT,
                 "64-bit indices, declared as 32-bit");
}

/* y counts the calls. The GPU gets fewer, as its tests also run under compute-sanitizer. */
TEST(repeated_calls_do_not_leak_memory)
{
    enum { FIRST_CALLS = 200 };
    int calls = is_testing_gpu() ? 1000 : 100000;
    ref_matrix M = ref_empty(RITZ_DOUBLE, 2, 2);
    ref_add(&M, 0, 0, 1);
    ref_add(&M, 1, 1, 1);
    ritz_csr csr = convert_csr_indices(ref_csr(&M, RITZ_WHOLE), false, false, 0, true);
    ritz_dense x = ref_on_device(ritz_vector(((double[]){1, 2}), 2));
    ritz_dense y = ref_on_device(ref_vector(M.type, 2, 0));
    ritz_context_info early = {0};
    ritz_status status = ritz_context_trim(ctx);
    for (int call = 0; call < calls && !status; call++) {
        ritz_op op = call % 200 == 0 ? RITZ_TRANSPOSE : RITZ_PLAIN;
        status = call % 100 ? ritz_csr_multiply_unchecked(ctx, &csr, 2, op, one, x, one, y)
                            : ritz_csr_multiply(ctx, &csr, op, one, x, one, y);
        early = call == FIRST_CALLS ? ritz_context_describe(ctx) : early;
    }
    ASSERT_OK(status);
    ritz_context_info late = ritz_context_describe(ctx);
    ck_assert(late.bytes == early.bytes && late.peak_bytes == early.peak_bytes);
    ck_assert(ref_get(ref_on_host(y), 1, 0) == 2 * calls);
}

TEST(gemm_sizes_mixed_up)
{
    ref_matrix M = ref_random(RITZ_COMPLEX_FLOAT, 6, 3, 3, 1);
    ritz_dense a = ref_to_dense(&M, RITZ_COLUMN_MAJOR, 0);
    ritz_dense X = ref_dense(M.type, 3, 2, RITZ_COLUMN_MAJOR, 0, 1);
    ritz_dense Y = ref_dense(M.type, 6, 2, RITZ_COLUMN_MAJOR, 0, 0);
    ritz_operator *A = NULL;
    ASSERT_FAILS(
        ritz_dense_create(&A, ctx, ritz_view(M.type, a.data, 6, 3, a.order, 3), RITZ_WHOLE),
        RITZ_BAD_INPUT, "is 6x3, but its leading dimension, 3, is less than its row count");
    ASSERT_OK(ritz_dense_create(&A, ctx, a, RITZ_WHOLE));
    ASSERT_FAILS(
        ritz_multiply(A, RITZ_PLAIN, one, ritz_view(M.type, X.data, 2, 3, X.order, 0), zero, Y),
        RITZ_BAD_INPUT, "A is 6x3, X is 2x3 and Y is 6x2");
    ASSERT_FAILS(
        ritz_multiply(A, RITZ_PLAIN, one, X, zero, ritz_view(M.type, Y.data, 6, 2, Y.order, 2)),
        RITZ_BAD_INPUT, "Y is 6x2, but its leading dimension, 2");
    ASSERT_OK(ritz_multiply(A, RITZ_PLAIN, one, X, zero, Y));
    ck_assert_double_le(ref_residual(&M, X, Y), ref_get_rounding_tolerance(M.type));
    ritz_operator_destroy(A);
}

TEST_EACH(a_band_names_its_layout, 2)
{
    static const float tables[][8] = {{0, 1, 8, 2, 9, 3, 5, 4}, {0, 8, 9, 5, 1, 2, 3, 4}};
    ritz_band band = {4, 1, tables[variant], RITZ_FLOAT, .stored = RITZ_UPPER};
    ritz_operator *A = NULL;
    ASSERT_FAILS(ritz_band_create(&A, ctx, &band), RITZ_BAD_INPUT, "band.layout = 0");
    band.layout = variant ? RITZ_BAND_BY_DIAGONALS : RITZ_BAND_BY_COLUMNS;
    ASSERT_OK(ritz_band_create(&A, ctx, &band));
    float x[] = {1, 1, 1, 1}, y[] = {1, 1, 1, 1};
    ASSERT_OK(
        ritz_multiply(A, RITZ_PLAIN, ritz_real(2), ritz_vector(x, 4), one, ritz_vector(y, 4)));
    ck_assert(y[0] == 19 && y[1] == 39 && y[2] == 35 && y[3] == 19);
    ritz_operator_destroy(A);
}

/* In each format, a product over NaN and one over other rubbish give the same bits. */
TEST_EACH(a_symmetric_spmv_overwrites_y, RITZ_FORMAT_ROW_TABLE + 1)
{
    ref_matrix M = ref_grid(RITZ_DOUBLE, 20, 15, 1, 0);
    ritz_operator *A = ref_operator(&M, RITZ_LOWER, (ritz_plan){.format = variant});
    ritz_dense x = ref_vector(M.type, M.rows, 1), y[2];
    for (int run = 0; run < 2; run++) {
        y[run] = ref_vector(M.type, M.rows, 2);
        for (int i = 0; run && i < M.rows; i++)
            ref_set(y[run], i, 0, NAN);
        y[run] = ref_on_device(y[run]);
        ASSERT_OK(ritz_multiply(A, RITZ_PLAIN, one, x, zero, y[run]));
        y[run] = ref_on_host(y[run]);
    }
    ck_assert(ref_error(y[0], y[1]) == 0 &&
              ref_residual(&M, x, y[1]) < ref_get_rounding_tolerance(M.type));
    ritz_operator_destroy(A);
}
