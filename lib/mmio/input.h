/* The bytes of an input file, and errors that refer to positions in them. */
#ifndef RZ_MMIO_INPUT_H
#define RZ_MMIO_INPUT_H

#include "mmio/coo.h"
#include "ritz/files.h"

#include <sys/types.h>

typedef enum {
    RZ_CONTENT_TEXT,
    RZ_CONTENT_PETSC,
    RZ_CONTENT_COMPRESSED,
    RZ_CONTENT_OTHER
} rz_content_type;

typedef struct rz_input rz_input;

/* Decompresses bytes [first, end) in place. Returns the number of newlines before them. */
typedef int64_t rz_fetch_function(const rz_input *input, size_t first, size_t end);

struct rz_input {
    rz_arena *arena;           /* for what is read from it */
    ritz_read_options options; /* with max_bytes filled in */
    bool distributed;          /* several ranks read it together */
    char name[512];
    char *begin; /* null until it is loaded */
    size_t size;
    bool mapped;
    bool modified;          /* its pages differ from the file, so they cannot be discarded */
    bool holds_coordinates; /* 2 or 3 for each node */
    char newline;           /* zero unless it is text */
    const char *size_line;  /* of a text */

    /* Set for a long, compressed, distributed input. Its bytes are untouched zero pages until they
     * are fetched from this member of the archive. */
    rz_fetch_function *fetch;
    const rz_input *archive;
    int member;
    const char *local_range; /* start of this rank's byte range */
    int64_t lines_before;    /* newlines before local_range */
};

/* Maps a file, or reads it if it cannot be mapped. Only a regular file can be distributed. */
void rz_input_open(rz_input *input, const char *path);

/* Loads an input from a function that works like read(), but records its own failures. If the
 * input can be fetched, only its start is kept. */
typedef ssize_t rz_read_function(const rz_input *input, void *source, void *to, size_t bytes);
void rz_input_load(rz_input *input, rz_read_function *read_source, void *source);

/* Call before reading a range, which may extend past the end. Returns the result of `fetch`, or 0.
 */
int64_t rz_input_fetch_range(const rz_input *input, const char *begin, int64_t bytes);

/* Releases the pages of a range that is unlikely to be read again. */
void rz_input_discard_range(const rz_input *input, const char *begin, const char *end);

/* Permits changes to the bytes in memory. The file is not affected. */
ritz_status rz_input_make_writable(rz_input *input);

static inline char *rz_input_get_writable(const rz_input *input, const char *at)
{
    return input->begin + (at - input->begin);
}

/* Polls for an interrupt in some iterations of a serial loop over lines. */
static inline bool rz_poll_periodically(const rz_input *input, int64_t iteration)
{
    return iteration % 1024 == 0 && rz_poll_interrupt(input->arena->ctx);
}

void rz_input_close(rz_input *input);

/* Detects the content from its signature. `name`, if not NULL, receives a description. */
rz_content_type rz_input_detect_content(const rz_input *input, const char **name);

/* Fails with "NAME:LINE: cause" for the line that holds `at`; for binary files, "NAME: cause". */
ritz_status rz_input_reject(const rz_input *input, const char *at, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Rejects a size that exceeds the limits or does not match the options. */
ritz_status rz_input_validate_size(const rz_input *input, const rz_coo *coo);

#endif
