/* CG with a diagonal preconditioner in one GPU kernel, for systems whose vectors fit in shared
 * memory. Their iterations are so short that launching a kernel for each pass would take longer. */
#ifndef RZ_CG_PERSISTENT_H
#define RZ_CG_PERSISTENT_H

#include "operators/formats/csr/layout.h"
#include "operators/formats/dia/layout.h"
#include "operators/formats/sell/layout.h"
#include "solvers/krylov/cg/settings.h"
#include "solvers/krylov/cg/state.h"

enum { RZ_MAX_PERSISTENT_BLOCKS = 160, RZ_EXCHANGE_BYTES_PER_BLOCK = 96 };

typedef struct {
    cg_args cg;
    ritz_format format;
    union {
        rz_csr_layout csr;
        rz_dia_layout dia;
        rz_sell_layout sell;
    };
    int blocks;
    unsigned rows, rows_per_block; /* in CSR, the blocks' rows follow from the nonzeros */
    int lane_bits;                 /* 2^lane_bits threads share a row */
    int64_t lanes;                 /* the threads that a block's SpMV could occupy */
    unsigned shared_bytes;

    /* RZ_EXCHANGE_BYTES_PER_BLOCK for each of RZ_MAX_PERSISTENT_BLOCKS; then four scalars a row. */
    void *exchange;
    size_t exchange_bytes;
    bool is_size_query; /* only store the required shared_bytes, in `exchange` */

    /* If not null, the launch is a trial that runs nothing. This host flag is cleared if the stream
     * has too few multiprocessors to hold all blocks at once. */
    bool *trial_fits;
} rz_persistent_args;

/* A block has a word of shared memory for each 32 rows of the whole system. */
RZ_INLINE unsigned rz_get_page_count(const rz_persistent_args *v)
{
    return (v->rows + 31) / 32;
}

RZ_DECLARE_TYPED(rz_persistent_cg_gpu);

/* Records workspace->loop as that kernel and returns true, if the system suits it. */
struct rz_krylov_workspace;
RZ_C bool rz_record_persistent_cg(struct rz_krylov_workspace *workspace,
                                  const rz_cg_settings *settings, cg_args cg);

#endif
