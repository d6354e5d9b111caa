/* Jacobi-CG on one small system, within iterative refinement, by the rules of convergence.h. The
 * back end defines the thread block that runs it:
 *
 *   get_thread_index(), get_thread_count()
 *   synchronize_block()               a barrier, after which all threads see earlier stores
 *   reduce_block(t, sums, maxima)     a barrier that leaves the sums and maxima of t in all threads
 *
 * All branches depend on reduced values alone, so the threads do not diverge. A thread stores only
 * its own rows. */
#include "operators/accumulator.h"
#include "solvers/analysis/symmetry.h"
#include "solvers/krylov/cg/batched.h"
#include "solvers/krylov/convergence.h"

typedef struct {
    rz_csr A;
    int64_t index;
    scalar *value, *x, *d, *r, *p, *q;
    double *scale; /* 1 / sqrt(D) */
    double sign;   /* of the curvature, if A is definite */
    rz_residual_norms weight;
    int64_t iteration_count, polish_limit;
    bool compensated; /* whether double-precision residuals are summed in extended precision */
} small_system;

ROW double get_epsilon(void)
{
    return sizeof(real) == sizeof(float) ? 0x1p-23 : 0x1p-52;
}

ROW scalar *get_element(rz_batch_array array, int64_t i, const small_system *s)
{
    return (scalar *)array.data + i * array.strides.row + s->index * array.strides.column;
}

/* A(i, j), from the caller's values. */
ROW scalar get_input_entry(const rz_batch *v, const small_system *s, int i, int j)
{
    const rz_import *pattern = &v->pattern;
    bool mirrored = pattern->stored == (i < j ? RITZ_LOWER : RITZ_UPPER) && i != j;
    int64_t k = rz_find_nonzero(&pattern->given, mirrored ? j : i, mirrored ? i : j);
    scalar sum = 0;
    if (!pattern->run)
        sum = *get_element(v->values, k, s);
    else
        for (int64_t term = pattern->run[k]; term < pattern->run[k + 1]; term++)
            sum += *get_element(v->values, pattern->source[term], s);
    return mirrored ? conjugate(sum) : sum;
}

ROW void load_system(const rz_batch *v, small_system *s)
{
    double positives = 0;
    scalar zero = 0;
    for (int i = get_thread_index(); i < s->A.rows; i += get_thread_count()) {
        double diagonal = 0;
        for (int64_t k = s->A.row_offsets[i]; k < s->A.row_offsets[i + 1]; k++) {
            s->value[k] = get_input_entry(v, s, i, s->A.column_indices[k]);
            diagonal = s->A.column_indices[k] == i ? real_part(s->value[k]) : diagonal;
        }
        positives += (diagonal > 0) - (diagonal < 0);
        s->scale[i] = diagonal != 0 ? 1 / sqrt(fabs(diagonal)) : 1;
        s->x[i] = v->options.guess ? *get_element(v->x, i, s) : zero;
    }
    reduce_block(&positives, 1, 0);
    s->sign = positives < 0 ? -1 : 1;
}

/* Up to rounding, as in rz_compare_with_adjoint(). */
ROW bool is_entry_hermitian(const small_system *s, int i, int64_t k)
{
    int j = s->A.column_indices[k];
    int64_t opposite = rz_find_nonzero(&s->A, j, i);
    scalar zero = 0, a = s->value[k], mirror = opposite < 0 ? zero : s->value[opposite];
    double scale = fmax(s->scale[i], s->scale[j]), size = fmax(magnitude(a), 1 / scale / scale);
    return magnitude(a - conjugate(mirror)) <= rz_get_symmetry_tolerance(get_epsilon()) * size;
}

ROW int64_t encode_input_error(rz_input_error input_error, int row, int column)
{
    return ((int64_t)input_error * RITZ_BATCH_MAX_ROWS + row) * RITZ_BATCH_MAX_ROWS + column;
}

