/* The solution on the Dirichlet rows. */
#include "core/kernel.h"

typedef struct {
    const uint8_t *is_dirichlet;
    const scalar *b, *diagonal;
    scalar *x;
} dirichlet_args;

/* x = b / diagonal on the Dirichlet rows; with no diagonal yet, x marks them with ones. */
ROW void dirichlet_row(const dirichlet_args *v, int64_t i)
{
    if (!v->diagonal)
        v->x[i] = make_scalar(v->is_dirichlet[i], 0);
    else if (v->is_dirichlet[i] && !is_zero(v->diagonal[i]))
        v->x[i] = scaled(v->b[i], 1 / (double)real_part(v->diagonal[i]));
}
RZ_KERNEL(TYPED, solve_dirichlet_rows, dirichlet_args, dirichlet_row)
