/* Octave's text format: "# key: value" lines, then the values of one variable. */
#ifndef RZ_MMIO_OCTAVE_H
#define RZ_MMIO_OCTAVE_H

#include "mmio/text_layout.h"

bool rz_is_octave_text(rz_cursor text);

ritz_status rz_read_octave_header(rz_input *input, rz_text_layout *layout, rz_coo *coo);

#endif
