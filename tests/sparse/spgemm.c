#include "tests/support/reference.h"

#include "solvers/precond/amg/aggregation.h"
#include "sparse/import.h"
#include "sparse/spgemm.h"

#include <omp.h>

static rz_csr import_matrix(rz_arena *arena, const ref_matrix *M, int block)
{
    ritz_csr csr = ref_csr(M, RITZ_WHOLE);
    rz_import import;
    rz_import_csr(arena, &import, &csr);
    return rz_convert_to_blocks(arena, &import.matrix, block);
}

static void *copy_to_host(const void *array, int64_t count, size_t size)
{
    void *host = allocate_test_memory(count, size);
    rz_copy_to_host(ctx, host, array, count * size);
    return host;
}

/* Also checks that each row ascends. */
static ref_matrix export_matrix(rz_arena *arena, const rz_csr *blocks)
{
    rz_csr C = rz_convert_to_scalars(arena, blocks);
    const int64_t *start = copy_to_host(C.row_offsets, C.rows + 1, sizeof *start);
    const int32_t *column = copy_to_host(C.column_indices, C.nonzero_count, sizeof *column);
    ritz_dense value =
        ritz_view(C.type, copy_to_host(C.values, C.nonzero_count, ritz_type_size(C.type)),
                  C.nonzero_count, 1, RITZ_COLUMN_MAJOR, 0);
    ASSERT_OK(ctx->status);
    ref_matrix M = ref_empty(C.type, C.rows, C.cols);
    bool ascending = true;
    for (int64_t i = 0; i < C.rows; i++)
        for (int64_t k = start[i]; k < start[i + 1]; k++) {
            ascending &= k == start[i] || column[k - 1] < column[k];
            ref_add(&M, i, column[k], ref_get(value, k, 0));
        }
    ck_assert(ascending);
    return M;
}

static void check_spgemm(const ref_matrix *left, const ref_matrix *right, int block, bool again)
{
    rz_arena arena = {ctx};
    rz_csr A = import_matrix(&arena, left, block), B = import_matrix(&arena, right, block), C = {0};
    rz_spgemm(&arena, &C, &A, &B, NULL);
    if (again) {
        rz_fill_bytes(ctx, C.values, 0xff, rz_get_value_count(&C) * ritz_type_size(C.type));
        rz_spgemm(&arena, &C, &A, &B, NULL);
    }
    ref_matrix product = export_matrix(&arena, &C);
    rz_arena_free_all(&arena);

    ritz_dense x = ref_vector(left->type, right->cols, 1),
               y = ref_vector(left->type, left->rows, 0);
    ritz_dense inner =
        ref_multiply(right, RITZ_PLAIN, 1, x, 0, ref_vector(left->type, right->rows, 0));
    ck_assert_double_le(ref_error(ref_multiply(&product, RITZ_PLAIN, 1, x, 0, y),
                                  ref_multiply(left, RITZ_PLAIN, 1, inner, 0, y)),
                        1e-13);
}

static const struct {
    const char *name;
    int block, mean_length;
    bool repeats_numeric_phase;
} block_cases[] = {
    {"block 1, 1 per row", 1, 1, false},  {"block 2, 1 per row", 2, 1, false},
    {"block 3, 1 per row", 3, 1, false},  {"block 1, 3 per row", 1, 3, true},
    {"block 2, 3 per row", 2, 3, true},   {"block 3, 3 per row", 3, 3, true},
    {"block 1, 9 per row", 1, 9, false},  {"block 2, 9 per row", 2, 9, false},
    {"block 3, 9 per row", 3, 9, false},  {"block 1, 25 per row", 1, 25, true},
    {"block 2, 25 per row", 2, 25, true}, {"block 3, 25 per row", 3, 25, true},
};

TEST_CASES(spgemm_is_associative, block_cases)
{
    const ritz_type types[] = {RITZ_DOUBLE, RITZ_COMPLEX_DOUBLE};
    for (int t = 0; t < RZ_COUNT(types); t++) {
        ritz_type type = types[t];
        uint64_t seed = 2 * (test_case - block_cases) + t;
        int block = test_case->block, mean_length = test_case->mean_length;
        ref_matrix A = ref_random(type, 37, 90, mean_length, seed + 1);
        ref_matrix B = ref_random(type, 90, 900 / block, mean_length, seed + 100);
        A = ref_blocks(&A, block, 20, 1);
        B = ref_blocks(&B, block, 20, 2);
        check_spgemm(&A, &B, block, test_case->repeats_numeric_phase);
    }
}

