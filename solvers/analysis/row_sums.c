#include "solvers/analysis/analysis.h"
#include "solvers/analysis/row_sums_kernels.h"

double rz_compute_zero_sum_fraction(const rz_matrix_analysis *analysis)
{
    const ritz_operator *A = analysis->A;
    ritz_context *ctx = A->arena.ctx;
    ritz_type type = A->info.type;
    int64_t n = A->info.rows;
    rz_arena scratch = {ctx};
    void *ones = rz_arena_allocate(&scratch, n, ritz_type_size(type));
    void *sums = rz_arena_allocate(&scratch, n, ritz_type_size(type));
    fill_with_ones(ctx, type, n, (row_sum_args){.vector = ones});
    rz_spmv(A, (rz_spmv_args){.x = ones, .y = sums, .alpha = {1}});
    rz_reduction count = count_zero_sums(
        ctx, type, n, (row_sum_args){.vector = sums, .scale = analysis->diagonal.scale});
    rz_arena_free_all(&scratch);
    return count.of[0] / (double)analysis->global.rows;
}
