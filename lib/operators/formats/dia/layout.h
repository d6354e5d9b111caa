/* The DIA layout in memory. Rows and columns count blocks, and B is the block size. */
#ifndef RZ_DIA_LAYOUT_H
#define RZ_DIA_LAYOUT_H

#include "operators/formats/layout.h"

/* DIA. Element (r, c) of the block at (i, i + offset[d]) is value[((d B + r) B + c) pitch + i].
 * With `half`, the offsets start at 0 and the lower triangle mirrors them. With `stencil_index`, B
 * is 1 and the element is value[stencil_index[i] count + d]. A zero stands for no entry, also past
 * the edges, and never multiplies x. */
enum { RZ_LISTED_DIAGONALS = 128, RZ_MAX_STENCILS = 256 };

/* Unless the matrix is a band, this many of the listed offsets stay unused. */
enum { RZ_MAX_BATCH_LENGTH = 9 };

typedef struct {
    int32_t rows, cols;
    int block, count;
    bool half;
    int64_t pitch;
    uint8_t *stencil_index;
    void *value;
    int32_t
        offset[RZ_LISTED_DIAGONALS]; /* ascending; any more follow on from the last, as a band */
} rz_dia_layout;

RZ_INLINE int32_t rz_get_dia_offset(const rz_dia_layout *D, int d)
{
    int listed = d < RZ_LISTED_DIAGONALS ? d : RZ_LISTED_DIAGONALS - 1;
    return D->offset[listed] + (d - listed);
}

RZ_DECLARE_SPMV(dia);

#endif
