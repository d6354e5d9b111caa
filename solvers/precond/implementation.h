/* What the preconditioners themselves use. */
#ifndef RZ_PRECOND_IMPLEMENTATION_H
#define RZ_PRECOND_IMPLEMENTATION_H

#include "solvers/precond/precond.h"

enum { RZ_MAX_PRECOND_COLUMNS = 8 };

/* A preconditioner that is not set up yet; null after a failure. */
void *rz_precond_allocate(const rz_precond_ops *ops, const rz_matrix_analysis *analysis,
                          ritz_type type);

/* M = S inner S, which takes over `inner`. */
rz_precond *rz_scaled_precond_create(rz_precond *inner);

/* The bytes of workspace that rz_claim_vectors() takes for each column. */
static inline size_t rz_get_vector_bytes(int64_t row_count, ritz_type type)
{
    enum { ALIGNMENT = 256 };
    return rz_ceil_div(row_count * (int64_t)ritz_type_size(type), ALIGNMENT) * ALIGNMENT;
}

/* Vectors with the type, columns and stride of the row-major view `model`. Advances *workspace. */
static inline ritz_dense rz_claim_vectors(void **workspace, int64_t row_count, ritz_dense model)
{
    model.data = *workspace;
    model.rows = row_count;
    *workspace = (char *)*workspace + rz_get_vector_bytes(row_count, model.type) * model.stride;
    return model;
}

/* An SpMM whose vectors have the columns and stride of the row-major view `model`. */
static inline rz_spmv_args rz_with_layout_of(rz_spmv_args product, ritz_dense model)
{
    product.columns = model.cols;
    product.x_strides = product.y_strides = (rz_strides){model.stride, 1};
    return product;
}

/* z = B x, with *dot = Re(r^H z) unless dot is null: the SpMV that ends an application. */
static inline rz_spmv_args rz_make_final_spmv(const void *x, ritz_dense r, ritz_dense z,
                                              double *dot)
{
    return (rz_spmv_args){
        .x = x, .y = z.data, .alpha = {1}, .dot_with = dot ? r.data : NULL, .dot = dot};
}

#endif
