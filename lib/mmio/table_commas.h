/* Whether the commas in a table are delimiters, decimal separators or thousands separators. */
#ifndef RZ_MMIO_TABLE_COMMAS_H
#define RZ_MMIO_TABLE_COMMAS_H

#include "mmio/cells.h"

typedef enum { RZ_COMMA_DELIMITER, RZ_COMMA_DECIMAL, RZ_COMMA_THOUSANDS } rz_comma_role;

/* Rejects a table in which the role is ambiguous. Corrects table->delimiter if necessary. */
rz_comma_role rz_detect_comma_role(const rz_input *input, rz_table *table);

/* Rewrites each number with a decimal point and without thousands separators. */
ritz_status rz_normalize_numbers(rz_input *input, const rz_table *table, rz_comma_role role);

#endif
