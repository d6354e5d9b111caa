/* Distributed COO buffers: each rank parses a byte range of the file, then sends its entries to the
 * ranks that own their rows. These calls communicate only if `distributed` is set. */
#ifndef RZ_MMIO_DISTRIBUTE_H
#define RZ_MMIO_DISTRIBUTE_H

#include "comm/collectives.h"
#include "mmio/coo.h"

/* Greater than any entry index. */
#define RZ_NO_ENTRY (INT64_C(1) << 52)

typedef struct {
    int64_t first, count, total;
} rz_partition;

/* Return this rank's range: of `total` items split evenly; or by a prefix sum of local counts. */
rz_partition rz_partition_evenly(const ritz_context *ctx, bool distributed, int64_t total);
rz_partition rz_scan_local_count(ritz_context *ctx, bool distributed, int64_t local);

/* Returns the minimum entry index over all ranks. */
int64_t rz_allreduce_min_entry(ritz_context *ctx, bool distributed, int64_t local);

/* Rejects a distributed buffer whose shape differs between ranks. */
ritz_status rz_coo_validate_same_shape(ritz_context *ctx, const rz_coo *coo);

/* Returns the entries of this rank's rows, in file order, as a general buffer. With `mirror`, each
 * off-diagonal entry also yields its mirror image. `entry_indices`, if not NULL, receives their
 * indices in the file. `coo` must have indices; its arrays are freed if the arena owns them. */
rz_coo rz_coo_redistribute(rz_arena *arena, const rz_coo *coo, bool mirror,
                           int64_t **entry_indices);

#endif
