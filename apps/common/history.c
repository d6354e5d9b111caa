#include "history.h"

#include "output.h"

#include <stdlib.h>

void history_add(history *h, int64_t series, int64_t iteration, double value)
{
    if (h->count == h->capacity) {
        history_point *larger = reallocarray(h->points, 2 * h->capacity + 256, sizeof *larger);
        if (!larger) {
            h->is_incomplete = true;
            return;
        }
        h->points = larger;
        h->capacity = 2 * h->capacity + 256;
    }
    h->points[h->count] = (history_point){series, iteration, value, h->count};
    h->count++;
}

static int compare_points(const void *first, const void *second)
{
    const history_point *a = first, *b = second;
    int64_t difference =
        a->series != b->series ? a->series - b->series : a->sequence_number - b->sequence_number;
    return (difference > 0) - (difference < 0);
}

void history_sort(history *h)
{
    if (h->count)
        qsort(h->points, h->count, sizeof *h->points, compare_points);
}

void history_check_complete(const history *h)
{
    if (h->is_incomplete)
        exit_with_error(EXIT_NO_RESOURCES, "out of host memory for the history");
}

void history_save(const history *h, const char *path, const char *heading)
{
    if (!path)
        return;
    FILE *csv = output_open(path);
    fprintf(csv, "%s\n", heading);
    for (int64_t k = 0; k < h->count; k++) {
        history_point p = h->points[k];
        fprintf(csv, "%" PRId64 ",%" PRId64 ",%.6e\n", p.series + 1, p.iteration, p.value);
    }
    output_close();
}
