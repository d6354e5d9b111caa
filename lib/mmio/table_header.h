/* The delimiter of a table, and the titles, column names and units above its rows. */
#ifndef RZ_MMIO_TABLE_HEADER_H
#define RZ_MMIO_TABLE_HEADER_H

#include "mmio/cells.h"

rz_table rz_find_table_structure(const rz_input *input, rz_cursor text);

#endif
