/* The squares of the first components of T's eigenvectors are the weights of a Gauss rule for the
 * spectrum, so n times their running sum estimates how many eigenvalues lie beyond a Ritz value. */
#include "solvers/eigen/spectrum_estimate.h"

#include "solvers/spectrum/lanczos.h"

#include <stdlib.h>

enum { MIN_ITERATIONS = 16, MIN_RESOLVED_NODES = 5 };

typedef struct {
    double key, eigenvalues, error;
} node;

/* Selection keys of the first and the k-th eigenvalue, and a cutoff with well over k beyond it. */
typedef struct {
    double best, last, cutoff;
    bool has_cutoff, resolved;
} spectrum_summary;

static int compare_nodes(const void *a, const void *b)
{
    double x = ((const node *)a)->key, y = ((const node *)b)->key;
    return (x < y) - (x > y);
}

static int add_nodes(rz_arena *arena, const rz_eigenproblem *p, const rz_lanczos *L, int first,
                     int count, node *nodes)
{
    rz_ritz_pairs pairs = rz_compute_ritz_pairs(arena, L, first, count);
    for (int i = 0; i < pairs.count; i++) {
        const double *s = pairs.vector + (int64_t)i * L->iteration_count;
        nodes[i] =
            (node){.key = rz_compute_selection_key(p, pairs.value[i]),
                   .eigenvalues = (double)p->size * s[0] * s[0],
                   .error = fabs(L->beta[L->iteration_count - 1] * s[L->iteration_count - 1])};
    }
    return pairs.count;
}

/* A Ritz value represents at least one eigenvalue, unless it is spurious, and so has no weight. */
static spectrum_summary summarize_nodes(const node *nodes, int count, int k, double target_count)
{
    spectrum_summary o = {.best = nodes[0].key, .last = nodes[0].key, .resolved = true};
    double beyond = 0;
    for (int j = 0; j + 1 < count && !o.has_cutoff; j++) {
        bool is_duplicate =
            j && nodes[j - 1].key - nodes[j].key <= 1e-6 * (o.best - nodes[j + 1].key);
        if (beyond < k)
            o.last = nodes[j].key;
        beyond += fmax(nodes[j].eigenvalues, !is_duplicate && nodes[j].eigenvalues > 1e-4);
        o.cutoff = nodes[j + 1].key;
        o.has_cutoff = beyond >= target_count && o.cutoff < o.last;
        o.resolved = !o.has_cutoff || beyond <= 4 * target_count || j + 1 >= MIN_RESOLVED_NODES ||
                     nodes[j].error <= 1e-4 * (nodes[j].key - o.cutoff);
    }
    return o;
}

/* Uses at most max_count Ritz values at each wanted end. */
static spectrum_summary summarize_ends(const rz_eigenproblem *p, const rz_lanczos *L, int max_count)
{
    rz_arena scratch = {p->ctx};
    int target_count = 2 * p->k + 8, count = 0;
    int each_end =
        (int)rz_min(rz_min(max_count, target_count + 2),
                    L->iteration_count / (p->options.which == RITZ_LARGEST_MAGNITUDE ? 2 : 1));
    node *nodes = rz_arena_allocate_host(&scratch, 2LL * each_end + 1, sizeof *nodes);
    spectrum_summary o = {.resolved = true};
    if (nodes && p->options.which != RITZ_LARGEST)
        count += add_nodes(&scratch, p, L, 0, each_end, nodes);
    if (nodes && p->options.which != RITZ_SMALLEST)
        count += add_nodes(&scratch, p, L, L->iteration_count - each_end, each_end, nodes + count);
    if (count) {
        qsort(nodes, count, sizeof *nodes, compare_nodes);
        o = summarize_nodes(nodes, count, p->k, target_count);
    }
    rz_arena_free_all(&scratch);
    return o;
}

/* Ritz pairs are expensive, and the first few suffice to show that an end is unresolved. */
static spectrum_summary summarize_spectrum(const rz_eigenproblem *p, const rz_lanczos *L)
{
    spectrum_summary first = summarize_ends(p, L, MIN_RESOLVED_NODES);
    return first.resolved ? summarize_ends(p, L, L->iteration_count) : first;
}

