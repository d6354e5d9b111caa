/* Checks of the arguments that several solvers take. */
#ifndef RZ_ANALYSIS_ARGUMENTS_H
#define RZ_ANALYSIS_ARGUMENTS_H

#include "operators/operator.h"

/* Each rejects a bad value, and replaces a zero by the default. */
void rz_resolve_tolerance(ritz_context *ctx, ritz_type type, double *tolerance);
void rz_resolve_max_iterations(ritz_context *ctx, int64_t *max_iterations, int64_t default_value);

/* Both, for a linear system with this many rows. */
void rz_resolve_stopping_criteria(ritz_context *ctx, ritz_type type, int64_t rows,
                                  double *tolerance, int64_t *max_iterations);

/* Rejects views that are not as many columns each of A's type and length, on all ranks. */
ritz_status rz_validate_columns(const ritz_operator *A, ritz_dense b, ritz_dense x);

/* Rejects a view that is given, but is not rows x column_count and of A's type. */
void rz_validate_optional_view(const ritz_operator *A, const char *name, ritz_dense V, int64_t rows,
                               int64_t column_count);

#endif
