#include "plot.h"

#include "svg.h"

#include <math.h>

enum { WIDTH = 720, HEIGHT = 440, RIGHT = WIDTH - 96, BOTTOM = HEIGHT - 52 };
enum { MAX_TICKS = 8, MAX_SERIES = 8 };

static const char *const colours[MAX_SERIES] = {SVG_INK,   "#d9730d", "#2a8a57", "#c23b4b",
                                                "#7d56b5", "#8a6642", "#1a9aa8", "#777777"};

/* From low to high, with a tick at each multiple of step. A logarithmic axis holds exponents. */
typedef struct {
    double low, high, step;
} axis;

typedef struct {
    FILE *svg;
    plot_style style;
    axis x, y;
} chart;

static axis fit_axis(double low, double high, bool global)
{
    if (!(low <= high))
        low = high = 0;
    double size = fmax(fabs(low), fabs(high));
    if (high - low <= 1e-9 * size) {
        double margin = global || size == 0 ? 1 : size / 10;
        high += margin;
        low -= global ? 0 : margin;
    }
    double least = fmax(high / MAX_TICKS - low / MAX_TICKS, global ? 1 : 1e-300);
    double decade = pow(10, floor(log10(least))), ratio = least / decade;
    double step = decade * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
    return (axis){step * floor(low / step), step * ceil(high / step), step};
}

static double height_of(const chart *c, double value)
{
    return c->style.logarithmic ? log10(value) : value;
}

static void fit_axes(chart *c, const history *h)
{
    double last = 0, low = INFINITY, high = -INFINITY;
    for (int64_t k = 0; k < h->count; k++) {
        double height = height_of(c, h->points[k].value);
        last = fmax(last, (double)h->points[k].iteration);
        low = isfinite(height) ? fmin(low, height) : low;
        high = isfinite(height) ? fmax(high, height) : high;
    }
    if (c->style.tolerance > 0) {
        low = fmin(low, height_of(c, c->style.tolerance));
        high = fmax(high, height_of(c, c->style.tolerance));
    }
    c->x = fit_axis(0, last + c->style.dots, true);
    c->y = fit_axis(low, high, c->style.logarithmic);
}

/* Where a value lies along an axis that is drawn from one pixel to another. */
static double to_pixel(axis a, double value, double from, double to)
{
    return from + (to - from) * fmin(1, fmax(0, (value - a.low) / (a.high - a.low)));
}

static void draw_rule(const chart *c, double y, const char *look)
{
    fprintf(c->svg, "<path d=\"M%d %.1fH%d\" fill=\"none\" %s/>\n", SVG_LEFT, y, RIGHT, look);
}

static void draw_axes(const chart *c)
{
    char label[32];
    for (int tick = 0; tick <= MAX_TICKS + 2; tick++) {
        double x = c->x.low + tick * c->x.step,
               y = (round(c->y.low / c->y.step) + tick) * c->y.step;
        if (x <= c->x.high) {
            double at = to_pixel(c->x, x, SVG_LEFT, RIGHT);
            fprintf(c->svg, "<path d=\"M%.1f %dv5\" stroke=\"#888\"/>\n", at, BOTTOM);
            svg_write_label(c->svg, at, BOTTOM + 19, "middle", format_count((int64_t)x).text);
        }
        if (y < c->y.high + c->y.step / 2) {
            double at = to_pixel(c->y, y, BOTTOM, SVG_TOP);
            draw_rule(c, at, tick ? "stroke=\"#e4e4e4\"" : "stroke=\"#888\"");
            snprintf(label, sizeof label,
                     !c->style.logarithmic ? "%.11g"
                     : y == 0              ? "1"
                                           : "1e%.0f",
                     y);
            svg_write_label(c->svg, SVG_LEFT - 6, at + 4, "end", label);
        }
    }
    svg_write_label(c->svg, (SVG_LEFT + RIGHT) / 2.0, HEIGHT - 12, "middle", c->style.x_label);
    fprintf(c->svg, "<g transform=\"translate(16 %d) rotate(-90)\">", (SVG_TOP + BOTTOM) / 2);
    svg_write_label(c->svg, 0, 0, "middle", c->style.y_label);
    fputs("</g>\n", c->svg);
    if (c->style.tolerance > 0) {
        double at = to_pixel(c->y, height_of(c, c->style.tolerance), BOTTOM, SVG_TOP);
        draw_rule(c, at, "stroke=\"#555\" stroke-dasharray=\"5 4\"");
        svg_write_label(c->svg, SVG_LEFT + 6, at - 6, "start", "tolerance");
    }
}

/* Of the points that share a column of pixels, only the lowest and the highest are drawn. */
static void draw_series(const chart *c, const history_point *points, int64_t count,
                        const char *colour)
{
    bool dots = c->style.dots || count == 1;
    if (!dots)
        fprintf(c->svg,
                "<polyline fill=\"none\" stroke=\"%s\" stroke-width=\"1.6\" "
                "stroke-linejoin=\"round\" points=\"",
                colour);
    for (int64_t first = 0, next; first < count; first = next) {
        double x = to_pixel(c->x, (double)points[first].iteration, SVG_LEFT, RIGHT);
        int64_t low = first, high = first;
        for (next = first + 1; next < count && to_pixel(c->x, (double)points[next].iteration,
                                                        SVG_LEFT, RIGHT) < x + 1;
             next++) {
            low = points[next].value < points[low].value ? next : low;
            high = points[next].value > points[high].value ? next : high;
        }
        int64_t ends[2] = {low < high ? low : high, low < high ? high : low};
        for (int end = low == high; end < 2; end++) {
            double y = to_pixel(c->y, height_of(c, points[ends[end]].value), BOTTOM, SVG_TOP);
            if (dots)
                fprintf(c->svg, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3.5\" fill=\"%s\"/>\n", x, y,
                        colour);
            else
                fprintf(c->svg, "%.1f,%.1f ", x, y);
        }
    }
    if (!dots)
        fputs("\"/>\n", c->svg);
}

static void draw_legend(const chart *c, int line, const char *colour, int64_t series)
{
    char label[64];
    int y = SVG_TOP + 18 * line;
    snprintf(label, sizeof label, "%s %" PRId64, c->style.series_name, series + 1);
    fprintf(c->svg, "<path d=\"M%d %dh14\" stroke=\"%s\" stroke-width=\"3\"/>\n", RIGHT + 8, y,
            colour);
    svg_write_label(c->svg, RIGHT + 27, y + 4, "start", label);
}

void plot_save(const history *h, const char *path, plot_style style)
{
    if (!path)
        return;
    history_check_complete(h);
    chart c = {svg_open(path, WIDTH, HEIGHT, style.title, style.subtitle), style};
    fit_axes(&c, h);
    draw_axes(&c);
    int64_t first = 0;
    for (int drawn = 0; first < h->count && drawn < MAX_SERIES; drawn++) {
        int64_t count = 1, series = h->points[first].series;
        while (first + count < h->count && h->points[first + count].series == series)
            count++;
        draw_series(&c, h->points + first, count, colours[drawn]);
        if (style.series_name && h->points[h->count - 1].series > 0)
            draw_legend(&c, drawn, colours[drawn], series);
        first += count;
    }
    if (first < h->count)
        svg_write_label(c.svg, RIGHT + 8, SVG_TOP + 18 * MAX_SERIES + 4, "start",
                        "(more left out)");
    svg_close(c.svg);
}
