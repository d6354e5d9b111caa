/* Operators from COO, CSC and block CSR. */
#include "tests/support/products.h"

typedef struct {
    const char *name;
    ritz_type type;
    ritz_stored stored;
    bool is_64_bit, on_device;
    int base;
    int block; /* this and the layout are for BSR */
    ritz_block_layout layout;
} import_case;

static const import_case cases[] = {
    {"double, whole, 32-bit", RITZ_DOUBLE, RITZ_WHOLE, false, false, 0, 1, RITZ_BLOCK_BY_COLUMNS},
    {"double, upper, 64-bit", RITZ_DOUBLE, RITZ_UPPER, true, false, 0, 2, RITZ_BLOCK_BY_COLUMNS},
    {"float, lower, 32-bit", RITZ_FLOAT, RITZ_LOWER, false, false, 1, 3, RITZ_BLOCK_BY_COLUMNS},
    {"float, whole, 64-bit", RITZ_FLOAT, RITZ_WHOLE, true, false, 1, 4, RITZ_BLOCK_BY_COLUMNS},
    {"complex double, upper, 32-bit", RITZ_COMPLEX_DOUBLE, RITZ_UPPER, false, true, 0, 5,
     RITZ_BLOCK_BY_COLUMNS},
    {"complex double, lower, 64-bit", RITZ_COMPLEX_DOUBLE, RITZ_LOWER, true, true, 0, 1,
     RITZ_BLOCK_BY_ROWS},
    {"complex float, whole, 32-bit", RITZ_COMPLEX_FLOAT, RITZ_WHOLE, false, true, 1, 2,
     RITZ_BLOCK_BY_ROWS},
    {"complex float, upper, 64-bit", RITZ_COMPLEX_FLOAT, RITZ_UPPER, true, true, 1, 3,
     RITZ_BLOCK_BY_ROWS},
    {"double, lower, 32-bit", RITZ_DOUBLE, RITZ_LOWER, false, false, 0, 4, RITZ_BLOCK_BY_ROWS},
    {"double, whole, 64-bit", RITZ_DOUBLE, RITZ_WHOLE, true, false, 0, 5, RITZ_BLOCK_BY_ROWS},
    {"float, upper, 32-bit", RITZ_FLOAT, RITZ_UPPER, false, false, 1, 1, RITZ_BLOCK_BY_COLUMNS},
    {"float, lower, 64-bit", RITZ_FLOAT, RITZ_LOWER, true, false, 1, 2, RITZ_BLOCK_BY_COLUMNS},
    {"complex double, whole, 32-bit", RITZ_COMPLEX_DOUBLE, RITZ_WHOLE, false, true, 0, 3,
     RITZ_BLOCK_BY_COLUMNS},
    {"complex double, upper, 64-bit", RITZ_COMPLEX_DOUBLE, RITZ_UPPER, true, true, 0, 4,
     RITZ_BLOCK_BY_COLUMNS},
    {"complex float, lower, 32-bit", RITZ_COMPLEX_FLOAT, RITZ_LOWER, false, true, 1, 5,
     RITZ_BLOCK_BY_COLUMNS},
};

/* An index array in one of the two widths. */
typedef struct {
    const int32_t *int32;
    const int64_t *int64;
} indices;

static indices convert_indices(const int32_t *index, int64_t count, const import_case *test_case)
{
    bool is_64_bit = test_case->is_64_bit;
    void *copy = copy_indices(index, count, is_64_bit, test_case->base, test_case->on_device);
    return (indices){is_64_bit ? NULL : copy, is_64_bit ? copy : NULL};
}

static ref_matrix create_matrix(const import_case *test_case, int64_t rows, uint64_t seed)
{
    bool triangle = test_case->stored;
    ref_matrix M = ref_random(test_case->type, rows, triangle ? rows : rows + 3, 3, 1);
    for (int k = 0; k < M.count; k++)
        M.entry[k].value = ref_random_number(&seed, M.type);
    return triangle ? ref_hermitian(&M, true) : M;
}

static bool is_stored(ritz_stored stored, int64_t row, int64_t column)
{
    return stored == RITZ_WHOLE || (stored == RITZ_UPPER ? row <= column : row >= column);
}

