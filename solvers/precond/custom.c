/* The caller's own preconditioner: any operator, usually a callback. */
#include "solvers/precond/implementation.h"

#include <inttypes.h>

typedef struct {
    rz_precond base;
    const ritz_operator *inverse;
} custom_precond;

static void validate_operator(const ritz_operator *A, const ritz_operator *inverse)
{
    ritz_context *ctx = A->arena.ctx;
    if (!inverse)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "the custom preconditioner needs an operator in `custom`");
    else if (inverse->arena.ctx != ctx)
        rz_set_error(ctx, RITZ_BAD_INPUT, "the custom preconditioner belongs to another context");
    else if (inverse->info.rows != A->info.rows || inverse->info.cols != A->info.rows)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "the custom preconditioner is %" PRId64 "x%" PRId64 ", but A is %" PRId64
                     "x%" PRId64,
                     inverse->info.rows, inverse->info.cols, A->info.rows, A->info.cols);
    else if (inverse->info.type != A->info.type)
        rz_set_error(ctx, RITZ_BAD_INPUT, "the custom preconditioner is %s, but A is %s",
                     rz_get_type_name(inverse->info.type), rz_get_type_name(A->info.type));
}

static void setup(rz_precond *M, const rz_precond_request *request)
{
    validate_operator(M->analysis->A, request->custom);
    rz_operator_refresh(request->custom);
    ((custom_precond *)M)->inverse = request->custom;
    M->type = M->analysis->A->info.type;
    M->is_scaled = false;
    M->is_variable = request->custom_varies;
}

static void apply(const rz_precond *M, ritz_dense r, ritz_dense z, void *workspace, double *dot)
{
    (void)workspace;
    rz_spmv_args product = rz_make_final_spmv(r.data, r, z, dot);
    product.columns = r.cols;
    product.x_strides = rz_get_strides(r);
    product.y_strides = rz_get_strides(z);
    rz_spmv(((const custom_precond *)M)->inverse, product);
}

const rz_precond_ops rz_custom_ops = {
    .name = "custom",
    .size = sizeof(custom_precond),
    .setup = setup,
    .apply = apply,
};