/* If the filter amplifies the k-th value by exp(last) for each degree, Lanczos takes about
 * filter_iterations_per_pair k + filter_growth_exponent / (degree last) iterations. The degree
 * balances their products against their Gram-Schmidt; growth up to exp(2) adds no products. But
 * rounding in the amplified first value must not exceed the k-th. */
static rz_filter design_filter(const rz_eigenproblem *p, spectrum_summary o, ritz_bounds bounds)
{
    double floor = p->options.which == RITZ_LARGEST    ? bounds.floor
                   : p->options.which == RITZ_SMALLEST ? -bounds.ceiling
                                                       : -o.cutoff;
    double centre = o.cutoff / 2 + floor / 2, radius = o.cutoff / 2 - floor / 2;
    double last = acosh((o.last - centre) / radius), best = acosh((o.best - centre) / radius);
    rz_costs cost = rz_estimate_costs(p);
    const rz_machine_model *machine = &p->machine;
    double gram_schmidt =
        (machine->gram_schmidt_passes_per_pair * p->k + machine->gram_schmidt_base_passes) *
            cost.pass +
        machine->lanczos_launches * cost.launch;
    double balanced = sqrt(machine->filter_growth_exponent * gram_schmidt /
                           (machine->filter_iterations_per_pair * p->k * last * cost.product));
    double degree = fmin(fmax(balanced, 2 / last), -0.4 * log(rz_get_epsilon(p->type)) / best);
    int max_odd_degree = (p->settings.max_filter_degree - 1) | 1;
    return (rz_filter){.degree = degree >= 1 ? (int)fmin(degree, max_odd_degree) | 1 : 1,
                       .centre = centre,
                       .radius = radius};
}

/* With so few distinct eigenvalues Lanczos needs no filter, and further Ritz values are spurious.
 */
static bool has_breakdown(const rz_lanczos *L)
{
    bool is_negligible = L->exhausted;
    for (int j = 0; j < L->iteration_count; j++)
        is_negligible =
            is_negligible || L->scale_factor * L->beta[j] < 1000 * rz_get_epsilon(L->A->info.type);
    return is_negligible;
}

/* Advances to `iteration_count` in total, unless the monitor requests a stop. */
static void advance_with_monitor(rz_eigenproblem *p, rz_lanczos *L, int iteration_count)
{
    double seconds = 2 * rz_estimate_costs(p).product;
    int batch = p->has_monitor ? (int)fmin(ceil(RZ_MONITOR_INTERVAL / seconds), L->max_iterations)
                               : L->max_iterations;
    for (int done = L->iteration_count; done < iteration_count; done += batch) {
        int count = (int)rz_min(batch, iteration_count - done);
        rz_lanczos_advance(L, done + count);
        if (rz_poll_monitor(p, count * seconds))
            return;
    }
}

rz_spectrum_estimate rz_estimate_spectrum(rz_eigenproblem *p, bool for_filter)
{
    RZ_PHASE_SCOPE(p->ctx, "spectrum estimate", NULL);
    rz_filter unfiltered = {
        .degree = 1, .centre = 0, .radius = p->row_norms.maximum > 0 ? p->row_norms.maximum : 1};
    rz_spectrum_estimate estimate = {
        .filter = unfiltered, .unfiltered = unfiltered, .resolved = true};
    rz_lanczos *L =
        for_filter ? rz_lanczos_create(p->A, p->settings.max_estimate_iterations) : NULL;
    if (!L)
        return estimate;
    rz_lanczos_start(L, NULL, rz_hash(p->options.seed) + ++p->random_vector_count);
    spectrum_summary o = {0};
    while (!o.resolved && L->iteration_count < L->max_iterations && !p->ctx->status &&
           !p->stop_requested) {
        advance_with_monitor(p, L, (int)rz_max(MIN_ITERATIONS, 3 * L->iteration_count / 2));
        o = has_breakdown(L) ? (spectrum_summary){.resolved = true} : summarize_spectrum(p, L);
    }
    rz_filter filter =
        o.has_cutoff ? design_filter(p, o, rz_compute_lanczos_bounds(L)) : unfiltered;
    estimate.filter = filter.degree >= p->settings.min_filter_degree ? filter : unfiltered;
    estimate.resolved = o.resolved;
    p->report.products += L->iteration_count;
    rz_lanczos_destroy(L);
    return estimate;
}
