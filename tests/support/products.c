#include "tests/support/products.h"

#include "core/loop.h"
#include "operators/operator.h"

#include <math.h>

spmm_case make_random_case(uint64_t *seed)
{
    static const int widths[] = {1, 1, 2, 3, 4, 5, 7, 8, 9, 12, 16, 17, 32, 33, 40};
    spmm_case c = {.op = (ritz_op)ref_random_index(seed, 3)};
    c.columns = widths[ref_random_index(seed, RZ_COUNT(widths))];
    c.x_order = (ritz_order)ref_random_index(seed, 2);
    c.y_order = ref_random_index(seed, 4) ? c.x_order : (ritz_order)!c.x_order;
    c.x_gap = ref_random_index(seed, 2) ? 0 : 1 + ref_random_index(seed, 4);
    c.y_gap = ref_random_index(seed, 2) ? c.x_gap : ref_random_index(seed, 4);
    c.on_host = !ref_random_index(seed, 4);
    c.zero_beta = ref_random_index(seed, 2);
    return c;
}

static ritz_scalar scalar_of(ref_number z)
{
    return ritz_complex(creal(z), cimag(z));
}

static void spoil_row(ritz_dense X, int64_t i)
{
    for (int64_t j = 0; j < X.cols; j++)
        ref_set(X, i, j, NAN);
}

operands make_operands(const ref_matrix *M, spmm_case c)
{
    uint64_t seed = 1 + M->count + c.columns;
    ref_number alpha = 2 + ref_random_number(&seed, M->type);
    ref_number beta = c.zero_beta ? 0 : ref_random_number(&seed, M->type);
    ritz_dense X = ref_dense(M->type, c.op ? M->rows : M->cols, c.columns, c.x_order, c.x_gap, 2);
    ritz_dense Y = ref_dense(M->type, c.op ? M->cols : M->rows, c.columns, c.y_order, c.y_gap, 3);
    bool *used = allocate_test_memory(X.rows, sizeof *used);
    for (int64_t k = 0; k < M->count; k++)
        used[c.op ? M->entry[k].row : M->entry[k].column] = true;
    for (int64_t i = 0; i < X.rows; i++)
        if (!used[i])
            spoil_row(X, i);
    for (int64_t i = 0; c.zero_beta && i < Y.rows; i++)
        spoil_row(Y, i);
    return (operands){scalar_of(alpha), scalar_of(beta), c.on_host ? X : ref_on_device(X),
                      c.on_host ? Y : ref_on_device(Y), ref_multiply(M, c.op, alpha, X, beta, Y)};
}

static bool gaps_are_untouched(ritz_dense Y, int64_t gap)
{
    bool by_rows = Y.order == RITZ_ROW_MAJOR, untouched = true;
    for (int64_t run = 0; Y.rows && run + 1 < (by_rows ? Y.rows : Y.cols); run++)
        for (int64_t g = 0; g < gap; g++) {
            ref_number z = by_rows ? ref_get(Y, run, Y.cols + g) : ref_get(Y, Y.rows + g, run);
            untouched &= isnan(creal(z)) != 0;
        }
    return untouched;
}

void check_result(const operands *v, spmm_case c, const char *what)
{
    ritz_dense Y = ref_on_host(v->Y);
    double error = ref_error(Y, v->exact);
    ck_assert_msg(error <= ref_get_rounding_tolerance(Y.type) && gaps_are_untouched(Y, c.y_gap),
                  "%s, %s, op %d, %dx%d times %d columns, orders %d %d, gaps %d %d, host %d, "
                  "beta %g: error %g",
                  what, rz_get_type_name(Y.type), c.op, (int)Y.rows, (int)v->X.rows, (int)c.columns,
                  c.x_order, c.y_order, (int)c.x_gap, (int)c.y_gap, c.on_host, v->beta.re, error);
}

static const char *format_of(const ritz_operator *A)
{
    return ritz_format_name(ritz_operator_describe(A).format);
}

void check_product(ritz_operator *A, const ref_matrix *M, spmm_case c)
{
    operands v = make_operands(M, c);
    ASSERT_OK(ritz_multiply(A, c.op, v.alpha, v.X, v.beta, v.Y));
    check_result(&v, c, format_of(A));
}

