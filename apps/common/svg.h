/* The frame that all pictures share. */
#ifndef SVG_H
#define SVG_H

#include <stdio.h>

enum { SVG_LEFT = 72, SVG_TOP = 68 }; /* where the drawing starts, under the titles */

#define SVG_INK "#1f5fa8"

/* Opens an output file and writes the titles. Of a long path, the title keeps the end. */
FILE *svg_open(const char *path, int width, int height, const char *title, const char *subtitle);
void svg_close(FILE *svg);

/* `anchor` is "start", "middle" or "end". */
void svg_write_label(FILE *svg, double x, double y, const char *anchor, const char *text);

#endif
