/* The arrangement of the data lines of a text file, as its header describes it. */
#ifndef RZ_MMIO_TEXT_LAYOUT_H
#define RZ_MMIO_TEXT_LAYOUT_H

#include "mmio/distribute.h"
#include "mmio/text.h"

typedef struct {
    unsigned char char_classes[256];
    rz_cursor body;  /* the data lines */
    bool headerless; /* the data determines the row count */
    int indices;     /* on each line: 2, or 1 in a vector, or 0 in an array */
    int64_t numbers; /* on each line, after the indices */

    rz_cursor local_text; /* the byte range that this rank parses */
    rz_partition lines;   /* the data lines in that range */
} rz_text_layout;

#endif