/* Plays a recorded product once, and then once more after the stop, when it must do nothing. */
static void apply_in_loop(const ritz_operator *A, rz_spmv_args product)
{
    int *stop = on_device(&(int){0}, sizeof *stop);
    rz_loop loop = {0};
    rz_loop_begin(ctx, &loop, stop);
    rz_spmv(A, product);
    rz_loop_end(&loop);
    ASSERT_OK(ctx->status);
    rz_loop_queue_pass(&loop);
    rz_fill_bytes(ctx, stop, 1, sizeof *stop);
    rz_loop_queue_pass(&loop);
    rz_wait(ctx);
    rz_loop_destroy(&loop);
    ASSERT_OK(ctx->status);
}

void check_epilogue(ritz_operator *A, const ref_matrix *M)
{
    uint64_t seed = 5;
    ritz_dense x = ref_vector(M->type, M->cols, 6), with = ref_vector(M->type, M->rows, 7);
    ritz_dense exact = ref_multiply(M, RITZ_PLAIN, -1.5, x, 0, x), y = {0};
    rz_spmv_args product = {.x = ref_on_device(x).data, .alpha = {-1.5}};
    for (int t = 0; t < RZ_MAX_TERMS; t++) {
        ritz_dense added = ref_vector(M->type, M->rows, 8 + t);
        ref_number weight = ref_random_number(&seed, M->type);
        for (int64_t i = 0; i < M->rows; i++)
            ref_set(exact, i, 0, ref_get(exact, i, 0) + weight * ref_get(added, i, 0));
        y = ref_on_device(added); /* the last added vector is y itself */
        product.add[t] = (rz_term){y.data, scalar_of(weight)};
    }
    product.y = y.data;
    product.dot_with = ref_on_device(with).data;
    product.dot = on_device(&(double){NAN}, sizeof(double));
    apply_in_loop(A, product);

    double dot = 0, exact_dot = 0, error = ref_error(ref_on_host(y), exact);
    ASSERT_OK(ritz_copy(ctx, &dot, product.dot, sizeof dot));
    for (int64_t i = 0; i < M->rows; i++)
        exact_dot += creal(conj(ref_get(with, i, 0)) * ref_get(exact, i, 0));
    ck_assert_msg(error <= ref_get_rounding_tolerance(M->type), "%s: error %g", format_of(A),
                  error);
    ck_assert_msg(fabs(dot - exact_dot) <=
                      ref_get_rounding_tolerance(M->type) * ref_norm(with) * ref_norm(exact),
                  "%s: the dot is %g, not %g", format_of(A), dot, exact_dot);
}

/* b is (A + shift I) x rounded, so a residual in working precision would have no correct digit. */
static void check_extended_residual(ritz_operator *A, const ref_matrix *M)
{
    const double shift = 0.3;
    int64_t n = M->rows;
    ritz_dense x = ref_vector(M->type, n, 1), b = ref_vector(M->type, n, 0);
    long double complex *expected = allocate_test_memory(n, sizeof *expected);
    double *term_sums = allocate_test_memory(n, sizeof *term_sums);
    for (const struct ref_entry *e = M->entry; e < M->entry + M->count; e++) {
        expected[e->row] -= (long double complex)e->value * ref_get(x, e->column, 0);
        term_sums[e->row] += cabs(e->value);
    }
    for (int64_t i = 0; i < n; i++) {
        expected[i] -= (long double)shift * ref_get(x, i, 0);
        ref_set(b, i, 0, (ref_number)-expected[i]);
        expected[i] += ref_get(b, i, 0);
    }
    ritz_dense r = ref_on_device(b);
    rz_compute_residual(A, shift, ref_on_device(x).data, ref_on_device(b).data, r.data);
    ASSERT_OK(ctx->status);
    r = ref_on_host(r);
    double error = 0;
    for (int64_t i = 0; i < n; i++)
        error = hypot(error, (double)cabsl(ref_get(r, i, 0) - expected[i]) / (term_sums[i] + 1));
    ck_assert_double_le(error, 1e-3 * rz_get_epsilon(M->type) * sqrt((double)n));
}

