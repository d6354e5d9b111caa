/* What the tests of every operator type check. Each compares A with the matrix M. */
#ifndef PRODUCTS_H
#define PRODUCTS_H

#include "tests/support/reference.h"

enum { TYPES = 4 };

/* TEST_CASES whose body runs for each scalar `type`, each run with a different `seed`. */
#define TEST_TYPED_CASES(test, cases)                                                 \
    static void test##_typed(const __typeof__((cases)[0]) *test_case, ritz_type type, \
                             uint64_t seed);                                          \
    TEST_CASES(test, cases)                                                           \
    {                                                                                 \
        for (int type = 0; type < TYPES; type++)                                      \
            test##_typed(test_case, type, (test_case - (cases)) * TYPES + type);      \
    }                                                                                 \
    static void test##_typed(const __typeof__((cases)[0]) *test_case, ritz_type type, \
                             uint64_t seed __attribute__((unused)))

/* The arguments of one SpMV or SpMM. With beta = 0, Y starts as NaN. X is NaN in M's empty
 * columns. */
typedef struct {
    ritz_op op;
    int64_t columns;
    ritz_order x_order, y_order;
    int64_t x_gap, y_gap;
    bool on_host, zero_beta;
} spmm_case;

spmm_case make_random_case(uint64_t *seed);

/* The operands of a case, and the expected result. */
typedef struct {
    ritz_scalar alpha, beta;
    ritz_dense X, Y, exact;
} operands;

operands make_operands(const ref_matrix *M, spmm_case c);
void check_result(const operands *v, spmm_case c, const char *what);

void check_product(ritz_operator *A, const ref_matrix *M, spmm_case c);

/* The solvers' SpMV, with three added vectors and a dot, inside a loop. */
void check_epilogue(ritz_operator *A, const ref_matrix *M);

/* The entries that unpacking returns, and the residual in extended precision. */
void check_entries(ritz_operator *A, const ref_matrix *M);

/* The last two, a plain vector, and `cases` random SpMM cases. */
void check_operator(ritz_operator *A, const ref_matrix *M, int cases, uint64_t seed);

/* A solver on A, which is positive definite, must reach the default tolerance. */
void check_solve(ritz_operator *A, const ref_matrix *M);

/* A copy of the indices in either width, counted from `base`, on the host or the device. */
void *copy_indices(const int32_t *index, int64_t count, bool is_64_bit, int base, bool device);

/* The same for all of a matrix's arrays, which ref_csr() made. */
ritz_csr convert_csr_indices(ritz_csr csr, bool has_64_bit_offsets, bool has_64_bit_columns,
                             int base, bool device);

#endif
