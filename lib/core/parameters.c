#include "core/parameters.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char BLANKS[] = " \t\r\n", SEPARATORS[] = " \t\r\n,", KEY_ENDS[] = " \t\r\n,=";

typedef struct rz_assignment {
    const rz_parameter *parameter;
    double value;
} rz_assignment;

typedef struct {
    const char *start;
    int length;
} token;

const rz_parameter rz_no_parameters[] = {{0}};

static token read_token(const char **cursor, const char *delimiters)
{
    token result = {*cursor, (int)strcspn(*cursor, delimiters)};
    *cursor += result.length;
    return result;
}

static bool token_equals(token word, const char *text)
{
    return strncmp(word.start, text, word.length) == 0 && !text[word.length];
}

static const rz_parameter *find_parameter(rz_parameter_tables *get_table, token key)
{
    const rz_parameter *parameter;
    for (int index = 0; (parameter = get_table(index)); index++)
        for (; parameter->key; parameter++)
            if (token_equals(key, parameter->key))
                return parameter;
    return NULL;
}

/* Returns NaN for a value that the parameter does not accept. Numbers ignore the program's locale.
 */
static double parse_value(const rz_parameter *parameter, token word)
{
    if (!word.length)
        return NAN;
    if (parameter->get_choice_name) {
        for (int index = 0; parameter->get_choice_name(index); index++)
            if (token_equals(word, parameter->get_choice_name(index)))
                return index;
        return NAN;
    }
    char *end;
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", NULL);
    double value = strtod_l(word.start, &end, c_locale);
    freelocale(c_locale);
    bool is_valid = end == word.start + word.length && value >= parameter->min &&
                    value <= parameter->max && (!parameter->is_integer || value == floor(value));
    return is_valid ? value : NAN;
}

void rz_format_parameter_range(const rz_parameter *parameter, char *text, size_t size)
{
    if (!parameter->get_choice_name) {
        snprintf(text, size, "%s from %.10g to %.10g",
                 parameter->is_integer ? "an integer" : "a number", parameter->min, parameter->max);
        return;
    }
    const char *name, *separator = "one of ";
    size_t length = 0;
    for (int index = 0; (name = parameter->get_choice_name(index)) && length < size; index++)
        if (*name) {
            length += snprintf(text + length, size - length, "%s%s", separator, name);
            separator = ", ";
        }
}

static rz_assignment read_assignment(ritz_context *ctx, const char **cursor,
                                     rz_parameter_tables *get_table)
{
    token key = read_token(cursor, KEY_ENDS), word = {*cursor, 0};
    const rz_parameter *parameter = find_parameter(get_table, key);
    if (!parameter) {
        rz_set_error(ctx, RITZ_BAD_INPUT, "parameters: unknown key \"%.*s\"", key.length,
                     key.start);
        return (rz_assignment){0};
    }
    *cursor += strspn(*cursor, BLANKS);
    if (**cursor == '=') {
        *cursor += 1 + strspn(*cursor + 1, BLANKS);
        word = read_token(cursor, SEPARATORS);
    }
    double value = parse_value(parameter, word);
    if (isnan(value)) {
        char range[160];
        rz_format_parameter_range(parameter, range, sizeof range);
        rz_set_error(ctx, RITZ_BAD_INPUT, "parameters: %s = \"%.*s\" is not %s", parameter->key,
                     word.length, word.start, range);
    }
    return (rz_assignment){parameter, value};
}

rz_parameters rz_parse_parameters(rz_arena *arena, const char *text, rz_parameter_tables *get_table)
{
    rz_parameters result = {0};
    if (!text)
        return result;
    int capacity = 1;
    for (const char *c = text; *c; c++)
        capacity += *c == '=';
    result.assignments = rz_arena_allocate_host(arena, capacity, sizeof *result.assignments);
    while (!arena->ctx->status && *(text += strspn(text, SEPARATORS)))
        result.assignments[result.count++] = read_assignment(arena->ctx, &text, get_table);
    return arena->ctx->status ? (rz_parameters){0} : result;
}

void rz_load_parameters(rz_parameters parameters, const rz_parameter *table, void *settings)
{
    for (const rz_parameter *parameter = table; parameter->key; parameter++) {
        double value = parameter->default_value;
        for (int k = 0; k < parameters.count; k++)
            if (parameters.assignments[k].parameter == parameter)
                value = parameters.assignments[k].value;
        void *member = (char *)settings + parameter->offset;
        if (parameter->is_integer)
            *(int *)member = (int)value;
        else
            *(double *)member = value;
    }
}

double rz_hash_parameters(rz_parameters parameters)
{
    uint64_t hash = 0;
    for (int k = 0; k < parameters.count; k++) {
        uint64_t bits;
        memcpy(&bits, &parameters.assignments[k].value, sizeof bits);
        for (const char *c = parameters.assignments[k].parameter->key; *c; c++)
            hash = rz_hash(hash ^ (unsigned char)*c);
        hash = rz_hash(hash ^ bits);
    }
    return (double)(hash >> 12);
}
