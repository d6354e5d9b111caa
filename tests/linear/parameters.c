/* The `parameters` string. */
#include "tests/support/solving.h"

#include <stdio.h>

static solution solve_grid(ritz_type type, ritz_precond precond, const char *parameters)
{
    ref_matrix A = ref_grid(type, 40, 37, 1, 0);
    return solve_once(&A, consistent_rhs(&A, 1),
                      (ritz_solver_options){.precond = precond, .parameters = parameters});
}

static const struct {
    const char *name, *text, *message;
} bad_strings[] = {
    {"unknown key", "amg.strength=0.5 amg.strenght=0.5", "unknown key \"amg.strenght\""},
    {"prefix of a key", "amg.str=0.5", "unknown key \"amg.str\""},
    {"no key", "=3", "unknown key \"\""},
    {"no value", "amg.strength amg.degree=2", "amg.strength = \"\" is not a number"},
    {"trailing text", "amg.strength=0.5x", "amg.strength = \"0.5x\" is not a number from 0 to 1"},
    {"out of range", "amg.strength=2", "amg.strength = \"2\""},
    {"not a number", "amg.strength=nan", "amg.strength = \"nan\""},
    {"decimal comma", "amg.strength=0,25", "unknown key \"25\""},
    {"fraction", "amg.degree=1.5", "is not an integer from 1 to 16"},
    {"unknown choice", "amg.smoother=sor", "\"sor\" is not one of jacobi, block-jacobi, ic0, fsai"},
    {"excluded choice", "amg.smoother=amg", "amg.smoother = \"amg\""},
    {"empty choice", "amg.smoother=", "amg.smoother = \"\""},
};

TEST_CASES(a_bad_string_is_reported, bad_strings)
{
    ref_matrix matrix = ref_grid(RITZ_DOUBLE, 3, 3, 1, 1);
    ritz_operator *A = ref_operator(&matrix, RITZ_WHOLE, (ritz_plan){0});
    ritz_solver *solver;
    ASSERT_FAILS(
        ritz_solver_create(&solver, A, &(ritz_solver_options){.parameters = test_case->text}),
        RITZ_BAD_INPUT, test_case->message);
    ritz_operator_destroy(A);
}

TEST(separators_and_repeats_are_accepted)
{
    solution plain = solve_grid(RITZ_DOUBLE, RITZ_PRECOND_AMG, "amg.degree=3 amg.strength=0.5");
    solution loose = solve_grid(RITZ_DOUBLE, RITZ_PRECOND_AMG,
                                " amg.degree=1,\tamg.strength = 5e-1\r\namg.degree= 3, ");
    ASSERT_OK(loose.status);
    ck_assert_double_eq(ref_error(loose.x, plain.x), 0);
}

TEST(listed_defaults_are_the_defaults)
{
    enum { CAPACITY = 1 << 14 };
    char *text = allocate_test_memory(CAPACITY, 1);
    ritz_parameter_info info;
    int length = 0;
    for (int index = 0; (info = ritz_parameter_describe(index)).key; index++)
        if (strncmp(info.key, "eigen.", 6) != 0)
            length +=
                snprintf(text + length, CAPACITY - length, "%s=%s ", info.key, info.default_value);
    ck_assert_ptr_nonnull(strstr(text, "amg.strength=0.25 "));
    solution listed = solve_grid(RITZ_DOUBLE, RITZ_PRECOND_AMG, text);
    ASSERT_OK(listed.status);
    ck_assert_double_eq(ref_error(listed.x, solve_grid(RITZ_DOUBLE, RITZ_PRECOND_AMG, NULL).x), 0);
}

static const struct {
    const char *name;
    ritz_type type;
    ritz_precond precond;
    const char *weaker, *stronger;
} comparisons[] = {
    {"FSAI smoother", RITZ_DOUBLE, RITZ_PRECOND_AMG, "", "amg.smoother=fsai"},
    {"IC(0) smoother", RITZ_DOUBLE, RITZ_PRECOND_AMG, "", "amg.smoother=ic0"},
    {"block smoother", RITZ_DOUBLE, RITZ_PRECOND_AMG, "", "amg.smoother=block-jacobi amg.degree=2"},
    {"complex FSAI smoother", RITZ_COMPLEX_FLOAT, RITZ_PRECOND_AMG, "",
     "amg.smoother=fsai amg.degree=3"},
    {"smoother degree", RITZ_DOUBLE, RITZ_PRECOND_AMG, "", "amg.degree=4"},
    {"coarse solver", RITZ_DOUBLE, RITZ_PRECOND_AMG, "amg.coarse_size=500 amg.coarse_solver=jacobi",
     "amg.coarse_size=500 amg.coarse_solver=ic0"},
    {"dense coarse solver", RITZ_DOUBLE, RITZ_PRECOND_AMG,
     "amg.coarse_size=500 amg.coarse_solver=fsai", "amg.coarse_size=500"},
    {"level limit", RITZ_DOUBLE, RITZ_PRECOND_AMG, "amg.max_levels=1", ""},
    {"prolongator smoothing", RITZ_DOUBLE, RITZ_PRECOND_AMG, "amg.prolongator_damping=0", ""},
    {"Chebyshev degree", RITZ_DOUBLE, RITZ_PRECOND_CHEBYSHEV, "chebyshev.product_pairs=1", ""},
    {"FSAI row length", RITZ_DOUBLE, RITZ_PRECOND_FSAI, "fsai.max_row_length=2", ""},
    {"block size", RITZ_DOUBLE, RITZ_PRECOND_BLOCK_JACOBI, "block_jacobi.block_size=1", ""},
    {"machine model", RITZ_DOUBLE, RITZ_PRECOND_AUTO, "machine.amg_setup_passes=1e9",
     "machine.amg_setup_passes=0 machine.amg_setup_kernels=0 machine.amg_scalar_iterations=0 "
     "auto.min_zero_sum_fraction=0"},
};

TEST_CASES(a_stronger_setting_takes_fewer_iterations, comparisons)
{
    solution weaker = solve_grid(test_case->type, test_case->precond, test_case->weaker);
    solution stronger = solve_grid(test_case->type, test_case->precond, test_case->stronger);
    ck_assert(weaker.status == RITZ_OK && stronger.status == RITZ_OK);
    ck_assert_int_lt(stronger.report.iterations, weaker.report.iterations);
}
