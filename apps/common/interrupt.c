#include "interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* The time that a monitor has to see the signal, and so to save the best result. */
enum { MONITOR_TIMEOUT_MS = 500 };

static atomic_bool deferred;
static bool seen_by_monitor;
static atomic_llong first_signal_ms; /* zero until there is one */
static const char *_Atomic temporary_path;

static void delete_temporary(void)
{
    const char *path = temporary_path;
    if (path)
        unlink(path);
}

static long long get_time_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 1 + now.tv_sec * 1000LL + now.tv_nsec / 1000000;
}

/* One key press may arrive twice, as when `timeout` signals a child and then its group. */
static void on_signal(int number)
{
    long long ms = get_time_ms(), first = 0;
    if (deferred &&
        (atomic_compare_exchange_strong(&first_signal_ms, &first, ms) || ms - first < 1000))
        return;
    delete_temporary();
    signal(number, SIG_DFL);
    raise(number);
}

static void listen_for_signals(void)
{
    static bool listening;
    if (listening)
        return;
    listening = true;
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an error like a full disk */
    at_quick_exit(delete_temporary);
}

/* Ends a phase that calls no monitor, such as a preconditioner's setup. */
static bool is_overdue(void *unused)
{
    (void)unused;
    return first_signal_ms && !seen_by_monitor &&
           get_time_ms() - first_signal_ms > MONITOR_TIMEOUT_MS;
}

void interrupt_defer(ritz_context *ctx)
{
    deferred = true;
    ritz_context_set_interrupt_handler(ctx, is_overdue, NULL);
    listen_for_signals();
}

bool is_interrupted(void)
{
    seen_by_monitor = first_signal_ms != 0;
    return seen_by_monitor;
}

void delete_on_exit(const char *path)
{
    temporary_path = path;
    listen_for_signals();
}
