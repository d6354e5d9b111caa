#include "mmio/table.h"

#include "mmio/table_commas.h"
#include "mmio/table_header.h"
#include "mmio/table_index.h"

/* Skips a field. Returns the number of empty cells before it, or -1 at the end of the line. */
static int64_t skip_field(rz_cursor *text, bool first)
{
    const char *from = text->at;
    int64_t separators = 0;
    if (!rz_find_field(text))
        return -1;
    for (; from < text->at; from++)
        separators += *from == ',' || *from == ';';
    text->at = rz_find_field_end(text);
    return rz_max(separators - !first, 0);
}

/* An entirely empty column is ignored. Any other empty cell would shift the values of a row. The
 * parser reports a row of the wrong length. */
static ritz_status validate_empty_cells(const rz_input *input, rz_cursor text)
{
    size_t bytes = text.end - text.at;
    if ((!memchr(text.at, ',', bytes) && !memchr(text.at, ';', bytes)) || !rz_find_row(&text))
        return RITZ_OK;
    int64_t columns = rz_count_fields(text);
    int64_t *empty_counts = rz_arena_allocate_host(input->arena, columns, sizeof *empty_counts);
    if (!empty_counts)
        return input->arena->ctx->status;
    for (int64_t j = 0; j < columns; j++)
        empty_counts[j] = skip_field(&text, j == 0);
    rz_skip_line(&text);
    for (int64_t row = 1; rz_find_row_and_poll(input, &text, row); row++, rz_skip_line(&text)) {
        rz_cursor line = text;
        int64_t j = 0;
        while (j < columns && skip_field(&line, j == 0) == empty_counts[j])
            j++;
        if (j < columns && rz_count_fields(text) == columns)
            return rz_input_reject(input, text.at,
                                   "this line and the first have empty cells in different columns");
    }
    rz_arena_free(input->arena, empty_counts);
    return input->arena->ctx->status;
}

/* A spreadsheet's error value is # and a word in capitals, in any language. */
static bool is_capitalized_hash_word(rz_cursor text)
{
    const char *end = rz_find_field_end(&text);
    if (*text.at != '#' || end - text.at < 3 || (unsigned char)text.at[1] < 'A')
        return false;
    for (const char *at = text.at + 1; at < end; at++)
        if ((*at >= 'a' && *at <= 'z') || *at == '=' || *at == ':')
            return false;
    return true;
}

/* Spaces and then a word. After a comma or a tab, the word would be another cell. */
static bool is_followed_by_word(rz_cursor text)
{
    double value;
    text.at = rz_find_field_end(&text);
    while (text.at < text.end && *text.at == ' ')
        text.at++;
    return rz_get_char_class(&text, text.at) == RZ_CHAR_FIELD &&
           rz_parse_number(text.at, rz_find_field_end(&text), &value) == RZ_NOT_A_NUMBER;
}

/* The cells of a line, if nothing in it were a comment. */
static int64_t count_fields_with_comments(rz_cursor line)
{
    int64_t cells = 0;
    for (; rz_find_field(&line) || rz_get_char_class(&line, line.at) == RZ_CHAR_COMMENT; cells++)
        line.at = rz_find_field_end(&line);
    return cells;
}

/* An error value would be parsed as a comment, and hide the rest of its row. #N/A and #REF! are
 * errors anywhere; an unpunctuated one such as #NV only where a cell is expected. */
static ritz_status reject_error_values(const rz_input *input, rz_cursor text, rz_cursor rows,
                                       int64_t column_count)
{
    if (!memchr(text.at, '#', text.end - text.at))
        return RITZ_OK;
    bool has_all_rows = input->options.rows && rz_count_rows(rows) == input->options.rows;
    rz_find_row(&rows);
    for (int64_t count = 0; text.at < text.end && !rz_poll_periodically(input, count);
         count++, rz_skip_line(&text)) {
        const rz_cursor line = text;
        while (rz_find_field(&text))
            text.at = rz_find_field_end(&text);
        if (rz_get_char_class(&text, text.at) != RZ_CHAR_COMMENT || !is_capitalized_hash_word(text))
            continue;
        const char *end = rz_find_field_end(&text);
        bool is_prose = is_followed_by_word(text),
             fits_row = count_fields_with_comments(line) == column_count;
        bool follows_delimiter = text.at > line.at && (text.at[-1] == ',' || text.at[-1] == ';');
        bool is_cell = follows_delimiter || (!has_all_rows && (fits_row || text.at > line.at));
        bool has_slash = end - text.at <= 6 && memchr(text.at, '/', end - text.at);
        if (has_slash ||
            (end[-1] == '!' || end[-1] == '?' ? fits_row || !is_prose
                                              : text.at >= rows.at && is_cell && !is_prose))
            return rz_input_reject(input, text.at,
                                   "\"%s\" is a spreadsheet's error, not a number; if it starts a "
                                   "comment, put a blank after the #",
                                   rz_quote_field(text).text);
    }
    return input->arena->ctx->status;
}

ritz_status rz_prepare_table(rz_input *input, rz_text_layout *layout, rz_coo *coo)
{
    ritz_context *ctx = input->arena->ctx;
    rz_cursor *text = &layout->body;
    const rz_cursor top = *text;
    if (!rz_find_data(text))
        return rz_input_reject(input, text->at, "the file is empty");
    if (input->options.form != RITZ_FORM_DENSE)
        return rz_input_reject(
            input, text->at,
            "a matrix must start with a banner, such as "
            "\"%%%%MatrixMarket matrix coordinate real general\"%s",
            input->options.square ? "; if this is a vector, are the files swapped?" : "");
    rz_input_fetch_range(input, input->begin,
                         (int64_t)input->size); /* every rank analyzes all rows */
    for (const char *separator = ";\"[]"; *separator; separator++)
        layout->char_classes[(int)*separator] = RZ_CHAR_BLANK;
    layout->char_classes[0xa0] = RZ_CHAR_FIELD; /* a no-break space may be a thousands separator */
    rz_table table = rz_find_table_structure(input, top);
    rz_comma_role comma_role = rz_detect_comma_role(input, &table);
    if (ctx->status || rz_remove_index_columns(input, &table) ||
        rz_normalize_numbers(input, &table, comma_role))
        return ctx->status;
    layout->char_classes[','] = RZ_CHAR_BLANK;
    *text = table.rows;
    layout->numbers = rz_find_data(text) ? rz_count_fields(*text) : 0;
    if (reject_error_values(input, top, table.rows, layout->numbers) ||
        validate_empty_cells(input, table.rows))
        return ctx->status;
    if (!layout->numbers)
        return rz_input_reject(input, text->at, "the file contains no numbers");
    input->size_line = text->at;
    layout->headerless = true;
    *coo = (rz_coo){.cols = layout->numbers, .component_count = 1, .row_major = true};
    return RITZ_OK;
}
