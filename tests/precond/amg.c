#include "tests/support/solving.h"

#include "solvers/precond/precond.h"

#include <math.h>
#include <stdlib.h>

static const ritz_solver_options amg = {.precond = RITZ_PRECOND_AMG};

static int64_t count_iterations(const ref_matrix *A, ritz_solver_options options)
{
    return must_solve(A, consistent_rhs(A, 1), options).report.iterations;
}

/* Diffusion on a grid that is fixed along one edge. */
static ref_matrix create_plate(ritz_type type, int nx, int ny)
{
    ref_matrix A = ref_empty(type, nx * ny, nx * ny);
    add_free_grid(&A, 0, nx, ny, 1, 1);
    for (int i = 0; i < nx; i++)
        ref_add(&A, i, i, 1);
    return A;
}

TEST_EACH(every_type_needs_few_iterations, 4)
{
    ref_matrix A = ref_grid(variant, 13, 12, 11, 1);
    ck_assert_int_le(count_iterations(&A, amg), 20);
}

TEST(iterations_hardly_grow_with_the_grid)
{
    ref_matrix small = create_standard_matrix("diffusion", 10, NULL),
               large = create_standard_matrix("diffusion", 30, NULL);
    ck_assert_int_le(count_iterations(&large, amg), 3 * count_iterations(&small, amg) / 2);
}

TEST_EACH(the_cycle_is_hermitian_and_positive, 2)
{
    ritz_type type = variant ? RITZ_COMPLEX_DOUBLE : RITZ_DOUBLE;
    ref_matrix grid = create_plate(type, 40, 40);
    ritz_operator *A = ref_operator(&grid, RITZ_WHOLE, (ritz_plan){0});
    ritz_operator *M;
    ASSERT_OK(ritz_preconditioner_create(
        &M, A, &(ritz_preconditioner_options){.parameters = "precond.precision=single"}));
    ritz_dense r[2], z[2];
    for (int v = 0; v < 2; v++) {
        r[v] = ref_vector(type, grid.rows, 1 + v);
        z[v] = ref_on_device(r[v]);
        ASSERT_OK(ritz_multiply(M, RITZ_PLAIN, ritz_real(1), r[v], ritz_real(0), z[v]));
        z[v] = ref_on_host(z[v]);
    }
    ref_number form[2][2] = {{0}};
    for (int64_t i = 0; i < grid.rows; i++)
        for (int e = 0; e < 4; e++)
            form[e / 2][e % 2] += conj(ref_get(r[e / 2], i, 0)) * ref_get(z[e % 2], i, 0);
    ck_assert_double_gt(creal(form[0][0]), 0);
    ck_assert_double_le(cabs(form[0][1] - conj(form[1][0])), 1e-5 * creal(form[0][0]));
    ritz_operator_destroy(M);
    ritz_operator_destroy(A);
}

TEST(rotations_help_elasticity)
{
    ritz_solver_options with_coordinates = amg;
    ref_matrix A = create_standard_matrix("elasticity", 6, &with_coordinates.coordinates);
    int64_t with = count_iterations(&A, with_coordinates);
    ck_assert_int_le(with, 35);
    ck_assert_int_lt(with, count_iterations(&A, amg));

    with_coordinates.coordinates.rows--;
    ASSERT_FAILS(solve_once(&A, consistent_rhs(&A, 1), with_coordinates).status, RITZ_BAD_INPUT,
                 "coordinates are");
}

TEST(a_near_null_vector_undoes_a_change_of_units)
{
    ref_matrix A = create_plate(RITZ_DOUBLE, 40, 40);
    int64_t usual = count_iterations(&A, amg);
    ritz_solver_options options = amg;
    options.near_null_space = ref_vector(A.type, A.rows, 0);
    for (int64_t i = 0; i < A.rows; i++)
        ref_set(options.near_null_space, i, 0, (i % 3 ? 1 : -1) * exp2((double)(i % 7)));
    for (int64_t e = 0; e < A.count; e++)
        A.entry[e].value /= ref_get(options.near_null_space, A.entry[e].row, 0) *
                            ref_get(options.near_null_space, A.entry[e].column, 0);
    ck_assert_int_le(count_iterations(&A, options), usual + 3);
}

