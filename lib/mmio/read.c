/* The public readers: from bytes to a COO buffer, and then to the requested form. */
#include "core/view.h"
#include "mmio/assemble.h"
#include "mmio/decompress.h"
#include "mmio/petsc.h"
#include "mmio/symmetry.h"
#include "mmio/text_parser.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

typedef struct {
    rz_arena arena;
    ritz_file file;
    ritz_row_range own;
} owned_file;

/* Moves an array from the scratch arena to the result. */
static void *transfer_to_result(owned_file *result, rz_arena *scratch, void *array)
{
    return scratch->ctx->status ? NULL : rz_arena_adopt(&result->arena, scratch, array, 0, 0);
}

static ritz_type select_value_type(const rz_input *input, const rz_coo *coo)
{
    ritz_type requested = input->options.type;
    if (coo->component_count == 1)
        return requested;
    return requested == rz_get_single_type(requested) ? RITZ_COMPLEX_FLOAT : RITZ_COMPLEX_DOUBLE;
}

static void *convert_values(const rz_input *input, double *values, int64_t count,
                            int component_count, ritz_type type)
{
    rz_arena *arena = input->arena;
    int requested = rz_is_complex(type) ? 2 : 1;
    bool single = type == rz_get_single_type(type);
    if (requested == component_count && !single)
        return values;
    void *converted = rz_allocate_huge_pages(arena, count, ritz_type_size(type));
    if (!converted)
        return NULL;
    bool overflowed = false;
    RZ_FOR_EACH_BATCH (arena->ctx, batch_first, batch_end, count, count) {
#pragma omp parallel for reduction(| : overflowed) if (count > RZ_MIN_PARALLEL_COUNT)
        for (int64_t k = batch_first; k < batch_end; k++)
            for (int component = 0; component < component_count; component++) {
                double value = values[k * component_count + component];
                if (single)
                    ((float *)converted)[k * requested + component] = (float)value;
                else
                    ((double *)converted)[k * requested + component] = value;
                overflowed |= single && isinf((float)value);
            }
    }
    if (overflowed)
        rz_input_reject(input, input->size_line,
                        "this matrix has a value that is too large for a float");
    rz_arena_free(arena, values);
    return converted;
}

/* Reads the object at *offset. One that declares a symmetry is reduced to its lower triangle. */
static ritz_status read_coo(rz_input *input, size_t *offset, rz_coo *coo)
{
    ritz_context *ctx = input->arena->ctx;
    rz_text_layout layout = {0};
    if (rz_input_detect_content(input, NULL) == RZ_CONTENT_PETSC)
        return rz_read_petsc(input, offset, coo);
    *offset = input->size;
    if (rz_read_text(input, &layout, coo) || !coo->symmetry)
        return ctx->status;
    bool has_line_per_entry = coo->has_indices;
    if (!coo->has_indices)
        rz_coo_sparsify(input->arena, coo);
    if (ctx->status)
        return ctx->status;
    rz_symmetry_violation violation = rz_coo_reduce_to_lower(input->arena, coo);
    if (violation.reason)
        rz_input_reject(input,
                        has_line_per_entry ? rz_find_entry(layout.local_text, violation.entry)
                                           : input->size_line,
                        "entry (%d, %d) %s", coo->row[violation.entry] + 1,
                        coo->column[violation.entry] + 1, violation.reason);
    return ctx->status;
}

/* Transposes a row vector whose length is options.rows. */
static void transpose_row_vector(const rz_input *input, rz_coo *coo)
{
    if (input->options.rows && coo->rows != input->options.rows)
        rz_coo_transpose(coo);
}