ROW void find_input_error(const rz_batch *v, const small_system *s, rz_batch_result *result)
{
    double first = 0;
    for (int i = get_thread_index(); i < s->A.rows; i += get_thread_count()) {
        for (int64_t k = s->A.row_offsets[i]; k < s->A.row_offsets[i + 1]; k++)
            if (!is_finite(s->value[k]))
                record_first_index(
                    &first, encode_input_error(RZ_NONFINITE_ENTRY, i, s->A.column_indices[k]));
            else if (!is_entry_hermitian(s, i, k))
                record_first_index(&first,
                                   encode_input_error(RZ_ASYMMETRY, i, s->A.column_indices[k]));
        if (!is_finite(*get_element(v->b, i, s)))
            record_first_index(&first, encode_input_error(RZ_NONFINITE_B, i, 0));
        if (!is_finite(s->x[i]))
            record_first_index(&first, encode_input_error(RZ_NONFINITE_GUESS, i, 0));
    }
    reduce_block(&first, 0, 1);
    int64_t code = rz_max(get_first_index(first), 0);
    result->input_error = (rz_input_error)(code / RITZ_BATCH_MAX_ROWS / RITZ_BATCH_MAX_ROWS);
    result->row = (int32_t)(code / RITZ_BATCH_MAX_ROWS % RITZ_BATCH_MAX_ROWS);
    result->column = (int32_t)(code % RITZ_BATCH_MAX_ROWS);
}

ROW scalar multiply_row(const small_system *s, int i, const scalar *x)
{
    scalar sum = 0;
    for (int k = (int)s->A.row_offsets[i], end = (int)s->A.row_offsets[i + 1]; k < end; k++)
        sum += s->value[k] * x[s->A.column_indices[k]];
    return sum;
}

ROW scalar compute_row_residual(const small_system *s, int i, scalar b, const scalar *x)
{
    if (sizeof(real) == sizeof(double) && !s->compensated)
        return b - multiply_row(s, i, x);
    rz_accumulator sum = make_accumulator(b);
    for (int k = (int)s->A.row_offsets[i], end = (int)s->A.row_offsets[i + 1]; k < end; k++)
        subtract_product(&sum, s->value[k], x[s->A.column_indices[k]]);
    return round_accumulator(sum);
}

/* Leaves b - A x in r. */
ROW rz_residual_norms check_residual(const rz_batch *v, const small_system *s, const scalar *x)
{
    double square[2] = {0, 0};
    synchronize_block();
    for (int i = get_thread_index(); i < s->A.rows; i += get_thread_count()) {
        s->r[i] = compute_row_residual(s, i, *get_element(v->b, i, s), x);
        add_squares(square, s->weight, s->r[i], s->scale[i]);
    }
    reduce_block(square, 2, 0);
    rz_residual_norms norms = {sqrt(square[0]), sqrt(square[1])};
    return norms;
}

/* Sets the weights. Returns false if b is zero. */
ROW bool initialize_weights(const rz_batch *v, small_system *s)
{
    double maximum[2] = {0, 0}, square[2] = {0, 0};
    for (int i = get_thread_index(); i < s->A.rows; i += get_thread_count()) {
        double size = magnitude(*get_element(v->b, i, s));
        update_maximum(&maximum[0], size);
        update_maximum(&maximum[1], size * s->scale[i] * s->scale[i]);
    }
    reduce_block(maximum, 0, 2);
    rz_residual_norms initial_weight = {rz_inverse_power_of_two(maximum[0]),
                                        rz_inverse_power_of_two(maximum[1])};
    for (int i = get_thread_index(); i < s->A.rows; i += get_thread_count())
        add_squares(square, initial_weight, *get_element(v->b, i, s), s->scale[i]);
    reduce_block(square, 2, 0);
    s->weight.plain = initial_weight.plain / sqrt(square[0]);
    s->weight.scaled = initial_weight.scaled / sqrt(square[1]);
    return maximum[0] > 0;
}

ROW bool is_finished(small_system *s, rz_residual_norms norms, double tolerance)
{
    return rz_compute_tolerance_ratio(norms, tolerance) <= 1 &&
           rz_check_polishing(&s->polish_limit, s->iteration_count, norms.scaled, tolerance);
}

/* Clears the rounding errors in r, which in penalty rows would hide the other rows, and multiplies
 * r by the scale factor that it returns. */
