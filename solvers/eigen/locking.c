/* Each Lanczos run starts from a new random vector, orthogonal to the locked pairs, and finds one
 * more eigenvector of each multiple eigenvalue. Only pairs whose recomputed residual passes stay
 * locked. The search ends with a run that improves on none of them. */
#include "solvers/eigen/locking.h"

#include "solvers/eigen/convergence.h"
#include "solvers/eigen/correction.h"
#include "solvers/eigen/thick_restart.h"

#include <stdlib.h>

static const double INITIAL_SAFETY_FACTOR = 0.5;

static void drop_pair(ritz_context *ctx, rz_pairs *pairs, int j)
{
    int last = --pairs->count;
    pairs->pair[j] = pairs->pair[last];
    if (j != last)
        rz_multivector_copy(ctx, rz_get_columns(pairs->X, j, 1), rz_get_columns(pairs->X, last, 1));
}

static void keep_best(const rz_eigenproblem *p, rz_pairs *pairs)
{
    while (pairs->count > p->k) {
        int worst = 0;
        for (int j = 1; j < pairs->count; j++)
            if (!(rz_compute_selection_key(p, pairs->pair[j].value) >
                  rz_compute_selection_key(p, pairs->pair[worst].value)))
                worst = j;
        drop_pair(p->ctx, pairs, worst);
    }
}

static void keep_converged(ritz_context *ctx, rz_pairs *pairs)
{
    for (int j = pairs->count - 1; j >= 0; j--)
        if (!pairs->pair[j].converged)
            drop_pair(ctx, pairs, j);
}

static int count_converged(const rz_pairs *pairs)
{
    int count = 0;
    for (int j = 0; j < pairs->count; j++)
        count += pairs->pair[j].converged;
    return count;
}

static void check_pairs_from(rz_eigenproblem *p, rz_pairs *pairs, int first,
                             ritz_dense scratch_vectors)
{
    int count = pairs->count - first;
    ritz_dense AX = rz_get_columns(scratch_vectors, 0, count);
    rz_check_eigenpairs(p, rz_get_columns(pairs->X, first, count), AX,
                        rz_get_columns(scratch_vectors, p->M ? count : 0, count), AX,
                        pairs->pair + first);
    rz_reject_unseparated_zeros(p, pairs->pair, first);
}

/* Rayleigh-Ritz, which removes the errors that the pairs have along one another. */
static void apply_rayleigh_ritz(rz_eigenproblem *p, rz_pairs *pairs, ritz_dense scratch_vectors)
{
    rz_arena scratch = {p->ctx};
    ritz_dense X = rz_get_columns(pairs->X, 0, pairs->count),
               work = rz_get_columns(scratch_vectors, 0, X.cols);
    double *values = rz_arena_allocate_host(&scratch, X.cols, sizeof *values);
    rz_apply_matrix(p, X, work);
    rz_host_matrix Z =
        rz_compute_graded_eigenvectors(&scratch, rz_multivector_dot(&scratch, X, work), values);
    if (Z.cols) {
        rz_multivector_combine(p->ctx, X, Z, work);
        rz_multivector_copy(p->ctx, X, work);
        check_pairs_from(p, pairs, 0, scratch_vectors);
    }
    rz_arena_free_all(&scratch);
}

/* The selection key of a locked pair, and that key plus the eigenvalue's tolerance. */
typedef struct {
    double key, upper_key;
} key_range;

static int compare_keys(const void *a, const void *b)
{
    double x = ((const key_range *)a)->key, y = ((const key_range *)b)->key;
    return (x < y) - (x > y);
}

/* A run finds the best distinct eigenvalues, so it can miss only further eigenvectors of those,
 * which matter only if they precede the k-th. But one end of a two-sided spectrum may converge more
 * slowly than the other. */
