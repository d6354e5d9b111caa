/* The modes and the scale of the finest level. */
#include "core/kernel.h"

typedef struct {
    const scalar *given; /* column-major; if null, a constant in each field */
    int node_size, exact_count, mode_count;
    int64_t n;
    const int32_t *slots; /* null if the rows keep their order */
    const rz_truncated_double *scale;
    double typical;           /* scale */
    const void *test_vectors; /* row-major, by slot */
    int test_count;
    bool is_single; /* the test vectors */
    wide *modes;    /* zeroed */
} finest_modes_args;

/* A null vector of A, divided by S, is one of S A S. */
ROW void finest_modes_row(const finest_modes_args *v, int64_t i)
{
    int64_t slot = v->slots ? v->slots[i] : i;
    wide *modes = v->modes + slot * v->mode_count;
    double factor = v->typical / expand_double(v->scale[i]);
    for (int q = 0; q < v->exact_count; q++)
        modes[q] =
            (wide)(v->given ? v->given[q * v->n + i] : make_scalar(slot % v->node_size == q, 0)) *
            factor;
    for (int q = 0; q < v->test_count; q++)
        modes[v->exact_count + q] =
            v->is_single ? (wide)((const single *)v->test_vectors)[slot * v->test_count + q]
                         : ((const wide *)v->test_vectors)[slot * v->test_count + q];
}
RZ_KERNEL(TYPED, fill_finest_modes, finest_modes_args, finest_modes_row)

typedef struct {
    const rz_truncated_double *scale;
    double typical;
    double *kept, *change; /* change is null the first time */
} finest_scale_args;

/* Relative to the typical scale, so that the coarse levels stay near 1 whatever the units. */
ROW void finest_scale_row(const finest_scale_args *v, int64_t i)
{
    double scale = expand_double(v->scale[i]) / v->typical;
    if (v->change)
        v->change[i] = v->kept[i] / scale;
    v->kept[i] = scale;
}
RZ_KERNEL(INDEX, follow_finest_scale, finest_scale_args, finest_scale_row)
