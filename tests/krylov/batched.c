#include "tests/support/solving.h"

#include "core/view.h"

#include <math.h>

enum { MAX_SYSTEMS = 70 };

typedef struct {
    ref_matrix A[MAX_SYSTEMS];
    ritz_csr pattern;
    ritz_dense values, b, x;
    ritz_outcome outcome[MAX_SYSTEMS];
} batch_fixture;

static void store_values(batch_fixture *f, int k)
{
    ritz_csr csr = ref_csr(&f->A[k], f->pattern.stored);
    ritz_dense values = ritz_view(csr.type, csr.values, f->values.rows, 1, RITZ_COLUMN_MAJOR, 0);
    for (int64_t e = 0; e < values.rows; e++)
        ref_set(f->values, e, k, ref_get(values, e, 0));
}

static batch_fixture *create_grid_batch(ritz_type type, int nx, int ny, int count,
                                        ritz_stored stored, ritz_order order)
{
    batch_fixture *f = allocate_test_memory(1, sizeof *f);
    for (int k = 0; k < count; k++)
        f->A[k] = ref_grid(type, nx, ny, 1, k + 1);
    f->pattern = ref_csr(f->A, stored);
    f->pattern.values = NULL;
    f->values = ref_dense(type, f->pattern.row_start[nx * ny], count, order, 1, 0);
    f->b = ref_dense(type, nx * ny, count, order, 2, 1);
    f->x = ref_dense(type, nx * ny, count, order, 3, 2);
    for (int k = 0; k < count; k++)
        store_values(f, k);
    return f;
}

static ritz_status solve_batch(batch_fixture *f, ritz_batch_options options)
{
    ritz_batch *batch;
    ritz_status status = ritz_batch_create(&batch, ctx, &f->pattern, &options);
    if (!status)
        status = ritz_batch_solve(batch, f->values, f->b, f->x, f->outcome);
    ritz_batch_destroy(batch);
    return status;
}

static double compute_residual(const batch_fixture *f, int k)
{
    return ref_residual(&f->A[k], rz_get_column(f->x, k), rz_get_column(f->b, k));
}

static void assert_solved(const batch_fixture *f, int k)
{
    bool single = is_single(f->x.type);
    ck_assert_int_eq(f->outcome[k].reason, RITZ_REASON_CONVERGED);
    ck_assert_double_le(compute_residual(f, k), single ? 1.05e-4 : 1.001e-8);
    ck_assert_double_eq_tol(f->outcome[k].residual, compute_residual(f, k), single ? 1e-5 : 1e-11);
}

static void scale_system(batch_fixture *f, int k, double matrix_factor, double b_factor)
{
    scale_matrix_by(&f->A[k], matrix_factor);
    store_values(f, k);
    for (int64_t i = 0; i < f->b.rows; i++)
        ref_set(f->b, i, k, b_factor * ref_get(f->b, i, k));
}

static const struct {
    const char *name;
    ritz_type type;
    ritz_stored stored;
    ritz_order order;
    int grid_height, system_count;
} batch_cases[] = {
    {"double, full", RITZ_DOUBLE, RITZ_WHOLE, RITZ_COLUMN_MAJOR, 3, MAX_SYSTEMS},
    {"float, full", RITZ_FLOAT, RITZ_WHOLE, RITZ_ROW_MAJOR, 4, 5},
    {"complex double, full", RITZ_COMPLEX_DOUBLE, RITZ_WHOLE, RITZ_COLUMN_MAJOR, 5, 5},
    {"complex float, full", RITZ_COMPLEX_FLOAT, RITZ_WHOLE, RITZ_COLUMN_MAJOR, 6, 5},
    {"double, upper", RITZ_DOUBLE, RITZ_UPPER, RITZ_ROW_MAJOR, 7, 5},
    {"float, upper", RITZ_FLOAT, RITZ_UPPER, RITZ_COLUMN_MAJOR, 8, 5},
    {"complex double, upper", RITZ_COMPLEX_DOUBLE, RITZ_UPPER, RITZ_COLUMN_MAJOR, 9, 5},
    {"complex float, upper", RITZ_COMPLEX_FLOAT, RITZ_UPPER, RITZ_ROW_MAJOR, 10, 5},
    {"double, lower", RITZ_DOUBLE, RITZ_LOWER, RITZ_COLUMN_MAJOR, 11, 5},
    {"float, lower", RITZ_FLOAT, RITZ_LOWER, RITZ_COLUMN_MAJOR, 12, 5},
    {"complex double, lower", RITZ_COMPLEX_DOUBLE, RITZ_LOWER, RITZ_ROW_MAJOR, 13, 5},
    {"complex float, lower", RITZ_COMPLEX_FLOAT, RITZ_LOWER, RITZ_COLUMN_MAJOR, 14, 5},
};

