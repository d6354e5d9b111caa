/* The tuning parameters of AMG. settings.c describes each. */
#ifndef RZ_AMG_SETTINGS_H
#define RZ_AMG_SETTINGS_H

#include "core/parameters.h"

typedef struct {
    double strength, coarse_strength, block_strength, min_coupling, max_block_fill;
    double prolongator_damping, max_scattering;
    int smoother; /* a ritz_precond */
    int degree, coarse_degree, lanczos_iterations;
    double radius_margin;
    int coarse_solver; /* a ritz_precond; RITZ_PRECOND_AUTO for the dense inverse */
    double node_similarity;
    int max_improvements, initial_improvements;
    double improvement_threshold, scalar_improvement_threshold, next_improvement_threshold;
    double min_zero_sum_fraction;
    int test_vector_count, test_iterations;
    int coarse_size, max_levels;
    int min_rows_per_cpu, min_rows_per_gpu;
} rz_amg_settings;

extern const rz_parameter rz_amg_parameters[];

#endif
