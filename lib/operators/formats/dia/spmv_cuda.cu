/* DIA SpMV. Traffic: each stored value once, as its mirror image comes from the cache; or, with a
 * stencil table, one byte per row. */
#include "operators/formats/dia/layout.h"
#include "operators/formats/dia/spmv_cuda.cuh"
#include "operators/formats/dia/stencil_spmv_cuda.cuh"

template <int B, Values VALUES, int UNROLL, int RESIDENT, class Panel>
static __global__ void __launch_bounds__(THREADS, resident(RESIDENT))
    dia_spmv(Grid grid, const __grid_constant__ rz_dia_spmv_args v, Split split)
{
    if (!grid.enter())
        return;
    const rz_dia_layout &D = v.layout;
    Panel panel(v.product, split);
    unsigned rows_a_block = THREADS >> panel.lane_group_bits, stripes = gridDim.x / panel.groups;
    panel.select(blockIdx.x % panel.groups);
    unsigned first = blockIdx.x / panel.groups * rows_a_block, stride = stripes * rows_a_block;
    unsigned last = D.rows - 1, own = first + (threadIdx.x >> panel.lane_group_bits);
    uint8_t kind = VALUES == Values::table && D.rows ? D.stencil_index[min(own, last)] : 0;
    for (; first < (unsigned)D.rows; first += stride, own += stride) {
        unsigned i = min(own, last);
        Row<B, VALUES, Panel> row = {D, panel, i,
                                     VALUES == Values::table ? kind * (unsigned)D.count : i};
        if (VALUES == Values::table)
            kind = __ldca(D.stencil_index + min(own + stride, last));
        typename Panel::Extras extras[B];
        if (B == 1)
            extras[0] = panel.extras(i);
        row.template add_all<UNROLL>();
#pragma unroll
        for (int r = 0; r < B && B > 1; r++)
            extras[r] = panel.extras(i * B + r);
#pragma unroll
        for (int r = 0; r < B && own == i; r++)
            panel.store(i * B + r, row.sum[r], extras[r]);
    }
    panel.finish(grid);
}

/* Batches and resident blocks are as large as the registers allow. */
template <int B, Values VALUES, class Panel>
static void start(ritz_context *ctx, const rz_dia_spmv_args &v, Split split)
{
    constexpr int SIZE = sizeof(typename Panel::Sum), TERMS = B > 1        ? 2
                                                              : SIZE <= 8  ? RZ_MAX_BATCH_LENGTH
                                                              : SIZE <= 32 ? 4
                                                                           : 2;
    constexpr int UNROLL = VALUES == Values::half ? TERMS / 2 : TERMS;
    constexpr int RESIDENT = SIZE * B <= 4 ? 6 : SIZE * B <= 16 ? 4 : SIZE * B <= 32 ? 3 : 2;
    Shape shape = {rz_ceil_div(v.layout.rows, THREADS >> split.lane_group_bits) * split.groups,
                   THREADS};
    shape.multiple = split.groups;
    shape.waves = B > 1 ? 3 : 1; /* a thread block has few turns, so they even out badly */
    launch(ctx, dia_spmv<B, VALUES, UNROLL, RESIDENT, Panel>, shape, v, split);
}

extern "C" void RZ_TYPED(rz_dia_spmv_gpu)(ritz_context *ctx, int64_t, const void *arguments)
{
    const rz_dia_spmv_args &v = *(const rz_dia_spmv_args *)arguments;
    with_panel(v.product, rz_count_bits(WARP), [&](auto tag, Split split) {
        using Panel = typename decltype(tag)::type;
        if (v.layout.stencil_index && Panel::single && v.layout.rows >= MIN_ROWS_FOR_STRIPES)
            return RZ_TYPED(rz_stencil_spmv)(ctx, v);
        if (v.layout.stencil_index)
            return start<1, Values::table, Panel>(ctx, v, split);
        with_block(v.layout.block, [&](auto block) {
            constexpr int B = decltype(block)::value;
            (v.layout.half ? start<B, Values::half, Panel> : start<B, Values::whole, Panel>)(ctx, v,
                                                                                             split);
        });
    });
}
