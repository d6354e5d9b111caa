/* Preconditioners as public operators. */
#include "tests/support/solving.h"

#include "core/context.h"

#include <math.h>
#include <stdlib.h>

static const struct {
    const char *name;
    ritz_precond precond;
    ritz_type type;
    const char *parameters;
    double linearity; /* the relative error of M (a u + v) = a M u + M v */
} cases[] = {
    {"auto", RITZ_PRECOND_AUTO, RITZ_DOUBLE, NULL, 1e-13},
    {"none", RITZ_PRECOND_NONE, RITZ_DOUBLE, NULL, 1e-13},
    {"jacobi", RITZ_PRECOND_JACOBI, RITZ_COMPLEX_DOUBLE, NULL, 1e-13},
    {"block Jacobi", RITZ_PRECOND_BLOCK_JACOBI, RITZ_DOUBLE, NULL, 1e-13},
    {"Chebyshev", RITZ_PRECOND_CHEBYSHEV, RITZ_DOUBLE, NULL, 1e-13},
    {"IC(0)", RITZ_PRECOND_IC0, RITZ_DOUBLE, NULL, 1e-13},
    {"FSAI", RITZ_PRECOND_FSAI, RITZ_COMPLEX_DOUBLE, NULL, 1e-13},
    {"complex AMG", RITZ_PRECOND_AMG, RITZ_COMPLEX_DOUBLE, NULL, 1e-13},
    {"AMG with FSAI", RITZ_PRECOND_AMG, RITZ_DOUBLE, "amg.smoother=fsai", 1e-13},
    {"single-precision AMG", RITZ_PRECOND_AMG, RITZ_DOUBLE, "precond.precision=single", 1e-5},
    {"single-precision FSAI", RITZ_PRECOND_FSAI, RITZ_DOUBLE, "precond.precision=single", 1e-5},
    {"AMG of floats", RITZ_PRECOND_AMG, RITZ_FLOAT, NULL, 1e-5},
    {"AMG of complex floats", RITZ_PRECOND_AMG, RITZ_COMPLEX_FLOAT, NULL, 1e-5},
};

typedef struct {
    ref_matrix matrix;
    ritz_operator *A, *M;
} fixture;

static fixture create_fixture(const __typeof__(*cases) *test_case, int64_t column_count)
{
    fixture f = {.matrix = ref_grid(test_case->type, 11, 10, 9, 1)};
    f.A = ref_operator(&f.matrix, RITZ_WHOLE, (ritz_plan){.updatable = true});
    ritz_preconditioner_options options = {.precond = test_case->precond,
                                           .parameters = test_case->parameters,
                                           .columns = column_count};
    ASSERT_OK(ritz_preconditioner_create(&f.M, f.A, &options));
    return f;
}

static void destroy_fixture(fixture *f)
{
    ritz_operator_destroy(f->M);
    ritz_operator_destroy(f->A);
}

static ritz_dense apply(ritz_operator *M, ritz_op op, ritz_dense r)
{
    ritz_dense z = ref_dense(r.type, r.rows, r.cols, r.order, 1, 0);
    ASSERT_OK(ritz_multiply(M, op, ritz_real(1), r, ritz_real(0), z));
    return z;
}

/* a u + b v */
static ritz_dense combine(double a, ritz_dense u, double b, ritz_dense v)
{
    ritz_dense sum = ref_vector(u.type, u.rows, 0);
    for (int64_t i = 0; i < u.rows; i++)
        ref_set(sum, i, 0, a * ref_get(u, i, 0) + b * ref_get(v, i, 0));
    return sum;
}

static ritz_dense conjugate_vector(ritz_dense u)
{
    ritz_dense result = ref_vector(u.type, u.rows, 0);
    for (int64_t i = 0; i < u.rows; i++)
        ref_set(result, i, 0, conj(ref_get(u, i, 0)));
    return result;
}

