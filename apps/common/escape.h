/* Text from users stays text. What is not printable UTF-8 becomes U+FFFD. */
#ifndef ESCAPE_H
#define ESCAPE_H

#include <stdio.h>

/* For the inside of a JSON string, and for XML. */
void put_json_text(FILE *stream, const char *text);
void put_xml_text(FILE *stream, const char *text);

#endif
