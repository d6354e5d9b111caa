#include "mmio/decompress.h"

#ifndef HAVE_LIBARCHIVE

void rz_decompress(const rz_input *compressed, rz_input *matrix, rz_input *rhs)
{
    (void)matrix, (void)rhs;
    const char *description;
    rz_input_detect_content(compressed, &description);
    rz_input_reject(compressed, NULL,
                    "this is %s, and Ritz was built without libarchive: extract it first",
                    description);
}

#else

#include "mmio/gzip.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <string.h>
#include <strings.h>

enum { MAX_NAME_BYTES = 256, SCRATCH_BYTES = 1 << 16, MAX_READ_BYTES = 1 << 20 };

/* The members of an archive, named without ".mtx". The matrix's name must start all the others. */
typedef struct {
    int count;
    char common[MAX_NAME_BYTES], matrix[MAX_NAME_BYTES], rhs[MAX_NAME_BYTES];
} member_names;

static void report_corruption(const rz_input *input, struct archive *archive)
{
    const char *reason = archive_error_string(archive);
    rz_input_reject(input, NULL, "the compressed data is corrupt or truncated (%s)",
                    reason ? reason : "no details");
}

static ssize_t read_member(const rz_input *input, void *archive, void *to, size_t bytes)
{
    if (rz_poll_interrupt(input->arena->ctx))
        return -1;
    ssize_t read_count = archive_read_data(archive, to, rz_min((int64_t)bytes, MAX_READ_BYTES));
    if (read_count < 0)
        report_corruption(input, archive);
    return read_count;
}

/* A separate reader decompresses, so that it can be run to its checksum. */
typedef struct {
    const rz_input *compressed;
    struct archive *stream;  /* the decompressed bytes */
    struct archive *archive; /* the members in those bytes */
    int filter_count;        /* compression layers */
    rz_gzip_reader *gzip;    /* replaces `stream` for gzip */
} decompressor;

static la_ssize_t read_stream(struct archive *archive, void *user, const void **block)
{
    (void)archive;
    decompressor *reader = user;
    if (rz_poll_interrupt(reader->compressed->arena->ctx))
        return ARCHIVE_FATAL;
    if (reader->gzip)
        return rz_gzip_read(reader->gzip, block);
    size_t size = 0;
    la_int64_t offset;
    int result = archive_read_data_block(reader->stream, block, &size, &offset);
    if (result == ARCHIVE_OK || result == ARCHIVE_EOF)
        return result == ARCHIVE_OK ? (la_ssize_t)size : 0;
    report_corruption(reader->compressed, reader->stream);
    return ARCHIVE_FATAL;
}

static bool open_stream(decompressor *reader)
{
    struct archive_entry *entry;
    archive_read_support_filter_gzip(reader->stream);
    archive_read_support_filter_bzip2(reader->stream);
    archive_read_support_filter_xz(reader->stream);
    archive_read_support_filter_zstd(reader->stream);
    archive_read_support_format_raw(reader->stream);
    if (archive_read_open_memory(reader->stream, reader->compressed->begin,
                                 reader->compressed->size) != ARCHIVE_OK ||
        archive_read_next_header(reader->stream, &entry) != ARCHIVE_OK)
        return false;
    reader->filter_count = archive_filter_count(reader->stream) - 1;
    if (reader->filter_count == 1 && archive_filter_code(reader->stream, 0) == ARCHIVE_FILTER_GZIP)
        reader->gzip = rz_gzip_open(reader->compressed);
    return true;
}

/* An uncompressed archive is read in place, so that zip can seek to its directory. */
static bool open_members(decompressor *reader)
{
    archive_read_support_format_tar(reader->archive);
    archive_read_support_format_zip(reader->archive);
    archive_read_support_format_raw(reader->archive);
    if (reader->filter_count)
        return archive_read_open(reader->archive, reader, NULL, read_stream, NULL) == ARCHIVE_OK;
    return archive_read_open_memory(reader->archive, reader->compressed->begin,
                                    reader->compressed->size) == ARCHIVE_OK;
}

/* It must be closed even if this fails. */
static ritz_status open_decompressor(decompressor *reader, const rz_input *compressed)
{
    ritz_context *ctx = compressed->arena->ctx;
    *reader = (decompressor){compressed, archive_read_new(), archive_read_new()};
    if (!reader->stream || !reader->archive)
        rz_set_error(ctx, RITZ_OUT_OF_MEMORY, "out of host memory");
    else if (!open_stream(reader))
        report_corruption(compressed, reader->stream);
    else if (reader->filter_count > 1) /* libarchive would not verify an inner gzip's checksum */
        rz_input_reject(compressed, NULL,
                        "this was compressed more than once: decompress it first");
    else if (!open_members(reader))
        report_corruption(compressed, reader->archive);
    return ctx->status;
}

static void close_decompressor(decompressor *reader)
{
    archive_read_free(reader->archive);
    archive_read_free(reader->stream);
    rz_gzip_close(reader->gzip);
    rz_input_discard_range(reader->compressed, reader->compressed->begin,
                           reader->compressed->begin + reader->compressed->size);
}

