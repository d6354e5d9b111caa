/* Kernels: parallel loops that are written once, in a *_kernels.h, and run on either back end.
 *
 *   typedef struct { scalar *y; const scalar *x; double a; } axpy_args;
 *   ROW void axpy_row(const axpy_args *v, int64_t i) { v->y[i] += (real)v->a * v->x[i]; }
 *   RZ_KERNEL(TYPED, axpy, axpy_args, axpy_row)
 *
 * defines `axpy(ctx, type, n, (axpy_args){y, x, 2})` for drivers. An INDEX kernel touches no
 * scalars and takes no type. Kernel names are unique in the library, and static names in a module.
 * No *_kernels.h includes another.
 *
 * - RZ_KERNEL: row(v, i) for each i < n.
 * - RZ_REDUCTION: row(v, i, t) accumulates sums in t[0 .. SUMS) and maxima in
 *   t[SUMS .. SUMS + MAXIMA), both from zero. The driver waits, and gets an rz_reduction.
 * - RZ_GLOBAL_REDUCTION: the same over all ranks. It is collective.
 * - RZ_NONZERO_KERNEL, RZ_NONZERO_REDUCTION: row(v, i, k) and row(v, i, k, t) for each nonzero k,
 *   in row i, of the rz_csr v->A. n is the nonzero count.
 * - RZ_LANES_KERNEL: row(v, i, lanes) for rows of about v->usual items, which the lanes share. See
 *   lanes.h.
 * - RZ_LOOP_KERNEL, for loop bodies: prepare(v) reads coefficients from device memory into a
 *   private copy of the arguments; row(v, i, sum) adds to sum[0 .. SUMS); then finish(v, sum) runs
 *   once, on the device, with the sums of all ranks. Pass NOTHING for an unused function.
 * - RZ_LOCAL_LOOP_KERNEL: the same with the local sums only.
 *
 * Waiting for the last thread costs a GPU as much as a small kernel does. Two variants avoid that:
 *
 * - RZ_PARTIAL_SUMS_KERNEL: an RZ_LOOP_KERNEL with no finish. It stores its sums in the
 *   rz_partial_sums at v->parts, for reduce_partial_sums() in a later kernel's prepare or lead.
 * - RZ_LEADER_KERNEL: prepare(v) and row(v, i), while lead(v) concurrently updates the loop's
 *   scalars and returns its stop flag. The rows still run. At most one per loop body.
 *
 * A kernel that sums over ranks needs comm/global_kernel.h.
 * Sums are added in a fixed order. Load before storing: the compiler must assume that arrays alias.
 */
#ifndef RZ_CORE_KERNEL_H
#define RZ_CORE_KERNEL_H

#include "core/lanes.h"
#include "core/loop.h"
#include "core/scalar.h"
#include "core/view.h"

/* On a distributed context, an RZ_LOOP_KERNEL stores its sums in ctx->communicator.sums. After
 * their allreduce it is launched again with this n, to run only its finish function. */
enum { RZ_ONLY_FINISH = -1 };

#define NOTHING(...) ((void)0)

/* Integer atomics, which return the old value. Results must not depend on the order of arrival. */
#ifdef __CUDACC__

#define RZ_ATOMIC_ADD(target, amount) atomicAdd(target, amount)
#define RZ_ATOMIC_COMPARE_AND_SWAP(target, expected, desired) atomicCAS(target, expected, desired)
#else

#define RZ_ATOMIC_ADD(target, amount) __sync_fetch_and_add(target, amount)
#define RZ_ATOMIC_COMPARE_AND_SWAP(target, expected, desired) \
    __sync_val_compare_and_swap(target, expected, desired)
#endif

ROW int64_t atomic_add(int64_t *target, int64_t amount)
{
    return (int64_t)RZ_ATOMIC_ADD((unsigned long long *)target, (unsigned long long)amount);
}

