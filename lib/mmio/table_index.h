/* The index columns (row labels) that pandas and R write before the data columns. */
#ifndef RZ_MMIO_TABLE_INDEX_H
#define RZ_MMIO_TABLE_INDEX_H

#include "mmio/cells.h"

/* Overwrites the index columns with blanks. Rejects a column that could be either an index or
 * data, and an index whose order contradicts the order of the lines. */
ritz_status rz_remove_index_columns(rz_input *input, const rz_table *table);

#endif
