/* The tuning constants of the eigensolvers: the "eigen.*" parameters. */
#ifndef RZ_EIGEN_SETTINGS_H
#define RZ_EIGEN_SETTINGS_H

#include "core/parameters.h"

typedef struct {
    int extra_basis_vectors, restart_percent, max_stagnant_restarts;
    int min_filter_degree, max_filter_degree, max_estimate_iterations;
    int guard_vectors, max_stagnant_iterations;
    double inner_tolerance_factor;
    int max_exterior_iterations, max_shift_perturbations;
    int max_corrections, max_correction_iterations;
} rz_eigen_settings;

/* The parameters that an eigensolver accepts: those of the linear solvers, and its own. */
rz_parameter_tables rz_get_eigen_parameters;

rz_eigen_settings rz_load_eigen_settings(rz_parameters parameters);

#endif
