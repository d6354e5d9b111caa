/* Matrix-free operators. */
#include "tests/support/products.h"
#include "tests/support/solving.h"

#include <math.h>

typedef struct {
    ref_matrix M;
    int64_t calls, widest;
    int64_t failing_call;
    bool misled; /* by a view with gaps, or by a strange stream */
} state;

static int on_host(state *s, ritz_op op, ritz_dense X, ritz_dense Y, const void *stream)
{
    s->widest = X.cols > s->widest ? X.cols : s->widest;
    s->misled |= stream != ritz_context_describe(ctx).stream || X.order || Y.order || X.stride ||
                 Y.stride || X.cols != Y.cols;
    if (++s->calls == s->failing_call)
        return 7;
    ritz_dense exact = ref_multiply(&s->M, op, 1, ref_on_host(X), 0, Y);
    ritz_dense y = ref_dense(Y.type, Y.rows, Y.cols, RITZ_COLUMN_MAJOR, 0, 0);
    for (int64_t at = 0; at < Y.rows * Y.cols; at++)
        ref_set(y, at, 0, ref_get(exact, at, 0));
    return (int)ritz_copy(ctx, Y.data, y.data, Y.rows * Y.cols * ritz_type_size(Y.type));
}

static int multiply(ritz_dense X, ritz_dense Y, void *stream, void *user)
{
    return on_host(user, RITZ_PLAIN, X, Y, stream);
}

static int multiply_adjoint(ritz_dense X, ritz_dense Y, void *stream, void *user)
{
    return on_host(user, RITZ_CONJUGATE_TRANSPOSE, X, Y, stream);
}

static ritz_callback make_callback(state *s)
{
    return (ritz_callback){s->M.rows, s->M.cols, s->M.type, multiply, .user = s};
}

static const struct {
    const char *name;
    int64_t columns;
} column_limits[] = {
    {"default", 0},
    {"5 columns", 5},
};

TEST_TYPED_CASES(every_op_and_layout, column_limits)
{
    state s = {ref_random(type, 23, 17, 3, 1)};
    ritz_callback callback = make_callback(&s);
    callback.multiply_adjoint = multiply_adjoint;
    callback.columns = test_case->columns;
    ritz_operator *A = NULL;
    ASSERT_OK(ritz_callback_create(&A, ctx, &callback));
    ck_assert_int_eq(ritz_operator_describe(A).format, RITZ_FORMAT_CALLBACK);
    check_operator(A, &s.M, 6, seed);

    ritz_dense X = ref_dense(s.M.type, 17, 7, RITZ_COLUMN_MAJOR, 0, 1);
    ritz_dense Y = ref_dense(s.M.type, 23, 7, RITZ_COLUMN_MAJOR, 0, 2);
    ASSERT_OK(ritz_multiply(A, RITZ_PLAIN, ritz_real(1), X, ritz_real(0), Y));
    ck_assert_double_le(ref_residual(&s.M, X, Y), ref_get_rounding_tolerance(s.M.type));
    ck_assert(!s.misled && s.widest == (callback.columns ? 5 : 1));
    ritz_operator_destroy(A);
}

TEST_EACH(hermitian_serves_every_op_and_solves, TYPES)
{
    state s = {ref_grid(variant, 5, 4, 1, 1)};
    ritz_callback callback = make_callback(&s);
    callback.hermitian = true;
    ritz_operator *A = NULL;
    ASSERT_OK(ritz_callback_create(&A, ctx, &callback));
    check_product(A, &s.M, (spmm_case){RITZ_TRANSPOSE, 2});
    check_product(A, &s.M, (spmm_case){RITZ_CONJUGATE_TRANSPOSE, 2});
    check_solve(A, &s.M);
    ritz_operator_destroy(A);
}

