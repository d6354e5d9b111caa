/* Distributed operators: their rows reference other ranks' parts of x. */
#ifndef RZ_OPERATORS_DISTRIBUTED_H
#define RZ_OPERATORS_DISTRIBUTED_H

#include "operators/operator.h"

/* The operator of a distributed CSR matrix. Takes ownership of the operator of its local
 * columns. */
RZ_C ritz_operator *rz_distributed_operator_create(ritz_context *ctx, ritz_operator *own,
                                                   const rz_distributed_csr *matrix);

/* rz_operator_from_import() for a rank's rows. */
RZ_C ritz_operator *rz_distributed_operator_from_import(rz_arena *arena, rz_import *import,
                                                        ritz_plan plan);

#endif