/* Coordinates have a row for each node; or, as many meshers save them, a column for each. */
static void validate_coordinates(const rz_input *input, rz_coo *coo, int64_t rows)
{
    if (coo->rows <= 3 && coo->cols > 3)
        rz_coo_transpose(coo);
    if (coo->component_count != 1 || coo->cols < 2 || coo->cols > 3 || !coo->rows ||
        rows % coo->rows)
        rz_set_error(input->arena->ctx, RITZ_BAD_INPUT,
                     "%s: these %" PRId64 "x%" PRId64
                     " values are not 2 or 3 real coordinates for each "
                     "node of a matrix with %" PRId64 " rows",
                     input->name, coo->rows, coo->cols, rows);
    else
        coo->unknowns_per_node = rows / coo->rows;
}

/* Replaces a distributed buffer by this rank's rows, with both triangles. */
static ritz_status distribute_rows(rz_arena *arena, rz_coo *coo)
{
    if (!coo->distributed || rz_allreduce_status(arena->ctx))
        return arena->ctx->status;
    if (!coo->has_indices)
        rz_coo_sparsify(arena, coo);
    *coo = rz_coo_redistribute(arena, coo, coo->symmetry, NULL);
    return arena->ctx->status;
}

static rz_assembled_csr assemble_csr(const rz_input *input, rz_coo *coo, bool mirror)
{
    rz_assembled_csr rows = rz_coo_assemble(input->arena, coo, mirror);
    if (rows.overflowed)
        rz_input_reject(input, input->size_line, "the sum of duplicate entries overflows a double");
    return rows;
}

static ritz_csr convert_to_csr(owned_file *result, const rz_input *input, rz_coo *coo)
{
    rz_arena *arena = input->arena;
    int base = input->options.base;
    ritz_csr csr = {coo->rows, coo->cols, .type = select_value_type(input, coo), .base = base};
    if (!coo->has_indices)
        rz_coo_sparsify(arena, coo);
    bool hermitian = coo->symmetry == RZ_COO_HERMITIAN ||
                     (coo->symmetry == RZ_COO_SYMMETRIC && coo->component_count == 1);
    if (hermitian && input->options.keep_triangle) {
        /* The lower triangle by columns is the upper one by rows, and needs no sorting. */
        csr.stored = rz_is_nondecreasing(coo->column, coo->count) ? RITZ_UPPER : RITZ_LOWER;
        if (csr.stored == RITZ_UPPER)
            rz_coo_switch_triangle(coo);
    }
    rz_assembled_csr rows = assemble_csr(input, coo, coo->symmetry && !csr.stored);
    if (arena->ctx->status)
        return csr;

    int64_t entries = rows.row_offsets[csr.rows];
    int32_t *offsets32 =
        entries < INT32_MAX ? rz_allocate_huge_pages(arena, csr.rows + 1, sizeof *offsets32) : NULL;
#pragma omp parallel for if (csr.rows > RZ_MIN_PARALLEL_COUNT)
    for (int64_t i = 0; i <= csr.rows; i++)
        if (offsets32)
            offsets32[i] = (int32_t)(rows.row_offsets[i] + base);
        else
            rows.row_offsets[i] += base;
    int64_t shifted = base ? entries : 0;
#pragma omp parallel for simd if (parallel : shifted > RZ_MIN_PARALLEL_COUNT)
    for (int64_t k = 0; k < shifted; k++)
        rows.column[k]++;
    if (offsets32)
        csr.row_start = transfer_to_result(result, arena, offsets32);
    else
        csr.row_start64 = transfer_to_result(result, arena, rows.row_offsets);
    csr.column = transfer_to_result(result, arena, rows.column);
    csr.values = transfer_to_result(
        result, arena, convert_values(input, rows.values, entries, coo->component_count, csr.type));
    return csr;
}

