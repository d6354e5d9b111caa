/* Gram-Schmidt with the test of Daniel, Gragg, Kaufman and Stewart (1976): a pass that barely
 * reduces the norm of a vector leaves it orthogonal to working precision. */
#include "solvers/eigen/gram_schmidt.h"

#include "solvers/eigen/gram_schmidt_kernels.h"

enum { MAX_PASSES = 4, MAX_ATTEMPTS = 8 };

rz_basis rz_basis_create(rz_arena *arena, rz_eigenproblem *p, ritz_dense V)
{
    size_t bytes = sizeof(pass_record) + V.cols * sizeof(ritz_scalar);
    return (rz_basis){.p = p,
                      .V = V,
                      .Mw = rz_multivector_create(arena, V.type, V.rows, p->M ? 1 : 0),
                      .records = rz_arena_allocate_zeroed(arena, 2 * RZ_MAX_QUEUED, bytes),
                      .host_records = rz_arena_allocate_host(arena, 2 * RZ_MAX_QUEUED, bytes),
                      .record_bytes = bytes};
}

/* Column j against columns [first, j). */
static void queue_pass(const rz_basis *B, int record, int j, int first)
{
    ritz_context *ctx = B->p->ctx;
    ritz_dense V = B->V, w = rz_get_columns(V, j, 1);
    pass_args v = {.record = (pass_record *)(B->records + record * B->record_bytes),
                   .V = rz_column(V, first),
                   .stride = V.stride,
                   .columns = j - first,
                   .w = w.data,
                   .Mw = rz_apply_mass(B->p, w, B->Mw).data,
                   .epsilon = rz_get_epsilon(V.type)};
    for (; v.first <= v.columns; v.first += RZ_MAX_SUMS / (rz_is_complex(V.type) ? 2 : 1))
        project_on_basis(ctx, V.type, V.rows, v);
    subtract_basis(ctx, V.type, V.rows, v);
}

/* Keeps V h equal to the original column. Returns whether the pass met the test. */
static bool accumulate_coefficients(const rz_basis *B, int record, int j, int first,
                                    double complex *h)
{
    const pass_record *pass = (const pass_record *)(B->host_records + record * B->record_bytes);
    const ritz_scalar *dot = (const ritz_scalar *)(pass + 1);
    for (int i = first; i < j; i++)
        h[i] += h[j] * (dot[i - first].re + I * dot[i - first].im);
    h[j] = pass->factor > 0 ? h[j] / pass->factor : 0;
    return pass->factor > 0 && 4 * pass->projected_square <= pass->square;
}

static void reset_coefficients(int j, double complex *h)
{
    for (int i = 0; i <= j; i++)
        h[i] = i == j;
}

bool rz_orthonormalize(const rz_basis *B, int j, double complex *h)
{
    reset_coefficients(j, h);
    for (int pass = 0; pass < MAX_PASSES && h[j] != 0; pass++) {
        queue_pass(B, 0, j, 0);
        rz_copy_to_host(B->p->ctx, B->host_records, B->records, B->record_bytes);
        if (accumulate_coefficients(B, 0, j, 0, h))
            return true;
    }
    h[j] = 0;
    return false;
}

void rz_generate_orthonormal_vector(const rz_basis *B, int j)
{
    rz_arena scratch = {B->p->ctx};
    double complex *h = rz_arena_allocate_host(&scratch, j + 1, sizeof *h);
    bool is_independent = false;
    for (int attempt = 0; attempt < MAX_ATTEMPTS && h && !is_independent; attempt++) {
        rz_generate_random_vector(B->p, rz_column(B->V, j));
        is_independent = rz_orthonormalize(B, j, h);
    }
    if (!is_independent)
        rz_set_error(scratch.ctx, RITZ_BAD_INPUT, "the mass matrix is not positive definite");
    rz_arena_free_all(&scratch);
}

void rz_queue_orthonormalization(const rz_basis *B, int slot, int j, int first_coupled)
{
    queue_pass(B, 2 * slot, j, first_coupled);
    queue_pass(B, 2 * slot + 1, j, 0);
}

void rz_fetch_coefficients(const rz_basis *B, int slots)
{
    rz_copy_to_host(B->p->ctx, B->host_records, B->records, 2 * B->record_bytes * slots);
}

bool rz_collect_coefficients(const rz_basis *B, int slot, int j, int first_coupled,
                             double complex *h)
{
    reset_coefficients(j, h);
    accumulate_coefficients(B, 2 * slot, j, first_coupled, h);
    return accumulate_coefficients(B, 2 * slot + 1, j, 0, h);
}
