#include "mmio/petsc.h"

#include "mmio/distribute.h"
#include "mmio/petsc_scalar.h"

#include <endian.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The unread part of the file. */
typedef struct {
    const rz_input *input;
    const char *at;
    int64_t bytes;
    int width; /* of an integer */
} binary_cursor;

static int64_t load_integer(const char *at, int width, int64_t k)
{
    uint32_t bits32;
    uint64_t bits64;
    if (width == sizeof bits32) {
        memcpy(&bits32, at + k * width, sizeof bits32);
        return (int32_t)be32toh(bits32);
    }
    memcpy(&bits64, at + k * width, sizeof bits64);
    return (int64_t)be64toh(bits64);
}

/* Skips an array and returns its start, or NULL if the file is too short. */
static const char *skip_array(binary_cursor *cursor, int64_t count, int size)
{
    if (count < 0 || count > cursor->bytes / size)
        return NULL;
    const char *array = cursor->at;
    cursor->at += count * size;
    cursor->bytes -= count * size;
    return array;
}

/* Reads the class and the sizes. False if they are not those of a matrix or a vector. */
static bool read_sizes(binary_cursor *cursor, rz_coo *coo)
{
    int width = cursor->width;
    rz_input_fetch_range(cursor->input, cursor->at, 4 * width);
    const char *header = skip_array(cursor, 2, width);
    int64_t class = header ? load_integer(header, width, 0) : 0;
    if (class != RZ_PETSC_VECTOR && (class != RZ_PETSC_MATRIX || !skip_array(cursor, 2, width)))
        return false;
    bool vector = class == RZ_PETSC_VECTOR;
    *coo = (rz_coo){.rows = load_integer(header, width, 1),
                    .cols = vector ? 1 : load_integer(header, width, 2),
                    .count = vector ? RZ_PETSC_DENSE : load_integer(header, width, 3),
                    .row_major = true};
    coo->has_indices = coo->count != RZ_PETSC_DENSE;
    if (!coo->has_indices && __builtin_mul_overflow(coo->rows, coo->cols, &coo->count))
        return false;
    return coo->rows >= 0 && coo->cols >= 0 && coo->count >= 0;
}

/* Returns the scalar size at which the values end with the file or at another object, or 0. */
static int detect_scalar_bytes(binary_cursor file, int64_t count)
{
    enum { FIRST_CLASS = 1211211, LAST_CLASS = 1211299 };
    /* Smallest first, as a larger size could span the next object. */
    for (int bytes = count ? 4 : 8; bytes <= 32; bytes *= 2) {
        binary_cursor cursor = file;
        if (!skip_array(&cursor, count, bytes))
            break;
        rz_input_fetch_range(cursor.input, cursor.at, cursor.width);
        int64_t next = cursor.bytes >= cursor.width ? load_integer(cursor.at, cursor.width, 0) : 0;
        if (!cursor.bytes || (next >= FIRST_CLASS && next <= LAST_CLASS))
            return bytes;
    }
    return 0;
}

/* Sets the number of doubles in a value, or rejects the scalar type. */
static ritz_status read_scalar_type(binary_cursor *cursor, rz_coo *coo)
{
    const rz_input *input = cursor->input;
    bool has_indices = !coo->has_indices || (skip_array(cursor, coo->rows, cursor->width) &&
                                             skip_array(cursor, coo->count, cursor->width));
    int bytes = has_indices ? detect_scalar_bytes(*cursor, coo->count) : 0;
    if (!bytes)
        return rz_input_reject(input, NULL,
                               "its size of %zu bytes does not match the %" PRId64
                               " entries in its "
                               "header: it is truncated, or not in double precision",
                               input->size, coo->count);
    const char *type = rz_detect_unsupported_scalar(input, coo, cursor->at, bytes);
    if (type)
        return rz_input_reject(
            input, NULL,
            "%s %s values, but only double precision is supported: write it from a "
            "double-precision PETSc, or as Matrix Market",
            bytes == 4 ? "it is truncated, or has" : "its bytes indicate", type);
    coo->component_count = bytes / (int)sizeof(double);
    return input->arena->ctx->status;
}

/* Restricts the buffer to the entries of these rows, and returns their row offsets. */
static int64_t *read_row_lengths(const rz_input *input, const char *lengths, int width,
                                 rz_partition rows, rz_coo *coo)
{
    int64_t *row_offsets =
                rz_allocate_huge_pages(input->arena, rows.count + 1, sizeof *row_offsets),
            summed = 0;
    if (!row_offsets)
        return NULL;
    rz_input_fetch_range(input, lengths + rows.first * width, rows.count * width);
    for (; summed < rows.count; summed++) {
        int64_t length = load_integer(lengths, width, rows.first + summed);
        if (length < 0 || length > coo->count - row_offsets[summed])
            break;
        row_offsets[summed + 1] = row_offsets[summed] + length;
    }
    rz_partition entries =
        rz_scan_local_count(input->arena->ctx, input->distributed, row_offsets[summed]);
    if (summed < rows.count || entries.total != coo->count)
        rz_input_reject(input, NULL, "the row lengths do not add up to the %" PRId64 " entries",
                        coo->count);
    coo->first = entries.first;
    coo->count = entries.count;
    return row_offsets;
}