TEST_EACH(disconnected_singular_parts_solve, 2)
{
    enum { PAIRS = 300 };
    ref_matrix A =
        ref_empty(variant ? RITZ_FLOAT : RITZ_DOUBLE, 2000 + 2 * PAIRS + 1, 2000 + 2 * PAIRS + 1);
    add_free_grid(&A, 0, 40, 40, 1, 1);
    add_free_grid(&A, 1600, 20, 20, 1024, 2);
    for (int pair = 0; pair < PAIRS; pair++)
        add_free_grid(&A, 2000 + 2 * pair, 2, 1, 1, 3 + pair);
    solution s = must_solve(&A, consistent_rhs(&A, 1), amg);
    ck_assert_int_le(s.report.iterations, 25);
    ck_assert_double_le(ref_norm(s.x), 100);
}

enum { IDENTITY_ROWS, PENALTY_ROWS, DENSE_ROW, TINY_AND_NEGATIVE };

static const struct {
    const char *name;
    int change;
} row_cases[] = {{"identity rows", IDENTITY_ROWS},
                 {"penalty rows", PENALTY_ROWS},
                 {"a dense row", DENSE_ROW},
                 {"tiny and negative", TINY_AND_NEGATIVE}};

TEST_CASES(unusual_rows_add_few_iterations, row_cases)
{
    ref_matrix A = create_plate(RITZ_DOUBLE, 50, 50);
    if (test_case->change == IDENTITY_ROWS)
        A = with_identity_rows(&A);
    for (int i = 0; test_case->change == PENALTY_ROWS && i < 50; i++)
        ref_add(&A, i, i, 1e30);
    for (int i = 1; test_case->change == DENSE_ROW && i < A.rows; i++) {
        ref_add(&A, 0, i, -0x1p-10), ref_add(&A, i, 0, -0x1p-10);
        ref_add(&A, 0, 0, 0x1p-10), ref_add(&A, i, i, 0x1p-10);
    }
    if (test_case->change == TINY_AND_NEGATIVE)
        scale_matrix_by(&A, -0x1p-400);
    ck_assert_int_le(count_iterations(&A, amg), 25);
}

static const struct {
    const char *name;
    int row_count, row_length;
    bool is_power_law;
} unstructured_cases[] = {{"one row", 1, 4},        {"the largest coarse system", 120, 4},
                          {"one row more", 121, 4}, {"diagonal", 700, 0},
                          {"random", 1500, 4},      {"power law", 1500, 900, true}};

TEST_CASES(matrices_without_a_mesh_solve, unstructured_cases)
{
    int64_t n = test_case->row_count;
    ref_matrix pattern = test_case->is_power_law
                             ? ref_power_law(RITZ_DOUBLE, n, test_case->row_length, 1)
                             : ref_random(RITZ_DOUBLE, n, n, test_case->row_length, 1);
    ref_matrix A = ref_hermitian(&pattern, true);
    ck_assert_int_le(count_iterations(&A, amg), 20);
}

TEST_EACH(new_values_reuse_the_hierarchy, 2)
{
    ritz_solver_options options = amg;
    ref_matrix M = variant ? create_standard_matrix("elasticity", 4, &options.coordinates)
                           : create_standard_matrix("diffusion", 13, NULL);
    ritz_operator *A = ref_operator(&M, RITZ_LOWER, (ritz_plan){.updatable = true});
    ritz_dense b = ref_vector(M.type, M.rows, 1), x = ref_vector(M.type, M.rows, 0);
    ritz_solver *solver = NULL;
    ritz_report report;
    ASSERT_OK(ritz_solver_create(&solver, A, &options));
    size_t bytes = 0;
    for (int round = 0; round < 3; round++) {
        scale_matrix_by(&M, 4);
        for (int64_t i = 0; i < M.rows; i += 50)
            ref_add(&M, i, i, 1);
        ASSERT_OK(ritz_operator_update(A, ref_csr(&M, RITZ_LOWER).values));
        ASSERT_OK(ritz_solve(solver, b, x, &report));
        ck_assert_double_le(ref_residual(&M, x, b), 1e-8);
        ck_assert_int_le(report.iterations, must_solve(&M, b, options).report.iterations + 3);
        ck_assert(!round || ritz_context_describe(ctx).bytes == bytes);
        bytes = ritz_context_describe(ctx).bytes;
    }
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
}

