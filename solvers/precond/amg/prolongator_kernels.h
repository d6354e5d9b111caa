/* The prolongator. On each aggregate, Q = B W is an orthonormal basis from the modes B. It is that
 * part of the tentative prolongator T, and Q^H B holds the coarse modes. */
#include "core/kernel.h"
#include "sparse/distributed_csr.h"

/* A mode with less than this of its square left after the earlier ones adds nothing. */
#define DEPENDENT 1e-11

enum { SUBSPACE_ITERATIONS = 6 };

typedef struct {
    rz_csr T, members;
    const int32_t *node_owner;
    int32_t *owner;
    int width, coarse_width;
    int count, mode_count, exact_count; /* as in rz_amg_system */
    const scalar *modes;
    scalar *gram;         /* B^H B: mode_count x mode_count for each aggregate */
    scalar *W;            /* transposed: count x mode_count for each aggregate */
    scalar *coarse_modes; /* likewise */
    rz_range own;         /* T's rows that are not ghosts */
} tentative_args;

/* Also gives T's row lengths. */
ROW void spread_owner_row(const tentative_args *v, int64_t i)
{
    v->owner[i] = v->node_owner[i / v->width];
    v->T.row_offsets[i] = v->owner[i] < 0 ? 0 : v->coarse_width;
}
RZ_KERNEL(INDEX, spread_owners, tentative_args, spread_owner_row)

ROW void tentative_pattern_row(const tentative_args *v, int64_t i)
{
    for (int c = 0; c < v->coarse_width && v->owner[i] >= 0; c++)
        v->T.column_indices[v->T.row_offsets[i] + c] = v->owner[i] * v->coarse_width + c;
}
RZ_KERNEL(INDEX, tentative_pattern, tentative_args, tentative_pattern_row)

/* B^H B, an element of its upper triangle at a time. */
ROW void gram_row(const tentative_args *v, int64_t element)
{
    int m = v->mode_count, p = (int)(element / m % m), q = (int)(element % m), block = v->T.block;
    int64_t row = element / (m * m) * v->coarse_width;
    scalar sum = 0;
    for (int64_t k = v->members.row_offsets[row]; p <= q && k < v->members.row_offsets[row + 1];
         k++)
        for (int r = 0; r < block && rz_is_in_range(v->own, v->members.column_indices[k]); r++) {
            const scalar *b = v->modes + ((int64_t)v->members.column_indices[k] * block + r) * m;
            sum += conjugate(b[p]) * b[q];
        }
    if (p <= q) {
        v->gram[element + (q - p) * (m - 1)] = conjugate(sum);
        v->gram[element] = sum;
    }
}
RZ_KERNEL(TYPED, gram_matrices, tentative_args, gram_row)

/* Makes column c of W orthonormal to the earlier ones in the inner product G, or zero if it depends
 * on them. Sets row c of C = W^H G. */
ROW void orthonormalize_coefficients(const scalar *G, scalar *W, scalar *C, int m, int c)
{
    scalar *w = W + c * m;
    double removed = 0, square = 0;
    for (int earlier = 0; earlier < c; earlier++) {
        scalar overlap = 0;
        for (int p = 0; p < m; p++)
            overlap += C[earlier * m + p] * w[p];
        for (int p = 0; p < m; p++)
            w[p] -= overlap * W[earlier * m + p];
        removed += inner(overlap, overlap);
    }
    for (int q = 0; q < m; q++) {
        scalar sum = 0;
        for (int p = 0; p < m; p++)
            sum += conjugate(w[p]) * G[p * m + q];
        C[c * m + q] = sum;
        square += real_part(sum * w[q]);
    }
    double factor = square > DEPENDENT * (square + removed) ? 1 / sqrt(fabs(square)) : 0;
    for (int p = 0; p < m; p++) {
        w[p] = scaled(w[p], square > 0 ? factor : 0);
        C[c * m + p] = scaled(C[c * m + p], square > 0 ? factor : 0);
    }
}

/* The basis spans the exact modes, and then the leading left singular vectors of what is left of
 * the others, which subspace iteration finds. */
