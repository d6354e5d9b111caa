#include "escape.h"

#include <stdbool.h>
#include <string.h>

/* The bytes of the character at `text`; 0 if it is malformed, or one that XML forbids. */
static int character_length(const unsigned char *text)
{
    static const unsigned least[] = {0, ' ', 0x80, 0x800, 0x10000};
    int length = *text < 0x80 ? 1 : *text < 0xc0 ? 0 : *text < 0xe0 ? 2 : *text < 0xf0 ? 3 : 4;
    unsigned code = length == 1 ? *text : *text & (0xffU >> length);
    for (int k = 1; k < length; k++) {
        if ((text[k] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[k] & 0x3f);
    }
    bool reserved = (code >= 0xd800 && code < 0xe000) || code == 0xfffe || code == 0xffff;
    return code < least[length] || code > 0x10ffff || reserved ? 0 : length;
}

static void put_escaped(FILE *stream, const char *text, const char *special, const char *escape)
{
    while (*text) {
        int length = character_length((const unsigned char *)text);
        if (strchr(special, *text))
            fprintf(stream, escape, *text);
        else if (length)
            fwrite(text, 1, length, stream);
        else
            fputs("\ufffd", stream);
        text += length ? length : 1;
    }
}

void put_json_text(FILE *stream, const char *text)
{
    put_escaped(stream, text, "\"\\\t\n\r", "\\u%04x");
}

void put_xml_text(FILE *stream, const char *text)
{
    put_escaped(stream, text, "<>&\"'\t\n\r", "&#%d;");
}
