/* The nodes and fields of a system of PDEs, found from the matrix in any row order. */
#ifndef RZ_AMG_NODES_H
#define RZ_AMG_NODES_H

#include "core/scalar.h"
#include "sparse/csr.h"

enum { RZ_MAX_NODE_SIZE = 6 };

/* Row i becomes row slots[i] = node size + field of the nodal matrix. A node that lacks a field, as
 * at a support, leaves that row empty. */
typedef struct {
    int size; /* 0 if the matrix has no nodes */
    int64_t node_count;
    int32_t *slots, *rows; /* on the device; rows[slot] is the inverse, or -1 */
} rz_nodes;

/* For S A S in double precision with block = 1, where S is `scale`. Coupled rows whose patterns
 * have this Jaccard similarity form a node. A sample of the rows rules most scalar problems out at
 * the cost of one small kernel. */
rz_nodes rz_find_nodes(rz_arena *arena, const rz_csr *A, const rz_truncated_double *scale,
                       double min_similarity);

/* The nodal matrix, in blocks whose size divides nodes->size. */
rz_csr rz_create_nodal_matrix(rz_arena *arena, const rz_csr *A, const rz_nodes *nodes, int block);

#endif
