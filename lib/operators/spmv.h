/* One SpMV or SpMM, with the epilogue that every format shares:
 *
 *     y = alpha A x + sum of add[t].weight add[t].vector,    *dot = Re(dot_with^H y)
 *
 * All arrays are on the device. An added vector is laid out as y is, and may be y itself. */
#ifndef RZ_OPERATORS_SPMV_H
#define RZ_OPERATORS_SPMV_H

#include "core/scalar.h"
#include "core/view.h"

enum { RZ_MAX_TERMS = 3 };

typedef struct {
    const void *vector; /* null if absent */
    ritz_scalar weight;
} rz_term;

typedef struct {
    const void *x;
    void *y;
    ritz_scalar alpha;
    rz_term add[RZ_MAX_TERMS];
    const void *dot_with; /* null if no dot is wanted; only for one contiguous column */
    double *dot;
    bool has_partial_dot; /* dot points to an rz_partial_sums, and need not be added up */
    int64_t columns;      /* 0 means 1 */
    rz_strides x_strides, y_strides; /* zeros mean column-major and contiguous */
    bool in_internal_order;          /* all the vectors are in the order A->order */
} rz_spmv_args;

/* One pass of r = b - (A + shift I) x in extended precision, on contiguous vectors. */
typedef struct {
    const void *x;
    const void *b; /* null in a later pass, which continues from r + remainder */
    double shift;
    void *r;
    void *remainder; /* what rounding the sum to r leaves; null if there is only one pass */
} rz_residual_args;

/* What the epilogue reads for element `at` of y. A kernel may fetch it early. */
typedef struct {
    scalar added[RZ_MAX_TERMS], dot_with;
} rz_epilogue_inputs;

RZ_INLINE rz_epilogue_inputs rz_load_epilogue_inputs(const rz_spmv_args *p, int64_t at)
{
    rz_epilogue_inputs extras;
    scalar zero = 0;
    for (int t = 0; t < RZ_MAX_TERMS; t++)
        extras.added[t] = p->add[t].vector ? ((const scalar *)p->add[t].vector)[at] : zero;
    extras.dot_with = p->dot_with ? ((const scalar *)p->dot_with)[at] : zero;
    return extras;
}

/* That element of y, given the one of A x. */
RZ_INLINE scalar rz_apply_epilogue(const rz_spmv_args *p, rz_epilogue_inputs extras, scalar sum)
{
    sum *= make_scalar(p->alpha.re, p->alpha.im);
    for (int t = 0; t < RZ_MAX_TERMS; t++)
        sum += make_scalar(p->add[t].weight.re, p->add[t].weight.im) * extras.added[t];
    return sum;
}

/* These store it, and return its share of the dot. */
RZ_INLINE double rz_store_at(const rz_spmv_args *p, int64_t at, rz_epilogue_inputs extras,
                             scalar sum)
{
    scalar y = ((scalar *)p->y)[at] = rz_apply_epilogue(p, extras, sum);
    return inner(extras.dot_with, y);
}

RZ_INLINE double rz_store(const rz_spmv_args *p, int64_t i, int64_t column, scalar sum)
{
    int64_t at = i * p->y_strides.row + column * p->y_strides.column;
    return rz_store_at(p, at, rz_load_epilogue_inputs(p, at), sum);
}

#endif
