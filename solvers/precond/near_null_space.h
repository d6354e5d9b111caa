/* The near-null space for AMG: vectors that A maps nearly to zero. */
#ifndef RZ_PRECOND_NEAR_NULL_SPACE_H
#define RZ_PRECOND_NEAR_NULL_SPACE_H

#include "solvers/analysis/analysis.h"

enum { RZ_MAX_NEAR_NULL_VECTORS = 12 };

typedef struct {
    const void *vectors; /* of A's type, on the device, column-major */
    int count;
    int node_size; /* rows of a node; 0 if unknown */
} rz_near_null_space;

/* From the caller's coordinates or vectors; empty if neither has columns. */
rz_near_null_space rz_near_null_space_create(rz_arena *arena, const rz_matrix_analysis *analysis,
                                             ritz_dense coordinates, ritz_dense near_null_space);

#endif
