/* Tables without a Matrix Market banner, as spreadsheets and scripts write them. */
#ifndef RZ_MMIO_TABLE_H
#define RZ_MMIO_TABLE_H

#include "mmio/text_layout.h"

/* Skips the header lines, normalizes the rows for the parser, and sets the column count. */
ritz_status rz_prepare_table(rz_input *input, rz_text_layout *layout, rz_coo *coo);

#endif
