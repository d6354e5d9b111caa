/* Products of sparse operators, with each format forced in turn. */
#include "tests/support/products.h"

static const ritz_format formats[] = {RITZ_FORMAT_AUTO, RITZ_FORMAT_CSR, RITZ_FORMAT_SLICES,
                                      RITZ_FORMAT_DIAGONALS, RITZ_FORMAT_ROW_TABLE};

/* The first so many formats hold any matrix, a varying grid, and a constant one. */
enum { FOR_ANY = 3, FOR_GRIDS = 4, FOR_STENCILS = 5 };

static ritz_operator_info check_format(const ref_matrix *M, ritz_stored stored, ritz_format format,
                                       int cases)
{
    ritz_operator *A = ref_operator(M, stored, (ritz_plan){.format = format});
    ritz_operator_info info = ritz_operator_describe(A);
    ck_assert(info.rows == M->rows && info.cols == M->cols && info.type == M->type);
    ck_assert(info.format == format || !format);
    check_operator(A, M, cases, M->count + 100 * format + M->type);
    ritz_operator_destroy(A);
    return info;
}

static void check_formats(const ref_matrix *M, ritz_stored stored, int count, int cases)
{
    for (int f = 0; f < count; f++)
        check_format(M, stored, formats[f], cases);
}

TEST_EACH(empty_and_tiny, TYPES)
{
    static const int shapes[][2] = {{0, 0}, {0, 3}, {3, 0}, {1, 1}, {6, 6}, {1100, 2}};
    for (int s = 0; s < 6; s++) {
        ref_matrix M = ref_empty(variant, shapes[s][0], shapes[s][1]);
        check_formats(&M, RITZ_WHOLE, FOR_ANY, 2);
    }
    ref_matrix M = ref_empty(variant, 1, 1);
    check_formats(&M, RITZ_LOWER, FOR_ANY, 1);
    ref_add(&M, 0, 0, 3);
    check_formats(&M, RITZ_UPPER, FOR_STENCILS, 2);
}

static const struct {
    const char *name;
    int mean_length;
} row_lengths[] = {
    {"1 per row", 1},   {"3 per row", 3},   {"8 per row", 8},
    {"20 per row", 20}, {"45 per row", 45}, {"100 per row", 100},
};

TEST_TYPED_CASES(random_rectangles, row_lengths)
{
    int64_t rows = 1 + ref_random_index(&seed, 150), cols = 1 + ref_random_index(&seed, 300);
    ref_matrix M = ref_random(type, rows, cols, test_case->mean_length, seed);
    check_formats(&M, RITZ_WHOLE, FOR_ANY, 2);
}

