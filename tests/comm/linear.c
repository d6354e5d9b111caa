/* Linear solves over the ranks, against the reference and against one rank. */
#include "apps/problems.h"
#include "tests/comm/support.h"

#include <math.h>

static solution solve_distributed(const ref_matrix *A, ritz_dense b, share local,
                                  ritz_solver_options options)
{
    ritz_operator *op = create_distributed_operator(A, local);
    ritz_solver *solver;
    solution s = {.x = ref_dense(A->type, A->rows, b.cols, RITZ_COLUMN_MAJOR, 0, 0)};
    ASSERT_OK(ritz_solver_create(&solver, op, &options));
    s.status = ritz_solve(solver, part_of(b, local), part_of(s.x, local), &s.report);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(op);
    gather(s.x, local);
    assert_same_on_all_ranks(s.status);
    assert_same_on_all_ranks((double)s.report.iterations);
    assert_same_on_all_ranks(s.report.residual);
    s.residual = ref_residual(A, s.x, b);
    return s;
}

static solution must_solve_distributed(const ref_matrix *A, ritz_dense b, deal partition,
                                       ritz_solver_options options)
{
    solution s = solve_distributed(A, b, get_local_rows(A->rows, 1, partition), options);
    ASSERT_OK(s.status);
    ck_assert_double_le(s.residual, is_single(A->type) ? 1e-4 : 1e-8);
    return s;
}

static const struct {
    const char *name;
    ritz_precond precond;
    ritz_type types[PARTITION_COUNT]; /* for each partition */
} precond_cases[] = {
    {"automatic", RITZ_PRECOND_AUTO, {RITZ_DOUBLE, RITZ_FLOAT, RITZ_COMPLEX_DOUBLE}},
    {"none", RITZ_PRECOND_NONE, {RITZ_COMPLEX_FLOAT, RITZ_DOUBLE, RITZ_FLOAT}},
    {"Jacobi", RITZ_PRECOND_JACOBI, {RITZ_COMPLEX_DOUBLE, RITZ_COMPLEX_FLOAT, RITZ_DOUBLE}},
    {"block Jacobi",
     RITZ_PRECOND_BLOCK_JACOBI,
     {RITZ_FLOAT, RITZ_COMPLEX_DOUBLE, RITZ_COMPLEX_FLOAT}},
    {"Chebyshev", RITZ_PRECOND_CHEBYSHEV, {RITZ_DOUBLE, RITZ_FLOAT, RITZ_COMPLEX_DOUBLE}},
    {"IC(0)", RITZ_PRECOND_IC0, {RITZ_COMPLEX_FLOAT, RITZ_DOUBLE, RITZ_FLOAT}},
    {"FSAI", RITZ_PRECOND_FSAI, {RITZ_COMPLEX_DOUBLE, RITZ_COMPLEX_FLOAT, RITZ_DOUBLE}},
    {"AMG", RITZ_PRECOND_AMG, {RITZ_FLOAT, RITZ_COMPLEX_DOUBLE, RITZ_COMPLEX_FLOAT}},
};

TEST_CASES(every_preconditioner_converges, precond_cases)
{
    for (deal partition = 0; partition < PARTITION_COUNT; partition++) {
        ref_matrix A = ref_grid(test_case->types[partition], 12, 9, 7, 3);
        ritz_solver_options options = {.precond = test_case->precond};
        must_solve_distributed(&A, ref_vector(A.type, A.rows, 1), partition, options);
    }
}

/* CG then keeps its vectors in each rank's own order, which the halo must follow. */
TEST_EACH(tiles_keep_their_order_over_ranks, PARTITION_COUNT)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 20, 15, 12, 3);
    share local = get_local_rows(A.rows, 1, variant);
    ritz_csr rows = rows_of(ref_csr(&A, RITZ_WHOLE), local);
    rows.plan.format = RITZ_FORMAT_TILES;
    ritz_dense b = ref_vector(A.type, A.rows, 1), x = ref_vector(A.type, A.rows, 0);
    ritz_operator *op;
    ritz_solver *solver;
    ritz_report report;
    ritz_solver_options jacobi = {.precond = RITZ_PRECOND_JACOBI};
    ASSERT_OK(ritz_rows_create(&op, ctx, &rows));
    ck_assert(!local.count || ritz_operator_describe(op).format == RITZ_FORMAT_TILES);
    ASSERT_OK(ritz_solver_create(&solver, op, &jacobi));
    ASSERT_OK(ritz_solve(solver, part_of(b, local), part_of(x, local), &report));
    gather(x, local);
    ck_assert_double_le(ref_residual(&A, x, b), 1e-8);
    ck_assert_int_le(report.iterations,
                     must_solve_distributed(&A, b, variant, jacobi).report.iterations + 2);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(op);
}

static const struct {
    const char *name;
    ref_matrix (*create_matrix)(ritz_type);
    ritz_type type;
} indefinite_cases[] = {
    {"shifted grid", shifted_grid, RITZ_COMPLEX_DOUBLE},
    {"saddle point", saddle_point, RITZ_DOUBLE},
};

