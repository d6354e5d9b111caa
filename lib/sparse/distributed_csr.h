/* A rank's rows of a sparse matrix, whose columns are ghosted indices (comm/halo.h). */
#ifndef RZ_SPARSE_DISTRIBUTED_CSR_H
#define RZ_SPARSE_DISTRIBUTED_CSR_H

#include "comm/halo.h"
#include "sparse/csr.h"

typedef struct {
    rz_csr csr;
    rz_halo halo; /* its items are the csr's columns, which may be blocks */
} rz_distributed_csr;

/* A copy of `count` of A's rows: those listed, or else those from `first` on. */
RZ_C rz_csr rz_extract_rows(rz_arena *arena, const rz_csr *A, const int32_t *list, int64_t first,
                            int64_t count);

/* The entries in the local columns, and those in the ghost columns. Each counts columns from 0. */
RZ_C rz_csr rz_extract_local_columns(rz_arena *arena, const rz_distributed_csr *matrix);
RZ_C rz_csr rz_extract_ghost_columns(rz_arena *arena, const rz_distributed_csr *matrix);

/* The two put together again; they have block = 1. */
RZ_C rz_csr rz_join_columns(rz_arena *arena, const rz_csr *own, const rz_csr *ghosts,
                            const rz_halo *halo);

/* The matrix whose row i has just an identity block, in column[i]. It takes that array over. */
RZ_C rz_csr rz_create_selection_matrix(rz_arena *arena, int32_t *column, int64_t rows, int64_t cols,
                                       int block, ritz_type type);

/* The rest change nothing on a single rank. */

/* A square distributed matrix with an empty row for each ghost, so that rows and columns have the
 * same indices; and a view of its local rows. The first frees the input's offsets if the arena owns
 * them. */
RZ_C rz_csr rz_pad_with_ghost_rows(rz_arena *arena, const rz_distributed_csr *matrix);
RZ_C rz_distributed_csr rz_view_local_rows(const rz_csr *padded, const rz_halo *halo);

/* Groups each `width` columns into a node. `width` divides every local column count, and was 1. */
RZ_C void rz_group_into_nodes(rz_arena *arena, rz_distributed_csr *matrix, int width);

/* Extends a matrix whose rows are the local items of `of_rows` by the rows of the ghosts. */
RZ_C rz_distributed_csr rz_fetch_ghost_rows(rz_arena *arena, const rz_distributed_csr *matrix,
                                            const rz_halo *of_rows);

/* The reverse, in double precision: each ghost's row is added to its owner's. */
RZ_C rz_distributed_csr rz_accumulate_ghost_rows(rz_arena *arena, const rz_distributed_csr *matrix,
                                                 const rz_halo *of_rows);

#endif