/* Compressed data is not seekable, so each fetch restarts from the beginning. */
static int64_t fetch_member(const rz_input *input, size_t first, size_t end)
{
    decompressor reader;
    if (open_decompressor(&reader, input->archive)) {
        close_decompressor(&reader);
        return 0;
    }
    struct archive *archive = reader.archive;
    struct archive_entry *entry;
    for (int m = 0; m < input->member; m++)
        archive_read_next_header(archive, &entry);
    char scratch[SCRATCH_BYTES];
    int64_t newlines = 0;
    for (size_t at = 0; at < end;) {
        ssize_t read_count =
            at < first ? read_member(input->archive, archive, scratch,
                                     rz_min((int64_t)(first - at), SCRATCH_BYTES))
                       : read_member(input->archive, archive, input->begin + at, end - at);
        if (read_count <= 0) {
            report_corruption(input->archive, archive);
            break;
        }
        ssize_t skipped = at < first && input->newline ? read_count : 0;
#pragma omp simd reduction(+ : newlines)
        for (ssize_t k = 0; k < skipped; k++)
            newlines += scratch[k] == input->newline;
        at += read_count;
    }
    close_decompressor(&reader);
    return newlines;
}

static void load_member(const rz_input *compressed, struct archive *archive, const char *stem,
                        rz_input *member)
{
    rz_input_close(member);
    if (stem)
        snprintf(member->name, sizeof member->name, "%.250s(%.250s.mtx)", compressed->name, stem);
    else
        memcpy(member->name, compressed->name, sizeof member->name);
    member->fetch = member->distributed ? fetch_member : NULL;
    member->archive = compressed;
    member->member = archive_file_count(archive);
    rz_input_load(member, read_member, archive);
}

static bool ends_with(const char *name, const char *suffix)
{
    size_t length = strlen(name), tail = strlen(suffix);
    return length > tail && strcasecmp(name + length - tail, suffix) == 0;
}

/* Skips members that are not matrices, such as the "._" metadata files of macOS. */
static void find_stem(struct archive_entry *entry, char stem[MAX_NAME_BYTES])
{
    const char *path = archive_entry_pathname(entry);
    if (!path || archive_entry_filetype(entry) != AE_IFREG)
        return;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (name[0] != '.' && ends_with(name, ".mtx"))
        snprintf(stem, MAX_NAME_BYTES, "%.*s",
                 (int)rz_min((int64_t)strlen(name) - 4, MAX_NAME_BYTES), name);
}

/* An archive is read once, in order, so each shorter name replaces the one before. */
static void select_member(const rz_input *compressed, struct archive *archive, const char *stem,
                          member_names *seen, rz_input *matrix, rz_input *rhs)
{
    if (!seen->count++)
        memcpy(seen->common, stem, MAX_NAME_BYTES);
    size_t shared = 0;
    while (stem[shared] && stem[shared] == seen->common[shared])
        shared++;
    seen->common[shared] = '\0';

    bool is_rhs = ends_with(stem, "_b");
    char *best = is_rhs ? seen->rhs : seen->matrix;
    if (strcmp(stem, best) == 0) {
        rz_input_reject(compressed, NULL,
                        "the archive contains %s.mtx twice: extract it, and name one", stem);
    } else if (!best[0] || strlen(stem) < strlen(best)) {
        memcpy(best, stem, MAX_NAME_BYTES);
        load_member(compressed, archive, stem, is_rhs ? rhs : matrix);
    }
}

static void validate_members(const rz_input *compressed, const member_names *seen, rz_input *matrix,
                             rz_input *rhs)
{
    if (!seen->count) {
        rz_input_reject(compressed, NULL, "the archive contains no .mtx file");
    } else if (seen->count == 1 && seen->rhs[0]) {
        rz_input unloaded = *matrix;
        *matrix = *rhs;
        *rhs = unloaded;
    } else if (!seen->matrix[0] || strcmp(seen->matrix, seen->common) != 0) {
        rz_input_reject(compressed, NULL,
                        "the archive contains several matrices: extract it, and name one");
    } else if (strlen(seen->rhs) != strlen(seen->matrix) + 2) {
        rz_input_close(rhs);
    }
}

/* libarchive returns no name that the locale cannot encode, and zip's are often UTF-8. */
static int read_next_member(struct archive *archive, char stem[MAX_NAME_BYTES])
{
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), caller_locale = uselocale(utf8);
    struct archive_entry *entry;
    int result = archive_read_next_header(archive, &entry);
    if (result == ARCHIVE_OK || result == ARCHIVE_WARN)
        find_stem(entry, stem);
    uselocale(caller_locale);
    if (utf8)
        freelocale(utf8);
    return result;
}

static void read_members(const rz_input *compressed, struct archive *archive, rz_input *matrix,
                         rz_input *rhs)
{
    member_names seen = {0};
    while (!compressed->arena->ctx->status) {
        char stem[MAX_NAME_BYTES] = "";
        int result = read_next_member(archive, stem);
        if (result == ARCHIVE_EOF) {
            validate_members(compressed, &seen, matrix, rhs);
            return;
        }
        if (result != ARCHIVE_OK && result != ARCHIVE_WARN) {
            report_corruption(compressed, archive);
        } else if (archive_format(archive) == ARCHIVE_FORMAT_RAW) {
            load_member(compressed, archive, NULL, matrix);
            return;
        } else if (stem[0]) {
            select_member(compressed, archive, stem, &seen, matrix, rhs);
        }
    }
}

void rz_decompress(const rz_input *compressed, rz_input *matrix, rz_input *rhs)
{
    decompressor reader;
    if (!open_decompressor(&reader, compressed))
        read_members(compressed, reader.archive, matrix, rhs);
    /* A checksum comes last, beyond tar's end mark. */
    bool more = reader.filter_count && archive_format(reader.archive) != ARCHIVE_FORMAT_RAW;
    while (more && !compressed->arena->ctx->status)
        more = read_stream(reader.archive, &reader, &(const void *){NULL}) > 0;
    close_decompressor(&reader);
}

#endif
