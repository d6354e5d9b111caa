#include "mmio/octave.h"

#include <math.h>

/* Looks for "# key:" in the comments before the next data line, and moves to its value. */
static bool find_key(rz_cursor *text, const char *key)
{
    for (rz_cursor line = *text; line.at < line.end && !rz_find_field(&line); rz_skip_line(&line)) {
        if (rz_get_char_class(&line, line.at) != RZ_CHAR_COMMENT)
            continue;
        line.at++;
        if (rz_find_field(&line) && rz_consume_word(&line, key) && rz_find_field(&line)) {
            *text = line;
            return true;
        }
    }
    return false;
}

static bool find_variable_type(rz_cursor *text)
{
    if (!find_key(text, "name:"))
        return false;
    rz_skip_line(text);
    return find_key(text, "type:");
}

typedef struct {
    bool sparse, complex_values, supported;
} variable_type;

static bool consume_type_word(rz_cursor *text, const char *word)
{
    return rz_find_field(text) && rz_consume_word(text, word);
}

/* [global] [sparse] [float] [complex] [bool | int32 | ...] (matrix | scalar) */
static variable_type parse_type(rz_cursor text)
{
    static const char *const element_types[] = {"bool",  "int8",   "int16",  "int32", "int64",
                                                "uint8", "uint16", "uint32", "uint64"};
    consume_type_word(&text, "global");
    variable_type type = {.sparse = consume_type_word(&text, "sparse")};
    consume_type_word(&text, "float");
    type.complex_values = consume_type_word(&text, "complex");
    for (int k = 0; k < RZ_COUNT(element_types); k++)
        consume_type_word(&text, element_types[k]);
    type.supported = consume_type_word(&text, "matrix") || consume_type_word(&text, "scalar") ||
                     !rz_find_field(&text);
    return type;
}

/* A person may also write "# name:" and "# type:" above a table. */
bool rz_is_octave_text(rz_cursor text)
{
    rz_cursor creator = text;
    if (!find_variable_type(&text))
        return false;
    if (memmem(creator.at, text.at - creator.at, "Created by Octave", 17))
        return true;
    rz_skip_line(&text);
    return find_key(&text, "rows:") || find_key(&text, "ndims:") || find_key(&text, "base,");
}

static int64_t read_size(const rz_input *input, rz_cursor *text)
{
    double value = -1;
    if (rz_find_field(text) && !rz_expect_number(input, text, &value) && value >= 0 &&
        value <= 0x1p53 && value == floor(value))
        return (int64_t)value;
    rz_input_reject(input, text->at, "a size in the Octave header is not a non-negative integer");
    return 0;
}

static int64_t read_size_key(const rz_input *input, rz_cursor header, const char *key)
{
    if (find_key(&header, key))
        return read_size(input, &header);
    rz_input_reject(input, header.at, "the Octave header has no \"# %s\" line", key);
    return 0;
}

/* "# ndims: 2", a line with the dimensions, then one value on each line, in column-major order. */
static void read_dimensions(const rz_input *input, rz_cursor *text, rz_coo *coo)
{
    if (read_size(input, text) != 2)
        rz_input_reject(input, text->at, "the Octave array has more than 2 dimensions: reshape it");
    rz_skip_line(text);
    coo->rows = read_size(input, text);
    coo->cols = read_size(input, text);
    rz_skip_line(text);
    if (coo->rows > INT32_MAX || coo->cols > INT32_MAX)
        rz_input_validate_size(input, coo);
    else
        coo->count = coo->rows * coo->cols;
}

static ritz_status validate_single_variable(const rz_input *input, rz_cursor text)
{
    const char *name = memmem(text.at, text.end - text.at, "# name:", 7);
    if (name)
        rz_input_reject(input, name, "the Octave file has several variables: save only one");
    return input->arena->ctx->status;
}

ritz_status rz_read_octave_header(rz_input *input, rz_text_layout *layout, rz_coo *coo)
{
    rz_cursor *text = &layout->body;
    rz_input_fetch_range(input, input->begin, (int64_t)input->size);
    find_variable_type(text);
    variable_type type = parse_type(*text);
    if (!type.supported)
        return rz_input_reject(input, text->at,
                               "the Octave type \"%s\" is not supported: save full(x) or sparse(x)",
                               rz_quote_field(*text).text);
    if (validate_single_variable(input, *text))
        return input->arena->ctx->status;
    input->size_line = text->at;
    rz_skip_line(text);
    for (const char *punctuation = "(,)"; type.complex_values && *punctuation; punctuation++)
        layout->char_classes[(int)*punctuation] = RZ_CHAR_BLANK;
    *coo = (rz_coo){.component_count = type.complex_values ? 2 : 1, .has_indices = type.sparse};
    layout->numbers = coo->component_count;
    if (type.sparse) {
        layout->indices = 2;
        coo->count = read_size_key(input, *text, "nnz:");
        coo->rows = read_size_key(input, *text, "rows:");
        coo->cols = read_size_key(input, *text, "columns:");
    } else if (find_key(text, "ndims:")) {
        read_dimensions(input, text, coo);
    } else {
        coo->cols = find_key(text, "columns:") ? read_size(input, text) : 1;
        coo->row_major = layout->headerless = true;
        layout->numbers *= coo->cols;
    }
    return input->arena->ctx->status;
}
