/* Code shared by ritz_multiply() and ritz_csr_multiply(). */
#ifndef RZ_OPERATORS_MULTIPLY_H
#define RZ_OPERATORS_MULTIPLY_H

#include "operators/operator.h"

/* Validates the arguments of an SpMM with a matrix of this shape and type. */
RZ_C ritz_status rz_validate_product(ritz_context *ctx, const ritz_operator_info *A, ritz_op op,
                                     ritz_scalar alpha, ritz_dense X, ritz_scalar beta,
                                     ritz_dense Y);

/* Y = alpha A X + beta Y, for views on the device. */
RZ_C rz_spmv_args rz_make_spmv_args(ritz_scalar alpha, ritz_dense X, ritz_scalar beta,
                                    ritz_dense Y);

static inline bool rz_scalar_is_zero(ritz_scalar z)
{
    return z.re == 0 && z.im == 0;
}

#endif
