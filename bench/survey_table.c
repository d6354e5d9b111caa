/* The survey's clock, floors, lines and rankings. */
#include "survey.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_RUNS = 12, SHOWN = 15 };
static const double ENOUGH_SECONDS = 1e-3;

/* Leaving the cache makes time outgrow work too, but does not end this far above the floor. */
static const double GROWTH = 1.5, GROWN_GAP = 4;

static struct {
    double device, link, host; /* bytes per second */
} bandwidth;

bool ok(trial *t, ritz_status status)
{
    if (status > RITZ_NOT_CONVERGED && !*t->error)
        snprintf(t->error, sizeof t->error, "status %d: %s", status, ritz_error(t->w->ctx));
    return !*t->error;
}

/* The best of at least two runs, each to the end of its queued work. */
bool repeat(trial *t)
{
    if (!ok(t, ritz_wait(t->w->ctx)))
        return false;
    double seconds = get_time_seconds() - t->started;
    if (t->runs == 1)
        t->first = t->best = seconds;
    if (t->runs > 1) {
        t->best = fmin(t->best, seconds);
        t->total += seconds;
    }
    t->started = get_time_seconds();
    return t->total < ENOUGH_SECONDS && t->runs++ < MAX_RUNS;
}

void note(trial *t, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(t->note, sizeof t->note, format, arguments);
    va_end(arguments);
}

/* With no context, by all the host's threads. */
static double copy_rate(ritz_context *ctx, char *to, const char *from, size_t bytes)
{
    const size_t piece = 1 << 20;
    double best = INFINITY;
    for (int run = 0; run < 4; run++) {
        double start = get_time_seconds();
        if (ctx) {
            exit_on_failure(ritz_copy(ctx, to, from, bytes), ctx, NULL);
            exit_on_failure(ritz_wait(ctx), ctx, NULL);
        } else {
#pragma omp parallel for
            for (size_t at = 0; at < bytes; at += piece)
                memcpy(to + at, from + at, piece);
        }
        best = fmin(best, get_time_seconds() - start);
    }
    return bytes / best;
}

void measure_bandwidths(ritz_context *ctx, bool gpu)
{
    const size_t bytes = 1 << 28, on_device = 1 << 30;
    char *host = memset(allocate_zeroed(2, bytes), 1, bytes);
    bandwidth.device = bandwidth.host = 2 * copy_rate(NULL, host + bytes, host, bytes);
    printf("%s: a copy moves %.3g GB/s on the host", ritz_context_describe(ctx).name,
           1e-9 * bandwidth.host);
    if (gpu) {
        void *resident;
        exit_on_failure(ritz_allocate(ctx, &resident, 2 * on_device), ctx, NULL);
        bandwidth.link = copy_rate(ctx, resident, host, bytes);
        bandwidth.device = 2 * copy_rate(ctx, (char *)resident + on_device, resident, on_device);
        ritz_free(ctx, resident);
        printf(", %.3g to the GPU and %.4g on it", 1e-9 * bandwidth.link, 1e-9 * bandwidth.device);
    }
    free(host);
    printf("\n%-55s %9s %9s %9s %7s\n", "case", "rows", "ms", "floor", "gap");
}

static double gap(struct point p)
{
    return p.seconds / p.floor;
}

static void print_point(const series *s, struct point p)
{
    printf("%-55s %9" PRId64 " %9.3f %9.4f %7.1f", s->name, p.rows, 1e3 * p.seconds, 1e3 * p.floor,
           gap(p));
}

void record(series *s, const trial *t, double seconds)
{
    if (*t->error) {
        s->failed = true;
        printf("%-55s %9" PRId64 " FAILED with %s\n", s->name, t->w->real.rows, t->error);
        return;
    }
    double least = t->bytes / bandwidth.device + t->host_bytes / bandwidth.host +
                   (t->w->staged ? t->passed / bandwidth.link : 0);
    s->previous = s->last;
    s->last =
        (struct point){t->w->real.rows, t->best, least, seconds - (t->first - t->best), t->route};
    if (s->sizes++ == 0) {
        s->first = s->last;
    } else if (t->route >= 0 && t->route == s->previous.route && gap(s->last) > GROWN_GAP &&
               gap(s->last) / gap(s->previous) > s->growth) {
        s->growth = gap(s->last) / gap(s->previous);
        s->growth_rows = s->last.rows;
    }
    print_point(s, s->last);
    printf("  %s\n", t->note);
}

static double last_gap(const series *s)
{
    return s->sizes ? gap(s->last) : 0;
}

static double first_seconds(const series *s)
{
    return s->first.seconds;
}

static double growth(const series *s)
{
    return s->growth > GROWTH ? s->growth : 0;
}

/* The series with the next lower score above zero, among the worst of each feature. */
static const series *next_worst(const series *all, int count, double (*score)(const series *),
                                bool *taken)
{
    const series *worst = NULL;
    for (int k = 0; k < count; k++)
        if (!taken[k] && score(&all[k]) > (worst ? score(worst) : 0))
            worst = &all[k];
    for (int k = 0; k < count && worst; k++)
        taken[k] |= all[k].f == worst->f;
    return worst;
}

void summarise(const series *all, int count)
{
    bool *taken = allocate_zeroed(3, count);
    const series *s;
    puts("\nThe worst gap of each feature, at the largest size of each case; then its least");
    while ((s = next_worst(all, count, last_gap, taken))) {
        double least = INFINITY;
        for (int k = 0; k < count; k++)
            if (all[k].f == s->f && all[k].sizes)
                least = fmin(least, last_gap(&all[k]));
        print_point(s, s->last);
        printf(" %7.1f\n", least);
    }
    puts("\nThe slowest features at the smallest size");
    for (int k = 0; k < SHOWN && (s = next_worst(all, count, first_seconds, taken + count)); k++) {
        print_point(s, s->first);
        putchar('\n');
    }
    puts("\nTime that grows faster than the work: the worst case of each feature");
    while ((s = next_worst(all, count, growth, taken + 2 * count)))
        printf("%-55s %9" PRId64 " %9.1fx the gap of the size before\n", s->name, s->growth_rows,
               s->growth);
    free(taken);
}
