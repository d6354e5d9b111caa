/* Values by iteration, for --history and --plot. */
#ifndef HISTORY_H
#define HISTORY_H

#include "app.h"

typedef struct {
    int64_t series; /* such as the column of b, from 0 */
    int64_t iteration;
    double value;
    int64_t sequence_number;
} history_point;

/* Start with a zeroed one, and free() its points. */
typedef struct {
    history_point *points;
    int64_t count, capacity;
    bool is_incomplete; /* a point was dropped because an allocation failed */
} history;

/* Never exits: a monitor must not, while other ranks wait for its result. */
void history_add(history *h, int64_t series, int64_t iteration, double value);

/* Brings the points of each series together, as a file and a plot need them. */
void history_sort(history *h);

/* Exits if a point was dropped. */
void history_check_complete(const history *h);

/* Saves rows of "series,iteration,value", with series from 1, under this heading. Ignores a null
 * path.
 */
void history_save(const history *h, const char *path, const char *heading);

#endif
