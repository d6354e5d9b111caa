/* Estimates for the automatic selection, in units of one Jacobi-CG iteration. */
#ifndef RZ_LINEAR_COST_MODEL_H
#define RZ_LINEAR_COST_MODEL_H

#include "core/machine_model.h"
#include "solvers/analysis/analysis.h"
#include "solvers/krylov/convergence.h"

typedef struct {
    double setup, iteration;
    double iteration_count; /* on a matrix that the preconditioner suits */
} rz_cost;

rz_cost rz_estimate_amg_cost(const rz_matrix_analysis *analysis, const rz_machine_model *machine,
                             bool has_near_null_space);

/* The iterations that a run, begun at iteration `first`, still needs at the rate of its latter
 * half. */
double rz_estimate_remaining_iterations(ritz_context *ctx, int64_t first,
                                        const rz_convergence_state *state);

/* The same from the run's estimate of the condition number. */
double rz_bound_remaining_iterations(ritz_context *ctx, int64_t first,
                                     const rz_convergence_state *state);

/* If at least this fraction of the rows sum to zero, as in diffusion and elasticity on a mesh, a
 * rough count of the iterations that Jacobi needs; else 0. */
double rz_estimate_jacobi_iterations(const rz_matrix_analysis *analysis,
                                     const rz_machine_model *machine, double min_zero_sum_fraction);

#endif
