/* Scalars, and views of the caller's vectors and dense matrices. */
#ifndef RITZ_DENSE_H
#define RITZ_DENSE_H

#include "context.h"

/* The scalar type of a matrix or vector. A complex number is its real part followed by its
 * imaginary part. */
typedef enum ritz_type {
    RITZ_DOUBLE,         /* real, 64 bits */
    RITZ_FLOAT,          /* real, 32 bits */
    RITZ_COMPLEX_DOUBLE, /* complex, 2 x 64 bits */
    RITZ_COMPLEX_FLOAT   /* complex, 2 x 32 bits */
} ritz_type;

/* The storage order of a dense matrix. */
typedef enum ritz_order {
    RITZ_COLUMN_MAJOR, /* each column is contiguous */
    RITZ_ROW_MAJOR     /* each row is contiguous */
} ritz_order;

/* A coefficient for any scalar type. */
typedef struct ritz_scalar {
    double re, im; /* real and imaginary parts */
} ritz_scalar;

/* A non-owning view of a dense matrix or vector. Ritz writes through `data` only where a call says
 * so. */
typedef struct ritz_dense {
    void *data;         /* the first element */
    int64_t rows, cols; /* dimensions */
    int64_t stride;     /* the leading dimension, in elements; 0 means contiguous */
    ritz_order order;   /* storage order */
    ritz_type type;     /* scalar type */
} ritz_dense;

/* Returns the size in bytes of one element of `type`. */
RITZ_API size_t ritz_type_size(ritz_type type);

/* Returns the coefficient `re` + i `im`. */
static inline ritz_scalar ritz_complex(double re, double im)
{
    ritz_scalar scalar = {re, im};
    return scalar;
}

/* Returns the real coefficient `re`. */
static inline ritz_scalar ritz_real(double re)
{
    return ritz_complex(re, 0);
}

/* Returns a view of the `rows` x `cols` matrix at `data`. `stride` is the leading dimension in
 * elements, or 0 if the matrix is contiguous. */
static inline ritz_dense ritz_view(ritz_type type, const void *data, int64_t rows, int64_t cols,
                                   ritz_order order, int64_t stride)
{
    ritz_dense view = {(void *)data, rows, cols, stride, order, type};
    return view;
}

/* ritz_view() with the scalar type deduced from the pointer `data`. */
#define ritz_matrix(data, rows, cols, order, stride) \
    ritz_view(RITZ_TYPE_OF(data), data, rows, cols, order, stride)

/* A view of a contiguous vector of `rows` elements, with the type deduced from `data`. */
#define ritz_vector(data, rows) ritz_matrix(data, rows, 1, RITZ_COLUMN_MAJOR, 0)

/* clang-format off */
#ifdef __cplusplus
#include <complex>
inline ritz_type ritz_type_of(const double *) { return RITZ_DOUBLE; }
inline ritz_type ritz_type_of(const float *) { return RITZ_FLOAT; }
inline ritz_type ritz_type_of(const std::complex<double> *) { return RITZ_COMPLEX_DOUBLE; }
inline ritz_type ritz_type_of(const std::complex<float> *) { return RITZ_COMPLEX_FLOAT; }
#define RITZ_TYPE_OF(data) ritz_type_of(data)
#else
#define RITZ_TYPE_OF(data) (__extension__ _Generic(*(data), \
    double: RITZ_DOUBLE, double _Complex: RITZ_COMPLEX_DOUBLE, \
    float: RITZ_FLOAT, float _Complex: RITZ_COMPLEX_FLOAT))
#endif
/* clang-format on */

#endif
