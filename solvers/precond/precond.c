/* The life cycle that all preconditioners share. */
#include "solvers/precond/implementation.h"

void *rz_precond_allocate(const rz_precond_ops *ops, const rz_matrix_analysis *analysis,
                          ritz_type type)
{
    rz_precond *M = rz_allocate_object(analysis->arena.ctx, ops->size);
    if (M) {
        M->ops = ops;
        M->analysis = analysis;
        M->type = type;
        M->is_scaled = true;
        M->max_column_count = 1;
        M->improvement_threshold = INFINITY;
    }
    return M;
}

void rz_precond_destroy(rz_precond *M)
{
    if (!M)
        return;
    if (M->ops->destroy)
        M->ops->destroy(M);
    rz_arena_free_all(&M->arena);
}

void *rz_precond_allocate_workspace(rz_arena *arena, const rz_precond *M, int64_t column_count)
{
    return rz_arena_allocate(arena, rz_min(column_count, M->max_column_count), M->workspace_bytes);
}

void rz_precond_report_levels(const rz_precond *M, ritz_report *report)
{
    if (M && M->ops->report_levels)
        M->ops->report_levels(M, report);
}
