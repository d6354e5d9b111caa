#include "core/backend.h"

#include <stdlib.h>
#include <string.h>

typedef struct rz_allocation {
    struct rz_allocation *older;
    void *pointer;
    size_t bytes;
    bool on_host;
} rz_allocation;

/* A recorded body is replayed without the host, so it can only queue kernels. */
static bool validate_host_access(ritz_context *ctx)
{
    if (ctx->recording)
        rz_set_error(ctx, RITZ_DEVICE_FAILURE,
                     "internal error: a recorded loop body allocates, copies or synchronizes");
    return !ctx->status;
}

static void link_allocation(rz_arena *arena, rz_allocation *allocation)
{
    allocation->older = arena->newest;
    arena->newest = allocation;
    arena->bytes += allocation->on_host ? 0 : allocation->bytes;
}

static rz_allocation *unlink_allocation(rz_arena *arena, const void *pointer)
{
    for (rz_allocation **link = &arena->newest; *link; link = &(*link)->older) {
        rz_allocation *found = *link;
        if (found->pointer == pointer) {
            *link = found->older;
            arena->bytes -= found->on_host ? 0 : found->bytes;
            return found;
        }
    }
    return NULL;
}

static void *allocate(ritz_context *ctx, size_t bytes, bool on_host)
{
    if (ctx->allocations_until_failure > 0 && --ctx->allocations_until_failure == 0)
        return NULL;
    if (on_host)
        return calloc(1, bytes);
    if (ctx->memory_limit && ctx->info.bytes + bytes > ctx->memory_limit)
        return NULL;
    void *pointer = ctx->backend->allocate(ctx, bytes);
    ctx->info.bytes += pointer ? bytes : 0;
    if (ctx->info.bytes > ctx->info.peak_bytes)
        ctx->info.peak_bytes = ctx->info.bytes;
    return pointer;
}

static void *allocate_in_arena(rz_arena *arena, int64_t count, size_t size, bool on_host)
{
    ritz_context *ctx = arena->ctx;
    if ((!ctx->stop && rz_poll_interrupt(ctx)) ||
        (on_host ? ctx->status : !validate_host_access(ctx)))
        return NULL;
    int64_t bytes = 0;
    bool possible = count >= 0 && !__builtin_mul_overflow(count, size, &bytes);
    bytes = rz_max(bytes, 1);
    rz_allocation *allocation = possible ? malloc(sizeof *allocation) : NULL;
    void *pointer = allocation ? allocate(ctx, bytes, on_host) : NULL;
    if (!pointer) {
        free(allocation);
        rz_set_error(ctx, RITZ_OUT_OF_MEMORY, "out of %s memory: an allocation of %.4g MB failed",
                     on_host || !ctx->gpu ? "host" : "GPU", 1e-6 * (double)count * (double)size);
        return NULL;
    }
    *allocation = (rz_allocation){.pointer = pointer, .bytes = bytes, .on_host = on_host};
    link_allocation(arena, allocation);
    return pointer;
}

void *rz_arena_allocate(rz_arena *arena, int64_t count, size_t size)
{
    return allocate_in_arena(arena, count, size, false);
}

void *rz_arena_allocate_host(rz_arena *arena, int64_t count, size_t size)
{
    return allocate_in_arena(arena, count, size, true);
}

void *rz_arena_allocate_zeroed(rz_arena *arena, int64_t count, size_t size)
{
    void *array = rz_arena_allocate(arena, count, size);
    rz_fill_bytes(arena->ctx, array, 0, count * size);
    return array;
}

void *rz_arena_duplicate(rz_arena *arena, const void *from, int64_t count, size_t size)
{
    void *array = rz_arena_allocate(arena, count, size);
    rz_copy(arena->ctx, array, from, count * size);
    return array;
}

bool rz_is_on_device(ritz_context *ctx, const void *pointer, size_t alignment)
{
    return (uintptr_t)pointer % alignment == 0 && ctx->backend->on_device(ctx, pointer);
}

const void *rz_get_device_pointer(rz_arena *arena, const void *from, int64_t count, size_t size)
{
    return rz_is_on_device(arena->ctx, from, size) ? from
                                                   : rz_arena_duplicate(arena, from, count, size);
}

void *rz_arena_adopt(rz_arena *to, rz_arena *from, const void *array, int64_t count, size_t size)
{
    rz_allocation *allocation = from ? unlink_allocation(from, array) : NULL;
    if (!allocation)
        return rz_arena_duplicate(to, array, count, size);
    link_allocation(to, allocation);
    return allocation->pointer;
}

void rz_arena_adopt_all(rz_arena *to, rz_arena *from)
{
    while (from->newest)
        link_allocation(to, unlink_allocation(from, from->newest->pointer));
}

static void free_allocation(ritz_context *ctx, rz_allocation *allocation)
{
    if (allocation->on_host) {
        free(allocation->pointer);
    } else {
        ctx->backend->free(ctx, allocation->pointer);
        ctx->info.bytes -= allocation->bytes;
    }
    free(allocation);
}

void rz_arena_free(rz_arena *arena, const void *pointer)
{
    rz_allocation *allocation = unlink_allocation(arena, pointer);
    if (allocation)
        free_allocation(arena->ctx, allocation);
}

void rz_arena_free_all(rz_arena *arena)
{
    rz_arena owned = *arena;
    *arena = (rz_arena){owned.ctx};
    while (owned.newest) {
        rz_allocation *allocation = owned.newest;
        owned.newest = allocation->older;
        free_allocation(owned.ctx, allocation);
    }
}

void *rz_allocate_object(ritz_context *ctx, size_t size)
{
    rz_arena arena = {ctx};
    rz_arena *object = rz_arena_allocate_host(&arena, 1, size);
    if (object)
        *object = arena;
    return object;
}

void rz_copy_2d(ritz_context *ctx, void *to, size_t to_pitch, const void *from, size_t from_pitch,
                size_t bytes, size_t lines)
{
    if (!validate_host_access(ctx) || !bytes || !lines)
        return;
    if (to_pitch == bytes && from_pitch == bytes)
        ctx->backend->copy(ctx, to, bytes * lines, from, bytes * lines, bytes * lines, 1);
    else
        ctx->backend->copy(ctx, to, to_pitch, from, from_pitch, bytes, lines);
}

void rz_copy(ritz_context *ctx, void *to, const void *from, size_t bytes)
{
    rz_copy_2d(ctx, to, bytes, from, bytes, bytes, 1);
}

void rz_copy_to_host(ritz_context *ctx, void *host, const void *from, size_t bytes)
{
    rz_copy(ctx, host, from, bytes);
    if (ctx->status && host)
        memset(host, 0, bytes);
}

void rz_fill_bytes(ritz_context *ctx, void *to, int byte, size_t bytes)
{
    if (validate_host_access(ctx) && bytes)
        ctx->backend->fill(ctx, to, byte, bytes);
}

void rz_wait(ritz_context *ctx)
{
    if (validate_host_access(ctx))
        ctx->backend->wait(ctx);
}
