#include "tests/support/solving.h"

#include "apps/problems.h"
#include "core/context.h"

#include <math.h>

const solver_method_case solver_method_cases[] = {
    {"automatic", RITZ_METHOD_AUTO}, {"CG", RITZ_METHOD_CG}, {"MINRES", RITZ_METHOD_MINRES}};

solution solve_once(const ref_matrix *A, ritz_dense b, ritz_solver_options options)
{
    solution s = {.x = ref_dense(A->type, b.rows, b.cols, RITZ_COLUMN_MAJOR, 0, 0)};
    memset(s.x.data, 0xff, b.rows * b.cols * ritz_type_size(A->type));
    ritz_operator *op = ref_operator(A, RITZ_WHOLE, (ritz_plan){0});
    ritz_solver *solver = NULL;
    s.status = ritz_solver_create(&solver, op, &options);
    if (!s.status)
        s.status = ritz_solve(solver, b, s.x, &s.report);
    ritz_solver_destroy(solver);
    ritz_operator_destroy(op);
    if (s.status == RITZ_OK || s.status == RITZ_NOT_CONVERGED)
        s.residual = ref_residual(A, s.x, b);
    return s;
}

solution must_solve(const ref_matrix *A, ritz_dense b, ritz_solver_options options)
{
    bool single = is_single(A->type);
    solution s = solve_once(A, b, options);
    ASSERT_OK(s.status);
    ck_assert_int_eq(s.report.reason, RITZ_REASON_CONVERGED);
    ck_assert_double_le(s.residual, single ? 1.05e-4 : 1.001e-8);
    if (b.cols == 1)
        ck_assert_double_eq_tol(s.report.residual, s.residual, single ? 1e-5 : 1e-11);
    return s;
}

solution solve_despite_failures(const ref_matrix *A, ritz_dense b, ritz_solver_options options)
{
    solution baseline = solve_once(A, b, options);
    ritz_dense x = ref_vector(A->type, A->rows, 0);
    for (int64_t failing_allocation = 1, remaining_allocations = 0; !remaining_allocations;
         failing_allocation++) {
        ritz_operator *op = ref_operator(A, RITZ_WHOLE, (ritz_plan){0});
        ritz_solver *solver = NULL;
        ctx->allocations_until_failure = failing_allocation;
        ritz_status status = ritz_solver_create(&solver, op, &options);
        if (!status)
            status = ritz_solve(solver, b, x, NULL);
        remaining_allocations = ctx->allocations_until_failure;
        ctx->allocations_until_failure = 0;
        ck_assert(status == RITZ_OUT_OF_MEMORY || status == baseline.status);
        if (solver) {
            ck_assert_int_eq(ritz_solve(solver, b, x, NULL), baseline.status);
            ck_assert_double_eq_tol(ref_residual(A, x, b), baseline.residual, 1e-7);
        }
        ritz_solver_destroy(solver);
        ritz_operator_destroy(op);
    }
    return baseline;
}

ritz_dense product_of(const ref_matrix *A, ritz_dense x)
{
    ritz_dense b = ref_vector(A->type, A->rows, 0);
    ritz_dense product = ref_multiply(A, RITZ_PLAIN, 1, x, 0, b);
    for (int64_t i = 0; i < A->rows; i++)
        ref_set(b, i, 0, ref_get(product, i, 0));
    return b;
}

ritz_dense consistent_rhs(const ref_matrix *A, uint64_t seed)
{
    return product_of(A, ref_vector(A->type, A->cols, seed));
}

ref_matrix shifted_grid(ritz_type type)
{
    ref_matrix A = ref_grid(type, 9, 8, 1, 0);
    for (int64_t i = 0; i < A.rows; i++)
        ref_add(&A, i, i, -1.25);
    return A;
}

ref_matrix saddle_point(ritz_type type)
{
    ref_matrix A = ref_grid(type, 9, 8, 1, 1);
    uint64_t seed = 3;
    A.rows = A.cols = 72 + 20;
    for (int i = 0; i < 20; i++)
        for (int j = 3 * i; j < 3 * i + 5; j += 2) {
            ref_number value = ref_random_number(&seed, type);
            ref_add(&A, 72 + i, j, value);
            ref_add(&A, j, 72 + i, conj(value));
        }
    return A;
}

void add_free_grid(ref_matrix *A, int first, int nx, int ny, double weight, uint64_t seed)
{
    for (int i = 0; i < nx * ny; i++)
        for (int axis = 0; axis < 2; axis++) {
            int j = i + (axis ? nx : 1);
            if (axis ? j >= nx * ny : j % nx == 0)
                continue;
            double w = weight * (double)(4 + ref_random_index(&seed, 8)) / 8;
            ref_add(A, first + i, first + i, w);
            ref_add(A, first + j, first + j, w);
            ref_add(A, first + i, first + j, -w);
            ref_add(A, first + j, first + i, -w);
        }
}

