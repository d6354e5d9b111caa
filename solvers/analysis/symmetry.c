#include "solvers/analysis/symmetry.h"

#include "solvers/analysis/symmetry_kernels.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct {
    char text[64];
} number_text;

static number_text format_number(const double parts[2], ritz_type type)
{
    number_text n;
    int digits = type == rz_get_single_type(type) ? 7 : 12;
    if (rz_is_complex(type))
        snprintf(n.text, sizeof n.text, "%.*g%+.*gi", digits, parts[0], digits, parts[1]);
    else
        snprintf(n.text, sizeof n.text, "%.*g", digits, parts[0]);
    return n;
}

static void reject_pair(const ritz_operator *A, symmetry_args v)
{
    ritz_context *ctx = A->arena.ctx;
    ritz_type type = A->info.type;
    rz_reduction pair = describe_pair(ctx, type, 1, v);
    double i = pair.of[PAIR_ROW] + A->base, j = pair.of[PAIR_COLUMN] + A->base;
    number_text value = format_number(&pair.of[PAIR_VALUE], type),
                transposed = format_number(&pair.of[PAIR_TRANSPOSED], type);
    if (i == j)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "the matrix is not Hermitian: A(%.0f,%.0f) = %s is not real", i, i,
                     value.text);
    else
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "the matrix is not %s: A(%.0f,%.0f) = %s, but A(%.0f,%.0f) = %s",
                     rz_is_complex(type) ? "Hermitian" : "symmetric", i, j, value.text, j, i,
                     transposed.text);
}

void rz_compare_with_adjoint(rz_matrix_analysis *analysis, bool allow_dirichlet_rows)
{
    ritz_operator *A = analysis->A;
    ritz_context *ctx = A->arena.ctx;
    ritz_type type = A->info.type;
    rz_arena scratch = {ctx};
    rz_distributed_csr rows = rz_operator_unpack_distributed(A, &scratch);
    if (!A->diagonal.scale)
        rz_operator_set_diagonal(A, &rows.csr, &rows.halo);
    symmetry_args v = {.halo = rows.halo,
                       .with_ghost_rows = rz_fetch_ghost_rows(&scratch, &rows, &rows.halo),
                       .tolerance = rz_get_symmetry_tolerance(rz_get_epsilon(type))};
    v.A = rz_pad_with_ghost_rows(&scratch, &rows);
    v.scale = rz_extend_with_ghosts(&scratch, &v.halo, A->diagonal.scale, sizeof *v.scale);
    if (allow_dirichlet_rows) {
        v.dirichlet_rows = rz_arena_allocate(&scratch, v.A.rows, 1);
        rz_fill_bytes(ctx, v.dirichlet_rows, 1, v.A.rows);
        unmark_coupled_rows(ctx, type, v.A.nonzero_count, v);
        rz_exchange_halo(ctx, &v.halo, v.dirichlet_rows, 1);
    }
    rz_reduction t = compare_with_adjoint(ctx, type, v.A.nonzero_count, v);
    v.entry = get_first_index(t.of[FIRST_ASYMMETRY]);
    if (v.entry >= 0)
        reject_pair(A, v);
    if (rz_allreduce_or(ctx, t.of[NEEDS_DIRICHLET_ROWS] > 0))
        analysis->dirichlet_rows = rz_arena_duplicate(
            &analysis->arena, v.dirichlet_rows + rz_get_local_range(&v.halo, v.A.rows).begin,
            A->info.rows, 1);
    rz_arena_free_all(&scratch);
}
