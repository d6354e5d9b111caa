/* Chebyshev's iteration for B z = centre r, stopped after a fixed number of products (Saad, 2003,
 * section 12.3). With the interval's centre and radius, sigma = centre / radius and z_1 = r:
 *
 *     rho' = 1 / (2 sigma - rho)
 *     z' = z + rho' rho (z - z_before) + 2 rho' (sigma r - B z / radius)
 *
 * The residual polynomial has odd degree (the number of products is even), so it lies above 1 left
 * of zero and below 1 all the way to the right. That makes M' positive definite for any B, wherever
 * its spectrum really lies. */
#include "solvers/precond/implementation.h"
#include "solvers/precond/scaled_matrix.h"
#include "solvers/spectrum/lanczos.h"

typedef struct {
    int product_pairs, lanczos_iterations;
    double margin, interval_ratio;
} settings;

static const rz_parameter parameters[] = {
    {RZ_INTEGER_PARAMETER("chebyshev", settings, product_pairs, 2, 1, 50),
     "Half the number of SpMVs in an application."},
    {RZ_INTEGER_PARAMETER("chebyshev", settings, lanczos_iterations, 12, 1, 1000),
     "Lanczos iterations that estimate the largest eigenvalue."},
    {RZ_REAL_PARAMETER("chebyshev", settings, margin, 1.1, 1, 10),
     "Upper end of the interval, over that estimate."},
    {RZ_REAL_PARAMETER("chebyshev", settings, interval_ratio, 50, 1.01, 1e8),
     "Upper end of the interval, over its lower end."},
    {0}};

typedef struct {
    rz_precond base;
    settings settings;
    ritz_operator *B;    /* S A S, or A itself if that is a callback */
    double interval_end; /* negative if B is */
} chebyshev;

static void setup(rz_precond *M, const rz_precond_request *request)
{
    chebyshev *self = (chebyshev *)M;
    ritz_operator *A = M->analysis->A;
    rz_load_parameters(request->parameters, parameters, &self->settings);
    M->is_scaled = rz_has_entries(A);
    if (M->is_scaled) {
        rz_arena scratch = {M->arena.ctx};
        rz_csr scaled_matrix = rz_create_scaled_scalars(&scratch, M->analysis);
        self->B = rz_create_companion_operator(A, &scaled_matrix, &scratch, M->type, A->hermitian);
        rz_arena_free_all(&scratch);
    } else {
        self->B = A;
        M->type = A->info.type;
    }
    M->workspace_bytes = rz_get_vector_bytes(A->info.rows, M->type);
    if (M->arena.ctx->status)
        return;
    ritz_bounds bounds = rz_spectral_bounds(self->B, self->settings.lanczos_iterations);
    double extreme = -bounds.lowest > bounds.highest ? bounds.lowest : bounds.highest;
    self->interval_end = extreme != 0 ? self->settings.margin * extreme : 1;
}

/* The iterates alternate between the workspace and z, and end in z. */
static void apply(const rz_precond *M, ritz_dense r, ritz_dense z, void *workspace, double *dot)
{
    const chebyshev *self = (const chebyshev *)M;
    double ratio = self->settings.interval_ratio, sigma = (ratio + 1) / (ratio - 1),
           rho = 1 / sigma;
    double radius = self->interval_end * (1 - 1 / ratio) / 2;
    const void *current = r.data, *previous = NULL;
    for (int remaining = 2 * self->settings.product_pairs - 1; remaining >= 0; remaining--) {
        double next_rho = 1 / (2 * sigma - rho), momentum = next_rho * rho;
        void *next = remaining % 2 ? workspace : z.data;
        rz_spmv(self->B, (rz_spmv_args){.x = current,
                                        .y = next,
                                        .alpha = {-2 * next_rho / radius},
                                        .add = {{current, {1 + momentum}},
                                                {r.data, {2 * next_rho * sigma}},
                                                {previous, {-momentum}}},
                                        .dot_with = dot && !remaining ? r.data : NULL,
                                        .dot = dot});
        previous = current, current = next, rho = next_rho;
    }
}

static void destroy(rz_precond *M)
{
    if (M->is_scaled)
        ritz_operator_destroy(((chebyshev *)M)->B);
}

const rz_precond_ops rz_chebyshev_ops = {
    .name = "chebyshev",
    .size = sizeof(chebyshev),
    .parameters = parameters,
    .setup = setup,
    .apply = apply,
    .destroy = destroy,
};
