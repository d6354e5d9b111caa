/* The factorized sparse approximate inverse (Kolotilina and Yeremin, 1993): M' = G^H G, where G has
 * the pattern of the lower triangle and brings G A G^H nearest the identity. */
#include "solvers/precond/approximate_inverse_kernels.h"
#include "solvers/precond/definite_part.h"
#include "solvers/precond/implementation.h"
#include "solvers/precond/scaled_matrix.h"

typedef struct {
    int max_row_length, candidate_count;
} settings;

static const rz_parameter parameters[] = {
    {RZ_INTEGER_PARAMETER("fsai", settings, max_row_length, MAX_FSAI_ROW_LENGTH, 2,
                          MAX_FSAI_ROW_LENGTH),
     "Nonzeros in a row of the factor."},
    {RZ_INTEGER_PARAMETER("fsai", settings, candidate_count, 1024, 0, INT32_MAX),
     "They are the largest of this many nonzeros nearest the diagonal; one thread searches a row."},
    {0}};

typedef struct {
    rz_precond base;
    ritz_operator *G, *G_adjoint;
} fsai;

static void setup(rz_precond *M, const rz_precond_request *request)
{
    fsai *self = (fsai *)M;
    ritz_context *ctx = M->arena.ctx;
    const ritz_operator *A = M->analysis->A;
    int64_t n = A->info.rows;
    settings chosen;
    rz_load_parameters(request->parameters, parameters, &chosen);
    rz_arena scratch = {ctx};
    rz_csr scaled_matrix = rz_create_scaled_scalars(&scratch, M->analysis);
    inverse_args v = {.max_row_length = chosen.max_row_length};
    v.lower = rz_extract_definite_lower(&scratch, &scaled_matrix, chosen.candidate_count);
    v.inverse = rz_csr_create_shape(&scratch, n, n, 1, v.lower.type);
    rz_csr_free(&scratch, &scaled_matrix);
    count_fsai_rows(ctx, n, v);
    rz_csr_allocate(&scratch, &v.inverse);
    fill_fsai_rows(ctx, v.lower.type, n, v);
    rz_csr_free(&scratch, &v.lower);
    rz_csr adjoint = rz_transpose(&scratch, &v.inverse, true);
    self->G = rz_create_companion_operator(A, &v.inverse, &scratch, M->type, false);
    self->G_adjoint = rz_create_companion_operator(A, &adjoint, &scratch, M->type, false);
    M->max_column_count = RZ_MAX_PRECOND_COLUMNS;
    M->workspace_bytes = rz_get_vector_bytes(n, M->type);
    rz_arena_free_all(&scratch);
}

static void apply(const rz_precond *M, ritz_dense r, ritz_dense z, void *workspace, double *dot)
{
    const fsai *self = (const fsai *)M;
    rz_spmv(self->G,
            rz_with_layout_of((rz_spmv_args){.x = r.data, .y = workspace, .alpha = {1}}, r));
    rz_spmv(self->G_adjoint, rz_with_layout_of(rz_make_final_spmv(workspace, r, z, dot), r));
}

static void destroy(rz_precond *M)
{
    ritz_operator_destroy(((fsai *)M)->G);
    ritz_operator_destroy(((fsai *)M)->G_adjoint);
}

const rz_precond_ops rz_fsai_ops = {
    .name = "fsai",
    .size = sizeof(fsai),
    .parameters = parameters,
    .is_composable = true,
    .setup = setup,
    .apply = apply,
    .destroy = destroy,
};
