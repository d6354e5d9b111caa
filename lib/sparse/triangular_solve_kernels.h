/* Substitution for the CPU, and offsets for cuSPARSE. */
#include "core/kernel.h"
#include "sparse/triangular_solve.h"

/* The whole solve is one item, as each row waits for the one before. */
ROW void substitute_all(const rz_triangular_solve_args *v, int64_t only)
{
    const rz_csr *T = &v->system.T;
    bool upper = v->system.upper;
    const scalar *value = (const scalar *)T->values;
    scalar *x = (scalar *)v->x;
    for (int64_t done = only; done < T->rows; done++) {
        int64_t i = upper ? T->rows - 1 - done : done;
        int64_t begin = T->row_offsets[i] + upper, end = T->row_offsets[i + 1] - !upper;
        scalar sum = ((const scalar *)v->b)[i];
        for (int64_t k = begin; k < end; k++)
            sum -= value[k] * x[T->column_indices[k]];
        x[i] = sum * (1 / real_part(value[upper ? begin - 1 : end]));
    }
}
RZ_KERNEL(TYPED, substitute, rz_triangular_solve_args, substitute_all)

typedef struct {
    const int64_t *from;
    int32_t *to;
} short_offsets_args;

ROW void short_offset_row(const short_offsets_args *v, int64_t i)
{
    v->to[i] = (int32_t)v->from[i];
}
RZ_KERNEL(INDEX, shorten_offsets, short_offsets_args, short_offset_row)
