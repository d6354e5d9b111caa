/* SELL SpMV. Traffic: 4 + 8 B^2 bytes per block in FP64, and 2 per row. */
#include "operators/formats/sell/layout.h"
#include "operators/formats/sell/spmv_cuda.cuh"

template <int B, int UNROLL, int RESIDENT, class Panel>
static __global__ void __launch_bounds__(THREADS, resident(RESIDENT))
    sell_spmv(Grid grid, const __grid_constant__ rz_sell_spmv_args v, Split split)
{
    if (!grid.enter())
        return;
    const rz_sell_layout &S = v.layout;
    Panel panel(v.product, split);
    using Item = std::conditional_t<Panel::single, uint32_t, int64_t>;
    multiply_slices<B, UNROLL, Panel, Item>(S, panel, thread_in_grid() / WARP,
                                            threads_in_grid() / WARP,
                                            (S.slices << panel.lane_group_bits) * panel.groups);
    panel.finish(grid);
}

extern "C" void RZ_TYPED(rz_sell_spmv_gpu)(ritz_context *ctx, int64_t, const void *arguments)
{
    const rz_sell_spmv_args &v = *(const rz_sell_spmv_args *)arguments;
    with_block(v.layout.block, [&](auto block) {
        with_panel(v.product, rz_count_bits(WARP) - v.layout.lane_bits, [&](auto tag, Split split) {
            using Panel = typename decltype(tag)::type;
            constexpr int B = decltype(block)::value, SIZE = sizeof(typename Panel::Sum);
            constexpr int UNROLL = B == 1      ? (SIZE <= 8    ? 8
                                                  : SIZE <= 32 ? 4
                                                               : 2)
                                   : SIZE <= 8 ? 2
                                               : 1;
            constexpr int RESIDENT = SIZE * B <= 4    ? 5
                                     : SIZE * B <= 16 ? 4
                                     : SIZE * B <= 32 ? 3
                                                      : 2;
            int64_t warps = (v.layout.slices << split.lane_group_bits) * split.groups;
            Shape shape = {rz_ceil_div(warps * WARP, THREADS), THREADS};
            launch(ctx, sell_spmv<B, UNROLL, RESIDENT, Panel>, shape, v, split);
        });
    });
}