ROW int32_t atomic_compare_and_swap(int32_t *target, int32_t expected, int32_t desired)
{
    return RZ_ATOMIC_COMPARE_AND_SWAP(target, expected, desired);
}

/* lanes_sum() of a scalar. */
ROW scalar lanes_sum_scalar(rz_lanes lanes, scalar x)
{
    return make_scalar(lanes_sum(lanes, real_part(x)),
                       RZ_COMPLEX ? lanes_sum(lanes, imag_part(x)) : 0);
}

ROW void update_maximum(double *maximum, double value)
{
    *maximum = value > *maximum ? value : *maximum;
}

/* A maximum can encode the lowest index at which a condition held. get_first_index() decodes it, or
 * returns -1 if there was none. */
#define RZ_FIRST_INDEX_BASE 4503599627370496.0
ROW void record_first_index(double *maximum, int64_t index)
{
    update_maximum(maximum, RZ_FIRST_INDEX_BASE - (double)index);
}

RZ_INLINE int64_t get_first_index(double maximum)
{
    return maximum > 0 ? (int64_t)(RZ_FIRST_INDEX_BASE - maximum) : -1;
}

#define RZ_KERNEL(kind, name, Args, row) \
    RZ_DEFINE_KERNEL(kind, QUEUE, ROWS, name, Args, NOTHING, row(v, i), 0, 0, NOTHING)
#define RZ_REDUCTION(kind, name, Args, row, SUMS, MAXIMA) \
    RZ_DEFINE_KERNEL(kind, AWAIT, ROWS, name, Args, NOTHING, row(v, i, sum), SUMS, MAXIMA, NOTHING)
#define RZ_GLOBAL_REDUCTION(kind, name, Args, row, SUMS, MAXIMA) \
    RZ_DEFINE_KERNEL(kind, GATHER, ROWS, name, Args, NOTHING, row(v, i, sum), SUMS, MAXIMA, NOTHING)
#define RZ_NONZERO_KERNEL(kind, name, Args, row) \
    RZ_DEFINE_KERNEL(kind, QUEUE, ENTRIES, name, Args, NOTHING, row(v, i, k), 0, 0, NOTHING)
#define RZ_NONZERO_REDUCTION(kind, name, Args, row, SUMS, MAXIMA)                                \
    RZ_DEFINE_KERNEL(kind, AWAIT, ENTRIES, name, Args, NOTHING, row(v, i, k, sum), SUMS, MAXIMA, \
                     NOTHING)
#define RZ_LOOP_KERNEL(kind, name, Args, prepare, row, SUMS, finish) \
    RZ_DEFINE_KERNEL(kind, SHARE, PREPARED, name, Args, prepare, row(v, i, sum), SUMS, 0, finish)
#define RZ_LOCAL_LOOP_KERNEL(kind, name, Args, prepare, row, SUMS, finish) \
    RZ_DEFINE_KERNEL(kind, QUEUE, PREPARED, name, Args, prepare, row(v, i, sum), SUMS, 0, finish)
#define RZ_LANES_KERNEL(kind, name, Args, row) \
    RZ_DEFINE_KERNEL(kind, QUEUE, LANES, name, Args, NOTHING, row(v, i, lanes), 0, 0, NOTHING)
#define RZ_PARTIAL_SUMS_KERNEL(kind, name, Args, prepare, row, SUMS) \
    RZ_DEFINE_KERNEL(kind, LEAVE, PREPARED, name, Args, prepare, row(v, i, sum), SUMS, 0, NOTHING)
#define RZ_LEADER_KERNEL(kind, name, Args, prepare, row, lead) \
    RZ_DEFINE_KERNEL(kind, LED, PREPARED, name, Args, prepare, row(v, i), 0, 0, lead)

