/* A chart of values against iterations, as an SVG file that stays small however long the run. */
#ifndef PLOT_H
#define PLOT_H

#include "history.h"

typedef struct {
    const char *title, *subtitle, *x_label, *y_label;
    const char *series_name; /* for the legend, such as "column" */
    bool logarithmic;        /* values that are not positive are then drawn at the bottom */
    bool dots;               /* instead of lines, as for a spectrum */
    double tolerance;        /* marked by a line, unless zero */
} plot_style;

/* Ignores a null path. */
void plot_save(const history *h, const char *path, plot_style style);

#endif
