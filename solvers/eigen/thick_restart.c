/* A Krylov space contains one eigenvector of a multiple eigenvalue, so only a new start vector can
 * show that none is missing. That needs no convergence. Suppose an eigenvector with eigenvalue x
 * has the component c[0] along the start vector. Its components along the other basis vectors
 * follow from x c = H^T c, and |c| <= 1. Once they have grown enough, c[0] is too small for a
 * random start. */
#include "solvers/eigen/thick_restart.h"

#include "solvers/spectrum/lanczos.h"

/* Ritz pairs, best first. */
typedef struct {
    rz_host_matrix Y;
    double *theta, *error;
    int wanted;
} ritz_pairs;

/* A hypothetical missed eigenvector: its components in the basis, divided by the first. */
typedef struct {
    double value;
    rz_host_matrix components;
    int component_count;
    bool is_excluded;
} missed_vector;

static double get_transformed_key(const rz_decomposition *K, double theta)
{
    return K->T->two_sided ? fabs(theta) : theta;
}

static ritz_pairs find_pairs(rz_arena *arena, const rz_decomposition *K)
{
    int m = K->order;
    double *values = rz_arena_allocate_host(arena, m, sizeof *values);
    ritz_pairs r = {.Y = rz_host_matrix_create(arena, m, m),
                    .theta = rz_arena_allocate_host(arena, m, sizeof *r.theta),
                    .error = rz_arena_allocate_host(arena, m, sizeof *r.error)};
    rz_host_matrix Z = rz_compute_eigenvectors(arena, rz_get_host_block(K->H, 0, 0, m, m), values);
    rz_host_matrix B = rz_compute_ritz_residuals(arena, K, Z);
    if (arena->ctx->status || !Z.cols)
        return (ritz_pairs){{0}};
    for (int i = 0, low = 0, high = m - 1; i < m; i++) {
        int from = get_transformed_key(K, values[low]) > get_transformed_key(K, values[high])
                       ? low++
                       : high--;
        r.theta[i] = values[from];
        rz_host_matrix_copy(rz_get_host_block(r.Y, 0, i, m, 1),
                            rz_get_host_block(Z, 0, from, m, 1));
        for (int row = 0; row < B.rows; row++)
            r.error[i] = hypot(r.error[i], cabs(RZ_AT(B, row, from)));
    }
    return r;
}

/* Inexact solves perturb the eigenvalues of T by a multiple of their relative residual, so a pair
 * within that margin of a locked one is wanted too, and its Rayleigh quotient decides. */
static int count_wanted(const rz_decomposition *K, rz_restart_target target, const ritz_pairs *r)
{
    int k = K->T->p->k, i = 0;
    double margin = fmax(1 - 8 * K->T->p->max_inner_residual, 0.5);
    double cutoff = K->T->filter.degree > 1 ? 1 : -INFINITY;
    while (i < rz_min(k, r->Y.cols) &&
           get_transformed_key(K, r->theta[i]) >
               (target.locked + i < k ? cutoff : margin * target.locking_thresholds[k - 1 - i]))
        i++;
    return i;
}

static double estimate_norm(const ritz_pairs *r)
{
    return fmax(fabs(r->theta[0]), fabs(r->theta[r->Y.cols - 1]));
}

/* At most 1 if the pair has converged, or has reached the attainable accuracy. */
static double compute_residual_ratio(const rz_decomposition *K, rz_restart_target target,
                                     const ritz_pairs *r, int i)
{
    double allowed = fmax(target.safety_factor * rz_compute_allowed_residual(K->T, r->theta[i]),
                          rz_get_epsilon(K->T->p->type) * estimate_norm(r) / 4);
    return r->error[i] > 0 ? r->error[i] / allowed : 0;
}

static void extend_components(missed_vector *s, const rz_decomposition *K)
{
    double growth_limit = sqrt((double)K->T->p->size) / RZ_MIN_START_COMPONENT;
    for (; s->component_count < K->size && !s->is_excluded; s->component_count++) {
        int j = s->component_count - 1;
        double complex next = s->value * s->components.data[j], beta = RZ_AT(K->H, j + 1, j);
        for (int i = 0; i <= j; i++)
            next -= RZ_AT(K->H, i, j) * s->components.data[i];
        s->is_excluded = cabs(next) >= growth_limit * cabs(beta);
        s->components.data[j + 1] = s->is_excluded ? 0 : next / beta;
    }
}

static void restart_components(rz_arena *arena, missed_vector *s, rz_host_matrix Y)
{
    if (s->is_excluded)
        return;
    double complex last = s->components.data[Y.rows];
    rz_host_matrix_copy(
        s->components,
        rz_host_multiply(arena, rz_get_host_block(s->components, 0, 0, 1, Y.rows), Y));
    s->components.data[Y.cols] = last;
    s->component_count = Y.cols + 1;
}

/* An end of the spectrum is also complete once its best pair has converged and is unwanted. */
static bool is_end_complete(missed_vector *s, const rz_decomposition *K, rz_restart_target target,
                            const ritz_pairs *r)
{
    int best = 0;
    while (K->T->two_sided && best < r->Y.cols && r->theta[best] * s->value < 0)
        best++;
    extend_components(s, K);
    return s->is_excluded || (best < r->Y.cols && compute_residual_ratio(K, target, r, best) <= 1);
}

