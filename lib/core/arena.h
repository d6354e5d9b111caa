/* Memory. Every allocation belongs to an arena, so an object or a function frees all that it
 * allocated with one call, whatever failed on the way. "Device" memory is host memory on the CPU
 * back end. */
#ifndef RZ_CORE_ARENA_H
#define RZ_CORE_ARENA_H

#include "core/util.h"
#include "ritz/context.h"

/* Initialize it as `rz_arena scratch = {ctx};`. */
typedef struct rz_arena {
    ritz_context *ctx;
    struct rz_allocation *newest;
    size_t bytes; /* of device memory */
} rz_arena;

/* Device memory for `count` elements, uninitialised or zeroed; and zeroed host memory. */
RZ_C void *rz_arena_allocate(rz_arena *arena, int64_t count, size_t size);
RZ_C void *rz_arena_allocate_zeroed(rz_arena *arena, int64_t count, size_t size);
RZ_C void *rz_arena_allocate_host(rz_arena *arena, int64_t count, size_t size);

/* A device copy of an array in host or device memory. */
RZ_C void *rz_arena_duplicate(rz_arena *arena, const void *from, int64_t count, size_t size);

/* The array itself if kernels can access it, else a device copy. */
RZ_C const void *rz_get_device_pointer(rz_arena *arena, const void *from, int64_t count,
                                       size_t size);
RZ_C bool rz_is_on_device(ritz_context *ctx, const void *pointer, size_t alignment);

/* An array for `to` to own: moved if `from` owns it, else copied. */
RZ_C void *rz_arena_adopt(rz_arena *to, rz_arena *from, const void *array, int64_t count,
                          size_t size);
RZ_C void rz_arena_adopt_all(rz_arena *to, rz_arena *from);

/* Frees one allocation early; ignores a pointer that the arena does not own. */
RZ_C void rz_arena_free(rz_arena *arena, const void *pointer);

/* Frees everything, and leaves the arena ready for more. The arena may live in its own memory. */
RZ_C void rz_arena_free_all(rz_arena *arena);

/* A zeroed host struct whose first member is the arena that owns it. rz_arena_free_all() frees it.
 */
RZ_C void *rz_allocate_object(ritz_context *ctx, size_t size);

/* Copy between host or device memory. Host memory may be reused when these return. */
RZ_C void rz_copy(ritz_context *ctx, void *to, const void *from, size_t bytes);
RZ_C void rz_copy_2d(ritz_context *ctx, void *to, size_t to_pitch, const void *from,
                     size_t from_pitch, size_t bytes, size_t lines);

/* rz_copy() to the host, which gets zeros after a failure. */
RZ_C void rz_copy_to_host(ritz_context *ctx, void *host, const void *from, size_t bytes);

/* Sets each byte of device memory. */
RZ_C void rz_fill_bytes(ritz_context *ctx, void *to, int byte, size_t bytes);

RZ_C void rz_wait(ritz_context *ctx);

#endif
