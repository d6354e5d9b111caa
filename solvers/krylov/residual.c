#include "solvers/krylov/residual.h"

#include "operators/accumulator.h"
#include "solvers/analysis/probe.h"
#include "solvers/krylov/residual_kernels.h"

enum { ROUNDING_SAMPLES = 3 };

static rz_reduction reduce_residual(const rz_residual_weights *weights, const void *r,
                                    const void *x)
{
    const ritz_operator *A = weights->analysis->A;
    measure_args v = {.r = r,
                      .scale = weights->analysis->diagonal.scale,
                      .shift = fabs(weights->shift),
                      .weight = weights->weight,
                      .first_row = weights->analysis->global.first_row,
                      .x = x};
    return measure_vector(A->arena.ctx, A->info.type, A->info.rows, v);
}

static rz_residual_measurement make_measurement(rz_reduction t)
{
    return (rz_residual_measurement){
        .norms = {sqrt(t.of[SQUARES]), sqrt(t.of[SQUARES + 1])},
        .largest = t.of[LARGEST],
        .scale_factor = rz_inverse_power_of_two(t.of[LARGEST_HALF_SCALED]),
        .first_nonfinite_row = get_first_index(t.of[FIRST_NONFINITE_ROW])};
}

rz_residual_measurement rz_measure_residual(const rz_residual_weights *weights, const void *r)
{
    return make_measurement(reduce_residual(weights, r, NULL));
}

static bool uses_extended_precision(const rz_residual_weights *weights)
{
    ritz_type type = weights->analysis->A->info.type;
    return rz_has_entries(weights->analysis->A) &&
           (weights->accounts_for_rounding || type == rz_get_single_type(type));
}

static void multiply_subtract(const rz_residual_weights *weights, const void *b, const void *x,
                              void *r)
{
    rz_spmv_args product = {.x = x, .y = r, .alpha = {-1}, .add = {{b, {1}}}};
    if (weights->shift != 0) {
        product.add[1] = product.add[0];
        product.add[0] = (rz_term){x, {-weights->shift}};
    }
    rz_spmv(weights->analysis->A, product);
}

rz_residual_measurement rz_check_residual(const rz_residual_weights *weights, const void *b,
                                          const void *x, void *r)
{
    if (uses_extended_precision(weights)) {
        rz_compute_residual(weights->analysis->A, weights->shift, x, b, r);
        return rz_measure_residual(weights, r);
    }
    multiply_subtract(weights, b, x, r);
    rz_reduction t = reduce_residual(weights, r, x);
    rz_residual_measurement measurement = make_measurement(t);
    double epsilon = rz_get_epsilon(weights->analysis->A->info.type);
    measurement.rounding = (rz_residual_norms){epsilon * sqrt(t.of[TERM_SQUARES]),
                                               epsilon * sqrt(t.of[TERM_SQUARES + 1])};
    measurement.norms =
        (rz_residual_norms){hypot(measurement.norms.plain, weights->callback_rounding.plain),
                            hypot(measurement.norms.scaled, weights->callback_rounding.scaled)};
    return measurement;
}

/* Row i of A x has an error of about eps sqrt(sum over j of |A(i,j) x(j)|^2 / 3), and that root is
 * the root mean square of row i of a randomized product. */
static rz_residual_norms estimate_callback_rounding(const rz_residual_weights *weights,
                                                    const void *x, void *scratch, void *product)
{
    rz_residual_norms total = {0, 0};
    for (int sample_index = 0; sample_index < ROUNDING_SAMPLES; sample_index++) {
        rz_multiply_randomized(weights->analysis, x, sample_index, scratch, product);
        rz_residual_norms sample = rz_measure_residual(weights, product).norms;
        total = (rz_residual_norms){hypot(total.plain, sample.plain),
                                    hypot(total.scaled, sample.scaled)};
    }
    double factor = rz_get_epsilon(weights->analysis->A->info.type) / sqrt(ROUNDING_SAMPLES);
    return (rz_residual_norms){factor * total.plain, factor * total.scaled};
}

/* D x bounds the size of a row's terms only if the diagonal is that of a definite matrix. */
static bool may_hide_residual(const rz_residual_weights *weights,
                              rz_residual_measurement measurement, double tolerance)
{
    bool indefinite = weights->analysis->matrix_class != RZ_DEFINITE;
    return rz_compute_tolerance_ratio(measurement.norms, tolerance) <= 1 &&
           (indefinite || rz_is_rounding_significant(
                              rz_compute_tolerance_ratio(measurement.rounding, tolerance)));
}

bool rz_account_for_rounding(rz_residual_weights *weights, rz_residual_measurement measurement,
                             double tolerance, const void *x, void *scratch, void *product_scratch)
{
    if (weights->accounts_for_rounding || uses_extended_precision(weights))
        return false;
    if (!rz_has_entries(weights->analysis->A))
        weights->callback_rounding =
            estimate_callback_rounding(weights, x, scratch, product_scratch);
    else if (!may_hide_residual(weights, measurement, tolerance))
        return false;
    weights->accounts_for_rounding = true;
    return true;
}

/* The first pass finds weights under which the squares neither overflow nor vanish. */
rz_residual_measurement rz_initialize_residual_weights(rz_residual_weights *weights, const void *b)
{
    rz_reduction maxima = reduce_residual(weights, b, NULL);
    if (maxima.of[LARGEST] == 0)
        return make_measurement(maxima);
    weights->weight = (rz_residual_norms){rz_inverse_power_of_two(maxima.of[LARGEST]),
                                          rz_inverse_power_of_two(maxima.of[LARGEST_SCALED])};
    rz_residual_measurement b_measurement = rz_measure_residual(weights, b);
    weights->weight.plain /= b_measurement.norms.plain;
    weights->weight.scaled /= b_measurement.norms.scaled;
    b_measurement.norms = (rz_residual_norms){1, 1};
    return b_measurement;
}

rz_residual_measurement rz_drop_rounding_errors(const rz_residual_weights *weights, const void *b,
                                                void *r)
{
    const ritz_operator *A = weights->analysis->A;
    drop_rounding(
        A->arena.ctx, A->info.type, A->info.rows,
        (rounding_args){
            .b = b, .r = r, .rounding = RZ_ROUNDING_ERROR_FACTOR * rz_get_epsilon(A->info.type)});
    return rz_measure_residual(weights, r);
}
