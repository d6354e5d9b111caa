#include "svg.h"

#include "escape.h"
#include "output.h"

#include <string.h>

enum { LONGEST_TITLE = 52 };

FILE *svg_open(const char *path, int width, int height, const char *title, const char *subtitle)
{
    FILE *svg = output_open(path);
    fprintf(svg,
            "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
            "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"12\" fill=\"#555\">\n"
            "<rect width=\"%d\" height=\"%d\" fill=\"#fff\"/>\n"
            "<text x=\"%d\" y=\"30\" font-size=\"16\" fill=\"#111\">",
            width, height, width, height, width, height, SVG_LEFT);
    if (strlen(title) > LONGEST_TITLE) {
        title += strlen(title) - LONGEST_TITLE;
        while ((*title & 0xc0) == 0x80) /* not within a character */
            title++;
        fputs("...", svg);
    }
    put_xml_text(svg, title);
    fputs("</text>\n", svg);
    svg_write_label(svg, SVG_LEFT, 50, "start", subtitle);
    return svg;
}

void svg_close(FILE *svg)
{
    fputs("</svg>\n", svg);
    output_close();
}

void svg_write_label(FILE *svg, double x, double y, const char *anchor, const char *text)
{
    fprintf(svg, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y, anchor);
    put_xml_text(svg, text);
    fputs("</text>\n", svg);
}