/* Jacobi solves a diagonal matrix in one step, if it has the right diagonal. */
TEST(the_diagonal_preconditions)
{
    enum { N = 30 };
    state s = {ref_empty(RITZ_DOUBLE, N, N)};
    double diagonal[N];
    for (int i = 0; i < N; i++)
        ref_add(&s.M, i, i, diagonal[i] = ldexp(1, 2 * (i % 9)));
    ritz_callback callback = make_callback(&s);
    callback.hermitian = true;
    callback.diagonal = diagonal;
    ritz_operator *A = NULL;
    ritz_solver *solver = NULL;
    ASSERT_OK(ritz_callback_create(&A, ctx, &callback));
    ASSERT_OK(
        ritz_solver_create(&solver, A, &(ritz_solver_options){.precond = RITZ_PRECOND_JACOBI}));
    for (int round = 0; round < 2; round++) {
        diagonal[4] = NAN; /* a refusal leaves the old diagonal in place */
        ASSERT_FAILS(ritz_operator_update(A, diagonal), RITZ_BAD_INPUT, "diagonal[4] is NaN");
        ASSERT_FAILS(ritz_operator_update_from(A, ritz_vector(diagonal, 4)), RITZ_BAD_INPUT,
                     "has 4 elements");
        ritz_report report;
        ritz_dense b = ref_vector(RITZ_DOUBLE, N, 1), x = ref_vector(RITZ_DOUBLE, N, 0);
        ASSERT_OK(ritz_solve(solver, b, x, &report));
        ck_assert(report.iterations == 1 && ref_residual(&s.M, x, b) < 1e-8);
        for (int i = 0; i < N; i++)
            s.M.entry[i].value = diagonal[i] = ldexp(1, 2 * (i % 7));
        ASSERT_OK(ritz_operator_update(A, on_device(diagonal, sizeof diagonal)));
    }
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
}

TEST(a_failure_ends_the_call)
{
    state s = {ref_grid(RITZ_DOUBLE, 6, 6, 1, 0), .failing_call = 4};
    ritz_callback callback = make_callback(&s);
    callback.hermitian = true;
    ritz_operator *A = NULL;
    ritz_solver *solver = NULL;
    ASSERT_OK(ritz_callback_create(&A, ctx, &callback));
    ASSERT_FAILS(ritz_solver_create(&solver, A, NULL), RITZ_CALLBACK_FAILURE, "returned 7");
    ck_assert_int_eq(s.calls, 4);
    ASSERT_OK(ritz_solver_create(&solver, A, NULL));
    s.calls = 0;
    ritz_dense b = ref_vector(RITZ_DOUBLE, 36, 1), x = ref_vector(RITZ_DOUBLE, 36, 0);
    ASSERT_FAILS(ritz_solve(solver, b, x, NULL), RITZ_CALLBACK_FAILURE, "returned 7");
    ck_assert_int_eq(s.calls, 4);
    ASSERT_OK(ritz_solve(solver, b, x, NULL));
    ck_assert_double_le(ref_residual(&s.M, x, b), 1e-8);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
}

TEST(a_callback_may_call_ritz)
{
    ref_matrix M = ref_grid(RITZ_DOUBLE, 6, 6, 1, 1);
    ritz_operator *inner = ref_operator(&M, RITZ_WHOLE, (ritz_plan){0}),
                  *A = wrap_in_callback(inner);
    check_solve(A, &M);
    ritz_operator_destroy(A);
    ritz_operator_destroy(inner);

    M = ref_random(RITZ_DOUBLE, 5, 7, 2, 1); /* the callback is square, so its product fails */
    inner = ref_operator(&M, RITZ_WHOLE, (ritz_plan){0});
    A = wrap_in_callback(inner);
    ASSERT_FAILS(ritz_multiply(A, RITZ_PLAIN, ritz_real(1), ref_vector(RITZ_DOUBLE, 5, 1),
                               ritz_real(0), ref_vector(RITZ_DOUBLE, 5, 0)),
                 RITZ_CALLBACK_FAILURE, "after this error: shape mismatch");
    ritz_operator_destroy(A);
    ritz_operator_destroy(inner);
}

static solution solve_as_callback(const ref_matrix *M, ritz_dense b)
{
    ritz_operator *matrix = ref_operator(M, RITZ_WHOLE, (ritz_plan){0});
    ritz_operator *A = wrap_in_callback(matrix);
    ritz_solver *solver = NULL;
    solution s = {.x = ref_vector(M->type, M->rows, 0)};
    s.status = ritz_solver_create(&solver, A, NULL);
    if (!s.status)
        s.status = ritz_solve(solver, b, s.x, &s.report);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
    ritz_operator_destroy(matrix);
    return s;
}

