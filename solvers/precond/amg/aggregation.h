/* Aggregation: groups of nodes, each within two links of its root. */
#ifndef RZ_AMG_AGGREGATION_H
#define RZ_AMG_AGGREGATION_H

#include "sparse/distributed_csr.h"

/* The roots are a set of which no two are within two links (Bell, Dalton and Olson, 2012); the
 * other nodes follow their heaviest links. G has double-precision values, whose magnitudes are the
 * weights, and lists each node itself. Sets owner[i] to node i's aggregate, or to -1 if it has no
 * links, and returns the number of aggregates, which are in the order of their roots.
 *
 * Among ranks, G is padded to the halo's window. The aggregates are then those that one rank would
 * find, and have global numbers; it returns the number of this rank's roots. */
RZ_C int64_t rz_find_aggregates(ritz_context *ctx, const rz_csr *G, const rz_halo *halo,
                                int32_t *owner);

#endif
