/* The apps' messages, progress line, timings and exit paths. */
#ifndef APP_H
#define APP_H

#include "ranks.h"

#include <inttypes.h>
#include <ritz.h>

enum { EXIT_NOT_CONVERGED = 1, EXIT_BAD_INPUT = 2, EXIT_NO_RESOURCES = 3 };

/* Prints a line on the first rank's standard error. Control characters, which a file name may
 * contain, are replaced. */
void print_message(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Prints the message and exits without waiting for other threads. Other ranks exit at their next
 * ranks_synchronize(). */
_Noreturn void exit_with_error(int exit_status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Collective: exits after a run that all ranks have finished. */
__attribute__((noreturn)) void exit_all_ranks(int exit_status);

/* Exits if a call to Ritz failed, with "subject: cause". The subject may be null. */
void exit_on_failure(ritz_status status, const ritz_context *ctx, const char *subject);

/* Exits if the allocation fails. */
void *allocate_zeroed(int64_t count, size_t size);

/* An aligned line of a report. */
void print_report_line(FILE *stream, const char *label, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Rewrites the progress line, a few times a second, if standard error is a terminal. */
void progress_show(const char *format, ...) __attribute__((format(printf, 1, 2)));
void progress_clear(void);
void progress_disable(void);

double get_time_seconds(void);

/* Returns the time after a barrier, to time a collective call. */
double synchronize_and_get_time(void);

/* The seconds that the phases of a run took. */
typedef struct {
    double read, setup, solve;
} timings;

/* A line of a solver's report on standard error. */
void print_timings(timings seconds);

typedef struct {
    char text[32];
} formatted_value;

/* Such as "1,234,567" and "12.5 ms". */
formatted_value format_count(int64_t count);
formatted_value format_duration(double seconds);

#endif
