/* Between a product's vectors and packed columns, `rows` long, that stand for those from `first`
 * on. */
#include "core/kernel.h"
#include "operators/spmv.h"

typedef struct {
    rz_spmv_args p;
    scalar *packed;
    int64_t rows, first, count;
    bool conjugated;
} packing_args;

ROW void pack_x_row(const packing_args *v, int64_t i)
{
    const scalar *x = (const scalar *)v->p.x + i * v->p.x_strides.row;
    for (int64_t j = 0; j < v->count; j++) {
        scalar element = x[(v->first + j) * v->p.x_strides.column];
        v->packed[j * v->rows + i] = v->conjugated ? conjugate(element) : element;
    }
}
RZ_KERNEL(TYPED, pack_x, packing_args, pack_x_row)

ROW void store_packed_row(const packing_args *v, int64_t i, double *dot)
{
    for (int64_t j = 0; j < v->count; j++) {
        scalar sum = v->packed[j * v->rows + i];
        *dot += rz_store(&v->p, i, v->first + j, v->conjugated ? conjugate(sum) : sum);
    }
}

ROW void store_packed_dot(const packing_args *v, const double *dot)
{
    if (v->p.dot_with)
        *v->p.dot = *dot;
}
RZ_LOCAL_LOOP_KERNEL(TYPED, store_packed, packing_args, NOTHING, store_packed_row, 1,
                     store_packed_dot)
