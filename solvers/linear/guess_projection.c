/* Projection onto earlier solutions (Fischer, 1998). The columns of V are orthonormal in A's inner
 * product, or zero, and the first k of them span the last k solutions. Givens rotations bring a new
 * solution to the front, which leaves what only the oldest needed in the last column, to be
 * dropped. V is zero on Dirichlet rows, where A is not symmetric. */
#include "solvers/linear/guess_projection.h"

#include "dense/gemm.h"
#include "solvers/krylov/workspace.h"
#include "solvers/linear/guess_projection_kernels.h"

struct rz_guess_projection {
    ritz_operator *A;
    const rz_matrix_analysis *analysis;
    int64_t version; /* of A, for which V is orthonormal */
    int capacity, size;
    char *V; /* with one extra column */
    void *product, *coefficients;
    givens_rotations *rotations;
};

static void *get_column(const rz_guess_projection *self, int k)
{
    return self->V + k * self->A->info.rows * ritz_type_size(self->A->info.type);
}

rz_guess_projection *rz_guess_projection_create(rz_arena *arena, const rz_matrix_analysis *analysis,
                                                int capacity)
{
    ritz_operator *A = analysis->A;
    size_t size = ritz_type_size(A->info.type);
    rz_guess_projection *self = rz_arena_allocate_host(arena, 1, sizeof *self);
    if (!self)
        return NULL;
    *self = (rz_guess_projection){
        .A = A, .analysis = analysis, .version = A->version, .capacity = capacity};
    self->V = rz_arena_allocate(arena, (capacity + 1) * A->info.rows, size);
    self->product = rz_arena_allocate(arena, A->info.rows, size);
    self->coefficients = rz_arena_allocate(arena, 2 * (capacity + 1), size);
    self->rotations = rz_arena_allocate(arena, 1, sizeof *self->rotations);
    return arena->ctx->status ? NULL : self;
}

static basis_args make_basis_args(const rz_guess_projection *self, int count)
{
    const ritz_operator *A = self->A;
    return (basis_args){.V = (void *)self->V,
                        .n = A->info.rows,
                        .count = count,
                        .dirichlet_rows = self->analysis->dirichlet_rows,
                        .scale = self->analysis->diagonal.scale,
                        .coefficients = self->coefficients,
                        .sign = rz_get_diagonal_sign(&self->analysis->diagonal),
                        .rounding = rz_get_epsilon(A->info.type),
                        .rotations = self->rotations};
}

/* v.coefficients = sign V^H vector, for the first `columns` of V. */
static void compute_coefficients(const rz_guess_projection *self, basis_args v, int columns,
                                 const void *vector)
{
    ritz_type type = self->A->info.type;
    ritz_dense found = ritz_view(type, v.coefficients, columns, 1, RITZ_COLUMN_MAJOR, 0);
    rz_gemm(self->A->arena.ctx, ritz_real(v.sign),
            rz_adjoint(ritz_view(type, v.V, v.n, columns, RITZ_COLUMN_MAJOR, 0)),
            rz_plain(ritz_view(type, vector, v.n, 1, RITZ_COLUMN_MAJOR, 0)), ritz_real(0), found);
    rz_allreduce_dense(self->A->arena.ctx, found);
}

/* Makes column `count` orthogonal to those before it, by Gram-Schmidt twice, and computes the
 * rotations.
 */
static void orthogonalize_column(const rz_guess_projection *self, int count)
{
    const ritz_operator *A = self->A;
    basis_args v = make_basis_args(self, count);
    v.x = get_column(self, count);
    for (int pass = 0; pass < 2; pass++) {
        v.coefficients = (void *)((char *)self->coefficients +
                                  pass * (count + 1) * ritz_type_size(A->info.type));
        rz_spmv(A, (rz_spmv_args){.x = v.x, .y = self->product, .alpha = {1}});
        compute_coefficients(self, v, count + 1, self->product);
        combine_basis_columns(A->arena.ctx, A->info.type, v.n,
                              (combine_args){.basis = v, .weight = -1, .accumulates = true});
    }
    v.coefficients = self->coefficients;
    compute_basis_rotations(A->arena.ctx, A->info.type, v.n, v);
}

/* Copies x to column k, with its numbers brought near 1 / sqrt(D). */
static void insert_column(const rz_guess_projection *self, const void *x, int k)
{
    const ritz_operator *A = self->A;
    basis_args v = make_basis_args(self, 0);
    v.x = get_column(self, k);
    insert_args insertion = {.basis = v, .from = x};
    insertion.scale_factor = rz_inverse_power_of_two(
        find_inserted_maximum(A->arena.ctx, A->info.type, v.n, insertion).of[0]);
    insert_basis_column(A->arena.ctx, A->info.type, v.n, insertion);
}

/* A's new values give a new inner product. */
static void reorthogonalize_basis(rz_guess_projection *self)
{
    const ritz_operator *A = self->A;
    for (int k = 0; k < self->size; k++) {
        insert_column(self, get_column(self, k), k);
        orthogonalize_column(self, k);
        basis_args column_args = make_basis_args(self, 0);
        column_args.V = get_column(self, k);
        rotate_basis(A->arena.ctx, A->info.type, column_args.n, column_args);
    }
    if (!A->arena.ctx->status)
        self->version = A->version;
}

void rz_guess_projection_apply(rz_guess_projection *self, const void *b, void *x, bool has_guess)
{
    const ritz_operator *A = self->A;
    ritz_context *ctx = A->arena.ctx;
    if (self->version != A->version)
        reorthogonalize_basis(self);
    basis_args v = make_basis_args(self, self->size);
    v.x = x;
    if (has_guess) {
        if (self->analysis->dirichlet_rows)
            insert_basis_column(ctx, A->info.type, v.n,
                                (insert_args){.basis = v, .from = x, .scale_factor = 1});
        rz_spmv(A, (rz_spmv_args){.x = x, .y = self->product, .alpha = {-1}, .add = {{b, {1}}}});
    }
    compute_coefficients(self, v, self->size, has_guess ? self->product : b);
    combine_basis_columns(ctx, A->info.type, v.n,
                          (combine_args){.basis = v, .weight = 1, .accumulates = has_guess});
}

void rz_guess_projection_add(rz_guess_projection *self, const void *x)
{
    const ritz_operator *A = self->A;
    insert_column(self, x, self->size);
    orthogonalize_column(self, self->size);
    rotate_basis(A->arena.ctx, A->info.type, A->info.rows, make_basis_args(self, self->size));
    if (!A->arena.ctx->status)
        self->size = (int)rz_min(self->size + 1, self->capacity);
}

void rz_guess_projection_clear(rz_guess_projection *self)
{
    self->size = 0;
}
