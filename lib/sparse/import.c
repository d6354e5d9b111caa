#include "sparse/import.h"

#include "core/sort.h"
#include "sparse/import_kernels.h"

#include <inttypes.h>

ritz_status rz_validate_shape(ritz_context *ctx, int64_t rows, int64_t cols, ritz_type type,
                              int base, ritz_stored stored)
{
    if (rows < 0 || cols < 0 || rows >= INT32_MAX || cols >= INT32_MAX)
        return rz_set_error(ctx, RITZ_BAD_INPUT,
                            "the matrix is %" PRId64 "x%" PRId64
                            ", but each size must be from 0 to %d",
                            rows, cols, INT32_MAX - 1);
    if (!rz_get_type_name(type) || (unsigned)stored > RITZ_LOWER)
        return rz_set_error(ctx, RITZ_BAD_INPUT,
                            "the matrix has an invalid type or stored: type = %d, stored = %d",
                            (int)type, (int)stored);
    if (base != 0 && base != 1)
        return rz_set_error(ctx, RITZ_BAD_INPUT, "base = %d must be 0 or 1", base);
    if (stored != RITZ_WHOLE && rows != cols)
        return rz_set_error(
            ctx, RITZ_BAD_INPUT,
            "a matrix given by one triangle must be square, not %" PRId64 "x%" PRId64, rows, cols);
    return ctx->status;
}

/* Reads only the end of the first half of what was promised. If the array is 32-bit that is its
 * end, where sorted indices are least likely to be zeros. True offsets may pass 2^32, but then the
 * two halves of one do not look like ascending offsets themselves. */
void rz_validate_index_width(ritz_context *ctx, const char *name, const int64_t *int64,
                             int64_t count, bool offsets)
{
    int64_t sample[16] = {0}, first = rz_max(count / 2 - RZ_COUNT(sample), 0);
    if (int64)
        rz_copy_to_host(ctx, sample, int64 + first, (count / 2 - first) * sizeof *sample);
    for (int i = 0; i < RZ_COUNT(sample); i++)
        if (sample[i] > UINT32_MAX && (!offsets || sample[i] >> 32 >= (uint32_t)sample[i]))
            rz_set_error(ctx, RITZ_BAD_INPUT,
                         "%s64[%" PRId64 "] is %" PRId64
                         ": are these 32-bit indices, declared as 64-bit?",
                         name, first + i, sample[i]);
}

/* A binding that knows its arrays' lengths passes a null pointer for one that is too short. */
static void reject_missing_array(ritz_context *ctx, const char *name, int64_t count)
{
    rz_set_error(ctx, RITZ_BAD_INPUT, "%s is NULL or too short: expected %" PRId64 " elements",
                 name, count);
}

typedef enum { INDICES, OFFSETS, UNCHECKED } width_check;

static rz_indices get_device_indices(rz_arena *arena, const char *name, const int32_t *int32,
                                     const int64_t *int64, int64_t count, int base,
                                     width_check check)
{
    rz_indices indices = {.base = base};
    if (count && int32 && int64)
        rz_set_error(arena->ctx, RITZ_BAD_INPUT, "both %s and %s64 are set; expected exactly one",
                     name, name);
    if (count && !int32 && !int64)
        reject_missing_array(arena->ctx, name, count);
    if (int32) {
        indices.int32 = rz_get_device_pointer(arena, int32, count, sizeof *int32);
    } else {
        if (check != UNCHECKED)
            rz_validate_index_width(arena->ctx, name, int64, count, check == OFFSETS);
        indices.int64 = rz_get_device_pointer(arena, int64, count, sizeof *int64);
    }
    return indices;
}

/* Element k, as the caller gave it. */
static int64_t read_index(ritz_context *ctx, rz_indices indices, int64_t k)
{
    int32_t int32 = 0;
    int64_t int64 = 0;
    if (indices.int32)
        rz_copy_to_host(ctx, &int32, indices.int32 + k, sizeof int32);
    else
        rz_copy_to_host(ctx, &int64, indices.int64 + k, sizeof int64);
    return int32 + int64;
}

int32_t *rz_import_indices(rz_arena *arena, const char *name, const int32_t *int32,
                           const int64_t *int64, int64_t count, int base)
{
    rz_indices from = get_device_indices(arena, name, int32, int64, count, base, INDICES);
    if (from.int32 && !base)
        return (int32_t *)from.int32;
    int32_t *to = rz_arena_allocate(arena, count, sizeof *to);
    int64_t k = get_first_index(import_indices(arena->ctx, count, (index_args){from, to}).of[0]);
    if (k >= 0)
        rz_set_error(arena->ctx, RITZ_BAD_INPUT, "%s%s[%" PRId64 "], %" PRId64 ", is out of range",
                     name, int32 ? "" : "64", k, read_index(arena->ctx, from, k));
    rz_arena_free(arena, from.int32 ? (const void *)from.int32 : from.int64);
    return to;
}

