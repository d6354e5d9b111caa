/* The CSR layout in memory. Rows and columns count blocks, and B is the block size. */
#ifndef RZ_CSR_LAYOUT_H
#define RZ_CSR_LAYOUT_H

#include "operators/formats/layout.h"

/* Balanced CSR. Entry k of row i stands at position k + i, so that empty rows weigh something. A
 * chunk takes `size` positions, rounded up to the end of a short row. For the GPU a long row is
 * split instead, and each of its chunks stores a partial sum. */
enum { RZ_CHUNK = 1024, RZ_CHUNK_CAPACITY = 1280, RZ_PART_COLUMNS = 32 };

typedef struct {
    int64_t entry;
    int32_t row;
    int32_t splits; /* 1 if that row is split; then these are its first and last chunks: */
    int32_t first, last;
} rz_chunk;

typedef struct {
    rz_csr A;
    int64_t chunks, size;
    rz_chunk *chunk;   /* where each starts, and where the last ends */
    void *part;        /* chunks x 2 x RZ_PART_COLUMNS */
    uint32_t *arrived; /* parts of the row whose first is in this chunk; zero between products */
} rz_csr_layout;

RZ_DECLARE_SPMV(csr);

#endif
