/* Dot products and linear combinations of column segments, for a VECTORISED function to inline. */
#ifndef RZ_DENSE_VECTOR_CPU_H
#define RZ_DENSE_VECTOR_CPU_H

#include "backend/cpu/simd.h"

/* Re(a^H b), in interleaved parts that do not depend on the instruction set. */
INLINED double compute_segment_dot(const scalar *a, const scalar *b, int64_t count)
{
    enum { ACCUMULATOR_COUNT = 16 };
    double part[ACCUMULATOR_COUNT] = {0}, dot = 0;
    int64_t i = 0;
    for (; i + ACCUMULATOR_COUNT <= count; i += ACCUMULATOR_COUNT)
        UNROLLED
    for (int q = 0; q < ACCUMULATOR_COUNT; q++)
        part[q] += inner(a[i + q], b[i + q]);
    for (; i < count; i++)
        dot += inner(a[i], b[i]);
    UNROLLED
    for (int q = 0; q < ACCUMULATOR_COUNT / 4; q++)
        dot += (part[q] + part[q + ACCUMULATOR_COUNT / 4]) +
               (part[q + ACCUMULATOR_COUNT / 2] + part[q + 3 * ACCUMULATOR_COUNT / 4]);
    return dot;
}

enum { MAX_ADDENDS = 4 };

typedef struct {
    const scalar *vector;
    scalar weight;
} addend;

INLINED void combine_known(scalar *y, scalar alpha, const scalar *x, const addend *add,
                           const int terms, int64_t count)
{
    int64_t i = 0;
    for (; i + PACK <= count; i += PACK) {
        pack elements = alpha * *(const pack *)(x + i);
        UNROLLED
        for (int t = 0; t < terms; t++)
            elements += add[t].weight * *(const pack *)(add[t].vector + i);
        *(pack *)(y + i) = elements;
    }
    for (; i < count; i++) {
        scalar element = alpha * x[i];
        UNROLLED
        for (int t = 0; t < terms; t++)
            element += add[t].weight * add[t].vector[i];
        y[i] = element;
    }
}

/* y = alpha x + the addends. Any of these vectors may be y. */
INLINED void combine(scalar *y, scalar alpha, const scalar *x, const addend *add, int terms,
                     int64_t count)
{
    UNROLLED
    for (int known = 0; known <= MAX_ADDENDS; known++)
        if (terms == known)
            combine_known(y, alpha, x, add, known, count);
}

#endif