rz_csr rz_import_offsets(rz_arena *arena, const char *name, const int32_t *int32,
                         const int64_t *int64, int64_t rows, int base)
{
    ritz_context *ctx = arena->ctx;
    rz_arena scratch = {ctx};
    rz_indices starts = get_device_indices(&scratch, name, int32, int64, rows + 1, base, OFFSETS);
    rz_csr A = rz_csr_create_shape(arena, rows, 0, 1, RITZ_DOUBLE);
    rz_reduction t = import_offsets(ctx, rows + 1, (index_args){starts, A.row_offsets});
    rz_arena_free_all(&scratch);

    int64_t bad = get_first_index(t.of[FIRST_BAD_OFFSET]);
    if (bad == 0)
        rz_set_error(ctx, RITZ_BAD_INPUT, "%s[0] must equal the base, %d", name, base);
    else if (bad > 0)
        rz_set_error(ctx, RITZ_BAD_INPUT, "%s[%" PRId64 "] is less than the previous offset%s",
                     name, bad,
                     int32 && bad % 2 ? ": are these 64-bit indices, declared as 32-bit?" : "");
    else if (t.of[LAST_OFFSET] > RZ_FIRST_INDEX_BASE)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "%s ends with a nonzero count of %g, which is out of range", name,
                     t.of[LAST_OFFSET]);
    A.nonzero_count = ctx->status ? 0 : (int64_t)t.of[LAST_OFFSET];
    return A;
}

int32_t *rz_list_rows(rz_arena *arena, const rz_csr *A)
{
    int32_t *row = rz_arena_allocate(arena, A->nonzero_count, sizeof *row);
    list_rows(arena->ctx, A->nonzero_count, (list_rows_args){*A, row});
    return row;
}

static int64_t all_columns(const ritz_context *ctx, const rz_import *import)
{
    return rz_has_halo(&import->halo) ? import->halo.rank_offsets[rz_get_rank_count(ctx)]
                                      : import->given.cols;
}

/* Entry k, whose column counts from 0 among all `cols`. */
static void reject_entry(ritz_context *ctx, const rz_import *import, int64_t k, int64_t column,
                         int64_t cols, const char *cause)
{
    const rz_csr *A = &import->given;
    rz_arena scratch = {ctx};
    rz_csr host = {.rows = A->rows,
                   .row_offsets =
                       rz_arena_allocate_host(&scratch, A->rows + 1, sizeof *A->row_offsets)};
    rz_copy_to_host(ctx, host.row_offsets, A->row_offsets, (A->rows + 1) * sizeof *A->row_offsets);
    if (!ctx->status)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "the entry at row %" PRId64 ", column %" PRId64 " of the %" PRId64 "x%" PRId64
                     " matrix (%d-based) %s",
                     import->first_row + rz_csr_find_row(&host, k) + import->base,
                     column + import->base, rz_max(import->all_rows, A->rows), cols, import->base,
                     cause);
    rz_arena_free_all(&scratch);
}

static int64_t column_of(ritz_context *ctx, const rz_import *import, int64_t k)
{
    rz_arena scratch = {ctx};
    rz_halo host = import->halo;
    int64_t *ghost = rz_arena_allocate_host(&scratch, rz_get_ghost_count(&host), sizeof *ghost);
    int32_t place;
    rz_copy(ctx, ghost, host.ghost, rz_get_ghost_count(&host) * sizeof *ghost);
    rz_copy_to_host(ctx, &place, import->given.column_indices + k, sizeof place);
    host.ghost = ghost;
    int64_t column = ctx->status ? 0 : rz_get_global_index(&host, place);
    rz_arena_free_all(&scratch);
    return column;
}

static bool cancels(rz_reduction t)
{
    bool balanced = t.of[CHECKSUM] == 0 && t.of[CHECKSUM + 1] == 0 && t.of[CHECKSUM + 2] == 0;
    return t.of[COMPLEX_DIAGONAL] == 0 && balanced;
}

bool rz_import_is_hermitian(ritz_context *ctx, const rz_import *import)
{
    return cancels(rz_allreduce(ctx, import->asymmetry, COMPLEX_DIAGONAL + 1, 0)) &&
           import->all_rows == all_columns(ctx, import);
}

