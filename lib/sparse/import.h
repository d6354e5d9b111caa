/* From the caller's arrays to a checked rz_csr that holds both triangles. */
#ifndef RZ_SPARSE_IMPORT_H
#define RZ_SPARSE_IMPORT_H

#include "ritz/operator.h"
#include "sparse/distributed_csr.h"

/* The result, and the way from the caller's values to it. Arrays that needed no change are the
 * caller's own; the others belong to the arena. */
typedef struct {
    rz_csr matrix;
    bool hermitian; /* exactly */

    rz_csr given; /* sorted and summed, but still one triangle if it came as one */
    ritz_stored stored;
    int base;
    int64_t values;  /* in the caller's array */
    int64_t ignored; /* of those; rz_import_entries() is given a row past the last for them */
    /* Entry k of `given` sums the caller's values source[run[k] .. run[k + 1]). Null if it is
     * simply value k. */
    int64_t *run, *source;

    /* For one rank's rows of a larger matrix. `hermitian` then says nothing. */
    rz_halo halo;
    int64_t first_row, all_rows;
    rz_reduction asymmetry; /* sums that cancel over the ranks if the matrix is Hermitian */
} rz_import;

/* Rejects an invalid size, type, base or triangle. */
RZ_C ritz_status rz_validate_shape(ritz_context *ctx, int64_t rows, int64_t cols, ritz_type type,
                                   int base, ritz_stored stored);

/* One of the caller's index arrays, less its base, on the device. An index that does not fit in 32
 * bits is rejected. */
RZ_C int32_t *rz_import_indices(rz_arena *arena, const char *name, const int32_t *int32,
                                const int64_t *int64, int64_t count, int base);

/* The caller's rows + 1 offsets, checked: a matrix with only `rows`, `nonzero_count` and
 * `row_offsets`. */
RZ_C rz_csr rz_import_offsets(rz_arena *arena, const char *name, const int32_t *int32,
                              const int64_t *int64, int64_t rows, int base);

/* Used by both: rejects a non-null array that is declared 64-bit but evidently holds 32-bit
 * indices. */
RZ_C void rz_validate_index_width(ritz_context *ctx, const char *name, const int64_t *int64,
                                  int64_t count, bool offsets);

/* The row of each entry. */
RZ_C int32_t *rz_list_rows(rz_arena *arena, const rz_csr *A);

RZ_C void rz_import_csr(rz_arena *arena, rz_import *import, const ritz_csr *csr);

/* The same for one rank's rows, with global columns; and whether all ranks' rows together are
 * exactly Hermitian. The ranks call these together. */
RZ_C void rz_import_rows(rz_arena *arena, rz_import *import, const ritz_csr *rows);
RZ_C bool rz_import_is_hermitian(ritz_context *ctx, const rz_import *import);

/* The same for entries in any order, whose row and column are known to be in range. The caller has
 * set import->stored, base and values, and the shape and type of import->given. */
RZ_C void rz_import_entries(rz_arena *arena, rz_import *import, const int32_t *row,
                            const int32_t *column, const void *values);

/* New values on the same pattern, in new arrays: the old ones are neither changed nor freed. */
RZ_C void rz_import_values(rz_arena *arena, rz_import *import, const void *values);

/* Copies whatever is still the caller's into the arena. */
RZ_C void rz_import_copy_arrays(rz_arena *arena, rz_import *import);

#endif
