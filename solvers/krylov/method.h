/* A Krylov method: it solves A d = r from d = 0, on the device, in a recorded loop. */
#ifndef RZ_KRYLOV_METHOD_H
#define RZ_KRYLOV_METHOD_H

#include "core/parameters.h"
#include "ritz/solver.h"
#include "solvers/krylov/convergence.h"

typedef struct rz_krylov_workspace rz_krylov_workspace;

enum { RZ_MAX_RHS_COUNT = 8 };

typedef enum {
    RZ_MINIMIZES_ENERGY_NORM = 1 << 0, /* of the error, in every iteration */
    RZ_RECORDS_LANCZOS = 1 << 1,       /* its history has the alpha and beta of CG */
    RZ_USES_OPERATOR_ORDER = 1 << 2    /* with a diagonal M, its vectors may be in A->order */
} rz_method_capability;

/* Runs of several right-hand sides that share each SpMM and preconditioner application. */
typedef struct {
    /* How many right-hand sides a run should take; 1 if that would not be faster. */
    int (*get_max_count)(const rz_krylov_workspace *workspace);

    /* Returns false, without an error, if the memory is not available. */
    bool (*reserve)(rz_krylov_workspace *workspace, int count);

    /* As in rz_method_ops, for the right-hand side with this index. */
    void (*start)(rz_krylov_workspace *workspace, int index, const void *residual,
                  double scale_factor);

    /* Iterates until each of the first `count` has stopped or paused. `states` is on the host, and
     * gets each one's history. */
    void (*run)(rz_krylov_workspace *workspace, rz_convergence_state *states, int count);

    /* Queues x += correction / scale_factor. */
    void (*add_correction)(rz_krylov_workspace *workspace, int index,
                           const rz_convergence_state *state, double scale_factor, void *x);
} rz_multi_rhs_ops;

typedef struct {
    const char *name, *display_name;
    unsigned matrix_classes;        /* rz_matrix_class bits */
    unsigned capabilities;          /* rz_method_capability bits */
    const rz_parameter *parameters; /* may be null */

    /* Allocates its own vectors in workspace->arena, and records workspace->loop. The loop's last
     * kernel calls update_convergence(). */
    void (*setup)(rz_krylov_workspace *workspace);

    /* Queues the start of a run with r = scale_factor residual, once workspace->convergence is set.
     * The residual is in the caller's order, and may be workspace->direction. */
    void (*start)(rz_krylov_workspace *workspace, const void *residual, double scale_factor);

    /* After a run that ended in `state`, queues result = x + d / scale_factor, in the caller's
     * order. A null x stands for zero. */
    void (*build_correction)(const rz_krylov_workspace *workspace,
                             const rz_convergence_state *state, double scale_factor, const void *x,
                             void *result);

    const rz_multi_rhs_ops *multi_rhs; /* may be null */

    /* Frees what the workspace's arena does not own; may be null. */
    void (*destroy)(rz_krylov_workspace *workspace);
} rz_method_ops;

/* Null for RITZ_METHOD_AUTO and for unknown values. */
const rz_method_ops *rz_get_method(ritz_method method);

/* The first method in the registry that supports this rz_matrix_class. */
ritz_method rz_find_method(unsigned matrix_class);

/* The parameters of all methods. */
rz_parameter_tables rz_get_method_parameters;

#endif
