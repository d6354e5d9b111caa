/* What the tests of linear solvers share. */
#ifndef SOLVING_H
#define SOLVING_H

#include "tests/support/reference.h"

typedef struct {
    ritz_status status;
    ritz_report report;
    ritz_dense x;
    double residual; /* by the reference */
} solution;

/* The automatic choice, CG and MINRES, for TEST_CASES. */
typedef struct {
    const char *name;
    ritz_method method;
} solver_method_case;

extern const solver_method_case solver_method_cases[3];

/* Creates an operator and a solver, solves once, and destroys them. x starts as NaN. */
solution solve_once(const ref_matrix *A, ritz_dense b, ritz_solver_options options);

/* The same, for a solve that must meet the default tolerance and report its true residual. */
solution must_solve(const ref_matrix *A, ritz_dense b, ritz_solver_options options);

/* The same, with each allocation failing in turn until none does. After a failed solve, the
 * same solver must give the result of solve_once(). */
solution solve_despite_failures(const ref_matrix *A, ritz_dense b, ritz_solver_options options);

/* A x in A's type, and the same for a random x. */
ritz_dense product_of(const ref_matrix *A, ritz_dense x);
ritz_dense consistent_rhs(const ref_matrix *A, uint64_t seed);

/* Plain CG from x = 0, in the reference's arithmetic. */
ritz_dense run_reference_cg(const ref_matrix *A, ritz_dense b, int iteration_count);

/* A problem of apps/problems.h. `coordinates` may be null. */
ref_matrix create_standard_matrix(const char *name, int size, ritz_dense *coordinates);

/* A grid of 9 x 8 nodes less a multiple of the identity: indefinite, with a positive diagonal. */
ref_matrix shifted_grid(ritz_type type);

/* [H B^H; B 0], where H is such a grid unshifted and B has 20 independent rows. */
ref_matrix saddle_point(ritz_type type);

/* Adds the Laplacian of an nx x ny grid with free edges and seeded weights near `weight`, from row
 * `first` on. It annihilates constants, exactly if `weight` is a power of two. */
void add_free_grid(ref_matrix *A, int first, int nx, int ny, double weight, uint64_t seed);

/* A copy whose every seventh row holds only a 1, while its column is left as it was. */
ref_matrix with_identity_rows(const ref_matrix *A);

/* A copy with one entry at each position, so that no sum is left for the library to round. */
ref_matrix sum_duplicate_entries(const ref_matrix *A);

/* |b - A x| / |b|, summed in long double. x and b are in host memory. */
double compute_precise_residual(const ref_matrix *A, ritz_dense x, ritz_dense b);

/* A Hermitian callback without a diagonal that multiplies by `matrix`, which must outlive it. */
ritz_operator *wrap_in_callback(ritz_operator *matrix);

bool is_single(ritz_type type);

void scale_matrix_by(ref_matrix *A, double factor);

#endif