/* Returns all elements in column-major order. */
static double *build_column_major(const rz_input *input, rz_coo *coo)
{
    int64_t m = coo->rows, n = coo->cols, component_count = coo->component_count;
    if (!coo->has_indices && (!coo->row_major || m == 1 || n == 1))
        return coo->values;
    rz_assembled_csr rows = {.values = coo->values};
    if (coo->has_indices)
        rows = assemble_csr(input, coo, coo->symmetry);
    double *dense = rz_allocate_huge_pages(input->arena, m * n, component_count * sizeof *dense);
    if (!dense)
        return NULL;
    RZ_FOR_EACH_BATCH (input->arena->ctx, batch_first, batch_end, m, coo->count) {
#pragma omp parallel for if (coo->count > RZ_MIN_PARALLEL_COUNT)
        for (int64_t i = batch_first; i < batch_end; i++) {
            int64_t first = rows.row_offsets ? rows.row_offsets[i] : i * n;
            int64_t last = rows.row_offsets ? rows.row_offsets[i + 1] : first + n;
            for (int64_t k = first; k < last; k++) {
                int64_t j = rows.row_offsets ? rows.column[k] : k - first;
                memcpy(dense + (i + j * m) * component_count, rows.values + k * component_count,
                       component_count * sizeof *dense);
            }
        }
    }
    return dense;
}

static ritz_dense convert_to_dense(owned_file *result, const rz_input *input, rz_coo *coo)
{
    ritz_type type = select_value_type(input, coo);
    void *data = convert_values(input, build_column_major(input, coo), coo->rows * coo->cols,
                                coo->component_count, type);
    return ritz_view(type, transfer_to_result(result, input->arena, data), coo->rows, coo->cols,
                     RITZ_COLUMN_MAJOR, 0);
}

static const char *get_scalar_type_name(const rz_input *input, const rz_coo *coo)
{
    if (rz_input_detect_content(input, NULL) == RZ_CONTENT_PETSC)
        return coo->component_count == 2 ? "complex128" : "float64";
    return coo->component_count == 2 ? "complex" : "real";
}

/* The right-hand side is the next object of the same input, or has one of its own. */
static void read_system(owned_file *result, rz_input *input, rz_input *rhs,
                        int64_t node_matrix_rows)
{
    ritz_file *file = &result->file;
    rz_coo coo = {0};
    size_t offset = 0;
    if (read_coo(input, &offset, &coo))
        return;
    file->scalar_type = get_scalar_type_name(input, &coo);
    transpose_row_vector(input, &coo);
    if (node_matrix_rows)
        validate_coordinates(input, &coo, node_matrix_rows);
    file->form = input->options.form;
    if (file->form == RITZ_FORM_AS_STORED)
        file->form = coo.has_indices ? RITZ_FORM_CSR : RITZ_FORM_DENSE;
    int64_t rows = coo.rows;
    if (distribute_rows(input->arena, &coo))
        return;
    result->own = (ritz_row_range){coo.first_row, coo.rows, rows};
    if (file->form == RITZ_FORM_CSR)
        file->csr = convert_to_csr(result, input, &coo);
    else
        file->dense = convert_to_dense(result, input, &coo);

    if (rhs->begin)
        offset = 0;
    else if (offset < input->size)
        rhs = input;
    if (!rhs->begin || input->options.skip_rhs || input->arena->ctx->status)
        return;
    rhs->options.form = RITZ_FORM_DENSE;
    rhs->options.square = false;
    rhs->options.rows = rows;
    coo = (rz_coo){0};
    if (read_coo(rhs, &offset, &coo))
        return;
    transpose_row_vector(rhs, &coo);
    if (!distribute_rows(rhs->arena, &coo))
        file->rhs = convert_to_dense(result, rhs, &coo);
}

typedef struct {
    const char *path;
    ritz_read_options options;
    bool distributed;
    int64_t node_matrix_rows; /* for node coordinates, the row count of the matrix; else 0 */
} read_request;

