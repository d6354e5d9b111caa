/* Operations on one device vector. */
#ifndef RZ_DENSE_VECTOR_H
#define RZ_DENSE_VECTOR_H

#include "core/view.h"

/* The 2-norm of a contiguous column over all ranks, without overflow or underflow; infinity if an
 * element is not finite. */
double rz_compute_norm(ritz_context *ctx, ritz_dense x);

#endif
