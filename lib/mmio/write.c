/* The writers. The caller's arrays are copied to a COO buffer, which threads encode in batches. */
#include "core/view.h"
#include "mmio/assemble.h"
#include "mmio/numbers.h"
#include "mmio/petsc.h"

#include <endian.h>
#include <errno.h>
#include <inttypes.h>
#include <omp.h>
#include <string.h>

enum { MAX_LINE_BYTES = 4 * RZ_MAX_NUMBER_BYTES, COMPLEX_BYTES = 2 * sizeof(double) };

/* Binary items take less time to encode than to write, so short batches gain nothing. */
enum { BINARY_BATCH = 1 << 16 };

typedef struct {
    rz_arena arena;
    FILE *stream;
    ritz_write_options options;
    rz_coo coo;
    const int64_t *row_offsets; /* of each row, for PETSc */
    int width;                  /* of PETSc's integers */
} writer;

/* Encodes item k at `to`, and returns the end. */
typedef char *encoder(const writer *w, int64_t k, char *to);

static void report_write_error(writer *w, int error)
{
    rz_set_error(w->arena.ctx, RITZ_FILE_FAILURE, "cannot write: %s", strerror(error));
}

/* One thread writes its batch while the others encode theirs. All threads take part: libgomp
 * terminates those that a smaller team omits, and the next loop must restart them. */
static void write_items(writer *w, encoder *encode, int64_t count)
{
    bool binary = w->options.format == RITZ_FILE_PETSC;
    int64_t item = binary ? COMPLEX_BYTES : MAX_LINE_BYTES;
    int64_t length = binary ? BINARY_BATCH : rz_get_chunk_bytes(count * item) / item;
    int64_t batches = rz_ceil_div(count, length);
    int64_t buffer_count = rz_min(omp_get_max_threads(), batches),
            buffer_bytes = rz_min(count, length) * item;
    char *buffers = rz_arena_allocate_host(&w->arena, buffer_count, buffer_bytes);
    if (!buffers)
        return;
    int error = 0;
    RZ_FOR_EACH_BATCH (w->arena.ctx, batch_first, batch_end, batches, count) {
#pragma omp parallel for ordered schedule(dynamic) if (batches > 1)
        for (int64_t batch = batch_first; batch < batch_end; batch++) {
            char *begin = buffers + batch % buffer_count * buffer_bytes, *end = begin;
            for (int64_t k = batch * length; k < rz_min(count, (batch + 1) * length); k++)
                end = encode(w, k, end);
#pragma omp ordered
            if (!error && fwrite(begin, end - begin, 1, w->stream) != 1)
                error = errno ? errno : EIO;
        }
    }
    if (error)
        report_write_error(w, error);
    rz_arena_free(&w->arena, buffers);
}

static char *encode_line(const writer *w, int64_t k, char *to)
{
    const rz_coo *coo = &w->coo;
    if (coo->has_indices) {
        to = rz_print_index(to, coo->row[k] + 1, ' ');
        to = rz_print_index(to, coo->column[k] + 1, ' ');
    }
    if (coo->component_count == 2)
        to = rz_print_double(to, coo->values[2 * k], ' ');
    return rz_print_double(to, coo->values[(k + 1) * coo->component_count - 1], '\n');
}

static void write_matrix_market(writer *w)
{
    static const char *const symmetries[] = {"general", "symmetric", "hermitian"};
    const rz_coo *coo = &w->coo;
    fprintf(w->stream, "%%%%MatrixMarket matrix %s %s %s\n",
            coo->has_indices ? "coordinate" : "array",
            coo->component_count == 2 ? "complex" : "real", symmetries[coo->symmetry]);
    for (const char *line = w->options.comment; line && *line; line += strspn(line, "\r\n")) {
        int length = (int)strcspn(line, "\r\n");
        fprintf(w->stream, "%% %.*s\n", length, line);
        line += length;
    }
    fprintf(w->stream, "%" PRId64 " %" PRId64, coo->rows, coo->cols);
    if (coo->has_indices)
        fprintf(w->stream, " %" PRId64, coo->count);
    fputc('\n', w->stream);
    write_items(w, encode_line, coo->count);
}

static char *put_big_endian(char *to, int64_t value, int width)
{
    uint64_t bytes = htobe64((uint64_t)value << (64 - 8 * width));
    memcpy(to, &bytes, sizeof bytes);
    return to + width;
}

static char *encode_size(const writer *w, int64_t k, char *to)
{
    const rz_coo *coo = &w->coo;
    int64_t header[] = {coo->has_indices || coo->cols != 1 ? RZ_PETSC_MATRIX : RZ_PETSC_VECTOR,
                        coo->rows, coo->cols, coo->has_indices ? coo->count : RZ_PETSC_DENSE};
    return put_big_endian(to, header[k], w->width);
}

