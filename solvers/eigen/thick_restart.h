/* One run of thick-restart Lanczos from a random start, for the pairs that would improve on those
 * that are locked. */
#ifndef RZ_EIGEN_THICK_RESTART_H
#define RZ_EIGEN_THICK_RESTART_H

#include "solvers/eigen/decomposition.h"

typedef struct {
    int locked;
    const double
        *locking_thresholds; /* the transformed key that displaces each locked pair, best first */
    double missed; /* with k locked: the smallest transformed key of a pair that may be missing */
    double safety_factor; /* the target residual, as a fraction of the allowed one */
} rz_restart_target;

/* Leaves their vectors after the locked ones, and returns their count. With k locked, 0 means that
 * there are none; with fewer, that the filter damps all remaining eigenvalues. */
int rz_run_thick_restart(rz_decomposition *K, rz_restart_target target);

#endif
