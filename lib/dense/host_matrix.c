#include "dense/host_matrix.h"

#include "dense/vector_kernels.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>
#include <math.h>

/* LAPACKE prints if it cannot allocate, so we pass the workspace, sized for this block size. */
enum { LAPACK_BLOCK_SIZE = 64 };

static const double complex ZERO = 0, ONE = 1, MINUS_ONE = -1;

rz_host_matrix rz_host_matrix_create(rz_arena *arena, int rows, int cols)
{
    double complex *data = rz_arena_allocate_host(arena, (int64_t)rows * cols + 1, sizeof *data);
    return data ? (rz_host_matrix){.rows = rows,
                                   .cols = cols,
                                   .stride = (int)rz_max(rows, 1),
                                   .data = data}
                : (rz_host_matrix){0};
}

rz_host_matrix rz_get_host_block(rz_host_matrix S, int i, int j, int rows, int cols)
{
    return S.data ? (rz_host_matrix){.rows = rows,
                                     .cols = cols,
                                     .stride = S.stride,
                                     .data = &RZ_AT(S, i, j)}
                  : S;
}

void rz_host_matrix_copy(rz_host_matrix to, rz_host_matrix from)
{
    for (int j = 0; j < from.cols && to.data; j++)
        for (int i = 0; i < from.rows; i++)
            RZ_AT(to, i, j) = RZ_AT(from, i, j);
}

static rz_host_matrix multiply_matrices(rz_arena *arena, enum CBLAS_TRANSPOSE op, rz_host_matrix A,
                                        rz_host_matrix B)
{
    rz_host_matrix C = rz_host_matrix_create(arena, op == CblasNoTrans ? A.rows : A.cols, B.cols);
    if (C.rows && C.cols && B.rows)
        cblas_zgemm(CblasColMajor, op, CblasNoTrans, C.rows, C.cols, B.rows, &ONE, A.data, A.stride,
                    B.data, B.stride, &ZERO, C.data, C.stride);
    return C;
}

rz_host_matrix rz_host_multiply(rz_arena *arena, rz_host_matrix A, rz_host_matrix B)
{
    return multiply_matrices(arena, CblasNoTrans, A, B);
}

rz_host_matrix rz_host_multiply_adjoint(rz_arena *arena, rz_host_matrix A, rz_host_matrix B)
{
    return multiply_matrices(arena, CblasConjTrans, A, B);
}

/* Replaces the lower triangle A with its eigenvectors. OpenBLAS 0.3.21 threads even a tiny dsymv,
 * whose rounding then depends on the thread count; the packed routine avoids that, but is
 * unblocked. */
static bool solve_real_eigenproblem(rz_arena *arena, double *A, int m, double *values)
{
    enum { MAX_PACKED_ORDER = 90 };
    int64_t work_size = 1 + (int64_t)m * (2 * m + LAPACK_BLOCK_SIZE);
    double *work = rz_arena_allocate_host(arena, work_size, sizeof *work);
    double *packed =
        rz_arena_allocate_host(arena, m > MAX_PACKED_ORDER ? 0 : m * m, sizeof *packed);
    lapack_int *integer_work = rz_arena_allocate_host(arena, 3 + 5 * m, sizeof *integer_work);
    if (arena->ctx->status)
        return false;
    if (m > MAX_PACKED_ORDER)
        return !LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, 'V', 'L', m, A, m, values, work,
                                    (lapack_int)work_size, integer_work, 3 + 5 * m);
    return !LAPACKE_dtrttp_work(LAPACK_COL_MAJOR, 'L', m, A, m, packed) &&
           !LAPACKE_dspevd_work(LAPACK_COL_MAJOR, 'V', 'L', m, packed, values, A, m, work,
                                (lapack_int)work_size, integer_work, 3 + 5 * m);
}

static bool solve_complex_eigenproblem(rz_arena *arena, double complex *A, int m, double *values)
{
    int64_t work_size = (int64_t)m * (m + LAPACK_BLOCK_SIZE),
            real_work_size = 1 + (int64_t)m * (2 * m + 5);
    double complex *work = rz_arena_allocate_host(arena, work_size, sizeof *work);
    double *real_work = rz_arena_allocate_host(arena, real_work_size, sizeof *real_work);
    lapack_int *integer_work = rz_arena_allocate_host(arena, 3 + 5 * m, sizeof *integer_work);
    return !arena->ctx->status &&
           !LAPACKE_zheevd_work(LAPACK_COL_MAJOR, 'V', 'L', m, A, m, values, work,
                                (lapack_int)work_size, real_work, (lapack_int)real_work_size,
                                integer_work, 3 + 5 * m);
}

/* A real matrix takes the faster real routine, and gets real vectors. LAPACK's rounding may depend
 * on its threads and on alignment, and the ranks must decide alike, so rank 0 broadcasts the
 * result. */
rz_host_matrix rz_compute_eigenvectors(rz_arena *arena, rz_host_matrix H, double *values)
{
    int m = H.cols;
    rz_host_matrix Z = rz_host_matrix_create(arena, m, m);
    double *parts = rz_arena_allocate_host(arena, (int64_t)m * m + 1, sizeof *parts);
    bool is_real = true, finite = parts && Z.cols;
    for (int j = 0; j < m && finite; j++)
        for (int i = j; i < m; i++) {
            RZ_AT(Z, i, j) = RZ_AT(H, i, j);
            parts[i + (int64_t)j * m] = creal(RZ_AT(H, i, j));
            is_real = is_real && (i == j || cimag(RZ_AT(H, i, j)) == 0);
            finite = finite && isfinite(creal(RZ_AT(H, i, j)) + cimag(RZ_AT(H, i, j)));
        }
    rz_arena scratch = {arena->ctx};
    bool found = finite && (is_real ? solve_real_eigenproblem(&scratch, parts, m, values)
                                    : solve_complex_eigenproblem(&scratch, Z.data, m, values));
    rz_arena_free_all(&scratch);
    if (!found)
        return (rz_host_matrix){0};
    for (int64_t e = 0; is_real && e < (int64_t)m * m; e++)
        Z.data[e] = parts[e];
    rz_broadcast_values(arena->ctx, values, m);
    rz_broadcast_values(arena->ctx, (double *)Z.data, 2LL * m * m);
    return Z;
}

