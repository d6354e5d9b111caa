/* Dense products by CBLAS. Its own threads round differently as their number changes, so a tall
 * product is split into pieces that it runs serially, and our threads process those. */
#include "dense/gemm.h"

#include <cblas.h>
#include <omp.h>

/* The most multiplications that OpenBLAS does on one thread: gemm and gemv, real and complex. */
static const int64_t UNSHARED[2][2] = {{1 << 18, 1 << 15}, {1 << 13, (1 << 12) - 1}};

enum {
    TALL = 16 /* times as long as wide */,
    PIECE_STEP = 16,
    MAX_GROUPS = 32,
    MIN_PIECES = 4 /* a group */
};

/* Real coefficients go by value, and complex ones by address. */
#define MULTIPLY(letter, alpha, beta)                                                            \
    (v->vector                                                                                   \
         ? cblas_##letter##gemv(CblasColMajor, CblasNoTrans + v->a.op, v->m, v->n, alpha,        \
                                v->a.data, v->a.stride, v->b.data, v->b.stride, beta, v->c.data, \
                                v->c.stride)                                                     \
         : cblas_##letter##gemm(CblasColMajor, CblasNoTrans + v->a.op, CblasNoTrans + v->b.op,   \
                                v->m, v->n, v->k, alpha, v->a.data, v->a.stride, v->b.data,      \
                                v->b.stride, beta, v->c.data, v->c.stride))

static void multiply(const rz_blas_call *v)
{
    switch (v->type) {
    case RITZ_DOUBLE:
        MULTIPLY(d, v->alpha.in_double[0], v->beta.in_double[0]);
        break;
    case RITZ_FLOAT:
        MULTIPLY(s, v->alpha.in_float[0], v->beta.in_float[0]);
        break;
    case RITZ_COMPLEX_DOUBLE:
        MULTIPLY(z, v->alpha.in_double, v->beta.in_double);
        break;
    case RITZ_COMPLEX_FLOAT:
        MULTIPLY(c, v->alpha.in_float, v->beta.in_float);
        break;
    }
}

/* The long dimension is that of C's rows or, if `summed`, the inner one. */
typedef struct {
    bool summed;
    int64_t length, piece; /* no piece if the product stays whole */
} cut;

static cut choose_split(const rz_blas_call *v)
{
    bool summed = v->vector ? v->a.op : v->k > v->m;
    int64_t length = summed && !v->vector ? v->k : v->m;
    int64_t width = v->vector ? 1 : summed ? v->m : v->k;
    int64_t piece = UNSHARED[v->vector][rz_is_complex(v->type)] / rz_max(width * v->n, 1);
    bool tall = length > piece && length >= TALL * rz_max(width, v->n);
    return (cut){summed, length, tall ? piece / PIECE_STEP * PIECE_STEP : 0};
}

static void advance(rz_blas_matrix *M, ritz_type type, int64_t by, bool strided)
{
    M->data = (char *)M->data + by * (strided ? M->stride : 1) * (int64_t)ritz_type_size(type);
}

static void multiply_piece(rz_blas_call v, cut c, int64_t index)
{
    int64_t first = index * c.piece;
    *(c.summed && !v.vector ? &v.k : &v.m) = (int)rz_min(c.piece, c.length - first);
    advance(&v.a, v.type, first, !v.vector && c.summed == !v.a.op);
    if (c.summed)
        advance(&v.b, v.type, first, v.vector || v.b.op);
    else
        advance(&v.c, v.type, first, v.vector);
    multiply(&v);
}

/* C += a contiguous matrix of its shape. A vector counts as one row. */
static void add_to_result(const rz_blas_call *v, const void *part)
{
    int64_t reals = rz_is_complex(v->type) ? 2 : 1, rows = reals * (v->vector ? 1 : v->m);
    for (int64_t j = 0; j < v->n; j++)
        for (int64_t i = 0, at = j * reals * v->c.stride; i < rows; i++)
            if (v->type == rz_get_single_type(v->type))
                ((float *)v->c.data)[at + i] += ((const float *)part)[j * rows + i];
            else
                ((double *)v->c.data)[at + i] += ((const double *)part)[j * rows + i];
}

/* The pieces go in groups that do not depend on the threads. Where they are summed, each group but
 * the first has a C of its own. */
static void multiply_in_pieces(ritz_context *ctx, const rz_blas_call *v, cut c)
{
    rz_arena scratch = {ctx};
    int64_t pieces = rz_ceil_div(c.length, c.piece);
    int groups = (int)rz_min(MAX_GROUPS, rz_ceil_div(pieces, MIN_PIECES)),
        rows = v->vector ? 1 : v->m;
    size_t bytes = (size_t)rows * v->n * ritz_type_size(v->type);
    char *parts = c.summed ? rz_arena_allocate_zeroed(&scratch, groups - 1, bytes) : NULL;
    if (rz_reserve_blas_buffers(ctx, (int)rz_min(groups, omp_get_max_threads()))) {
        rz_arena_free_all(&scratch);
        return;
    }
#pragma omp parallel for schedule(static) if (groups > 1)
    for (int g = 0; g < groups; g++) {
        rz_blas_call own = *v;
        if (parts && g)
            own.c = (rz_blas_matrix){parts + (g - 1) * bytes, rows};
        for (int64_t index = pieces * g / groups; index < pieces * (g + 1) / groups; index++) {
            if (parts && index)
                own.beta = rz_blas_scalar_of(ritz_real(1), v->type);
            multiply_piece(own, c, index);
        }
    }
    for (int g = 1; parts && g < groups; g++)
        add_to_result(v, parts + (g - 1) * bytes);
    rz_arena_free_all(&scratch);
}

void rz_blas_cpu(ritz_context *ctx, int64_t n, const void *arguments)
{
    (void)n;
    const rz_blas_call *v = arguments;
    cut c = choose_split(v);
    if (c.piece)
        multiply_in_pieces(ctx, v, c);
    else if (!rz_reserve_blas_buffers(ctx, 1))
        multiply(v);
}