static missed_vector create_missed_vector(rz_arena *arena, const rz_decomposition *K, double value,
                                          bool possible)
{
    missed_vector s = {.value = value,
                       .components = rz_host_matrix_create(arena, 1, K->max_order + 1),
                       .component_count = 1,
                       .is_excluded = !possible};
    if (s.components.data)
        s.components.data[0] = 1;
    return s;
}

typedef struct {
    rz_decomposition *K;
    rz_restart_target target;
    int needed, iteration_count; /* pairs still to be found; iterations so far */
    missed_vector ends[2];
} run_state;

/* Of the wanted pairs or, if there is none, of the best. */
static double compute_max_residual_ratio(const run_state *s, const ritz_pairs *r)
{
    double worst = 0;
    for (int i = 0; i < rz_max(r->wanted, 1); i++)
        worst = fmax(worst, compute_residual_ratio(s->K, s->target, r, i));
    return worst;
}

/* There may be too few eigenvalues beyond a filter's cutoff; one or two full bases show them all.
 */
static bool is_finished(run_state *s, const ritz_pairs *r)
{
    const rz_decomposition *K = s->K;
    bool is_complete = true;
    for (int e = 0; e < 2; e++)
        is_complete &= s->ends[e].is_excluded || is_end_complete(&s->ends[e], K, s->target, r);
    bool all_seen =
        r->wanted >= s->needed ||
        (K->T->filter.degree > 1 && s->iteration_count >= (r->wanted ? 1 : 2) * K->max_order);
    return K->order == K->size ||
           (all_seen && (r->wanted ? compute_max_residual_ratio(s, r) <= 1 : is_complete));
}

/* Rounding perturbs T by epsilon |T|, which must not hide an eigenvalue at target.missed. Nor must
 * rounding in the largest rows of A, which can move an eigenvalue near the shift beyond the k-th.
 * The solves then leave its component of a random vector, about 1 / sqrt(n), in their residual. */
static bool can_resolve_missed_value(const run_state *s, const ritz_pairs *r)
{
    const rz_eigenproblem *p = s->K->T->p;
    double missed = s->target.missed, gap = missed - s->target.locking_thresholds[p->k - 1];
    double perturbation =
        4 * rz_get_epsilon(p->type) * p->row_norms.maximum / p->mass_row_norms.median;
    if (p->max_inner_residual > 0.1 / sqrt((double)p->size) &&
        perturbation * missed > s->K->T->scale_factor)
        return false;
    return rz_get_epsilon(p->type) * estimate_norm(r) <= 0.25 * fmax(fabs(missed), gap);
}

static void restart_basis(rz_arena *arena, run_state *s, const ritz_pairs *r, int keep)
{
    rz_host_matrix Y = rz_get_host_block(r->Y, 0, 0, s->K->order, keep);
    for (int e = 0; e < 2; e++)
        restart_components(arena, &s->ends[e], Y);
    rz_decomposition_restart(s->K, Y, r->theta);
}

/* Extends the basis and checks convergence. Returns the number of pairs found, or -1 to continue.
 */
static int extend_and_check(rz_arena *arena, run_state *s)
{
    rz_decomposition *K = s->K;
    rz_eigenproblem *p = K->T->p;
    int new_iterations = rz_decomposition_extend(K, 2 * s->needed - s->iteration_count);
    ritz_pairs r = find_pairs(arena, K);
    if (!r.Y.cols) {
        p->report.reason = p->stop_requested ? RITZ_REASON_STOPPED : RITZ_REASON_BREAKDOWN;
        return 0;
    }
    s->iteration_count += new_iterations;
    r.wanted = count_wanted(K, s->target, &r);
    bool finished = !p->report.reason && is_finished(s, &r);
    double residual =
        compute_max_residual_ratio(s, &r) * s->target.safety_factor * p->options.tolerance;
    int target_count = (int)rz_max(r.wanted, s->needed);
    if (rz_should_continue(p, new_iterations, residual) && !finished) {
        if (K->order == K->max_order)
            restart_basis(arena, s, &r,
                          target_count +
                              p->settings.restart_percent * (K->max_order - target_count) / 100);
        return -1;
    }
    int found = finished ? r.wanted : (int)rz_min(target_count, K->order);
    if (found)
        restart_basis(arena, s, &r, found);
    else if (finished && !s->needed) /* even in the last iteration allowed */
        p->report.reason =
            can_resolve_missed_value(s, &r) ? RITZ_REASON_CONVERGED : RITZ_REASON_STAGNATED;
    return found;
}

int rz_run_thick_restart(rz_decomposition *K, rz_restart_target target)
{
    RZ_PHASE_SCOPE(K->T->p->ctx, "thick-restart Lanczos", NULL);
    rz_eigenproblem *p = K->T->p;
    rz_arena arena = {p->ctx}, scratch = {p->ctx};
    int needed = p->k - target.locked, found = -1;
    run_state s = {
        .K = K,
        .target = target,
        .needed = needed,
        .ends = {create_missed_vector(&arena, K, target.missed, !needed),
                 create_missed_vector(&arena, K, -target.missed, !needed && K->T->two_sided)}};
    p->max_inner_residual = 0;
    rz_decomposition_start(K, target.locked, needed ? p->options.block : 1);
    while (found < 0 && !p->ctx->status) {
        found = extend_and_check(&scratch, &s);
        rz_arena_free_all(&scratch);
    }
    rz_arena_free_all(&arena);
    return p->ctx->status ? 0 : found;
}
