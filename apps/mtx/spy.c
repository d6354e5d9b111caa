/* The matrix is cut into square cells, at most 160 a side, which are shaded by how full they are.
 */
#include "apps/common/inputs.h"
#include "apps/common/svg.h"
#include "commands.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_CELLS = 160, PIXELS = 480, MARGIN = 32, SHADES = 4 };

typedef struct {
    int64_t side, down, across; /* a cell's side in elements; the counts of cells */
    int64_t *nonzeros, max_nonzeros;
} cells;

static cells count_cells(const ritz_csr *A)
{
    int64_t side = ((A->rows > A->cols ? A->rows : A->cols) - 1) / MAX_CELLS + 1;
    cells c = {side, (A->rows - 1) / side + 1, (A->cols - 1) / side + 1};
    c.nonzeros = allocate_zeroed(c.down * c.across, sizeof *c.nonzeros);
#pragma omp parallel for schedule(dynamic)
    for (int64_t y = 0; y < c.down; y++) {
        int64_t end = get_row_offset(A, (y + 1) * side < A->rows ? (y + 1) * side : A->rows);
        for (int64_t k = get_row_offset(A, y * side); k < end; k++)
            c.nonzeros[y * c.across + get_column_index(A, k) / side]++;
    }
    for (int64_t k = 0; k < c.down * c.across; k++)
        c.max_nonzeros = c.nonzeros[k] > c.max_nonzeros ? c.nonzeros[k] : c.max_nonzeros;
    return c;
}

/* 0 if empty, else from 1 to SHADES by the logarithm of the count. */
static int shade_of(const cells *c, int64_t x, int64_t y)
{
    double nonzeros = (double)c->nonzeros[y * c->across + x];
    return nonzeros > 0 ? (int)ceil(SHADES * (log1p(nonzeros) / log1p((double)c->max_nonzeros)))
                        : 0;
}

/* One path for the shade, with a stroke for each run of its cells. */
static void draw_shade(FILE *svg, const cells *c, int shade)
{
    static const char *const colours[SHADES] = {"#b3cdea", "#76a3d6", "#3a75b8", "#12396b"};
    fprintf(svg, "<path fill=\"none\" stroke=\"%s\" d=\"M0 0", colours[shade - 1]);
    for (int64_t y = 0; y < c->down; y++) {
        int64_t pen = -1;
        for (int64_t x = 0; x < c->across; x++) {
            int64_t first = x;
            while (x < c->across && shade_of(c, x, y) == shade)
                x++;
            if (x == first)
                continue;
            if (pen < 0)
                fprintf(svg, "\nM%" PRId64 " %" PRId64 ".5", first, y);
            else
                fprintf(svg, "m%" PRId64 " 0", first - pen);
            fprintf(svg, "h%" PRId64, x - first);
            pen = x;
        }
    }
    fputs("\"/>\n", svg);
}

void save_spy(const ritz_csr *A, const char *title, const char *path)
{
    cells c = count_cells(A);
    double scale = PIXELS / fmax(1, (double)(c.down > c.across ? c.down : c.across));
    scale = floor(scale); /* whole pixels, so that no seams show */
    double width = scale * (double)c.across, height = scale * (double)c.down;
    char subtitle[256];
    int length =
        snprintf(subtitle, sizeof subtitle, "%s x %s, %s nonzeros", format_count(A->rows).text,
                 format_count(A->cols).text, format_count(get_row_offset(A, A->rows)).text);
    if (c.side > 1)
        snprintf(subtitle + length, sizeof subtitle - length, "; cells of %s x %s",
                 format_count(c.side).text, format_count(c.side).text);

    FILE *svg =
        svg_open(path, SVG_LEFT + PIXELS + MARGIN, SVG_TOP + (int)height + MARGIN, title, subtitle);
    fprintf(svg,
            "<rect x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\" fill=\"none\" stroke=\"#888\"/>\n"
            "<g transform=\"translate(%d %d) scale(%g)\">\n",
            SVG_LEFT - 0.5, SVG_TOP - 0.5, width + 1, height + 1, SVG_LEFT, SVG_TOP, scale);
    for (int shade = 1; shade <= SHADES; shade++)
        draw_shade(svg, &c, shade);
    fputs("</g>\n", svg);
    if (height > 24)
        svg_write_label(svg, SVG_LEFT - 6, SVG_TOP + 10, "end", "1");
    svg_write_label(svg, SVG_LEFT - 6, SVG_TOP + height, "end", format_count(A->rows).text);
    svg_write_label(svg, SVG_LEFT + width, SVG_TOP + height + 16, "end",
                    format_count(A->cols).text);
    svg_close(svg);
    free(c.nonzeros);
}
