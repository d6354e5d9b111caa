#include "mmio/text.h"

/* Lines end in LF or CR LF, or throughout in CR alone. */
static char find_newline(const char *at, const char *end)
{
    while (at < end && *at != '\n' && *at != '\r')
        at++;
    const char *first = at;
    while (at < end && *at == '\r')
        at++;
    return at > first && (at == end || *at != '\n') ? '\r' : '\n';
}

rz_cursor rz_create_cursor(rz_input *input, unsigned char char_classes[256])
{
    rz_cursor text = {input->begin, input->begin + input->size, char_classes};
    while (text.end - text.at >= 3 && memcmp(text.at, "\xef\xbb\xbf", 3) == 0)
        text.at += 3;
    text.newline = input->newline = find_newline(text.at, text.end);

    memset(char_classes, RZ_CHAR_FIELD, 256);
    for (const char *blank = " \t\r\n\f\v\x1a"; *blank; blank++) /* DOS ends a file with 0x1a */
        char_classes[(int)*blank] = RZ_CHAR_BLANK;
    char_classes[0xc2] = char_classes[0xa0] = RZ_CHAR_BLANK; /* a no-break space, from a web page */
    char_classes['%'] = char_classes['#'] = RZ_CHAR_COMMENT;
    char_classes[(int)text.newline] = RZ_CHAR_NEWLINE;
    return text;
}

bool rz_consume_word(rz_cursor *text, const char *word)
{
    const char *at = text->at;
    for (; *word && at < text->end; word++, at++)
        if (rz_to_lowercase(*at) != *word)
            return false;
    if (*word || !rz_is_field_end(text, at))
        return false;
    text->at = at;
    return true;
}

int64_t rz_count_fields(rz_cursor text)
{
    int64_t count = 0;
    for (; rz_find_field(&text); text.at = rz_find_field_end(&text))
        count++;
    return count;
}

rz_excerpt rz_quote_field(rz_cursor text)
{
    rz_excerpt quote = {""};
    const char *end = rz_find_field_end(&text);
    int length = 0, capacity = (int)sizeof quote.text - (int)sizeof "\\xff...";
    for (; text.at < end && length < capacity; text.at++) {
        unsigned char c = *text.at;
        length += snprintf(quote.text + length, 5, c > ' ' && c <= '~' ? "%c" : "\\x%02x", c);
    }
    if (text.at < end)
        memcpy(quote.text + length, "...", 4);
    return quote;
}

ritz_status rz_expect_number(const rz_input *input, rz_cursor *text, double *value)
{
    const char *end = rz_find_field_end(text), *reason = "is not a number";
    rz_number_status category = rz_parse_number(text->at, end, value);
    if (category == RZ_NUMBER) {
        text->at = end;
        return RITZ_OK;
    }
    if (category == RZ_NOT_FINITE)
        reason = "is not a finite number: NaN and infinity are rejected";
    else if (category == RZ_TOO_LARGE)
        reason = "is too large for a double";
    else if (memchr(text->at, ',', end - text->at))
        reason = "has a comma: write decimals with a point, and put blanks between numbers";
    return rz_input_reject(input, text->at, "\"%s\" %s", rz_quote_field(*text).text, reason);
}

const char *rz_find_entry(rz_cursor text, int64_t entry)
{
    while (rz_find_data(&text) && entry-- > 0)
        rz_skip_line(&text);
    return text.at;
}
