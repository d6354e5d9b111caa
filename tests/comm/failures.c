/* What goes wrong on one rank comes back on all, and leaves them able to go on. */
#include "core/context.h"
#include "tests/comm/support.h"

#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

static bool is_last(void)
{
    return rank == ranks - 1;
}

TEST(a_bad_entry_is_reported_with_global_indices)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 30, 1, 1, 0);
    share own = get_local_rows(A.rows, 1, UNEVEN);
    ritz_csr rows = rows_of(ref_csr(&A, RITZ_WHOLE), own);
    int32_t last = rows.row_start[own.count] - 1;
    ritz_operator *op;
    if (is_last())
        ((double *)rows.values)[last] = NAN;
    ASSERT_FAILS(ritz_rows_create(&op, ctx, &rows), RITZ_BAD_INPUT,
                 "row 29, column 29 of the 30x30 matrix (0-based) is NaN");
    ck_assert_ptr_null(op);
    char speaker[32];
    snprintf(speaker, sizeof speaker, "on rank %d, ", ranks - 1);
    ck_assert(ranks == 1 || strstr(ritz_error(ctx), speaker));
    if (is_last())
        ((int64_t *)rows.column64)[last] = 77;
    ASSERT_FAILS(ritz_rows_create(&op, ctx, &rows), RITZ_BAD_INPUT, "row 29, column 77 of");
    ASSERT_FAILS(ritz_rows_create(&op, ctx, is_last() ? NULL : &rows), RITZ_BAD_INPUT,
                 "argument rows is NULL");
}

TEST(asymmetry_across_ranks_is_detected)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 30, 1, 1, 0);
    ref_add(&A, 29, 0, 0.5);
    ritz_operator *op = create_distributed_operator(&A, get_local_rows(A.rows, 1, UNEVEN));
    ritz_solver *solver;
    ASSERT_FAILS(ritz_solver_create(&solver, op, NULL), RITZ_BAD_INPUT,
                 "A(29,0) = 0.5, but A(0,29) = 0");
    ritz_operator_destroy(op);
}

TEST(bad_vectors_and_mismatched_options_are_rejected)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 30, 1, 1, 0);
    share own = get_local_rows(A.rows, 1, UNEVEN);
    ritz_operator *op = create_distributed_operator(&A, own);
    ritz_solver *solver;
    if (ranks > 1)
        ASSERT_FAILS(ritz_solver_create(&solver, op, &(ritz_solver_options){is_last() * 1e-3}),
                     RITZ_BAD_INPUT, "must be the same on all ranks");
    ASSERT_OK(ritz_solver_create(&solver, op, NULL));
    ritz_dense b = ref_vector(A.type, A.rows, 1), x = part_of(ref_vector(A.type, A.rows, 0), own);
    ritz_dense misshapen = x;
    misshapen.rows -= is_last();
    ASSERT_FAILS(ritz_solve(solver, part_of(b, own), misshapen, NULL), RITZ_BAD_INPUT,
                 "shape mismatch");
    ASSERT_FAILS(
        ritz_multiply(op, RITZ_PLAIN, ritz_real(1), part_of(b, own), ritz_real(0), misshapen),
        RITZ_BAD_INPUT, "shape mismatch");
    ASSERT_OK(ritz_solve(solver, part_of(b, own), x, NULL));
    ref_set(b, 28, 0, INFINITY);
    ASSERT_FAILS(ritz_solve(solver, part_of(b, own), x, NULL), RITZ_BAD_INPUT, "at row 28");
    ritz_solver_destroy(solver);
    ritz_operator_destroy(op);
}

static int copy_until_call_limit(ritz_dense X, ritz_dense Y, void *stream, void *calls)
{
    (void)stream;
    return ritz_copy(ctx, Y.data, X.data, X.rows * sizeof(double)) ||
           (is_last() && ++*(int *)calls > 3);
}

