/* The acceptance rule with its constants, and the state of an iteration that every method shares.
 * The state is on the device; the host writes it before a run and reads it afterwards. */
#ifndef RZ_KRYLOV_CONVERGENCE_H
#define RZ_KRYLOV_CONVERGENCE_H

#include "comm/global_kernel.h"

typedef enum {
    RZ_RUNNING,
    RZ_PAUSED,    /* for a check on the host; the run can resume */
    RZ_CONVERGED, /* the recurrence's residual met the target, or reached the rounding floor */
    RZ_ITERATION_LIMIT,
    RZ_INDEFINITE,
    RZ_SINGULAR, /* it is diverging, and p may lie in A's null space */
    RZ_BREAKDOWN
} rz_stop_reason;

/* |r| / |b| and |r/D| / |b/D|. */
typedef struct {
    double plain, scaled;
} rz_residual_norms;

/* An iteration targets this fraction of the tolerance, since its recurrence drifts from the true
 * residual: in the first refinement cycle, in the shared run of multi-shift CG, and later. */
#define RZ_FIRST_SAFETY_FACTOR 0.98
#define RZ_MULTI_SHIFT_SAFETY_FACTOR 0.9
#define RZ_LATER_SAFETY_FACTOR 0.5

/* Refinement continues only after a cycle with more than this rz_compute_improvement(). */
#define RZ_MIN_IMPROVEMENT 2.0

/* Polishing reduces the scaled norm of an acceptable x to the tolerance. It ends at this multiple
 * of the iteration count at which x became acceptable. */
enum { RZ_POLISH_FACTOR = 3 };

/* r(i) is a rounding error if |r(i)| is at most this multiple of eps |b(i)|. */
enum { RZ_ROUNDING_ERROR_FACTOR = 2 };

RZ_INLINE double rz_get_safety_factor(int cycle_count)
{
    return cycle_count ? RZ_LATER_SAFETY_FACTOR : RZ_FIRST_SAFETY_FACTOR;
}

/* An acceptable x has plain <= tolerance, and scaled <= this. */
RZ_INLINE double rz_compute_scaled_tolerance(double tolerance)
{
    return sqrt(tolerance);
}

/* At most 1 if an x with these norms is acceptable; infinite for NaN. */
RZ_INLINE double rz_compute_tolerance_ratio(rz_residual_norms norms, double tolerance)
{
    return isnan(norms.plain + norms.scaled)
               ? INFINITY
               : fmax(norms.plain / tolerance,
                      norms.scaled / rz_compute_scaled_tolerance(tolerance));
}

/* The factor by which `after` is better than `before`. If both are acceptable, the scaled norm
 * decides. */
RZ_INLINE double rz_compute_improvement(rz_residual_norms before, rz_residual_norms after,
                                        double tolerance)
{
    double ratio_before = rz_compute_tolerance_ratio(before, tolerance);
    double ratio_after = rz_compute_tolerance_ratio(after, tolerance);
    if (ratio_after <= 1)
        return ratio_before <= 1 ? before.scaled / after.scaled : INFINITY;
    return ratio_before / ratio_after;
}

/* For an acceptable x: sets *polish_limit if it is 0, and returns whether polishing is over. */
RZ_INLINE bool rz_check_polishing(int64_t *polish_limit, int64_t iteration_count,
                                  double scaled_norm, double target)
{
    if (!*polish_limit)
        *polish_limit = RZ_POLISH_FACTOR * rz_max(iteration_count, 1);
    return scaled_norm <= target || iteration_count >= *polish_limit;
}

/* Below these norms, the recurrence of a run that began at `initial` holds only rounding errors. */
RZ_INLINE rz_residual_norms rz_compute_rounding_floor(rz_residual_norms initial, double epsilon)
{
    rz_residual_norms norms = {epsilon * initial.plain, epsilon * initial.scaled};
    return norms;
}

