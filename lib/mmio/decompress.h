/* Compressed files and archives. */
#ifndef RZ_MMIO_DECOMPRESS_H
#define RZ_MMIO_DECOMPRESS_H

#include "mmio/input.h"

/* Decompresses into `matrix`: from an archive, NAME.mtx, with any NAME_b.mtx into `rhs`. If they
 * are distributed, `compressed` must stay open while they are read. */
void rz_decompress(const rz_input *compressed, rz_input *matrix, rz_input *rhs);

#endif