ref_matrix with_identity_rows(const ref_matrix *A)
{
    ref_matrix copy = ref_empty(A->type, A->rows, A->cols);
    for (int64_t e = 0; e < A->count; e++)
        if (A->entry[e].row % 7)
            ref_add(&copy, A->entry[e].row, A->entry[e].column, A->entry[e].value);
    for (int64_t i = 0; i < A->rows; i += 7)
        ref_add(&copy, i, i, 1);
    return copy;
}

ref_matrix sum_duplicate_entries(const ref_matrix *A)
{
    ritz_csr csr = ref_csr(A, RITZ_WHOLE);
    ritz_dense values = ritz_view(A->type, csr.values, A->count, 1, RITZ_COLUMN_MAJOR, 0);
    ref_matrix summed = ref_empty(A->type, A->rows, A->cols);
    for (int64_t i = 0; i < A->rows; i++)
        for (int64_t k = csr.row_start[i]; k < csr.row_start[i + 1]; k++)
            ref_add(&summed, i, csr.column[k], ref_get(values, k, 0));
    return summed;
}

double compute_precise_residual(const ref_matrix *A, ritz_dense x, ritz_dense b)
{
    long double complex *product = allocate_test_memory(A->rows, sizeof *product);
    for (const struct ref_entry *e = A->entry; e < A->entry + A->count; e++)
        product[e->row] += (long double complex)e->value * ref_get(x, e->column, 0);
    long double norm = 0;
    for (int64_t i = 0; i < A->rows; i++)
        norm = hypotl(norm, cabsl(ref_get(b, i, 0) - product[i]));
    return (double)norm / ref_norm(b);
}

static int multiply_by_operator(ritz_dense X, ritz_dense Y, void *stream, void *user)
{
    (void)stream;
    return (int)ritz_multiply(user, RITZ_PLAIN, ritz_real(1), X, ritz_real(0), Y);
}

ritz_operator *wrap_in_callback(ritz_operator *matrix)
{
    ritz_operator_info info = ritz_operator_describe(matrix);
    ritz_callback callback = {.rows = info.rows,
                              .cols = info.rows,
                              .type = info.type,
                              .multiply = multiply_by_operator,
                              .hermitian = true,
                              .user = matrix};
    ritz_operator *A = NULL;
    ASSERT_OK(ritz_callback_create(&A, ctx, &callback));
    return A;
}

bool is_single(ritz_type type)
{
    return type == RITZ_FLOAT || type == RITZ_COMPLEX_FLOAT;
}

void scale_matrix_by(ref_matrix *A, double factor)
{
    for (int64_t e = 0; e < A->count; e++)
        A->entry[e].value *= factor;
}

ritz_dense run_reference_cg(const ref_matrix *A, ritz_dense b, int iteration_count)
{
    int64_t n = A->rows;
    ritz_dense r = ref_multiply(A, RITZ_PLAIN, 0, b, 1, b);
    ritz_dense p = ref_vector(r.type, n, 0), x = ref_vector(r.type, n, 0);
    for (double before = 1; iteration_count--;) {
        double rho = pow(ref_norm(r), 2), curvature = 0;
        for (int64_t i = 0; i < n; i++)
            ref_set(p, i, 0, ref_get(r, i, 0) + rho / before * ref_get(p, i, 0));
        ritz_dense q = ref_multiply(A, RITZ_PLAIN, 1, p, 0, p);
        for (int64_t i = 0; i < n; i++)
            curvature += creal(conj(ref_get(p, i, 0)) * ref_get(q, i, 0));
        for (int64_t i = 0; i < n; i++) {
            ref_set(x, i, 0, ref_get(x, i, 0) + rho / curvature * ref_get(p, i, 0));
            ref_set(r, i, 0, ref_get(r, i, 0) - rho / curvature * ref_get(q, i, 0));
        }
        before = rho;
    }
    return x;
}

ref_matrix create_standard_matrix(const char *name, int size, ritz_dense *coordinates)
{
    standard_problem problem;
    ck_assert_int_eq(standard_problem_create(&problem, name, size), RITZ_OK);
    const ritz_csr *csr = &problem.csr;
    ref_matrix A = ref_empty(RITZ_DOUBLE, csr->rows, csr->cols);
    for (int64_t i = 0; i < csr->rows; i++)
        for (int64_t k = csr->row_start[i]; k < csr->row_start[i + 1]; k++)
            ref_add(&A, i, csr->column[k], ((const double *)csr->values)[k]);
    if (coordinates)
        *coordinates = ref_on_host(problem.coordinates);
    standard_problem_destroy(&problem);
    return A;
}
