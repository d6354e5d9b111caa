/* Rigid-body modes from the coordinates of the nodes. */
#include "comm/global_kernel.h"

typedef struct {
    const void *coordinates; /* column after column */
    bool narrow;
    int64_t nodes;
    int dimensions, unknowns;
    double centre[3];
    scalar *modes;
} rigid_args;

ROW double coordinate(const rigid_args *v, int64_t node, int axis)
{
    int64_t at = axis * v->nodes + node;
    return v->narrow ? ((const float *)v->coordinates)[at] : ((const double *)v->coordinates)[at];
}

ROW void sum_coordinates_row(const rigid_args *v, int64_t node, double *t)
{
    for (int axis = 0; axis < 3; axis++)
        t[axis] += axis < v->dimensions ? coordinate(v, node, axis) : 0;
}
RZ_GLOBAL_REDUCTION(INDEX, sum_coordinates, rigid_args, sum_coordinates_row, 3, 0)

/* A shift along each axis, then a rotation in each plane of axes (a, b): u_a = -x_b, u_b = x_a.
 * With six unknowns a node, the last three are the angles about the axes. */
ROW void rigid_row(const rigid_args *v, int64_t i)
{
    int64_t node = i / v->unknowns, n = v->nodes * v->unknowns;
    int own = (int)(i % v->unknowns), d = v->dimensions;
    for (int a = 0; a < d; a++)
        v->modes[a * n + i] = make_scalar(own == a, 0);
    for (int a = 0; a < d * (d - 1) / 2; a++) {
        int b = (a + 1) % d;
        double u = own == a   ? v->centre[b] - coordinate(v, node, b)
                   : own == b ? coordinate(v, node, a) - v->centre[a]
                              : own == d + (d == 3 ? (a + 2) % 3 : 0);
        v->modes[(d + a) * n + i] = make_scalar(u, 0);
    }
}
RZ_KERNEL(TYPED, rigid_modes, rigid_args, rigid_row)

typedef struct {
    const scalar *values;
} finite_args;

ROW void finite_row(const finite_args *v, int64_t i, double *t)
{
    t[0] += !is_finite(v->values[i]);
}
RZ_GLOBAL_REDUCTION(TYPED, count_not_finite, finite_args, finite_row, 1, 0)
