#include "solvers/spectrum/sampling.h"

#include "dense/vector_kernels.h"

void rz_add_sample(rz_statistic *statistic, double complex sample)
{
    double complex offset = sample - statistic->mean;
    statistic->count++;
    statistic->mean += offset / statistic->count;
    statistic->deviation =
        hypot(statistic->deviation, cabs(offset) * sqrt(1 - 1 / statistic->count));
}

double rz_get_standard_error(rz_statistic statistic)
{
    double count = statistic.count;
    return count > 1 ? statistic.deviation / sqrt(count * (count - 1)) : 0;
}

void rz_start_sample(rz_lanczos *L, uint64_t seed, int64_t index)
{
    ritz_operator_info A = L->A->info;
    seed = rz_get_rank_seed(L->arena.ctx, rz_hash(seed) + index);
    random_vector(L->arena.ctx, A.type, A.rows,
                  (random_args){.x = L->w, .seed = seed, .signs = true});
    rz_lanczos_start(L, L->w, 0);
}
