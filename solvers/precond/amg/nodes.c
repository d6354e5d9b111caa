#include "solvers/precond/amg/nodes.h"

#include "core/phase.h"
#include "core/sort.h"
#include "solvers/precond/amg/nodes_kernels.h"
#include "sparse/distributed_csr.h"
#include "sparse/spgemm.h"

enum { SAMPLE_COUNT = 256, INFERENCE_PASSES = 3 };

/* In a scalar problem of high order, about half the rows share their pattern with another. */
static const double MIN_NODAL_FRACTION = 0.7;

/* The size of most rows' groups, or 0 if that is 1 or there is no such size. */
static int sample_node_size(node_args v, rz_arena *scratch)
{
    int32_t sizes[SAMPLE_COUNT] = {0};
    int counts[RZ_MAX_NODE_SIZE + 1] = {0};
    v.slots = rz_arena_allocate(scratch, SAMPLE_COUNT, sizeof *v.slots);
    sample_group_sizes(scratch->ctx, SAMPLE_COUNT, v);
    rz_copy_to_host(scratch->ctx, sizes, v.slots, sizeof sizes);
    for (int sample = 0; sample < SAMPLE_COUNT; sample++)
        counts[sizes[sample] <= RZ_MAX_NODE_SIZE ? sizes[sample] : 0]++;
    for (int size = 2; size <= RZ_MAX_NODE_SIZE; size++)
        if (counts[size] >= MIN_NODAL_FRACTION * SAMPLE_COUNT)
            return size;
    return 0;
}

static const uint8_t *label_fields(node_args v, rz_arena *scratch)
{
    ritz_context *ctx = scratch->ctx;
    int64_t n = v.A.rows;
    uint8_t *fields[2] = {rz_arena_allocate(scratch, n, 1), rz_arena_allocate(scratch, n, 1)};
    v.new_fields = fields[0];
    label_complete_nodes(ctx, n, v);
    rz_fill_bytes(ctx, v.slots, 0, n * sizeof *v.slots);
    for (int pass = 0; pass < INFERENCE_PASSES; pass++) {
        v.fields = fields[pass % 2];
        v.new_fields = fields[1 - pass % 2];
        infer_fields(ctx, v.A.type, n, v);
    }
    return v.new_fields;
}

rz_nodes rz_find_nodes(rz_arena *arena, const rz_csr *A, const rz_truncated_double *scale,
                       double min_similarity)
{
    ritz_context *ctx = arena->ctx;
    RZ_PHASE_SCOPE(ctx, "AMG nodes", NULL);
    int64_t n = A->rows;
    rz_arena scratch = {ctx};
    rz_nodes nodes = {0};
    node_args v = {.A = *A,
                   .scale = scale,
                   .min_similarity = min_similarity,
                   .usual = rz_ceil_div(A->nonzero_count, rz_max(n, 1))};
    v.size = n && n <= INT32_MAX / RZ_MAX_NODE_SIZE ? sample_node_size(v, &scratch) : 0;
    if (v.size) {
        v.signatures = rz_arena_allocate(&scratch, n, sizeof *v.signatures);
        v.leaders = rz_arena_allocate(&scratch, n, sizeof *v.leaders);
        v.rows = rz_arena_allocate(&scratch, n, sizeof *v.rows);
        v.node_offsets = rz_arena_allocate(&scratch, n + 1, sizeof *v.node_offsets);
        v.slots = rz_arena_allocate(arena, n, sizeof *v.slots);
        compute_signatures(ctx, n, v);
        find_leaders(ctx, n, v);
        rz_sort32(ctx, v.leaders, v.rows, n, rz_count_bits(n));
        v.fields = label_fields(v, &scratch);
        v.size += v.size == 5; /* padded to two blocks of 3 */
        count_group_nodes(ctx, n, v);
        nodes = (rz_nodes){
            .size = v.size, .node_count = rz_scan(ctx, v.node_offsets, n), .slots = v.slots};
        nodes.rows = v.slot_rows =
            rz_arena_allocate(arena, nodes.node_count * v.size, sizeof *nodes.rows);
        rz_fill_bytes(ctx, nodes.rows, 0xff, nodes.node_count * v.size * sizeof *nodes.rows);
        assign_slots(ctx, n, v);
    }
    rz_arena_free_all(&scratch);
    return nodes;
}

/* Its block pattern is that of N^T A N, where N maps each row to its block. */
rz_csr rz_create_nodal_matrix(rz_arena *arena, const rz_csr *A, const rz_nodes *nodes, int block)
{
    ritz_context *ctx = arena->ctx;
    RZ_PHASE_SCOPE(ctx, "AMG nodal matrix", NULL);
    rz_arena scratch = {ctx};
    nodal_matrix_args v = {.A = *A,
                           .nodal.block = block,
                           .slots = nodes->slots,
                           .block_rows =
                               rz_arena_allocate(&scratch, A->rows, sizeof *v.block_rows)};
    list_block_rows(ctx, A->rows, v);
    rz_csr N = rz_create_selection_matrix(&scratch, v.block_rows, A->rows,
                                          nodes->node_count * nodes->size / block, 1, A->type);
    rz_csr N_transposed = rz_transpose(&scratch, &N, false), AN = {0}, pattern = {0};
    rz_spgemm(&scratch, &AN, A, &N, NULL);
    rz_spgemm(arena, &pattern, &N_transposed, &AN, NULL);
    rz_arena_free_all(&scratch);
    rz_arena_free(arena, pattern.values);

    v.nodal = pattern;
    v.nodal.block = block;
    v.nodal.values =
        rz_arena_allocate_zeroed(arena, rz_get_value_count(&v.nodal), ritz_type_size(A->type));
    scatter_nodal_values(ctx, A->type, A->nonzero_count, v);
    return v.nodal;
}
