/* Improving a hierarchy that converges slowly. Each improvement builds the coarse levels again,
 * with the FSAI smoother and, unless the near-null space is known, with test vectors.
 *
 * Test vectors approximate A^-1 B for random B, by the previous hierarchy. They consist of the
 * low-energy modes of A, which on a small aggregate span little more than its near-null space. */
#include "core/phase.h"
#include "dense/vector_kernels.h"
#include "solvers/precond/amg/hierarchy.h"

enum { TEST_VECTOR_SEED = 21 };

/* A later call continues the iteration of the one before, on the same B. */
static void compute_test_vectors(rz_amg *amg)
{
    ritz_context *ctx = amg->base.arena.ctx;
    RZ_PHASE_SCOPE(ctx, "AMG test vectors", NULL);
    int64_t n = amg->levels->row_count, count = amg->settings.test_vector_count;
    size_t row_bytes = count * ritz_type_size(amg->base.type);
    rz_arena scratch = {ctx};
    ritz_dense B = ritz_view(amg->base.type, rz_arena_allocate(&scratch, n, row_bytes), n, count,
                             RITZ_ROW_MAJOR, count);
    if (!amg->test_vectors.cols) {
        amg->test_vectors = B;
        amg->test_vectors.data = rz_arena_allocate_zeroed(&amg->base.arena, n, row_bytes);
    }
    random_vector(ctx, B.type, n * count,
                  (random_args){.x = B.data, .seed = rz_get_rank_seed(ctx, TEST_VECTOR_SEED)});
    rz_amg_iterate(amg, B, amg->test_vectors,
                   (amg->improvement_count + 1) * amg->settings.test_iterations);
    rz_arena_free_all(&scratch);
}

/* A scalar problem first changes only its smoother. */
static bool needs_test_vectors(const rz_amg *amg)
{
    return amg->nodes.size > 1 ? !amg->near_null_space.count : amg->improvement_count > 0;
}

/* The caller's vectors, or the constant of a scalar diffusion problem. */
static bool is_near_null_space_known(const rz_amg *amg)
{
    return amg->near_null_space.count || (amg->nodes.size == 1 && amg->has_null_constants);
}

double rz_amg_get_improvement_threshold(const rz_amg *amg)
{
    const rz_amg_settings *settings = &amg->settings;
    if (!amg->level_count || amg->levels->coarse_solver ||
        amg->improvement_count >= settings->max_improvements)
        return INFINITY;
    if (!amg->improvement_count)
        return amg->nodes.size > 1 ? settings->improvement_threshold
                                   : settings->scalar_improvement_threshold;
    return is_near_null_space_known(amg) ? INFINITY : settings->next_improvement_threshold;
}

void rz_amg_improve(rz_precond *M)
{
    rz_amg *amg = (rz_amg *)M;
    if (!amg->improvement_count)
        amg->has_null_constants =
            amg->nodes.size <= 3 &&
            rz_compute_zero_sum_fraction(M->analysis) >= amg->settings.min_zero_sum_fraction;
    if (needs_test_vectors(amg))
        compute_test_vectors(amg);
    rz_amg_destroy_coarse_levels(amg);
    rz_arena_free(&M->arena, amg->finest_scale);
    amg->finest_scale = NULL;
    M->can_update_values = false;
    amg->settings.smoother = RITZ_PRECOND_FSAI;
    amg->improvement_count++;
    rz_amg_build_levels(M);
}
