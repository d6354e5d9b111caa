#include "mmio/matrix_market.h"

#include <inttypes.h>
#include <math.h>

enum { MATRIX, VECTOR };
enum { ARRAY, COORDINATE };

typedef struct {
    const char *word;
    int value;
} keyword;

static const keyword objects[] = {{"matrix", MATRIX}, {"vector", VECTOR}, {NULL}};
static const keyword formats[] = {{"coordinate", COORDINATE}, {"array", ARRAY}, {NULL}};
static const keyword fields[] =
    {/* with the component count */
     {"real", 1},    {"double", 1},  {"float", 1}, {"integer", 1}, {"unsigned-integer", 1},
     {"complex", 2}, {"pattern", 0}, {NULL}};
static const keyword symmetries[] = {{"general", RZ_COO_GENERAL},
                                     {"symmetric", RZ_COO_SYMMETRIC},
                                     {"hermitian", RZ_COO_HERMITIAN},
                                     {"skew-symmetric", RZ_COO_SKEW},
                                     {NULL}};

static int expect_keyword(const rz_input *input, rz_cursor *text, const keyword *choices,
                          const char *expected)
{
    if (!rz_find_field(text))
        rz_input_reject(input, text->at, "the banner ends where it should say %s", expected);
    for (; choices->word; choices++)
        if (rz_consume_word(text, choices->word))
            return choices->value;
    rz_input_reject(input, text->at, "the banner says \"%s\" where it should say %s",
                    rz_quote_field(*text).text, expected);
    return 0;
}

bool rz_find_banner(const rz_input *input, rz_cursor *text)
{
    rz_cursor line = *text, misspelled = {NULL};
    for (; line.at < line.end; rz_skip_line(&line)) {
        bool data = rz_find_field(&line);
        rz_cursor start = line;
        while (line.at < line.end && *line.at == '%')
            line.at++;
        bool marked = line.at - start.at == 2;
        if (rz_find_field(&line) && rz_consume_word(&line, "matrixmarket") &&
            (marked || rz_count_fields(line) == 4)) {
            *text = line;
            return true;
        }
        if (data)
            break;
        if (marked && !misspelled.at && rz_count_fields(line) == 5)
            misspelled = line;
    }
    if (misspelled.at)
        rz_input_reject(input, misspelled.at,
                        "the banner says \"%s\" where it should say MatrixMarket",
                        rz_quote_field(misspelled).text);
    return false;
}

/* Reads up to three sizes. Returns the field count of the line, or 0 after an error. */
static int64_t read_sizes(const rz_input *input, rz_cursor *text, int64_t size[3])
{
    int64_t count = rz_count_fields(*text);
    for (int s = 0; s < 3 && rz_find_field(text); s++) {
        rz_cursor field = *text;
        double value;
        if (rz_expect_number(input, text, &value))
            return 0;
        if (value < 0 || value != floor(value) || value > 0x1p53) {
            rz_input_reject(input, field.at, "\"%s\" in the size line is %s",
                            rz_quote_field(field).text,
                            value > 0x1p53 ? "too large" : "not a non-negative integer");
            return 0;
        }
        size[s] = (int64_t)value;
    }
    return count;
}

static ritz_status read_size_line(rz_input *input, bool vector, rz_text_layout *layout, rz_coo *coo)
{
    rz_cursor *text = &layout->body;
    if (!rz_find_data(text))
        return rz_input_reject(input, text->at, "the file ends before its size line");
    const char *at = input->size_line = text->at;
    int64_t size[3] = {0}, extents = read_sizes(input, text, size) - coo->has_indices;
    if (extents != 2 && (extents != 1 || !vector))
        return rz_input_reject(input, at, "this should be the size line: %s%s",
                               vector ? "length" : "rows, columns",
                               coo->has_indices ? ", entries" : "");
    rz_skip_line(text);
    layout->indices = coo->has_indices ? (int)extents : 0;
    int64_t n = coo->rows = size[0];
    coo->cols = extents == 2 ? size[1] : 1;
    if (coo->symmetry && n != coo->cols)
        return rz_input_reject(
            input, at, "the banner declares a symmetry, but %" PRId64 "x%" PRId64 " is not square",
            n, coo->cols);
    if (n > INT32_MAX || coo->cols > INT32_MAX)
        return rz_input_validate_size(input, coo);
    if (coo->has_indices)
        coo->count = size[extents];
    else if (coo->symmetry)
        coo->count = n * (coo->symmetry == RZ_COO_SKEW ? n - 1 : n + 1) / 2;
    else
        coo->count = n * coo->cols;
    return RITZ_OK;
}

ritz_status rz_read_matrix_market_header(rz_input *input, rz_text_layout *layout, rz_coo *coo)
{
    rz_cursor *text = &layout->body;
    bool vector = expect_keyword(input, text, objects, "matrix or vector") == VECTOR;
    coo->has_indices = expect_keyword(input, text, formats, "coordinate or array") == COORDINATE;
    layout->numbers = expect_keyword(input, text, fields, "real, integer, complex or pattern");
    coo->component_count = layout->numbers == 2 ? 2 : 1;
    if (rz_find_field(text) || (coo->has_indices && !vector))
        coo->symmetry = expect_keyword(input, text, symmetries,
                                       "general, symmetric, hermitian or skew-symmetric");
    if (rz_find_field(text))
        rz_input_reject(input, text->at, "the banner has an extra word: \"%s\"",
                        rz_quote_field(*text).text);
    if (!layout->numbers && !coo->has_indices)
        rz_input_reject(input, text->at, "an array cannot be a pattern");
    ritz_status status = input->arena->ctx->status;
    return status ? status : read_size_line(input, vector, layout, coo);
}
