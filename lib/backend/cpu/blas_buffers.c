/* OpenBLAS maps a buffer for each concurrent call, keeps it for reuse, and retries forever if the
 * mapping fails. So the buffers are mapped here first, where a failure can be reported. */
#include "backend/cpu/blas_buffers.h"

#include <stdatomic.h>
#include <sys/mman.h>

/* OpenBLAS's buffer pool. Null with another BLAS. */
extern void *blas_memory_alloc(int position) __attribute__((weak));
extern void blas_memory_free(void *buffer) __attribute__((weak));

enum { BUFFER_BYTES = 129 << 20 }; /* OpenBLAS's BUFFER_SIZE on x86-64, and its padding */

static atomic_int reserved_count;

static bool can_map_buffer(void)
{
    void *probe =
        mmap(NULL, BUFFER_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return probe != MAP_FAILED && !munmap(probe, BUFFER_BYTES);
}

/* Holds buffer `index` while it takes the later ones, so that the pool cannot reuse it. */
static bool map_buffers(int index, int count)
{
    if (index == count)
        return true;
    if (index >= reserved_count && !can_map_buffer())
        return false;
    void *buffer = blas_memory_alloc(0);
    bool is_mapped = map_buffers(index + 1, count);
    blas_memory_free(buffer);
    return is_mapped;
}

ritz_status rz_reserve_blas_buffers(ritz_context *ctx, int thread_count)
{
    if (!blas_memory_alloc || thread_count <= reserved_count)
        return ctx->status;
    if (!map_buffers(0, thread_count))
        return rz_set_error(
            ctx, RITZ_OUT_OF_MEMORY,
            "out of host memory: BLAS needs %d MB of address space for %d thread(s)",
            thread_count * (BUFFER_BYTES >> 20), thread_count);
    reserved_count = thread_count;
    return ctx->status;
}
