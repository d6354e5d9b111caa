/* Input files, with progress. Each rank gets its own rows. These calls exit on failure. */
#ifndef INPUTS_H
#define INPUTS_H

#include "json.h"

/* Rows and columns count from 1, so that the library's messages match the file. */
ritz_file *input_read(ritz_context *host, const char *path, ritz_read_options options);

/* A matrix for a solver: square, and on a single rank one triangle if that is how it is stored. */
ritz_file *input_read_square(ritz_context *host, const char *path, bool with_rhs,
                             ritz_row_range *local);

/* A second such matrix, with as many rows as the first. `role` is its name in a message. */
ritz_file *input_read_second_matrix(ritz_context *host, const char *path, const char *role,
                                    const char *first_path, int64_t rows);

/* Vectors with this many rows in all. A null path gives null. */
ritz_file *input_read_vectors(ritz_context *host, const char *path, int64_t rows);

/* The nodes of a matrix with this many rows in all, as a view into *file. */
ritz_dense input_read_coordinates(ritz_file **file, ritz_context *host, const char *path,
                                  int64_t rows);

/* The scalar type read from each file so far: as report lines, and as the member "scalar_types". */
void input_print_scalar_types(FILE *stream);
void input_write_json_scalar_types(json *out);

/* Exits with advice if a solver rejected a matrix because a `general` file holds one triangle. */
void input_reject_single_triangle(const ritz_csr *csr, ritz_row_range local, const char *path);

/* These make real values complex, and return the new array for the caller to free; else null. */
void *make_csr_complex(ritz_csr *csr);
void *make_dense_complex(ritz_dense *dense);

static inline int64_t get_row_offset(const ritz_csr *csr, int64_t i)
{
    return (csr->row_start ? csr->row_start[i] : csr->row_start64[i]) - csr->base;
}

static inline int64_t get_column_index(const ritz_csr *csr, int64_t k)
{
    return csr->column[k] - csr->base;
}

#endif
