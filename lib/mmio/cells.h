/* The cells of one line of a delimited table. */
#ifndef RZ_MMIO_CELLS_H
#define RZ_MMIO_CELLS_H

#include "mmio/text.h"

typedef enum {
    RZ_CELL_EMPTY,
    RZ_CELL_NUMBER,  /* starts like a number; the parser validates it */
    RZ_CELL_MISSING, /* NA, NULL and the like */
    RZ_CELL_TEXT
} rz_cell_type;

typedef struct {
    const char *begin, *end; /* without surrounding blanks, brackets and quotes */
    bool quoted;
} rz_cell;

/* The structure of a table. The delimiter ' ' stands for any run of blanks. */
typedef struct {
    char delimiter;
    int64_t column_count; /* including index columns */
    rz_cursor header;     /* the line of column names; `at` is NULL if there is none */
    rz_cursor rows;
} rz_table;

/* Reads a cell and the delimiter after it. Returns false at a comment or the end of the line. */
bool rz_read_cell(rz_cursor *line, char delimiter, rz_cell *cell);

/* Counts through the last cell that is not empty, up to 2^14. */
int64_t rz_count_cells(rz_cursor line, char delimiter);

rz_cell_type rz_classify_cell(rz_cell cell);

/* Accepts only digits with an optional minus sign: "1.0" is not an integer literal. */
bool rz_parse_integer_cell(rz_cell cell, int64_t *value);

/* Compares with a lowercase word, ignoring the case of the cell. */
bool rz_cell_equals(rz_cell cell, const char *word);

/* Moves to the start of the next line that has a field. Returns false at the end of the text. */
bool rz_find_row(rz_cursor *text);

/* rz_find_row() in a loop over rows. Also returns false after an interrupt. */
static inline bool rz_find_row_and_poll(const rz_input *input, rz_cursor *text, int64_t row)
{
    return !rz_poll_periodically(input, row) && rz_find_row(text);
}

int64_t rz_count_rows(rz_cursor text);

#endif
