/* The preconditioners, by ritz_precond. */
#include "core/phase.h"
#include "solvers/precond/implementation.h"

#define EACH_PRECONDITIONER(X)                        \
    X(RITZ_PRECOND_NONE, rz_identity_ops)             \
    X(RITZ_PRECOND_JACOBI, rz_jacobi_ops)             \
    X(RITZ_PRECOND_BLOCK_JACOBI, rz_block_jacobi_ops) \
    X(RITZ_PRECOND_CHEBYSHEV, rz_chebyshev_ops)       \
    X(RITZ_PRECOND_IC0, rz_ic0_ops)                   \
    X(RITZ_PRECOND_FSAI, rz_fsai_ops)                 \
    X(RITZ_PRECOND_AMG, rz_amg_ops)                   \
    X(RITZ_PRECOND_CUSTOM, rz_custom_ops)

#define DECLARE(kind, ops) extern const rz_precond_ops ops;
#define REGISTER(kind, ops) [kind] = &ops,
EACH_PRECONDITIONER(DECLARE)

enum { PRECISION_AUTO, PRECISION_SINGLE, PRECISION_DOUBLE };

typedef struct {
    int precision;
} common_settings;

static const char *get_precision_name(int index)
{
    static const char *const names[] = {"auto", "single", "double"};
    return index < RZ_COUNT(names) ? names[index] : NULL;
}

static const rz_parameter common_parameters[] = {
    {RZ_CHOICE_PARAMETER("precond", common_settings, precision, PRECISION_AUTO, get_precision_name),
     "Precision of the preconditioner, at most A's. auto is single in Ritz's solvers and A's in "
     "ritz_preconditioner_create(). Jacobi and IC(0) always compute in A's."},
    {0}};

static const rz_precond_ops automatic_ops = {.name = "auto", .parameters = common_parameters};
static const rz_precond_ops *const registry[] = {[RITZ_PRECOND_AUTO] = &automatic_ops,
                                                 EACH_PRECONDITIONER(REGISTER)};

const char *ritz_precond_name(ritz_precond precond)
{
    return (unsigned)precond < RZ_COUNT(registry) ? registry[precond]->name : NULL;
}

const char *rz_get_composable_name(int index)
{
    return index >= RZ_COUNT(registry)      ? NULL
           : registry[index]->is_composable ? registry[index]->name
                                            : "";
}

const rz_parameter *rz_get_precond_parameters(int index)
{
    if (index >= RZ_COUNT(registry))
        return NULL;
    return registry[index]->parameters ? registry[index]->parameters : rz_no_parameters;
}

static ritz_type select_type(const ritz_operator *A, const rz_precond_request *request)
{
    common_settings settings;
    rz_load_parameters(request->parameters, common_parameters, &settings);
    bool is_full = settings.precision == PRECISION_AUTO ? request->prefers_full_precision
                                                        : settings.precision == PRECISION_DOUBLE;
    return is_full || request->is_component ? A->info.type : rz_get_single_type(A->info.type);
}

rz_precond *rz_precond_create(const rz_matrix_analysis *analysis, const rz_precond_request *request)
{
    ritz_context *ctx = analysis->arena.ctx;
    const rz_precond_ops *ops = registry[request->kind];
    RZ_PHASE_SCOPE(ctx, ops->name, NULL);
    rz_precond *M =
        ctx->status ? NULL : rz_precond_allocate(ops, analysis, select_type(analysis->A, request));
    if (M) {
        M->kind = request->kind;
        ops->setup(M, request);
    }
    if (M && M->is_scaled && !request->is_component)
        M = rz_scaled_precond_create(M);
    if (!rz_allreduce_status(ctx))
        return M;
    rz_precond_destroy(M);
    return NULL;
}
