/* The parallel parser for the data lines of Matrix Market, Octave text and tables. */
#ifndef RZ_MMIO_TEXT_PARSER_H
#define RZ_MMIO_TEXT_PARSER_H

#include "mmio/text_layout.h"

ritz_status rz_read_text(rz_input *input, rz_text_layout *layout, rz_coo *coo);

#endif
