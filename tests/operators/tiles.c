/* Symmetric tiles. */
#include "tests/support/products.h"

#include "operators/operator.h"

static const ritz_plan in_tiles = {.format = RITZ_FORMAT_TILES};

/* Element i of the result is element order[i] of v. */
static ritz_dense permute_vector(ritz_dense v, const int32_t *order)
{
    ritz_dense result = ref_vector(v.type, v.rows, 0);
    for (int64_t i = 0; i < v.rows; i++)
        ref_set(result, i, 0, ref_get(v, order[i], 0));
    return result;
}

static void check_internal_order(ritz_operator *A, const ref_matrix *M)
{
    int32_t *order = allocate_test_memory(M->rows, sizeof *order);
    bool *seen = allocate_test_memory(M->rows, sizeof *seen), is_permutation = true;
    ASSERT_OK(ritz_copy(ctx, order, A->order, M->rows * sizeof *order));
    for (int64_t i = 0; i < M->rows && is_permutation; i++) {
        is_permutation = order[i] >= 0 && order[i] < M->rows && !seen[order[i]];
        seen[is_permutation ? order[i] : 0] = true;
    }
    ck_assert(is_permutation);

    ritz_dense x = ref_vector(M->type, M->rows, 1), y = ref_vector(M->type, M->rows, 2);
    ritz_dense exact = permute_vector(ref_multiply(M, RITZ_PLAIN, 2, x, -1, y), order);
    x = ref_on_device(permute_vector(x, order));
    y = ref_on_device(permute_vector(y, order));
    rz_spmv(A, (rz_spmv_args){x.data, y.data, {2}, {{y.data, {-1}}}, .in_internal_order = true});
    ASSERT_OK(ctx->status);
    ck_assert_double_le(ref_error(ref_on_host(y), exact), ref_get_rounding_tolerance(M->type));
}

static ritz_operator_info check_tiles(const ref_matrix *M, ritz_stored stored, int cases)
{
    ritz_operator *A = ref_operator(M, stored, in_tiles);
    ritz_operator_info info = ritz_operator_describe(A);
    ck_assert(info.format == RITZ_FORMAT_TILES && info.half_stored);
    check_operator(A, M, cases, M->count + M->type);
    check_internal_order(A, M);
    ritz_operator_destroy(A);
    return info;
}

/* The same matrix with node i renumbered as 7919 i modulo their count. */
static ref_matrix permute_matrix(const ref_matrix *M)
{
    ref_matrix result = ref_empty(M->type, M->rows, M->cols);
    for (const struct ref_entry *e = M->entry; e < M->entry + M->count; e++)
        ref_add(&result, e->row * 7919 % M->rows, e->column * 7919 % M->rows, e->value);
    return result;
}

static const struct {
    const char *name;
    ritz_type type;
    ritz_stored stored;
    bool is_permuted;
} mesh_cases[] = {
    {"double", RITZ_DOUBLE, RITZ_WHOLE, false},
    {"float", RITZ_FLOAT, RITZ_UPPER, true},
    {"complex double", RITZ_COMPLEX_DOUBLE, RITZ_LOWER, false},
    {"complex float", RITZ_COMPLEX_FLOAT, RITZ_WHOLE, true},
};

TEST_CASES(tiles_of_a_mesh, mesh_cases)
{
    ref_matrix M = ref_grid(test_case->type, 13, 12, 11, 1);
    M = test_case->is_permuted ? permute_matrix(&M) : M;
    check_tiles(&M, test_case->stored, 2);
}

TEST(tiles_are_smaller_than_csr)
{
    ref_matrix grid = ref_grid(RITZ_DOUBLE, 13, 12, 11, 0), M = permute_matrix(&grid);
    M = ref_blocks(&M, 2, 0, 1);
    M = ref_hermitian(&M, false);
    ritz_operator *A = ref_operator(&M, RITZ_UPPER, in_tiles);
    ritz_operator_info info = ritz_operator_describe(A);
    ck_assert_double_le(info.bytes, 0.6 * 12 * (double)info.entries);
    ritz_operator_destroy(A);
}

static const struct {
    const char *name;
    int block, missing_percent;
    ritz_type type;
} block_cases[] = {
    {"2 x 2, full, double", 2, 0, RITZ_DOUBLE},
    {"3 x 3, full, double", 3, 0, RITZ_DOUBLE},
    {"2 x 2, incomplete, double", 2, 8, RITZ_DOUBLE},
    {"3 x 3, incomplete, double", 3, 8, RITZ_DOUBLE},
    {"2 x 2, full, float", 2, 0, RITZ_FLOAT},
    {"3 x 3, full, float", 3, 0, RITZ_FLOAT},
    {"2 x 2, incomplete, float", 2, 8, RITZ_FLOAT},
    {"3 x 3, incomplete, float", 3, 8, RITZ_FLOAT},
};

/* Column 4 is left out, so that x is NaN beside the zeros that fill its blocks. */
TEST_CASES(tiles_of_blocks, block_cases)
{
    int block = test_case->block, missing = test_case->missing_percent;
    ref_matrix grid = ref_grid(test_case->type, 9, 8, 8, 0),
               full = ref_blocks(&grid, block, missing, 3);
    ref_matrix M = ref_empty(full.type, full.rows, full.cols);
    for (const struct ref_entry *e = full.entry; e < full.entry + full.count; e++)
        if (!missing || (e->column != 4 && e->row != 4))
            ref_add(&M, e->row, e->column, e->value);
    M = ref_hermitian(&M, false);
    ck_assert_int_eq(check_tiles(&M, RITZ_UPPER, 1).block, block);
}

