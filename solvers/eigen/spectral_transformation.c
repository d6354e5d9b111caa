#include "solvers/eigen/spectral_transformation.h"

#include "dense/vector_kernels.h"
#include "operators/composite.h"
#include "solvers/eigen/convergence.h"
#include "solvers/linear/solver.h"

static double get_selection_sign(const rz_eigenproblem *p)
{
    return p->options.which == RITZ_SMALLEST ? -1 : 1;
}

/* The magnitude of a typical eigenvalue of the shifted problem. */
static double estimate_shifted_magnitude(const rz_eigenproblem *p)
{
    return rz_get_typical_eigenvalue(p) +
           (p->options.which == RITZ_NEAREST ? fabs(p->options.shift) : 0);
}

static double get_inner_tolerance(const rz_eigenproblem *p)
{
    return fmax(p->settings.inner_tolerance_factor * fmin(p->options.tolerance, 1e-6),
                8 * rz_get_epsilon(p->type));
}

rz_transform rz_transform_create(rz_eigenproblem *p, rz_filter filter)
{
    RZ_PHASE_SCOPE(p->ctx, "spectral transformation setup", NULL);
    const ritz_eigen_options *options = &p->options;
    bool two_sided = options->which == RITZ_LARGEST_MAGNITUDE || options->which == RITZ_NEAREST;
    rz_transform T = {.p = p, .two_sided = two_sided, .filter = filter};
    ritz_solver_options solver_options = {.tolerance = get_inner_tolerance(p)};
    rz_attach_monitor(p, &solver_options);
    if (options->which == RITZ_NEAREST) {
        solver_options.method = p->shift_is_exterior ? RITZ_METHOD_CG : RITZ_METHOD_AUTO;
        /* The exterior shift is a fallback, which must fail quickly if it does not converge. */
        solver_options.max_iterations =
            p->shift_is_exterior ? p->settings.max_exterior_iterations : 0;
        solver_options.precond = options->precond;
        solver_options.coordinates = options->coordinates;
        solver_options.near_null_space = options->near_null_space;
        solver_options.custom = options->custom;
        T.shifted = rz_create_shifted_operator(p->A, options->shift, p->M);
        T.scale_factor = estimate_shifted_magnitude(p);
    } else if (p->M) {
        T.scale_factor = get_selection_sign(p) / estimate_shifted_magnitude(p);
    }
    if (!rz_allreduce_status(p->ctx) && (T.shifted || p->M))
        rz_solver_create(&T.solver, T.shifted ? T.shifted : p->M, &solver_options, p->parameters);
    return T;
}

void rz_transform_destroy(rz_transform *T)
{
    ritz_solver_destroy(T->solver);
    ritz_operator_destroy(T->shifted);
}

/* y[i+1] = 2 B y[i] - y[i-1], where B = (sign A - centre) / radius: one kernel for each degree. */
static void apply_filter(const rz_transform *T, ritz_dense X, ritz_dense Y, ritz_dense work)
{
    rz_filter f = T->filter;
    const void *previous = NULL, *current = X.data;
    double seconds = (double)X.cols * rz_estimate_costs(T->p).product;
    for (int i = 1; i <= f.degree && !rz_poll_monitor(T->p, seconds); i++) {
        double factor = (i == 1 ? 1 : 2) / f.radius;
        void *next = i % 2 ? Y.data : work.data;
        rz_spmv(T->p->A,
                (rz_spmv_args){current,
                               next,
                               {get_selection_sign(T->p) * factor},
                               .add = {{f.centre != 0 ? current : NULL, {-factor * f.centre}},
                                       {previous, {-1}}},
                               .columns = X.cols,
                               .x_strides = rz_get_strides(X),
                               .y_strides = rz_get_strides(Y),
                               .in_internal_order = T->p->in_internal_order});
        previous = current;
        current = next;
        T->p->report.products += X.cols;
    }
}

/* Near an eigenvalue no solve has a small residual. It is enough that y = scale_factor (A - shift
 * M)^-1 b is so large that rounding in its own rows explains the residual, as in inverse iteration.
 * The solution of an inconsistent system lacks the very eigenvector that is nearest. */
