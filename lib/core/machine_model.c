/* No constant here has a recorded least-squares fit. Each is a rounded measurement, a count from
 * the code, or an unfitted estimate; its comment says which, and what measurement would refit it.
 */
#include "core/machine_model.h"

#define CONSTANT(member, value) \
    RZ_REAL_PARAMETER("machine", rz_machine_model, member, value, 0, 1e15)
#define POSITIVE(member, value) \
    RZ_REAL_PARAMETER("machine", rz_machine_model, member, value, 1, 1e15)

const rz_parameter rz_machine_parameters[] = {

    /* The GPU value is rounded from the 4.25 TB/s of a device copy on an H200
       (docs/performance.md). The other two are unfitted estimates: time a host copy on one rank,
       and a sequence of empty kernels. */
    {POSITIVE(gpu_bandwidth, 4e12), "Bytes per second of GPU memory."},
    {POSITIVE(cpu_bandwidth, 1e10), "Bytes per second of one rank's host memory."},
    {CONSTANT(gpu_launch_seconds, 4e-6), "Time of a kernel launch outside a graph."},

    /* Unfitted estimates. Fit the time of a Jacobi-CG iteration to a + b bytes over a range of
       sizes; the latency is a / (jacobi_kernels b). */
    {CONSTANT(gpu_latency_bytes, 1e7),
     "Memory traffic that takes as long as one dependent GPU kernel."},
    {CONSTANT(cpu_latency_bytes, 1e4), "The same for a CPU kernel."},

    /* A count from the code. */
    {POSITIVE(jacobi_kernels, 3), "Kernels in a Jacobi-CG iteration."},

    /* Unfitted estimates. Fit the setup time and the iteration time in the same way; the kernel
       counts can be read from a profile. */
    {CONSTANT(amg_setup_kernels, 700), "Dependent kernels in an AMG setup."},
    {CONSTANT(amg_setup_passes, 90), "Its memory traffic, over that of a Jacobi-CG iteration."},
    {CONSTANT(amg_cycle_kernels, 18), "Dependent kernels in an AMG-CG iteration."},
    {CONSTANT(amg_cycle_passes, 3.5), "Its memory traffic, over that of a Jacobi-CG iteration."},
    {CONSTANT(amg_improved_cycle_factor, 2.5),
     "The time of an iteration with an improved hierarchy, over that with the first."},

    /* Unfitted estimates. Take median iteration counts on the diffusion and elasticity benchmarks,
       at the default tolerance. */
    {CONSTANT(amg_scalar_iterations, 20), "Expected AMG-CG iterations on a scalar problem."},
    {CONSTANT(amg_hinted_iterations, 35), "The same with a near-null space."},
    {CONSTANT(amg_block_iterations, 100), "The same on a system of PDEs without one."},
    {CONSTANT(jacobi_iterations_per_node, 3.5), "Jacobi-CG iterations for each row across a mesh."},

    /* A pass is the memory traffic of one vector. Products: x, y and one addend are a count from
       the code; the callback's cost is an unfitted estimate, to be timed against a vector copy. */
    {POSITIVE(product_passes, 3), "Vector passes in an eigensolver's product, besides the matrix."},
    {CONSTANT(callback_passes, 20),
     "Vector passes that replace the matrix's bytes for a callback."},

    /* Approximate counts from the code, for the default basis size. A profile would refit them. */
    {CONSTANT(lanczos_launches, 6), "Launches in the orthogonalization of a Lanczos iteration."},
    {CONSTANT(gram_schmidt_passes_per_pair, 4), "Its vector passes for each wanted eigenpair."},
    {CONSTANT(gram_schmidt_base_passes, 15), "Its vector passes that do not depend on k."},

    /* Unfitted estimates. Regress report.iterations of the filtered method on k and on 1 / (degree
       growth rate), with eigen.max_filter_degree setting the degree. */
    {POSITIVE(filter_iterations_per_pair, 2.4),
     "Lanczos iterations for each eigenpair with an ideal filter."},
    {CONSTANT(filter_growth_exponent, 125),
     "Further iterations, times the logarithm of the filter's growth at the k-th eigenvalue."},
    {CONSTANT(lanczos_iterations_per_pair, 5),
     "Lanczos iterations for each eigenpair with the selected filter."},
    {CONSTANT(lanczos_base_iterations, 80), "Those that do not depend on k."},

    /* Unfitted estimates, which only space the convergence checks. Time a check for basis sizes m
       from 10 to 200, and an iteration of shift-and-invert. */
    {CONSTANT(check_seconds, 2e-5), "Time of a Lanczos convergence check: the constant term."},
    {CONSTANT(check_quadratic_seconds, 5e-8), "Its coefficient of m^2, for m basis vectors."},
    {CONSTANT(check_cubic_seconds, 1e-9), "Its coefficient of m^3."},
    {POSITIVE(inner_solve_iterations, 100),
     "Time of a Lanczos iteration with an inner solve, over one without."},

    /* Unfitted estimates. Take the median iteration count on the benchmark problems, and regress
       the CPU time of an iteration on the times of a product and a pass. */
    {CONSTANT(lobpcg_iterations, 45), "Expected iterations of LOBPCG with AMG."},
    {POSITIVE(lobpcg_column_products, 6),
     "Products for each column in a LOBPCG iteration, with its V-cycle."},
    {CONSTANT(lobpcg_column_passes, 80), "Vector passes for each column."},

    /* Set from the launches that an iteration takes, with synchronizations and host work counted as
       launches. No times were fitted; regress the GPU time of an iteration on k for a small matrix.
     */
    {CONSTANT(lobpcg_column_launches, 4), "Launches for each column, if columns share a V-cycle."},
    {CONSTANT(lobpcg_distributed_launches, 30), "The same with several ranks, where they do not."},
    {CONSTANT(lobpcg_base_launches, 80), "Launches that do not depend on the number of columns."},
    {0}};
