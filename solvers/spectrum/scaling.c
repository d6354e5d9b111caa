#include "solvers/spectrum/scaling.h"

#include "dense/vector_kernels.h"

#include <float.h>

#define MIN_GRADED_RATIO 100
#define MIN_STRONG_RATIO 1e4

rz_grading rz_analyze_grading(const rz_matrix_analysis *analysis)
{
    const ritz_operator *A = analysis->A;
    rz_grading grading = {.spectrum_point = NAN};
    const rz_diagonal *D = &analysis->diagonal;
    if (!A || A->arena.ctx->status)
        return grading;
    double ratio = D->largest / D->smallest;
    grading.is_graded = ratio > MIN_GRADED_RATIO;
    grading.is_strong = ratio > MIN_STRONG_RATIO;
    grading.is_extreme = ratio * rz_get_epsilon(A->info.type) > 0.01;
    /* The factor covers the rounding of D->smallest, so the point is inside the spectrum. An
     * estimated diagonal gives no such guarantee, so it is used only where nothing else can help.
     */
    if ((D->is_estimated ? grading.is_extreme : grading.is_graded) && !D->zeros &&
        !(D->positive && D->negative))
        grading.spectrum_point = rz_get_diagonal_sign(D) * D->smallest * (1 + 1e-5);
    return grading;
}

static void apply_scaled_operator(const ritz_operator *base, const rz_spmv_args *product)
{
    const rz_scaled_operator *B = (const rz_scaled_operator *)base;
    ritz_context *ctx = base->arena.ctx;
    apply_shifted_scaling(ctx, base->info.type, base->info.rows,
                          (scaling_args){.S = B->S, .x = product->x, .y = B->scaled_input});
    rz_spmv(B->A, (rz_spmv_args){.x = B->scaled_input, .y = B->product, .alpha = {1}});
    finish_scaled_product(ctx, base->info.type, base->info.rows,
                          (scaling_args){.S = B->S,
                                         .x = product->x,
                                         .product = B->product,
                                         .weight = product->alpha.re,
                                         .y = product->y,
                                         .dot = product->dot});
}

rz_scaled_operator *rz_create_scaled_operator(rz_arena *arena, const rz_matrix_analysis *analysis,
                                              double sign)
{
    const ritz_operator *A = analysis->A;
    static const rz_operator_ops operations = {.apply = apply_scaled_operator};
    rz_scaled_operator *B = rz_arena_allocate_host(arena, 1, sizeof *B);
    if (!B)
        return NULL;
    B->base = (ritz_operator){.arena = {arena->ctx}, .ops = &operations, .info = A->info};
    B->A = A;
    B->S = (rz_scaling){.scale = analysis->diagonal.scale, .sign = sign};
    B->scaled_input = rz_arena_allocate(arena, A->info.rows, ritz_type_size(A->info.type));
    B->product = rz_arena_allocate(arena, A->info.rows, ritz_type_size(A->info.type));
    return arena->ctx->status ? NULL : B;
}

/* The Rayleigh quotient of the lowest Ritz vector. Unlike the Ritz value, which rounding can move
 * far outside the spectrum, it is at least the lowest eigenvalue minus epsilon |A|. */
static double compute_lowest_rayleigh_quotient(rz_lanczos *L)
{
    const ritz_operator *A = L->A;
    rz_arena scratch = {L->arena.ctx};
    rz_ritz_pairs pair = rz_compute_ritz_pairs(&scratch, L, 0, 1);
    ritz_scalar *weights = rz_arena_allocate_host(&scratch, L->iteration_count, sizeof *weights);
    void *x = rz_arena_allocate(&scratch, A->info.rows, ritz_type_size(A->info.type));
    for (int j = 0; j < L->iteration_count && !scratch.ctx->status; j++)
        weights[j] = ritz_real(pair.vector[j]);
    rz_lanczos_combine(L, weights, x);
    /* A random start is in the operator's own order. */
    rz_spmv(A, (rz_spmv_args){.x = x,
                              .y = L->w,
                              .alpha = {L->scale_factor},
                              .in_internal_order = A->order != NULL});
    rz_reduction form = compute_quadratic_form(scratch.ctx, A->info.type, A->info.rows,
                                               (vector_pair_args){.x = x, .y = L->w});
    double quotient = form.of[0] / pow(rz_compute_vector_norm(A, x), 2) / L->scale_factor;
    rz_arena_free_all(&scratch);
    return quotient;
}

static void reject_unless_in_domain(rz_lanczos *L, const ritz_operator *A, ritz_function f,
                                    double norm)
{
    double quotient = compute_lowest_rayleigh_quotient(L);
    double rounding_error = 8 * rz_get_epsilon(A->info.type) * norm;
    if (quotient < -rounding_error)
        rz_set_error(L->arena.ctx, RITZ_BAD_INPUT,
                     "the matrix is not positive definite: it has a negative eigenvalue");
    /* Definite matrices reach the rounding level in single precision, or if the scale of their rows
     * is unknown. Those are reported as not converged instead. */
    if (quotient <= rounding_error && rz_requires_definite(f) && rz_has_entries(A) &&
        A->info.type == rz_get_double_type(A->info.type))
        rz_set_error(L->arena.ctx, RITZ_BAD_INPUT,
                     "the matrix is not positive definite to working precision: after diagonal "
                     "scaling, its lowest eigenvalue is within rounding error of zero");
}

ritz_bounds rz_check_definiteness(rz_lanczos *L, const ritz_operator *A, ritz_function f)
{
    ritz_bounds bounds = {0};
    rz_lanczos_start(L, NULL, 1);
    while (!(bounds.floor > 0) && rz_can_extend_recurrence(L)) {
        rz_extend_recurrence(L);
        bounds = rz_compute_lanczos_bounds(L);
        double norm = fmax(bounds.highest, -bounds.lowest);
        if (bounds.lowest <= rz_get_rounding_level(L, norm)) {
            if (rz_requires_semidefinite(f))
                reject_unless_in_domain(L, A, f, norm);
            return (ritz_bounds){0};
        }
    }
    return bounds;
}
