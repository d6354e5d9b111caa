/* Each allocation in the life of each kind of operator fails in turn. */
#include "tests/support/products.h"

#include "core/context.h"

enum { N = 12, CSR_FORMATS = RITZ_FORMAT_ROW_TABLE + 1 };
enum { CSC = CSR_FORMATS, COO, BSR, BAND, DENSE, CALLBACK, ONCE, KINDS };

/* A dense symmetric matrix, whose rows are also its columns, its one block and its coordinates. */
typedef struct {
    ref_matrix M;
    ritz_csr whole, upper;
    int32_t row[N * N];
    double table[N * N], diagonal[N];
} problem;

static problem make_problem(void)
{
    problem p = {ref_empty(RITZ_DOUBLE, N, N)};
    for (int at = 0; at < N * N; at++) {
        int i = p.row[at] = at / N, j = at % N;
        ref_add(&p.M, i, j, 1 + i * j);
        p.table[at] = 1 + j * (i + j);
        p.diagonal[i] = 1 + i * i;
    }
    p.whole = ref_csr(&p.M, RITZ_WHOLE);
    p.upper = ref_csr(&p.M, RITZ_UPPER);
    return p;
}

static int multiply(ritz_dense X, ritz_dense Y, void *stream, void *csr)
{
    (void)stream;
    return (int)ritz_csr_multiply(ctx, csr, RITZ_PLAIN, ritz_real(1), X, ritz_real(0), Y);
}

/* Also gives the values for an update, or null if it takes none. */
static ritz_status create(ritz_operator **A, problem *p, int kind, const void **values)
{
    static const int32_t one_block[] = {0, 1};
    ritz_csr csr = kind % 2 ? p->upper : p->whole;
    ritz_plan plan = {.updatable = true};
    *values = kind == BAND ? p->table : kind == CALLBACK ? p->diagonal : p->whole.values;
    switch (kind) {
    case CSC:
        return ritz_csc_create(A, ctx,
                               &(ritz_csc){N, N, p->whole.row_start, p->whole.column,
                                           .values = *values, .plan = plan});
    case COO:
        return ritz_coo_create(
            A, ctx,
            &(ritz_coo){N, N, N * N, p->row, p->whole.column, .values = *values, .plan = plan});
    case BSR:
        return ritz_bsr_create(A, ctx,
                               &(ritz_bsr){1, 1, N, RITZ_BLOCK_BY_ROWS, one_block, one_block,
                                           .values = *values, .stored = RITZ_LOWER, plan});
    case BAND:
        return ritz_band_create(A, ctx,
                                &(ritz_band){N, N - 1, *values, .layout = RITZ_BAND_BY_DIAGONALS,
                                             .stored = RITZ_LOWER});
    case DENSE:
        return ritz_dense_create(A, ctx, ritz_view(RITZ_DOUBLE, *values, N, N, RITZ_ROW_MAJOR, 0),
                                 RITZ_WHOLE);
    case CALLBACK:
        return ritz_callback_create(A, ctx,
                                    &(ritz_callback){N, N, RITZ_DOUBLE, multiply, multiply,
                                                     .diagonal = *values, &p->upper});
    default:
        csr.plan = (ritz_plan){.updatable = kind != RITZ_FORMAT_ROW_TABLE, kind};
        *values = csr.plan.updatable ? csr.values : NULL;
        return ritz_csr_create(A, ctx, &csr);
    }
}

static ritz_status run_life_cycle(problem *p, int kind, ritz_dense X, ritz_dense Y)
{
    if (kind == ONCE)
        return ritz_csr_multiply(ctx, &p->whole, RITZ_TRANSPOSE, ritz_real(1), X, ritz_real(0), Y);
    ritz_operator *A = NULL;
    const void *values = NULL;
    ritz_status status = create(&A, p, kind, &values);
    if (!status && values)
        status = ritz_operator_update(A, values);
    if (!status)
        status = ritz_multiply(A, RITZ_TRANSPOSE, ritz_real(1), X, ritz_real(0), Y);
    ritz_operator_destroy(A);
    return status;
}

TEST_EACH(each_allocation_fails_in_turn, KINDS)
{
    problem p = make_problem();
    ritz_dense X = ref_dense(RITZ_DOUBLE, N, 2, RITZ_ROW_MAJOR, 0, 1), Y = ref_on_host(X);
    size_t bytes = ritz_context_describe(ctx).bytes;
    int failing = 1;
    for (;; failing++) {
        ctx->allocations_until_failure = failing;
        ritz_status status = run_life_cycle(&p, variant, X, Y);
        ck_assert_uint_eq(ritz_context_describe(ctx).bytes, bytes);
        if (ctx->allocations_until_failure > 0)
            break;
        ASSERT_FAILS(status, status == RITZ_CALLBACK_FAILURE ? status : RITZ_OUT_OF_MEMORY,
                     "out of");
    }
    ctx->allocations_until_failure = 0;
    ck_assert_int_gt(failing, 2);
    ck_assert_double_le(ref_residual(&p.M, X, Y), ref_get_rounding_tolerance(RITZ_DOUBLE));
}

/* Whatever fails, the operator can be given values again, and then multiplies by them. */
TEST_EACH(failed_updates_and_transposes_can_be_repeated, RITZ_FORMAT_DIAGONALS + 1)
{
    problem p = make_problem();
    ref_matrix unsymmetric = make_problem().M;
    unsymmetric.entry[1].value = 5;
    const void *values = ref_csr(&unsymmetric, RITZ_WHOLE).values;
    ritz_dense x = ref_vector(RITZ_DOUBLE, N, 1), y = ref_vector(RITZ_DOUBLE, N, 0);
    for (int failing = 1, failed = true; failed; failing++) {
        ritz_operator *A = ref_operator(&p.M, RITZ_WHOLE, (ritz_plan){.updatable = true, variant});
        ctx->allocations_until_failure = failing;
        failed = ritz_operator_update(A, values) ||
                 ritz_multiply(A, RITZ_TRANSPOSE, ritz_real(1), x, ritz_real(0), y);
        ctx->allocations_until_failure = 0;
        ASSERT_OK(ritz_operator_update(A, values));
        check_product(A, &unsymmetric, (spmm_case){RITZ_TRANSPOSE, 1});
        ritz_operator_destroy(A);
    }
}
