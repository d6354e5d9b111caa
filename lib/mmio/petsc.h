/* PETSc's binary format: big-endian objects, one after another.
 *
 *   sparse matrix   class, rows, columns, entries, each row's length, the columns, the values
 *   dense matrix    class, rows, columns, -1, the values row by row
 *   vector          class, length, the values
 *
 * Integers have 32 or 64 bits. Only the size of the values shows whether they are complex.
 */
#ifndef RZ_MMIO_PETSC_H
#define RZ_MMIO_PETSC_H

#include "mmio/input.h"

enum { RZ_PETSC_VECTOR = 1211214, RZ_PETSC_MATRIX = 1211216, RZ_PETSC_DENSE = -1 };

/* Reads the object at *offset. Moves that to a right-hand side that follows, or else to the end. */
ritz_status rz_read_petsc(const rz_input *input, size_t *offset, rz_coo *coo);

#endif