static char *encode_length(const writer *w, int64_t i, char *to)
{
    return put_big_endian(to, w->row_offsets[i + 1] - w->row_offsets[i], w->width);
}

static char *encode_column(const writer *w, int64_t k, char *to)
{
    return put_big_endian(to, w->coo.column[k], w->width);
}

static char *encode_value(const writer *w, int64_t k, char *to)
{
    const rz_coo *coo = &w->coo;
    int64_t position = coo->has_indices ? k : k / coo->cols + k % coo->cols * coo->rows;
    for (int component = 0; component < coo->component_count; component++) {
        int64_t bits;
        memcpy(&bits, &coo->values[position * coo->component_count + component], sizeof bits);
        to = put_big_endian(to, bits, sizeof bits);
    }
    return to;
}

static void write_petsc(writer *w)
{
    rz_coo *coo = &w->coo;
    if (coo->has_indices) {
        rz_assembled_csr rows = rz_coo_assemble(&w->arena, coo, coo->symmetry);
        if (w->arena.ctx->status)
            return;
        w->row_offsets = rows.row_offsets;
        coo->count = rows.row_offsets[coo->rows];
        coo->column = rows.column;
        coo->values = rows.values;
    }
    w->width = coo->has_indices && coo->count > INT32_MAX ? 8 : 4;
    write_items(w, encode_size, coo->has_indices || coo->cols != 1 ? 4 : 2);
    if (coo->has_indices) {
        write_items(w, encode_length, coo->rows);
        write_items(w, encode_column, coo->count);
    }
    write_items(w, encode_value, coo->count);
}

/* The array itself, or a copy if it is on the GPU. */
static const void *get_host_array(writer *w, const void *array, int64_t count, size_t size)
{
    ritz_context *ctx = w->arena.ctx;
    if (!ctx->gpu || !array || !rz_is_on_device(ctx, array, 1))
        return array;
    void *copy = rz_arena_allocate_host(&w->arena, count, size);
    rz_copy(ctx, copy, array, count * size);
    return copy;
}

static void copy_values(writer *w, ritz_dense view)
{
    int component_count = w->coo.component_count;
    bool single = view.type == rz_get_single_type(view.type);
    rz_strides strides = rz_get_strides(view);
    if (!view.rows || !view.cols)
        return;
    int64_t extent = (view.rows - 1) * strides.row + (view.cols - 1) * strides.column + 1;
    const void *data = get_host_array(w, view.data, extent, ritz_type_size(view.type));
    if (w->arena.ctx->status)
        return;
#pragma omp parallel for collapse(2) if (w->coo.count > RZ_MIN_PARALLEL_COUNT)
    for (int64_t j = 0; j < view.cols; j++)
        for (int64_t i = 0; i < view.rows; i++)
            for (int component = 0; component < component_count; component++) {
                int64_t from = (i * strides.row + j * strides.column) * component_count + component;
                w->coo.values[(i + j * view.rows) * component_count + component] =
                    single ? ((const float *)data)[from] : ((const double *)data)[from];
            }
}

typedef struct {
    const int32_t *indices32;
    const int64_t *indices64;
    int base;
} index_array;

static index_array fetch_indices(writer *w, index_array given, int64_t count)
{
    return (index_array){get_host_array(w, given.indices32, count, sizeof *given.indices32),
                         get_host_array(w, given.indices64, count, sizeof *given.indices64),
                         given.base};
}

/* Returns the 0-based index, or -1 if it is below the base. */
static int64_t get_index(index_array array, int64_t k)
{
    int64_t index = array.indices32   ? array.indices32[k]
                    : array.indices64 ? array.indices64[k]
                                      : -1;
    return index < array.base ? -1 : index - array.base;
}