TEST_CASES(batches_of_every_type_and_triangle_are_solved, batch_cases)
{
    int count = test_case->system_count;
    batch_fixture *f = create_grid_batch(test_case->type, 11, test_case->grid_height, count,
                                         test_case->stored, test_case->order);
    ASSERT_OK(solve_batch(f, (ritz_batch_options){0}));
    for (int k = 0; k < count; k++)
        assert_solved(f, k);
}

TEST(a_system_too_large_for_shared_memory_is_solved)
{
    batch_fixture *f = create_grid_batch(RITZ_DOUBLE, 3, 400, 3, RITZ_WHOLE, RITZ_COLUMN_MAJOR);
    ASSERT_OK(solve_batch(f, (ritz_batch_options){0}));
    for (int k = 0; k < 3; k++)
        assert_solved(f, k);
}

TEST(a_pattern_may_be_unsorted_and_repeat_entries)
{
    int64_t start[] = {1, 4, 6}, column[] = {2, 1, 1, 2, 1};
    double values[] = {1, 1, 3, 3, 1, 0, 1, 1, 4, 0}, b[] = {6, 7, 2, 8}, x[4];
    batch_fixture f = {.pattern = {2, 2, .row_start64 = start, .column64 = column, .base = 1},
                       ritz_matrix(values, 5, 2, RITZ_COLUMN_MAJOR, 0),
                       ritz_matrix(b, 2, 2, RITZ_COLUMN_MAJOR, 0),
                       ritz_matrix(x, 2, 2, RITZ_COLUMN_MAJOR, 0)};
    ASSERT_OK(solve_batch(&f, (ritz_batch_options){0}));
    for (int i = 0; i < 4; i++)
        ck_assert_double_eq_tol(x[i], 1 + i % 2, 1e-12);
}

static const struct {
    const char *name;
    ritz_type type;
    bool has_guess;
} scale_cases[] = {
    {"double", RITZ_DOUBLE, false},
    {"float, guess", RITZ_FLOAT, true},
    {"complex double, guess", RITZ_COMPLEX_DOUBLE, true},
    {"complex float", RITZ_COMPLEX_FLOAT, false},
};

TEST_CASES(each_system_has_its_own_scale, scale_cases)
{
    double huge = is_single(test_case->type) ? 0x1p100 : 0x1p960;
    double scales[][2] = {{huge, huge}, {1 / huge, 1 / huge}, {1, huge}, {huge, 1}, {1 / huge, 1},
                          {-1, 1},      {1, 1 / huge},        {1, 0}};
    batch_fixture *f = create_grid_batch(test_case->type, 6, 5, 8, RITZ_WHOLE, RITZ_COLUMN_MAJOR);
    for (int k = 0; k < 8; k++)
        scale_system(f, k, scales[k][0], scales[k][1]);
    ASSERT_OK(solve_batch(f, (ritz_batch_options){.guess = test_case->has_guess}));
    for (int k = 0; k < 8; k++)
        assert_solved(f, k);
    ck_assert_double_eq(ref_norm(rz_get_column(f->x, 7)), 0);
}

TEST(penalty_rows_do_not_hide_the_others)
{
    batch_fixture *f = create_grid_batch(RITZ_DOUBLE, 8, 8, 1, RITZ_WHOLE, RITZ_COLUMN_MAJOR);
    for (int i = 0; i < 8; i++)
        ref_add(f->A, i, i, 1e30);
    store_values(f, 0);
    ritz_dense exact = ref_vector(RITZ_DOUBLE, 64, 5);
    f->b = product_of(f->A, exact);
    ASSERT_OK(solve_batch(f, (ritz_batch_options){0}));
    ck_assert_double_le(ref_error(f->x, exact), 1e-6);
}

TEST(each_system_has_its_own_reason)
{
    batch_fixture *f = create_grid_batch(RITZ_DOUBLE, 9, 8, 3, RITZ_WHOLE, RITZ_COLUMN_MAJOR);
    f->A[1] = shifted_grid(RITZ_DOUBLE);
    store_values(f, 1);
    ASSERT_FAILS(solve_batch(f, (ritz_batch_options){0}), RITZ_NOT_CONVERGED,
                 "1 of 3 systems did not converge; the first is system 1: indefinite");
    assert_solved(f, 0);
    assert_solved(f, 2);
    ck_assert_double_eq_tol(f->outcome[1].residual, compute_residual(f, 1), 1e-10);

    ASSERT_FAILS(solve_batch(f, (ritz_batch_options){.max_iterations = 4}), RITZ_NOT_CONVERGED,
                 "step limit");
    ck_assert_int_eq(f->outcome[0].iterations, 4);
    ck_assert_double_eq_tol(f->outcome[0].residual, compute_residual(f, 0), 1e-10);
    ASSERT_FAILS(solve_batch(f, (ritz_batch_options){1e-30}), RITZ_NOT_CONVERGED, "stagnated");
    ck_assert_double_le(compute_residual(f, 0), 1e-14);
}