static void read_path(owned_file *result, read_request r)
{
    ritz_context *ctx = result->arena.ctx;
    rz_arena scratch = {ctx};
    rz_input input = {.arena = &scratch,
                      .options = r.options,
                      .distributed = r.distributed,
                      .holds_coordinates = r.node_matrix_rows > 0};
    rz_input member = input, rhs = input;
    rz_input_open(&input, r.path);
    double arguments[] = {(double)input.size,
                          r.options.form,
                          r.options.type,
                          r.options.base,
                          r.options.skip_rhs,
                          (double)r.options.rows,
                          (double)r.node_matrix_rows};
    if (r.distributed)
        rz_validate_same_on_all_ranks(ctx, "the file and the options", arguments,
                                      RZ_COUNT(arguments));
    bool compressed =
        !ctx->status && rz_input_detect_content(&input, NULL) == RZ_CONTENT_COMPRESSED;
    if (compressed)
        rz_decompress(&input, &member, &rhs);
    if (compressed && !r.distributed)
        rz_input_close(&input);
    if (!ctx->status)
        read_system(result, compressed ? &member : &input, &rhs, r.node_matrix_rows);
    rz_input_close(&member);
    rz_input_close(&input);
    rz_input_close(&rhs);
    rz_arena_free_all(&scratch);
}

/* An error in a file does not depend on the rank that found it, so the rank prefix is removed. */
static void allreduce_read_status(ritz_context *ctx, const char *path)
{
    const char *named =
        rz_allreduce_status(ctx) == RITZ_BAD_INPUT && path ? strstr(ctx->message, ", ") : NULL;
    if (named && strncmp(ctx->message, "on rank ", 8) == 0 && strstr(named + 2, path) == named + 2)
        memmove(ctx->message, named + 2, strlen(named + 2) + 1);
}

static ritz_status read_file(ritz_file **file, ritz_context *ctx, read_request r,
                             ritz_row_range *own)
{
    if (file)
        *file = NULL;
    if (!ctx)
        return RITZ_BAD_INPUT;
    RZ_DEVICE_SCOPE(ctx);
    rz_begin_call(ctx);
    ritz_read_options *options = &r.options;
    if (!file || !r.path)
        rz_set_error(ctx, RITZ_BAD_INPUT, "argument file or path is NULL");
    if ((unsigned)options->form > RITZ_FORM_AS_STORED || !rz_get_type_name(options->type) ||
        (unsigned)options->base > 1 || options->rows < 0 || r.node_matrix_rows < 0)
        rz_set_error(ctx, RITZ_BAD_INPUT, "options.form, type, base or rows is out of range");
    size_t memory = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    if (!options->max_bytes || options->max_bytes > memory)
        options->max_bytes = memory;

    owned_file *result = file && r.path ? rz_allocate_object(ctx, sizeof *result) : NULL;
    if (result)
        read_path(result, r);
    if (r.distributed)
        allreduce_read_status(ctx, r.path);
    if (result && ctx->status) {
        rz_arena_free_all(&result->arena);
    } else if (result) {
        *file = &result->file;
        if (own)
            *own = result->own;
    }
    return ctx->status;
}

static read_request create_request(const char *path, const ritz_read_options *options,
                                   bool distributed)
{
    return (read_request){path, options ? *options : (ritz_read_options){0}, distributed};
}

ritz_status ritz_file_read(ritz_file **file, ritz_context *ctx, const char *path,
                           const ritz_read_options *options)
{
    return read_file(file, ctx, create_request(path, options, false), NULL);
}

ritz_status ritz_file_read_rows(ritz_file **file, ritz_context *ctx, const char *path,
                                const ritz_read_options *options, ritz_row_range *own)
{
    return read_file(file, ctx, create_request(path, options, ctx && rz_get_rank_count(ctx) > 1),
                     own);
}

ritz_status ritz_file_read_nodes(ritz_file **file, ritz_context *ctx, const char *path,
                                 int64_t rows)
{
    read_request r = {path,
                      {RITZ_FORM_DENSE, .skip_rhs = true},
                      ctx && rz_get_rank_count(ctx) > 1,
                      rows ? rows : -1};
    return read_file(file, ctx, r, NULL);
}

void ritz_file_destroy(ritz_file *file)
{
    if (file)
        rz_arena_free_all(&((owned_file *)((char *)file - offsetof(owned_file, file)))->arena);
}
