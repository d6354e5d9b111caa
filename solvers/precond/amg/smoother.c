/* The setup of a level's smoother: a Chebyshev polynomial in M A, where M is any composable
 * preconditioner. */
#include "core/phase.h"
#include "solvers/precond/amg/hierarchy.h"
#include "solvers/precond/spectral_radius.h"
#include "solvers/spectrum/lanczos.h"

rz_precond *rz_amg_create_component(const rz_amg *amg, rz_amg_level *level, ritz_precond kind)
{
    if (rz_allreduce_status(amg->base.arena.ctx) ||
        rz_analyze_matrix(&level->analysis, level->A, RZ_ASSUME_HERMITIAN))
        return NULL;
    rz_precond_request request = {
        .kind = kind, .parameters = amg->parameters, .is_component = true};
    return rz_precond_create(&level->analysis, &request);
}

void rz_amg_setup_smoother(const rz_amg *amg, rz_amg_level *level)
{
    RZ_PHASE_SCOPE(amg->base.arena.ctx, "AMG smoother", NULL);
    const rz_amg_settings *settings = &amg->settings;
    level->degree = level == amg->levels ? settings->degree : settings->coarse_degree;
    if (level->A)
        level->radius = settings->radius_margin *
                        rz_spectral_bounds(level->A, settings->lanczos_iterations).highest;
    level->matrix_radius = level->radius;
    if (settings->smoother != RITZ_PRECOND_JACOBI)
        level->smoother = rz_amg_create_component(amg, level, settings->smoother);

    /* The largest eigenvalues of M A are often isolated, and a random start holds little of them.
     */
    if (level->smoother)
        level->radius =
            settings->radius_margin *
            rz_estimate_spectral_radius(level->smoother, 2 * settings->lanczos_iterations);
}
