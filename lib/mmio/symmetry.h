/* COO buffers that declare a symmetry. */
#ifndef RZ_MMIO_SYMMETRY_H
#define RZ_MMIO_SYMMETRY_H

#include "mmio/coo.h"

typedef struct {
    int64_t entry;      /* the first that violates the symmetry */
    const char *reason; /* null if none does, or if another rank has that entry */
} rz_symmetry_violation;

/* Moves every entry to the lower triangle. A buffer that has both triangles in full, and
 * consistent, becomes general instead. */
rz_symmetry_violation rz_coo_reduce_to_lower(rz_arena *arena, rz_coo *coo);

#endif