TEST(a_callback_that_fails_on_one_rank_ends_the_loop)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 30, 3, 1, 0);
    share own = get_local_rows(A.rows, 1, UNEVEN);
    ritz_operator *op = create_distributed_operator(&A, own), *M;
    ritz_solver *solver;
    int calls = 0;
    ritz_callback callback = {own.count, own.count, .multiply = copy_until_call_limit,
                              .user = &calls};
    ASSERT_OK(ritz_callback_create(&M, ctx, &callback));
    ASSERT_OK(ritz_solver_create(&solver, op, &(ritz_solver_options){.custom = M}));
    ASSERT_FAILS(ritz_solve(solver, part_of(ref_vector(A.type, A.rows, 1), own),
                            part_of(ref_vector(A.type, A.rows, 0), own), NULL),
                 RITZ_CALLBACK_FAILURE, "callback returned 1");
    ritz_solver_destroy(solver);
    ritz_operator_destroy(M);
    ritz_operator_destroy(op);
}

static ritz_status solve_with_multigrid(ritz_operator *op, ritz_dense b, ritz_dense x)
{
    ritz_solver *solver;
    ritz_solver_options options = {1e-2, .precond = RITZ_PRECOND_AMG, .window = 2};
    ritz_status status = ritz_solver_create(&solver, op, &options);
    if (!status && (status = ritz_solve(solver, b, x, NULL)))
        ASSERT_OK(ritz_solve(solver, b, x, NULL));
    ritz_solver_destroy(solver);
    return status;
}

static ritz_status find_nearest(ritz_operator *op, ritz_dense b, ritz_dense x)
{
    (void)b;
    ritz_eigen_options options = {RITZ_NEAREST, -1, .tolerance = 1e-2};
    return ritz_eigs(op, &options, (ritz_eigenpairs){1, &(double){0}, x}, NULL);
}

static ritz_status find_smallest(ritz_operator *op, ritz_dense b, ritz_dense x)
{
    (void)b;
    ritz_eigen_options options = {RITZ_SMALLEST, .tolerance = 0.1, .method = RITZ_EIGEN_LOBPCG};
    return ritz_eigs(op, &options, (ritz_eigenpairs){1, &(double){0}, x}, NULL);
}

static const struct {
    const char *name;
    ritz_status (*run)(ritz_operator *op, ritz_dense b, ritz_dense x);
    int grid_width, failing_rank;
} allocation_cases[] = {
    {"AMG solve", solve_with_multigrid, 13, 0},
    {"nearest eigenvalues", find_nearest, 1, 1},
    {"smallest eigenvalues", find_smallest, 13, 2},
};

/* One rank's allocations fail in turn: each of them, with RITZ_TEST_THOROUGHLY, or else a sample.
 */
TEST_CASES(an_allocation_failure_on_one_rank_fails_on_all, allocation_cases)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, test_case->grid_width, 10, 1, 0);
    share own = get_local_rows(A.rows, 1, UNEVEN);
    ritz_csr rows = rows_of(ref_csr(&A, RITZ_WHOLE), own);
    ritz_dense b = part_of(ref_vector(A.type, A.rows, 1), own);
    ritz_dense x = part_of(ref_vector(A.type, A.rows, 0), own);
    int stride = getenv("RITZ_TEST_THOROUGHLY") ? 1 : 23,
        failing_rank = test_case->failing_rank % ranks, failures = 0;
    for (int allocation = 1, has_failed = true; has_failed; allocation += stride) {
        ctx->allocations_until_failure = rank == failing_rank ? allocation : 0;
        ritz_operator *op;
        ritz_status status = ritz_rows_create(&op, ctx, &rows);
        status = status ? status : test_case->run(op, b, x);
        ritz_operator_destroy(op);
        has_failed = ctx->allocations_until_failure == 0;
        ctx->allocations_until_failure = 0;
        MPI_Bcast(&has_failed, 1, MPI_INT, failing_rank, MPI_COMM_WORLD);
        assert_same_on_all_ranks(status);
        ck_assert_msg(!status || (has_failed && status == RITZ_OUT_OF_MEMORY), "%s",
                      ritz_error(ctx));
        failures += status != RITZ_OK;
    }
    ck_assert_int_gt(failures, 2);
}
