/* The span of the last few solutions, which gives the next solve its initial guess. */
#ifndef RZ_LINEAR_GUESS_PROJECTION_H
#define RZ_LINEAR_GUESS_PROJECTION_H

#include "solvers/analysis/analysis.h"

enum { RZ_MAX_PROJECTION_SIZE = 32 };

typedef struct rz_guess_projection rz_guess_projection;

/* The arena owns it. Null after a failure. */
rz_guess_projection *rz_guess_projection_create(rz_arena *arena, const rz_matrix_analysis *analysis,
                                                int capacity);

/* Adds to x, or to zero if it holds no guess, the combination of earlier solutions that leaves
 * the least error in A's norm. b is what is left once A's Dirichlet rows are solved. */
void rz_guess_projection_apply(rz_guess_projection *self, const void *b, void *x, bool has_guess);

/* Adds a solution, and drops the oldest. */
void rz_guess_projection_add(rz_guess_projection *self, const void *x);

/* Drops the earlier solutions. */
void rz_guess_projection_clear(rz_guess_projection *self);

#endif
