/* The back-end interface on host memory. Work is done by the time that it has been queued. */
#include "core/backend.h"

#include "backend/cpu/sort.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 1 << 21 };

static void do_nothing(ritz_context *ctx)
{
    (void)ctx;
}

static void close_cpu(ritz_context *ctx)
{
    free(ctx->reduction_result);
}

/* A large array asks for huge pages, which save most of its page faults and TLB misses. */
static void *allocate(ritz_context *ctx, size_t bytes)
{
    (void)ctx;
    void *pointer = NULL;
    if (posix_memalign(&pointer, bytes < HUGE_PAGE ? CACHE_LINE : HUGE_PAGE, bytes))
        return NULL;
#ifdef MADV_HUGEPAGE
    if (bytes >= HUGE_PAGE)
        madvise(pointer, bytes / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
#endif
    return pointer;
}

static void free_memory(ritz_context *ctx, void *pointer)
{
    (void)ctx;
    free(pointer);
}

static bool on_device(ritz_context *ctx, const void *pointer)
{
    (void)ctx, (void)pointer;
    return true;
}

static void copy(ritz_context *ctx, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                 size_t bytes, size_t lines)
{
    (void)ctx;
    for (size_t line = 0; line < lines; line++)
        memmove((char *)to + line * to_pitch, (const char *)from + line * from_pitch, bytes);
}

static void fill(ritz_context *ctx, void *to, int byte, size_t bytes)
{
    (void)ctx;
    memset(to, byte, bytes);
}

static void scan(ritz_context *ctx, int64_t *counts, int64_t n)
{
    (void)ctx;
    int64_t total = 0;
    for (int64_t i = 0; i < n; i++) {
        int64_t count = counts[i];
        counts[i] = total;
        total += count;
    }
    counts[n] = total;
}

void rz_cpu_open(ritz_context *ctx)
{
    static const rz_backend backend = {
        .close = close_cpu,
        .allocate = allocate,
        .free = free_memory,
        .trim = do_nothing,
        .on_device = on_device,
        .copy = copy,
        .fill = fill,
        .wait = do_nothing,
        .scan = scan,
        .sort = rz_cpu_sort,
    };
    ctx->reduction_result = calloc(RZ_MAX_SUMS, sizeof *ctx->reduction_result);
    if (!ctx->reduction_result) {
        rz_set_error(ctx, RITZ_OUT_OF_MEMORY, "out of host memory");
        return;
    }
    ctx->backend = &backend;
    ctx->info = (ritz_context_info){.device = RITZ_DEVICE_CPU, .name = "CPU"};
}
