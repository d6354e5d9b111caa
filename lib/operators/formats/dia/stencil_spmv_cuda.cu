/* SpMV for a large matrix in the stencil format. At 17 bytes per row in FP64 it is
 * instruction-bound, so a thread takes several rows, whose addresses differ by constants. */
#include "operators/formats/dia/layout.h"
#include "operators/formats/dia/stencil_spmv_cuda.cuh"

/* At an EDGE, a row or column outside the matrix is clamped, as in spmv_cuda.cuh. COUNT is the
 * number of diagonals, or 0 for any. */
template <bool EDGE, int ROWS, int COUNT>
static __device__ void multiply_stripe(const rz_dia_spmv_args &v, OneColumn &panel, unsigned first)
{
    constexpr int UNROLL = COUNT ? COUNT : sizeof(scalar) <= 8 ? 3 : 1;
    const rz_dia_layout &D = v.layout;
    auto row = [&](int r) {
        return EDGE ? min(first + r * THREADS, (unsigned)D.rows - 1) : first + r * THREADS;
    };
    const scalar *values[ROWS];
    Pack<1> sum[ROWS] = {};
#pragma unroll
    for (int r = 0; r < ROWS; r++)
        values[r] =
            (const scalar *)D.value +
            (EDGE ? D.stencil_index[row(r)] : (D.stencil_index + first)[r * THREADS]) * D.count;
#pragma unroll UNROLL
    for (int d = 0; d < (COUNT ? COUNT : D.count); d++) {
        const scalar *x = (const scalar *)v.product.x + (first + D.offset[d]);
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            scalar a = load_cached(values[r] + d);
            Pack<1> element = EDGE ? panel.load(min(row(r) + D.offset[d], (unsigned)D.cols - 1))
                                   : Pack<1>{load_cached(x + r * THREADS)};
            if (!is_zero(a))
                sum[r].add(a, element);
        }
    }
    OneColumn::Extras extras[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; r++)
        extras[r] = panel.extras(row(r));
#pragma unroll
    for (int r = 0; r < ROWS; r++)
        if (!EDGE || row(r) == first + r * THREADS)
            panel.store(row(r), sum[r], extras[r]);
}

template <int ROWS, int COUNT, int RESIDENT>
static __global__ void __launch_bounds__(THREADS, resident(RESIDENT))
    stencil_spmv(Grid grid, const __grid_constant__ rz_dia_spmv_args v)
{
    constexpr int STRIPE = ROWS * THREADS;
    if (!grid.enter())
        return;
    const rz_dia_layout &D = v.layout;
    OneColumn panel(v.product, {});
    int64_t lowest = D.offset[0], highest = D.offset[D.count - 1],
            stride = (int64_t)gridDim.x * STRIPE;
    auto is_inside = [&](int64_t first) {
        return first + lowest >= 0 && first + STRIPE + highest <= D.cols &&
               first + STRIPE <= D.rows;
    };
    for (int64_t first = (int64_t)blockIdx.x * STRIPE; first < D.rows; first += stride) {
        if (is_inside(first))
            multiply_stripe<false, ROWS, COUNT>(v, panel, (unsigned)first + threadIdx.x);
        else
            multiply_stripe<true, ROWS, 0>(v, panel, (unsigned)first + threadIdx.x);
    }
    panel.finish(grid);
}

template <int COUNT>
static void start(ritz_context *ctx, const rz_dia_spmv_args &v)
{
    constexpr int ROWS = COUNT ? 2 : 4, RESIDENT = sizeof(scalar) > 8 ? 2 : COUNT ? 6 : 4;
    launch(ctx, stencil_spmv<ROWS, COUNT, RESIDENT>,
           {rz_ceil_div(v.layout.rows, ROWS * THREADS), THREADS}, v);
}

/* The short stencils have their loops unrolled. */
void RZ_TYPED(rz_stencil_spmv)(ritz_context *ctx, const rz_dia_spmv_args &v)
{
    int count = v.layout.count;
    (count == 5 ? start<5> : count == 7 ? start<7> : count == 9 ? start<9> : start<0>)(ctx, v);
}