/* Columns i and j of S times [c, s; -conj(s), c]. */
static void rotate_columns(rz_host_matrix S, int i, int j, double c, double complex s)
{
    for (int row = 0; row < S.rows; row++) {
        double complex x = RZ_AT(S, row, i), y = RZ_AT(S, row, j);
        RZ_AT(S, row, i) = c * x - conj(s) * y;
        RZ_AT(S, row, j) = s * x + c * y;
    }
}

/* Zeroes H(i, j) by a Jacobi rotation, accumulated in Z. Returns false if it is negligible. */
static bool apply_jacobi_rotation(rz_host_matrix H, rz_host_matrix Z, int i, int j)
{
    double a = creal(RZ_AT(H, i, i)), b = creal(RZ_AT(H, j, j)), off = cabs(RZ_AT(H, i, j));
    if (!(off > DBL_EPSILON * fmin(fabs(a), fabs(b))))
        return false;
    double half_gap = b / 2 - a / 2,
           t = off / (half_gap + copysign(hypot(half_gap, off), half_gap));
    double c = 1 / hypot(1, t);
    double complex s = c * t * (RZ_AT(H, i, j) / off);
    rotate_columns(H, i, j, c, s);
    rotate_columns(Z, i, j, c, s);
    RZ_AT(H, i, i) = a - t * off;
    RZ_AT(H, j, j) = b + t * off;
    RZ_AT(H, i, j) = RZ_AT(H, j, i) = 0;
    for (int column = 0; column < H.cols; column++) {
        RZ_AT(H, i, column) = conj(RZ_AT(H, column, i));
        RZ_AT(H, j, column) = conj(RZ_AT(H, column, j));
    }
    return true;
}

/* Jacobi's method keeps the relative accuracy that tridiagonalization loses (Demmel and Veselic,
 * 1992). LAPACK is faster, and accurate enough if the diagonal spans few orders of magnitude. */
rz_host_matrix rz_compute_graded_eigenvectors(rz_arena *arena, rz_host_matrix H, double *values)
{
    enum { MAX_SWEEPS = 20, MAX_UNGRADED_RATIO = 10000 };
    int m = H.cols;
    double smallest = INFINITY, largest = 0, sum = 0;
    for (int j = 0; j < m; j++) {
        smallest = fmin(smallest, cabs(RZ_AT(H, j, j)));
        largest = fmax(largest, cabs(RZ_AT(H, j, j)));
        sum += cabs(RZ_AT(H, j, j));
    }
    if (largest <= MAX_UNGRADED_RATIO * smallest || !isfinite(sum))
        return rz_compute_eigenvectors(arena, H, values);
    rz_host_matrix Z = rz_host_matrix_create(arena, m, m), G = rz_host_matrix_create(arena, m, m);
    if (!Z.data || !G.data || arena->ctx->status)
        return (rz_host_matrix){0};
    for (int j = 0; j < m; j++) {
        RZ_AT(Z, j, j) = 1;
        for (int i = j; i < m; i++) {
            RZ_AT(G, j, i) = conj(RZ_AT(H, i, j));
            RZ_AT(G, i, j) = RZ_AT(H, i, j);
        }
    }
    bool rotated = true;
    for (int sweep = 0; sweep < MAX_SWEEPS && rotated && !rz_poll_interrupt(arena->ctx); sweep++) {
        rotated = false;
        for (int j = 1; j < m; j++)
            for (int i = 0; i < j; i++)
                rotated |= apply_jacobi_rotation(G, Z, i, j);
    }
    for (int j = 0; j < m; j++)
        values[j] = creal(RZ_AT(G, j, j));
    rz_broadcast_values(arena->ctx, values, m);
    rz_broadcast_values(arena->ctx, (double *)Z.data, 2LL * m * m);
    return Z;
}

/* Gram-Schmidt on the unit vectors, in G's inner product. */
rz_host_matrix rz_compute_orthonormalizer(rz_arena *arena, rz_host_matrix G, double drop_tolerance)
{
    int m = G.cols, rank = 0;
    rz_host_matrix Q = rz_host_matrix_create(arena, m, m), c = rz_host_matrix_create(arena, m, 1);
    for (int j = 0; j < m && Q.data && c.data; j++) {
        cblas_zgemv(CblasColMajor, CblasConjTrans, j, rank, &ONE, Q.data, m, &RZ_AT(G, 0, j), 1,
                    &ZERO, c.data, 1);
        double squared_norm = creal(RZ_AT(G, j, j)),
               remaining = squared_norm - pow(cblas_dznrm2(rank, c.data, 1), 2);
        if (!(remaining > drop_tolerance * squared_norm))
            continue;
        RZ_AT(Q, j, rank) = 1;
        cblas_zgemv(CblasColMajor, CblasNoTrans, j, rank, &MINUS_ONE, Q.data, m, c.data, 1, &ONE,
                    &RZ_AT(Q, 0, rank), 1);
        cblas_zdscal(j + 1, 1 / sqrt(remaining), &RZ_AT(Q, 0, rank), 1);
        rank++;
    }
    Q.cols = rank;
    return Q;
}
