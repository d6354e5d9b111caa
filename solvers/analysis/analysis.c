#include "solvers/analysis/analysis.h"

#include "core/phase.h"
#include "operators/diagonal_kernels.h"
#include "solvers/analysis/probe.h"
#include "solvers/analysis/symmetry.h"

#include <inttypes.h>

static void fill_diagonal_cache(const rz_matrix_analysis *analysis)
{
    ritz_operator *A = analysis->A;
    rz_arena scratch = {analysis->arena.ctx};
    if (rz_allreduce_or(scratch.ctx, !rz_has_entries(A) && !A->diagonal.scale && A->info.rows > 0))
        rz_estimate_row_scale(analysis);
    if (A->diagonal.scale)
        return;
    rz_distributed_csr rows = {0};
    if (A->inner)
        rows = rz_operator_unpack_distributed(A, &scratch);
    else if (rz_has_entries(A))
        rows.csr = rz_operator_unpack_scalars(A, &scratch);
    rz_operator_set_diagonal(A, &rows.csr, &rows.halo);
    rz_arena_free_all(&scratch);
}

static rz_diagonal summarize_diagonal(rz_arena *arena, const ritz_operator *A)
{
    const rz_diagonal_cache *cache = &A->diagonal;
    const rz_truncated_double *scale =
        rz_arena_duplicate(arena, cache->scale, A->info.rows, sizeof *scale);
    rz_reduction t = rz_allreduce(arena->ctx, cache->statistics, LARGEST_WEIGHT, 2);
    double count = t.of[POSITIVE] + t.of[NEGATIVE] + t.of[ZEROS];
    return (rz_diagonal){.scale = scale,
                         .positive = (int64_t)t.of[POSITIVE],
                         .negative = (int64_t)t.of[NEGATIVE],
                         .zeros = (int64_t)t.of[ZEROS],
                         .smallest = count > 0 ? pow(t.of[LARGEST_SCALE], -2) : 1,
                         .largest = count > 0 ? t.of[LARGEST_WEIGHT] : 1,
                         .typical = count > 0 ? exp2(t.of[EXPONENTS] / count) : 1,
                         .is_estimated = rz_allreduce_or(arena->ctx, cache->is_estimated)};
}

static void check_symmetry(rz_matrix_analysis *analysis, bool allow_dirichlet_rows)
{
    const ritz_operator *A = analysis->A;
    ritz_context *ctx = analysis->arena.ctx;
    if (!A->hermitian && !rz_has_entries(A))
        rz_set_error(ctx, RITZ_BAD_INPUT, "the callback was not declared symmetric");
    if (rz_allreduce_or(ctx, !A->hermitian)) {
        rz_compare_with_adjoint(analysis, allow_dirichlet_rows);
    } else if (rz_allreduce_or(ctx, !rz_has_entries(A) && !A->parts_verified)) {
        fill_diagonal_cache(analysis);
        rz_probe_symmetry(analysis, allow_dirichlet_rows);
    }
}

ritz_status rz_analyze_matrix(rz_matrix_analysis *analysis, ritz_operator *A,
                              rz_symmetry_check check)
{
    ritz_context *ctx = A->arena.ctx;
    RZ_PHASE_SCOPE(ctx, "matrix analysis", NULL);
    rz_analysis_destroy(analysis);
    rz_operator_refresh(A);
    *analysis = rz_make_pending_analysis(A);
    analysis->global = rz_compute_global_sizes(A);
    if (rz_allreduce_or(ctx, A->info.rows != A->info.cols))
        rz_set_error(ctx, RITZ_BAD_INPUT, "the matrix must be square, but is %" PRId64 "x%" PRId64,
                     analysis->global.rows, analysis->global.cols);
    if (!ctx->status && check != RZ_ASSUME_HERMITIAN)
        check_symmetry(analysis, check == RZ_ALLOW_DIRICHLET_ROWS);
    fill_diagonal_cache(analysis);
    analysis->diagonal = summarize_diagonal(&analysis->arena, A);
    analysis->matrix_class =
        rz_explain_indefiniteness(&analysis->diagonal) ? RZ_INDEFINITE_HERMITIAN : RZ_DEFINITE;
    if (!rz_allreduce_status(ctx))
        analysis->version = A->version;
    return ctx->status;
}

bool rz_refresh_analysis(rz_matrix_analysis *analysis, rz_symmetry_check check)
{
    rz_operator_refresh(analysis->A);
    if (!rz_allreduce_or(analysis->arena.ctx, analysis->version != analysis->A->version))
        return false;
    rz_analyze_matrix(analysis, analysis->A, check);
    return true;
}

void rz_analysis_destroy(rz_matrix_analysis *analysis)
{
    rz_arena_free_all(&analysis->arena);
}
