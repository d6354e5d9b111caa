/* Products with matrices whose rows are spread. */
#include "comm/exchange.h"
#include "tests/comm/support.h"

#include <mpi.h>
#include <sys/mman.h>

/* The rank's part of x, as the operator has it. */
static share columns_of(const ritz_operator *A)
{
    share own = {0, ritz_operator_describe(A).cols};
    MPI_Scan(&own.count, &own.first, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    own.first -= own.count;
    return own;
}

static void check_product(ritz_operator *op, const ref_matrix *A, share rows, ritz_op how)
{
    enum { COLUMNS = 3 };
    share of_x = how ? rows : columns_of(op), of_y = how ? columns_of(op) : rows;
    ritz_dense X = ref_dense(A->type, how ? A->rows : A->cols, COLUMNS, RITZ_COLUMN_MAJOR, 1, 5);
    ritz_dense Y = ref_dense(A->type, how ? A->cols : A->rows, COLUMNS, RITZ_COLUMN_MAJOR, 0, 6);
    ritz_dense exact = ref_multiply(A, how, 2, X, -0.5, Y);
    ASSERT_OK(
        ritz_multiply(op, how, ritz_real(2), part_of(X, of_x), ritz_real(-0.5), part_of(Y, of_y)));
    gather(Y, of_y);
    ck_assert_double_le(ref_error(Y, exact), ref_get_rounding_tolerance(A->type));
}

static const struct {
    const char *name;
    ritz_type type;
    int partition;
} partition_cases[] = {
    {"double, uneven", RITZ_DOUBLE, UNEVEN},
    {"float, uneven", RITZ_FLOAT, UNEVEN},
    {"complex double, uneven", RITZ_COMPLEX_DOUBLE, UNEVEN},
    {"complex float, uneven", RITZ_COMPLEX_FLOAT, UNEVEN},
    {"double, with empty", RITZ_DOUBLE, WITH_EMPTY},
    {"float, with empty", RITZ_FLOAT, WITH_EMPTY},
    {"complex double, with empty", RITZ_COMPLEX_DOUBLE, WITH_EMPTY},
    {"complex float, with empty", RITZ_COMPLEX_FLOAT, WITH_EMPTY},
    {"double, on last", RITZ_DOUBLE, ON_LAST},
    {"float, on last", RITZ_FLOAT, ON_LAST},
    {"complex double, on last", RITZ_COMPLEX_DOUBLE, ON_LAST},
    {"complex float, on last", RITZ_COMPLEX_FLOAT, ON_LAST},
};

TEST_CASES(spmv_of_any_shape_matches_the_reference, partition_cases)
{
    ritz_type type = test_case->type;
    ref_matrix shapes[] = {ref_random(type, 90, 90, 4, 1), ref_random(type, 70, 41, 3, 2),
                           ref_random(type, 33, 2, 1, 3), ref_grid(type, 9, 8, 7, 4)};
    for (int s = 0; s < 4; s++) {
        share own = get_local_rows(shapes[s].rows, 1, test_case->partition);
        ritz_operator *op = create_distributed_operator(&shapes[s], own);
        for (ritz_op how = RITZ_PLAIN; how <= RITZ_CONJUGATE_TRANSPOSE; how++)
            check_product(op, &shapes[s], own, how);
        ritz_operator_destroy(op);
    }
}

TEST(the_local_block_keeps_its_format)
{
    ref_matrix A = ref_grid(RITZ_DOUBLE, 40, 10, 10, 1);
    ritz_operator *op = create_distributed_operator(&A, get_local_rows(A.rows, 100, UNEVEN));
    ck_assert_int_eq(ritz_operator_describe(op).format, RITZ_FORMAT_DIAGONALS);
    ritz_operator_destroy(op);
}

TEST_EACH(value_updates_and_multi_column_exchanges, PARTITION_COUNT)
{
    ref_matrix A = ref_random(RITZ_DOUBLE, 80, 80, 4, 7);
    share own = get_local_rows(A.rows, 1, variant);
    ritz_csr rows = rows_of(ref_csr(&A, RITZ_WHOLE), own);
    rows.plan = (ritz_plan){.updatable = true, .columns = 2};
    ritz_operator *op;
    ASSERT_OK(ritz_rows_create(&op, ctx, &rows));
    check_product(op, &A, own, RITZ_TRANSPOSE);
    scale_matrix_by(&A, 4);
    ASSERT_OK(ritz_operator_update(op, rows_of(ref_csr(&A, RITZ_WHOLE), own).values));
    ritz_type type = rz_get_rank(ctx) ? RITZ_DOUBLE : RITZ_FLOAT;
    ritz_dense stale = ritz_view(type, rows.values, A.count, 1, RITZ_COLUMN_MAJOR, 0);
    ASSERT_FAILS(ritz_operator_update_from(op, stale), RITZ_BAD_INPUT, "has type float");
    check_product(op, &A, own, RITZ_PLAIN);
    check_product(op, &A, own, RITZ_TRANSPOSE);
    ritz_operator_destroy(op);
}

/* Only the first rank's rows are out of order, and repeat a column. */
TEST(rows_may_be_unsorted_and_one_based)
{
    int32_t start[] = {1, 4}, next = (rank + 1) % ranks + 1;
    int32_t unsorted[] = {next, rank + 1, next}, sorted[] = {rank + 1, rank + 1, next};
    double values[] = {1, 2, 4}, x = rank + 1, y = 0;
    ritz_operator *op;
    ASSERT_OK(ritz_rows_create(
        &op, ctx,
        &(ritz_csr){1, ranks, start, rank ? sorted : unsorted, .values = values, .base = 1}));
    ASSERT_OK(ritz_multiply(op, RITZ_PLAIN, ritz_real(1), ritz_vector(&x, 1), ritz_real(0),
                            ritz_vector(&y, 1)));
    ck_assert_double_eq(y, rank ? 3 * x + 4 * next : 2 * x + 5 * next);
    ritz_operator_destroy(op);
}

/* Nothing as long as x is allocated until a product is asked for. */
TEST(column_indices_may_exceed_32_bits)
{
    int64_t each = INT32_MAX - 100, start[] = {0, 2}, column[] = {5, each * ranks - 1};
    double values[] = {1, 2};
    ritz_csr rows = {1, each * ranks, .row_start64 = start, column, values};
    rows.plan.format = RITZ_FORMAT_CSR;
    ritz_operator *op;
    ASSERT_OK(ritz_rows_create(&op, ctx, &rows));
    ck_assert_int_eq(ritz_operator_describe(op).cols, each);
    ck_assert_int_eq(ritz_operator_describe(op).entries, 2);
    ritz_operator_destroy(op);
}

/* Stands in for the messages: each must start where the last one in its direction ended. */
static char *next_byte[2];

static void follow(void *user, const ritz_message *messages, int count)
{
    (void)user;
    for (const ritz_message *m = messages; m < messages + count; m++) {
        ck_assert_ptr_eq(m->data, next_byte[m->outgoing]);
        ck_assert_uint_le(m->bytes, INT32_MAX);
        next_byte[m->outgoing] += m->bytes;
    }
}

/* The first rank has 5 GB for the last. They are addresses with no memory behind them. */
TEST(a_long_exchange_is_split_into_messages)
{
    int64_t bytes = INT64_C(5) << 30, sent = rank ? 0 : bytes, got = rank == ranks - 1 ? bytes : 0;
    int64_t *out_start = allocate_test_memory(ranks + 1, sizeof *out_start);
    int64_t *in_start = allocate_test_memory(ranks + 1, sizeof *in_start);
    out_start[ranks] = sent / 8;
    for (int r = 1; r <= ranks; r++)
        in_start[r] = got / 8;
    char *array = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(array, MAP_FAILED);
    next_byte[0] = next_byte[1] = array;
    ritz_transport real = ctx->communicator.transport;
    ctx->communicator.transport.start = follow;
    rz_begin_call(ctx);
    rz_exchange_blocking(ctx, (rz_exchange){out_start, in_start, 8, array, array});
    ctx->communicator.transport = real;
    ASSERT_OK(ctx->status);
    ck_assert_int_eq(next_byte[0] - array, got);
    ck_assert_int_eq(next_byte[1] - array, sent);
    munmap(array, bytes);
}
