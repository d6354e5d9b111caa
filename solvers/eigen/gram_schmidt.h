/* A block of vectors that is kept M-orthonormal. */
#ifndef RZ_EIGEN_GRAM_SCHMIDT_H
#define RZ_EIGEN_GRAM_SCHMIDT_H

#include "solvers/eigen/problem.h"

enum { RZ_MAX_QUEUED = 64 };

typedef struct {
    rz_eigenproblem *p;
    ritz_dense V, Mw;
    char *records, *host_records; /* of the passes: two for each queued column */
    size_t record_bytes;
} rz_basis;

rz_basis rz_basis_create(rz_arena *arena, rz_eigenproblem *p, ritz_dense V);

/* Orthonormalizes column j against the previous ones, synchronizing after each pass. Sets h[0 .. j]
 * so that the original column is V h. Returns false if it is linearly dependent on them. */
bool rz_orthonormalize(const rz_basis *B, int j, double complex *h);

/* Makes column j a random vector that is orthonormal to those before it. */
void rz_generate_orthonormal_vector(const rz_basis *B, int j);

/* rz_orthonormalize() without synchronization, for a column that in exact arithmetic couples only
 * to those from `first_coupled` on. Queue slots 0, 1, ..., fetch them, and collect each one's h. If
 * that returns false, the column is not orthonormal, nor are those computed from it. */
void rz_queue_orthonormalization(const rz_basis *B, int slot, int j, int first_coupled);
void rz_fetch_coefficients(const rz_basis *B, int slots);
bool rz_collect_coefficients(const rz_basis *B, int slot, int j, int first_coupled,
                             double complex *h);

#endif
