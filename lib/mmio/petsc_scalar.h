/* A PETSc file does not record its scalar type. complex64 has the size of float64, and float128
 * that of complex128, so only the bit patterns of the values can tell them apart. */
#ifndef RZ_MMIO_PETSC_SCALAR_H
#define RZ_MMIO_PETSC_SCALAR_H

#include "mmio/input.h"

/* Returns a description of the scalar type if it is neither float64 nor complex128, or NULL. */
const char *rz_detect_unsupported_scalar(const rz_input *input, const rz_coo *coo,
                                         const char *values, int scalar_bytes);

#endif
