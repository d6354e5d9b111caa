/* Operators, as the solvers and the storage formats see them. */
#ifndef RZ_OPERATORS_OPERATOR_H
#define RZ_OPERATORS_OPERATOR_H

#include "dense/vector.h"
#include "operators/spmv.h"
#include "sparse/import.h"

/* The input of a format conversion. */
typedef struct {
    rz_csr csr;      /* in blocks, if the format takes them */
    rz_arena *owner; /* the format may adopt arrays from this arena, if it is not null */
    int64_t max_row_length;
    ritz_plan plan; /* with the defaults filled in */
} rz_matrix_source;

/* The operations table of a storage format or other operator type. Only `apply` is required. */
typedef struct {
    ritz_format format;
    bool supports_blocks;

    /* Builds A->layout, with its values, and sets A->info.half_stored. Returns false, and leaves A
     * as it was, if the format cannot hold the matrix or, unless plan.format requires it, is
     * unsuitable. */
    bool (*plan)(ritz_operator *A, const rz_matrix_source *source);
    void (*refill)(ritz_operator *A, const rz_csr *csr); /* new values on the planned pattern */

    /* Queues an SpMV whose defaults have been filled in. */
    void (*apply)(const ritz_operator *A, const rz_spmv_args *product);

    /* Queues a residual in extended precision. Required with `unpack`. */
    void (*compute_residual)(const ritz_operator *A, rz_residual_args residual);

    /* A new copy of the matrix, in blocks of A->info.block. Stored zeros may come or go. */
    rz_csr (*unpack)(const ritz_operator *A, rz_arena *arena);

    /* The same with other ranks' columns, in scalars, if it has any. */
    rz_distributed_csr (*unpack_distributed)(const ritz_operator *A, rz_arena *arena);

    /* The transposed operator; by default it is planned from the unpacked matrix. */
    ritz_operator *(*transpose)(const ritz_operator *A, bool conjugated);

    /* Takes new values in the caller's layout; by default through A->import and `refill`. */
    void (*update)(ritz_operator *A, const void *values);

    /* Adapts to new values in an operator that this one was built from, and increments A->version.
     */
    void (*refresh)(ritz_operator *A);
    void (*destroy)(ritz_operator *A); /* frees what A's arenas do not own */
} rz_operator_ops;

/* This rank's part of D = |diag A| or, where that is zero, the row's largest magnitude, or 1. It is
 * cached here because it is cheap to compute while the caller's CSR arrays are at hand. */
typedef struct {
    rz_truncated_double *scale; /* 1 / sqrt(D), on the device; null until it is known */
    rz_reduction statistics;    /* see diagonal_kernels.h */
    bool is_estimated;          /* from products with a callback */
} rz_diagonal_cache;

/* The sizes of the matrix that all ranks hold together. Decisions use these, so that all ranks
 * agree. */
typedef struct {
    int64_t rows, cols, nonzero_count, max_row_length, bytes;
    int block;
    int64_t first_row; /* of this rank */
} rz_global_sizes;

struct ritz_operator {
    rz_arena arena;        /* the operator itself */
    rz_arena layout_arena; /* its layout */
    const rz_operator_ops *ops;
    void *layout; /* the format's own struct, on the host */
    ritz_operator_info info;
    ritz_plan plan;
    int base;               /* index base for error messages */
    bool hermitian;         /* exactly, or as declared by the caller */
    bool parts_verified;    /* a sum of operators whose symmetry was already tested */
    bool unstructured;      /* planned without looking for diagonals or further blocks */
    int64_t max_row_length; /* in scalars; 0 if unknown */
    const int32_t *order;   /* if not null, SpMV is faster on vectors v(order[i]) */
    rz_diagonal_cache diagonal;
    rz_import *import;            /* if updatable */
    int64_t input_value_count;    /* in the array that an update reads */
    int64_t version;              /* counts updates */
    ritz_operator *transposed[2]; /* plain and conjugated, made on first use */
    ritz_operator *inner;         /* if distributed: the operator of the local columns */
    void *residual_remainder;     /* workspace of rz_compute_residual(), allocated on first use */
    rz_import *rows_import;       /* if distributed and updatable */
};

/* An operator without an operations table yet; null after a failure. */
RZ_C ritz_operator *rz_operator_allocate(ritz_context *ctx, int64_t rows, int64_t cols,
                                         ritz_type type);

/* Begins a public ritz_*_create: clears *created, and rejects NULL for the argument `name`. */
RZ_C ritz_status rz_operator_begin(ritz_context *ctx, ritz_operator **created,
                                   const void *description, const char *name);

