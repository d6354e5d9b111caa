/* The caller's CSR arrays in all their forms, new values, and bad input. */
#include "tests/support/products.h"

#include <math.h>

/* A copy on the device, `shift` bytes past an aligned address. */
static void *shifted(const void *array, size_t bytes, int shift)
{
    char *copy = allocate_test_memory(bytes + shift, 1);
    memcpy(copy + shift, array, bytes);
    return (char *)on_device(copy, bytes + shift) + shift;
}

static void check_csr(const ritz_csr *csr, const ref_matrix *M)
{
    ritz_operator *A = NULL;
    ASSERT_OK(ritz_csr_create(&A, ctx, csr));
    check_operator(A, M, 1, csr->base);
    ritz_operator_destroy(A);
}

static const struct {
    const char *name;
    bool has_64_bit_offsets, has_64_bit_columns;
    bool on_device;
    int base;
} index_cases[] = {
    {"32/32-bit, host, base 0", false, false, false, 0},
    {"64/32-bit, host, base 0", true, false, false, 0},
    {"32/64-bit, host, base 0", false, true, false, 0},
    {"64/64-bit, host, base 0", true, true, false, 0},
    {"32/32-bit, device, base 0", false, false, true, 0},
    {"64/32-bit, device, base 0", true, false, true, 0},
    {"32/64-bit, device, base 0", false, true, true, 0},
    {"64/64-bit, device, base 0", true, true, true, 0},
    {"32/32-bit, host, base 1", false, false, false, 1},
    {"64/32-bit, host, base 1", true, false, false, 1},
    {"32/64-bit, host, base 1", false, true, false, 1},
    {"64/64-bit, host, base 1", true, true, false, 1},
    {"32/32-bit, device, base 1", false, false, true, 1},
    {"64/32-bit, device, base 1", true, false, true, 1},
    {"32/64-bit, device, base 1", false, true, true, 1},
    {"64/64-bit, device, base 1", true, true, true, 1},
};

TEST_TYPED_CASES(index_widths_bases_and_memory_spaces, index_cases)
{
    for (ritz_stored stored = RITZ_WHOLE; stored <= RITZ_LOWER; stored++) {
        ref_matrix M = ref_random(type, 40, 40, 4, 3 * seed + stored);
        M = stored ? ref_hermitian(&M, false) : M;
        ritz_csr csr = convert_csr_indices(ref_csr(&M, stored), test_case->has_64_bit_offsets,
                                           test_case->has_64_bit_columns, test_case->base,
                                           test_case->on_device);
        check_csr(&csr, &M);
    }
}

/* Rows in the order of M's entries, which must come row by row. */
static ritz_csr make_unsorted_csr(const ref_matrix *M)
{
    int32_t *start = allocate_test_memory(M->rows + 1, sizeof *start);
    int32_t *column = allocate_test_memory(M->count, sizeof *column);
    ritz_dense values = ref_vector(M->type, M->count, 0);
    for (int k = 0; k < M->count; k++) {
        for (int64_t i = M->entry[k].row; i < M->rows; i++)
            start[i + 1] = k + 1;
        column[k] = (int32_t)M->entry[k].column;
        ref_set(values, k, 0, M->entry[k].value);
    }
    return (ritz_csr){M->rows, M->cols, start, column, .values = values.data, .type = M->type};
}

TEST_EACH(unsorted_and_repeated, TYPES)
{
    ref_matrix M = ref_empty(variant, 30, 12);
    uint64_t seed = 1;
    for (int k = 0; k < 200; k++)
        ref_add(&M, 2 + k / 16 * 2, ref_random_index(&seed, M.cols),
                ref_random_number(&seed, M.type));
    ritz_csr csr = make_unsorted_csr(&M);
    csr.plan.updatable = true;
    ritz_operator *A = NULL;
    ASSERT_OK(ritz_csr_create(&A, ctx, &csr));
    check_operator(A, &M, 2, 1);
    for (int k = 0; k < M.count; k++)
        M.entry[k].value = ref_random_number(&seed, M.type);
    ASSERT_OK(ritz_operator_update(A, make_unsorted_csr(&M).values));
    check_operator(A, &M, 2, 1);
    ritz_operator_destroy(A);
}

static const struct {
    const char *name;
    int half_elements;
} alignment_cases[] = {
    {"offset by half an element", 1},
    {"offset by an element", 2},
};

