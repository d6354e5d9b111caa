#include "tests/comm/support.h"

#include <ritz_mpi.h>
#include <stdlib.h>

int rank, ranks;
static ritz_context *lone;

/* RITZ_TEST_NCCL insists on NCCL, which lets ranks share a GPU if their NCCL_HOSTIDs differ. */
ritz_status open_context(ritz_device device)
{
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    ritz_mpi_options options = {{device}, .link = getenv("RITZ_TEST_NCCL") ? RITZ_LINK_NCCL : 0};
    return ritz_mpi_context_create(&ctx, MPI_COMM_WORLD, &options);
}

/* After a failure the other ranks may be anywhere, so they are not waited for. */
void close_context(bool passed)
{
    if (!passed)
        return;
    ritz_context_destroy(lone);
    ritz_context_destroy(ctx);
    MPI_Finalize();
}

ritz_context *get_serial_context(void)
{
    ritz_context_info info = ritz_context_describe(ctx);
    if (!lone)
        ck_assert(!ritz_context_create(&lone, &(ritz_context_options){info.device, info.gpu}));
    return lone;
}

static int64_t weight_below(int r, deal how)
{
    return how == UNEVEN ? r * (r + 3) : how == WITH_EMPTY && ranks > 1 ? r / 2 : r == ranks;
}

share get_local_rows(int64_t n, int unit, deal how)
{
    int64_t all = weight_below(ranks, how), units = n / unit;
    int64_t first = units * weight_below(rank, how) / all;
    return (share){first * unit, (units * weight_below(rank + 1, how) / all - first) * unit};
}

ritz_csr rows_of(ritz_csr whole, share own)
{
    const int32_t *start = whole.row_start + own.first;
    int32_t *row_start = allocate_test_memory(own.count + 1, sizeof *row_start);
    int64_t *column = allocate_test_memory(start[own.count] - start[0], sizeof *column);
    for (int64_t i = 0; i <= own.count; i++)
        row_start[i] = start[i] - start[0];
    for (int32_t k = 0; k < row_start[own.count]; k++)
        column[k] = whole.column[start[0] + k];
    return (ritz_csr){own.count,
                      whole.cols,
                      row_start,
                      .column64 = column,
                      (const char *)whole.values + start[0] * ritz_type_size(whole.type),
                      whole.type};
}

ritz_operator *create_distributed_operator(const ref_matrix *A, share own)
{
    ritz_csr rows = rows_of(ref_csr(A, RITZ_WHOLE), own);
    ritz_operator *op;
    ASSERT_OK(ritz_rows_create(&op, ctx, &rows));
    return op;
}

ritz_dense part_of(ritz_dense whole, share own)
{
    return ritz_view(whole.type, (char *)whole.data + own.first * ritz_type_size(whole.type),
                     own.count, whole.cols, RITZ_COLUMN_MAJOR,
                     whole.stride ? whole.stride : whole.rows);
}

void gather(ritz_dense whole, share own)
{
    int size = (int)ritz_type_size(whole.type), bytes = (int)own.count * size;
    int *count = allocate_test_memory(ranks, sizeof *count),
        *first = allocate_test_memory(ranks, sizeof *first);
    MPI_Allgather(&bytes, 1, MPI_INT, count, 1, MPI_INT, MPI_COMM_WORLD);
    for (int r = 1; r < ranks; r++)
        first[r] = first[r - 1] + count[r - 1];
    for (int64_t j = 0; j < whole.cols; j++)
        MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE,
                       (char *)whole.data + j * part_of(whole, own).stride * size, count, first,
                       MPI_BYTE, MPI_COMM_WORLD);
}

void assert_same_on_all_ranks(double value)
{
    double first = value;
    MPI_Bcast(&first, 1, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    ck_assert_msg(value == first, "rank %d has %.17g, and rank 0 has %.17g", rank, value, first);
}
