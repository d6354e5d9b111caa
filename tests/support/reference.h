/* Seeded test problems, and arithmetic on them that shares nothing with the library. Everything is
 * in host memory unless it says otherwise, and is freed after the test. */
#ifndef REFERENCE_H
#define REFERENCE_H

#include "tests/support/harness.h"

#include <complex.h>

typedef double complex ref_number;

/* Both triangles of a matrix in COO form; duplicates are summed. The type holds each exactly. */
typedef struct {
    ritz_type type;
    int64_t rows, cols, count, capacity;
    struct ref_entry {
        int64_t row, column;
        ref_number value;
    } * entry;
} ref_matrix;

/* The next of a sequence: an integer below `limit`, or a number with parts in [-1, 1). */
int64_t ref_random_index(uint64_t *seed, int64_t limit);
ref_number ref_random_number(uint64_t *seed, ritz_type type);

ref_matrix ref_empty(ritz_type type, int64_t rows, int64_t cols);
void ref_add(ref_matrix *A, int64_t row, int64_t column, ref_number value);

/* Rows of 0 to 2 `usual` entries; and rows of about `longest` / 1, 2, 3, ... entries. */
ref_matrix ref_random(ritz_type type, int64_t rows, int64_t cols, int usual, uint64_t seed);
ref_matrix ref_power_law(ritz_type type, int64_t n, int64_t longest, uint64_t seed);

/* Positive definite, on a grid: the Dirichlet Laplacian for seed 0, else with varying weights. */
ref_matrix ref_grid(ritz_type type, int nx, int ny, int nz, uint64_t seed);

/* A random block for each entry of `pattern`, with `missing` percent of its entries left out. */
ref_matrix ref_blocks(const ref_matrix *pattern, int block, int missing, uint64_t seed);

/* The Hermitian matrix with A's upper triangle; if `definite`, with a diagonal that dominates. */
ref_matrix ref_hermitian(const ref_matrix *A, bool definite);

/* Sorted and summed arrays of 32-bit indices from 0; and an operator made from them. */
ritz_csr ref_csr(const ref_matrix *A, ritz_stored stored);
ritz_operator *ref_operator(const ref_matrix *A, ritz_stored stored, ritz_plan plan);

/* Random elements, or zeros for seed 0. `gap` NaNs follow each column, or row if row-major. */
ritz_dense ref_dense(ritz_type type, int64_t rows, int64_t cols, ritz_order order, int64_t gap,
                     uint64_t seed);
ritz_dense ref_vector(ritz_type type, int64_t rows, uint64_t seed);
ritz_dense ref_to_dense(const ref_matrix *A, ritz_order order, int64_t gap);

ref_number ref_get(ritz_dense X, int64_t row, int64_t column);
void ref_set(ritz_dense X, int64_t row, int64_t column, ref_number value);

/* Copies of a view in any memory, with its padding. */
ritz_dense ref_on_device(ritz_dense X);
ritz_dense ref_on_host(ritz_dense X);

/* alpha op(A) X + beta Y, as new complex doubles. With beta = 0, Y is ignored. */
ritz_dense ref_multiply(const ref_matrix *A, ritz_op op, ref_number alpha, ritz_dense X,
                        ref_number beta, ritz_dense Y);

/* In the Frobenius norm: |X|, |X - exact| / |exact| and |B - A X| / |B|. A zero divisor counts as
 * 1, and NaN gives infinity. */
double ref_norm(ritz_dense X);
double ref_error(ritz_dense X, ritz_dense exact);
double ref_residual(const ref_matrix *A, ritz_dense X, ritz_dense B);

/* The error that rounding may leave in a product of this type. */
double ref_get_rounding_tolerance(ritz_type type);

#endif