ROW double start_run(const rz_batch *v, const small_system *s, double *rho)
{
    double maximum = 0;
    scalar zero = 0;
    for (int i = get_thread_index(); i < s->A.rows; i += get_thread_count()) {
        if (magnitude(s->r[i]) <=
            RZ_ROUNDING_ERROR_FACTOR * get_epsilon() * magnitude(*get_element(v->b, i, s)))
            s->r[i] = zero;
        update_maximum(&maximum, magnitude(s->r[i]) * s->scale[i]);
    }
    reduce_block(&maximum, 0, 1);
    double scale_factor = rz_inverse_power_of_two(maximum);
    for (int i = get_thread_index(); i < s->A.rows; i += get_thread_count()) {
        s->r[i] = scaled(s->r[i], scale_factor);
        s->d[i] = s->p[i] = zero;
        *rho += scaled_square(s->r[i], s->scale[i]);
    }
    reduce_block(rho, 1, 0);
    return scale_factor;
}

/* p = r/D + beta p and q = A p. Returns p^H q. */
ROW double update_direction(const small_system *s, double beta)
{
    double curvature = 0;
    for (int i = get_thread_index(); i < s->A.rows; i += get_thread_count())
        s->p[i] = scaled(s->r[i], s->scale[i] * s->scale[i]) + (real)beta * s->p[i];
    synchronize_block();
    for (int i = get_thread_index(); i < s->A.rows; i += get_thread_count()) {
        s->q[i] = multiply_row(s, i, s->p);
        curvature += inner(s->p[i], s->q[i]);
    }
    reduce_block(&curvature, 1, 0);
    return curvature;
}

/* One run of CG from x, whose residual is in r and has the norms `first`. Leaves the new x in d.
 * STAGNATED means only that the run ended without a breakdown. */
ROW ritz_reason run_cg(const rz_batch *v, small_system *s, rz_residual_norms first, double target)
{
    double rho = 0, beta = 0, scale_factor = start_run(v, s, &rho);
    rz_residual_norms weight = {s->weight.plain / scale_factor, s->weight.scaled / scale_factor};
    ritz_reason reason = RITZ_REASON_STAGNATED;
    while (rho != 0) {
        double curvature = update_direction(s, beta), alpha = rho / curvature, sum[3] = {0, 0, 0};
        rz_stop_reason stop = rz_detect_cg_breakdown(rho, curvature, s->sign, false);
        if (stop || !rz_is_step_length_valid(alpha)) {
            reason = stop == RZ_BREAKDOWN ? RITZ_REASON_BREAKDOWN : RITZ_REASON_INDEFINITE;
            break;
        }
        for (int i = get_thread_index(); i < s->A.rows; i += get_thread_count()) {
            scalar r = s->r[i] - (real)alpha * s->q[i];
            s->d[i] += (real)alpha * s->p[i];
            s->r[i] = r;
            add_squares(sum, weight, r, s->scale[i]);
            sum[2] += scaled_square(r, s->scale[i]);
        }
        reduce_block(sum, 3, 0);
        beta = sum[2] / rho;
        rho = sum[2];
        rz_residual_norms now = {sqrt(sum[0]), sqrt(sum[1])};
        if (++s->iteration_count >= v->options.max_iterations || is_finished(s, now, target) ||
            rz_is_below_floor(now, rz_compute_rounding_floor(first, get_epsilon())))
            break;
    }
    for (int i = get_thread_index(); i < s->A.rows; i += get_thread_count())
        s->d[i] = s->x[i] + scaled(s->d[i], 1 / scale_factor);
    return reason;
}

/* The norms of the guess; or of x = 0, if b is zero or rounding would leave nothing of the guess.
 */
ROW rz_residual_norms select_start(const rz_batch *v, small_system *s)
{
    double b_norm = initialize_weights(v, s);
    rz_residual_norms norms = {b_norm, b_norm};
    if (b_norm > 0 && v->options.guess) {
        rz_residual_norms guess_norms = check_residual(v, s, s->x);
        if (rz_is_guess_usable(guess_norms, get_epsilon()))
            return guess_norms;
    }
    scalar zero = 0;
    for (int i = get_thread_index(); i < s->A.rows; i += get_thread_count()) {
        s->x[i] = zero;
        s->r[i] = *get_element(v->b, i, s);
    }
    return norms;
}

