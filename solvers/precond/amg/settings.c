#include "solvers/precond/amg/settings.h"

#include "solvers/precond/precond.h"

static const char *get_coarse_solver_name(int index)
{
    return index == RITZ_PRECOND_AUTO ? "dense" : rz_get_composable_name(index);
}

#define REAL(...) RZ_REAL_PARAMETER("amg", rz_amg_settings, __VA_ARGS__)
#define INTEGER(...) RZ_INTEGER_PARAMETER("amg", rz_amg_settings, __VA_ARGS__)
#define CHOICE(...) RZ_CHOICE_PARAMETER("amg", rz_amg_settings, __VA_ARGS__)

const rz_parameter rz_amg_parameters[] = {
    {REAL(strength, 0.25, 0, 1), "A connection on the finest level of a scalar problem is strong "
                                 "at this fraction of the row's strongest."},
    {REAL(coarse_strength, 0.2, 0, 1), "The same on coarser levels."},
    {REAL(block_strength, 0.1, 0, 1), "The same between nodes of several rows, on all levels."},
    {REAL(min_coupling, 0.05, 0, 1),
     "A node whose scaled connections sum to less joins no aggregate."},
    {REAL(max_block_fill, 1.7, 1, 9),
     "Rows form nodes if padding their blocks multiplies the nonzeros by at most this."},
    {REAL(prolongator_damping, 1.4, 0, 2),
     "Weight of the prolongator's Jacobi sweep, times the spectral radius."},
    {REAL(max_scattering, 0.65, 0, 10),
     "The prolongator is not smoothed if a node's neighbours lie in more aggregates each, as its "
     "products would fill in."},
    {CHOICE(smoother, RITZ_PRECOND_JACOBI, rz_get_composable_name),
     "The preconditioner under each level's Chebyshev polynomial."},
    {INTEGER(degree, 1, 1, 16), "Degree of that polynomial on the finest level."},
    {INTEGER(coarse_degree, 2, 1, 16), "The same on coarser levels."},
    {INTEGER(lanczos_iterations, 7, 2, 100),
     "Lanczos iterations that estimate a level's spectral radius from below."},
    {REAL(radius_margin, 1.05, 1, 10),
     "Factor on that estimate. The smoother tolerates a radius that is 20% too low."},
    {CHOICE(coarse_solver, RITZ_PRECOND_AUTO, get_coarse_solver_name),
     "The solver of the coarsest level: its dense inverse, or one application of a "
     "preconditioner."},
    {INTEGER(coarse_size, 120, 1, 2048), "A level with at most this many rows is the coarsest."},
    {INTEGER(max_levels, RITZ_MAX_LEVELS, 1, RITZ_MAX_LEVELS),
     "Limit on the levels. A last level above coarse_size is only smoothed."},
    {INTEGER(min_rows_per_cpu, 1000, 0, INT32_MAX),
     "A coarse level is gathered on fewer CPU ranks until each has about this many rows."},
    {INTEGER(min_rows_per_gpu, 50000, 0, INT32_MAX), "The same for GPU ranks."},
    {REAL(node_similarity, 0.9, 0.5, 1),
     "Coupled rows form a node, in any order, if their patterns have this Jaccard similarity."},
    {INTEGER(max_improvements, 3, 0, 16),
     "How often a slow hierarchy may be rebuilt. Never with a chosen smoother or coarse solver."},
    {INTEGER(initial_improvements, 0, 0, 16),
     "How many of these are made in the setup, whatever the convergence rate."},
    {REAL(improvement_threshold, 300, 0, 1e9),
     "Estimated remaining iterations above which the hierarchy of a system of PDEs is improved."},
    {REAL(scalar_improvement_threshold, 500, 0, 1e9), "The same for a scalar problem."},
    {REAL(next_improvement_threshold, 120, 0, 1e9),
     "The same for each improvement after the first."},
    {REAL(min_zero_sum_fraction, 0.6, 0, 1),
     "Constants stay in the near-null space if this fraction of the rows sum to zero."},
    {INTEGER(test_vector_count, 8, 6, 32),
     "Test vectors from which each aggregate takes its near-null space."},
    {INTEGER(test_iterations, 10, 2, 1000),
     "Cycles that the first improvement spends on them; the n-th spends n times as many."},
    {0}};