static const struct {
    const char *name;
    int max_row_length, cols;
} long_row_cases[] = {
    {"20 per row, 100 columns", 20, 100},   {"45 per row, 400000 columns", 45, 400000},
    {"90 per row, 100 columns", 90, 100},   {"180 per row, 400000 columns", 180, 400000},
    {"380 per row, 100 columns", 380, 100}, {"1100 per row, 400000 columns", 1100, 400000},
};

TEST_CASES(spgemm_handles_long_rows_and_many_columns, long_row_cases)
{
    const ritz_type types[] = {RITZ_DOUBLE, RITZ_COMPLEX_DOUBLE};
    for (int t = 0; t < RZ_COUNT(types); t++) {
        ritz_type type = types[t];
        ref_matrix A = ref_power_law(type, 1200, test_case->max_row_length, 1);
        ref_matrix B = ref_random(type, 1200, test_case->cols, 3, 2);
        check_spgemm(&A, &B, 1, false);
    }
}

/* Columns 2^16 apart share their low bits, and the row outgrows a small table. */
TEST(spgemm_memory_is_independent_of_the_column_count)
{
    enum { LENGTH = 5000, APART = 1 << 16 };
    if (ctx->gpu)
        return;
    ref_matrix left = ref_empty(RITZ_DOUBLE, 1, 2), right = ref_empty(RITZ_DOUBLE, 2, LENGTH);
    for (int i = 0; i < 2; i++) {
        ref_add(&left, 0, i, i + 1);
        for (int j = i; j < LENGTH; j += i + 1)
            ref_add(&right, i, j, j + 1);
    }
    rz_arena arena = {ctx};
    rz_csr A = import_matrix(&arena, &left, 1), C = {0};
    rz_csr B = rz_csr_adopt(&arena, NULL, import_matrix(&arena, &right, 1));
    B.cols = INT32_MAX;
    for (int64_t k = 0; k < B.nonzero_count; k++)
        B.column_indices[k] = INT32_MAX - 1 - (LENGTH - 1 - B.column_indices[k]) * APART;
    ctx->memory_limit = ctx->info.bytes + (size_t)omp_get_max_threads() * 2000000;
    rz_spgemm(&arena, &C, &A, &B, NULL);
    ctx->memory_limit = 0;
    ASSERT_OK(ctx->status);
    ck_assert_int_eq(C.nonzero_count, LENGTH);
    bool right_everywhere = true;
    for (int j = 0; j < LENGTH; j++)
        right_everywhere &= C.column_indices[j] == B.column_indices[j] &&
                            ((double *)C.values)[j] == (j % 2 ? 3 : 1) * (j + 1);
    ck_assert(right_everywhere);
    rz_arena_free_all(&arena);
}

TEST(aggregates_cover_each_connected_node)
{
    ref_matrix M = ref_grid(RITZ_DOUBLE, 12, 11, 10, 1);
    int64_t linked = M.rows;
    M.rows = M.cols = linked + 2;
    ref_add(&M, linked, linked, 1);
    rz_arena arena = {ctx};
    rz_csr G = import_matrix(&arena, &M, 1);
    int32_t *device = rz_arena_allocate(&arena, G.rows, sizeof *device);
    int64_t count = rz_find_aggregates(ctx, &G, &(rz_halo){0}, device);
    const int32_t *owner = copy_to_host(device, G.rows, sizeof *owner);
    rz_arena_free_all(&arena);

    int *size = allocate_test_memory(count, sizeof *size);
    for (int64_t i = 0; i < linked; i++) {
        ck_assert(owner[i] >= 0 && owner[i] < count);
        size[owner[i]]++;
    }
    ck_assert(owner[linked] == -1 && owner[linked + 1] == -1);
    for (int64_t a = 0; a < count; a++) /* a corner with its neighbours; all within two links */
        ck_assert(size[a] >= 4 && size[a] <= 25);
}
