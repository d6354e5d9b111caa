/* The storage formats of sparse operators. docs/architecture.md says how to add one. */
#ifndef RZ_FORMATS_FORMATS_H
#define RZ_FORMATS_FORMATS_H

#include "operators/operator.h"

extern const rz_operator_ops rz_csr_ops, rz_dia_ops, rz_stencil_ops, rz_sell_ops, rz_tiles_ops;

/* A's SELL layout for other values on A's pattern, sharing its index arrays. */
void rz_sell_share_pattern(ritz_operator *twin, const ritz_operator *A, const rz_csr *csr);

/* Whether the GPU multiplies this matrix: the CPU tunes only CSR and DIA. */
static inline bool rz_is_gpu_operator(const ritz_operator *A)
{
    return A->arena.ctx->gpu;
}

/* Gives A a host copy of its layout. Returns true, for `plan` to pass on. */
static inline bool rz_store_layout(ritz_operator *A, const void *layout, size_t size)
{
    A->layout = rz_arena_allocate_host(&A->layout_arena, 1, size);
    if (A->layout)
        memcpy(A->layout, layout, size);
    return true;
}

/* The `apply` of a format whose kernels, named in layout.h, take the SpMV arguments and its
 * layout. */
#define RZ_APPLY_WITH_KERNEL(name)                                                            \
    static void apply(const ritz_operator *A, const rz_spmv_args *product)                    \
    {                                                                                         \
        rz_##name##_spmv_args arguments = {*product, *(const rz_##name##_layout *)A->layout}; \
        rz_launch(A->arena.ctx, RZ_SELECT_TYPED(name##_spmv, A->arena.ctx, A->info.type),     \
                  A->info.rows, &arguments, sizeof arguments);                                \
    }

#endif
