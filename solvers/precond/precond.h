/* Preconditioners: z = M r, where M is positive definite and approximates the inverse of A, or of
 * -A if A's diagonal is negative.
 *
 * Most approximate the inverse of the scaled matrix S A S, with S = 1 / sqrt(D) of rz_diagonal. Its
 * diagonal is 1, and its entries suit single precision whatever A's units. scaling.c wraps such an
 * inner preconditioner M' as M = S M' S.
 *
 * A preconditioner holds no vectors: the caller supplies r, z and the workspace. So one can serve
 * as another's smoother or coarse solver, and in several recorded loops. */
#ifndef RZ_PRECOND_PRECOND_H
#define RZ_PRECOND_PRECOND_H

#include "core/parameters.h"
#include "ritz/solver.h"
#include "solvers/analysis/analysis.h"
#include "solvers/precond/fused_io.h"
#include "solvers/precond/near_null_space.h"

typedef struct rz_precond rz_precond;

typedef struct {
    ritz_precond kind; /* not RITZ_PRECOND_AUTO */
    rz_parameters parameters;
    rz_near_null_space near_null_space;
    ritz_operator *custom;
    bool custom_varies;
    bool prefers_full_precision; /* what precond.precision=auto means; else single precision */

    /* A has a unit diagonal, and the result is M' itself, in A's precision. */
    bool is_component;
} rz_precond_request;

/* M = T M' T as a Krylov kernel may apply it within its own passes: see fused_io.h. */
typedef struct {
    const rz_precond *inner; /* M'; null for the identity, which makes M diagonal */
    bool is_scaled;          /* T = S; else T = constant */
    double constant;
} rz_precond_factors;

typedef struct {
    const char *name;
    size_t size; /* of the preconditioner's struct, whose first member is the rz_precond */
    const rz_parameter *parameters; /* may be null */
    bool is_composable;             /* it may be AMG's smoother or coarse solver */

    /* Builds M, whose public members start as a scaled, single-column preconditioner's. */
    void (*setup)(rz_precond *M, const rz_precond_request *request);

    /* See rz_precond_apply(). The views of a scaled preconditioner are row-major, with equal
     * strides and at most max_column_count columns. */
    void (*apply)(const rz_precond *M, ritz_dense r, ritz_dense z, void *workspace, double *dot);

    /* The rest are optional. */
    void (*update_values)(rz_precond *M); /* called only if M->can_update_values */
    void (*improve)(rz_precond *M);       /* called only if M->improvement_threshold is finite */
    void (*destroy)(rz_precond *M); /* frees what M->arena does not own, even after a failure */
    rz_precond_factors (*get_factors)(const rz_precond *M);
    void (*report_levels)(const rz_precond *M, ritz_report *report);
} rz_precond_ops;

struct rz_precond {
    rz_arena arena;
    const rz_precond_ops *ops;
    const rz_matrix_analysis *analysis;
    ritz_precond kind;
    ritz_type type;         /* of r and z */
    bool is_scaled;         /* it approximates the inverse of S A S */
    bool is_variable;       /* from one application to the next, which needs a flexible method */
    bool can_update_values; /* else new values need a new preconditioner */
    int max_column_count;   /* that share their passes over the matrices */
    size_t workspace_bytes; /* for each of those columns */

    /* ops->improve() saves time if a solve needs more iterations than this. It may change the
     * members above, apart from `type`. */
    double improvement_threshold;
};

/* The analysis must outlive the result. Null after a failure. All ranks call it together. */
rz_precond *rz_precond_create(const rz_matrix_analysis *analysis,
                              const rz_precond_request *request);
void rz_precond_destroy(rz_precond *M);

/* The parameters of all preconditioners. */
rz_parameter_tables rz_get_precond_parameters;

/* The names of the preconditioners that are composable, by ritz_precond. */
rz_choice_names rz_get_composable_name;

/* Device memory for applications to this many columns. */
void *rz_precond_allocate_workspace(rz_arena *arena, const rz_precond *M, int64_t column_count);

/* Queues z = M r, for device views of M->type that do not overlap. With one column and a non-null
 * `dot`, it also sets *dot = Re(r^H z) on the device. It may be part of a loop body. */
static inline void rz_precond_apply(const rz_precond *M, ritz_dense r, ritz_dense z,
                                    void *workspace, double *dot)
{
    if (M && !M->arena.ctx->status)
        M->ops->apply(M, r, z, workspace, dot);
}

/* Sets the report's level_count, level_rows, level_nonzeros and operator_complexity. */
void rz_precond_report_levels(const rz_precond *M, ritz_report *report);

/* M's factors, with the vectors that pass between a Krylov kernel and the inner preconditioner. A
 * preconditioner with no fused form, or of another matrix, is its own inner one, with T = 1. */
typedef struct {
    const rz_precond *inner;
    rz_fused_io io;
    int stride; /* of io.r and io.z, which are row-major */
    void *workspace;
    const uint8_t *zeroed_rows; /* Dirichlet rows that `inner` does not know; may be null */
} rz_fused_precond;

rz_precond_factors rz_precond_get_factors(const rz_precond *M, const rz_matrix_analysis *analysis);

/* For a method that iterates on the analysed matrix, with up to column_count columns. */
rz_fused_precond rz_fused_precond_create(rz_arena *arena, const rz_precond *M,
                                         const rz_matrix_analysis *analysis, int column_count);

/* Queues io.z = M' io.r for the first column_count columns; nothing if M is diagonal. */
void rz_fused_precond_apply(const rz_fused_precond *fused, int column_count, double *dot);

#endif
