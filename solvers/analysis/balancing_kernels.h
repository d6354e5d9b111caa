/* Weights that suit an indefinite matrix, whose diagonal may say nothing of a row's size. */
#include "core/kernel.h"
#include "sparse/csr.h"

typedef struct {
    rz_csr A;
    double *diagonal;
    const rz_truncated_double *scale;
    const uint8_t *dirichlet_rows;
    int64_t first; /* A's row for the first element of `scale` and `balanced` */
    rz_truncated_double *balanced;
} balance_args;

/* Eliminating a row j with a larger diagonal would add |A(i,j)|^2 / |A(j,j)| to row i's. In a
 * definite matrix no such term exceeds A(i,i); where one does, their sum is the row's weight. So a
 * constraint gets the diagonal of the Schur complement. */
ROW void balance_row(const balance_args *v, int64_t local_row)
{
    int64_t i = v->first + local_row;
    double diagonal = fabs(v->diagonal[i]), sum = 0, largest = 0;
    for (int64_t k = v->A.row_offsets[i]; k < v->A.row_offsets[i + 1]; k++) {
        int64_t j = v->A.column_indices[k];
        double a = magnitude(((const scalar *)v->A.values)[k]),
               neighbor_diagonal = fabs(v->diagonal[j]);
        if (j == i || neighbor_diagonal < diagonal || (v->dirichlet_rows && v->dirichlet_rows[j]))
            continue;
        double term = neighbor_diagonal > diagonal ? a * (a / neighbor_diagonal) : a;
        sum += term;
        update_maximum(&largest, term);
    }
    v->balanced[local_row] =
        largest > diagonal && isfinite(sum) ? truncate_double(1 / sqrt(sum)) : v->scale[local_row];
}
RZ_KERNEL(TYPED, balance_rows, balance_args, balance_row)
