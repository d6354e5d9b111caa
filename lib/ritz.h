/* Ritz: sparse operators and solvers for symmetric and Hermitian problems, on the GPU or the CPU.
 *
 * Throughout:
 * - A zeroed struct, or NULL for options, selects the defaults.
 * - An array may be in host or device memory. It stays the caller's, and Ritz keeps no pointer to
 *   it after the call returns unless the call says so.
 * - A call that fails returns a non-zero ritz_status, and ritz_error() then gives the cause.
 * - A context and its objects are for one thread at a time. Contexts are independent.
 */
#ifndef RITZ_H
#define RITZ_H

#include "ritz/context.h"
#include "ritz/dense.h"
#include "ritz/eigen.h"
#include "ritz/files.h"
#include "ritz/functions.h"
#include "ritz/kinds.h"
#include "ritz/many.h"
#include "ritz/operator.h"
#include "ritz/parameters.h"
#include "ritz/preconditioner.h"
#include "ritz/ranks.h"
#include "ritz/solver.h"

#endif
