/* Compact clusters of a graph's nodes. */
#ifndef RZ_TILES_CLUSTER_H
#define RZ_TILES_CLUSTER_H

#include "sparse/csr.h"

/* A label for each row of A, whose pattern is symmetric. Rows with one label lie close together in
 * the graph, and number `usual` on average. A label is the number of a row near them, or A->rows
 * for rows that joined no cluster. */
RZ_C int32_t *rz_find_clusters(rz_arena *arena, const rz_csr *A, int usual);

#endif
