/* AMG without hints: nodes in any row order, and hierarchies that improve themselves. */
#include "tests/support/solving.h"

#include "core/context.h"

#include <math.h>

static ritz_report solve_with_amg(const ref_matrix *A, const char *parameters)
{
    ritz_solver_options options = {.precond = RITZ_PRECOND_AMG, .parameters = parameters};
    return must_solve(A, consistent_rhs(A, 1), options).report;
}

/* Row and column i become new_indices[i], or are removed if that is negative. */
static ref_matrix renumber(const ref_matrix *A, const int64_t *new_indices, int64_t row_count)
{
    ref_matrix B = ref_empty(A->type, row_count, row_count);
    for (const struct ref_entry *a = A->entry; a < A->entry + A->count; a++)
        if (new_indices[a->row] >= 0 && new_indices[a->column] >= 0)
            ref_add(&B, new_indices[a->row], new_indices[a->column], a->value);
    return B;
}

typedef enum { BY_COMPONENT, SHUFFLED_NODES, ROLLER_SUPPORTS } row_order;

static ref_matrix reorder(const ref_matrix *A, row_order order)
{
    int64_t n = A->rows, node_count = n / 3, row_count = 0;
    int64_t *new_indices = allocate_test_memory(n, sizeof *new_indices);
    int64_t *nodes = allocate_test_memory(node_count, sizeof *nodes);
    uint64_t seed = 1;
    for (int64_t node = 0; node < node_count; node++) {
        int64_t other = order == SHUFFLED_NODES ? ref_random_index(&seed, node + 1) : node;
        nodes[node] = nodes[other];
        nodes[other] = node;
    }
    for (int64_t i = 0; i < n; i++) {
        bool is_removed = order == ROLLER_SUPPORTS && i % 41 == 0 && i < n / 2;
        new_indices[i] = is_removed                 ? -1
                         : order == ROLLER_SUPPORTS ? row_count
                                                    : i % 3 * node_count + nodes[i / 3];
        row_count += !is_removed;
    }
    return renumber(A, new_indices, row_count);
}

/* Elasticity in a basis where constants are not null vectors: each row has its own sign and unit.
 */
static ref_matrix create_rescaled_elasticity(ritz_type type, int size)
{
    ref_matrix A = create_standard_matrix("elasticity", size, NULL),
               B = ref_empty(type, A.rows, A.rows);
    ritz_dense units = ref_vector(type, A.rows, 0);
    bool is_complex = type == RITZ_COMPLEX_DOUBLE || type == RITZ_COMPLEX_FLOAT;
    uint64_t seed = 1;
    for (int64_t i = 0; i < A.rows; i++) {
        ref_number phase =
            (ref_number[]){1, -1, I, -I}[ref_random_index(&seed, is_complex ? 4 : 2)];
        ref_set(units, i, 0, phase * exp2((double)ref_random_index(&seed, 3)));
    }
    for (const struct ref_entry *a = A.entry; a < A.entry + A.count; a++)
        ref_add(&B, a->row, a->column,
                conj(ref_get(units, a->row, 0)) * (float)creal(a->value) *
                    ref_get(units, a->column, 0));
    return B;
}

static const struct {
    const char *name;
    row_order order;
} order_cases[] = {{"by component", BY_COMPONENT},
                   {"by component, with shuffled nodes", SHUFFLED_NODES},
                   {"single components removed", ROLLER_SUPPORTS}};

TEST_CASES(nodes_are_found_in_any_row_order, order_cases)
{
    ref_matrix A = create_standard_matrix("elasticity", 7, NULL), B = reorder(&A, test_case->order);
    ritz_report expected = solve_with_amg(&A, NULL), report = solve_with_amg(&B, NULL);
    ck_assert_double_eq_tol((double)report.level_rows[0], (double)A.rows, 0.005 * (double)A.rows);
    ck_assert_int_le(report.iterations, 13 * expected.iterations / 10);
}

TEST(test_vectors_are_as_good_as_coordinates)
{
    ritz_solver_options options = {.precond = RITZ_PRECOND_AMG,
                                   .parameters = "amg.initial_improvements=1"};
    ref_matrix A = create_standard_matrix("elasticity", 7, &options.coordinates);
    int64_t expected = must_solve(&A, consistent_rhs(&A, 1), options).report.iterations;
    ck_assert_int_le(solve_with_amg(&A, "amg.initial_improvements=2").iterations, expected + 3);
}

TEST_EACH(test_vectors_find_the_near_null_space_in_any_basis, 4)
{
    ref_matrix A = create_rescaled_elasticity(variant, 6);
    ck_assert_int_le(4 * solve_with_amg(&A, "amg.initial_improvements=2").iterations,
                     solve_with_amg(&A, "amg.max_improvements=0").iterations);
}

TEST(a_fast_hierarchy_is_not_improved)
{
    ref_matrix A = create_standard_matrix("elasticity", 7, NULL);
    ritz_report report = solve_with_amg(&A, NULL),
                fixed = solve_with_amg(&A, "amg.max_improvements=0");
    ck_assert_int_gt(fixed.iterations, 32);
    ck_assert_int_eq(report.iterations, fixed.iterations);
    ck_assert_int_eq(report.level_rows[1], fixed.level_rows[1]);
}

static const char LOW_THRESHOLD[] = "amg.improvement_threshold=40";

static const struct {
    const char *name;
    int column_count;
    bool is_updated;
} reuse_cases[] = {{"one column", 1}, {"several columns", 3}, {"new values", 1, true}};

