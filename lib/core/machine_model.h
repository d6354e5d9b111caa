/* The constants of every cost model. Choices depend on them and on counts, never on timers, so the
 * same input gives the same choice. machine_model.c says where each value comes from. */
#ifndef RZ_CORE_MACHINE_MODEL_H
#define RZ_CORE_MACHINE_MODEL_H

#include "core/parameters.h"

typedef struct {
    double gpu_bandwidth, cpu_bandwidth, gpu_launch_seconds;
    double gpu_latency_bytes, cpu_latency_bytes;
    double jacobi_kernels;
    double amg_setup_kernels, amg_setup_passes, amg_cycle_kernels, amg_cycle_passes;
    double amg_improved_cycle_factor;
    double amg_scalar_iterations, amg_hinted_iterations, amg_block_iterations;
    double jacobi_iterations_per_node;

    double product_passes, callback_passes;
    double lanczos_launches, gram_schmidt_passes_per_pair, gram_schmidt_base_passes;
    double filter_iterations_per_pair, filter_growth_exponent;
    double lanczos_iterations_per_pair, lanczos_base_iterations, inner_solve_iterations;
    double check_seconds, check_quadratic_seconds, check_cubic_seconds;
    double lobpcg_iterations, lobpcg_column_products, lobpcg_column_passes;
    double lobpcg_column_launches, lobpcg_distributed_launches, lobpcg_base_launches;
} rz_machine_model;

extern const rz_parameter rz_machine_parameters[];

static inline rz_machine_model rz_load_machine_model(rz_parameters parameters)
{
    rz_machine_model model;
    rz_load_parameters(parameters, rz_machine_parameters, &model);
    return model;
}

#endif