static bool is_usable_solution(const rz_transform *T, ritz_dense b, ritz_dense y,
                               const ritz_report *report)
{
    rz_eigenproblem *p = T->p;
    if (report->residual <= 10 * get_inner_tolerance(p))
        return true;
    if (p->shift_is_exterior && report->reason == RITZ_REASON_STEP_LIMIT)
        return false;
    if (report->reason == RITZ_REASON_INCONSISTENT || report->reason == RITZ_REASON_INDEFINITE)
        return false;
    double size =
        rz_estimate_absolute_product(p, y.data, T->scale_factor * p->mass_row_norms.median) /
            T->scale_factor +
        fabs(p->options.shift) / T->scale_factor * p->mass_row_norms.median *
            rz_compute_norm(p->ctx, y);
    return report->residual * rz_compute_norm(p->ctx, b) <=
           10 * rz_get_rounding_tolerance(p) * size;
}

static void apply_inverse(const rz_transform *T, ritz_dense x, ritz_dense y, ritz_dense work)
{
    rz_eigenproblem *p = T->p;
    ritz_dense b = rz_get_columns(work, 0, 1);
    ritz_report report = {0};
    if (T->shifted)
        b = rz_apply_mass(p, x, b);
    else
        rz_apply_matrix(p, x, b);
    if (rz_allreduce_status(p->ctx))
        return;
    ritz_solve(T->solver, b, y, &report);
    bool unfinished = rz_clear_error(p->ctx, RITZ_NOT_CONVERGED);
    p->report.products += T->shifted ? report.iterations : 0;
    if (rz_allreduce_stop_request(p))
        return;
    rescale_vector(p->ctx, p->type, p->n,
                   (scale_args){.x = y.data, .factor = T->scale_factor, .y = y.data});
    if (T->shifted)
        p->max_inner_residual = fmax(p->max_inner_residual, report.residual);
    if (unfinished && T->shifted && !is_usable_solution(T, b, y, &report))
        p->report.reason = RITZ_REASON_BREAKDOWN;
}

void rz_transform_apply(const rz_transform *T, ritz_dense X, ritz_dense Y, ritz_dense work)
{
    if (!T->solver)
        apply_filter(T, X, Y, work);
    for (int j = 0; T->solver && j < X.cols && !T->p->stop_requested; j++)
        apply_inverse(T, rz_get_columns(X, j, 1), rz_get_columns(Y, j, 1), work);
}

double rz_transform_key(const rz_transform *T, double key)
{
    if (T->shifted)
        return key < 0 ? -T->scale_factor / key : INFINITY;
    if (T->solver)
        return fabs(T->scale_factor) * key;
    double x = (key - T->filter.centre) / T->filter.radius;
    return T->filter.degree == 1 || x <= 1 ? x : cosh(T->filter.degree * acosh(x));
}

/* An error along another eigenvector adds to each residual in proportion to the distance between
 * the two eigenvalues. `slope` is the least ratio of those distances, in T and in A. */
double rz_compute_allowed_residual(const rz_transform *T, double theta)
{
    const rz_eigenproblem *p = T->p;
    rz_filter f = T->filter;
    if (T->shifted) {
        double slope = fabs(theta) / (10 * estimate_shifted_magnitude(p));
        return theta == 0 ? 0
                          : slope * rz_predict_residual_limit(p, p->options.shift +
                                                                     T->scale_factor / theta);
    }
    if (T->solver)
        return fabs(T->scale_factor) / 10 * rz_predict_residual_limit(p, theta / T->scale_factor);
    if (f.degree == 1)
        return rz_predict_residual_limit(p, theta * f.radius) / f.radius;
    double transformed_key = fmax(fabs(theta), 1), x = cosh(acosh(transformed_key) / f.degree);
    return (transformed_key - 1) / ((x + 1) * f.radius) *
           rz_predict_residual_limit(p, f.centre + x * f.radius);
}
