/* SpGEMM: the product of two sparse matrices in double precision, with the same block size. It
 * never holds the intermediate terms, and the order of each sum is fixed. */
#ifndef RZ_SPARSE_SPGEMM_H
#define RZ_SPARSE_SPGEMM_H

#include "core/kernel.h"
#include "sparse/csr.h"

/* C = A B, leaving empty each row i with wanted[i] < 0 (if `wanted` is given). If C has its pattern
 * from an earlier call, only its values are computed, and allocated if it has none. */
RZ_C void rz_spgemm(rz_arena *arena, rz_csr *C, const rz_csr *A, const rz_csr *B,
                    const int32_t *wanted);

/* For the back ends. */
typedef enum { RZ_SYMBOLIC_COUNT, RZ_SYMBOLIC_FILL, RZ_NUMERIC } rz_spgemm_phase;

typedef struct {
    rz_spgemm_phase stage; /* what to set in C */
    rz_csr A, B, C;
    const int32_t *wanted;
    int64_t longest_row; /* of A */
    int32_t *long_rows;  /* workspace between the symbolic phases: a count, then rows */
} rz_spgemm_args;

RZ_DECLARE_KERNELS(spgemm);

#endif
