/* Vectors whose rows are distributed over the ranks. */
#ifndef GATHER_H
#define GATHER_H

#include "app.h"

/* Collective: gathers the rows of a contiguous host matrix on the first rank. Returns the array,
 * if any, that the caller must free. */
void *gather_rows(ritz_dense *matrix);

#endif
