/* Operators from CSC, COO, BSR, band and dense matrices, and from callbacks. Like
 * ritz_csr_create(), each create function validates and copies the arrays, and sets `*A` to NULL on
 * failure. */
#ifndef RITZ_KINDS_H
#define RITZ_KINDS_H

#include "operator.h"

/* A matrix in compressed sparse column (CSC) form. The rules of ritz_csr apply. */
typedef struct ritz_csc {
    int64_t rows, cols;                    /* dimensions */
    const int32_t *column_start, *row;     /* cols + 1 column offsets, and the row indices */
    const int64_t *column_start64, *row64; /* the same in 64 bits */
    const void *values;                    /* the stored entries */
    ritz_type type;                        /* scalar type */
    int base;                              /* index base: 0 or 1 */
    ritz_stored stored;                    /* which triangles the arrays hold */
    ritz_plan plan;                        /* usage hints */
} ritz_csc;

/* A matrix in coordinate (COO) form, with the entries in any order. The rules of ritz_csr apply. */
typedef struct ritz_coo {
    int64_t rows, cols, entries;     /* dimensions, and the length of each array */
    const int32_t *row, *column;     /* row and column indices */
    const int64_t *row64, *column64; /* the same in 64 bits */
    const void *values;              /* the stored entries */
    ritz_type type;                  /* scalar type */
    int base;                        /* index base: 0 or 1 */
    ritz_stored stored;              /* which triangles the arrays hold */
    ritz_plan plan;                  /* usage hints */
} ritz_coo;

/* The storage order within a BSR block. There is no default, because the wrong one cannot be
 * detected. */
typedef enum ritz_block_layout {
    RITZ_BLOCK_BY_COLUMNS = 1, /* column-major */
    RITZ_BLOCK_BY_ROWS         /* row-major, as in SciPy */
} ritz_block_layout;

/* A matrix in block CSR (BSR) form. The rules of ritz_csr apply. The indices count dense blocks of
 * block x block values. Given one triangle, only that triangle of the blocks on the diagonal is
 * read. */
typedef struct ritz_bsr {
    int64_t block_rows, block_cols;        /* dimensions, in blocks */
    int block;                             /* block size */
    ritz_block_layout layout;              /* storage order of the values */
    const int32_t *row_start, *column;     /* block row offsets, and block column indices */
    const int64_t *row_start64, *column64; /* the same in 64 bits */
    const void *values;                    /* the stored entries */
    ritz_type type;                        /* scalar type */
    int base;                              /* index base: 0 or 1 */
    ritz_stored stored;                    /* which triangles the arrays hold */
    ritz_plan plan;                        /* usage hints */
} ritz_bsr;

/* Creates an operator in `*A` from `csc`, as ritz_csr_create() does. */
RITZ_API ritz_status ritz_csc_create(ritz_operator **A, ritz_context *ctx, const ritz_csc *csc);

/* Creates an operator in `*A` from `coo`, as ritz_csr_create() does. */
RITZ_API ritz_status ritz_coo_create(ritz_operator **A, ritz_context *ctx, const ritz_coo *coo);

/* Creates an operator in `*A` from `bsr`, as ritz_csr_create() does. */
RITZ_API ritz_status ritz_bsr_create(ritz_operator **A, ritz_context *ctx, const ritz_bsr *bsr);

/* Band storage is a table with a row for each diagonal, in which A(i, j) is in column j.
 * With one off-diagonal e beside the diagonal d, where * is never read:
 *
 *     upper   *  e0 e1 e2       lower   d0 d1 d2 d3
 *             d0 d1 d2 d3               e0 e1 e2 *
 *
 * There is no default layout, because either can be mistaken for the other. */
typedef enum ritz_band_layout {
    RITZ_BAND_BY_COLUMNS = 1, /* column-major table, as in BLAS's sbmv and hbmv */
    RITZ_BAND_BY_DIAGONALS    /* row-major table, as written above */
} ritz_band_layout;

/* A symmetric or Hermitian band matrix. As in BLAS, the diagonal's imaginary parts are ignored. */
typedef struct ritz_band {
    int64_t rows;            /* dimension */
    int64_t off_diagonals;   /* on one side: 1 for a tridiagonal matrix */
    const void *values;      /* the stored entries */
    ritz_type type;          /* scalar type */
    ritz_band_layout layout; /* storage order of the values */
    int64_t stride;          /* leading dimension of the table; 0 means contiguous */
    ritz_stored stored;      /* RITZ_UPPER or RITZ_LOWER */
} ritz_band;

/* Creates an operator in `*A` from a copy of `band`. On failure `*A` is NULL. */
RITZ_API ritz_status ritz_band_create(ritz_operator **A, ritz_context *ctx, const ritz_band *band);

/* Creates an operator in `*A` from a copy of `matrix`. If `stored` names one triangle, the other is
 * never read, and the diagonal's imaginary parts are ignored. */
RITZ_API ritz_status ritz_dense_create(ritz_operator **A, ritz_context *ctx, ritz_dense matrix,
                                       ritz_stored stored);

/* Overwrites Y with the operator applied to X. X and Y are column-major and contiguous, in the
 * memory of the context's device; on a GPU, queue the work on `stream`, a cudaStream_t. It may call
 * Ritz on other objects of the same context. A non-zero result ends the call with
 * RITZ_CALLBACK_FAILURE. */
typedef int ritz_product(ritz_dense X, ritz_dense Y, void *stream, void *user);

/* A matrix-free operator. The operator keeps the functions and `user`. Solvers call `multiply` on
 * random vectors too, to check `hermitian`, also while being created. */
typedef struct ritz_callback {
    int64_t rows, cols;             /* dimensions */
    ritz_type type;                 /* scalar type */
    ritz_product *multiply;         /* Y = A X */
    ritz_product *multiply_adjoint; /* Y = A^H X, which is A^T X if real; optional */
    bool hermitian;                 /* or symmetric: then `multiply` serves every op */
    int64_t columns;                /* maximum column count of X per call; default 1 */
    const void *diagonal;           /* optional; otherwise solvers estimate the row scale */
    void *user;                     /* passed to each function */
} ritz_callback;

/* Creates a matrix-free operator in `*A` from `callback`. On failure `*A` is NULL. */
RITZ_API ritz_status ritz_callback_create(ritz_operator **A, ritz_context *ctx,
                                          const ritz_callback *callback);

#endif
