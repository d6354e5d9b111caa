/* A Krylov method's vectors must stay zero on the Dirichlet rows. */
#include "core/kernel.h"

typedef struct {
    const uint8_t *is_zeroed;
    scalar *z;
} zero_rows_args;

ROW void zero_row(const zero_rows_args *v, int64_t i)
{
    if (v->is_zeroed[i])
        v->z[i] = make_scalar(0, 0);
}
RZ_KERNEL(TYPED, zero_rows, zero_rows_args, zero_row)
