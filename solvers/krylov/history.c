#include "solvers/krylov/history.h"

#include <lapacke.h>

void rz_read_history(ritz_context *ctx, const rz_iteration_record *history, int64_t first,
                     int64_t last, rz_iteration_record *records)
{
    int64_t offset = first % RZ_HISTORY, before_wrap = rz_min(last - first, RZ_HISTORY - offset);
    rz_copy_to_host(ctx, records, history + offset, before_wrap * sizeof *records);
    rz_copy_to_host(ctx, records + before_wrap, history,
                    (last - first - before_wrap) * sizeof *records);
}

enum { MAX_SPECTRUM_ITERATIONS = 1024 };

/* Eigenvalue number `position`, from 1, of a tridiagonal matrix, to within `tolerance`. */
static double compute_eigenvalue(int n, const double *diagonal, const double *off_diagonal,
                                 int position, double tolerance)
{
    double value[MAX_SPECTRUM_ITERATIONS], work[4 * MAX_SPECTRUM_ITERATIONS];
    lapack_int found = 0, block_count, index[5 * MAX_SPECTRUM_ITERATIONS];
    LAPACKE_dstebz_work('I', 'E', n, 0, 0, position, position, tolerance, diagonal, off_diagonal,
                        &found, &block_count, value, index, index + n, work, index + 2 * n);
    return found ? value[0] : 0;
}

/* Lanczos's matrix has T(k,k) = 1/alpha_k + beta_k/alpha_(k-1) and T(k-1,k) =
 * sqrt(beta_k)/alpha_(k-1). A long run gives its last rows, whose eigenvalues lie within those of
 * the whole. */
double rz_estimate_condition(ritz_context *ctx, const rz_convergence_state *state, int64_t first)
{
    int64_t last = state->iteration_count;
    rz_iteration_record records[MAX_SPECTRUM_ITERATIONS];
    double diagonal[MAX_SPECTRUM_ITERATIONS], off_diagonal[MAX_SPECTRUM_ITERATIONS];
    double largest = 0, alpha_sum = 0;
    int n = (int)rz_min(last - first, MAX_SPECTRUM_ITERATIONS), skipped_rows = n < last - first;
    rz_read_history(ctx, state->history, last - n, last, records);
    for (int k = 0; k < n; k++) {
        double inverse_previous_alpha = k ? 1 / fabs(records[k - 1].alpha) : 0;
        diagonal[k] = 1 / fabs(records[k].alpha) + records[k].beta * inverse_previous_alpha;
        off_diagonal[k] = sqrt(records[k].beta) * inverse_previous_alpha;
        if (!isfinite(diagonal[k] + off_diagonal[k]))
            return 0;
        largest = fmax(largest, diagonal[k]);
        alpha_sum += fabs(records[k].alpha);
    }
    if (n <= skipped_rows)
        return 0;
    int order = n - skipped_rows;
    double lowest = compute_eigenvalue(order, diagonal + skipped_rows,
                                       off_diagonal + skipped_rows + 1, 1, 1e-3 / alpha_sum / n);
    double highest = compute_eigenvalue(order, diagonal + skipped_rows,
                                        off_diagonal + skipped_rows + 1, order, 1e-3 * largest);
    return lowest > 0 ? highest / lowest : 0;
}
