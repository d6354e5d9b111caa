#include "apps/problems.h"
#include "tests/support/harness.h"

#include <lapacke.h>
#include <math.h>

enum { KINDS = 5 };

static double *expand(const ritz_csr *csr)
{
    double *dense = allocate_test_memory(csr->rows * csr->rows, sizeof *dense);
    for (int64_t i = 0; i < csr->rows; i++)
        for (int k = csr->row_start[i]; k < csr->row_start[i + 1]; k++) {
            ck_assert(k == csr->row_start[i] || csr->column[k - 1] < csr->column[k]);
            dense[i * csr->rows + csr->column[k]] = ((const double *)csr->values)[k];
        }
    return dense;
}

TEST_EACH(problems_are_sorted_symmetric_and_positive_definite, 2 * KINDS)
{
    static const int sizes[2][KINDS] = {{1, 1, 1, 1, 1}, {4, 7, 6, 2, 40}};
    int kind = variant % KINDS;
    standard_problem problem;
    ASSERT_OK(standard_problem_create(&problem, standard_problem_name(kind),
                                      sizes[variant / KINDS][kind]));
    int n = (int)problem.csr.rows, unequal = 0;
    double *A = expand(&problem.csr);
    for (int i = 0; i < n; i++)
        for (int j = 0; j < i; j++)
            unequal += A[i * n + j] != A[j * n + i];
    ck_assert_int_eq(unequal, 0);
    ck_assert_int_eq(LAPACKE_dpotrf(LAPACK_COL_MAJOR, 'L', n, A, n), 0);
    standard_problem_destroy(&problem);
}

TEST(poisson_has_the_known_lowest_eigenvalue)
{
    enum { SIZE = 4, N = SIZE * SIZE * SIZE };
    standard_problem problem;
    ASSERT_OK(standard_problem_create(&problem, "poisson", SIZE));
    double values[N], *A = expand(&problem.csr);
    ck_assert_int_eq(LAPACKE_dsyev(LAPACK_COL_MAJOR, 'N', 'L', N, A, N, values), 0);
    ck_assert_double_eq_tol(values[0], 6 - 6 * cos(M_PI / (SIZE + 1)), 1e-12);
    standard_problem_destroy(&problem);
}

TEST_EACH(turning_the_beam_takes_no_force_away_from_the_wall, 3)
{
    standard_problem beam;
    ASSERT_OK(standard_problem_create(&beam, "elasticity", 2));
    int64_t n = beam.csr.rows, nodes = beam.coordinates.rows;
    int p = variant, q = (variant + 1) % 3;
    const double *xyz = beam.coordinates.data, *A = expand(&beam.csr);
    for (int64_t i = 0; i < n; i++) {
        double force = 0;
        for (int64_t node = 0; node < nodes; node++)
            force += A[i * n + 3 * node + p] * xyz[q * nodes + node] -
                     A[i * n + 3 * node + q] * xyz[p * nodes + node];
        ck_assert(xyz[i / 3] == 0 || fabs(force) < 1e-12);
    }
    standard_problem_destroy(&beam);
}

TEST(unknown_and_oversized_problems_are_refused)
{
    standard_problem problem;
    ck_assert_ptr_null(standard_problem_name(KINDS));
    ck_assert_int_eq(standard_problem_create(&problem, "fish", 3), RITZ_BAD_INPUT);
    ck_assert_int_eq(standard_problem_create(&problem, "poisson", 0), RITZ_BAD_INPUT);
    ck_assert_int_eq(standard_problem_create(&problem, "poisson", 1000), RITZ_BAD_INPUT);
}
