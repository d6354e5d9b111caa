/* M = T M' T, in A's precision. With T = S it wraps a preconditioner M' of the scaled matrix. With
 * M' = I it is Jacobi, M = S S, or "none", a constant. */
#include "solvers/precond/implementation.h"
#include "solvers/precond/scaling_kernels.h"

typedef struct {
    rz_precond base;
    rz_precond *inner; /* null for the identity */
} scaled_precond;

static rz_precond *get_inner(const rz_precond *M)
{
    return ((const scaled_precond *)M)->inner;
}

static rz_precond_factors get_factors(const rz_precond *M)
{
    return (rz_precond_factors){.inner = get_inner(M),
                                .is_scaled = M->kind != RITZ_PRECOND_NONE,
                                .constant = 1 / sqrt(M->analysis->diagonal.typical)};
}

/* The arguments for column j of r and z, which is column j of the staged vectors too. */
static scaling_args select_column(scaling_args v, ritz_dense r, ritz_dense z, int64_t j,
                                  size_t staged_size)
{
    v.r = rz_get_column(r, j).data;
    v.z = rz_get_column(z, j).data;
    v.r_stride = rz_get_strides(r).row;
    v.z_stride = rz_get_strides(z).row;
    if (v.io.r) {
        v.io.r = (char *)v.io.r + j * staged_size;
        v.io.z = (char *)v.io.z + j * staged_size;
    }
    v.norm = v.norm ? v.norm + j : NULL;
    return v;
}

/* For at most M->max_column_count columns. */
static void apply_to_group(const rz_precond *M, ritz_dense r, ritz_dense z, void *workspace,
                           double *dot)
{
    ritz_context *ctx = M->arena.ctx;
    rz_precond_factors factors = get_factors(M);
    const rz_precond *inner = factors.inner;
    size_t staged_size = inner ? ritz_type_size(inner->type) : 0;
    scaling_args v = {.io_stride = r.cols,
                      .scale = M->analysis->diagonal.scale,
                      .io = {.is_scaled = factors.is_scaled, .constant = factors.constant}};
    v.dot = dot;
    if (inner) {
        ritz_dense model = ritz_view(inner->type, NULL, r.rows, r.cols, RITZ_ROW_MAJOR, r.cols);
        ritz_dense inner_r = rz_claim_vectors(&workspace, r.rows, model);
        ritz_dense inner_z = rz_claim_vectors(&workspace, r.rows, model);
        double *norms = rz_claim_vectors(&workspace, 1, model).data;
        v.io.r = inner_r.data;
        v.io.z = inner_z.data;
        v.io.is_single = inner->type == rz_get_single_type(inner->type);
        v.norm = v.io.is_single ? norms : NULL;
        for (int64_t j = 0; j < r.cols; j++) {
            if (v.norm)
                compute_scaled_norm(ctx, M->type, r.rows, select_column(v, r, z, j, staged_size));
            scale_input(ctx, M->type, r.rows, select_column(v, r, z, j, staged_size));
        }
        rz_precond_apply(inner, inner_r, inner_z, workspace, NULL);
    }
    for (int64_t j = 0; j < r.cols; j++)
        scale_output(ctx, M->type, r.rows, select_column(v, r, z, j, staged_size));
}

static void apply(const rz_precond *M, ritz_dense r, ritz_dense z, void *workspace, double *dot)
{
    for (int64_t first = 0; first < r.cols; first += M->max_column_count) {
        int64_t count = rz_min(M->max_column_count, r.cols - first);
        apply_to_group(M, rz_get_columns(r, first, count), rz_get_columns(z, first, count),
                       workspace, dot);
    }
}

static void setup_diagonal(rz_precond *M, const rz_precond_request *request)
{
    (void)request;
    M->type = M->analysis->A->info.type;
    M->is_scaled = false;
}

static void copy_inner_properties(rz_precond *M)
{
    const rz_precond *inner = get_inner(M);
    M->is_variable = inner->is_variable;
    M->can_update_values = inner->can_update_values;
    M->improvement_threshold = inner->improvement_threshold;
    M->max_column_count = inner->max_column_count;
    M->workspace_bytes = inner->workspace_bytes +
                         2 * rz_get_vector_bytes(M->analysis->A->info.rows, inner->type) +
                         rz_get_vector_bytes(1, RITZ_DOUBLE);
}

static void improve(rz_precond *M)
{
    get_inner(M)->ops->improve(get_inner(M));
    copy_inner_properties(M);
}

static void update_values(rz_precond *M)
{
    get_inner(M)->ops->update_values(get_inner(M));
}

static void destroy(rz_precond *M)
{
    rz_precond_destroy(get_inner(M));
}

static void report_levels(const rz_precond *M, ritz_report *report)
{
    rz_precond_report_levels(get_inner(M), report);
}

const rz_precond_ops rz_identity_ops = {
    .name = "none",
    .size = sizeof(scaled_precond),
    .setup = setup_diagonal,
    .apply = apply,
    .get_factors = get_factors,
};

const rz_precond_ops rz_jacobi_ops = {
    .name = "jacobi",
    .size = sizeof(scaled_precond),
    .is_composable = true,
    .setup = setup_diagonal,
    .apply = apply,
    .get_factors = get_factors,
};

static const rz_precond_ops wrapper_ops = {
    .size = sizeof(scaled_precond),
    .apply = apply,
    .update_values = update_values,
    .improve = improve,
    .destroy = destroy,
    .get_factors = get_factors,
    .report_levels = report_levels,
};

rz_precond *rz_scaled_precond_create(rz_precond *inner)
{
    const ritz_operator_info *A = &inner->analysis->A->info;
    scaled_precond *wrapper = rz_precond_allocate(&wrapper_ops, inner->analysis, A->type);
    if (!wrapper) {
        rz_precond_destroy(inner);
        return NULL;
    }
    rz_precond *M = &wrapper->base;
    wrapper->inner = inner;
    M->kind = inner->kind;
    M->is_scaled = false;
    copy_inner_properties(M);
    return M;
}
