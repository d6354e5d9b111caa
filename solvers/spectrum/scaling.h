/* Diagonal scaling, which removes the ill conditioning that penalty rows and graded rows cause. */
#ifndef RZ_SPECTRUM_SCALING_H
#define RZ_SPECTRUM_SCALING_H

#include "solvers/spectrum/function.h"
#include "solvers/spectrum/function_kernels.h"

/* How widely the magnitudes in diag(A) vary. Each flag implies the previous ones. */
typedef struct {
    bool is_graded;        /* enough for scaling to be worth its cost */
    bool is_strong;        /* enough for scaling to save most of the iterations */
    bool is_extreme;       /* the smallest entry is near the rounding level of the largest */
    double spectrum_point; /* if graded and of one sign, the entry nearest to zero; else NaN */
} rz_grading;

rz_grading rz_analyze_grading(const rz_matrix_analysis *analysis);

/* S (sign A + shift I) S, for the Lanczos recurrence only. The shift may change between runs. */
typedef struct {
    ritz_operator base;
    const ritz_operator *A;
    rz_scaling S;
    void *scaled_input, *product;
} rz_scaled_operator;

/* The arena owns the result, which is NULL after a failure. */
rz_scaled_operator *rz_create_scaled_operator(rz_arena *arena, const rz_matrix_analysis *analysis,
                                              double sign);

/* Runs the recurrence from a random vector until the sign of the lowest eigenvalue is known, or to
 * the iteration limit. Returns zeros unless it is above rounding level. If f requires a definite or
 * semidefinite matrix, rejects one that is not. L runs on A or on its scaled form. */
ritz_bounds rz_check_definiteness(rz_lanczos *L, const ritz_operator *A, ritz_function f);

#endif
