#include "gather.h"

#include <stdlib.h>
#include <string.h>

enum { MESSAGE_BYTES = 1 << 30 };

/* Sends bytes to the first rank, or there receives them. */
static void transfer_bytes(const ritz_transport *transport, int rank, char *bytes, int64_t count)
{
    for (int64_t done = 0; done < count; done += MESSAGE_BYTES) {
        ritz_message message = {rank, !is_first_rank(), bytes + done,
                                count - done < MESSAGE_BYTES ? count - done : MESSAGE_BYTES};
        transport->start(transport->user, &message, 1);
        transport->finish(transport->user);
    }
}

void *gather_rows(ritz_dense *matrix)
{
    int ranks = get_rank_count();
    if (ranks == 1)
        return NULL;
    const ritz_transport *transport = ranks_get_launcher()->transport;
    int64_t global_row_count = ranks_allreduce_sum(matrix->rows),
            size = (int64_t)ritz_type_size(matrix->type);
    int64_t local = matrix->rows * size, *sizes = allocate_zeroed(2 * ranks, sizeof *sizes);
    char *global = is_first_rank() ? allocate_zeroed(global_row_count * matrix->cols, size) : NULL,
         *to = global;
    const int64_t *bytes = sizes + ranks;
    sizes[0] = local;
    ranks_synchronize();
    transport->deal(transport->user, sizes, sizes + ranks);
    for (int64_t j = 0; j < matrix->cols; j++) {
        char *column = (char *)matrix->data + j * local;
        if (global)
            memcpy(to, column, local);
        else
            transfer_bytes(transport, 0, column, local);
        for (int r = 0; global && r < ranks; to += bytes[r++])
            transfer_bytes(transport, r, to, r ? bytes[r] : 0);
    }
    free(sizes);
    if (global)
        *matrix =
            ritz_view(matrix->type, global, global_row_count, matrix->cols, RITZ_COLUMN_MAJOR, 0);
    return global;
}
