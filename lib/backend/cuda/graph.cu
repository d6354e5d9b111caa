/* A recorded loop as CUDA graphs. They are built node by node: stream capture would make
 * cudaDeviceSynchronize() fail on every other thread of the program. */
#include "backend/cuda/gpu.cuh"
#include "core/call.h"

#include <cstdlib>

#if CUDART_VERSION < 13000
#define cudaGraphAddDependencies cudaGraphAddDependencies_v2
#endif

/* A graph repeats a short body, so that launching it takes the host less time than running it
 * takes the GPU. Ranks communicate even after the stop, so their bodies are not repeated. */
constexpr int KERNELS_PER_GRAPH = 24;

/* A shorter sequence between external calls runs sooner when it is launched directly. */
constexpr int MIN_KERNELS_PER_GRAPH = 4;

struct GraphBuilder {
    cudaGraph_t graph;
    cudaGraphNode_t last_node;
};

/* Consecutive calls of the repeated body. loop->compiled is an array of them, with a zeroed end. */
struct Segment {
    const rz_call *first;
    int call_count;
    cudaGraphExec_t graph; /* null if the calls are launched directly */
};

void rz_gpu_add_node(ritz_context *ctx, const cudaKernelNodeParams &parameters, bool overlaps)
{
    GraphBuilder *builder = ctx->gpu->graph_builder;
    cudaGraphNode_t node = nullptr;
    cudaGraphEdgeData edge = {};
    if (overlaps) {
        edge.from_port = cudaGraphKernelNodePortProgrammatic;
        edge.type = cudaGraphDependencyTypeProgrammatic;
    }
    if (rz_cuda_ok(ctx, cudaGraphAddKernelNode(&node, builder->graph, nullptr, 0, &parameters)) &&
        builder->last_node)
        rz_cuda_ok(ctx,
                   cudaGraphAddDependencies(builder->graph, &builder->last_node, &node, &edge, 1));
    builder->last_node = node;
}

static const rz_call *get_next_call(const rz_loop *loop, const rz_call *call)
{
    return call->next ? call->next : loop->first;
}

static void invoke_calls(ritz_context *ctx, const rz_loop *loop, const Segment &segment)
{
    const rz_call *call = segment.first;
    for (int k = 0; k < segment.call_count && !ctx->status; k++, call = get_next_call(loop, call))
        rz_loop_invoke(loop, call);
}

static void build_graph(ritz_context *ctx, const rz_loop *loop, Segment *segment)
{
    GraphBuilder builder = {};
    if (ctx->status || !rz_cuda_ok(ctx, cudaGraphCreate(&builder.graph, 0)))
        return;
    ctx->gpu->graph_builder = &builder;
    invoke_calls(ctx, loop, *segment);
    ctx->gpu->graph_builder = nullptr;
    if (!ctx->status)
        rz_cuda_ok(ctx, cudaGraphInstantiate(&segment->graph, builder.graph));
    cudaGraphDestroy(builder.graph);
}

/* Splits the repeated body at its external calls, and builds a graph for each long sequence. */
static void compile(ritz_context *ctx, rz_loop *loop)
{
    int pass_count = loop->allreduce_or ? 1 : (int)rz_max(1, KERNELS_PER_GRAPH / loop->calls);
    int call_count = pass_count * loop->calls;
    auto *segment = (Segment *)calloc(call_count + 1, sizeof(Segment));
    if (!segment)
        rz_set_error(ctx, RITZ_OUT_OF_MEMORY, "out of host memory");
    loop->compiled = segment;
    const rz_call *call = loop->first;
    for (; call_count && !ctx->status; segment++) {
        bool is_external = call->is_external;
        segment->first = call;
        for (; call_count && call->is_external == is_external; call_count--) {
            segment->call_count++;
            call = get_next_call(loop, call);
        }
        if (!is_external && segment->call_count >= MIN_KERNELS_PER_GRAPH)
            build_graph(ctx, loop, segment);
    }
}

static void launch_segments(ritz_context *ctx, const rz_loop *loop)
{
    for (auto *segment = (const Segment *)loop->compiled; segment->first; segment++)
        if (!segment->graph)
            invoke_calls(ctx, loop, *segment);
        else if (!ctx->status)
            rz_cuda_ok(ctx, cudaGraphLaunch(segment->graph, ctx->gpu->stream));
}

/* Marks the end of the work so far. Ranks must launch equally many graphs, so they use a snapshot
 * of the stop flag from this point, not its value when each host reads it. */
static void mark(ritz_context *ctx, const rz_loop *loop, int turn)
{
    rz_gpu *gpu = ctx->gpu;
    if (loop->allreduce_or)
        rz_cuda_ok(ctx, cudaMemcpyAsync(gpu->stopped + 1 + turn, loop->stop, sizeof *loop->stop,
                                        cudaMemcpyDeviceToHost, gpu->stream));
    rz_cuda_ok(ctx, cudaEventRecord(gpu->replay_events[turn], gpu->stream));
}

/* The host stays one graph ahead, and learns from `stopped` when to stop. The first pass makes
 * library handles, and occupies the GPU while the host compiles. */
void rz_gpu_run_loop(ritz_context *ctx, rz_loop *loop)
{
    rz_gpu *gpu = ctx->gpu;
    bool fresh = !loop->compiled;
    rz_cuda_ok(ctx, cudaMemcpyAsync(gpu->stopped, loop->stop, sizeof *loop->stop,
                                    cudaMemcpyDeviceToHost, gpu->stream));
    if (fresh)
        rz_loop_queue_pass(loop);
    mark(ctx, loop, 1);
    if (fresh && !ctx->status)
        compile(ctx, loop);
    if (fresh && loop->allreduce_or)
        loop->allreduce_or(ctx, false); /* a failure reaches all ranks */
    if (fresh && ctx->status && loop->compiled)
        rz_gpu_destroy_graphs(ctx, loop);
    for (int turn = 0; !rz_loop_has_failed(loop); turn = !turn) {
        launch_segments(ctx, loop);
        mark(ctx, loop, turn);
        rz_cuda_ok(ctx, cudaEventSynchronize(gpu->replay_events[!turn]));
        if (((volatile int *)gpu->stopped)[loop->allreduce_or ? 1 + !turn : 0])
            return;
    }
}

void rz_gpu_destroy_graphs(ritz_context *ctx, rz_loop *loop)
{
    RZ_DEVICE_SCOPE(ctx);
    for (auto *segment = (const Segment *)loop->compiled; segment->first; segment++)
        if (segment->graph)
            cudaGraphExecDestroy(segment->graph);
    free(loop->compiled);
    loop->compiled = nullptr;
}
