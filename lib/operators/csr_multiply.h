/* SpMV and SpMM directly from the caller's CSR arrays, with no operator. */
#ifndef RZ_OPERATORS_CSR_MULTIPLY_H
#define RZ_OPERATORS_CSR_MULTIPLY_H

#include "core/view.h"
#include "ritz/operator.h"

/* A nonempty matrix with both triangles, valid indices of one width and no duplicates, on the
 * device. */
typedef struct {
    ritz_csr csr;
    int64_t entries;
    ritz_op op;
    ritz_scalar alpha, beta;
    ritz_dense X, Y;
} rz_csr_multiply_args;

/* Queues the product. Returns false, having done nothing, if cuSPARSE cannot take it. */
RZ_C bool rz_cusparse_multiply(ritz_context *ctx, const rz_csr_multiply_args *v);

#endif