static ritz_status copy_entries(writer *w, const ritz_csr *csr)
{
    ritz_context *ctx = w->arena.ctx;
    rz_coo *coo = &w->coo;
    int64_t rows = csr->rows, invalid_row = rows;
    index_array row_offsets = {csr->row_start, csr->row_start64, csr->base};
    row_offsets = fetch_indices(w, row_offsets, rows + 1);
    for (int64_t i = 0; i <= rows && !ctx->status; coo->count = get_index(row_offsets, i++))
        if (i ? get_index(row_offsets, i) < coo->count : get_index(row_offsets, i) != 0)
            rz_set_error(ctx, RITZ_BAD_INPUT,
                         "row_start must start at base and be nondecreasing; see element %" PRId64,
                         i);
    ritz_dense values = ritz_view(csr->type, csr->values, coo->count, 1, RITZ_COLUMN_MAJOR, 0);
    if (ctx->status || rz_validate_view(ctx, "the array of values", values, csr->type))
        return ctx->status;
    index_array column = {csr->column, csr->column64, csr->base};
    column = fetch_indices(w, column, coo->count);
    rz_coo_allocate(&w->arena, coo);
    copy_values(w, values);
    if (ctx->status)
        return ctx->status;
    RZ_FOR_EACH_BATCH (ctx, batch_first, batch_end, rows, coo->count) {
#pragma omp parallel for reduction(min : invalid_row) if (coo->count > RZ_MIN_PARALLEL_COUNT)
        for (int64_t i = batch_first; i < batch_end; i++) {
            int64_t first = csr->stored == RITZ_UPPER ? i : 0;
            int64_t last = csr->stored == RITZ_LOWER ? i : csr->cols - 1;
            for (int64_t k = get_index(row_offsets, i); k < get_index(row_offsets, i + 1); k++) {
                int64_t j = get_index(column, k);
                invalid_row = j < first || j > last ? rz_min(invalid_row, i) : invalid_row;
                coo->row[k] = (int32_t)i;
                coo->column[k] = (int32_t)j;
            }
        }
    }
    if (invalid_row < rows)
        return rz_set_error(ctx, RITZ_BAD_INPUT, "row %" PRId64 " has a column outside the %s",
                            invalid_row + csr->base, csr->stored ? "stored triangle" : "matrix");
    if (csr->stored == RITZ_UPPER && !ctx->status)
        rz_coo_switch_triangle(coo); /* Matrix Market stores the lower triangle */
    return RITZ_OK;
}

static writer start_writing(ritz_context *ctx, FILE *stream, const ritz_write_options *options,
                            int64_t rows, int64_t cols, ritz_type type)
{
    rz_begin_call(ctx);
    writer w = {{ctx}, stream, options ? *options : (ritz_write_options){0}};
    w.coo = (rz_coo){rows, cols, .component_count = rz_is_complex(type) ? 2 : 1};
    if (!stream || (unsigned)w.options.format > RITZ_FILE_PETSC)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "argument stream is NULL, or options.format is not a ritz_file_format");
    if (rows < 0 || cols < 0 || rows > INT32_MAX || cols > INT32_MAX)
        rz_set_error(ctx, RITZ_BAD_INPUT, "a file cannot hold a %" PRId64 "x%" PRId64 " matrix",
                     rows, cols);
    return w;
}

static ritz_status finish_writing(writer *w)
{
    ritz_context *ctx = w->arena.ctx;
    if (!ctx->status)
        (w->options.format == RITZ_FILE_PETSC ? write_petsc : write_matrix_market)(w);
    if (!ctx->status && (fflush(w->stream) != 0 || ferror(w->stream)))
        report_write_error(w, errno);
    rz_arena_free_all(&w->arena);
    return ctx->status;
}

ritz_status ritz_csr_write(ritz_context *ctx, FILE *stream, const ritz_csr *csr,
                           const ritz_write_options *options)
{
    if (!ctx)
        return RITZ_BAD_INPUT;
    ritz_csr given = csr ? *csr : (ritz_csr){0};
    RZ_DEVICE_SCOPE(ctx);
    writer w = start_writing(ctx, stream, options, given.rows, given.cols, given.type);
    w.coo.has_indices = true;
    if (given.stored)
        w.coo.symmetry = w.coo.component_count == 2 ? RZ_COO_HERMITIAN : RZ_COO_SYMMETRIC;
    if (!given.row_start == !given.row_start64 || (unsigned)given.base > 1 ||
        (unsigned)given.stored > RITZ_LOWER || (given.stored && given.rows != given.cols))
        rz_set_error(
            ctx, RITZ_BAD_INPUT,
            "csr needs exactly one of row_start and row_start64, base 0 or 1, and rows == cols "
            "if it stores one triangle");
    if (!ctx->status)
        copy_entries(&w, &given);
    return finish_writing(&w);
}

ritz_status ritz_dense_write(ritz_context *ctx, FILE *stream, ritz_dense dense,
                             const ritz_write_options *options)
{
    if (!ctx)
        return RITZ_BAD_INPUT;
    RZ_DEVICE_SCOPE(ctx);
    writer w = start_writing(ctx, stream, options, dense.rows, dense.cols, dense.type);
    if (!rz_validate_view(ctx, "the matrix", dense, dense.type)) {
        w.coo.count = dense.rows * dense.cols;
        rz_coo_allocate(&w.arena, &w.coo);
        copy_values(&w, dense);
    }
    return finish_writing(&w);
}