ROW void select_basis_row(const tentative_args *v, int64_t aggregate)
{
    int m = v->mode_count;
    const scalar *G = v->gram + aggregate * m * m;
    scalar *W = v->W + aggregate * v->count * m, *C = v->coarse_modes + aggregate * v->count * m;
    for (int c = 0; c < v->count; c++) {
        for (int p = 0; p < m; p++)
            W[c * m + p] = make_scalar(p == c, 0);
        orthonormalize_coefficients(G, W, C, m, c);
    }
    for (int iteration = 0; m > v->count && iteration < SUBSPACE_ITERATIONS; iteration++)
        for (int c = v->exact_count; c < v->count; c++) {
            for (int p = 0; p < m; p++)
                W[c * m + p] = conjugate(C[c * m + p]);
            orthonormalize_coefficients(G, W, C, m, c);
        }
}
RZ_KERNEL(TYPED, select_bases, tentative_args, select_basis_row)

/* One row of Q = B W. */
ROW void tentative_values_row(const tentative_args *v, int64_t row)
{
    int m = v->mode_count;
    int64_t i = row / v->T.block;
    if (v->owner[i] < 0)
        return;
    const scalar *W = v->W + (int64_t)v->owner[i] * v->count * m;
    scalar *Q = (scalar *)v->T.values +
                rz_get_value_index(&v->T, i, v->T.row_offsets[i], (int)(row % v->T.block));
    for (int c = 0; c < v->count; c++) {
        scalar sum = 0;
        for (int p = 0; p < m; p++)
            sum += v->modes[row * m + p] * W[c * m + p];
        Q[c] = sum;
    }
}
RZ_KERNEL(TYPED, tentative_values, tentative_args, tentative_values_row)

typedef struct {
    rz_csr A, T; /* A holds the product of the filtered matrix and T, and becomes P */
    double omega;
} smooth_args;

/* P = T - omega A T */
ROW void smooth_prolongator_entry(const smooth_args *v, int64_t i, int64_t k)
{
    int64_t first = v->T.row_offsets[i], count = v->T.row_offsets[i + 1] - first;
    int64_t place = count ? v->A.column_indices[k] - v->T.column_indices[first] : -1;
    for (int r = 0; r < v->A.block; r++)
        for (int c = 0; c < v->A.block; c++) {
            scalar *p = (scalar *)v->A.values + rz_get_value_index(&v->A, i, k, r) + c, t = 0;
            if (place >= 0 && place < count)
                t = ((const scalar *)
                         v->T.values)[rz_get_value_index(&v->T, i, first + place, r) + c];
            *p = t - (real)v->omega * *p;
        }
}
RZ_NONZERO_KERNEL(TYPED, smooth_prolongator, smooth_args, smooth_prolongator_entry)

typedef struct {
    rz_csr A;
    double *scale, *change; /* change and modes may be null */
    double negligible;
    scalar *modes;
    int count;
} coarse_scale_args;

/* An unknown with no energy lies in the null space, or was smoothed away. Scale 0 drops it. */
ROW void coarse_scale_row(const coarse_scale_args *v, int64_t unknown)
{
    int64_t i = unknown / v->A.block, k = rz_find_nonzero(&v->A, i, i);
    int r = (int)(unknown % v->A.block);
    double diagonal =
        k < 0 ? 0
              : real_part(((const scalar *)v->A.values)[rz_get_value_index(&v->A, i, k, r) + r]);
    double root = diagonal > v->negligible ? sqrt(diagonal) : 0;
    if (v->change)
        v->change[unknown] = v->scale[unknown] * root;
    v->scale[unknown] = root > 0 ? 1 / root : 0;
    for (int q = 0; v->modes && q < v->count; q++)
        v->modes[unknown * v->count + q] *= (real)root;
}
RZ_KERNEL(TYPED, coarse_scales, coarse_scale_args, coarse_scale_row)

typedef struct {
    rz_csr A;
    const double *left, *right; /* null for ones */
    void *result;               /* null to overwrite A's values */
    bool is_single;             /* the result */
} rescale_args;

ROW void rescale_entry(const rescale_args *v, int64_t i, int64_t k)
{
    int block = v->A.block;
    for (int r = 0; r < block; r++)
        for (int c = 0; c < block; c++) {
            int64_t at = rz_get_value_index(&v->A, i, k, r) + c;
            double factor = (v->left ? v->left[i * block + r] : 1) *
                            (v->right ? v->right[(int64_t)v->A.column_indices[k] * block + c] : 1);
            scalar a = scaled(((const scalar *)v->A.values)[at], factor);
            if (v->is_single)
                ((single *)v->result)[at] = (single)a;
            else
                ((scalar *)(v->result ? v->result : v->A.values))[at] = a;
        }
}
RZ_NONZERO_KERNEL(TYPED, rescale, rescale_args, rescale_entry)
