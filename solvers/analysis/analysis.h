/* What a solver knows about its matrix: its class, row scaling, Dirichlet rows and global sizes. */
#ifndef RZ_ANALYSIS_ANALYSIS_H
#define RZ_ANALYSIS_ANALYSIS_H

#include "operators/operator.h"

/* Bits, so that a method can list those that it supports. */
typedef enum {
    RZ_DEFINITE = 1 << 0, /* Hermitian, and not known to be indefinite; it may be singular */
    RZ_INDEFINITE_HERMITIAN = 1 << 1
} rz_matrix_class;

/* D = |diag A| or, where that is zero, the row's largest magnitude, or 1. The counts and extremes
 * are those of all ranks. */
typedef struct {
    const rz_truncated_double *scale;  /* 1 / sqrt(D), on the device */
    int64_t positive, negative, zeros; /* diagonal entries; empty rows count as none of them */
    double smallest, largest, typical; /* of D; typical is the geometric mean */
    bool is_estimated;                 /* for a callback without one; it then counts as positive */
} rz_diagonal;

/* Start one zeroed. It owns its arrays, so they outlast an update of A. */
typedef struct {
    rz_arena arena;
    ritz_operator *A;
    int64_t version; /* of A; -1 after a failure */
    rz_global_sizes global;
    rz_diagonal diagonal;
    rz_matrix_class matrix_class;

    /* Marks the rows that hold only their diagonal, if any of them breaks the symmetry; else null.
     */
    const uint8_t *dirichlet_rows;
} rz_matrix_analysis;

typedef enum {
    RZ_REQUIRE_HERMITIAN,    /* up to rounding */
    RZ_ALLOW_DIRICHLET_ROWS, /* a row that holds only its diagonal need not match its column */
    RZ_ASSUME_HERMITIAN      /* for a matrix that Ritz built */
} rz_symmetry_check;

/* Replaces *analysis by that of A's present values. Rejects an A that is not square, or fails the
 * check. Returns the status. All ranks call it together. */
ritz_status rz_analyze_matrix(rz_matrix_analysis *analysis, ritz_operator *A,
                              rz_symmetry_check check);

/* One that rz_refresh_analysis() will carry out. */
static inline rz_matrix_analysis rz_make_pending_analysis(ritz_operator *A)
{
    return (rz_matrix_analysis){.arena = {A->arena.ctx}, .A = A, .version = -1};
}

/* Repeats a successful or failed analysis if A has changed on any rank, and returns whether it did.
 */
bool rz_refresh_analysis(rz_matrix_analysis *analysis, rz_symmetry_check check);

void rz_analysis_destroy(rz_matrix_analysis *analysis);

/* The fraction of A's rows that sum to about zero, as those of diffusion and elasticity do in a
 * nodal basis. It costs an SpMV. */
double rz_compute_zero_sum_fraction(const rz_matrix_analysis *analysis);

/* Returns why diag(A) proves A indefinite, or null. */
static inline const char *rz_explain_indefiniteness(const rz_diagonal *D)
{
    return D->zeros                     ? "the diagonal has zeros"
           : D->positive && D->negative ? "the diagonal has both signs"
                                        : NULL;
}

/* Whether the smallest rows are below the rounding errors of the largest. */
static inline bool rz_has_penalty_rows(const rz_matrix_analysis *analysis)
{
    const rz_diagonal *D = &analysis->diagonal;
    return D->largest * rz_get_epsilon(analysis->A->info.type) > D->smallest;
}

/* The sign of most of the diagonal: a definite matrix times this is positive definite. */
static inline int rz_get_diagonal_sign(const rz_diagonal *D)
{
    return D->negative > D->positive ? -1 : 1;
}

#endif
