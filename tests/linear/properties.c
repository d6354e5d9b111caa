/* Seeded differential tests against dense LAPACK: a successful solve has the right solution. */
#include "tests/support/solving.h"

#include <lapacke.h>
#include <math.h>

enum { PENALTY_ROWS, GRADED_SCALES, STIFF_SPRINGS };
enum { CSR_SOLVER, CALLBACK_SOLVER, CSR_SHIFTED, CALLBACK_SHIFTED, BATCHED };
enum { SEED_COUNT = 12 };

typedef struct {
    ref_matrix A;
    ritz_dense b;
} linear_system;

static double draw_power_of_ten(uint64_t *seed, double min_exponent, double max_exponent)
{
    double fraction = (creal(ref_random_number(seed, RITZ_DOUBLE)) + 1) / 2;
    return pow(10, min_exponent + fraction * (max_exponent - min_exponent));
}

/* Dirichlet values on every fifth row, imposed by a penalty. */
static void add_penalty_rows(linear_system *system, uint64_t *seed)
{
    double penalty = draw_power_of_ten(seed, 3, 30);
    for (int64_t i = 0; i < system->A.rows; i += 5) {
        ref_add(&system->A, i, i, penalty);
        ref_set(system->b, i, 0, penalty * ref_get(system->b, i, 0));
    }
}

/* A becomes U A U and b becomes U b. */
static void grade_scales(linear_system *system, uint64_t *seed)
{
    double max_exponent = draw_power_of_ten(seed, -0.5, is_single(system->A.type) ? 0.3 : 1);
    double *units = allocate_test_memory(system->A.rows, sizeof *units);
    for (int64_t i = 0; i < system->A.rows; i++) {
        units[i] = exp2(round(log2(draw_power_of_ten(seed, -max_exponent, max_exponent))));
        ref_set(system->b, i, 0, units[i] * ref_get(system->b, i, 0));
    }
    for (struct ref_entry *e = system->A.entry; e < system->A.entry + system->A.count; e++)
        e->value *= units[e->row] * units[e->column];
}

/* The terms of the first two rows cancel, by a factor on either side of tolerance / epsilon. */
static void add_stiff_spring(linear_system *system, uint64_t *seed)
{
    double stiffness =
        is_single(system->A.type) ? draw_power_of_ten(seed, 1, 6) : draw_power_of_ten(seed, 6, 11);
    for (int k = 0; k < 4; k++)
        ref_add(&system->A, k / 2, k % 2, k / 2 == k % 2 ? stiffness : -stiffness);
}

static linear_system create_system(ritz_type type, int family, uint64_t seed)
{
    int max_side = family == STIFF_SPRINGS ? 2 : 7;
    int nx = 2 + (int)ref_random_index(&seed, max_side),
        ny = 1 + (int)ref_random_index(&seed, max_side);
    linear_system system = {.A = ref_grid(type, nx, ny, 1, seed),
                            .b = ref_vector(type, (int64_t)nx * ny, seed)};
    (family == PENALTY_ROWS    ? add_penalty_rows
     : family == GRADED_SCALES ? grade_scales
                               : add_stiff_spring)(&system, &seed);
    system.A = sum_duplicate_entries(&system.A);
    return system;
}

/* Cholesky's accuracy does not depend on a symmetric scaling of A. */
static ritz_dense solve_with_lapack(const linear_system *system)
{
    ref_matrix promoted = system->A;
    promoted.type = RITZ_COMPLEX_DOUBLE;
    int n = (int)promoted.rows;
    ritz_dense factor = ref_to_dense(&promoted, RITZ_COLUMN_MAJOR, 0),
               x = ref_vector(promoted.type, n, 0);
    for (int i = 0; i < n; i++)
        ref_set(x, i, 0, ref_get(system->b, i, 0));
    ck_assert_int_eq(LAPACKE_zposv(LAPACK_COL_MAJOR, 'L', n, 1, factor.data, n, x.data, n), 0);
    return x;
}

static ritz_status solve_batched(const linear_system *system, ritz_dense x, ritz_outcome *outcome)
{
    ritz_csr csr = ref_csr(&system->A, RITZ_WHOLE);
    ritz_dense values =
        ritz_view(csr.type, csr.values, csr.row_start[csr.rows], 1, RITZ_COLUMN_MAJOR, 0);
    ritz_batch *batch = NULL;
    ASSERT_OK(ritz_batch_create(&batch, ctx, &csr, NULL));
    ritz_status status = ritz_batch_solve(batch, values, system->b, x, outcome);
    ritz_batch_destroy(batch);
    return status;
}

static ritz_status solve_shifted(ritz_operator *A, ritz_dense b, ritz_dense x,
                                 ritz_outcome *outcome)
{
    ritz_shifted *solver = NULL;
    ASSERT_OK(ritz_shifted_create(&solver, A, NULL));
    ritz_status status = ritz_shifted_solve(solver, &(double){0}, b, x, outcome);
    ritz_shifted_destroy(solver);
    return status;
}

static ritz_status solve_single(ritz_operator *A, ritz_dense b, ritz_dense x, ritz_outcome *outcome)
{
    ritz_solver *solver = NULL;
    ritz_report report;
    ASSERT_OK(ritz_solver_create(&solver, A, NULL));
    ritz_status status = ritz_solve(solver, b, x, &report);
    ritz_solver_destroy(solver);
    outcome->residual = report.residual;
    return status;
}

static bool uses_callback(int interface)
{
    return interface == CALLBACK_SOLVER || interface == CALLBACK_SHIFTED;
}

