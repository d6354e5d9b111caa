#include "mmio/input.h"

#include "comm/collectives.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    INITIAL_BUFFER_BYTES = 1 << 16,
    BINARY_PROBE_BYTES = 512,
    MIN_DISCARD_BYTES = 1 << 20,
    POLL_TIMEOUT_MS = 100
};

/* Rows, columns or dense elements are limited to BASE + PER_ENTRY * entry count. */
enum { BASE_EXTENT_LIMIT = 1 << 24, EXTENT_PER_ENTRY = 64 };

#define MAGIC(bytes) bytes, sizeof(bytes) - 1

static const struct {
    const char *magic;
    size_t length, offset;
    rz_content_type content;
    const char *name;
} signatures[] = {
    {MAGIC("\x00\x12\x7b"), 0, RZ_CONTENT_PETSC, "a PETSc file"},
    {MAGIC("\0\0\0\0\x00\x12\x7b"), 0, RZ_CONTENT_PETSC, "a PETSc file"},
    {MAGIC("\x1f\x8b"), 0, RZ_CONTENT_COMPRESSED, "a gzip file"},
    {MAGIC("BZh"), 0, RZ_CONTENT_COMPRESSED, "a bzip2 file"},
    {MAGIC("\xfd\x37zXZ"), 0, RZ_CONTENT_COMPRESSED, "an xz file"},
    {MAGIC("\x28\xb5\x2f\xfd"), 0, RZ_CONTENT_COMPRESSED, "a zstd file"},
    {MAGIC("PK\3\4"), 0, RZ_CONTENT_COMPRESSED, "a zip archive"},
    {MAGIC("ustar\0"), 257, RZ_CONTENT_COMPRESSED, "a tar archive"},
    {MAGIC("ustar  \0"), 257, RZ_CONTENT_COMPRESSED, "a tar archive"},
    {MAGIC("\xff\xfe"), 0, RZ_CONTENT_OTHER, "UTF-16 text"},
    {MAGIC("\xfe\xff"), 0, RZ_CONTENT_OTHER, "UTF-16 text"},
    {MAGIC("%\0"), 0, RZ_CONTENT_OTHER, "UTF-16 text"},
    {MAGIC("\0%"), 0, RZ_CONTENT_OTHER, "UTF-16 text"},
    {MAGIC("MATLAB "), 0, RZ_CONTENT_OTHER, "a MATLAB file"},
    {MAGIC("\x93NUMPY"), 0, RZ_CONTENT_OTHER, "a NumPy file"},
};

rz_content_type rz_input_detect_content(const rz_input *input, const char **name)
{
    const char *unused;
    name = name ? name : &unused;
    for (int s = 0; s < RZ_COUNT(signatures); s++) {
        size_t offset = signatures[s].offset, length = signatures[s].length;
        *name = signatures[s].name;
        if (input->size >= offset + length &&
            memcmp(input->begin + offset, signatures[s].magic, length) == 0)
            return signatures[s].content;
    }
    *name = "binary data";
    bool binary = memchr(input->begin, 0, rz_min((int64_t)input->size, BINARY_PROBE_BYTES));
    return binary ? RZ_CONTENT_OTHER : RZ_CONTENT_TEXT;
}

static void report_size_limit(const rz_input *input, size_t bytes)
{
    rz_set_error(input->arena->ctx, RITZ_OUT_OF_MEMORY,
                 "%s: out of memory: its contents exceed %.4g MB", input->name,
                 1e-6 * (double)bytes);
}