RZ_INLINE bool rz_is_below_floor(rz_residual_norms norms, rz_residual_norms rounding_floor)
{
    return norms.plain <= rounding_floor.plain && norms.scaled <= rounding_floor.scaled;
}

/* False if the residual of an initial guess is so large that b is below its rounding error. */
RZ_INLINE bool rz_is_guess_usable(rz_residual_norms norms, double epsilon)
{
    return norms.plain * epsilon < 1;
}

/* CG's rho = r^H z cannot exceed its minimum by this factor unless A is singular to working
 * precision. */
RZ_INLINE double rz_compute_divergence_ratio(double epsilon)
{
    return fmax(1e6, 1e-4 / epsilon);
}

/* Why CG cannot use alpha = rho / curvature, or RZ_RUNNING. `sign` is that of the curvature
 * p^H A p if A is definite. */
RZ_INLINE rz_stop_reason rz_detect_cg_breakdown(double rho, double curvature, double sign,
                                                bool is_diverging)
{
    if (!(rho > 0) || !isfinite(rho + curvature))
        return RZ_BREAKDOWN;
    if (is_diverging)
        return RZ_SINGULAR;
    return sign * curvature > 0 ? RZ_RUNNING : RZ_INDEFINITE;
}

/* False if alpha has overflowed or underflowed. */
RZ_INLINE bool rz_is_step_length_valid(double alpha)
{
    return alpha != 0 && isfinite(alpha);
}

/* The residual after an iteration, and CG's coefficients (zeros from other methods). */
typedef struct {
    double residual, alpha, beta;
} rz_iteration_record;

enum { RZ_HISTORY = 4096 };

typedef struct {
    int stop;            /* an rz_stop_reason */
    bool is_nonsingular; /* do not stop for RZ_SINGULAR */
    int64_t iteration_count, max_iterations, pause_at;
    int64_t polish_limit;     /* 0 until x is first acceptable */
    rz_residual_norms weight; /* these times r, and times r/D, have the norms above */
    rz_residual_norms target, floor;
    double scaled_tolerance;      /* suffices once polishing is over */
    double pending;               /* the correction is d + pending p */
    rz_iteration_record *history; /* iteration k is at k % RZ_HISTORY; may be null */
} rz_convergence_state;

/* Adds element r, whose scale is s = 1 / sqrt(D), to the squares of the two norms. */
ROW void add_squares(double *square, rz_residual_norms weight, scalar r, double s)
{
    square[0] += scaled_square(r, weight.plain);
    square[1] += scaled_square(r, weight.scaled * s * s);
}

/* Counts an iteration that left these squared norms, and returns its stop reason. c is
 * *convergence, which the caller may have loaded early. */
ROW rz_stop_reason check_convergence(rz_convergence_state *convergence, rz_convergence_state c,
                                     const double *square, double alpha, double beta)
{
    rz_residual_norms now = {sqrt(square[0]), sqrt(square[1])};
    rz_iteration_record record = {now.plain, alpha, beta};
    if (c.history)
        c.history[c.iteration_count % RZ_HISTORY] = record;
    c.iteration_count++;
    bool is_finished = false;
    if (now.plain <= c.target.plain && now.scaled <= c.scaled_tolerance) {
        is_finished =
            rz_check_polishing(&c.polish_limit, c.iteration_count, now.scaled, c.target.scaled);
        convergence->polish_limit = c.polish_limit;
    }
    convergence->iteration_count = c.iteration_count;
    return !isfinite(now.plain + now.scaled)                ? RZ_BREAKDOWN
           : is_finished || rz_is_below_floor(now, c.floor) ? RZ_CONVERGED
           : c.iteration_count >= c.max_iterations          ? RZ_ITERATION_LIMIT
           : c.iteration_count >= c.pause_at                ? RZ_PAUSED
                                                            : RZ_RUNNING;
}

ROW void update_convergence(rz_convergence_state *convergence, const double *square, double alpha,
                            double beta)
{
    convergence->stop = check_convergence(convergence, *convergence, square, alpha, beta);
}

#endif
