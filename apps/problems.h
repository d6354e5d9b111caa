/* Standard symmetric positive definite problems, for mtx_tool, the tests and the benchmark. */
#ifndef PROBLEMS_H
#define PROBLEMS_H

#include <ritz.h>

/* In host memory, and the same on every run. */
typedef struct {
    ritz_csr csr;           /* both triangles, sorted, exactly symmetric; double; 0-based int32 */
    ritz_dense coordinates; /* for elasticity, a row for each node; else no columns */
} standard_problem;

/* The name of each kind, such as "poisson", and what its size means. Null past the last. */
const char *standard_problem_name(int kind);
const char *standard_problem_summary(int kind);

/* RITZ_BAD_INPUT for an unknown name, a size below 1, or 2^31 nonzeros or more. */
ritz_status standard_problem_create(standard_problem *problem, const char *name, int64_t size);

void standard_problem_destroy(standard_problem *problem);

/* Uniform on [0, 1), and a function of the key alone. */
double standard_noise(uint64_t key);

#endif
