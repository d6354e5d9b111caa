/* One solver, used again and again. */
#include "tests/support/solving.h"

#include "core/context.h"

#include <math.h>

typedef struct {
    ref_matrix A;
    ritz_operator *op;
    ritz_solver *solver;
    ritz_dense x;
} solver_fixture;

static solver_fixture create_fixture(ref_matrix A, ritz_solver_options options)
{
    solver_fixture s = {A, ref_operator(&A, RITZ_WHOLE, (ritz_plan){.updatable = true}),
                        .x = ref_vector(A.type, A.rows, 0)};
    ASSERT_OK(ritz_solver_create(&s.solver, s.op, &options));
    return s;
}

static void destroy_fixture(solver_fixture *s)
{
    ritz_solver_destroy(s->solver);
    ritz_operator_destroy(s->op);
}

static int64_t count_iterations(solver_fixture *s, ritz_dense b)
{
    ritz_report report;
    ASSERT_OK(ritz_solve(s->solver, b, s->x, &report));
    ck_assert_double_le(ref_residual(&s->A, s->x, b), is_single(b.type) ? 1.05e-4 : 1.001e-8);
    return report.iterations;
}

/* Backward Euler, (K + I / dt) u = u_before / dt + f, with a source that oscillates. */
static int64_t count_heat_iterations(ritz_solver_options options)
{
    enum { SIDE = 24 };
    double dt = 2;
    ref_matrix A = ref_grid(RITZ_DOUBLE, SIDE, SIDE, 1, 1);
    for (int64_t i = 0; i < A.rows; i++)
        ref_add(&A, i, i, 1 / dt);
    solver_fixture s = create_fixture(A, options);
    ritz_dense b = ref_vector(A.type, A.rows, 0);
    int64_t iteration_count = 0;
    for (int step = 0; step < 50; step++) {
        for (int i = 0; i < A.rows; i++) {
            double source = exp(-pow(hypot(i % SIDE - 8, floor(1.0 * i / SIDE) - 10), 2) / 20);
            ref_set(b, i, 0, ref_get(s.x, i, 0) / dt + (1 + sin(step / 8.0) / 2) * source);
        }
        iteration_count += count_iterations(&s, b);
    }
    destroy_fixture(&s);
    return iteration_count;
}

TEST(the_projection_halves_the_iterations_of_the_heat_equation)
{
    int64_t from_last = count_heat_iterations((ritz_solver_options){.guess = true});
    ck_assert_int_le(2 * count_heat_iterations((ritz_solver_options){.window = 8}), from_last);
}

static ritz_dense combine_vectors(ritz_dense a, ref_number weight, ritz_dense b)
{
    ritz_dense sum = ref_vector(a.type, a.rows, 0);
    for (int64_t i = 0; i < a.rows; i++)
        ref_set(sum, i, 0, ref_get(a, i, 0) + weight * ref_get(b, i, 0));
    return sum;
}

static const struct {
    const char *name;
    bool has_dirichlet_rows, is_scaled, has_guess;
} projection_cases[] = {
    {"plain", .is_scaled = false},
    {"Dirichlet rows", .has_dirichlet_rows = true},
    {"extreme scale", .is_scaled = true},
    {"initial guess", .has_guess = true},
};

/* A few iterations may be needed, as the earlier solutions only just met the tolerance. */
TEST_CASES(the_projection_spans_the_last_solutions_and_no_others, projection_cases)
{
    for (ritz_type type = RITZ_DOUBLE; type <= RITZ_COMPLEX_FLOAT; type++) {
        ref_matrix A = ref_grid(type, 14, 13, 1, 1);
        double huge = is_single(A.type) ? 0x1p80 : 0x1p900;
        if (test_case->has_dirichlet_rows)
            A = with_identity_rows(&A);
        if (test_case->is_scaled)
            scale_matrix_by(&A, type == RITZ_FLOAT ? 1 / huge : -huge);
        solver_fixture s =
            create_fixture(A, (ritz_solver_options){.window = 3, .guess = test_case->has_guess});
        ritz_dense b[5], zero = ref_vector(A.type, A.rows, 0);
        int64_t cold_iterations = 0;
        for (int k = 0; k < 5; k++) {
            b[k] = ref_vector(A.type, A.rows, k + 1);
            cold_iterations = count_iterations(&s, b[k]);
            ck_assert_int_eq(count_iterations(&s, zero), 0);
        }
        ref_number weight = type >= RITZ_COMPLEX_DOUBLE ? 0.5 * I : -0.5;
        ck_assert_int_le(count_iterations(&s, combine_vectors(b[2], weight, b[4])),
                         cold_iterations / 4);
        ck_assert_int_le(count_iterations(&s, b[4]), cold_iterations / 4);
        ck_assert_int_ge(count_iterations(&s, b[1]), cold_iterations * 3 / 4);
        destroy_fixture(&s);
    }
}

