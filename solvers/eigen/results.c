#include "solvers/eigen/results.h"

#include "dense/vector_kernels.h"
#include "solvers/eigen/convergence.h"
#include "solvers/eigen/gram_schmidt.h"

#include <stdlib.h>

typedef struct {
    double value;
    int column;
} sort_entry;

static int compare_entries(const void *a, const void *b)
{
    const sort_entry *x = a, *y = b;
    return x->value != y->value ? (x->value > y->value) - (x->value < y->value)
                                : x->column - y->column;
}

static void pad_with_random_pairs(rz_arena *arena, rz_eigenproblem *p, rz_pairs *pairs)
{
    rz_basis B = rz_basis_create(arena, p, pairs->X);
    ritz_dense work = rz_multivector_create(arena, p->type, p->n, 2),
               Ax = rz_get_columns(work, 0, 1);
    for (int j = pairs->count; j < p->k && !p->ctx->status; j = ++pairs->count) {
        rz_generate_orthonormal_vector(&B, j);
        rz_check_eigenpairs(p, rz_get_columns(pairs->X, j, 1), Ax, rz_get_columns(work, 1, 1), Ax,
                            &pairs->pair[j]);
    }
}

static void store_vector(const rz_eigenproblem *p, ritz_dense to, ritz_dense x)
{
    rz_arena scratch = {p->ctx};
    if (p->in_internal_order) {
        ritz_dense permuted = x;
        x = rz_multivector_create(&scratch, p->type, p->n, 1);
        scatter_vector(p->ctx, p->type, p->n,
                       (scatter_args){.x = permuted.data, .order = p->A->order, .y = x.data});
    }
    rz_copy_view(p->ctx, to, x);
    rz_arena_free_all(&scratch);
}

/* Ritz values approach an end of the spectrum from within, so their smallest selection key measures
 * the progress of a search. The converged count does not: those pairs may be unwanted. */
static bool is_better(const rz_eigenproblem *p, int converged, double min_key)
{
    if (!p->report.reason)
        return true;
    bool unfinished = converged < p->k && p->report.converged < p->k;
    if (unfinished && p->options.which != RITZ_NEAREST &&
        fabs(min_key - p->min_stored_key) >
            0.01 * fabs(min_key) + rz_predict_residual_limit(p, min_key))
        return min_key > p->min_stored_key;
    return converged >= p->report.converged;
}

void rz_store_results(rz_eigenproblem *p, rz_pairs pairs, ritz_eigenpairs results)
{
    ritz_context *ctx = p->ctx;
    rz_arena scratch = {ctx};
    int k = p->k, count = 0;
    double min_key = INFINITY;
    if (pairs.count < k && !ctx->status)
        pad_with_random_pairs(&scratch, p, &pairs);
    sort_entry *order = rz_arena_allocate_host(&scratch, k, sizeof *order);
    double *values = rz_arena_allocate_host(&scratch, k, sizeof *values);
    double *residuals = rz_arena_allocate_host(&scratch, k, sizeof *residuals);
    bool *converged = rz_arena_allocate_host(&scratch, k, sizeof *converged);
    for (int j = 0; j < k && !ctx->status; j++) {
        order[j] = (sort_entry){.value = pairs.pair[j].value, .column = j};
        count += pairs.pair[j].converged;
        min_key =
            fmin(min_key,
                 isnan(order[j].value) ? -INFINITY : rz_compute_selection_key(p, order[j].value));
    }
    if (!ctx->status && is_better(p, count, min_key)) {
        qsort(order, k, sizeof *order, compare_entries);
        for (int j = 0; j < k; j++) {
            rz_pair pair = pairs.pair[order[j].column];
            values[j] = pair.value;
            residuals[j] = pair.residual;
            converged[j] = pair.converged;
            if (results.vectors.cols)
                store_vector(p, rz_get_column(results.vectors, j),
                             rz_get_column(pairs.X, order[j].column));
        }
        rz_copy(ctx, results.values, values, k * sizeof *values);
        if (results.residuals)
            rz_copy(ctx, results.residuals, residuals, k * sizeof *residuals);
        if (results.converged)
            rz_copy(ctx, results.converged, converged, k * sizeof *converged);
        p->report.converged = count;
        p->min_stored_key = min_key;
    }
    rz_arena_free_all(&scratch);
}