/* Backwards, and each entry as two halves. */
static ritz_coo make_coo(const ref_matrix *M, const import_case *test_case)
{
    int32_t *row = allocate_test_memory(4 * M->count, sizeof *row), *column = row + 2 * M->count;
    ritz_dense values = ref_vector(M->type, 2 * M->count, 0);
    int64_t count = 0;
    for (int64_t k = 2 * M->count - 1; k >= 0; k--) {
        const struct ref_entry *e = &M->entry[k % M->count];
        row[count] = (int32_t)e->row;
        column[count] = (int32_t)e->column;
        ref_set(values, count, 0, e->value / 2);
        count += is_stored(test_case->stored, e->row, e->column);
    }
    indices i = convert_indices(row, count, test_case),
            j = convert_indices(column, count, test_case);
    return (ritz_coo){
        M->rows, M->cols,     count,   i.int32,         j.int32,           i.int64,
        j.int64, values.data, M->type, test_case->base, test_case->stored, {.updatable = true}};
}

static ritz_csc make_csc(const ref_matrix *M, const import_case *test_case)
{
    static const ritz_stored mirrored[] = {RITZ_WHOLE, RITZ_LOWER, RITZ_UPPER};
    ref_matrix T = ref_empty(M->type, M->cols, M->rows);
    for (const struct ref_entry *e = M->entry; e < M->entry + M->count; e++)
        ref_add(&T, e->column, e->row, e->value);
    ritz_csr csr = ref_csr(&T, mirrored[test_case->stored]);
    indices start = convert_indices(csr.row_start, T.rows + 1, test_case);
    indices row = convert_indices(csr.column, csr.row_start[T.rows], test_case);
    return (ritz_csc){M->rows,         M->cols,           start.int32,        row.int32,
                      start.int64,     row.int64,         csr.values,         M->type,
                      test_case->base, test_case->stored, {.updatable = true}};
}

/* The blocks of M where `pattern` has entries. Values outside the stored triangle are wrong. */
static ritz_bsr make_bsr(const ref_matrix *M, const ref_matrix *pattern,
                         const import_case *test_case)
{
    int block = (int)(M->rows / pattern->rows);
    bool by_rows = test_case->layout == RITZ_BLOCK_BY_ROWS;
    ritz_csr csr = ref_csr(pattern, test_case->stored);
    int64_t blocks = csr.row_start[csr.rows], at = 0;
    ritz_dense whole = ref_to_dense(M, RITZ_ROW_MAJOR, 0);
    ritz_dense values = ref_vector(M->type, blocks * block * block, 1);
    for (int i = 0; i < csr.rows; i++)
        for (int k = csr.row_start[i]; k < csr.row_start[i + 1]; k++)
            for (int place = 0; place < block * block; place++, at++) {
                int row = i * block + (by_rows ? place / block : place % block);
                int column = csr.column[k] * block + (by_rows ? place % block : place / block);
                if (is_stored(csr.stored, row, column))
                    ref_set(values, at, 0, ref_get(whole, row, column));
            }
    indices start = convert_indices(csr.row_start, csr.rows + 1, test_case);
    indices column = convert_indices(csr.column, blocks, test_case);
    return (ritz_bsr){csr.rows,
                      csr.cols,
                      block,
                      by_rows ? RITZ_BLOCK_BY_ROWS : RITZ_BLOCK_BY_COLUMNS,
                      start.int32,
                      column.int32,
                      start.int64,
                      column.int64,
                      values.data,
                      M->type,
                      test_case->base,
                      csr.stored,
                      {.updatable = true}};
}

/* Checks A against M, and against `next` after an update. Destroys A. */
static void check_create_and_update(ritz_operator *A, const ref_matrix *M, const ref_matrix *next,
                                    const void *next_values, const import_case *test_case)
{
    check_operator(A, M, 1, test_case - cases);
    ASSERT_OK(ritz_operator_update(A, next_values));
    check_operator(A, next, 0, 0);
    if (test_case->stored)
        check_solve(A, next);
    ritz_operator_destroy(A);
}

TEST_CASES(coo_input, cases)
{
    ref_matrix M = create_matrix(test_case, 32, 1), next = create_matrix(test_case, 32, 2);
    ritz_coo coo = make_coo(&M, test_case);
    ritz_operator *A = NULL;
    ASSERT_OK(ritz_coo_create(&A, ctx, &coo));
    check_create_and_update(A, &M, &next, make_coo(&next, test_case).values, test_case);
}

