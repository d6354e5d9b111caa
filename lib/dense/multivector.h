/* Multivectors: column-major blocks of vectors on the device, with their rows distributed. */
#ifndef RZ_DENSE_MULTIVECTOR_H
#define RZ_DENSE_MULTIVECTOR_H

#include "dense/host_matrix.h"

/* Uninitialised, with columns that are aligned but do not share cache sets. */
ritz_dense rz_multivector_create(rz_arena *arena, ritz_type type, int64_t rows, int64_t cols);

static inline void *rz_column(ritz_dense X, int64_t j)
{
    return rz_get_column(X, j).data;
}

/* `to` may overlap `from` if it comes first. */
void rz_multivector_copy(ritz_context *ctx, ritz_dense to, ritz_dense from);

/* X^H Y, which synchronizes; and Y = X C for as many columns of X and Y as C needs. */
rz_host_matrix rz_multivector_dot(rz_arena *arena, ritz_dense X, ritz_dense Y);
void rz_multivector_combine(ritz_context *ctx, ritz_dense X, rz_host_matrix C, ritz_dense Y);

#endif