/* Checks import->given and notes its symmetry. Returns whether it is sorted, with no repeats. */
static bool validate_matrix(ritz_context *ctx, rz_import *import)
{
    static const struct {
        int peak;
        const char *cause;
    } faults[] = {
        {BAD_COLUMN, "is out of range"},
        {NOT_FINITE, "is NaN or infinite"},
        {WRONG_TRIANGLE, "is outside the triangle that `stored` names"},
    };
    const rz_csr *A = &import->given;
    rz_reduction t =
        validate_entries(ctx, A->type, A->nonzero_count,
                         (validation_args){*A, import->stored, import->halo, import->first_row});
    for (int f = 0; f < RZ_COUNT(faults); f++) {
        int64_t k = get_first_index(t.of[faults[f].peak]);
        if (k >= 0)
            reject_entry(ctx, import, k, column_of(ctx, import, k), all_columns(ctx, import),
                         faults[f].cause);
    }
    import->asymmetry = t;
    import->hermitian = A->rows == A->cols && cancels(t);
    return t.of[UNSORTED] == 0;
}

/* Makes import->matrix from import->given, or only its values if it has its pattern already. */
static void mirror(rz_arena *arena, rz_import *import)
{
    ritz_context *ctx = arena->ctx;
    const rz_csr *given = &import->given;
    if (import->stored == RITZ_WHOLE) {
        import->matrix = *given;
        return;
    }
    mirror_args v = {import->matrix, *given, *given, import->stored == RITZ_LOWER};
    if (!v.A.row_offsets) {
        rz_arena scratch = {ctx};
        *(v.lower_given ? &v.upper : &v.lower) = rz_transpose_pattern(&scratch, given);
        v.A = rz_csr_create_shape(arena, given->rows, given->cols, 1, given->type);
        mirror_lengths(ctx, v.A.rows, v);
        rz_csr_allocate(arena, &v.A);
        mirror_columns(ctx, v.A.nonzero_count, v);
        rz_arena_free_all(&scratch);
    } else {
        v.A.values = rz_arena_allocate(arena, v.A.nonzero_count, ritz_type_size(v.A.type));
    }
    mirror_values(ctx, v.A.type, v.A.nonzero_count, v);
    import->matrix = v.A;
}

static const void *get_device_values(rz_arena *arena, const rz_import *import, const void *values)
{
    if (import->values && !values)
        reject_missing_array(arena->ctx, "values", import->values);
    return rz_get_device_pointer(arena, values, import->values, ritz_type_size(import->given.type));
}

void rz_import_values(rz_arena *arena, rz_import *import, const void *values)
{
    ritz_context *ctx = arena->ctx;
    rz_arena scratch = {ctx};
    rz_csr *A = &import->given;
    size_t size = ritz_type_size(A->type);
    values = get_device_values(&scratch, import, values);
    A->values = import->run ? rz_arena_allocate(arena, A->nonzero_count, size)
                            : rz_arena_adopt(arena, &scratch, values, A->nonzero_count, size);
    if (import->run)
        sum_runs(
            ctx, A->type, A->nonzero_count,
            (assembly_args){*A, .run = import->run, .source = import->source, .values = values});
    rz_arena_free_all(&scratch);
    validate_matrix(ctx, import);
    mirror(arena, import);
}

void rz_import_entries(rz_arena *arena, rz_import *import, const int32_t *row,
                       const int32_t *column, const void *values)
{
    ritz_context *ctx = arena->ctx;
    rz_arena scratch = {ctx};
    const rz_csr *shape = &import->given;
    assembly_args v = {
        .count = import->values, .bits = rz_count_bits(shape->cols), .row = row, .column = column};
    v.key = rz_arena_allocate(&scratch, v.count, sizeof *v.key);
    v.source = rz_arena_allocate(arena, v.count, sizeof *v.source);
    make_keys(ctx, v.count, v);
    rz_sort64(ctx, v.key, v.source, v.count, v.bits + rz_count_bits(shape->rows + 1));
    v.count -= import->ignored;

    v.number = rz_arena_allocate(&scratch, v.count + 1, sizeof *v.number);
    mark_runs(ctx, v.count, v);
    v.A = rz_csr_create_shape(arena, shape->rows, shape->cols, 1, shape->type);
    v.A.nonzero_count = rz_scan(ctx, v.number, v.count);
    v.A.column_indices = rz_arena_allocate(arena, v.A.nonzero_count, sizeof *v.A.column_indices);
    v.run = rz_arena_allocate(arena, v.A.nonzero_count + 1, sizeof *v.run);
    place_runs(ctx, v.count + 1, v);
    rz_arena_free_all(&scratch);

    import->given = v.A;
    import->run = v.run;
    import->source = v.source;
    rz_import_values(arena, import, values);
}

