/* The coarsest level is inverted outright, on the device. It may be singular, which Cholesky in
 * cuSOLVER does not allow, and it is so small that their launches would cost more than the work. */
#include "solvers/precond/amg/dense_inverse_kernels.h"
#include "solvers/precond/amg/hierarchy.h"

/* Even with entries in single precision, a larger pivot is not rounding error. */
static const double MAX_NEGLIGIBLE_PIVOT = 1e-4;

typedef struct {
    rz_precond base;
    void *negated_inverse; /* in double precision */
} dense_inverse;

static void apply(const rz_precond *M, ritz_dense r, ritz_dense z, void *workspace, double *dot)
{
    (void)workspace;
    ritz_type type = rz_get_double_type(M->type);
    dense_inverse_args v = {.negated_inverse = ((const dense_inverse *)M)->negated_inverse,
                            .r = r.data,
                            .z = z.data,
                            .is_single = M->type != type,
                            .stride = (int)r.stride,
                            .usual = r.rows};
    v.dot = dot;
    apply_dense_inverse(M->arena.ctx, type, r.rows * r.cols, v);
    if (dot)
        dense_inverse_dot(M->arena.ctx, type, r.rows, v);
}

static const rz_precond_ops ops = {.size = sizeof(dense_inverse), .apply = apply};

rz_precond *rz_amg_create_dense_inverse(const rz_amg *amg, const rz_amg_system *system,
                                        int64_t row_count)
{
    dense_inverse *self = rz_precond_allocate(&ops, amg->base.analysis, amg->base.type);
    if (!self)
        return NULL;
    rz_arena *arena = &self->base.arena;
    const rz_csr *A = &system->A;
    int n = (int)row_count;
    void *copies[2] = {rz_arena_allocate_zeroed(arena, n * n, ritz_type_size(A->type)),
                       rz_arena_allocate(arena, n * n, ritz_type_size(A->type))};
    densify(arena->ctx, A->type, A->nonzero_count, (densify_args){*A, copies[0]});
    double negligible = fmin(10 * n * system->noise, MAX_NEGLIGIBLE_PIVOT);
    for (int k = 0; k < n; k++)
        sweep_pivot(arena->ctx, A->type, n * n,
                    (sweep_args){copies[k % 2], copies[1 - k % 2], n, k, negligible});
    self->negated_inverse = copies[n % 2];
    self->base.max_column_count = amg->base.max_column_count;
    rz_arena_free(arena, copies[1 - n % 2]);
    return &self->base;
}
