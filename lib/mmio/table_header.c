#include "mmio/table_header.h"

enum { MAX_HEADER_LINES = 1000 };

typedef struct {
    int64_t cell_count, count_by_type[RZ_CELL_TEXT + 1];
    rz_cell first;                      /* possibly empty */
    rz_cell_type first_type, last_type; /* of the cells that are not empty */
} line_summary;

static line_summary summarize_line(rz_cursor line, char delimiter)
{
    line_summary summary = {.cell_count = rz_count_cells(line, delimiter)};
    rz_cell cell;
    for (int64_t j = 0; j < summary.cell_count && rz_read_cell(&line, delimiter, &cell); j++) {
        summary.last_type = rz_classify_cell(cell);
        summary.count_by_type[summary.last_type]++;
        summary.first = j ? summary.first : cell;
        summary.first_type = summary.first_type ? summary.first_type : summary.last_type;
    }
    return summary;
}

/* The last row shows the table's structure, whatever stands above the first. */
static rz_cursor find_last_row(rz_cursor text)
{
    rz_cursor line = text;
    while (line.end > text.at) {
        const char *newline = memrchr(text.at, text.newline, line.end - text.at);
        line.at = newline ? newline + 1 : text.at;
        if (rz_find_row(&line) || !newline)
            break;
        line.at = line.end = newline;
    }
    return line;
}

static char detect_delimiter(rz_cursor row)
{
    for (const char *delimiter = ";\t,"; *delimiter; delimiter++) {
        line_summary summary = summarize_line(row, *delimiter);
        if (summary.cell_count - summary.count_by_type[RZ_CELL_EMPTY] > 1)
            return *delimiter;
    }
    return ' ';
}

/* Whether the cells from `first_column` on are 0, 1, 2, ...: pandas's default column names. */
static bool has_default_names(rz_cursor line, const rz_table *table, int first_column)
{
    rz_cell cell;
    int64_t j = 0, value;
    for (; j < table->column_count && rz_read_cell(&line, table->delimiter, &cell); j++)
        if (j >= first_column &&
            (!rz_parse_integer_cell(cell, &value) || value != j - first_column))
            return false;
    return j == table->column_count && j > first_column;
}

/* Whether the caller's row count shows that exactly this line is not data. */
static bool is_surplus_row(const rz_input *input, rz_cursor line)
{
    return input->options.rows && rz_count_rows(line) == input->options.rows + 1;
}

/* ",0", "node,0", ",2023,2024"; or "0,1" if there is one row too many. */
static bool is_numeric_header(const rz_input *input, rz_cursor line, const rz_table *table,
                              line_summary last_row)
{
    line_summary summary = summarize_line(line, table->delimiter);
    rz_cell_type corner = rz_classify_cell(summary.first), label = rz_classify_cell(last_row.first);
    if (summary.cell_count != table->column_count || label == RZ_CELL_EMPTY)
        return false;
    if (corner == RZ_CELL_EMPTY || corner == RZ_CELL_TEXT)
        return (corner != label && has_default_names(line, table, 1)) ||
               is_surplus_row(input, line);
    if (!has_default_names(line, table, 0) || !is_surplus_row(input, line))
        return false;
    if (table->column_count > 1)
        return true;
    rz_cell cell; /* a single 0 is a name only above values that are all floating-point */
    int64_t value;
    for (rz_skip_line(&line); rz_find_row(&line); rz_skip_line(&line))
        if (rz_read_cell(&line, table->delimiter, &cell) && rz_parse_integer_cell(cell, &value))
            return false;
    return true;
}

static bool is_data_row(line_summary line, line_summary last_row)
{
    if (line.first_type == RZ_CELL_TEXT) /* a row label, if the last row has one too */
        return last_row.first_type == RZ_CELL_TEXT && line.cell_count == last_row.cell_count &&
               line.last_type == RZ_CELL_NUMBER;
    return !line.count_by_type[RZ_CELL_TEXT];
}

/* A title such as "Load case 3" has numbers too, but does not have the shape of a row. */
static bool is_text_line(rz_cursor text, line_summary line, const rz_table *table)
{
    if (!line.count_by_type[RZ_CELL_NUMBER])
        return true;
    const char *begin = text.at;
    rz_skip_line(&text);
    return line.first_type == RZ_CELL_TEXT && line.cell_count != table->column_count &&
           !memchr(begin, '[', text.at - begin);
}

/* The column names are the first line with a cell for each column, since units follow them. */
static void skip_header_line(rz_table *table, rz_cursor line)
{
    if (!table->header.at || rz_count_cells(table->header, table->delimiter) != table->column_count)
        table->header = line;
    table->rows = line;
    rz_skip_line(&table->rows);
}

rz_table rz_find_table_structure(const rz_input *input, rz_cursor text)
{
    rz_cursor last_line = find_last_row(text);
    rz_table table = {.delimiter = detect_delimiter(last_line), .rows = text};
    line_summary last_row = summarize_line(last_line, table.delimiter);
    table.column_count = last_row.cell_count;
    for (int count = 0; count < MAX_HEADER_LINES && rz_find_row(&text); count++) {
        line_summary line = summarize_line(text, table.delimiter);
        if (line.count_by_type[RZ_CELL_NUMBER] &&
            is_numeric_header(input, text, &table, last_row)) {
            skip_header_line(&table, text);
            break;
        }
        if (is_data_row(line, last_row))
            break;
        if (is_text_line(text, line, &table))
            skip_header_line(&table, text);
        rz_skip_line(&text);
    }
    return table;
}