/* Arrays that start half an element, or one element, past an aligned address. */
TEST_TYPED_CASES(misaligned, alignment_cases)
{
    ref_matrix M = ref_grid(type, 6, 6, 1, 1);
    size_t size = ritz_type_size(M.type);
    int shift = (int)size / 2 * test_case->half_elements;
    ritz_csr csr = ref_csr(&M, RITZ_WHOLE);
    csr.column = shifted(csr.column, M.count * sizeof *csr.column, sizeof *csr.column);
    csr.values = shifted(csr.values, M.count * size, shift);
    for (csr.plan.format = RITZ_FORMAT_CSR; csr.plan.format <= RITZ_FORMAT_DIAGONALS;
         csr.plan.format++) {
        ritz_operator *A = NULL;
        ASSERT_OK(ritz_csr_create(&A, ctx, &csr));
        spmm_case c = {RITZ_PLAIN, 4, RITZ_ROW_MAJOR, RITZ_ROW_MAJOR, .on_host = true};
        operands v = make_operands(&M, c);
        v.X.data = shifted(v.X.data, 4 * M.rows * size, shift);
        v.Y.data = shifted(v.Y.data, 4 * M.rows * size, shift);
        ASSERT_OK(ritz_multiply(A, c.op, v.alpha, v.X, v.beta, v.Y));
        check_result(&v, c, "misaligned");
        ritz_operator_destroy(A);
    }
}

TEST(arrays_are_copied)
{
    ref_matrix M = ref_random(RITZ_DOUBLE, 20, 20, 3, 1);
    ritz_csr csr = ref_csr(&M, RITZ_WHOLE);
    void *values = on_device(csr.values, M.count * sizeof(double));
    void *column = on_device(csr.column, M.count * sizeof(int32_t));
    csr.values = values;
    csr.column = column;
    csr.plan.format = RITZ_FORMAT_CSR;
    ritz_operator *A = NULL;
    ASSERT_OK(ritz_csr_create(&A, ctx, &csr));
    void *zeros = allocate_test_memory(M.count, sizeof(double));
    ASSERT_OK(ritz_copy(ctx, values, zeros, M.count * sizeof(double)));
    ASSERT_OK(ritz_copy(ctx, column, zeros, M.count * sizeof(int32_t)));
    check_operator(A, &M, 1, 1);
    ritz_operator_destroy(A);
}

static const struct {
    const char *name;
    int block;
    ritz_stored stored;
} update_cases[] = {
    {"block 1, whole", 1, RITZ_WHOLE}, {"block 1, upper", 1, RITZ_UPPER},
    {"block 1, lower", 1, RITZ_LOWER}, {"block 2, whole", 2, RITZ_WHOLE},
    {"block 2, upper", 2, RITZ_UPPER}, {"block 2, lower", 2, RITZ_LOWER},
    {"block 3, whole", 3, RITZ_WHOLE}, {"block 3, upper", 3, RITZ_UPPER},
    {"block 3, lower", 3, RITZ_LOWER},
};

/* Symmetric values, then others, and for a whole matrix ones that are not symmetric. */
static void check_value_updates(int block, ritz_stored stored, ritz_type type, ritz_format format)
{
    ref_matrix grid = ref_grid(type, 5, 5, 1, 0);
    ref_matrix pattern = ref_blocks(&grid, block, block == 3 ? 5 : 0, 1);
    ref_matrix M = ref_hermitian(&pattern, true);
    ritz_operator *A = ref_operator(&M, stored, (ritz_plan){.updatable = true, format});
    uint64_t seed = 2;
    for (int round = 0; round < 3; round++) {
        check_product(A, &M, (spmm_case){RITZ_TRANSPOSE, 2});
        for (int k = 0; k < pattern.count; k++)
            pattern.entry[k].value = ref_random_number(&seed, M.type);
        M = ref_hermitian(&pattern, true);
        for (int k = 0; round == 1 && !stored && k < M.count; k++)
            M.entry[k].value = ref_random_number(&seed, M.type);
        ASSERT_OK(ritz_operator_update(A, ref_csr(&M, stored).values));
        check_operator(A, &M, 0, 0);
    }
    ritz_operator_destroy(A);
}

TEST_TYPED_CASES(value_updates, update_cases)
{
    if (test_case->block > 1 && type >= RITZ_COMPLEX_DOUBLE)
        return; /* formats have blocks for real types only */
    for (ritz_format format = RITZ_FORMAT_AUTO; format <= RITZ_FORMAT_DIAGONALS; format++)
        check_value_updates(test_case->block, test_case->stored, type, format);
}

