/* A sparse matrix as triplets, so that two can be summed. */
#include "core/kernel.h"
#include "sparse/distributed_csr.h"

typedef struct {
    rz_distributed_csr matrix; /* with no arrays, it stands for the identity */
    double factor;
    int64_t first; /* where its triplets go */
    int64_t first_row;
    int32_t *row;
    int64_t *column; /* global */
    scalar *value;
} triplet_args;

ROW void triplet_row(const triplet_args *v, int64_t k)
{
    const rz_csr *A = &v->matrix.csr;
    bool identity = !A->row_offsets;
    scalar one = 1, value = identity ? one : ((const scalar *)A->values)[k];
    v->row[v->first + k] = (int32_t)(identity ? k : rz_csr_find_row(A, k));
    v->column[v->first + k] =
        identity ? v->first_row + k : rz_get_global_index(&v->matrix.halo, A->column_indices[k]);
    v->value[v->first + k] = scaled(value, v->factor);
}
RZ_KERNEL(TYPED, list_scaled_triplets, triplet_args, triplet_row)