/* Measures the total size, reserves that address range, and copies the loaded prefix into it. */
static void reserve_address_range(rz_input *input, rz_read_function *read_source, void *source)
{
    char scratch[INITIAL_BUFFER_BYTES];
    size_t size = input->size,
           max_size = input->options.max_bytes / 2 * rz_get_rank_count(input->arena->ctx);
    for (ssize_t read_count = 1; read_count > 0 && size <= max_size; size += rz_max(read_count, 0))
        read_count = read_source(input, source, scratch, sizeof scratch);
    void *map = size > max_size ? MAP_FAILED
                                : mmap(NULL, size, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (map == MAP_FAILED) {
        report_size_limit(input, size);
        return;
    }
    memcpy(map, input->begin, input->size);
    free(input->begin);
    input->begin = map;
    input->size = size;
    input->mapped = true;
}

void rz_input_load(rz_input *input, rz_read_function *read_source, void *source)
{
    size_t capacity = 0, max_size = input->options.max_bytes / 2;
    for (ssize_t read_count = 1; read_count > 0; input->size += rz_max(read_count, 0)) {
        if (input->size == capacity) {
            if (capacity && rz_input_detect_content(input, NULL) == RZ_CONTENT_OTHER)
                return; /* enough to reject it, and it may be unbounded */
            if (capacity && input->fetch) {
                reserve_address_range(input, read_source, source);
                return;
            }
            size_t requested = rz_min(capacity ? 2 * (int64_t)capacity : INITIAL_BUFFER_BYTES,
                                      (int64_t)max_size + 1);
            char *larger = requested > capacity ? realloc(input->begin, requested) : NULL;
            if (!larger) {
                report_size_limit(input, capacity);
                return;
            }
            input->begin = larger;
            capacity = requested;
        }
        read_count = read_source(input, source, input->begin + input->size, capacity - input->size);
    }
    input->fetch = NULL;
}

int64_t rz_input_fetch_range(const rz_input *input, const char *begin, int64_t bytes)
{
    int64_t first = begin - input->begin, end = rz_min(first + bytes, (int64_t)input->size);
    return input->fetch && first < end ? input->fetch(input, first, end) : 0;
}

static void fail_with_errno(const rz_input *input)
{
    rz_set_error(input->arena->ctx, RITZ_FILE_FAILURE, "%s: cannot read it: %s", input->name,
                 strerror(errno));
}

static ssize_t read_descriptor(const rz_input *input, void *descriptor, void *to, size_t bytes)
{
    struct pollfd request = {.fd = *(int *)descriptor, .events = POLLIN};
    do { /* a pipe may stay empty indefinitely */
        if (rz_poll_interrupt(input->arena->ctx))
            return -1;
    } while (TEMP_FAILURE_RETRY(poll(&request, 1, POLL_TIMEOUT_MS)) == 0);
    ssize_t read_count = TEMP_FAILURE_RETRY(read(*(int *)descriptor, to, bytes));
    if (read_count < 0)
        fail_with_errno(input);
    return read_count;
}

void rz_input_open(rz_input *input, const char *path)
{
    bool is_stdin = strcmp(path, "-") == 0;
    snprintf(input->name, sizeof input->name, "%s", is_stdin ? "standard input" : path);
    struct stat file_status;
    if (input->distributed &&
        (is_stdin || (stat(path, &file_status) == 0 && !S_ISREG(file_status.st_mode) &&
                      !S_ISDIR(file_status.st_mode)))) {
        rz_input_reject(input, NULL, "several ranks cannot read a pipe or a device: name a file");
        return;
    }
    int descriptor = is_stdin ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        fail_with_errno(input);
        return;
    }
    void *map = MAP_FAILED;
    if (fstat(descriptor, &file_status) == 0 && S_ISREG(file_status.st_mode) &&
        lseek(descriptor, 0, SEEK_CUR) == 0)
        map = mmap(NULL, file_status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    input->mapped = map != MAP_FAILED;
    if (input->mapped) {
        input->begin = map;
        input->size = file_status.st_size;
    } else {
        rz_input_load(input, read_descriptor, &descriptor);
    }
    if (!is_stdin)
        close(descriptor);
}

/* Threads discard their own chunks; one munmap() of gigabytes would be serial. Each call causes a
 * TLB shootdown, so short ranges are kept. */
void rz_input_discard_range(const rz_input *input, const char *begin, const char *end)
{
    size_t page = sysconf(_SC_PAGESIZE);
    size_t first = (begin - input->begin) / page * page, last = (end - input->begin) / page * page;
    if (input->mapped && !input->modified && !input->fetch && end - begin >= MIN_DISCARD_BYTES)
        madvise(input->begin + first, last - first, MADV_DONTNEED);
}

ritz_status rz_input_make_writable(rz_input *input)
{
    input->modified = true;
    if (input->mapped && mprotect(input->begin, input->size, PROT_READ | PROT_WRITE) != 0)
        report_size_limit(input, input->size);
    return input->arena->ctx->status;
}

void rz_input_close(rz_input *input)
{
    if (input->mapped)
        munmap(input->begin, input->size);
    else
        free(input->begin);
    *input = (rz_input){.arena = input->arena,
                        .options = input->options,
                        .distributed = input->distributed,
                        .holds_coordinates = input->holds_coordinates};
}

static ritz_status fail_at(const rz_input *input, ritz_status status, const char *at,
                           const char *reason)
{
    if (!input->newline)
        return rz_set_error(input->arena->ctx, status, "%s: %s", input->name, reason);
    bool in_local_range = input->local_range && at >= input->local_range;
    int64_t line = 1 + (in_local_range ? input->lines_before : 0);
    const char *last = input->begin + rz_max((int64_t)input->size - 1, 0);
    for (const char *p = in_local_range ? input->local_range : input->begin; p < at && p < last;
         p++)
        line += *p == input->newline;
    return rz_set_error(input->arena->ctx, status, "%s:%" PRId64 ": %s", input->name, line, reason);
}

ritz_status rz_input_reject(const rz_input *input, const char *at, const char *format, ...)
{
    char reason[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return fail_at(input, RITZ_BAD_INPUT, at, reason);
}

ritz_status rz_input_validate_size(const rz_input *input, const rz_coo *coo)
{
    const char *at = input->size_line;
    int64_t rows = coo->rows, cols = coo->cols, requested = input->options.rows;
    char shape[48];
    snprintf(shape, sizeof shape, "%" PRId64 "x%" PRId64, rows, cols);
    if (rows > INT32_MAX || cols > INT32_MAX)
        return rz_input_reject(input, at, "%s is too large: the limit is 2^31 - 1 rows and columns",
                               shape);
    if (input->options.square && rows != cols)
        return rz_input_reject(input, at, "the matrix must be square, but is %s%s", shape,
                               rows == 1 || cols == 1 ? ", a vector: are the files swapped?" : "");
    if (requested && rows != requested && (rows != 1 || cols != requested))
        return rz_input_reject(input, at, "the size is %s, but %" PRId64 " rows are needed", shape,
                               requested);

    bool dense = input->options.form == RITZ_FORM_DENSE;
    double extent = (double)(dense ? rz_max(rows, 1) * rz_max(cols, 1) : rz_max(rows, cols));
    if (extent > BASE_EXTENT_LIMIT + EXTENT_PER_ENTRY * ((double)coo->count + (double)requested))
        return rz_input_reject(
            input, at,
            "%s is too large for its %" PRId64 " entries: the limit is 2^24 %s, and "
            "%d more for each entry",
            shape, coo->count, dense ? "dense elements" : "rows or columns", EXTENT_PER_ENTRY);

    double value = 8.0 * coo->component_count;
    double bytes = (double)coo->count * (value + 8 * coo->has_indices) +
                   8.0 * (double)(rows + cols) + (dense && coo->has_indices ? extent * value : 0);
    bytes /= input->distributed ? rz_get_rank_count(input->arena->ctx) : 1;
    if (bytes <= (double)input->options.max_bytes)
        return RITZ_OK;
    char reason[200];
    snprintf(reason, sizeof reason,
             "out of memory: this %s matrix needs %.4g MB%s, of %.4g MB in all", shape,
             1e-6 * bytes, input->distributed ? " on each rank" : "",
             1e-6 * (double)input->options.max_bytes);
    return fail_at(input, RITZ_OUT_OF_MEMORY, at, reason);
}
