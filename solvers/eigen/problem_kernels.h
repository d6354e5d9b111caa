/* A histogram of magnitudes, for their median. */
#include "comm/global_kernel.h"

enum { OCTAVES = RZ_MAX_SUMS - 1 };

typedef struct {
    const scalar *x;
    double top;
} octave_args;

/* t[s] counts the elements from top / 2^s up, and t[OCTAVES] those that are not zero. */
ROW void octave_row(const octave_args *v, int64_t i, double *t)
{
    double size = magnitude(v->x[i]);
    for (int s = 0; s < OCTAVES; s++)
        t[s] += size * (1 << s) >= v->top;
    t[OCTAVES] += size > 0;
}
RZ_GLOBAL_REDUCTION(TYPED, count_by_octave, octave_args, octave_row, OCTAVES + 1, 0)
