/* The Matrix Market banner and size line. */
#ifndef RZ_MMIO_MATRIX_MARKET_H
#define RZ_MMIO_MATRIX_MARKET_H

#include "mmio/text_layout.h"

/* Searches the leading comments, and leaves the cursor after "%%MatrixMarket". */
bool rz_find_banner(const rz_input *input, rz_cursor *text);

/* Reads the rest of the banner, and the size line. */
ritz_status rz_read_matrix_market_header(rz_input *input, rz_text_layout *layout, rz_coo *coo);

#endif