TEST(tiles_of_an_empty_matrix)
{
    static const int sizes[] = {0, 1, 7, 1103};
    for (int s = 0; s < RZ_COUNT(sizes); s++) {
        ref_matrix M = ref_empty(s, sizes[s], sizes[s]);
        check_tiles(&M, RITZ_LOWER, 1);
    }
}

/* A chain is too long for its clusters to cover, and the rest is cut into the largest tiles. */
TEST(tiles_around_boundaries)
{
    static const int boundaries[] = {32, 256, 512, 1013};
    for (int b = 0; b < RZ_COUNT(boundaries); b++)
        for (int n = boundaries[b] - 1; n <= boundaries[b] + 1; n++) {
            ref_matrix chain = ref_grid(RITZ_DOUBLE, n, 1, 1, 1);
            ref_matrix diagonal = ref_empty(RITZ_DOUBLE, n, n);
            for (int i = 0; i < n; i++)
                ref_add(&diagonal, i, i, i + 1);
            check_tiles(&chain, RITZ_WHOLE, 0);
            check_tiles(&diagonal, RITZ_WHOLE, 0);
        }
}

static const struct {
    const char *name;
    ritz_type type;
    int rows, mean_length;
    bool is_definite;
    ritz_stored stored;
    int random_case_count;
} graph_cases[] = {
    {"small", RITZ_DOUBLE, 97, 3, false, RITZ_WHOLE, 1},
    {"dense rows", RITZ_FLOAT, 211, 60, true, RITZ_UPPER, 1},
    {"medium", RITZ_COMPLEX_DOUBLE, 1501, 8, false, RITZ_LOWER, 0},
    {"large", RITZ_COMPLEX_DOUBLE, 5003, 6, true, RITZ_WHOLE, 0},
};

/* Dense rows run out of slots, and in a large random graph the first cut's halos do not fit. */
TEST_CASES(tiles_of_random_graphs, graph_cases)
{
    uint64_t seed = test_case - graph_cases;
    ref_matrix M =
        ref_random(test_case->type, test_case->rows, test_case->rows, test_case->mean_length, seed);
    M = ref_hermitian(&M, test_case->is_definite);
    check_tiles(&M, test_case->stored, test_case->random_case_count);
}

TEST(tiles_with_zeros_in_one_triangle)
{
    ref_matrix M = ref_grid(RITZ_DOUBLE, 13, 11, 11, 1);
    uint64_t seed = 1;
    for (int64_t i = 0; i < M.rows; i++)
        ref_add(&M, i, (i + 2 + ref_random_index(&seed, i % 2 ? 3 : M.rows)) % M.rows, 0);
    check_tiles(&M, RITZ_WHOLE, 1);
}

TEST_EACH(tiles_accept_value_updates, 2)
{
    ref_matrix grid = ref_grid(RITZ_DOUBLE, 11, 9, 7, 0), M[2];
    for (int m = 0; m < 2; m++) {
        M[m] = ref_blocks(&grid, variant ? 3 : 1, 0, 1 + m);
        M[m] = ref_hermitian(&M[m], false);
    }
    ritz_plan plan = {.format = RITZ_FORMAT_TILES, .updatable = true};
    ritz_operator *A = ref_operator(&M[0], RITZ_LOWER, plan);
    ASSERT_OK(ritz_operator_update(A, ref_csr(&M[1], RITZ_LOWER).values));
    check_operator(A, &M[1], 0, 0);
    ritz_operator_destroy(A);
}

TEST(tiles_reject_unsupported_matrices)
{
    ref_matrix unsymmetric = ref_random(RITZ_DOUBLE, 41, 41, 3, 1);
    ref_matrix arrow = ref_empty(RITZ_DOUBLE, 257, 257);
    for (int j = 0; j < 256; j++)
        ref_add(&arrow, 0, j, 1);
    ritz_csr cases[] = {ref_csr(&unsymmetric, RITZ_WHOLE), ref_csr(&arrow, RITZ_UPPER)};
    for (int c = 0; c < RZ_COUNT(cases); c++) {
        ritz_operator *A;
        cases[c].plan = in_tiles;
        ASSERT_FAILS(ritz_csr_create(&A, ctx, &cases[c]), RITZ_BAD_INPUT, "cannot hold");
    }
}

TEST_EACH(solves_in_tiles, 2)
{
    ref_matrix M = ref_grid(variant ? RITZ_COMPLEX_DOUBLE : RITZ_DOUBLE, 11, 11, 10, 1);
    M = permute_matrix(&M);
    ritz_operator *A = ref_operator(&M, RITZ_UPPER, in_tiles);
    ritz_dense b = ref_vector(M.type, M.rows, 1), x = ref_vector(M.type, M.rows, 0);
    ritz_solver *solver;
    ASSERT_OK(
        ritz_solver_create(&solver, A, &(ritz_solver_options){.precond = RITZ_PRECOND_JACOBI}));
    ASSERT_OK(ritz_solve(solver, b, x, NULL));
    ck_assert_double_le(ref_residual(&M, x, b), 1e-8);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
}