static rz_restart_target compute_target(const rz_transform *T, const rz_pairs *pairs,
                                        key_range *ranges, double *locking_thresholds)
{
    const rz_eigenproblem *p = T->p;
    rz_restart_target target = {
        .locked = pairs->count, .locking_thresholds = locking_thresholds, .missed = INFINITY};
    for (int j = 0; j < pairs->count; j++) {
        double key = rz_compute_selection_key(p, pairs->pair[j].value);
        ranges[j] =
            (key_range){.key = key, .upper_key = key + rz_get_value_tolerance(p, pairs->pair[j])};
    }
    qsort(ranges, pairs->count, sizeof *ranges, compare_keys);
    for (int j = 0; j < pairs->count; j++) {
        locking_thresholds[j] = rz_transform_key(T, ranges[j].upper_key);
        if (T->two_sided)
            target.missed = locking_thresholds[j];
        else if (ranges[j].key > ranges[pairs->count - 1].upper_key)
            target.missed = rz_transform_key(T, ranges[j].key);
    }
    return target;
}

/* One inverse iteration, best vector first. It removes the solves' rounding errors from an
 * eigenvector very near the shift, and the components on penalty rows that A amplifies. */
static void purify_from(const rz_decomposition *K, rz_pairs *pairs, int first)
{
    ritz_dense image = rz_get_columns(K->scratch_vectors, 0, 1);
    for (int j = first; j < pairs->count; j++) {
        ritz_dense x = rz_get_columns(pairs->X, j, 1);
        if (!pairs->pair[j].converged) {
            rz_transform_apply(K->T, x, image, rz_get_columns(K->scratch_vectors, 1, 1));
            if (!K->T->p->stop_requested)
                rz_multivector_copy(K->T->p->ctx, x, image);
        }
        if (!rz_orthonormalize(&K->basis, j, K->h.data))
            rz_generate_orthonormal_vector(&K->basis, j);
    }
    check_pairs_from(K->T->p, pairs, first, K->scratch_vectors);
}

/* Locks the vectors that a run found. Returns whether any has a selection key above min_key. */
static bool lock_pairs(const rz_decomposition *K, rz_pairs *pairs, int found, double min_key,
                       bool may_refine)
{
    rz_eigenproblem *p = K->T->p;
    int first = pairs->count;
    bool better = false;
    pairs->count += found;
    check_pairs_from(p, pairs, first, K->scratch_vectors);
    if (K->T->shifted && count_converged(pairs) < pairs->count && !p->report.reason)
        purify_from(K, pairs, first);
    for (int j = first; j < pairs->count; j++)
        better |= !(rz_compute_selection_key(p, pairs->pair[j].value) <= min_key);
    keep_best(p, pairs);
    if (count_converged(pairs) < pairs->count)
        apply_rayleigh_ritz(p, pairs, K->scratch_vectors);
    if (may_refine && count_converged(pairs) < pairs->count && !p->report.reason &&
        rz_refine_pairs(&K->basis, pairs))
        check_pairs_from(p, pairs, 0, K->scratch_vectors);
    return better;
}

static void run_until_complete(rz_decomposition *K, rz_transform *T, rz_pairs *pairs,
                               rz_filter unfiltered, key_range *ranges, double *locking_thresholds)
{
    rz_eigenproblem *p = T->p;
    double safety_factor = INITIAL_SAFETY_FACTOR;
    for (int stagnant_count = 0; !p->ctx->status && !p->report.reason;) {
        keep_converged(p->ctx, pairs);
        rz_restart_target target = compute_target(T, pairs, ranges, locking_thresholds);
        target.safety_factor = safety_factor;
        bool full = target.locked == p->k;
        if (full && (target.locked == p->size || isinf(target.missed)))
            return;
        int found = rz_run_thick_restart(K, target);
        if (!found && (full || p->report.reason))
            return;
        if (!found) { /* the filter damps wanted eigenvalues */
            T->filter = unfiltered;
            continue;
        }
        bool better = lock_pairs(K, pairs, found, full ? ranges[p->k - 1].upper_key : -INFINITY,
                                 safety_factor < INITIAL_SAFETY_FACTOR);
        int converged = count_converged(pairs);
        if (converged == pairs->count && !better)
            return;
        if (converged < pairs->count)
            safety_factor /= 30;
        if (converged < pairs->count && converged <= target.locked &&
            ++stagnant_count > p->settings.max_stagnant_restarts && !p->report.reason)
            p->report.reason = RITZ_REASON_STAGNATED;
    }
}