static ritz_csr make_small_csr(void)
{
    static const int32_t start[] = {0, 2, 3, 4}, column[] = {0, 2, 1, 2};
    static const double values[] = {1, 2, 3, 4};
    return (ritz_csr){3, 3, start, column, .values = values};
}

TEST(bad_updates_keep_the_old_values)
{
    ritz_csr csr = make_small_csr();
    ritz_operator *A = NULL;
    ASSERT_OK(ritz_csr_create(&A, ctx, &csr));
    ASSERT_FAILS(ritz_operator_update(A, csr.values), RITZ_BAD_INPUT, "plan.updatable");
    ritz_operator_destroy(A);
    csr.plan.updatable = true;
    ASSERT_OK(ritz_csr_create(&A, ctx, &csr));
    ASSERT_FAILS(ritz_operator_update(A, NULL), RITZ_BAD_INPUT, "is NULL");
    ASSERT_FAILS(ritz_operator_update(A, (double[]){5, 5, NAN, 5}), RITZ_BAD_INPUT,
                 "row 1, column 1");
    double x[] = {1, 1, 1}, y[3], fives[] = {5, 5, 5, 5, 5};
    ASSERT_FAILS(ritz_operator_update_from(A, ritz_vector(fives, 3)), RITZ_BAD_INPUT,
                 "has 3 elements, but 4 are needed");
    ASSERT_FAILS(ritz_operator_update_from(A, ritz_vector((float[4]){0}, 4)), RITZ_BAD_INPUT,
                 "has type float");
    ASSERT_FAILS(ritz_operator_update_from(A, ritz_matrix(fives, 2, 2, RITZ_COLUMN_MAJOR, 3)),
                 RITZ_BAD_INPUT, "not contiguous");
    ASSERT_OK(ritz_multiply(A, RITZ_PLAIN, ritz_real(1), ritz_vector(x, 3), ritz_real(0),
                            ritz_vector(y, 3)));
    ck_assert(y[0] == 3 && y[1] == 3 && y[2] == 4);
    ritz_operator_destroy(A);
}

static const struct {
    const char *name;
    ritz_stored stored;
    bool is_unsorted, is_unsymmetric;
} rejection_cases[] = {
    {"NaN", RITZ_WHOLE},
    {"NaN in a triangle", RITZ_UPPER},
    {"NaN, unsorted", RITZ_WHOLE, .is_unsorted = true},
    {"unsymmetric", RITZ_WHOLE, .is_unsymmetric = true},
};

/* Transposes and preconditioners are made from the entries that an updatable operator keeps. */
TEST_CASES(rejected_values_change_nothing, rejection_cases)
{
    ref_matrix M = ref_grid(RITZ_COMPLEX_DOUBLE, 5, 5, 1, 1);
    bool unsymmetric = test_case->is_unsymmetric; /* which tiles cannot hold */
    ritz_csr csr = ref_csr(&M, test_case->stored);
    ref_number *values = (ref_number *)csr.values, first = values[0];
    if (test_case->is_unsorted) {
        values[0] = values[1], values[1] = first;
        memcpy((int32_t *)csr.column, (int32_t[]){1, 0}, 2 * sizeof(int32_t));
    }
    csr.plan = (ritz_plan){.updatable = true, unsymmetric ? RITZ_FORMAT_TILES : RITZ_FORMAT_AUTO};
    ritz_operator *A = NULL;
    ASSERT_OK(ritz_csr_create(&A, ctx, &csr));
    values[1] = unsymmetric ? 77 : NAN;
    ASSERT_FAILS(ritz_operator_update(A, values), RITZ_BAD_INPUT,
                 unsymmetric ? "cannot hold" : "NaN");
    check_product(A, &M, (spmm_case){RITZ_TRANSPOSE, 1});
    check_entries(A, &M);
    check_solve(A, &M);
    ritz_operator_destroy(A);
}

static void assert_rejected(ritz_csr csr, const char *words)
{
    ritz_operator *A = (ritz_operator *)&csr;
    ASSERT_FAILS(ritz_csr_create(&A, ctx, &csr), RITZ_BAD_INPUT, words);
    ck_assert_ptr_null(A);
}

#define ASSERT_REJECTED(words, ...)      \
    do {                                 \
        ritz_csr csr = make_small_csr(); \
        __VA_ARGS__;                     \
        assert_rejected(csr, words);     \
    } while (0)

