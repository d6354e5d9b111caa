/* The kernels of rz_extract_definite_lower(). */
#include "core/kernel.h"
#include "sparse/csr.h"

typedef struct {
    rz_csr A, lower;
    int64_t nearest;
    double *diagonal;
} lower_args;

/* Counts the row's entries or, once they have room, stores them. The bound allows for rounding. */
ROW void definite_lower_row(const lower_args *v, int64_t i)
{
    scalar *value = (scalar *)v->lower.values;
    double own = v->diagonal[i];
    int64_t at = value ? v->lower.row_offsets[i] : 0;
    int64_t end =
        rz_lower_bound(v->A.column_indices, v->A.row_offsets[i], v->A.row_offsets[i + 1], i);
    for (int64_t k = rz_max(v->A.row_offsets[i], end - v->nearest); k < end; k++) {
        scalar a = ((const scalar *)v->A.values)[k];
        if (is_zero(a) || !(inner(a, a) < 1.001 * own * v->diagonal[v->A.column_indices[k]]))
            continue;
        if (value) {
            v->lower.column_indices[at] = v->A.column_indices[k];
            value[at] = own < 0 ? -a : a;
        }
        at++;
    }
    if (value) {
        v->lower.column_indices[at] = (int32_t)i;
        value[at] = make_scalar(own != 0 ? fabs(own) : 1, 0);
    } else {
        v->lower.row_offsets[i] = at + 1;
    }
}
RZ_KERNEL(TYPED, keep_definite_lower, lower_args, definite_lower_row)
