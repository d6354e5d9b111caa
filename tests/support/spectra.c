#include "tests/support/spectra.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

static ritz_dense convert_to_complex_double(const ref_matrix *A)
{
    ref_matrix wide = *A;
    wide.type = RITZ_COMPLEX_DOUBLE;
    return ref_to_dense(&wide, RITZ_COLUMN_MAJOR, 0);
}

spectrum compute_spectrum(const ref_matrix *A, const ref_matrix *M)
{
    int n = (int)A->rows;
    ref_matrix identity = diagonal_matrix(A->type, n, 1, 0);
    spectrum s = {.values = allocate_test_memory(n, sizeof(double)),
                  .vectors = convert_to_complex_double(A)};
    ck_assert_int_eq(LAPACKE_zhegvd(LAPACK_COL_MAJOR, 1, 'V', 'L', n, s.vectors.data, n,
                                    convert_to_complex_double(M ? M : &identity).data, n, s.values),
                     0);
    return s;
}

ref_matrix diagonal_matrix(ritz_type type, int64_t n, double first, double increment)
{
    ref_matrix D = ref_empty(type, n, n);
    for (int64_t i = 0; i < n; i++)
        ref_add(&D, i, i, first + increment * (double)i);
    return D;
}

ritz_eigenpairs allocate_eigenpairs(ritz_type type, int64_t n, int64_t k)
{
    return (ritz_eigenpairs){
        .count = k,
        .values = allocate_test_memory(k, sizeof(double)),
        .vectors = ref_dense(type, n, k, k % 2 ? RITZ_ROW_MAJOR : RITZ_COLUMN_MAJOR, 1, 1),
        .residuals = allocate_test_memory(k, sizeof(double)),
        .converged = allocate_test_memory(k, sizeof(bool))};
}

static int compare_doubles(const void *a, const void *b)
{
    double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

/* Of the non-zero row sums of abs(A); 0 <= quantile < 1. */
static double get_row_sum_quantile(const ref_matrix *A, double quantile)
{
    double *sums = allocate_test_memory(A->rows, sizeof *sums);
    int64_t empty = 0;
    for (int64_t e = 0; e < A->count; e++)
        sums[A->entry[e].row] += cabs(A->entry[e].value);
    qsort(sums, A->rows, sizeof *sums, compare_doubles);
    while (empty < A->rows && sums[empty] == 0)
        empty++;
    return empty < A->rows ? sums[empty + (int64_t)(quantile * (double)(A->rows - empty))] : 0;
}

/* The larger of |abs(A) abs(v)| and |v| times the smallest non-zero row sum. */
static double compute_rounding_scale(const ref_matrix *A, ritz_dense V, int64_t j, double smallest)
{
    double *sums = allocate_test_memory(A->rows, sizeof *sums), product = 0, length = 0;
    for (int64_t e = 0; e < A->count; e++)
        sums[A->entry[e].row] += cabs(A->entry[e].value) * cabs(ref_get(V, A->entry[e].column, j));
    for (int64_t i = 0; i < A->rows; i++) {
        product = hypot(product, sums[i]);
        length = hypot(length, cabs(ref_get(V, i, j)));
    }
    return fmax(product, smallest * length);
}

void check_pairs(const ref_matrix *A, const ref_matrix *M, ritz_eigenpairs pairs)
{
    double tolerance = is_single(A->type) ? 1e-4 : 1e-8,
           rounding = is_single(A->type) ? 1e-5 : 1e-13;
    double smallest = get_row_sum_quantile(A, 0), skew = 0;
    ritz_dense V = pairs.vectors, AV = ref_multiply(A, RITZ_PLAIN, 1, V, 0, V),
               MV = M ? ref_multiply(M, RITZ_PLAIN, 1, V, 0, V) : V;
    for (int64_t j = 0; j < pairs.count; j++) {
        double value = pairs.values[j], residual = 0, length = 0;
        for (int64_t i = 0; i < A->rows; i++) {
            residual = hypot(residual, cabs(ref_get(AV, i, j) - value * ref_get(MV, i, j)));
            length = hypot(length, cabs(ref_get(MV, i, j)));
        }
        double allowed = fmax(tolerance * fabs(value) * length,
                              rounding * compute_rounding_scale(A, V, j, smallest));
        ck_assert_msg(residual <= 1.05 * allowed, "pair %d: residual %g > %g", (int)j, residual,
                      allowed);
        ck_assert(pairs.converged[j] && pairs.residuals[j] <= tolerance);
        ck_assert(j == 0 || pairs.values[j - 1] <= value);
        for (int64_t other = 0; other <= j; other++) {
            ref_number dot = 0;
            for (int64_t i = 0; i < A->rows; i++)
                dot += conj(ref_get(V, i, other)) * ref_get(MV, i, j);
            skew = fmax(skew, cabs(dot - (other == j)));
        }
    }
    ck_assert_double_le(skew, tolerance / 10);
}

double *compute_sorted_keys(const double *values, int64_t count, ritz_eigen_options options)
{
    double *cost = allocate_test_memory(count, sizeof *cost);
    for (int64_t j = 0; j < count; j++)
        cost[j] = options.which == RITZ_LARGEST    ? -values[j]
                  : options.which == RITZ_SMALLEST ? values[j]
                  : options.which == RITZ_NEAREST  ? fabs(values[j] - options.shift)
                                                   : -fabs(values[j]);
    qsort(cost, count, sizeof *cost, compare_doubles);
    return cost;
}

ritz_eigen_report assert_eigenpairs(const ref_matrix *A, const ref_matrix *M, int64_t k,
                                    ritz_eigen_options options, const double *all)
{
    ritz_operator *op = ref_operator(A, RITZ_WHOLE, (ritz_plan){0});
    options.mass = M ? ref_operator(M, RITZ_WHOLE, (ritz_plan){0}) : NULL;
    ritz_eigenpairs pairs = allocate_eigenpairs(A->type, A->rows, k);
    ritz_eigen_report report;
    ASSERT_OK(ritz_eigs(op, &options, pairs, &report));
    ritz_operator_destroy(op);
    ritz_operator_destroy(options.mass);
    ck_assert(report.converged == k && report.reason == RITZ_REASON_CONVERGED);
    check_pairs(A, M, pairs);

    double *found = compute_sorted_keys(pairs.values, k, options);
    double *best = compute_sorted_keys(all ? all : compute_spectrum(A, M).values, A->rows, options);
    double size = get_row_sum_quantile(A, 0.5) / (M ? get_row_sum_quantile(M, 0.5) : 1);
    for (int64_t j = 0; j < k; j++)
        ck_assert_msg(fabs(found[j] - best[j]) <=
                          (is_single(A->type) ? 1e-4 : 1e-9) * fmax(fabs(best[j]), size),
                      "number %d by %s is %g, not %g", (int)j,
                      ritz_eigen_method_name(report.method), found[j], best[j]);
    return report;
}