void check_entries(ritz_operator *A, const ref_matrix *M)
{
    rz_arena arena = {ctx};
    rz_begin_call(ctx);
    rz_csr csr = rz_operator_unpack_scalars(A, &arena);
    ASSERT_OK(ctx->status);
    ck_assert(csr.rows == M->rows && csr.cols == M->cols && csr.block == 1);
    int64_t *start = allocate_test_memory(csr.rows + 1, sizeof *start);
    int32_t *column = allocate_test_memory(csr.nonzero_count, sizeof *column);
    ritz_dense value =
        ref_on_host(ritz_view(M->type, csr.values, csr.nonzero_count, 1, RITZ_ROW_MAJOR, 0));
    rz_copy_to_host(ctx, start, csr.row_offsets, (csr.rows + 1) * sizeof *start);
    rz_copy_to_host(ctx, column, csr.column_indices, csr.nonzero_count * sizeof *column);
    rz_arena_free_all(&arena);

    ref_matrix unpacked = ref_empty(M->type, M->rows, M->cols);
    bool sorted = start[0] == 0 && start[csr.rows] == csr.nonzero_count;
    for (int64_t i = 0; i < csr.rows; i++)
        for (int64_t k = start[i]; k < start[i + 1]; k++) {
            sorted &= column[k] > (k > start[i] ? column[k - 1] : -1) && column[k] < csr.cols;
            ref_add(&unpacked, i, column[k], ref_get(value, k, 0));
        }
    ck_assert_msg(sorted, "%s: the unpacked columns are not in order", format_of(A));
    if (M->rows == M->cols)
        check_extended_residual(A, &unpacked);
    ritz_dense x = ref_vector(M->type, M->cols, 4);
    double error = ref_residual(&unpacked, x, ref_multiply(M, RITZ_PLAIN, 1, x, 0, x));
    ck_assert_msg(error <= ref_get_rounding_tolerance(M->type), "%s: error %g", format_of(A),
                  error);
}

void check_operator(ritz_operator *A, const ref_matrix *M, int cases, uint64_t seed)
{
    check_product(A, M, (spmm_case){.columns = 1, .zero_beta = true});
    check_epilogue(A, M);
    if (rz_has_entries(A))
        check_entries(A, M);
    for (int c = 0; c < cases; c++)
        check_product(A, M, make_random_case(&seed));
}

void check_solve(ritz_operator *A, const ref_matrix *M)
{
    ritz_solver *solver = NULL;
    ritz_dense b = ref_vector(M->type, M->rows, 1), x = ref_vector(M->type, M->rows, 2);
    ASSERT_OK(ritz_solver_create(&solver, A, NULL));
    ASSERT_OK(ritz_solve(solver, b, x, NULL));
    ritz_solver_destroy(solver);
    ck_assert_double_le(ref_residual(M, x, b),
                        M->type == rz_get_single_type(M->type) ? 1.1e-4 : 1.1e-8);
}

void *copy_indices(const int32_t *index, int64_t count, bool is_64_bit, int base, bool device)
{
    int32_t *narrow = allocate_test_memory(count, sizeof *narrow);
    int64_t *widened = allocate_test_memory(count, sizeof *widened);
    for (int64_t i = 0; i < count; i++)
        widened[i] = narrow[i] = index[i] + base;
    void *copy = is_64_bit ? (void *)widened : narrow;
    return device ? on_device(copy, count * (is_64_bit ? sizeof *widened : sizeof *narrow)) : copy;
}

ritz_csr convert_csr_indices(ritz_csr csr, bool has_64_bit_offsets, bool has_64_bit_columns,
                             int base, bool device)
{
    int64_t entries = csr.row_start[csr.rows];
    void *start = copy_indices(csr.row_start, csr.rows + 1, has_64_bit_offsets, base, device);
    void *column = copy_indices(csr.column, entries, has_64_bit_columns, base, device);
    csr.row_start = has_64_bit_offsets ? NULL : start;
    csr.row_start64 = has_64_bit_offsets ? start : NULL;
    csr.column = has_64_bit_columns ? NULL : column;
    csr.column64 = has_64_bit_columns ? column : NULL;
    csr.values = device ? on_device(csr.values, entries * ritz_type_size(csr.type)) : csr.values;
    csr.base = base;
    return csr;
}