TEST(a_batch_starts_from_its_guesses)
{
    batch_fixture *f = create_grid_batch(RITZ_DOUBLE, 6, 5, 2, RITZ_WHOLE, RITZ_COLUMN_MAJOR);
    ASSERT_OK(solve_batch(f, (ritz_batch_options){0}));
    ref_set(f->x, 0, 1, 7);
    ASSERT_OK(solve_batch(f, (ritz_batch_options){.guess = true}));
    ck_assert_int_eq(f->outcome[0].iterations, 0);
    assert_solved(f, 1);
}

TEST(bad_batches_are_rejected)
{
    ritz_batch_options defaults = {0};
    batch_fixture *f = create_grid_batch(RITZ_DOUBLE, 4, 3, 3, RITZ_WHOLE, RITZ_COLUMN_MAJOR);
    ref_set(f->x, 2, 2, NAN);
    ASSERT_FAILS(solve_batch(f, (ritz_batch_options){.guess = true}), RITZ_BAD_INPUT,
                 "guess of system 2 is NaN or infinite at row 2");
    ref_set(f->b, 5, 2, INFINITY);
    ASSERT_FAILS(solve_batch(f, defaults), RITZ_BAD_INPUT,
                 "b of system 2 is NaN or infinite at row 5");
    ref_set(f->values, 1, 1, 9);
    ASSERT_FAILS(solve_batch(f, defaults), RITZ_BAD_INPUT, "system 1 is not symmetric: A(0,1)");
    ref_set(f->values, 3, 0, NAN);
    ASSERT_FAILS(solve_batch(f, defaults), RITZ_BAD_INPUT, "A(1,0) of system 0 is NaN");
    f->x = f->b;
    ASSERT_FAILS(solve_batch(f, defaults), RITZ_BAD_INPUT, "overlaps");
    f->values.rows--;
    ASSERT_FAILS(solve_batch(f, defaults), RITZ_BAD_INPUT, "shape mismatch");
    f->pattern.cols++;
    ASSERT_FAILS(solve_batch(f, defaults), RITZ_BAD_INPUT, "square");
    f->pattern.rows = f->pattern.cols = RITZ_BATCH_MAX_ROWS + 1;
    ASSERT_FAILS(solve_batch(f, defaults), RITZ_BAD_INPUT, "up to 2048 rows");
}

TEST(a_batch_survives_failed_allocations_and_then_needs_none)
{
    batch_fixture *f = create_grid_batch(RITZ_DOUBLE, 4, 3, 3, RITZ_UPPER, RITZ_COLUMN_MAJOR);
    for (int64_t failing_allocation = 1; !ctx->allocations_until_failure; failing_allocation++) {
        ctx->allocations_until_failure = failing_allocation;
        ritz_status status = solve_batch(f, (ritz_batch_options){0});
        ck_assert_int_eq(status, ctx->allocations_until_failure ? RITZ_OK : RITZ_OUT_OF_MEMORY);
    }
    ctx->allocations_until_failure = 0;
    ritz_batch *batch;
    ASSERT_OK(ritz_batch_create(&batch, ctx, &f->pattern, NULL));
    ritz_dense x = ref_on_device(f->x), values = ref_on_device(f->values);
    for (int call = 0; call < 2; call++) {
        ctx->allocations_until_failure = call;
        ASSERT_OK(ritz_batch_solve(batch, values, f->b, x, NULL));
    }
    ctx->allocations_until_failure = 0;
    ritz_batch_destroy(batch);
    ck_assert_double_eq(ref_error(ref_on_host(x), f->x), 0);
}

/* The CPU needs more than one launch for so many values. */
TEST(every_system_of_a_large_batch_is_solved)
{
    enum { SYSTEM_COUNT = 600, ROW_COUNT = RITZ_BATCH_MAX_ROWS };
    ref_matrix A = ref_empty(RITZ_FLOAT, ROW_COUNT, ROW_COUNT);
    for (int i = 0; i < ROW_COUNT; i++)
        ref_add(&A, i, i, 1);
    batch_fixture f = {.pattern = ref_csr(&A, RITZ_WHOLE)};
    f.values = ref_dense(A.type, ROW_COUNT, SYSTEM_COUNT, RITZ_COLUMN_MAJOR, 0, 0);
    f.b = ref_dense(A.type, ROW_COUNT, SYSTEM_COUNT, RITZ_ROW_MAJOR, 0, 1);
    f.x = ref_dense(A.type, ROW_COUNT, SYSTEM_COUNT, RITZ_COLUMN_MAJOR, 0, 0);
    for (int k = 0; k < SYSTEM_COUNT; k++)
        for (int i = 0; i < ROW_COUNT; i++)
            ref_set(f.values, i, k, k + 1);
    ritz_batch *batch = NULL;
    ASSERT_OK(ritz_batch_create(&batch, ctx, &f.pattern, NULL));
    ASSERT_OK(ritz_batch_solve(batch, f.values, f.b, f.x, NULL));
    ritz_batch_destroy(batch);
    for (int k = 0; k < SYSTEM_COUNT; k++)
        ck_assert_double_le(cabs((k + 1) * ref_get(f.x, 7, k) - ref_get(f.b, 7, k)), 1e-5);
}