static ritz_status read_indices(const rz_input *input, const char *lengths, int width, rz_coo *coo)
{
    ritz_context *ctx = input->arena->ctx;
    rz_partition rows = rz_partition_evenly(ctx, input->distributed, coo->rows);
    int64_t *row_offsets = read_row_lengths(input, lengths, width, rows, coo),
            first_invalid = rows.total;
    rz_coo_allocate(input->arena, coo);
    if (!row_offsets || ctx->status)
        return ctx->status;
    const char *columns = lengths + (rows.total + coo->first) * width;
    rz_input_fetch_range(input, columns, coo->count * width);
    RZ_FOR_EACH_BATCH (ctx, batch_first, batch_end, rows.count, coo->count) {
#pragma omp parallel for reduction(min : first_invalid) if (coo->count > RZ_MIN_PARALLEL_COUNT)
        for (int64_t i = batch_first; i < batch_end; i++)
            for (int64_t k = row_offsets[i]; k < row_offsets[i + 1]; k++) {
                int64_t j = load_integer(columns, width, k);
                if (j < 0 || j >= coo->cols)
                    first_invalid = rz_min(first_invalid, rows.first + i);
                coo->row[k] = (int32_t)(rows.first + i);
                coo->column[k] = (int32_t)j;
            }
    }
    rz_arena_free(input->arena, row_offsets);
    if (first_invalid < rows.total)
        rz_input_reject(input, NULL, "row %" PRId64 " (from 0) has a column outside the matrix",
                        first_invalid);
    return input->distributed ? rz_allreduce_status(ctx) : ctx->status;
}

static ritz_status read_values(const rz_input *input, const char *values, rz_coo *coo)
{
    int64_t count = coo->count * coo->component_count, first_invalid = count;
    values += coo->first * coo->component_count * sizeof(double);
    rz_input_fetch_range(input, values, count * (int64_t)sizeof(double));
    RZ_FOR_EACH_BATCH (input->arena->ctx, batch_first, batch_end, count, count) {
#pragma omp parallel for reduction(min : first_invalid) if (count > RZ_MIN_PARALLEL_COUNT)
        for (int64_t k = batch_first; k < batch_end; k++) {
            int64_t bits = load_integer(values, sizeof bits, k);
            memcpy(&coo->values[k], &bits, sizeof bits);
            if (!isfinite(coo->values[k]))
                first_invalid = rz_min(first_invalid, k);
        }
    }
    if (first_invalid < count)
        return rz_input_reject(input, NULL,
                               "the value at byte %td is not finite: NaN and infinity are rejected",
                               values + first_invalid * sizeof(double) - input->begin);
    return input->arena->ctx->status;
}

ritz_status rz_read_petsc(const rz_input *input, size_t *offset, rz_coo *coo)
{
    ritz_context *ctx = input->arena->ctx;
    int width = input->begin[1] ? 4 : 8; /* the first class has three bytes */
    binary_cursor cursor = {input, input->begin + *offset, (int64_t)(input->size - *offset), width};
    if (!read_sizes(&cursor, coo))
        return rz_input_reject(input, NULL,
                               "this PETSc file does not start with a matrix or a vector");
    const char *lengths = cursor.at;
    if (read_scalar_type(&cursor, coo))
        return ctx->status;
    coo->distributed = input->distributed;
    if (rz_coo_validate_same_shape(ctx, coo) || rz_input_validate_size(input, coo))
        return ctx->status;
    rz_partition entries = rz_partition_evenly(ctx, input->distributed, coo->count);
    if (coo->has_indices) {
        read_indices(input, lengths, width, coo);
    } else {
        coo->first = entries.first;
        coo->count = entries.count;
        rz_coo_allocate(input->arena, coo);
    }
    if (ctx->status || read_values(input, cursor.at, coo))
        return ctx->status;

    skip_array(&cursor, entries.total, coo->component_count * (int)sizeof(double));
    size_t end = cursor.at - input->begin;
    rz_coo next;
    bool rhs = coo->has_indices && read_sizes(&cursor, &next) && !next.has_indices &&
               next.rows == coo->rows;
    *offset = rhs ? end : input->size;
    return RITZ_OK;
}
