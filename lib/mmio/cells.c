#include "mmio/cells.h"

/* A vector may be one very long line, whose structure shows in its first cells. */
enum { MAX_COUNTED_CELLS = 1 << 14 };

static bool is_padding(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '[' || c == ']' || c == '\x1a';
}

static bool is_delimiter(char c, char delimiter)
{
    return c == delimiter || (delimiter == ' ' && c == '\t');
}

bool rz_read_cell(rz_cursor *line, char delimiter, rz_cell *cell)
{
    const char *at = line->at;
    while (rz_get_char_class(line, at) != RZ_CHAR_NEWLINE && is_padding(*at) &&
           (delimiter == ' ' || *at != delimiter))
        at++;
    if (rz_get_char_class(line, at) == RZ_CHAR_NEWLINE ||
        rz_get_char_class(line, at) == RZ_CHAR_COMMENT)
        return false;
    *cell = (rz_cell){.begin = at, .end = at, .quoted = *at == '"'};
    for (bool in_quotes = false; rz_get_char_class(line, at) != RZ_CHAR_NEWLINE; at++) {
        in_quotes ^= *at == '"';
        if (!in_quotes && (is_delimiter(*at, delimiter) ||
                           (rz_get_char_class(line, at) == RZ_CHAR_COMMENT && at[-1] == ' ')))
            break;
        if (!is_padding(*at))
            cell->end = at + 1;
    }
    line->at = at + (at < line->end && is_delimiter(*at, delimiter));
    cell->begin += cell->quoted;
    cell->end -= cell->quoted && cell->end > cell->begin && cell->end[-1] == '"';
    while (cell->begin < cell->end && is_padding(*cell->begin))
        cell->begin++;
    return true;
}

int64_t rz_count_cells(rz_cursor line, char delimiter)
{
    int64_t count = 0;
    rz_cell cell;
    for (int64_t index = 1; index <= MAX_COUNTED_CELLS && rz_read_cell(&line, delimiter, &cell);
         index++)
        count = cell.begin < cell.end ? index : count;
    return count;
}

bool rz_cell_equals(rz_cell cell, const char *word)
{
    for (; cell.begin < cell.end && *word; cell.begin++, word++)
        if (rz_to_lowercase(*cell.begin) != *word)
            return false;
    return cell.begin == cell.end && !*word;
}

rz_cell_type rz_classify_cell(rz_cell cell)
{
    static const char *const missing_markers[] = {"NA", "N/A", "n/a", "NULL", "null", "None"};
    size_t length = cell.end - cell.begin;
    if (!length)
        return RZ_CELL_EMPTY;
    for (int k = 0; k < RZ_COUNT(missing_markers); k++)
        if (length == strlen(missing_markers[k]) && !memcmp(cell.begin, missing_markers[k], length))
            return RZ_CELL_MISSING;
    /* U+00A0 and U+2212 are a no-break space and a minus sign. */
    const char *at = cell.begin;
    while (at < cell.end - 1 && strchr("+-.,;\u00a0\u2212", *at))
        at++;
    double value;
    bool numeric = (*at >= '0' && *at <= '9') ||
                   rz_parse_number(cell.begin, cell.end, &value) != RZ_NOT_A_NUMBER;
    return numeric ? RZ_CELL_NUMBER : RZ_CELL_TEXT;
}

bool rz_parse_integer_cell(rz_cell cell, int64_t *value)
{
    enum { MAX_DIGITS = 18 };
    bool negative = cell.begin < cell.end && *cell.begin == '-';
    const char *at = cell.begin + negative;
    if (at == cell.end || cell.end - at > MAX_DIGITS)
        return false;
    for (*value = 0; at < cell.end && *at >= '0' && *at <= '9'; at++)
        *value = 10 * *value + (*at - '0');
    *value *= negative ? -1 : 1;
    return at == cell.end;
}

bool rz_find_row(rz_cursor *text)
{
    rz_cursor line = *text;
    for (;; rz_skip_line(&line), *text = line) {
        while (rz_find_field(&line) && *line.at == ',')
            line.at++;
        if (line.at == line.end || rz_get_char_class(&line, line.at) == RZ_CHAR_FIELD)
            return line.at < line.end;
    }
}

int64_t rz_count_rows(rz_cursor text)
{
    int64_t count = 0;
    for (; rz_find_row(&text); rz_skip_line(&text))
        count++;
    return count;
}