TEST(the_projection_handles_new_values_and_repeated_solutions)
{
    solver_fixture s =
        create_fixture(ref_grid(RITZ_DOUBLE, 14, 13, 1, 1), (ritz_solver_options){.window = 4});
    ritz_dense b = ref_vector(RITZ_DOUBLE, s.A.rows, 1), c = ref_vector(RITZ_DOUBLE, s.A.rows, 2);
    int64_t cold_iterations = count_iterations(&s, c);
    count_iterations(&s, b);
    for (int k = 0; k < 9; k++)
        ck_assert_int_le(count_iterations(&s, b), 1);
    count_iterations(&s, c);
    scale_matrix_by(&s.A, 0x1p600);
    ASSERT_OK(ritz_operator_update(s.op, ref_csr(&s.A, RITZ_WHOLE).values));
    ck_assert_int_le(count_iterations(&s, combine_vectors(b, 1, c)), cold_iterations / 4);
    s.A = ref_grid(RITZ_DOUBLE, 14, 13, 1, 2);
    ASSERT_OK(ritz_operator_update(s.op, ref_csr(&s.A, RITZ_WHOLE).values));
    ck_assert_int_le(count_iterations(&s, b), 2 * cold_iterations);
    ck_assert_int_le(count_iterations(&s, b), 1);
    destroy_fixture(&s);
}

TEST_EACH(the_projection_is_safe_for_singular_and_indefinite_matrices, 2)
{
    ref_matrix A = variant ? shifted_grid(RITZ_DOUBLE) : ref_empty(RITZ_DOUBLE, 72, 72);
    if (!variant)
        add_free_grid(&A, 0, 9, 8, 1, 1);
    solver_fixture s = create_fixture(A, (ritz_solver_options){.window = 4});
    for (int k = 0; k < 12; k++) {
        count_iterations(&s, consistent_rhs(&A, 1 + k % 3));
        ck_assert_double_le(ref_norm(s.x), 20);
    }
    destroy_fixture(&s);
}

TEST(the_projection_validates_its_size_and_survives_failed_allocations)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 4, 3, 1, 1);
    ritz_dense b = ref_vector(A.type, A.rows, 1);
    ASSERT_FAILS(solve_once(&A, b, (ritz_solver_options){.window = 33}).status, RITZ_BAD_INPUT,
                 "from 0 to 32");
    ASSERT_OK(solve_despite_failures(&A, b, (ritz_solver_options){.window = 2}).status);
}

static const struct {
    const char *name;
    ritz_solver_options options;
    bool has_null_space;
} option_cases[] = {
    {"automatic", {.precond = RITZ_PRECOND_AUTO}},
    {"unpreconditioned", {.precond = RITZ_PRECOND_NONE}},
    {"Jacobi", {.precond = RITZ_PRECOND_JACOBI}},
    {"block Jacobi", {.precond = RITZ_PRECOND_BLOCK_JACOBI}},
    {"Chebyshev", {.precond = RITZ_PRECOND_CHEBYSHEV}},
    {"IC(0)", {.precond = RITZ_PRECOND_IC0}},
    {"FSAI", {.precond = RITZ_PRECOND_FSAI}},
    {"AMG", {.precond = RITZ_PRECOND_AMG}},
    {"guess projection", {.window = 3}},
    {"MINRES", {.method = RITZ_METHOD_MINRES}},
    {"null space", .has_null_space = true},
};

TEST_CASES(later_solves_allocate_nothing, option_cases)
{
    ref_matrix A = ref_empty(RITZ_DOUBLE, 168, 168);
    add_free_grid(&A, 0, 14, 12, 1, 1);
    ritz_solver_options options = test_case->options;
    if (test_case->has_null_space) {
        options.null_space = ref_vector(A.type, A.rows, 0);
        for (int64_t i = 0; i < A.rows; i++)
            ref_set(options.null_space, i, 0, 1);
    } else {
        ref_add(&A, 0, 0, 1);
    }
    solver_fixture s = create_fixture(A, options);
    ritz_dense x = ref_dense(A.type, A.rows, 3, RITZ_COLUMN_MAJOR, 0, 0);
    for (int call = 0; call < 4; call++) {
        ritz_dense b = ref_dense(A.type, A.rows, 3, RITZ_ROW_MAJOR, 0, call + 1);
        if (call == 2) /* with a column fewer to solve */
            for (int64_t i = 0; i < A.rows; i++)
                ref_set(b, i, 1, 0);
        ctx->allocations_until_failure = call > (options.precond == RITZ_PRECOND_AUTO);
        ASSERT_OK(ritz_solve(s.solver, b, x, NULL));
        ck_assert_int_eq(ctx->allocations_until_failure,
                         call > (options.precond == RITZ_PRECOND_AUTO));
    }
    ctx->allocations_until_failure = 0;
    destroy_fixture(&s);
}
