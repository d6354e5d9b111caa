#include "solvers/analysis/probe.h"

#include "solvers/analysis/probe_kernels.h"

enum { MIN_SCALE_PROBES = 4, MAX_SCALE_PROBES = 12, MAX_EQUILIBRATION_PASSES = 12 };

/* Disjoint ranges of seeds, apart from those of the solvers' starting vectors. */
enum { SCALE_SEED = 0x51000, SYMMETRY_SEED = 0x52000, ROUNDING_SEED = 0x53000 };

/* Up to this ratio of row norms, a residual of at most 1e-4 implies the row-scaled test, and the
 * sampling noise of the estimate would only degrade Jacobi. */
static const double MAX_UNSCALED_RATIO = 100;

/* A solve recomputes its residual, so it can accept inexact products such as inner iterations. */
static const double MAX_ASYMMETRY_IN_SOLVES = 1e-2;

static void multiply_probe(const rz_matrix_analysis *analysis, probe_args probe, void *product)
{
    const ritz_operator *A = analysis->A;
    probe.first_row = analysis->global.first_row;
    probe.scale = A->diagonal.scale;
    fill_probe(A->arena.ctx, A->info.type, A->info.rows, probe);
    rz_spmv(A, (rz_spmv_args){.x = probe.u, .y = product, .alpha = {1}});
}

void rz_multiply_randomized(const rz_matrix_analysis *analysis, const void *x, int sample_index,
                            void *u, void *product)
{
    multiply_probe(analysis, (probe_args){.u = u, .seed = ROUNDING_SEED + sample_index, .x = x},
                   product);
}

static void *allocate_vector(rz_arena *arena, const ritz_operator *A)
{
    return rz_arena_allocate(arena, A->info.rows, ritz_type_size(A->info.type));
}

/* One pass of stochastic equilibration: D *= the row norms of S A S, which halves the error in
 * log D. The first pass leaves D = I if the norms are similar. Returns whether another is needed.
 */
static bool equilibrate_rows(const rz_matrix_analysis *analysis, int pass)
{
    ritz_operator *A = analysis->A;
    ritz_context *ctx = A->arena.ctx;
    rz_arena scratch = {ctx};
    void *u = allocate_vector(&scratch, A), *product = allocate_vector(&scratch, A);
    row_norm_args v = {.product = product,
                       .scale = A->diagonal.scale,
                       .row_norms = rz_arena_allocate(&scratch, A->info.rows, sizeof *v.row_norms),
                       .diagonal = u};
    bool similar = false, update = true;
    for (v.probe_count = 1; v.probe_count <= MAX_SCALE_PROBES && update; v.probe_count++) {
        uint64_t seed = SCALE_SEED + pass * MAX_SCALE_PROBES + v.probe_count;
        multiply_probe(analysis, (probe_args){.u = u, .seed = seed}, product);
        rz_reduction t = average_row_norms(ctx, A->info.type, A->info.rows, v);
        similar = t.of[MAX_ROW_NORM] * t.of[MAX_INVERSE_ROW_NORM] <= MAX_UNSCALED_RATIO;
        bool keep_identity = pass == 0 && similar && v.probe_count >= MIN_SCALE_PROBES;
        update = !keep_identity && t.of[NONFINITE_ROW_NORM] == 0 && !ctx->status;
    }
    if (update)
        rz_operator_set_diagonal_values(A, v.diagonal);
    rz_arena_free_all(&scratch);
    return update && !similar;
}

void rz_estimate_row_scale(const rz_matrix_analysis *analysis)
{
    ritz_operator *A = analysis->A;
    rz_operator_set_diagonal(A, &(rz_csr){0}, NULL);
    for (int pass = 0; pass < MAX_EQUILIBRATION_PASSES && equilibrate_rows(analysis, pass);)
        pass++;
    A->diagonal.is_estimated = true;
    if (rz_allreduce_status(A->arena.ctx)) { /* an unfinished estimate must not be cached */
        rz_arena_free(&A->arena, A->diagonal.scale);
        A->diagonal.scale = NULL;
    }
}

static void multiply_pair(const rz_matrix_analysis *analysis, probe_pair_args v, int pair_index,
                          const uint8_t *mask)
{
    for (int k = 0; k < 2; k++) {
        probe_args probe = {.u = v.u[k], .seed = SYMMETRY_SEED + 2 * pair_index + k, .mask = mask};
        multiply_probe(analysis, probe, v.product[k]);
    }
}

/* Estimates |B - B^H| / |B| in the Frobenius norm, for B = S A S without v.dirichlet_rows. */
static double estimate_asymmetry(const rz_matrix_analysis *analysis, probe_pair_args v)
{
    const ritz_operator *A = analysis->A;
    multiply_pair(analysis, v, 0, v.dirichlet_rows);
    rz_reduction t = compare_probes(A->arena.ctx, A->info.type, A->info.rows, v);
    double norm =
        fmax(t.of[TERM_SUM] / sqrt((double)rz_max(analysis->global.rows, 1)), t.of[MAX_TERM]);
    return norm > 0 ? hypot(t.of[ASYMMETRY_RE], t.of[ASYMMETRY_IM]) / norm : 0;
}

/* Two pairs of probes, as in single precision one pair agrees by chance in a row per million. */
static uint8_t *find_dirichlet_rows(const rz_matrix_analysis *analysis, rz_arena *arena,
                                    probe_pair_args v)
{
    const ritz_operator *A = analysis->A;
    v.dirichlet_rows = rz_arena_allocate(arena, A->info.rows, 1);
    v.rounding = 4 * rz_get_epsilon(A->info.type);
    rz_fill_bytes(arena->ctx, v.dirichlet_rows, 1, A->info.rows);
    for (int pair_index = 1; pair_index <= 2; pair_index++) {
        multiply_pair(analysis, v, pair_index, NULL);
        clear_coupled_rows(arena->ctx, A->info.type, A->info.rows, v);
    }
    return v.dirichlet_rows;
}

void rz_probe_symmetry(rz_matrix_analysis *analysis, bool allow_dirichlet_rows)
{
    ritz_operator *A = analysis->A;
    ritz_context *ctx = A->arena.ctx;
    ritz_type type = A->info.type;
    rz_arena scratch = {ctx};
    probe_pair_args v = {0};
    for (int k = 0; k < 2; k++) {
        v.u[k] = allocate_vector(&scratch, A);
        v.product[k] = allocate_vector(&scratch, A);
    }
    double tolerance = type == rz_get_single_type(type) ? 1e-4 : 1e-6;
    double asymmetry = estimate_asymmetry(analysis, v);
    if (allow_dirichlet_rows && asymmetry > tolerance) {
        v.dirichlet_rows = find_dirichlet_rows(analysis, &scratch, v);
        asymmetry = estimate_asymmetry(analysis, v);
        if (asymmetry <= tolerance)
            analysis->dirichlet_rows =
                rz_arena_duplicate(&analysis->arena, v.dirichlet_rows, A->info.rows, 1);
        tolerance = MAX_ASYMMETRY_IN_SOLVES;
    }
    if (asymmetry > tolerance)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "the operator is not %s: products with random vectors give |A - A^H| / |A| of "
                     "about %.1g",
                     rz_is_complex(type) ? "Hermitian" : "symmetric", asymmetry);
    rz_arena_free_all(&scratch);
}
