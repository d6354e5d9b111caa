/* Operators: a matrix in the storage format that suits it, and Y = alpha op(A) X + beta Y. */
#ifndef RITZ_OPERATOR_H
#define RITZ_OPERATOR_H

#include "dense.h"

/* Which entries the arrays hold. The other triangle is the conjugate transpose of the given one. */
typedef enum ritz_stored {
    RITZ_WHOLE, /* all entries */
    RITZ_UPPER, /* the upper triangle and the diagonal */
    RITZ_LOWER  /* the lower triangle and the diagonal */
} ritz_stored;

/* The op in op(A). */
typedef enum ritz_op {
    RITZ_PLAIN,              /* A */
    RITZ_TRANSPOSE,          /* A^T */
    RITZ_CONJUGATE_TRANSPOSE /* A^H */
} ritz_op;

/* The storage format of an operator. */
typedef enum ritz_format {
    RITZ_FORMAT_AUTO,          /* selected from the matrix and the ritz_plan */
    RITZ_FORMAT_CSR,           /* CSR, load-balanced by nonzeros: any matrix */
    RITZ_FORMAT_SLICES,        /* SELL, 32 rows per slice, with dense blocks: meshes */
    RITZ_FORMAT_DIAGONALS,     /* DIA, one triangle if symmetric: grids and bands */
    RITZ_FORMAT_ROW_TABLE,     /* a one-byte stencil index per row: constant coefficients */
    RITZ_FORMAT_TILES,         /* clusters that store one triangle: symmetric meshes */
    RITZ_FORMAT_DENSE,         /* from ritz_dense_create() */
    RITZ_FORMAT_CALLBACK,      /* matrix-free, from ritz_callback_create() */
    RITZ_FORMAT_PRECONDITIONER /* from ritz_preconditioner_create() */
} ritz_format;

/* Usage hints, from which the storage format is selected. Zero selects each default. */
typedef struct ritz_plan {
    int64_t products;   /* expected SpMV count; default 100, or 1000 if given one triangle */
    int64_t columns;    /* typical column count of X; default 1 */
    bool updatable;     /* keep what ritz_operator_update() needs */
    ritz_format format; /* required format; an error if it cannot hold the matrix */
} ritz_plan;

/* A matrix in compressed sparse row (CSR) form. Give each index array in exactly one width, 32 or
 * 64 bits. Entries may be unsorted, and duplicates are summed. The row and column counts must be
 * below 2^31; the nonzero count need not be. */
typedef struct ritz_csr {
    int64_t rows, cols;                    /* dimensions */
    const int32_t *row_start, *column;     /* rows + 1 row offsets, and the column indices */
    const int64_t *row_start64, *column64; /* the same in 64 bits */
    const void *values;                    /* the stored entries */
    ritz_type type;                        /* scalar type */
    int base;                              /* index base: 0 or 1 */
    ritz_stored stored;                    /* which triangles the arrays hold */
    ritz_plan plan;                        /* usage hints */
} ritz_csr;

/* The result of ritz_operator_describe(). */
typedef struct ritz_operator_info {
    int64_t rows, cols, entries; /* dimensions, and the nonzero count of both triangles */
    ritz_type type;              /* scalar type */
    ritz_format format;          /* storage format */
    int block;                   /* the format's dense blocks are block x block */
    bool half_stored;            /* only one triangle is stored */
    size_t bytes;                /* device memory in use */
} ritz_operator_info;

/* An opaque linear operator. It belongs to the context that it was created on. */
typedef struct ritz_operator ritz_operator;

/* Creates an operator in `*A` from `csr`, whose arrays are validated and copied. On failure `*A` is
 * NULL. */
RITZ_API ritz_status ritz_csr_create(ritz_operator **A, ritz_context *ctx, const ritz_csr *csr);

/* Destroys `A`, which may be NULL. */
RITZ_API void ritz_operator_destroy(ritz_operator *A);

/* Returns the dimensions, storage format and memory use of `A`. */
RITZ_API ritz_operator_info ritz_operator_describe(const ritz_operator *A);

/* Returns the name of `format`, such as "slices", or NULL if it is not a ritz_format. */
RITZ_API const char *ritz_format_name(ritz_format format);

/* Replaces the values of `A` by `values`, laid out as at creation. A sparse operator needs
 * `plan.updatable`. Invalid values leave the old ones unchanged. For a callback whose matrix has
 * changed, pass its new diagonal or NULL. */
RITZ_API ritz_status ritz_operator_update(ritz_operator *A, const void *values);

/* ritz_operator_update() from a contiguous view. Returns RITZ_BAD_INPUT if `values` has another
 * type or too few elements. */
RITZ_API ritz_status ritz_operator_update_from(ritz_operator *A, ritz_dense values);

/* Computes Y = alpha op(A) X + beta Y (SpMV or SpMM). With beta = 0, Y is never read. X and Y must
 * not overlap. */
RITZ_API ritz_status ritz_multiply(ritz_operator *A, ritz_op op, ritz_scalar alpha, ritz_dense X,
                                   ritz_scalar beta, ritz_dense Y);

/* ritz_multiply() directly on the CSR arrays `A`, for a matrix that is used once. It validates them
 * as ritz_csr_create() does. On a GPU the result may not be bitwise reproducible, and arrays in
 * device memory are still read after the call returns, in the order of the context's stream. */
RITZ_API ritz_status ritz_csr_multiply(ritz_context *ctx, const ritz_csr *A, ritz_op op,
                                       ritz_scalar alpha, ritz_dense X, ritz_scalar beta,
                                       ritz_dense Y);

/* ritz_csr_multiply() without validation of the arrays. The caller guarantees that `A` has
 * `entries` nonzeros, that its indices are in range, and that no row has duplicate columns. Shapes
 * and types are still validated. */
RITZ_API ritz_status ritz_csr_multiply_unchecked(ritz_context *ctx, const ritz_csr *A,
                                                 int64_t entries, ritz_op op, ritz_scalar alpha,
                                                 ritz_dense X, ritz_scalar beta, ritz_dense Y);

#endif
