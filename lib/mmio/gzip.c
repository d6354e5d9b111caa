#include "mmio/gzip.h"

#ifdef HAVE_LIBARCHIVE

#define ZLIB_CONST
#include <string.h>
#include <zlib.h>

enum { BLOCK_BYTES = 1 << 16, GZIP_WINDOW_BITS = 16 + MAX_WBITS };

struct rz_gzip_reader {
    const rz_input *compressed;
    z_stream stream;
    bool finished;
    Bytef block[BLOCK_BYTES];
};

rz_gzip_reader *rz_gzip_open(const rz_input *compressed)
{
    rz_gzip_reader *reader = rz_arena_allocate_host(compressed->arena, 1, sizeof *reader);
    if (!reader)
        return NULL;
    reader->compressed = compressed;
    reader->stream.next_in = (const Bytef *)compressed->begin;
    if (inflateInit2(&reader->stream, GZIP_WINDOW_BITS) == Z_OK)
        return reader;
    rz_set_error(compressed->arena->ctx, RITZ_OUT_OF_MEMORY, "out of host memory");
    return NULL;
}

static int64_t count_remaining_bytes(const rz_gzip_reader *reader)
{
    const rz_input *compressed = reader->compressed;
    return compressed->begin + compressed->size - (const char *)reader->stream.next_in;
}

ssize_t rz_gzip_read(rz_gzip_reader *reader, const void **block)
{
    z_stream *stream = &reader->stream;
    ritz_context *ctx = reader->compressed->arena->ctx;
    *block = stream->next_out = reader->block;
    stream->avail_out = BLOCK_BYTES;
    while (stream->avail_out && !reader->finished && !ctx->status) {
        stream->avail_in = (uInt)rz_min(count_remaining_bytes(reader), BLOCK_BYTES);
        int result = inflate(stream, Z_NO_FLUSH);
        if (result == Z_STREAM_END) { /* another member or padding may follow (RFC 1952) */
            reader->finished =
                count_remaining_bytes(reader) < 2 || memcmp(stream->next_in, "\x1f\x8b", 2) != 0;
            inflateReset(stream);
        } else if (result == Z_MEM_ERROR) {
            rz_set_error(ctx, RITZ_OUT_OF_MEMORY, "out of host memory");
        } else if (result != Z_OK) {
            rz_input_reject(reader->compressed, NULL, "the gzip data is corrupt or truncated (%s)",
                            stream->msg ? stream->msg : "unexpected end of file");
        }
    }
    return ctx->status ? -1 : BLOCK_BYTES - (ssize_t)stream->avail_out;
}

void rz_gzip_close(rz_gzip_reader *reader)
{
    if (!reader)
        return;
    inflateEnd(&reader->stream);
    rz_arena_free(reader->compressed->arena, reader);
}

#endif