TEST(a_stale_hierarchy_is_rebuilt)
{
    ref_matrix M = create_plate(RITZ_DOUBLE, 60, 60),
               layered = ref_empty(RITZ_DOUBLE, M.rows, M.rows);
    for (int64_t e = 0; e < M.count; e++) { /* weakens the links along one axis */
        struct ref_entry a = M.entry[e];
        double kept = llabs(a.row - a.column) == 1 ? 0x1p-10 : 1;
        ref_add(&layered, a.row, a.column, kept * a.value);
        ref_add(&layered, a.row, a.row, (1 - kept) * a.value);
    }
    ritz_operator *A = ref_operator(&M, RITZ_WHOLE, (ritz_plan){.updatable = true});
    ritz_dense b = consistent_rhs(&layered, 1), x = ref_vector(M.type, M.rows, 0);
    ritz_solver *solver = NULL;
    ritz_report report[3];
    ASSERT_OK(ritz_solver_create(&solver, A, &amg));
    for (int round = 0; round < 3; round++) {
        ASSERT_OK(ritz_solve(solver, b, x, &report[round]));
        ASSERT_OK(ritz_operator_update(A, ref_csr(&layered, RITZ_WHOLE).values));
    }
    ck_assert_int_gt(report[1].iterations, 2 * report[2].iterations);
    ck_assert_int_eq(report[2].iterations, count_iterations(&layered, amg));
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
}

TEST(solves_are_bitwise_reproducible)
{
    ref_matrix A = create_standard_matrix("diffusion", 20, NULL);
    ritz_dense b = ref_vector(A.type, A.rows, 1);
    ck_assert_mem_eq(must_solve(&A, b, amg).x.data, must_solve(&A, b, amg).x.data,
                     A.rows * sizeof(double));
}

TEST(amg_survives_each_failed_allocation)
{
    ref_matrix A = create_plate(RITZ_DOUBLE, 12, 12);
    ck_assert_double_le(solve_despite_failures(&A, consistent_rhs(&A, 1), amg).residual, 1e-8);
}

TEST(auto_selects_amg_only_if_it_is_cheaper)
{
    ref_matrix easy = create_plate(RITZ_DOUBLE, 90, 90), hard = create_plate(RITZ_DOUBLE, 90, 90);
    for (int64_t i = 0; i < easy.rows; i++)
        ref_add(&easy, i, i, 1);
    ritz_dense b = ref_vector(RITZ_DOUBLE, easy.rows, 1);
    ritz_solver_options automatic = {0};
    ck_assert_int_eq(must_solve(&easy, b, automatic).report.precond, RITZ_PRECOND_JACOBI);
    ritz_report report = must_solve(&hard, b, automatic).report;
    ck_assert_int_eq(report.precond, RITZ_PRECOND_AMG);
    ck_assert_int_le(report.iterations, 60);
    ck_assert_ptr_nonnull(strstr(report.why, "AMG"));
}

TEST(auto_keeps_jacobi_if_amg_does_not_fit)
{
    ref_matrix A = create_plate(RITZ_DOUBLE, 90, 90);
    ritz_dense b = consistent_rhs(&A, 1);
    ASSERT_OK(ritz_context_trim(ctx));
    must_solve(&A, b, (ritz_solver_options){.precond = RITZ_PRECOND_JACOBI});
    ctx->memory_limit = ritz_context_describe(ctx).peak_bytes + 2 * A.rows * sizeof(double);
    ritz_report report = must_solve(&A, b, (ritz_solver_options){0}).report;
    ck_assert_int_eq(report.precond, RITZ_PRECOND_JACOBI);
    ck_assert_ptr_nonnull(strstr(report.why, "did not fit"));
}
