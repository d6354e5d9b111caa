/* Matrices in files: Matrix Market, PETSc's binary format, and Octave text and tables. */
#ifndef RITZ_FILES_H
#define RITZ_FILES_H

#include "operator.h"

#include <stdio.h>

/* The requested form of a file's matrix. */
typedef enum ritz_form {
    RITZ_FORM_CSR,
    RITZ_FORM_DENSE,    /* the only form that accepts a table without a banner */
    RITZ_FORM_AS_STORED /* dense if the file lists every element, else CSR */
} ritz_form;

/* Receives, on the calling thread, the fraction of a text file that has been parsed. */
typedef void ritz_read_monitor(double fraction, void *user);

typedef struct ritz_read_options {
    ritz_form form;
    ritz_type type;     /* of the values; a complex file gives the complex type of this precision */
    int base;           /* of the CSR arrays: 0 or 1 */
    bool keep_triangle; /* a symmetric or Hermitian file may stay one triangle: see csr.stored */
    bool skip_rhs;      /* leave a stored right-hand side unread */
    bool square;        /* reject a matrix that is not */
    int64_t rows;       /* reject any other row count; one row of this length is transposed */
    size_t max_bytes;   /* reject a file that needs more memory; by default, the machine's */

    ritz_read_monitor *monitor;
    void *user; /* passed to the monitor */
} ritz_read_options;

/* The contents of a file. It owns these arrays, which are in host memory. */
typedef struct ritz_file {
    ritz_form form;   /* RITZ_FORM_CSR or RITZ_FORM_DENSE: which of the next two is set */
    ritz_csr csr;     /* sorted, no duplicates; row_start64 only from 2^31 - 1 entries on */
    ritz_dense dense; /* column-major and contiguous */
    ritz_dense rhs;   /* likewise: the right-hand side stored with the matrix, or no columns */
    /* The scalar type read from the file, as a static string: "float64" or "complex128" for a
     * binary file, and "real" or "complex" for text. */
    const char *scalar_type;
} ritz_file;

/* Reads a file, which may be compressed, an archive or a pipe; "-" is standard input. An error
 * reads "FILE:LINE: cause". On failure *file is null. The result may outlive the context. */
RITZ_API ritz_status ritz_file_read(ritz_file **file, ritz_context *ctx, const char *path,
                                    const ritz_read_options *options);

/* A rank's rows are `count` of `all`, from `first` on, counting from 0. */
typedef struct ritz_row_range {
    int64_t first, count, all;
} ritz_row_range;

/* All ranks of a joined context call this on the same regular file, and each gets only its own rows
 * of the matrix and of `rhs`, as ritz_rows_create() and the solvers take them. Rows are split
 * evenly, in multiples of 6, so files with as many rows are split alike. The options refer to the
 * whole matrix; `keep_triangle` is ignored, and `max_bytes` is for each rank. `own` may be null.
 * With one rank, or on a context that has not joined others, this is ritz_file_read(). */
RITZ_API ritz_status ritz_file_read_rows(ritz_file **file, ritz_context *ctx, const char *path,
                                         const ritz_read_options *options, ritz_row_range *own);

/* Likewise for the coordinates of the nodes of a matrix with `rows` rows in all. `dense` gets a row
 * for each node whose unknowns this rank has; the file may have a row or a column for each. */
RITZ_API ritz_status ritz_file_read_nodes(ritz_file **file, ritz_context *ctx, const char *path,
                                          int64_t rows);

RITZ_API void ritz_file_destroy(ritz_file *file);

typedef enum ritz_file_format { RITZ_FILE_MATRIX_MARKET, RITZ_FILE_PETSC } ritz_file_format;

typedef struct ritz_write_options {
    ritz_file_format format;
    const char *comment; /* lines to put under a Matrix Market banner */
} ritz_write_options;

/* These write a matrix that reads back to the same bits, and flush the stream, which stays open.
 * In PETSc's format, a dense matrix written after a sparse one is its right-hand side. */
RITZ_API ritz_status ritz_csr_write(ritz_context *ctx, FILE *stream, const ritz_csr *csr,
                                    const ritz_write_options *options);
RITZ_API ritz_status ritz_dense_write(ritz_context *ctx, FILE *stream, ritz_dense dense,
                                      const ritz_write_options *options);

#endif
