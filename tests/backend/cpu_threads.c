/* The CPU back end gives the same bits with any number of threads. */
#include "tests/support/spectra.h"

#include <omp.h>

enum { PAIRS = 3 };

/* A row table, diagonals, CSR, and CSR in blocks; each large enough to be shared out. */
typedef enum { CONSTANT_GRID, VARIABLE_GRID, RANDOM_GRAPH, RANDOM_BLOCKS } matrix_structure;

static ref_matrix create_matrix(matrix_structure structure)
{
    if (structure == CONSTANT_GRID || structure == VARIABLE_GRID)
        return ref_grid(RITZ_DOUBLE, 21, 19, 17, structure == VARIABLE_GRID);
    ref_matrix pattern = ref_random(RITZ_DOUBLE, 4500, 4500, 4, 1);
    ref_matrix blocks = structure == RANDOM_BLOCKS ? ref_blocks(&pattern, 3, 0, 2) : pattern;
    return ref_hermitian(&blocks, true);
}

static ritz_dense compute_solution(const ref_matrix *M, ritz_operator *A)
{
    ritz_dense x = ref_vector(M->type, M->rows, 0);
    ritz_solver *solver = NULL;
    ASSERT_OK(ritz_solver_create(&solver, A, &(ritz_solver_options){.precond = RITZ_PRECOND_AMG}));
    ASSERT_OK(ritz_solve(solver, ref_vector(M->type, M->rows, 1), x, NULL));
    ritz_solver_destroy(solver);
    return x;
}

static ritz_dense compute_eigenvectors(const ref_matrix *M, ritz_operator *A)
{
    ritz_eigenpairs pairs = allocate_eigenpairs(M->type, M->rows, PAIRS);
    ASSERT_OK(ritz_eigs(A, &(ritz_eigen_options){RITZ_LARGEST}, pairs, NULL));
    return pairs.vectors;
}

static const struct {
    const char *name;
    matrix_structure structure;
    ritz_dense (*compute)(const ref_matrix *M, ritz_operator *A);
} cases[] = {
    {"solution, constant grid", CONSTANT_GRID, compute_solution},
    {"solution, variable grid", VARIABLE_GRID, compute_solution},
    {"solution, random graph", RANDOM_GRAPH, compute_solution},
    {"solution, random blocks", RANDOM_BLOCKS, compute_solution},
    {"eigenvectors, constant grid", CONSTANT_GRID, compute_eigenvectors},
    {"eigenvectors, variable grid", VARIABLE_GRID, compute_eigenvectors},
    {"eigenvectors, random graph", RANDOM_GRAPH, compute_eigenvectors},
    {"eigenvectors, random blocks", RANDOM_BLOCKS, compute_eigenvectors},
};

TEST_CASES(results_do_not_depend_on_the_thread_count, cases)
{
    if (is_testing_gpu())
        return;
    ref_matrix M = create_matrix(test_case->structure);
    ritz_dense answer[2];
    int threads = omp_get_max_threads();
    for (int run = 0; run < 2; run++) {
        omp_set_num_threads(run ? 3 : 1);
        ritz_operator *A = ref_operator(&M, RITZ_WHOLE, (ritz_plan){0});
        answer[run] = test_case->compute(&M, A);
        ritz_operator_destroy(A);
    }
    omp_set_num_threads(threads);
    ck_assert_double_eq(ref_error(answer[0], answer[1]), 0);
}
