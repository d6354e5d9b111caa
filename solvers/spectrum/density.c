/* The spectral density: stochastic Lanczos quadrature of a Gaussian at each point. */
#include "solvers/spectrum/sampling.h"

/* Fills in the defaults, and returns the iterations with which the Gauss rule is exact for the blur
 * to five digits: its error falls as exp(-8 (iterations blur / width)^2). */
static double set_density_defaults(rz_lanczos *L, uint64_t seed, ritz_density *density)
{
    rz_lanczos_start(L, NULL, seed);
    rz_lanczos_advance(L, 100);
    ritz_bounds b = rz_compute_lanczos_bounds(L);
    double width = b.ceiling - b.floor, size = fmax(fabs(b.floor), fabs(b.ceiling));
    if (density->blur == 0)
        density->blur = (width > 1e-5 * size ? width : size > 0 ? size : 1) / 100;
    if (density->from == 0 && density->to == 0) {
        density->from = b.floor - 3 * density->blur;
        density->to = b.ceiling + 3 * density->blur;
    }
    return 8 + ceil(1.25 * width / density->blur);
}

typedef struct {
    rz_statistic value;
    rz_statistic bias; /* from rounding of the nodes, and from the Gauss rule */
} density_point;

static void add_density_sample(const rz_lanczos *L, const ritz_density *density,
                               density_point *points)
{
    rz_arena scratch = {L->arena.ctx};
    rz_eigendecomposition T = rz_decompose_tridiagonal(&scratch, L, false);
    double spacing = (density->to - density->from) / (double)rz_max(density->points - 1, 1);
    double height = (double)L->size / (sqrt(2 * M_PI) * density->blur);
    double node_error = 2 * rz_get_epsilon(L->A->info.type) * T.norm / density->blur;
    double rule_error =
        L->exhausted ? 0 : exp(-8 * pow(T.order * density->blur / (T.highest - T.lowest), 2));
    for (int64_t point = 0; point < density->points && T.order && !rz_poll_interrupt(scratch.ctx);
         point++) {
        double x = density->from + (double)point * spacing, sum = 0, bias = rule_error;
        for (int i = 0; i < T.order; i++) {
            double weight = T.first_row[i] * T.first_row[i];
            double z = fabs(x - T.values[i]) / density->blur, nearest = fmax(z - node_error, 0);
            if (nearest > 40) /* the Gaussian underflows */
                continue;
            sum += weight * exp(-z * z / 2);
            bias += weight * exp(-nearest * nearest / 2) * fmin(node_error * (z + node_error), 1);
        }
        rz_add_sample(&points[point].value, height * sum);
        rz_add_sample(&points[point].bias, height * bias);
    }
    rz_arena_free_all(&scratch);
}

static void estimate_density(rz_lanczos *L, ritz_function_options options, ritz_density *density)
{
    ritz_context *ctx = L->arena.ctx;
    int64_t count = density->points;
    density_point *points = rz_arena_allocate_host(&L->arena, count, sizeof *points);
    double *values = rz_arena_allocate_host(&L->arena, count, sizeof *values);
    double *errors = rz_arena_allocate_host(&L->arena, count, sizeof *errors);
    double iteration_count = set_density_defaults(L, options.seed, density);
    if (iteration_count > L->max_iterations)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "density.blur = %g needs %.0f iterations, but max_iterations is %d",
                     density->blur, iteration_count, L->max_iterations);
    for (int64_t sample = 0; sample < options.samples && !ctx->status; sample++) {
        rz_start_sample(L, options.seed, sample);
        rz_lanczos_advance(L, (int)iteration_count);
        add_density_sample(L, density, points);
    }
    if (ctx->status)
        return;
    for (int64_t i = 0; i < count; i++) {
        values[i] = creal(points[i].value.mean);
        errors[i] = rz_get_standard_error(points[i].value) + creal(points[i].bias.mean);
    }
    rz_copy(ctx, density->values, values, count * sizeof *values);
    if (density->errors)
        rz_copy(ctx, density->errors, errors, count * sizeof *errors);
}

ritz_status ritz_spectral_density(ritz_operator *A, const ritz_function_options *given,
                                  ritz_density *density)
{
    if (!A || !density)
        return RITZ_BAD_INPUT;
    ritz_context *ctx = A->arena.ctx;
    RZ_DEVICE_SCOPE(ctx);
    rz_matrix_analysis analysis = {0};
    ritz_function_options options = rz_function_begin(&analysis, A, (ritz_function){0}, given);
    if (density->points < 1 || !density->values)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "density.points must be positive, and density.values not NULL");
    if (!isfinite(density->to - density->from) || !isfinite(density->blur) || density->blur < 0)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "density.from, to and blur must be finite, and blur not negative");
    rz_validate_same_on_all_ranks(ctx, "the range and the blur",
                                  (double[]){density->from, density->to, density->blur}, 3);
    rz_lanczos *L = rz_lanczos_create(A, (int)options.max_iterations);
    if (L)
        estimate_density(L, options, density);
    rz_lanczos_destroy(L);
    rz_analysis_destroy(&analysis);
    return rz_allreduce_status(ctx);
}