TEST_CASES(a_slow_hierarchy_improves_during_a_solve, reuse_cases)
{
    ref_matrix M = create_rescaled_elasticity(RITZ_DOUBLE, 6);
    ritz_report fixed = solve_with_amg(&M, "amg.max_improvements=0"), report;
    ritz_operator *A = ref_operator(&M, RITZ_WHOLE, (ritz_plan){.updatable = true});
    ritz_dense B = ref_dense(M.type, M.rows, test_case->column_count, RITZ_COLUMN_MAJOR, 0, 1);
    ritz_dense X = ref_dense(M.type, M.rows, B.cols, RITZ_COLUMN_MAJOR, 0, 0);
    ritz_solver *solver = NULL;
    ASSERT_OK(ritz_solver_create(
        &solver, A,
        &(ritz_solver_options){.precond = RITZ_PRECOND_AMG, .parameters = LOW_THRESHOLD}));
    ASSERT_OK(ritz_solve(solver, B, X, &report));
    ck_assert_double_le(ref_residual(&M, X, B), 1e-8);
    ck_assert_int_eq(report.level_rows[1], 2 * fixed.level_rows[1]);
    ck_assert_ptr_nonnull(strstr(report.why, "improved hierarchy"));
    if (test_case->is_updated) {
        scale_matrix_by(&M, 4);
        ASSERT_OK(ritz_operator_update(A, ref_csr(&M, RITZ_WHOLE).values));
    }
    ASSERT_OK(ritz_solve(solver, B, X, &report));
    ck_assert_double_le(ref_residual(&M, X, B), 1e-8);
    ck_assert_int_lt((test_case->is_updated ? 1 : 3) * report.iterations, fixed.iterations);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(A);
}

/* AMG is tried at the first check, and seems so expensive that each trial fails. */
#define FAILING_TRIALS                                                                   \
    "auto.min_trial_rows=1 auto.block_trial_spent_ratio=0 auto.trial_remaining_ratio=0 " \
    "auto.trial_iterations=8 machine.amg_cycle_passes=1e6 amg.max_improvements=0 "

TEST(a_block_matrix_gets_a_second_trial)
{
    ref_matrix A = create_rescaled_elasticity(RITZ_DOUBLE, 6);
    ritz_dense b = consistent_rhs(&A, 1);
    ritz_solver_options once = {.parameters = FAILING_TRIALS "auto.trial_spent_ratio=1e9"};
    ritz_solver_options twice = {.parameters = FAILING_TRIALS "auto.trial_spent_ratio=0"};
    ritz_report first = must_solve(&A, b, once).report, second = must_solve(&A, b, twice).report;
    ck_assert_ptr_nonnull(strstr(first.why, "jacobi again"));
    ck_assert_ptr_nonnull(strstr(second.why, "jacobi again"));
    ck_assert_int_ne(first.iterations, second.iterations);
}

TEST(improved_solves_are_bitwise_reproducible)
{
    ref_matrix A = create_rescaled_elasticity(RITZ_DOUBLE, 5), B = reorder(&A, SHUFFLED_NODES);
    ritz_dense b = ref_vector(B.type, B.rows, 1);
    ritz_solver_options options = {.precond = RITZ_PRECOND_AMG, .parameters = LOW_THRESHOLD};
    ck_assert_mem_eq(must_solve(&B, b, options).x.data, must_solve(&B, b, options).x.data,
                     B.rows * sizeof(double));
}

TEST(an_improvement_that_does_not_fit_is_undone)
{
    ref_matrix A = create_rescaled_elasticity(RITZ_DOUBLE, 6);
    ASSERT_OK(ritz_context_trim(ctx));
    ritz_report fixed = solve_with_amg(&A, "amg.max_improvements=0");
    ctx->memory_limit = ritz_context_describe(ctx).peak_bytes + 4 * A.rows * sizeof(double);
    ritz_report report = solve_with_amg(&A, LOW_THRESHOLD);
    ck_assert_ptr_nonnull(strstr(report.why, "did not fit"));
    ck_assert_int_eq(report.level_rows[1], fixed.level_rows[1]);
}

TEST(an_improvement_survives_each_failed_allocation)
{
    ref_matrix A = create_standard_matrix("elasticity", 3, NULL), B = reorder(&A, BY_COMPONENT);
    ritz_solver_options options = {
        .precond = RITZ_PRECOND_AMG,
        .parameters = "amg.initial_improvements=1 amg.coarse_size=60 amg.test_iterations=2"};
    ck_assert_double_le(solve_despite_failures(&B, consistent_rhs(&B, 1), options).residual, 1e-8);
}

static const struct {
    const char *name;
    int side;
    bool is_rescaled;
} singular_cases[] = {
    {"only a coarse solver", 5}, {"constant null vector", 40}, {"unknown null vector", 40, true}};

TEST_CASES(singular_scalar_problems_improve, singular_cases)
{
    int side = test_case->side;
    ref_matrix A = ref_empty(RITZ_DOUBLE, side * side, side * side);
    add_free_grid(&A, 0, side, side, 1, 1);
    for (struct ref_entry *a = A.entry; test_case->is_rescaled && a < A.entry + A.count; a++)
        a->value *= exp2((double)(a->row % 3 + a->column % 3));
    ck_assert_int_le(solve_with_amg(&A, "amg.initial_improvements=3").iterations, 20);
}
