/* What the preconditioners that factor start from. */
#ifndef RZ_PRECOND_DEFINITE_PART_H
#define RZ_PRECOND_DEFINITE_PART_H

#include "sparse/csr.h"

/* The lower triangle of a scaled matrix that has block = 1, made as definite as each 2 x 2 part can
 * show: every row ends with a diagonal near 1, rows whose diagonal is negative are negated, and
 * entries that no definite matrix could hold are left out. So are zeros, and all but the
 * `nearest` entries to the diagonal in each row. */
rz_csr rz_extract_definite_lower(rz_arena *arena, const rz_csr *scaled, int64_t nearest);

#endif