static ritz_status solve_system(const linear_system *system, int interface, ritz_dense x,
                                ritz_outcome *outcome)
{
    if (interface == BATCHED)
        return solve_batched(system, x, outcome);
    ritz_operator *matrix = ref_operator(&system->A, RITZ_WHOLE, (ritz_plan){0});
    ritz_operator *callback = uses_callback(interface) ? wrap_in_callback(matrix) : NULL;
    bool shifted = interface == CSR_SHIFTED || interface == CALLBACK_SHIFTED;
    ritz_status status = (shifted ? solve_shifted : solve_single)(callback ? callback : matrix,
                                                                  system->b, x, outcome);
    ritz_operator_destroy(callback);
    ritz_operator_destroy(matrix);
    return status;
}

/* Returns whether the solve succeeded. A callback's rounding error is only an estimate. */
static bool check_case(const linear_system *system, int interface)
{
    ritz_dense x = ref_vector(system->A.type, system->A.rows, 0);
    ritz_outcome outcome = {0};
    ritz_status status = solve_system(system, interface, x, &outcome);
    ck_assert_msg(status == RITZ_OK || status == RITZ_NOT_CONVERGED, "%s", ritz_error(ctx));
    double tolerance = is_single(x.type) ? 1e-4 : 1e-8;
    double residual = compute_precise_residual(&system->A, x, system->b);
    if (is_single(x.type) && !uses_callback(interface))
        ck_assert_double_le(fabs(outcome.residual - residual), 1e-3 * residual + 1e-12);
    if (status)
        return false;
    ck_assert_double_le(residual, (uses_callback(interface) ? 2 : 1.05) * tolerance);
    ck_assert_double_le(ref_error(x, solve_with_lapack(system)), sqrt(tolerance));
    return true;
}

/* Rounding forbids the tolerance for the stiffer springs. Multi-shift CG has no preconditioner. */
static int get_min_success_count(int family, int interface)
{
    bool shifted = interface == CSR_SHIFTED || interface == CALLBACK_SHIFTED;
    return family == STIFF_SPRINGS || shifted ? SEED_COUNT / 4 : SEED_COUNT;
}

static const struct {
    const char *name;
    int family, interface;
} family_cases[] = {
    {"penalty rows, CSR", PENALTY_ROWS, CSR_SOLVER},
    {"penalty rows, callback", PENALTY_ROWS, CALLBACK_SOLVER},
    {"penalty rows, shifted CSR", PENALTY_ROWS, CSR_SHIFTED},
    {"penalty rows, shifted callback", PENALTY_ROWS, CALLBACK_SHIFTED},
    {"penalty rows, batched", PENALTY_ROWS, BATCHED},
    {"graded scales, CSR", GRADED_SCALES, CSR_SOLVER},
    {"graded scales, callback", GRADED_SCALES, CALLBACK_SOLVER},
    {"graded scales, shifted CSR", GRADED_SCALES, CSR_SHIFTED},
    {"graded scales, shifted callback", GRADED_SCALES, CALLBACK_SHIFTED},
    {"graded scales, batched", GRADED_SCALES, BATCHED},
    {"stiff springs, CSR", STIFF_SPRINGS, CSR_SOLVER},
    {"stiff springs, callback", STIFF_SPRINGS, CALLBACK_SOLVER},
    {"stiff springs, shifted CSR", STIFF_SPRINGS, CSR_SHIFTED},
    {"stiff springs, shifted callback", STIFF_SPRINGS, CALLBACK_SHIFTED},
    {"stiff springs, batched", STIFF_SPRINGS, BATCHED},
};

TEST_CASES(success_implies_the_lapack_solution, family_cases)
{
    for (ritz_type type = RITZ_DOUBLE; type <= RITZ_COMPLEX_FLOAT; type++) {
        int family = test_case->family, interface = test_case->interface, success_count = 0;
        for (int seed = 1; seed <= SEED_COUNT; seed++) {
            linear_system system = create_system(type, family, seed);
            success_count += check_case(&system, interface);
        }
        ck_assert_int_ge(success_count, get_min_success_count(family, interface));
    }
}

static const struct {
    const char *name;
    int interface;
} interface_cases[] = {
    {"CSR", CSR_SOLVER},          {"callback", CALLBACK_SOLVER},
    {"shifted CSR", CSR_SHIFTED}, {"shifted callback", CALLBACK_SHIFTED},
    {"batched", BATCHED},
};

/* x is near (1, 1), so in working precision the residual is a multiple of eps stiffness,
 * and often 0. The reference itself has an error of 1e-7 in the double-precision cases. */
TEST_CASES(a_residual_that_rounds_to_zero_is_not_accepted, interface_cases)
{
    for (ritz_type type = RITZ_DOUBLE; type <= RITZ_COMPLEX_FLOAT; type++) {
        uint64_t seed = 5;
        for (int k = 0; k < 20; k++) {
            double stiffness = draw_power_of_ten(&seed, 0, 0.3) * (is_single(type) ? 1e6 : 1e12);
            linear_system system = {.A = ref_empty(type, 2, 2), .b = ref_vector(type, 2, 0)};
            for (int e = 0; e < 4; e++)
                ref_add(&system.A, e / 2, e % 2,
                        e == 0   ? stiffness + 1
                        : e == 3 ? stiffness
                                 : -stiffness);
            ref_set(system.b, 1, 0, 1);
            ritz_dense x = ref_vector(type, 2, 0);
            if (solve_system(&system, test_case->interface, x, &(ritz_outcome){0}) == RITZ_OK)
                ck_assert_double_le(compute_precise_residual(&system.A, x, system.b),
                                    is_single(type) ? 1e-4 : 2e-7);
        }
    }
}
