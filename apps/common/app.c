#include "app.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const double PROGRESS_INTERVAL = 0.1;

static struct {
    bool disabled, visible;
    double due;
} progress;

static void print_line(FILE *stream, const char *format, va_list arguments)
{
    char line[4096];
    vsnprintf(line, sizeof line, format, arguments);
    for (char *c = line; *c; c++)
        if ((unsigned char)*c < ' ' || *c == '\x7f')
            *c = '?';
    progress_clear();
    fprintf(stream, "%s\n", line);
}

void print_message(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (is_first_rank())
        print_line(stderr, format, arguments);
    va_end(arguments);
}

void exit_with_error(int exit_status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    bool is_partial, is_reporter = ranks_allreduce_status(&exit_status, &is_partial);
    if (is_reporter && is_partial && !is_first_rank())
        fprintf(stderr, "on rank %d, ", get_rank());
    if (is_reporter)
        print_line(stderr, format, arguments);
    va_end(arguments);
    ranks_finalize();
    quick_exit(exit_status);
}

/* Library destructors are skipped: OpenBLAS's joins its threads, which never return if they could
 * not map their buffers. */
void exit_all_ranks(int exit_status)
{
    fflush(stdout);
    ranks_synchronize();
    ranks_finalize();
#ifdef __SANITIZE_ADDRESS__
    exit(exit_status); /* runs the leak check */
#else
    quick_exit(exit_status);
#endif
}

void exit_on_failure(ritz_status status, const ritz_context *ctx, const char *subject)
{
    bool resources = status == RITZ_OUT_OF_MEMORY || status == RITZ_DEVICE_FAILURE;
    if (status)
        exit_with_error(status == RITZ_INTERRUPTED ? EXIT_NOT_CONVERGED
                        : resources                ? EXIT_NO_RESOURCES
                                                   : EXIT_BAD_INPUT,
                        "%s%s%s", subject ? subject : "", subject ? ": " : "", ritz_error(ctx));
}

void *allocate_zeroed(int64_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (!memory)
        exit_with_error(EXIT_NO_RESOURCES, "out of host memory: cannot allocate %.4g MB",
                        1e-6 * (double)count * (double)size);
    return memory;
}

void print_report_line(FILE *stream, const char *label, const char *format, ...)
{
    progress_clear();
    fprintf(stream, "%-10s ", label);
    va_list arguments;
    va_start(arguments, format);
    print_line(stream, format, arguments);
    va_end(arguments);
}

void progress_show(const char *format, ...)
{
    if (progress.disabled)
        return;
    double now = get_time_seconds();
    if (progress.due == 0) {
        progress.disabled = !is_first_rank() || !isatty(STDERR_FILENO);
        progress.due = now + PROGRESS_INTERVAL; /* quick work needs no progress line */
    }
    if (progress.disabled || now < progress.due)
        return;
    char line[80];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\r%s\033[K", line);
    progress.visible = true;
    progress.due = now + PROGRESS_INTERVAL;
}

void progress_clear(void)
{
    if (progress.visible)
        fputs("\r\033[K", stderr);
    progress.visible = false;
}

void progress_disable(void)
{
    progress.disabled = true;
}

double get_time_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

double synchronize_and_get_time(void)
{
    ranks_synchronize();
    return get_time_seconds();
}

void print_timings(timings seconds)
{
    print_report_line(stderr, "time", "read %s, setup %s, solve %s",
                      format_duration(seconds.read).text, format_duration(seconds.setup).text,
                      format_duration(seconds.solve).text);
}

formatted_value format_count(int64_t count)
{
    char digits[24];
    formatted_value result = {""};
    int length = snprintf(digits, sizeof digits, "%" PRId64, count), at = 0;
    for (int k = 0; k < length; k++) {
        if (k && (length - k) % 3 == 0)
            result.text[at++] = ',';
        result.text[at++] = digits[k];
    }
    return result;
}

formatted_value format_duration(double seconds)
{
    formatted_value result;
    if (seconds < 0.999)
        snprintf(result.text, sizeof result.text, "%.3g ms", 1e3 * seconds);
    else
        snprintf(result.text, sizeof result.text, "%.2f s", seconds);
    return result;
}