TEST_CASES(indefinite_matrices_select_minres, indefinite_cases)
{
    for (deal partition = 0; partition < PARTITION_COUNT; partition++) {
        ref_matrix A = test_case->create_matrix(test_case->type);
        ritz_dense b = ref_dense(A.type, A.rows, 2, RITZ_COLUMN_MAJOR, 0, 2);
        solution s = must_solve_distributed(&A, b, partition, (ritz_solver_options){0});
        ck_assert_int_eq(s.report.method, RITZ_METHOD_MINRES);
    }
}

TEST_EACH(dirichlet_rows_need_not_match_their_columns, PARTITION_COUNT)
{
    ref_matrix grid = ref_grid(RITZ_DOUBLE, 20, 15, 1, 3), A = with_identity_rows(&grid);
    ritz_solver_options options = {.precond = variant ? RITZ_PRECOND_AUTO : RITZ_PRECOND_AMG};
    must_solve_distributed(&A, ref_vector(A.type, A.rows, 1), variant, options);
}

TEST_EACH(singular_systems_are_solved_or_reported, PARTITION_COUNT)
{
    ref_matrix A = ref_empty(RITZ_DOUBLE, 180, 180);
    add_free_grid(&A, 0, 15, 12, 1, 2);
    must_solve_distributed(&A, consistent_rhs(&A, 1), variant,
                           (ritz_solver_options){.precond = RITZ_PRECOND_AMG});
    solution s = solve_distributed(&A, ref_vector(A.type, A.rows, 3),
                                   get_local_rows(A.rows, 1, variant), (ritz_solver_options){0});
    ck_assert_int_eq(s.report.reason, RITZ_REASON_INCONSISTENT);
}

static int64_t solve_standard(ritz_context *context, const standard_problem *problem, share local,
                              bool with_coordinates, const char *parameters, ritz_dense b,
                              ritz_dense x)
{
    ritz_csr rows = rows_of(problem->csr, local);
    ritz_solver_options options = {
        .precond = RITZ_PRECOND_AMG, .tolerance = 1e-10, .parameters = parameters};
    if (with_coordinates)
        options.coordinates =
            part_of(problem->coordinates, (share){local.first / 3, local.count / 3});
    ritz_operator *A = NULL;
    ritz_solver *solver = NULL;
    ritz_report report = {0};
    ck_assert_msg(!ritz_rows_create(&A, context, &rows) &&
                      !ritz_solver_create(&solver, A, &options) &&
                      !ritz_solve(solver, part_of(b, local), part_of(x, local), &report),
                  "%s", ritz_error(context));
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
    return report.iterations;
}

static const struct {
    const char *name;
    const char *problem;
    int size;
    deal partition;
    bool with_coordinates;
    const char *parameters;
} amg_cases[] = {
    {"2-D Poisson", "poisson2d", 170, UNEVEN},
    {"diffusion", "diffusion", 18, WITH_EMPTY},
    {"one level", "poisson", 4, UNEVEN},
    {"elasticity with coordinates", "elasticity", 5, WITH_EMPTY, true},
    {"elasticity", "elasticity", 4, UNEVEN},
    {"elasticity with test vectors", "elasticity", 5, WITH_EMPTY, false,
     "amg.initial_improvements=2"},
};

TEST_CASES(amg_takes_the_iterations_of_one_rank, amg_cases)
{
    standard_problem problem;
    ck_assert(!standard_problem_create(&problem, test_case->problem, test_case->size));
    int64_t n = problem.csr.rows;
    bool xyz = test_case->with_coordinates;
    share local = get_local_rows(n, problem.coordinates.cols ? 3 : 1, test_case->partition);
    ritz_dense b = ref_vector(RITZ_DOUBLE, n, 1), x = ref_vector(RITZ_DOUBLE, n, 0);
    ritz_dense serial = ref_vector(RITZ_DOUBLE, n, 0);
    int64_t serial_iterations = solve_standard(get_serial_context(), &problem, (share){0, n}, xyz,
                                               test_case->parameters, b, serial);
    int64_t distributed_iterations =
        solve_standard(ctx, &problem, local, xyz, test_case->parameters, b, x);
    standard_problem_destroy(&problem);
    gather(x, local);
    ck_assert_double_le(ref_error(x, serial), 1e-7);
    ck_assert_int_le(distributed_iterations,
                     n > 120 ? serial_iterations + serial_iterations / 10 + 1 : 20);
}

static bool stop_after_five(const ritz_progress *progress, void *user)
{
    (void)user;
    return progress->iterations >= 5;
}

TEST(a_monitor_on_one_rank_stops_all)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 400, 1, 1, 0);
    ritz_solver_options options = {.precond = RITZ_PRECOND_NONE,
                                   .monitor = rank == ranks - 1 ? stop_after_five : NULL};
    solution s = solve_distributed(&A, ref_vector(A.type, A.rows, 1),
                                   get_local_rows(A.rows, 1, UNEVEN), options);
    ck_assert_int_eq(s.report.reason, RITZ_REASON_STOPPED);
}

