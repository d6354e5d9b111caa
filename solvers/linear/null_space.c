#include "solvers/linear/null_space.h"

#include "dense/vector_kernels.h"
#include "solvers/linear/null_space_kernels.h"

#include <inttypes.h>

void rz_subtract_vector(const ritz_operator *A, const void *e, void *y)
{
    remove_component(A->arena.ctx, A->info.type, A->info.rows, (project_args){.q = e, .y = y});
}

void rz_project_out_null_space(const rz_null_basis *basis, const void *from, void *y)
{
    const ritz_operator *A = basis->A;
    for (int k = 0; k < basis->count; k++) {
        project_args v = {
            .q = basis->vector[k], .from = from, .y = y, .coefficient = basis->coefficient};
        compute_coefficient(A->arena.ctx, A->info.type, A->info.rows, v);
        remove_component(A->arena.ctx, A->info.type, A->info.rows, v);
    }
}

/* Gram-Schmidt, twice. */
bool rz_null_basis_extend(rz_null_basis *basis, void *y, double min_fraction)
{
    const ritz_operator *A = basis->A;
    double before = rz_compute_vector_norm(A, y);
    rz_project_out_null_space(basis, y, y);
    rz_project_out_null_space(basis, y, y);
    double after = basis->count ? rz_compute_vector_norm(A, y) : before;
    if (!(after > min_fraction * before))
        return false;
    rescale_vector(A->arena.ctx, A->info.type, A->info.rows, (scale_args){y, 1 / after, y});
    basis->vector[basis->count++] = y;
    return true;
}

rz_null_basis rz_null_basis_grow(rz_arena *arena, const rz_null_basis *basis, int extra_count)
{
    rz_null_basis larger = {.A = basis->A,
                            .vector = (const void **)rz_arena_allocate_host(
                                arena, basis->count + extra_count, sizeof(void *)),
                            .coefficient = rz_arena_allocate(arena, 2, sizeof(double))};
    for (; larger.vector && larger.count < basis->count; larger.count++)
        larger.vector[larger.count] = basis->vector[larger.count];
    return larger;
}

rz_null_basis rz_null_basis_create(rz_arena *arena, const rz_matrix_analysis *analysis,
                                   ritz_dense columns)
{
    const ritz_operator *A = analysis->A;
    ritz_context *ctx = arena->ctx;
    rz_null_basis basis = {A};
    if (!columns.cols || rz_validate_view(ctx, "options.null_space", columns, A->info.type))
        return basis;
    if (columns.rows != A->info.rows || columns.cols > analysis->global.rows) {
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "options.null_space is %" PRId64 "x%" PRId64 ", but needs %" PRId64
                     " rows and at most as many columns",
                     columns.rows, columns.cols, A->info.rows);
        return basis;
    }
    basis = rz_null_basis_grow(arena, &basis, (int)columns.cols);
    char *copy = rz_duplicate_columns(arena, columns);
    for (int64_t k = 0; k < columns.cols && !ctx->status; k++) {
        void *y = copy + k * columns.rows * ritz_type_size(A->info.type);
        if (!isfinite(rz_compute_vector_norm(A, y)))
            rz_set_error(ctx, RITZ_BAD_INPUT, "options.null_space holds NaN or infinity");
        rz_null_basis_extend(&basis, y, pow(rz_get_epsilon(A->info.type), 2.0 / 3));
    }
    return basis;
}

static rz_nullity measure_vector_nullity(rz_krylov_workspace *workspace, const void *y,
                                         void *product)
{
    const ritz_operator *A = workspace->A;
    nullity_args v = {
        .y = y, .product = product, .scale = rz_get_balanced_scale(workspace), .factor = 1};
    rz_spmv(A, (rz_spmv_args){.x = y, .y = product, .alpha = {1}});
    v.factor = rz_inverse_power_of_two(
        measure_nullity(workspace->arena.ctx, A->info.type, A->info.rows, v).of[VECTOR_MAXIMUM]);
    rz_reduction t = measure_nullity(workspace->arena.ctx, A->info.type, A->info.rows, v);
    return (rz_nullity){.norm = sqrt(t.of[VECTOR_SQUARES]) / v.factor,
                        .product_norm = sqrt(t.of[PRODUCT_SQUARES] / t.of[VECTOR_SQUARES]),
                        .rayleigh_quotient = fabs(t.of[QUOTIENT]) / t.of[VECTOR_SQUARES]};
}

/* A callback may have come without its diagonal, so the size of its rows is measured. */
static double estimate_row_norm(rz_krylov_workspace *workspace, void *product)
{
    const ritz_operator *A = workspace->A;
    if (rz_has_entries(A))
        return 1;
    void *probe = rz_arena_allocate(&workspace->arena, A->info.rows, ritz_type_size(A->info.type));
    random_vector(workspace->arena.ctx, A->info.type, A->info.rows,
                  (random_args){probe, rz_get_rank_seed(workspace->arena.ctx, 0),
                                .scale = rz_get_balanced_scale(workspace)});
    double size = measure_vector_nullity(workspace, probe, product).product_norm;
    rz_arena_free(&workspace->arena, probe);
    return size > 0 ? size : 1;
}

rz_nullity rz_measure_nullity(rz_krylov_workspace *workspace, const void *y, void *product)
{
    double size = estimate_row_norm(workspace, product);
    rz_nullity nullity = measure_vector_nullity(workspace, y, product);
    return (rz_nullity){.norm = nullity.norm,
                        .product_norm = nullity.product_norm / size,
                        .rayleigh_quotient = nullity.rayleigh_quotient / size};
}
