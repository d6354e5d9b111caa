/* A cursor over the lines and fields of a text. */
#ifndef RZ_MMIO_TEXT_H
#define RZ_MMIO_TEXT_H

#include "mmio/input.h"
#include "mmio/numbers.h"

#include <string.h>

typedef enum { RZ_CHAR_FIELD, RZ_CHAR_BLANK, RZ_CHAR_COMMENT, RZ_CHAR_NEWLINE } rz_char_class;

typedef struct {
    const char *at, *end;
    const unsigned char *char_classes; /* the rz_char_class of each byte */
    char newline;
} rz_cursor;

/* A cursor at the start of an input, past any byte-order mark. Sets the input's newline. */
rz_cursor rz_create_cursor(rz_input *input, unsigned char char_classes[256]);

static inline rz_char_class rz_get_char_class(const rz_cursor *text, const char *at)
{
    return at < text->end ? (rz_char_class)text->char_classes[(unsigned char)*at] : RZ_CHAR_NEWLINE;
}

/* Skips blanks. Returns whether the line has another field. */
static inline bool rz_find_field(rz_cursor *text)
{
    while (rz_get_char_class(text, text->at) == RZ_CHAR_BLANK)
        text->at++;
    return rz_get_char_class(text, text->at) == RZ_CHAR_FIELD;
}

/* A comment does not start within a field: "5%" is not 5, nor Windows's "1.#INF" 1. */
static inline bool rz_is_field_end(const rz_cursor *text, const char *at)
{
    rz_char_class category = rz_get_char_class(text, at);
    return category == RZ_CHAR_BLANK || category == RZ_CHAR_NEWLINE;
}

static inline const char *rz_find_field_end(const rz_cursor *text)
{
    const char *end = text->at;
    while (!rz_is_field_end(text, end))
        end++;
    return end;
}

static inline void rz_skip_line(rz_cursor *text)
{
    const char *end = text->at;
    if (end == text->end || *end != text->newline)
        end = memchr(end, text->newline, text->end - end);
    text->at = end ? end + 1 : text->end;
}

/* Goes to the next field, over blank lines and comments. False at the end of the text. */
static inline bool rz_find_data(rz_cursor *text)
{
    while (!rz_find_field(text) && text->at < text->end)
        rz_skip_line(text);
    return text->at < text->end;
}

/* Independent of the locale, unlike tolower(). */
static inline char rz_to_lowercase(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* Moves past the field if it equals this lowercase word, ignoring case. */
bool rz_consume_word(rz_cursor *text, const char *word);

/* Counts the remaining fields of the line. */
int64_t rz_count_fields(rz_cursor text);

/* The field at the cursor, shortened and made safe to print. */
typedef struct {
    char text[44];
} rz_excerpt;

rz_excerpt rz_quote_field(rz_cursor text);

/* Parses the field at the cursor and moves past it, or rejects it with the reason. */
ritz_status rz_expect_number(const rz_input *input, rz_cursor *text, double *value);

/* The start of the data line with this number, counted from 0 at the cursor. */
const char *rz_find_entry(rz_cursor text, int64_t entry);

#endif
