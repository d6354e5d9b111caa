/* The SELL layout in memory. Rows and columns count blocks, and B is the block size. */
#ifndef RZ_SELL_LAYOUT_H
#define RZ_SELL_LAYOUT_H

#include "operators/formats/layout.h"

/* SELL. A row is distributed over `lanes` lanes, and 32 lanes make a slice. A slice stores the
 * first entry of each lane, then the second of each lane that has one, and so on: reads coalesce
 * and nothing is padded. The B^2 values of such a slice column lie element by element, lane by
 * lane. */
enum { RZ_SLICE = 32 };

typedef struct {
    int32_t rows, cols;
    int block, lane_bits; /* lanes = 2^lane_bits */
    int64_t slices, entries;
    int64_t *start;   /* of each slice */
    uint16_t *length; /* of each row, with zeros up to the end of the last slice */
    int32_t *column;  /* these two have a spare element, which idle lanes read */
    void *value;
} rz_sell_layout;

RZ_INLINE int rz_get_lane_length(const rz_sell_layout *S, int64_t lane)
{
    int last = (1 << S->lane_bits) - 1;
    return (S->length[lane >> S->lane_bits] + last - (int)(lane & last)) >> S->lane_bits;
}

RZ_DECLARE_SPMV(sell);

#endif
