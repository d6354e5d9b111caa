/* The largest eigenvalue of a preconditioned matrix. */
#ifndef RZ_PRECOND_SPECTRAL_RADIUS_H
#define RZ_PRECOND_SPECTRAL_RADIUS_H

#include "solvers/precond/precond.h"

/* Of M A, from below, where A is M's own matrix and has M's type and a norm near 1. Zero after a
 * failure. All ranks call it together. */
double rz_estimate_spectral_radius(const rz_precond *M, int iteration_count);

#endif
