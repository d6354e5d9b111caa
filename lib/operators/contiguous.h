/* Implements all of rz_spmv_args for operators that only compute Y = A X on contiguous columns. */
#ifndef RZ_OPERATORS_CONTIGUOUS_H
#define RZ_OPERATORS_CONTIGUOUS_H

#include "operators/operator.h"

/* Queues Y = A X, for contiguous column-major views. */
typedef void rz_contiguous_multiply(const ritz_operator *A, ritz_dense X, ritz_dense Y);

typedef struct {
    rz_contiguous_multiply *multiply;
    bool conjugated;       /* the operator is the complex conjugate of what `multiply` applies */
    bool checks_stop_flag; /* in a loop, `multiply` does nothing once the stop flag is set */
    bool is_collective;    /* it is then called even on a rank with no rows */
    int64_t width;         /* maximum column count per call */
    void *x, *y;           /* scratch for that many, as a loop body cannot allocate */
} rz_contiguous_adapter;

/* Allocates the scratch, in A->layout_arena. */
RZ_C void rz_contiguous_setup(ritz_operator *A, rz_contiguous_adapter *packed);

RZ_C void rz_contiguous_apply(const ritz_operator *A, const rz_contiguous_adapter *packed,
                              const rz_spmv_args *p);

/* Whether the product is just y = alpha A x + beta y, with beta = p->add[0].weight or 0. */
static inline bool rz_is_axpby(const rz_spmv_args *p)
{
    bool adds_others = p->add[0].vector && p->add[0].vector != p->y;
    for (int t = 1; t < RZ_MAX_TERMS; t++)
        adds_others |= p->add[t].vector != NULL;
    return !adds_others && !p->dot_with;
}

#endif