TEST(bad_arrays)
{
    ASSERT_REJECTED("is -1x3", csr.rows = -1);
    ASSERT_REJECTED("must be from 0 to", csr.cols = INT64_C(1) << 31);
    ASSERT_REJECTED("type = 9", csr.type = 9);
    ASSERT_REJECTED("base = 2", csr.base = 2);
    ASSERT_REJECTED("row_start[0] must equal the base, 1", csr.base = 1);
    ASSERT_REJECTED("must be square, not 3x4", csr.cols = 4, csr.stored = RITZ_UPPER);
    ASSERT_REJECTED("row_start is NULL or too short: expected 4", csr.row_start = NULL);
    ASSERT_REJECTED("both column and column64", csr.column64 = (int64_t[]){0, 2, 1, 2});
    ASSERT_REJECTED("values is NULL or too short: expected 4", csr.values = NULL);
    ASSERT_REJECTED("row_start[2] is less than", csr.row_start = (int32_t[]){0, 3, 2, 4});
    ASSERT_REJECTED("row 1, column 3 of the 3x3", csr.column = (int32_t[]){0, 2, 3, 2});
    ASSERT_REJECTED("is out of range", csr.column = (int32_t[]){2, -1, 1, 2});
    ASSERT_REJECTED("column64[3], 4294967296, is out of range", csr.column = NULL,
                    csr.column64 = (int64_t[]){0, 2, 1, INT64_C(1) << 32});
    ASSERT_REJECTED("column[1], -2147483648, is out of range", csr.base = 1,
                    csr.row_start = (int32_t[]){1, 3, 4, 5},
                    csr.column = (int32_t[]){1, INT32_MIN, 2, 3});
    ASSERT_REJECTED("row 2, column 2", csr.values = (double[]){1, 2, 3, INFINITY});
    ASSERT_REJECTED("is NaN or infinite", csr.column = (int32_t[]){0, 0, 1, 2},
                    csr.values = (double[]){1e308, 1e308, 3, 4});
    ASSERT_REJECTED("outside the triangle", csr.stored = RITZ_LOWER);
    ASSERT_REJECTED("\"dense\" cannot hold", csr.plan.format = RITZ_FORMAT_DENSE);
    ASSERT_REJECTED("\"row-table\" cannot hold", csr.plan.format = RITZ_FORMAT_ROW_TABLE,
                    csr.plan.updatable = true);
}

TEST(bad_multiply_arguments)
{
    ritz_csr csr = make_small_csr();
    ritz_operator *A = NULL;
    ASSERT_OK(ritz_csr_create(&A, ctx, &csr));
    double data[16] = {0};
    ritz_dense x = ritz_vector(data, 3), y = ritz_vector(data + 3, 3);
    ritz_scalar one = ritz_real(1);
    const struct {
        ritz_dense X, Y;
        const char *words;
    } cases[] = {
        {ritz_vector(data, 2), y, "A is 3x3, X is 2x1 and Y is 3x1"},
        {x, ritz_matrix(data + 3, 3, 2, RITZ_ROW_MAJOR, 0), "Y is 3x2"},
        {ritz_view(RITZ_FLOAT, data, 3, 1, RITZ_ROW_MAJOR, 0), y, "X has type float"},
        {x, ritz_vector((double *)NULL, 3), "Y is 3x1, but its data is NULL"},
        {x, x, "overlap"},
        {x, ritz_vector(data + 2, 3), "overlap"},
        {ritz_matrix(data + 4, 3, 1, RITZ_ROW_MAJOR, 2), y, "overlap"},
    };
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++)
        ASSERT_FAILS(ritz_multiply(A, RITZ_PLAIN, one, cases[c].X, one, cases[c].Y), RITZ_BAD_INPUT,
                     cases[c].words);
    ASSERT_FAILS(ritz_multiply(A, 3, one, x, one, y), RITZ_BAD_INPUT, "not a ritz_op");
    ASSERT_FAILS(ritz_multiply(A, RITZ_PLAIN, ritz_complex(1, 1), x, one, y), RITZ_BAD_INPUT,
                 "must be real");
    ck_assert_int_eq(ritz_multiply(NULL, RITZ_PLAIN, one, x, one, y), RITZ_BAD_INPUT);

    double pairs[] = {1, 0, 1, 0, 1, 0}; /* columns of one array interleave, but do not overlap */
    ASSERT_OK(ritz_multiply(A, RITZ_PLAIN, one, ritz_matrix(pairs, 3, 1, RITZ_ROW_MAJOR, 2), one,
                            ritz_matrix(pairs + 1, 3, 1, RITZ_ROW_MAJOR, 2)));
    ck_assert(pairs[1] == 3 && pairs[3] == 3 && pairs[5] == 4 && pairs[4] == 1);
    ritz_operator_destroy(A);
}