/* Starts an import with the offsets of the caller's rows. Returns false after a failure. */
static bool import_row_offsets(rz_arena *arena, rz_import *import, const ritz_csr *csr,
                               int64_t cols)
{
    *import = (rz_import){.stored = csr->stored, .base = csr->base};
    if (rz_validate_shape(arena->ctx, csr->rows, cols, csr->type, csr->base, csr->stored))
        return false;
    rz_csr *A = &import->given;
    *A = rz_import_offsets(arena, "row_start", csr->row_start, csr->row_start64, csr->rows,
                           csr->base);
    A->cols = (int32_t)cols;
    A->type = csr->type;
    import->values = A->nonzero_count;
    return !arena->ctx->status;
}

/* Ends an import that has its columns. */
static void load_values(rz_arena *arena, rz_import *import, const void *values)
{
    rz_csr *A = &import->given;
    A->values = (void *)get_device_values(arena, import, values);
    if (validate_matrix(arena->ctx, import)) {
        mirror(arena, import);
        return;
    }
    rz_csr unsorted = *A;
    int32_t *row = rz_list_rows(arena, A);
    rz_import_entries(arena, import, row, unsorted.column_indices, unsorted.values);
    rz_arena_free(arena, row);
    rz_csr_free(arena, &unsorted);
}

void rz_import_csr(rz_arena *arena, rz_import *import, const ritz_csr *csr)
{
    if (!import_row_offsets(arena, import, csr, csr->cols))
        return;
    import->given.column_indices =
        rz_import_indices(arena, "column", csr->column, csr->column64, import->values, csr->base);
    load_values(arena, import, csr->values);
}

static void check_global_columns(ritz_context *ctx, const rz_import *import, rz_indices column,
                                 int64_t cols)
{
    int64_t k = get_first_index(
        find_invalid_index(ctx, import->values, (index_args){column, .limit = cols}).of[0]);
    if (k >= 0)
        reject_entry(ctx, import, k, read_index(ctx, column, k) - column.base, cols,
                     "is out of range");
}

void rz_import_rows(rz_arena *arena, rz_import *import, const ritz_csr *rows)
{
    ritz_context *ctx = arena->ctx;
    int64_t ranks = rz_get_rank_count(ctx), rank = rz_get_rank(ctx), cols = rows->cols;
    if (rows->stored != RITZ_WHOLE)
        rz_set_error(ctx, RITZ_BAD_INPUT,
                     "rows.stored = %d must be RITZ_WHOLE for a distributed matrix",
                     (int)rows->stored);
    if (cols < 0 || cols / ranks >= INT32_MAX)
        rz_set_error(ctx, RITZ_BAD_INPUT, "rows.cols = %" PRId64 " must be from 0 to %d per rank",
                     cols, INT32_MAX - 1);
    import_row_offsets(arena, import, rows, 0);
    const int64_t *split = rz_gather_offsets(arena, rows->rows);
    if (!split)
        return;
    import->first_row = split[rank];
    import->all_rows = split[ranks];
    if (cols != import->all_rows)
        split = rz_gather_offsets(arena, cols / ranks + (rank < cols % ranks));

    rz_arena scratch = {ctx};
    rz_csr *A = &import->given;
    /* A true column past 2^32 would look like two 32-bit ones. */
    rz_indices column =
        get_device_indices(&scratch, "column", rows->column, rows->column64, A->nonzero_count,
                           rows->base, cols > UINT32_MAX ? UNCHECKED : INDICES);
    check_global_columns(ctx, import, column, cols);
    A->column_indices = rz_arena_allocate(arena, A->nonzero_count, sizeof *A->column_indices);
    import->halo = rz_halo_create(arena, split, 1, column, A->nonzero_count, A->column_indices);
    A->cols = (int32_t)(import->halo.local_count + rz_get_ghost_count(&import->halo));
    rz_arena_free_all(&scratch);
    load_values(arena, import, rows->values);
}

void rz_import_copy_arrays(rz_arena *arena, rz_import *import)
{
    rz_csr *A = &import->given;
    A->column_indices = rz_arena_adopt(arena, arena, A->column_indices, A->nonzero_count,
                                       sizeof *A->column_indices);
    A->values = rz_arena_adopt(arena, arena, A->values, A->nonzero_count, ritz_type_size(A->type));
    if (import->stored == RITZ_WHOLE)
        import->matrix = *A;
}