rz_pairs rz_run_lanczos(rz_arena *arena, rz_eigenproblem *p, rz_spectrum_estimate estimate)
{
    rz_arena scratch = {p->ctx};
    rz_transform T = rz_transform_create(p, estimate.filter);
    rz_decomposition K = rz_decomposition_create(&scratch, &T);
    rz_pairs pairs = {.X = K.basis.V,
                      .pair = rz_arena_allocate_host(arena, 2LL * p->k, sizeof *pairs.pair)};
    key_range *ranges = rz_arena_allocate_host(&scratch, p->k, sizeof *ranges);
    double *locking_thresholds = rz_arena_allocate_host(&scratch, p->k, sizeof *locking_thresholds);
    if (!p->ctx->status) {
        rz_arena_adopt(arena, &scratch, pairs.X.data, 0, 0);
        run_until_complete(&K, &T, &pairs, estimate.unfiltered, ranges, locking_thresholds);
    }
    rz_transform_destroy(&T);
    rz_arena_free_all(&scratch);
    return pairs;
}

static double compute_max_distance(const rz_eigenproblem *p, const rz_pairs *pairs)
{
    double distance = 0;
    for (int j = 0; j < pairs->count; j++)
        distance = fmax(distance, fabs(pairs->pair[j].value - p->options.shift));
    return distance;
}

static bool is_within_distance(const rz_eigenproblem *p, const rz_pairs *pairs, double distance)
{
    for (int j = 0; j < pairs->count; j++)
        if (-rz_compute_selection_key(p, pairs->pair[j].value) >
            distance + rz_get_value_tolerance(p, pairs->pair[j]))
            return false;
    return true;
}

/* A search finds all eigenvalues within some distance of the perturbed shift. It is repeated for
 * more pairs until that interval contains the k nearest to the original shift. */
rz_pairs rz_run_shift_invert(rz_arena *arena, rz_eigenproblem *p, double perturbation)
{
    int k = p->k;
    double shift = p->options.shift;
    for (int64_t extra_count = 0;; extra_count = 2 * extra_count + 2) {
        p->k = (int)rz_min(k + extra_count, p->size);
        p->options.shift = shift + perturbation;
        rz_pairs pairs = rz_run_lanczos(arena, p, RZ_NO_SPECTRUM_ESTIMATE);
        double covered = compute_max_distance(p, &pairs) - fabs(perturbation);
        p->k = k;
        p->options.shift = shift;
        keep_best(p, &pairs);
        if (p->ctx->status || p->report.reason || k + extra_count >= p->size ||
            is_within_distance(p, &pairs, covered))
            return pairs;
        rz_arena_free_all(arena);
    }
}

rz_pairs rz_run_exterior_shift(rz_arena *arena, rz_eigenproblem *p, double shift)
{
    ritz_eigen_options requested = p->options;
    p->options.which = RITZ_NEAREST;
    p->options.shift = shift;
    p->shift_is_exterior = true;
    rz_pairs pairs = rz_run_lanczos(arena, p, RZ_NO_SPECTRUM_ESTIMATE);
    p->shift_is_exterior = false;
    p->options = requested;
    for (int j = 0; j < pairs.count && !p->report.reason; j++) /* definite with the other sign */
        if (rz_compute_selection_key(p, pairs.pair[j].value) >
            rz_compute_selection_key(p, shift) + rz_get_value_tolerance(p, pairs.pair[j]))
            p->report.reason = RITZ_REASON_BREAKDOWN;
    return pairs;
}