TEST(similar_rows_are_not_scaled)
{
    ref_matrix M = ref_grid(RITZ_DOUBLE, 30, 30, 1, 0);
    ritz_dense b = ref_vector(M.type, M.rows, 1);
    solution expected = must_solve(&M, b, (ritz_solver_options){.precond = RITZ_PRECOND_NONE});
    ck_assert_int_eq(solve_as_callback(&M, b).report.iterations, expected.report.iterations);
}

/* I + v v^T has two eigenvalues, which scaling by its unequal row norms would spread. */
TEST(a_low_rank_term_keeps_its_iteration_count)
{
    enum { N = 60 };
    ref_matrix M = ref_empty(RITZ_DOUBLE, N, N);
    for (int i = 0; i < N; i++)
        for (int j = 0; j < N; j++)
            ref_add(&M, i, j, (i == j) + 1e3 * pow(0.8, i + j));
    solution s = solve_as_callback(&M, ref_vector(M.type, N, 1));
    ASSERT_OK(s.status);
    ck_assert_int_le(s.report.iterations, 3);
}

TEST(the_estimated_scale_preconditions_a_slow_solve)
{
    ref_matrix M = ref_grid(RITZ_DOUBLE, 20, 20, 1, 1);
    for (struct ref_entry *e = M.entry; e < M.entry + M.count; e++)
        e->value *= pow(1.01, (double)(e->row + e->column));
    ritz_dense b = ref_vector(M.type, M.rows, 1);
    solution exact = must_solve(&M, b, (ritz_solver_options){.precond = RITZ_PRECOND_JACOBI});
    solution s = solve_as_callback(&M, b);
    ASSERT_OK(s.status);
    ck_assert_int_eq(s.report.precond, RITZ_PRECOND_JACOBI);
    ck_assert_int_le(s.report.iterations, 64 + 3 * exact.report.iterations / 2);
}

TEST_EACH(an_unsymmetric_callback_is_rejected, TYPES)
{
    ref_matrix M = ref_grid(variant, 6, 6, 1, 1);
    ref_add(&M, 0, 0, 1e20); /* which must not hide the other rows */
    for (int i = 1; i < M.rows; i++)
        ref_add(&M, i, i - 1, 1);
    ASSERT_FAILS(solve_as_callback(&M, ref_vector(M.type, M.rows, 1)).status, RITZ_BAD_INPUT,
                 variant < 2 ? "not symmetric" : "not Hermitian");
}

TEST_EACH(dirichlet_rows_may_keep_their_columns, TYPES)
{
    ref_matrix grid = ref_grid(variant, 9, 8, 1, 1), M = with_identity_rows(&grid);
    solution s = solve_as_callback(&M, consistent_rhs(&M, 3));
    ASSERT_OK(s.status);
    ck_assert_double_le(ref_error(s.x, ref_vector(M.type, M.rows, 3)),
                        is_single(M.type) ? 1e-3 : 1e-7);
}

TEST(bad_callbacks)
{
    state s = {ref_random(RITZ_DOUBLE, 3, 2, 1, 1)};
    ritz_operator *A = NULL;
    ASSERT_FAILS(ritz_callback_create(&A, ctx, NULL), RITZ_BAD_INPUT, "is NULL");
    ASSERT_FAILS(ritz_callback_create(&A, ctx, &(ritz_callback){3, 3}), RITZ_BAD_INPUT,
                 "callback.multiply is NULL");
    ritz_callback callback = make_callback(&s);
    callback.hermitian = true;
    ASSERT_FAILS(ritz_callback_create(&A, ctx, &callback), RITZ_BAD_INPUT, "must be square");
    callback.hermitian = false;
    ASSERT_OK(ritz_callback_create(&A, ctx, &callback));
    ASSERT_FAILS(ritz_multiply(A, RITZ_TRANSPOSE, ritz_real(1), ref_vector(RITZ_DOUBLE, 3, 1),
                               ritz_real(0), ref_vector(RITZ_DOUBLE, 2, 0)),
                 RITZ_BAD_INPUT, "multiply_adjoint");
    ritz_operator_destroy(A);
}
