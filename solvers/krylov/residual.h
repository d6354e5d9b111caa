/* The size of a residual r = b - (A + shift I) x, relative to b's. Vectors are on the device. */
#ifndef RZ_KRYLOV_RESIDUAL_H
#define RZ_KRYLOV_RESIDUAL_H

#include "solvers/analysis/analysis.h"
#include "solvers/krylov/convergence.h"

/* The scaled norm divides by D + |shift|. */
typedef struct {
    const rz_matrix_analysis *analysis;
    double shift;
    rz_residual_norms weight; /* as in rz_convergence_state */

    /* Set by rz_account_for_rounding(). */
    bool accounts_for_rounding;
    rz_residual_norms callback_rounding;
} rz_residual_weights;

typedef struct {
    rz_residual_norms norms;
    double largest;              /* element of r */
    double scale_factor;         /* a power of two that brings the largest element of S r near 1 */
    int64_t first_nonfinite_row; /* the first such row, or -1 */

    /* eps |D x|, if a matrix's residual was summed in working precision. */
    rz_residual_norms rounding;
} rz_residual_measurement;

/* Sets the weights, and returns the measurement of x = 0. Its norms are 1, or 0 if b is. */
rz_residual_measurement rz_initialize_residual_weights(rz_residual_weights *weights, const void *b);

rz_residual_measurement rz_measure_residual(const rz_residual_weights *weights, const void *r);

/* Computes r = b - (A + shift I) x and measures it. A single-precision matrix always has its rows
 * summed in double precision. */
rz_residual_measurement rz_check_residual(const rz_residual_weights *weights, const void *b,
                                          const void *x, void *r);

/* Rounding can make a computed residual far smaller than the true one, or zero. If that may hold
 * for `measurement`, which is of x, this returns true, once, and x must be checked again: later
 * checks sum a matrix's rows in extended precision, and add a callback's estimated rounding error
 * to the norms. The two scratch vectors are overwritten. */
bool rz_account_for_rounding(rz_residual_weights *weights, rz_residual_measurement measurement,
                             double tolerance, const void *x, void *scratch, void *product_scratch);

/* Clears the elements of r that are only rounding errors next to b's, and measures the rest. */
rz_residual_measurement rz_drop_rounding_errors(const rz_residual_weights *weights, const void *b,
                                                void *r);

#endif
