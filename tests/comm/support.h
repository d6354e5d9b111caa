/* Support for collective tests. Each rank has the global reference problem, and passes only its
 * local rows to the library. */
#ifndef TESTS_COMM_SUPPORT_H
#define TESTS_COMM_SUPPORT_H

#include "tests/support/solving.h"

extern int rank, ranks;

/* The row partition: unequal blocks; none for the even ranks; or all on the last. */
typedef enum { UNEVEN, WITH_EMPTY, ON_LAST, PARTITION_COUNT } deal;

typedef struct {
    int64_t first, count;
} share;

/* This rank's rows out of n, in multiples of `unit`. */
share get_local_rows(int64_t n, int unit, deal how);

/* Those rows of a global matrix, with 64-bit columns; and their operator. */
ritz_csr rows_of(ritz_csr whole, share own);
ritz_operator *create_distributed_operator(const ref_matrix *A, share own);

/* A view of those rows of a column-major matrix. */
ritz_dense part_of(ritz_dense whole, share own);

/* Gives every rank the rows of `whole` that the others have. */
void gather(ritz_dense whole, share own);

/* A context that is not distributed, on the same device type. */
ritz_context *get_serial_context(void);

/* Fails unless every rank has the same value. */
void assert_same_on_all_ranks(double value);

#endif