RZ_C void rz_reject_non_finite(ritz_context *ctx, int64_t row, int64_t column);

/* Ends a public ritz_*_create: hands over A, or destroys it after a failure. */
RZ_C ritz_status rz_operator_finish(ritz_context *ctx, ritz_operator **created, ritz_operator *A);

/* Plans an operator for a matrix. Arrays that `owner` holds may be taken from it. With
 * plan.updatable, rz_operator_set_values() takes new values on the same pattern. */
RZ_C ritz_operator *rz_operator_from_csr(ritz_context *ctx, const rz_csr *csr, rz_arena *owner,
                                         bool hermitian, ritz_plan plan);
RZ_C void rz_operator_set_values(ritz_operator *A, const rz_csr *csr);

/* The same, faster, for a matrix that is known to have no diagonals and no blocks but its own. */
RZ_C ritz_operator *rz_operator_from_unstructured_csr(ritz_context *ctx, const rz_csr *csr,
                                                      rz_arena *owner, ritz_plan plan);

/* The same for Hermitian values on the pattern that A unpacks to. A must outlive the result, which
 * may share its index arrays. */
RZ_C ritz_operator *rz_operator_from_same_pattern(const ritz_operator *A, const rz_csr *csr,
                                                  rz_arena *owner, ritz_plan plan);

/* The same for the caller's matrix, whose import used `arena`. Releases the arena. The second is
 * for an import that is not distributed. */
RZ_C ritz_operator *rz_operator_from_import(rz_arena *arena, rz_import *import, ritz_plan plan);
RZ_C ritz_operator *rz_local_operator_from_import(rz_arena *arena, rz_import *import,
                                                  ritz_plan plan);

/* Gives A the layout of `fresh`, which is then only fit to be destroyed. */
RZ_C void rz_operator_move_layout(ritz_operator *A, ritz_operator *fresh);

/* rz_compute_norm() for a device vector of A's type and row count. */
static inline double rz_compute_vector_norm(const ritz_operator *A, const void *x)
{
    return rz_compute_norm(A->arena.ctx,
                           ritz_view(A->info.type, x, A->info.rows, 1, RITZ_COLUMN_MAJOR, 0));
}

/* Queues an SpMV or SpMM, whose dot product is global; it may be part of a loop body. */
RZ_C void rz_spmv(const ritz_operator *A, rz_spmv_args product);

/* Queues r = b - (A + shift I) x with each row summed in extended precision (accumulator.h), for a
 * square operator with entries. r is neither x nor b. All ranks call it together. */
RZ_C void rz_compute_residual(ritz_operator *A, double shift, const void *x, const void *b,
                              void *r);

/* A itself or an operator that A keeps, for op(A); null after a failure. */
RZ_C ritz_operator *rz_operator_get_transposed(ritz_operator *A, ritz_op op);

/* A new operator for the transpose; null after a failure. */
RZ_C ritz_operator *rz_operator_create_transposed(const ritz_operator *A, bool conjugated);

/* Whether the entries are available: false for a matrix-free operator. */
RZ_C bool rz_has_entries(const ritz_operator *A);

/* A new copy of the matrix, in the caller's order, in the format's block size or in blocks of 1.
 * With A->import, its pattern is the same after each update. For a distributed matrix, it is the
 * local diagonal block. */
RZ_C rz_csr rz_operator_unpack_blocks(const ritz_operator *A, rz_arena *arena);
RZ_C rz_csr rz_operator_unpack_scalars(const ritz_operator *A, rz_arena *arena);

/* A new copy of the rank's rows of any operator with entries, in scalars. The halo lasts as long as
 * A and the arena. It is collective. */
RZ_C rz_distributed_csr rz_operator_unpack_distributed(const ritz_operator *A, rz_arena *arena);

/* Sets this rank's part of A->diagonal from its rows, or from any with the same diagonal. csr has
 * block = 1, and its columns are ghosted indices of `halo` if that is given. */
RZ_C void rz_operator_set_diagonal(ritz_operator *A, const rz_csr *csr, const rz_halo *halo);

/* The same from an array of A's type, in any memory. NaN and infinity are rejected. */
RZ_C void rz_operator_set_diagonal_values(ritz_operator *A, const void *diagonal);

/* All ranks call it together. Zeros after a failure. */
RZ_C rz_global_sizes rz_compute_global_sizes(const ritz_operator *A);

/* Brings an operator that depends on another up to date, before a call uses it. A may be null. */
static inline void rz_operator_refresh(ritz_operator *A)
{
    if (A && A->ops->refresh)
        A->ops->refresh(A);
}

#endif
