/* The vector pass of a Chebyshev iteration whose preconditioner is not the identity. */
#include "comm/global_kernel.h"
#include "operators/spmv.h"

/* The SpMV epilogue alone: y = alpha x + the added vectors, and its dot. */
ROW void epilogue_row(const rz_spmv_args *v, int64_t i, double *sum)
{
    sum[0] += rz_store_at(v, i, rz_load_epilogue_inputs(v, i), ((const scalar *)v->x)[i]);
}

ROW void epilogue_finish(const rz_spmv_args *v, const double *sum)
{
    if (v->dot_with)
        *v->dot = sum[0];
}
RZ_LOOP_KERNEL(TYPED, combine_iterates, rz_spmv_args, NOTHING, epilogue_row, 1, epilogue_finish)

typedef struct {
    const int32_t *sources; /* the row of `from` for each row of `to`; -1 for zeros */
    const scalar *from;
    scalar *to;
    int stride; /* of both */
} gather_rows_args;

ROW void gather_element(const gather_rows_args *v, int64_t element)
{
    int64_t source = v->sources[element / v->stride];
    scalar zero = 0;
    v->to[element] = source < 0 ? zero : v->from[source * v->stride + element % v->stride];
}
RZ_KERNEL(TYPED, gather_rows, gather_rows_args, gather_element)
