/* Assembly of CSR from a COO buffer, on the host. */
#ifndef RZ_MMIO_ASSEMBLE_H
#define RZ_MMIO_ASSEMBLE_H

#include "mmio/coo.h"

/* Sorted, without duplicates, and 0-based. */
typedef struct {
    int64_t *row_offsets;
    int32_t *column;
    double *values;
    bool overflowed; /* in a sum of duplicate entries */
} rz_assembled_csr;

/* Consumes the arrays of a buffer that has indices. With `mirror`, each off-diagonal entry also
 * yields its mirror image. Duplicates are summed in buffer order, for any thread count. */
rz_assembled_csr rz_coo_assemble(rz_arena *arena, rz_coo *coo, bool mirror);

#endif
