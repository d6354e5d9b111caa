/* Block Jacobi: the inverses of the diagonal blocks, applied as one sparse operator. */
#include "solvers/precond/approximate_inverse_kernels.h"
#include "solvers/precond/definite_part.h"
#include "solvers/precond/implementation.h"
#include "solvers/precond/scaled_matrix.h"

typedef struct {
    int block_size;
    double max_fill;
} settings;

static const rz_parameter parameters[] = {
    {RZ_INTEGER_PARAMETER("block_jacobi", settings, block_size, 0, 0, MAX_JACOBI_BLOCK_SIZE),
     "Rows of a block. 0 takes the matrix's own block size, or 4 if it has none."},
    {RZ_REAL_PARAMETER("block_jacobi", settings, max_fill, 1.25, 1, 9),
     "The matrix has a block size if padding its blocks multiplies the nonzeros by at most this."},
    {0}};

typedef struct {
    rz_precond base;
    ritz_operator *inverse;
} block_jacobi;

static int select_block_size(const ritz_operator *A, const rz_csr *scaled_matrix,
                             rz_parameters given)
{
    settings chosen;
    rz_load_parameters(given, parameters, &chosen);
    if (chosen.block_size)
        return chosen.block_size;
    int found = A->info.block > 1
                    ? A->info.block
                    : rz_find_block_size(A->arena.ctx, scaled_matrix, chosen.max_fill);
    return found > 1 ? found : MAX_JACOBI_BLOCK_SIZE;
}

static void setup(rz_precond *M, const rz_precond_request *request)
{
    ritz_context *ctx = M->arena.ctx;
    const ritz_operator *A = M->analysis->A;
    int64_t n = A->info.rows;
    rz_arena scratch = {ctx};
    rz_csr scaled_matrix = rz_create_scaled_scalars(&scratch, M->analysis);
    inverse_args v = {.block = select_block_size(A, &scaled_matrix, request->parameters)};
    v.lower = rz_extract_definite_lower(&scratch, &scaled_matrix, v.block - 1);
    v.inverse = rz_csr_create_shape(&scratch, n, n, 1, v.lower.type);
    rz_csr_free(&scratch, &scaled_matrix);
    count_block_rows(ctx, n, v);
    rz_csr_allocate(&scratch, &v.inverse);
    invert_blocks(ctx, v.lower.type, rz_ceil_div(n, v.block), v);
    rz_csr_free(&scratch, &v.lower);
    ((block_jacobi *)M)->inverse =
        rz_create_companion_operator(A, &v.inverse, &scratch, M->type, true);
    rz_arena_free_all(&scratch);
}

static void apply(const rz_precond *M, ritz_dense r, ritz_dense z, void *workspace, double *dot)
{
    (void)workspace;
    rz_spmv(((const block_jacobi *)M)->inverse, rz_make_final_spmv(r.data, r, z, dot));
}

static void destroy(rz_precond *M)
{
    ritz_operator_destroy(((block_jacobi *)M)->inverse);
}

const rz_precond_ops rz_block_jacobi_ops = {
    .name = "block-jacobi",
    .size = sizeof(block_jacobi),
    .parameters = parameters,
    .is_composable = true,
    .setup = setup,
    .apply = apply,
    .destroy = destroy,
};