TEST_CASES(csc_input, cases)
{
    ref_matrix M = create_matrix(test_case, 33, 1), next = create_matrix(test_case, 33, 2);
    ritz_csc csc = make_csc(&M, test_case);
    ritz_operator *A = NULL;
    ASSERT_OK(ritz_csc_create(&A, ctx, &csc));
    check_create_and_update(A, &M, &next, make_csc(&next, test_case).values, test_case);
}

TEST_CASES(bsr_input, cases)
{
    ref_matrix pattern = create_matrix(test_case, 8, 1), M[2];
    for (int m = 0; m < 2; m++) {
        M[m] = ref_blocks(&pattern, test_case->block, 0, m);
        M[m] = test_case->stored ? ref_hermitian(&M[m], true) : M[m];
    }
    ritz_bsr bsr = make_bsr(M, &pattern, test_case);
    ritz_operator *A = NULL;
    ASSERT_OK(ritz_bsr_create(&A, ctx, &bsr));
    check_create_and_update(A, M, M + 1, make_bsr(M + 1, &pattern, test_case).values, test_case);
}

TEST(no_entries)
{
    static const int32_t zeros[5];
    ref_matrix M = ref_empty(RITZ_DOUBLE, 4, 2);
    ritz_operator *A[3] = {0};
    ASSERT_OK(ritz_coo_create(A, ctx, &(ritz_coo){4, 2}));
    ASSERT_OK(ritz_csc_create(A + 1, ctx, &(ritz_csc){4, 2, zeros}));
    ASSERT_OK(ritz_bsr_create(A + 2, ctx, &(ritz_bsr){2, 1, 2, RITZ_BLOCK_BY_ROWS, zeros}));
    for (int kind = 0; kind < 3; kind++) {
        check_operator(A[kind], &M, 1, kind);
        ritz_operator_destroy(A[kind]);
    }
}

TEST(bad_arrays)
{
    const int32_t start[] = {0, 1, 2}, index[] = {1, 2};
    const double values[8] = {1, 2};
    ritz_operator *A = NULL;
    ritz_coo coo = {3, 2, 2, start, index, .values = values};
    ASSERT_FAILS(ritz_coo_create(&A, ctx, &coo), RITZ_BAD_INPUT, "row 1, column 2 of the 3x2");
    coo.cols = 3;
    coo.stored = RITZ_LOWER;
    ASSERT_FAILS(ritz_coo_create(&A, ctx, &coo), RITZ_BAD_INPUT, "outside the triangle");
    coo.base = 1;
    ASSERT_FAILS(ritz_coo_create(&A, ctx, &coo), RITZ_BAD_INPUT, "(1-based) is out of");
    coo.entries = -1;
    ASSERT_FAILS(ritz_coo_create(&A, ctx, &coo), RITZ_BAD_INPUT, "entries = -1");

    ritz_csc csc = {2, 2, start, index, .values = values};
    ASSERT_FAILS(ritz_csc_create(&A, ctx, &csc), RITZ_BAD_INPUT, "row 2, column 1 of the 2x2");
    csc.base = 1;
    ASSERT_FAILS(ritz_csc_create(&A, ctx, &csc), RITZ_BAD_INPUT, "column_start[0]");

    ritz_bsr bsr = {2, 2, .row_start = start, index, .values = values};
    ASSERT_FAILS(ritz_bsr_create(&A, ctx, &bsr), RITZ_BAD_INPUT, "bsr.block = 0");
    bsr.block = 2;
    ASSERT_FAILS(ritz_bsr_create(&A, ctx, &bsr), RITZ_BAD_INPUT, "bsr.layout = 0");
    bsr.layout = RITZ_BLOCK_BY_COLUMNS;
    ASSERT_FAILS(ritz_bsr_create(&A, ctx, &bsr), RITZ_BAD_INPUT, "block at row 1, column 2");
    bsr.block_cols = 1 << 30;
    ASSERT_FAILS(ritz_bsr_create(&A, ctx, &bsr), RITZ_BAD_INPUT, "is 4x2147483648");
    ck_assert_ptr_null(A);
}
