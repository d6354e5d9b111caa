/* Sparse triangular solves: by substitution on the CPU, and by cuSPARSE on the GPU. */
#ifndef RZ_SPARSE_TRIANGULAR_SOLVE_H
#define RZ_SPARSE_TRIANGULAR_SOLVE_H

#include "core/loop.h"
#include "sparse/csr.h"

/* T has block = 1, and a real diagonal without zeros. */
typedef struct {
    rz_csr T;
    bool upper;
    struct rz_gpu_triangular_analysis *analysis;
} rz_triangular_system;

/* Moves T's arrays from `owner` to `arena`, and analyses them. */
RZ_C void rz_triangular_analyze(rz_arena *arena, rz_arena *owner, rz_triangular_system *triangle);

/* Queues x = T^-1 b, for device vectors. It may be part of a loop body, which the host then drives.
 */
RZ_C void rz_triangular_solve(ritz_context *ctx, const rz_triangular_system *system, const void *b,
                              void *x);

/* Call this before releasing the arena, whatever failed. */
RZ_C void rz_triangular_destroy(ritz_context *ctx, rz_triangular_system *triangle);

/* The argument of the back ends' kernels. */
typedef struct {
    rz_triangular_system system;
    const void *b;
    void *x;
} rz_triangular_solve_args;

/* The CUDA back end's parts. */
RZ_C void rz_gpu_triangular_analyze(rz_arena *arena, rz_triangular_system *triangle,
                                    int32_t *start);
RZ_C void rz_gpu_triangular_destroy(rz_triangular_system *triangle);
RZ_C rz_kernel rz_gpu_triangular_solve;

#endif