TEST_CASES(it_is_a_linear_map_at_any_scale, cases)
{
    fixture f = create_fixture(test_case, 0);
    ritz_dense u = ref_vector(test_case->type, f.matrix.rows, 1), v = ref_vector(u.type, u.rows, 2);
    ritz_dense expected = combine(0.3, apply(f.M, RITZ_PLAIN, u), 1, apply(f.M, RITZ_PLAIN, v));
    double extreme = is_single(u.type) ? 1e30 : 1e250;
    const double scales[] = {1, extreme, 1 / extreme};
    for (int k = 0; k < RZ_COUNT(scales); k++) {
        ritz_dense z = apply(f.M, RITZ_PLAIN, combine(0.3 * scales[k], u, scales[k], v));
        ck_assert_double_le(ref_error(combine(1 / scales[k], z, 0, z), expected),
                            test_case->linearity);
    }
    ck_assert_double_eq(ref_norm(apply(f.M, RITZ_PLAIN, ref_vector(u.type, u.rows, 0))), 0);
    ck_assert_double_le(ref_error(conjugate_vector(apply(f.M, RITZ_TRANSPOSE, conjugate_vector(u))),
                                  apply(f.M, RITZ_PLAIN, u)),
                        test_case->linearity);
    destroy_fixture(&f);
}

TEST_CASES(columns_match_single_vectors, cases)
{
    fixture f = create_fixture(test_case, 5);
    for (ritz_order order = RITZ_COLUMN_MAJOR; order <= RITZ_ROW_MAJOR; order++) {
        ritz_dense R = ref_dense(test_case->type, f.matrix.rows, 7, order, 2, 1),
                   Z = apply(f.M, RITZ_PLAIN, R);
        for (int64_t j = 0; j < R.cols; j++) {
            ritz_dense r = ref_vector(R.type, R.rows, 0), z = ref_vector(R.type, R.rows, 0);
            for (int64_t i = 0; i < R.rows; i++) {
                ref_set(r, i, 0, ref_get(R, i, j));
                ref_set(z, i, 0, ref_get(Z, i, j));
            }
            ck_assert_double_le(ref_error(z, apply(f.M, RITZ_PLAIN, r)), test_case->linearity);
        }
    }
    destroy_fixture(&f);
}

TEST_CASES(it_follows_new_values, cases)
{
    fixture f = create_fixture(test_case, 0);
    ritz_dense r = ref_vector(test_case->type, f.matrix.rows, 1), x = ref_vector(r.type, r.rows, 0);
    ritz_dense before = apply(f.M, RITZ_PLAIN, r);
    ritz_solver *solver;
    ritz_report first, second;
    ASSERT_OK(ritz_solver_create(&solver, f.A, &(ritz_solver_options){.custom = f.M}));
    ASSERT_OK(ritz_solve(solver, r, x, &first));

    scale_matrix_by(&f.matrix, 4);
    ASSERT_OK(ritz_operator_update(f.A, ref_csr(&f.matrix, RITZ_WHOLE).values));
    ck_assert_double_le(ref_error(apply(f.M, RITZ_PLAIN, r), combine(0.25, before, 0, before)),
                        1e-5);
    ASSERT_OK(ritz_solve(solver, r, x, &second));
    ck_assert_int_le(llabs(second.iterations - first.iterations), 1);
    ck_assert_double_le(ref_residual(&f.matrix, x, r), is_single(r.type) ? 1e-4 : 1e-8);
    ritz_solver_destroy(solver);
    destroy_fixture(&f);
}

TEST(each_allocation_may_fail)
{
    ref_matrix matrix = ref_grid(RITZ_DOUBLE, 7, 6, 5, 1);
    ritz_operator *A = ref_operator(&matrix, RITZ_WHOLE, (ritz_plan){0}), *M = NULL;
    ritz_preconditioner_options options = {.parameters = "amg.smoother=fsai amg.coarse_solver=ic0"};
    int64_t failure_index = 0;
    while (!M) {
        ctx->allocations_until_failure = ++failure_index;
        ritz_status status = ritz_preconditioner_create(&M, A, &options);
        ck_assert_int_eq(status, M ? RITZ_OK : RITZ_OUT_OF_MEMORY);
    }
    ctx->allocations_until_failure = 0;
    ck_assert_int_gt(failure_index, 50);
    ritz_operator_destroy(M);
    ritz_operator_destroy(A);
}

TEST(bad_arguments_are_rejected)
{
    ref_matrix matrix = ref_random(RITZ_DOUBLE, 20, 20, 4, 1);
    ritz_operator *A = ref_operator(&matrix, RITZ_WHOLE, (ritz_plan){0}), *M;
    ASSERT_FAILS(ritz_preconditioner_create(&M, A, NULL), RITZ_BAD_INPUT, "not symmetric");
    ASSERT_FAILS(ritz_preconditioner_create(
                     &M, A, &(ritz_preconditioner_options){.precond = RITZ_PRECOND_CUSTOM}),
                 RITZ_BAD_INPUT, "options.precond = 8");
    ck_assert_ptr_null(M);
    ritz_operator_destroy(A);
}
