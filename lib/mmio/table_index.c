#include "mmio/table_index.h"

#include <inttypes.h>

/* With fewer rows, data resembles an index by chance. */
enum { MIN_ROWS_BESIDE_FRACTIONS = 3, MIN_ROWS = 5, MIN_ROWS_BESIDE_INTEGERS = 8 };

enum { MAX_INDEX_COLUMNS = 8, MAX_DIMENSION = 3, CACHE_SIZE = 1024 };

typedef struct {
    int64_t row_count, min, max;
    bool integers, words, quoted; /* true of every cell; `quoted`: unlike the cell after it */
    bool has_empty_cell, increasing;
    bool beside_fractions, beside_unordered; /* about the next column */
    bool permutation;                        /* of 0 ... n - 1 or 1 ... n */
    const char *first_descent; /* the first integer that is less than the one above it */
} column_summary;

static bool read_column(rz_cursor *line, char delimiter, int column, rz_cell *cell)
{
    for (int j = 0; j <= column; j++)
        if (!rz_read_cell(line, delimiter, cell))
            return false;
    return true;
}

/* A label such as "n17", as opposed to a value with a unit or currency. */
static bool is_word(rz_cell cell)
{
    if (cell.begin == cell.end)
        return false;
    char initial = rz_to_lowercase(*cell.begin);
    return initial >= 'a' && initial <= 'z' && rz_classify_cell(cell) == RZ_CELL_TEXT &&
           !memchr(cell.begin, '.', cell.end - cell.begin);
}

/* Records a value in a direct-mapped cache, and returns whether it was already there. */
static bool is_recent(int64_t cache[CACHE_SIZE], int64_t value)
{
    int64_t *slot = &cache[value % CACHE_SIZE], previous = *slot;
    *slot = value + 1;
    return previous == value + 1;
}

/* Stops at the first row that shows the column to hold neither integers nor words. */
static column_summary summarize_column(const rz_input *input, const rz_table *table, int column)
{
    column_summary summary = {
        .min = INT64_MAX, .integers = true, .words = true, .quoted = true, .increasing = true};
    int64_t previous = INT64_MIN, value = 0, neighbor_value = 0, recent[CACHE_SIZE] = {0};
    uint64_t hash_difference = 0; /* sum of hash(value) - hash(row), which is 0 for equal sets */
    for (rz_cursor line = table->rows; (summary.integers || summary.words) &&
                                       rz_find_row_and_poll(input, &line, summary.row_count);
         rz_skip_line(&line)) {
        rz_cell cell = {line.at, line.at}, neighbor = cell; /* empty if the row is too short */
        read_column(&line, table->delimiter, column, &cell);
        rz_read_cell(&line, table->delimiter, &neighbor);
        summary.has_empty_cell |= cell.begin == cell.end;
        summary.integers = summary.integers && rz_parse_integer_cell(cell, &value);
        summary.words = summary.words && is_word(cell);
        summary.quoted &= cell.quoted && !neighbor.quoted;
        int64_t previous_neighbor = neighbor_value;
        summary.beside_fractions |= !rz_parse_integer_cell(neighbor, &neighbor_value);
        summary.beside_unordered |= summary.row_count && neighbor_value <= previous_neighbor;
        if (!table->header.at && !summary.quoted && (value < 0 || is_recent(recent, value)))
            summary.integers = false; /* cannot be an index, so the other rows do not matter */
        summary.increasing &= value > previous;
        if (value < previous && !summary.first_descent)
            summary.first_descent = cell.begin;
        summary.min = rz_min(summary.min, value);
        summary.max = rz_max(summary.max, value);
        hash_difference += rz_hash(value) - rz_hash(summary.row_count++);
        previous = value;
    }
    summary.permutation =
        summary.integers &&
        hash_difference == (summary.min ? rz_hash(summary.row_count) - rz_hash(0) : 0);
    return summary;
}

static bool resembles_index(const column_summary *column)
{
    if (!column->integers || column->min < 0)
        return false;
    if (column->row_count < MIN_ROWS)
        return column->row_count >= MIN_ROWS_BESIDE_FRACTIONS && column->beside_fractions &&
               column->permutation && column->increasing;
    bool unlike_neighbor =
        column->beside_fractions ||
        (column->beside_unordered && column->row_count >= MIN_ROWS_BESIDE_INTEGERS);
    return column->permutation || (column->increasing && unlike_neighbor);
}

/* Empty, or what pandas and readr call such a column after reading it. */
static bool is_unnamed(rz_cell name)
{
    rz_cell prefix = {name.begin, name.begin + rz_min(name.end - name.begin, 8)};
    return name.begin == name.end || rz_cell_equals(prefix, "unnamed:") ||
           rz_cell_equals(name, "...1");
}

