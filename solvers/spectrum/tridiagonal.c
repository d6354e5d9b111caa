/* The implicit QL algorithm with Wilkinson's shift. As in Golub and Welsch (1969), only single rows
 * of Q are accumulated. LAPACK's drivers form all of Q, which takes many seconds for the tight
 * clusters that the recurrence produces. */
#include "solvers/spectrum/tridiagonal.h"

#include <float.h>

enum { MAX_SWEEPS_PER_VALUE = 200 };

/* rotation[i - begin] acts on columns i and i + 1, for i from end - 1 down to begin. */
typedef struct rz_qr_sweep {
    const struct rz_qr_sweep *previous;
    int begin, end;
    struct {
        double c, s;
    } rotation[];
} qr_sweep;

static void rotate_pair(double *pair, double c, double s)
{
    double second = pair[1];
    pair[1] = s * pair[0] + c * second;
    pair[0] = c * pair[0] - s * second;
}

/* One sweep on rows begin to end, with off-diagonal e. `sweep` may be NULL. */
static void run_sweep(rz_eigendecomposition *T, double *e, int begin, int end, qr_sweep *sweep)
{
    double *d = T->values, g = (d[begin + 1] - d[begin]) / (2 * e[begin]), s = 1, c = 1, p = 0;
    g = d[end] - d[begin] + e[begin] / (g + copysign(hypot(g, 1), g));
    for (int i = end - 1; i >= begin; i--) {
        double f = s * e[i], b = c * e[i], r = sqrt(f * f + g * g);
        e[i + 1] = r = r > 1e-140 ? r : hypot(f, g);
        s = r > 0 ? f / r : 0;
        c = r > 0 ? g / r : 1;
        g = d[i + 1] - p;
        r = (d[i] - g) * s + 2 * c * b;
        p = s * r;
        d[i + 1] = g + p;
        g = c * r - b;
        rotate_pair(T->first_row + i, c, s);
        rotate_pair(T->last_row + i, c, s);
        if (sweep)
            sweep->rotation[i - begin].c = c, sweep->rotation[i - begin].s = s;
    }
    d[begin] -= p;
    e[begin] = g;
    e[end] = 0;
}

/* Returns the last row of the unreduced block that starts at `begin`. The absolute tolerance grows
 * with sweep_count, since rounding can keep a cluster of small eigenvalues from deflating. */
static int find_block_end(const rz_eigendecomposition *T, const double *e, int begin,
                          int sweep_count)
{
    const double *d = T->values;
    int end = begin;
    while (end < T->order - 1 && fabs(e[end]) > DBL_EPSILON / 4 *
                                                    (fabs(d[end]) + fabs(d[end + 1]) + DBL_EPSILON +
                                                     (sweep_count > 4) * sweep_count / 4.0))
        end++;
    return end;
}

static void deflate_value(rz_arena *arena, rz_eigendecomposition *T, double *e, int begin,
                          bool store_rotations)
{
    for (int count = 0; !rz_poll_interrupt(arena->ctx); count++) {
        int end = find_block_end(T, e, begin, count);
        if (end == begin)
            return;
        if (count == MAX_SWEEPS_PER_VALUE)
            rz_set_error(arena->ctx, RITZ_DEVICE_FAILURE,
                         "the QL algorithm failed on a tridiagonal matrix of order %d", T->order);
        qr_sweep *sweep = NULL;
        if (store_rotations)
            sweep = rz_arena_allocate_host(arena, 1,
                                           sizeof *sweep + (end - begin) * sizeof *sweep->rotation);
        if (sweep) {
            *sweep = (qr_sweep){.previous = T->rotations, .begin = begin, .end = end};
            T->rotations = sweep;
        }
        run_sweep(T, e, begin, end, sweep);
    }
}

rz_eigendecomposition rz_decompose_tridiagonal(rz_arena *arena, const rz_lanczos *L,
                                               bool store_rotations)
{
    int m = L->iteration_count;
    rz_eigendecomposition T = {.order = m, .lowest = INFINITY, .highest = -INFINITY};
    T.values = rz_arena_allocate_host(arena, m, sizeof *T.values);
    T.first_row = rz_arena_allocate_host(arena, m, sizeof *T.first_row);
    T.last_row = rz_arena_allocate_host(arena, m, sizeof *T.last_row);
    double *off_diagonal = rz_arena_allocate_host(arena, m, sizeof *off_diagonal), scale = DBL_MIN;
    if (arena->ctx->status || m == 0)
        return (rz_eigendecomposition){0};
    for (int j = 0; j < m; j++)
        scale = fmax(scale, fmax(fabs(L->alpha[j]), L->beta[j]));
    scale = ldexp(1, ilogb(scale));
    for (int j = 0; j < m; j++) {
        T.values[j] = L->alpha[j] / scale;
        off_diagonal[j] = L->beta[j] / scale;
    }
    T.first_row[0] = T.last_row[m - 1] = 1;
    for (int j = 0; j < m; j++) {
        deflate_value(arena, &T, off_diagonal, j, store_rotations);
        T.values[j] *= scale;
        T.lowest = fmin(T.lowest, T.values[j]);
        T.highest = fmax(T.highest, T.values[j]);
    }
    T.norm = fmax(-T.lowest, T.highest);
    return arena->ctx->status ? (rz_eigendecomposition){0} : T;
}

void rz_multiply_by_eigenvectors(const rz_eigendecomposition *T, double complex *y)
{
    for (const qr_sweep *sweep = T->rotations; sweep; sweep = sweep->previous)
        for (int i = sweep->begin; i < sweep->end; i++) {
            double c = sweep->rotation[i - sweep->begin].c, s = sweep->rotation[i - sweep->begin].s;
            double complex first = y[i];
            y[i] = c * first + s * y[i + 1];
            y[i + 1] = c * y[i + 1] - s * first;
        }
}
