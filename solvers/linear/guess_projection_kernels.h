/* The passes over the basis of the initial-guess projection. */
#include "comm/global_kernel.h"
#include "solvers/linear/guess_projection.h"

/* The Givens rotations that move the new column to the front. */
typedef struct {
    double factor; /* normalises it; 0 if it depends on the others */
    struct {
        ritz_scalar cosine;
        double sine;
    } rotation[RZ_MAX_PROJECTION_SIZE];
} givens_rotations;

typedef struct {
    scalar *V;
    int64_t n;
    int count; /* of V's columns, before the new one */
    const uint8_t *dirichlet_rows;
    const rz_truncated_double *scale;
    scalar *x;
    scalar *coefficients; /* count + 1 from each pass of Gram-Schmidt; the last is x^H A x */
    double sign, rounding;
    givens_rotations *rotations;
} basis_args;

typedef struct {
    basis_args basis;
    const scalar *from;
    double scale_factor;
} insert_args;

ROW scalar load_inserted(const insert_args *v, int64_t i)
{
    scalar zero = 0;
    return v->basis.dirichlet_rows && v->basis.dirichlet_rows[i] ? zero : v->from[i];
}

ROW void inserted_maximum_row(const insert_args *v, int64_t i, double *t)
{
    update_maximum(t, magnitude(load_inserted(v, i)) / expand_double(v->basis.scale[i]));
}
RZ_GLOBAL_REDUCTION(TYPED, find_inserted_maximum, insert_args, inserted_maximum_row, 0, 1)

ROW void insert_row(const insert_args *v, int64_t i)
{
    v->basis.x[i] = scaled(load_inserted(v, i), v->scale_factor);
}
RZ_KERNEL(TYPED, insert_basis_column, insert_args, insert_row)

typedef struct {
    basis_args basis;
    double weight;
    bool accumulates;
} combine_args;

/* x = weight V coefficients, or that added to x. An overflow counts as zero. */
ROW void combine_row(const combine_args *v, int64_t i)
{
    const basis_args *basis = &v->basis;
    scalar zero = 0, sum = 0, x = v->accumulates ? basis->x[i] : zero;
    for (int k = 0; k < basis->count; k++)
        sum += basis->coefficients[k] * basis->V[k * basis->n + i];
    basis->x[i] = is_finite(sum) ? x + (real)v->weight * sum : x;
}
RZ_KERNEL(TYPED, combine_basis_columns, combine_args, combine_row)

ROW void scaled_norm_row(const basis_args *v, int64_t i, double *sum)
{
    sum[0] += scaled_square(v->x[i], 1 / expand_double(v->scale[i]));
}

/* The new column is dependent if the second pass removed much of it, if it is only the solution's
 * rounding error, or if A nearly annihilates it. */
ROW void compute_rotations(const basis_args *v, const double *sum)
{
    const scalar *first = v->coefficients, *second = first + v->count + 1;
    double initial_energy = real_part(first[v->count]),
           first_pass_energy = real_part(second[v->count]), remaining_energy = first_pass_energy;
    for (int k = 0; k < v->count; k++)
        remaining_energy -= inner(second[k], second[k]);
    double noise = 4 * v->rounding;
    bool is_new = remaining_energy > first_pass_energy / 2 &&
                  remaining_energy > noise * noise * fabs(initial_energy) &&
                  remaining_energy > noise * sum[0];
    double norm = is_new ? sqrt(remaining_energy) : 0;
    v->rotations->factor = is_new ? 1 / norm : 0;
    for (int k = v->count - 1; k >= 0; k--) {
        scalar c = first[k] + second[k];
        double combined_norm = sqrt(inner(c, c) + norm * norm);
        bool is_valid = combined_norm > 0 && isfinite(combined_norm);
        ritz_scalar cosine = {is_valid ? real_part(c) / combined_norm : 1,
                              is_valid ? imag_part(c) / combined_norm : 0};
        v->rotations->rotation[k].cosine = cosine;
        v->rotations->rotation[k].sine = is_valid ? norm / combined_norm : 0;
        norm = is_valid ? combined_norm : 0;
    }
}
RZ_LOOP_KERNEL(TYPED, compute_basis_rotations, basis_args, NOTHING, scaled_norm_row, 1,
               compute_rotations)

ROW void rotate_row(const basis_args *v, int64_t i)
{
    double factor = v->rotations->factor;
    scalar zero = 0, carried = factor > 0 ? scaled(v->V[v->count * v->n + i], factor) : zero;
    for (int k = v->count - 1; k >= 0; k--) {
        scalar element = v->V[k * v->n + i];
        scalar c =
            make_scalar(v->rotations->rotation[k].cosine.re, v->rotations->rotation[k].cosine.im);
        real s = (real)v->rotations->rotation[k].sine;
        v->V[(k + 1) * v->n + i] = conjugate(c) * carried - s * element;
        carried = c * element + s * carried;
    }
    v->V[i] = carried;
}
RZ_KERNEL(TYPED, rotate_basis, basis_args, rotate_row)