TEST(sizes_around_boundaries)
{
    static const int boundaries[] = {4, 8, 32, 64, 128, 256, 512, 1024};
    for (int b = 0; b < 8; b++)
        for (int n = boundaries[b] - 1; n <= boundaries[b] + 1; n++) {
            ref_matrix M = ref_grid((n + b) % TYPES, n, 1, 1, 0);
            for (int f = 1; f < FOR_STENCILS; f++)
                check_format(&M, RITZ_WHOLE, formats[f], n < 200);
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

TEST_TYPED_CASES(either_triangle, triangles)
{
    ref_matrix M = ref_random(type, 97, 97, 6, seed);
    for (int is_definite = 0; is_definite < 2; is_definite++) {
        ref_matrix H = ref_hermitian(&M, is_definite);
        check_formats(&H, test_case->stored, FOR_ANY, 2);
    }
}

TEST_TYPED_CASES(grids, triangles)
{
    ritz_stored stored = test_case->stored;
    ref_matrix M = ref_grid(type, 7, 5, 5, 1);
    check_formats(&M, stored, FOR_GRIDS - 1, 1);
    ck_assert(check_format(&M, stored, RITZ_FORMAT_DIAGONALS, 3).half_stored);
    M = ref_grid(type, 7, 5, 5, 0);
    check_format(&M, stored, RITZ_FORMAT_ROW_TABLE, 3);
}

static const struct {
    const char *name;
    bool is_constant;
} coefficient_cases[] = {
    {"variable", false},
    {"constant", true},
};

TEST_TYPED_CASES(unsymmetric_bands, coefficient_cases)
{
    static const int offsets[] = {-70, -2, 0, 1, 33};
    bool constant = test_case->is_constant;
    ref_matrix M = ref_empty(type, 301, 263);
    for (int d = 0; d < 5; d++) {
        ref_number value = ref_random_number(&seed, M.type);
        for (int i = 0; i < M.rows; i++)
            if (i + offsets[d] >= 0 && i + offsets[d] < M.cols && i + offsets[d] != 100)
                ref_add(&M, i, i + offsets[d], constant ? value : ref_random_number(&seed, M.type));
    }
    check_format(&M, RITZ_WHOLE, constant ? RITZ_FORMAT_ROW_TABLE : RITZ_FORMAT_DIAGONALS, 6);
}

static const struct {
    const char *name;
    int block, missing_percent;
    ritz_stored stored;
} block_cases[] = {
    {"2 x 2, full, whole", 2, 0, RITZ_WHOLE},       {"3 x 3, full, whole", 3, 0, RITZ_WHOLE},
    {"2 x 2, incomplete, whole", 2, 8, RITZ_WHOLE}, {"3 x 3, incomplete, whole", 3, 8, RITZ_WHOLE},
    {"2 x 2, full, upper", 2, 0, RITZ_UPPER},       {"3 x 3, full, upper", 3, 0, RITZ_UPPER},
    {"2 x 2, incomplete, upper", 2, 8, RITZ_UPPER}, {"3 x 3, incomplete, upper", 3, 8, RITZ_UPPER},
};

/* Column 4 is left out, so that x is NaN beside the zeros that fill its blocks. */
TEST_TYPED_CASES(blocks, block_cases)
{
    int block = test_case->block, missing = test_case->missing_percent;
    ref_matrix grid = ref_grid(type, 5, 5, 1, 0), mesh = ref_random(type, 35, 35, 7, 2);
    for (int f = RITZ_FORMAT_SLICES; f <= RITZ_FORMAT_DIAGONALS; f++) {
        ref_matrix full = ref_blocks(f == RITZ_FORMAT_SLICES ? &mesh : &grid, block, missing, 3);
        ref_matrix M = ref_empty(type, full.rows, full.cols);
        for (const struct ref_entry *e = full.entry; e < full.entry + full.count; e++)
            if (!missing || (e->column != 4 && e->row != 4))
                ref_add(&M, e->row, e->column, e->value);
        ritz_stored stored = test_case->stored;
        M = stored ? ref_hermitian(&M, false) : M;
        int found = check_format(&M, stored, f, 4).block;
        ck_assert_int_eq(found, type >= RITZ_COMPLEX_DOUBLE ? 1 : block);
        ritz_operator_info chosen = check_format(&M, stored, RITZ_FORMAT_AUTO, 4);
        ck_assert(is_testing_gpu() || chosen.format != RITZ_FORMAT_CSR || chosen.block == found);
    }
}

static const struct {
    const char *name;
    ritz_type type;
    int length;
    bool has_second_long_row;
    int columns;
} long_row_cases[] = {
    {"double, 1500", RITZ_DOUBLE, 1500, false, 34},
    {"float, 1500", RITZ_FLOAT, 1500, true, 4},
    {"complex double, 1500", RITZ_COMPLEX_DOUBLE, 1500, false, 4},
    {"complex float, 1500", RITZ_COMPLEX_FLOAT, 1500, true, 34},
    {"double, 9000", RITZ_DOUBLE, 9000, false, 4},
    {"float, 9000", RITZ_FLOAT, 9000, true, 4},
    {"complex double, 9000", RITZ_COMPLEX_DOUBLE, 9000, false, 34},
    {"complex float, 9000", RITZ_COMPLEX_FLOAT, 9000, true, 4},
};

/* The GPU splits such rows among thread blocks. */
TEST_CASES(long_rows, long_row_cases)
{
    int longest = test_case->length;
    ref_matrix M = ref_random(test_case->type, 90, longest + 7, 2, 1);
    uint64_t seed = 2;
    for (int j = 0; j < longest; j++) {
        ref_add(&M, 41, j + 3, ref_random_number(&seed, M.type));
        if (test_case->has_second_long_row)
            ref_add(&M, 89, j, ref_random_number(&seed, M.type));
    }
    check_format(&M, RITZ_WHOLE, RITZ_FORMAT_SLICES, 0);
    ritz_operator *A = ref_operator(&M, RITZ_WHOLE, (ritz_plan){.format = RITZ_FORMAT_CSR});
    check_operator(A, &M, 0, 0);
    check_product(A, &M, (spmm_case){RITZ_TRANSPOSE, 1});
    check_product(A, &M, (spmm_case){RITZ_PLAIN, 3, .y_gap = 1});
    check_product(A, &M,
                  (spmm_case){RITZ_PLAIN, test_case->columns, RITZ_ROW_MAJOR, RITZ_ROW_MAJOR});
    ritz_operator_destroy(A);
}

TEST_EACH(power_law, TYPES)
{
    ref_matrix M = ref_power_law(variant, 1500, 1400, variant);
    check_formats(&M, RITZ_WHOLE, FOR_ANY, 1);
}

static const struct {
    const char *name;
    ritz_format format;
} format_cases[] = {
    {"CSR", RITZ_FORMAT_CSR},
    {"SELL", RITZ_FORMAT_SLICES},
    {"DIA", RITZ_FORMAT_DIAGONALS},
    {"stencil", RITZ_FORMAT_ROW_TABLE},
};

/* Every width, packed and with gaps that keep or spoil the alignment of the rows. */
TEST_TYPED_CASES(every_column_count, format_cases)
{
    ritz_format format = test_case->format;
    ref_matrix M = ref_grid(type, 7, 5, 1, format != RITZ_FORMAT_ROW_TABLE);
    ritz_operator *A = ref_operator(&M, RITZ_WHOLE, (ritz_plan){.format = format, .columns = 8});
    for (int columns = 1; columns <= 40; columns += columns < 18 ? 1 : 2) {
        int gap = columns % 3 * (columns % 5 ? 2 : 1);
        check_product(A, &M, (spmm_case){RITZ_PLAIN, columns, .x_gap = gap, .y_gap = 1});
        check_product(A, &M,
                      (spmm_case){RITZ_PLAIN, columns, RITZ_ROW_MAJOR, RITZ_ROW_MAJOR, gap, gap,
                                  .zero_beta = columns % 7 < 3});
    }
    ritz_operator_destroy(A);
}

/* Enough rows for many thread blocks, and for formats that are chosen by themselves. */
TEST_EACH(large_grids, 2)
{
    ref_matrix M = ref_grid(RITZ_DOUBLE, 31, 29, 29, variant);
    ritz_operator_info info = check_format(&M, RITZ_WHOLE, RITZ_FORMAT_AUTO, 0);
    ck_assert_int_eq(info.format, variant ? RITZ_FORMAT_DIAGONALS : RITZ_FORMAT_ROW_TABLE);
    ck_assert_int_eq(info.entries, M.count);
    check_format(&M, RITZ_WHOLE, variant ? RITZ_FORMAT_SLICES : RITZ_FORMAT_CSR, 0);
}

/* From 100,000 rows on, the GPU takes a row table in stripes. */
TEST_EACH(long_stencils, TYPES)
{
    enum { N = 101000 };
    ref_matrix M = ref_empty(variant, N, N + 14);
    for (int i = 0; i < N; i++) {
        if (i >= 1500)
            ref_add(&M, i, i - 1500, 1 + i % 3);
        for (int d = 0; d < (int[]){4, 6, 8, 1}[variant] && i % 7; d++)
            ref_add(&M, i, i + 2 * d, -2 - d);
    }
    ritz_operator *A = ref_operator(&M, RITZ_WHOLE, (ritz_plan){.format = RITZ_FORMAT_ROW_TABLE});
    check_epilogue(A, &M);
    ritz_operator_destroy(A);
}

/* Whether they fit must not depend on the order in which threads enter them. */
TEST_EACH(the_stencil_format_holds_255_stencils, 4)
{
    enum { N = 9000 };
    int kinds = (int[]){230, 255, 256, 300}[variant];
    ref_matrix M = ref_empty(RITZ_DOUBLE, N, N);
    for (int i = 0; i < N; i++)
        ref_add(&M, i, i, 1 + i % kinds);
    ck_assert_int_eq(check_format(&M, RITZ_WHOLE, RITZ_FORMAT_AUTO, 0).format,
                     kinds < 256 ? RITZ_FORMAT_ROW_TABLE : RITZ_FORMAT_DIAGONALS);
}

static const struct {
    const char *name;
    ritz_format format;
    int count;
} diagonal_count_cases[] = {
    {"DIA, 119", RITZ_FORMAT_DIAGONALS, 119},
    {"DIA, 120", RITZ_FORMAT_DIAGONALS, 120},
    {"stencil, 119", RITZ_FORMAT_ROW_TABLE, 119},
    {"stencil, 120", RITZ_FORMAT_ROW_TABLE, 120},
};

TEST_CASES(dia_holds_up_to_119_diagonals, diagonal_count_cases)
{
    int count = test_case->count;
    ref_matrix M = ref_empty(RITZ_DOUBLE, 5, 5 + count);
    for (int i = 0; i < M.rows; i++)
        for (int d = 0; d < count; d++)
            ref_add(&M, i, i + d, 1 + d);
    ritz_csr csr = ref_csr(&M, RITZ_WHOLE);
    csr.plan.format = test_case->format;
    ritz_operator *A = NULL;
    if (count == 119)
        check_format(&M, RITZ_WHOLE, csr.plan.format, 1);
    else
        ASSERT_FAILS(ritz_csr_create(&A, ctx, &csr), RITZ_BAD_INPUT, "cannot hold");
}