TEST_EACH(the_guess_projection_keeps_solutions_across_new_values, PARTITION_COUNT)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 10, 9, 3, 2);
    share local = get_local_rows(A.rows, 1, variant);
    ritz_csr rows = rows_of(ref_csr(&A, RITZ_WHOLE), local);
    rows.plan.updatable = true;
    ritz_dense b = ref_vector(A.type, A.rows, 1), x = ref_vector(A.type, A.rows, 0);
    ritz_operator *op;
    ritz_solver *solver;
    ritz_report report;
    ASSERT_OK(ritz_rows_create(&op, ctx, &rows));
    ASSERT_OK(ritz_solver_create(&solver, op, &(ritz_solver_options){.window = 3}));
    ASSERT_OK(ritz_solve(solver, part_of(b, local), part_of(x, local), NULL));
    scale_matrix_by(&A, 2);
    ASSERT_OK(ritz_operator_update(op, rows_of(ref_csr(&A, RITZ_WHOLE), local).values));
    ASSERT_OK(ritz_solve(solver, part_of(b, local), part_of(x, local), &report));
    gather(x, local);
    ck_assert_int_le(report.iterations, 1);
    ck_assert_double_le(ref_residual(&A, x, b), 1e-8);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(op);
}

static const struct {
    const char *name;
    ritz_type type;
} single_precision_cases[] = {
    {"float", RITZ_FLOAT},
    {"complex float", RITZ_COMPLEX_FLOAT},
};

/* The solve stagnates at the rounding level, where a single-precision sum has no correct digit. */
TEST_CASES(single_precision_residuals_are_exact, single_precision_cases)
{
    for (deal partition = 0; partition < PARTITION_COUNT; partition++) {
        ref_matrix grid = ref_grid(test_case->type, 400, 1, 1, 0);
        ref_matrix A = sum_duplicate_entries(&grid);
        ritz_dense b = ref_vector(A.type, A.rows, 1);
        solution s = solve_distributed(&A, b, get_local_rows(A.rows, 1, partition),
                                       (ritz_solver_options){.tolerance = 1e-9});
        ASSERT_FAILS(s.status, RITZ_NOT_CONVERGED, "stagnated");
        ck_assert_double_eq_tol(s.report.residual, s.residual, 1e-5 * s.residual);
    }
}

static const struct {
    const char *name;
    int penalty_row_count;
} penalty_cases[] = {
    {"no penalty", 0},
    {"penalty rows", 8},
};

/* Only the first rows have a penalty. */
TEST_CASES(a_callback_may_communicate, penalty_cases)
{
    for (deal partition = 0; partition < PARTITION_COUNT; partition++) {
        ref_matrix A = ref_grid(RITZ_DOUBLE, 8, 7, 2, 2);
        for (int i = 0; i < test_case->penalty_row_count; i++)
            ref_add(&A, i, i, 1e20);
        share local = get_local_rows(A.rows, 1, partition);
        ritz_operator *inner = create_distributed_operator(&A, local),
                      *op = wrap_in_callback(inner);
        ritz_solver *solver;
        ritz_dense b = consistent_rhs(&A, 1), x = ref_vector(A.type, A.rows, 0);
        ASSERT_OK(ritz_solver_create(&solver, op, NULL));
        ASSERT_OK(ritz_solve(solver, part_of(b, local), part_of(x, local), NULL));
        gather(x, local);
        ck_assert_double_le(ref_residual(&A, x, b), 1e-8);
        ck_assert_double_le(ref_error(x, ref_vector(A.type, A.rows, 1)), 1e-6);
        ritz_solver_destroy(solver);
        ritz_operator_destroy(op);
        ritz_operator_destroy(inner);
    }
}

TEST_EACH(shifted_systems_share_a_run, PARTITION_COUNT)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 8, 7, 2, 2);
    share local = get_local_rows(A.rows, 1, variant);
    ritz_operator *op = create_distributed_operator(&A, local);
    ritz_shifted *solver;
    ritz_dense b = ref_vector(A.type, A.rows, 1);
    ritz_dense X = ref_dense(A.type, A.rows, 2, RITZ_COLUMN_MAJOR, 0, 0);
    ASSERT_OK(ritz_shifted_create(&solver, op, NULL));
    ASSERT_OK(
        ritz_shifted_solve(solver, (double[]){3, 0}, part_of(b, local), part_of(X, local), NULL));
    gather(X, local);
    for (int64_t i = 0; i < A.rows; i++)
        ref_add(&A, i, i, 3);
    X.cols = 1;
    ck_assert_double_le(ref_residual(&A, X, b), 1e-8);
    ritz_shifted_destroy(solver);
    ritz_operator_destroy(op);
}