/* Tests the last word, so that "node_id" and "Row No." match. */
static bool is_index_name(rz_cell name)
{
    static const char *const words[] = {"index", "idx",   "id",     "row", "rowname", "node",
                                        "dof",   "label", "number", "no.", "nodeid"};
    rz_cell word = {name.end, name.end};
    while (word.begin > name.begin && word.begin[-1] != '_' && word.begin[-1] != ' ')
        word.begin--;
    for (int k = 0; k < RZ_COUNT(words); k++)
        if (rz_cell_equals(word, words[k]))
            return true;
    return false;
}

static bool is_index_column(const rz_input *input, const rz_table *table, int column,
                            const column_summary *summary)
{
    if (summary->has_empty_cell || !summary->row_count)
        return false;
    if (summary->words || (summary->integers && summary->quoted))
        return true;
    if (input->holds_coordinates && table->column_count - column > MAX_DIMENSION &&
        resembles_index(summary))
        return true;
    if (!table->header.at)
        return false;
    rz_cursor header = table->header;
    int64_t name_count = rz_count_cells(header, table->delimiter);
    if (name_count == table->column_count - 1) /* R's write.table() has no name for the index */
        return column == 0 && resembles_index(summary);
    rz_cell name;
    if (name_count != table->column_count || !read_column(&header, table->delimiter, column, &name))
        return false;
    /* R's read.csv() renames the index to X, and write.csv() puts a new one before it. */
    bool renamed = column > 0 && name.quoted && name.end - name.begin == 1 && *name.begin == 'X';
    return is_unnamed(name) || (summary->integers && is_index_name(name)) ||
           (renamed && summary->permutation);
}

static ritz_status validate_first_column(const rz_input *input, const rz_table *table,
                                         const column_summary *summary, bool is_index)
{
    bool has_repeats = summary->max - summary->min + 1 < summary->row_count;
    if (is_index && summary->integers && summary->first_descent && !has_repeats)
        return rz_input_reject(
            input, summary->first_descent,
            "the index column is not in ascending order, so the row order is "
            "ambiguous: sort the rows by index, or remove the index column to use "
            "the order of the lines");
    if (is_index || !resembles_index(summary) ||
        (input->holds_coordinates && table->column_count == 2))
        return RITZ_OK;
    rz_cursor first_row = table->rows;
    rz_find_row(&first_row);
    return rz_input_reject(
        input, first_row.at,
        "the first column (integers from %" PRId64 " to %" PRId64 ") may be a row "
        "index or data: if it is an index, remove it or name it \"index\" in a header "
        "line; if it is data, write it with a decimal point, as in 1.0",
        summary->min, summary->max);
}

/* Reordering the columns may leave the index after a data column. */
static ritz_status validate_other_columns(const rz_input *input, const rz_table *table, int first)
{
    rz_cursor header = table->header;
    rz_cell name;
    for (int j = 0; header.at && j < rz_min(table->column_count, MAX_INDEX_COLUMNS); j++) {
        bool has_name = rz_read_cell(&header, table->delimiter, &name);
        if (!has_name && (!j || table->delimiter == ' ' || header.at[-1] != table->delimiter))
            break;
        if (j < first || (has_name && !is_unnamed(name) && !is_index_name(name)))
            continue;
        column_summary summary = summarize_column(input, table, j);
        if (resembles_index(&summary))
            return rz_input_reject(
                input, header.at,
                "column %d looks like a row index: move it to the front, remove it, "
                "or give it another name if it is data",
                j + 1);
    }
    return input->arena->ctx->status;
}

ritz_status rz_remove_index_columns(rz_input *input, const rz_table *table)
{
    ritz_context *ctx = input->arena->ctx;
    int count = 0;
    for (; count < rz_min(table->column_count - 1, MAX_INDEX_COLUMNS); count++) {
        column_summary summary = summarize_column(input, table, count);
        bool is_index = is_index_column(input, table, count, &summary);
        if (ctx->status || (count == 0 && validate_first_column(input, table, &summary, is_index)))
            return ctx->status;
        if (!is_index)
            break;
    }
    if (validate_other_columns(input, table, count + 1) || !count || rz_input_make_writable(input))
        return ctx->status;
    rz_cursor line = table->rows;
    for (int64_t row = 0; rz_find_row_and_poll(input, &line, row); row++, rz_skip_line(&line)) {
        char *begin = rz_input_get_writable(input, line.at);
        rz_cell cell;
        read_column(&line, table->delimiter, count - 1, &cell);
        if (!rz_count_cells(line, table->delimiter))
            return rz_input_reject(input, begin, "this row has an index but no value");
        memset(begin, ' ', line.at - begin);
    }
    return ctx->status;
}