/* Whether eps |D x|, the rounding error of a double-precision residual, nears the tolerance. */
ROW bool may_hide_residual(const small_system *s, double tolerance)
{
    if (sizeof(real) < sizeof(double) || s->compensated)
        return false;
    double square[2] = {0, 0};
    for (int i = get_thread_index(); i < s->A.rows; i += get_thread_count())
        add_squares(square, s->weight, scaled(s->x[i], get_epsilon() / (s->scale[i] * s->scale[i])),
                    s->scale[i]);
    reduce_block(square, 2, 0);
    rz_residual_norms rounding = {sqrt(square[0]), sqrt(square[1])};
    return rz_is_rounding_significant(rz_compute_tolerance_ratio(rounding, tolerance));
}

/* Refines x, whose residual is in r and has the norms `best`. */
ROW ritz_outcome refine(const rz_batch *v, small_system *s, rz_residual_norms best)
{
    double tolerance = v->options.tolerance;
    ritz_reason reason = RITZ_REASON_CONVERGED;
    for (int cycle_count = 0; !reason && !is_finished(s, best, tolerance); cycle_count++) {
        ritz_reason run_reason = run_cg(v, s, best, rz_get_safety_factor(cycle_count) * tolerance);
        rz_residual_norms norms = check_residual(v, s, s->d);
        double improvement = rz_compute_improvement(best, norms, tolerance);
        if (improvement > 1) {
            best = norms;
            for (int i = get_thread_index(); i < s->A.rows; i += get_thread_count())
                s->x[i] = s->d[i];
        }
        if (s->iteration_count >= v->options.max_iterations)
            reason = RITZ_REASON_STEP_LIMIT;
        else if (run_reason != RITZ_REASON_STAGNATED || !(improvement > RZ_MIN_IMPROVEMENT))
            reason = isfinite(rz_compute_tolerance_ratio(norms, tolerance)) ? run_reason
                                                                            : RITZ_REASON_BREAKDOWN;
    }
    ritz_outcome outcome = {rz_compute_tolerance_ratio(best, tolerance) <= 1 ? RITZ_REASON_CONVERGED
                                                                             : reason,
                            s->iteration_count, best.plain};
    return outcome;
}

/* An accepted x whose residual may be hidden by rounding is checked again in extended precision. */
ROW ritz_outcome solve_and_verify(const rz_batch *v, small_system *s)
{
    double tolerance = v->options.tolerance;
    rz_residual_norms norms = select_start(v, s);
    for (bool b_is_zero = !isfinite(s->weight.plain);;) {
        ritz_outcome outcome = refine(v, s, norms);
        if (outcome.reason || b_is_zero || !may_hide_residual(s, tolerance))
            return outcome;
        s->compensated = true;
        norms = check_residual(v, s, s->x);
        outcome.residual = norms.plain;
        if (rz_compute_tolerance_ratio(norms, tolerance) <= 1)
            return outcome;
        outcome.reason = RITZ_REASON_STEP_LIMIT;
        if (s->iteration_count >= v->options.max_iterations)
            return outcome;
        s->polish_limit = 0;
    }
}

/* The workspace holds the scale, RZ_BATCH_VECTORS vectors and the values. */
ROW void solve_system(const rz_batch *v, int64_t index, void *workspace)
{
    int n = v->pattern.matrix.rows;
    small_system s = {v->pattern.matrix, index};
    s.scale = (double *)workspace;
    s.x = (scalar *)workspace + (n * sizeof(double) + sizeof(scalar) - 1) / sizeof(scalar);
    s.d = s.x + n;
    s.r = s.d + n;
    s.p = s.r + n;
    s.q = s.p + n;
    s.value = s.x + RZ_BATCH_VECTORS * n;
    rz_batch_result result = {{RITZ_REASON_BREAKDOWN, 0, NAN}};
    load_system(v, &s);
    find_input_error(v, &s, &result);
    if (!result.input_error)
        result.outcome = solve_and_verify(v, &s);
    for (int i = get_thread_index(); i < n; i += get_thread_count())
        *get_element(v->x, i, &s) = s.x[i];
    if (get_thread_index() == 0)
        v->results[index] = result;
}
