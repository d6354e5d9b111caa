#include "mmio/table_commas.h"

#include <regex.h>

enum { MAX_SAMPLED_FIELDS = 1000, MAX_FIELD_BYTES = 400 };

enum { DECIMAL, THOUSANDS, ZERO_PADDED, PATTERN_COUNT };

static const char *const patterns[PATTERN_COUNT] = {
    [DECIMAL] = "^[-+]?([0-9]*,[0-9]+([dDeE][-+]?[0-9]+)?|[0-9]{1,3}(\\.[0-9]{3})+,[0-9]+),?$",
    [THOUSANDS] = "^[-+]?[1-9][0-9]{0,2}(,[0-9]{2,3})*,[0-9]{3}(\\.[0-9]*)?,?$",
    /* No program writes the integers 05 or -0. */
    [ZERO_PADDED] = "^-0,|,0[0-9]"};

/* About the fields that have a comma inside. */
typedef struct {
    rz_cursor first; /* `at` is NULL if there is none, or if one cannot be a single number */
    bool all_match[ZERO_PADDED], quoted, any_zero_padded;
} comma_evidence;

static comma_evidence match_fields(const rz_table *table, const regex_t compiled[PATTERN_COUNT],
                                   bool quoted)
{
    comma_evidence evidence = {.all_match = {true, true}, .quoted = quoted};
    rz_cursor text = table->rows;
    for (int count = 0; count < MAX_SAMPLED_FIELDS && rz_find_data(&text);
         text.at = rz_find_field_end(&text)) {
        char field[MAX_FIELD_BYTES];
        int length = (int)rz_min(rz_find_field_end(&text) - text.at, sizeof field - 1);
        if (length < 3 || !memchr(text.at + 1, ',', length - 2))
            continue;
        if (table->delimiter != ',' && *text.at >= 'A') /* part of a row label */
            continue;
        if (quoted && (text.at == table->rows.at || text.at[-1] != '"' || *text.at == ','))
            continue;
        snprintf(field, sizeof field, "%.*s", length, text.at);
        bool matches[PATTERN_COUNT];
        for (int p = 0; p < PATTERN_COUNT; p++)
            matches[p] = regexec(&compiled[p], field, 0, NULL, 0) == 0;
        if (!matches[DECIMAL] && !matches[THOUSANDS])
            return (comma_evidence){0};
        evidence.all_match[DECIMAL] &= matches[DECIMAL];
        evidence.all_match[THOUSANDS] &= matches[THOUSANDS];
        evidence.any_zero_padded |= matches[ZERO_PADDED];
        evidence.first = count++ ? evidence.first : text;
    }
    return evidence;
}

static comma_evidence collect_evidence(const rz_input *input, const rz_table *table)
{
    regex_t compiled[PATTERN_COUNT];
    int count = 0;
    while (count < PATTERN_COUNT &&
           !regcomp(&compiled[count], patterns[count], REG_EXTENDED | REG_NOSUB))
        count++;
    comma_evidence evidence = {0};
    if (count < PATTERN_COUNT)
        rz_set_error(input->arena->ctx, RITZ_OUT_OF_MEMORY, "out of host memory");
    else if (table->delimiter != ';' && table->delimiter != '\t' &&
             memchr(table->rows.at, '"', table->rows.end - table->rows.at))
        evidence = match_fields(table, compiled, true); /* CSV quotes a number that has a comma */
    if (count == PATTERN_COUNT && !evidence.first.at)
        evidence = match_fields(table, compiled, false);
    while (count--)
        regfree(&compiled[count]);
    return evidence;
}

/* "a,b" names two columns, but "Load, kN" may name one. */
static bool header_has_comma_delimiters(const rz_table *table)
{
    rz_cursor header = table->header;
    rz_cell name;
    return header.at && rz_count_cells(header, ',') == table->column_count &&
           rz_read_cell(&header, ',', &name) && header.at < header.end && *header.at != ' ';
}

/* Locales that delimit with semicolons write 1643 as 1.643. Exactly three digits after every point,
 * beside integers below 1000, are unlikely in decimal fractions. */
