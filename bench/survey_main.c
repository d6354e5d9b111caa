/* The survey's command line, and its sweep through sizes, workloads and features within a budget.
 */
#include "survey.h"

#include "apps/common/device.h"
#include "apps/common/options.h"

#include <math.h>
#include <regex.h>
#include <stdlib.h>
#include <time.h>

enum { FIRST_ROWS = 1009, GROWTH = 14, MAX_ROWS = 50000000, TYPES = RITZ_COMPLEX_FLOAT + 1 };

/* A case may take this many equal shares of the remaining time. */
static const double SHARES = 12;

/* The run is terminated at this multiple of the budget. */
static const double OVERRUN = 1.1;

static const char *const type_names[TYPES] = {"double", "float", "complex-double", "complex-float"};

typedef struct {
    int input;
    ritz_type type;
    bool host;
} setting;

static struct {
    device d;
    double start, budget;
    series *series; /* those of one setting are adjacent */
    setting *settings;
    int count, run, skipped, failed;
    pthread_mutex_t lock; /* of the table */
} survey = {.lock = PTHREAD_MUTEX_INITIALIZER};

static bool matches(const char *name, char **patterns)
{
    bool all = true;
    for (; *patterns && all; patterns++) {
        regex_t compiled;
        if (regcomp(&compiled, *patterns, REG_EXTENDED | REG_NOSUB))
            exit_with_error(EXIT_BAD_INPUT, "\"%s\" is not a regular expression", *patterns);
        all = regexec(&compiled, name, 0, NULL, 0) == 0;
        regfree(&compiled);
    }
    return all;
}

static void add_setting(setting at, bool every, char **patterns)
{
    const feature *lists[] = {operator_features, solver_features, spectrum_features, file_features,
                              NULL};
    if (!every && (at.input != 0) + (at.type != RITZ_DOUBLE) + (at.host && survey.d.gpu) > 1)
        return;
    for (int list = 0; lists[list]; list++)
        for (const feature *f = lists[list]; f->name; f++) {
            series s = {f};
            snprintf(s.name, sizeof s.name, "%-21s %-10s %-14s %s", f->name, input_name(at.input),
                     type_names[at.type], at.host ? "host" : "device");
            if (!(every || f->every_input || at.input == 0) || !matches(s.name, patterns))
                continue;
            if (survey.series) {
                survey.series[survey.count] = s;
                survey.settings[survey.count] = at;
            }
            survey.count++;
        }
}

/* Counts the series and, once the array is allocated, lists them. */
static void list_series(bool every, char **patterns)
{
    survey.count = 0;
    for (int type = 0; type < TYPES; type++)
        for (int host = !survey.d.gpu; host < 2; host++)
            for (int input = 0; input_name(input); input++)
                add_setting((setting){input, type, host}, every, patterns);
}

/* Extends the line through the last two costs, unless a size was missed. */
static bool is_affordable(const series *s, int size, int cases_left)
{
    double left = survey.start + survey.budget - get_time_seconds();
    double cost = size < 2 ? 0 : s->last.cost + GROWTH * fmax(s->last.cost - s->previous.cost, 0);
    return s->sizes == size && cost < left * fmin(SHARES / cases_left, 1);
}

static void run_case(series *s, workload *w, const trial *opening)
{
    trial t = *opening;
    int holding = w->holding;
    double start = get_time_seconds();
    t.f = s->f;
    if (!*t.error)
        t.f->run(&t);
    release(w, holding);
    pthread_mutex_lock(&survey.lock);
    record(s, &t, get_time_seconds() - start);
    survey.run++;
    survey.failed += s->failed;
    pthread_mutex_unlock(&survey.lock);
}

static bool same_setting(setting a, setting b)
{
    return a.input == b.input && a.type == b.type && a.host == b.host;
}

static void run_size(int size, int64_t rows, int larger_sizes)
{
    for (int k = 0; k < survey.count;) {
        setting at = survey.settings[k];
        workload w = {survey.d.ctx, at.type, .upload = !at.host, .staged = at.host && survey.d.gpu};
        trial opening = {&w};
        for (; k < survey.count && same_setting(survey.settings[k], at); k++) {
            if (!is_affordable(&survey.series[k], size, (larger_sizes + 1) * survey.count - k)) {
                survey.skipped++;
                continue;
            }
            if (!w.real.rows)
                workload_open(&opening, at.input, rows);
            run_case(&survey.series[k], &w, &opening);
        }
        workload_close(&w);
    }
}

static _Noreturn void finish(bool cut_off)
{
    pthread_mutex_lock(&survey.lock);
    summarise(survey.series, survey.count);
    printf("\n%d cases in %.1f s; %d failed, and %d were left out for time or after a failure%s\n",
           survey.run, get_time_seconds() - survey.start, survey.failed, survey.skipped,
           cut_off ? "; CUT OFF in the case after the table's last" : "");
    quick_exit(survey.failed || cut_off);
}

static void *watch(void *unused)
{
    (void)unused;
    while (get_time_seconds() < survey.start + OVERRUN * survey.budget)
        nanosleep(&(struct timespec){.tv_nsec = 100000000}, NULL);
    finish(true);
}

int main(int argc, char **argv)
{
    const char *where = NULL, *seconds = "60", *rows = "3e6", *every = NULL;
    const option_entry options[] = {
        DEVICE_OPTION(&where),
        {"seconds", "S", "the time budget, overrun by a tenth at most; by default 60", &seconds},
        {"rows", "N", "the maximum row count; by default 3e6", &rows},
        {"every", NULL, "every combination, not one change at a time from the first", &every},
        {NULL}};
    const command_line command = {
        "survey", "[OPTION...] [PATTERN...]",
        "Times each feature against its floor: its minimum memory traffic at the bandwidth of a "
        "copy.\n"
        "The gap is their ratio. A case is named by its feature, input, type and kind of memory,\n"
        "and runs if each PATTERN, a regular expression, matches: survey 'eigs|svds' ' float'.\n"
        "Sizes rise from 1,009 rows by factors of 14, as far as the budget lets each case go.\n"
        "The exit status is 1 if a case failed or the run was cut off.",
        options};
    int count, sizes = 1;
    char **patterns = parse_options(&command, argc, argv, &count);
    survey.start = get_time_seconds();
    survey.budget = parse_count("--seconds", seconds);
    while (FIRST_ROWS * pow(GROWTH, sizes) <= fmin(parse_count("--rows", rows), MAX_ROWS))
        sizes++;
    setvbuf(stdout, NULL, _IOLBF, 0);
    device_start(&survey.d, where);
    device_wait(&survey.d);

    list_series(every, patterns);
    if (!survey.count)
        exit_with_usage(&command, "no case matches");
    survey.series = allocate_zeroed(survey.count, sizeof *survey.series);
    survey.settings = allocate_zeroed(survey.count, sizeof *survey.settings);
    list_series(every, patterns);
    measure_bandwidths(survey.d.ctx, survey.d.gpu);
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, watch, NULL) != 0)
        exit_with_error(EXIT_NO_RESOURCES, "cannot start a thread");
    for (int size = 0; size < sizes; size++)
        run_size(size, (int64_t)(FIRST_ROWS * pow(GROWTH, size)) | 1, sizes - 1 - size);
    finish(false);
}
