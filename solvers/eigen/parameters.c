/* The eigensolvers' parameter table, and the public list of all parameters. */
#include "ritz/parameters.h"

#include "solvers/eigen/settings.h"
#include "solvers/linear/solver.h"

#include <stdio.h>

#define INTEGER(member, value, min, max) \
    RZ_INTEGER_PARAMETER("eigen", rz_eigen_settings, member, value, min, max)

static const rz_parameter eigen_parameters[] = {
    {INTEGER(extra_basis_vectors, 8, 0, 10000),
     "The Lanczos basis has 2 k + 8 block + this many vectors."},
    {INTEGER(restart_percent, 40, 0, 90),
     "Percentage of the unwanted Ritz vectors that a thick restart keeps."},
    {INTEGER(max_stagnant_restarts, 2, 0, 1000),
     "Lanczos runs that may end without a new converged pair."},
    {INTEGER(min_filter_degree, 3, 2, 100000),
     "No Chebyshev filter is used if its best degree is below this."},
    {INTEGER(max_filter_degree, 601, 1, 100000),
     "Maximum degree of the Chebyshev filter; 1 disables it."},
    {INTEGER(max_estimate_iterations, 600, 16, 20000),
     "Maximum Lanczos iterations of the initial spectrum estimate."},
    {INTEGER(guard_vectors, 3, 1, 10000), "The LOBPCG block has k + k / 6 + this many vectors."},
    {INTEGER(max_stagnant_iterations, 200, 1, 1000000),
     "LOBPCG stops at this iteration plus twice the last one that made progress."},

    {RZ_REAL_PARAMETER("eigen", rz_eigen_settings, inner_tolerance_factor, 1e-5, 0, 1),
     "Inner solves use this times min(tolerance, 1e-6), but at least 8 epsilon."},
    {INTEGER(max_exterior_iterations, 1000, 1, 1e9),
     "Maximum iterations of each solve with a shift beyond the spectrum."},
    {INTEGER(max_shift_perturbations, 3, 0, 6),
     "Retries with a perturbed shift, if the shifted matrix is singular."},
    {INTEGER(max_corrections, 4, 0, 100), "Maximum Newton corrections of an eigenvector."},
    {INTEGER(max_correction_iterations, 1000, 1, 1e9),
     "Maximum MINRES iterations of each Newton correction."},
    {0}};

const rz_parameter *rz_get_eigen_parameters(int index)
{
    const rz_parameter *table = rz_get_solver_parameters(index);
    return table ? table : rz_get_solver_parameters(index - 1) ? eigen_parameters : NULL;
}

rz_eigen_settings rz_load_eigen_settings(rz_parameters parameters)
{
    rz_eigen_settings settings;
    rz_load_parameters(parameters, eigen_parameters, &settings);
    return settings;
}

static const rz_parameter *find_parameter(int index)
{
    const rz_parameter *parameter;
    for (int table = 0; (parameter = rz_get_eigen_parameters(table)); table++)
        for (; parameter->key; parameter++)
            if (index-- == 0)
                return parameter;
    return NULL;
}

ritz_parameter_info ritz_parameter_describe(int index)
{
    const rz_parameter *parameter = index < 0 ? NULL : find_parameter(index);
    if (!parameter)
        return (ritz_parameter_info){0};
    ritz_parameter_info info = {.key = parameter->key, .description = parameter->description};
    if (parameter->get_choice_name)
        snprintf(info.default_value, sizeof info.default_value, "%s",
                 parameter->get_choice_name((int)parameter->default_value));
    else
        snprintf(info.default_value, sizeof info.default_value, "%.10g", parameter->default_value);
    rz_format_parameter_range(parameter, info.range, sizeof info.range);
    return info;
}