static ritz_status validate_points(const rz_input *input, const rz_table *table)
{
    enum { MIN_GROUPED_COUNT = 3 };
    rz_cursor text = table->rows, first = text;
    int grouped_count = 0, integer_count = 0;
    for (; grouped_count + integer_count < MAX_SAMPLED_FIELDS && rz_find_data(&text);
         text.at = rz_find_field_end(&text)) {
        const char *begin = text.at + (*text.at == '-'), *end = rz_find_field_end(&text);
        const char *point = memchr(begin, '.', end - begin);
        int64_t value;
        if (!point) {
            integer_count++;
            continue;
        }
        if (point - begin > 3 || *begin == '0' || end - point != 4 ||
            !rz_parse_integer_cell((rz_cell){point + 1, end}, &value))
            return RITZ_OK;
        first = grouped_count++ ? first : text;
    }
    if (grouped_count < MIN_GROUPED_COUNT || !integer_count)
        return RITZ_OK;
    return rz_input_reject(
        input, first.at,
        "the point in \"%s\" may be a decimal point or a thousands separator: save "
        "the table without thousands separators, or with commas as delimiters",
        rz_quote_field(first).text);
}

rz_comma_role rz_detect_comma_role(const rz_input *input, rz_table *table)
{
    size_t bytes = table->rows.end - table->rows.at;
    if (!memchr(table->rows.at, ',', bytes))
        return RZ_COMMA_DELIMITER;
    comma_evidence evidence = collect_evidence(input, table);
    if (!evidence.first.at)
        return RZ_COMMA_DELIMITER;
    bool inside_cells = evidence.quoted || table->delimiter == ';' || table->delimiter == '\t';
    if (!inside_cells && table->delimiter == ',' && header_has_comma_delimiters(table)) {
        if (!evidence.any_zero_padded)
            return RZ_COMMA_DELIMITER;
    } else if (evidence.all_match[DECIMAL] != evidence.all_match[THOUSANDS] &&
               !memchr(table->rows.at, '[', bytes)) { /* [1,2;3,4] is MATLAB's notation */
        rz_comma_role role = evidence.all_match[DECIMAL] ? RZ_COMMA_DECIMAL : RZ_COMMA_THOUSANDS;
        if (inside_cells)
            return role;
        if (evidence.any_zero_padded && role == RZ_COMMA_DECIMAL) {
            table->delimiter = ' ';
            table->column_count = rz_count_cells(evidence.first, ' ');
            if (table->column_count == 1) {
                table->delimiter = ';';
                return role;
            }
        }
    }
    rz_input_reject(
        input, evidence.first.at,
        "the comma in \"%s\" may be a decimal comma, a thousands separator or a delimiter: "
        "write numbers with a decimal point, or add a header line that names each column",
        rz_quote_field(evidence.first).text);
    return RZ_COMMA_DELIMITER;
}

/* Right-aligns the number. Returns false if a thousands separator is misplaced. */
static bool normalize_number(char *begin, char *end, rz_comma_role role)
{
    char separator = role == RZ_COMMA_DECIMAL ? '.' : ',', *output = end;
    int digit_count = 0;
    for (char *at = end; at-- > begin;) {
        char c = *at;
        if (c != separator && c != ' ')
            *--output = (char)(c == ',' ? '.' : c);
        else if (digit_count != 3 && (digit_count != 2 || c != ',')) /* India: 1,00,000 */
            return false;
        digit_count = c >= '0' && c <= '9' ? digit_count + 1 : 0;
    }
    memset(begin, ' ', output - begin);
    return true;
}

ritz_status rz_normalize_numbers(rz_input *input, const rz_table *table, rz_comma_role role)
{
    if (role == RZ_COMMA_DELIMITER)
        return table->delimiter == ';' ? validate_points(input, table) : RITZ_OK;
    if (rz_input_make_writable(input))
        return input->arena->ctx->status;
    rz_cursor line = table->rows;
    for (int64_t row = 0; rz_find_row_and_poll(input, &line, row); row++, rz_skip_line(&line))
        for (rz_cell cell; rz_read_cell(&line, table->delimiter, &cell);)
            if (rz_classify_cell(cell) == RZ_CELL_NUMBER &&
                !normalize_number(rz_input_get_writable(input, cell.begin),
                                  rz_input_get_writable(input, cell.end), role))
                return rz_input_reject(
                    input, cell.begin,
                    "the table mixes decimal commas and decimal points, or has a "
                    "misplaced thousands separator: use decimal points throughout");
    return input->arena->ctx->status;
}