/* The kernel of `name` for this context, among rz_name_cpu_double, rz_name_gpu_float, ... */
#define RZ_DECLARE_KERNELS(name)       \
    RZ_DECLARE_TYPED(rz_##name##_cpu); \
    RZ_DECLARE_TYPED(rz_##name##_gpu)
#define RZ_DECLARE_TYPED(prefix)            \
    RZ_C rz_kernel prefix##_double;         \
    RZ_C rz_kernel prefix##_float;          \
    RZ_C rz_kernel prefix##_complex_double; \
    RZ_C rz_kernel prefix##_complex_float
#define RZ_SELECT_BY_TYPE(prefix, type) ((rz_kernel *[]){RZ_EACH_TYPE(prefix)}[type])
#ifdef HAVE_CUDA
#define RZ_FOR_BACKEND(ctx, on_cpu, on_gpu) ((ctx)->gpu ? (on_gpu) : (on_cpu))
#else
#define RZ_FOR_BACKEND(ctx, on_cpu, on_gpu) (on_cpu)
#endif
#define RZ_SELECT_TYPED(name, ctx, type)                          \
    RZ_FOR_BACKEND(ctx, RZ_SELECT_BY_TYPE(rz_##name##_cpu, type), \
                   RZ_SELECT_BY_TYPE(rz_##name##_gpu, type))
#define RZ_SELECT_INDEX(name, ctx, type) \
    RZ_FOR_BACKEND(ctx, rz_##name##_cpu_double, rz_##name##_gpu_double)

#ifdef RZ_KERNEL_UNIT /* each back end's kernel_skeleton header defines RZ_SKELETON */

#define RZ_DEFINE_KERNEL(kind, ...) RZ_SKELETON_##kind(__VA_ARGS__)
#define RZ_SKELETON_TYPED RZ_SKELETON
#if RZ_TYPE_CODE == 0
#define RZ_SKELETON_INDEX RZ_SKELETON
#else
#define RZ_SKELETON_INDEX(...)
#endif

#else /* a driver gets a function that launches the kernel */

static inline rz_reduction rz_await_reduction(ritz_context *ctx)
{
    rz_reduction result = {{0}};
    rz_wait(ctx);
    if (!ctx->status)
        memcpy(result.of, ctx->reduction_result, sizeof result.of);
    return result;
}

#define RZ_PARAMETERS_TYPED ritz_context *ctx, ritz_type type
#define RZ_PARAMETERS_INDEX ritz_context *ctx
#define RZ_RESULT_QUEUE void
#define RZ_RESULT_SHARE void
#define RZ_RESULT_LEAVE void
#define RZ_RESULT_LED void
#define RZ_RESULT_AWAIT rz_reduction
#define RZ_RESULT_GATHER rz_reduction
#define RZ_THEN_QUEUE(SUMS, MAXIMA) (void)0
#define RZ_THEN_SHARE(SUMS, MAXIMA) \
    rz_finish_global_kernel(ctx, kernel, &arguments, sizeof arguments, SUMS)
#define RZ_THEN_LEAVE(SUMS, MAXIMA) \
    rz_queue_partial_sums_allreduce(ctx, (double *)arguments.parts, SUMS, true)
#define RZ_THEN_LED(SUMS, MAXIMA) (void)0
#define RZ_THEN_AWAIT(SUMS, MAXIMA) return rz_await_reduction(ctx)
#define RZ_THEN_GATHER(SUMS, MAXIMA) return rz_allreduce(ctx, rz_await_reduction(ctx), SUMS, MAXIMA)
#define RZ_DEFINE_KERNEL(kind, mode, shape, name, Args, prepare, row, SUMS, MAXIMA, finish) \
    RZ_DECLARE_KERNELS(name);                                                               \
    static inline RZ_RESULT_##mode name(RZ_PARAMETERS_##kind, int64_t n, Args arguments)    \
    {                                                                                       \
        rz_kernel *kernel = RZ_SELECT_##kind(name, ctx, type);                              \
        rz_launch(ctx, kernel, n, &arguments, sizeof arguments);                            \
        RZ_THEN_##mode(SUMS, MAXIMA);                                                       \
    }

#endif
#endif
