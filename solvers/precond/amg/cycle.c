/* The V-cycle. With the Jacobi smoother each line of it is one SpMV, with the vector work fused
 * into the epilogue.
 *
 * The smoother is a Chebyshev polynomial of the fourth kind (Lottes, 2023), which needs only an
 * upper bound on the spectrum of M A. With x_(-1) = x_0, iteration k is
 *
 *     x_(k+1) = x_k + (2k - 1)/(2k + 3) (x_k - x_(k-1)) + (8k + 4)/(2k + 3) M (b - A x_k) / radius
 */
#include "solvers/precond/amg/cycle_kernels.h"
#include "solvers/precond/amg/hierarchy.h"

/* An iterate is a multiple of a vector. From x_0 = 0, x_1 is a multiple of M b. */
typedef struct {
    const void *vector;
    double factor;
} iterate;

/* One level's part of an application. */
typedef struct {
    const rz_amg_level *level;
    ritz_dense b;                    /* its layout is that of all vectors */
    ritz_dense residual, correction; /* only with level->smoother */
    void *workspace;
} level_state;

static double get_weight(const rz_amg_level *level, int k)
{
    return (8.0 * k + 4) / (2 * k + 3) / level->radius;
}

static void multiply(const level_state *state, const ritz_operator *A, rz_spmv_args product)
{
    rz_spmv(A, rz_with_layout_of(product, state->b));
}

static rz_term make_term(iterate x, double weight)
{
    return (rz_term){x.factor * weight == 0 ? NULL : x.vector, {x.factor * weight}};
}

static void compute_residual(const level_state *state, iterate x, void *residual)
{
    multiply(
        state, state->level->A,
        (rz_spmv_args){
            .x = x.vector, .y = residual, .alpha = {-x.factor}, .add = {{state->b.data, {1}}}});
}

/* update.y = weight M (b - A x) + update.add[1] + update.add[2] */
static void relax(const level_state *state, iterate x, double weight, rz_spmv_args update)
{
    const rz_precond *M = state->level->smoother;
    if (!M) {
        update.x = x.vector;
        update.alpha.re = -weight * x.factor;
        update.add[0] = (rz_term){state->b.data, {weight}};
        multiply(state, state->level->A, update);
        return;
    }
    compute_residual(state, x, state->residual.data);
    rz_precond_apply(M, state->residual, state->correction, state->workspace, NULL);
    update.x = state->correction.data;
    update.alpha.re = weight;
    combine_iterates(M->arena.ctx, M->type, state->b.rows * state->b.stride, update);
}

/* Iterations `first` to degree - 1, from x_first = x and x_(first-1) = 0 or x. They write to
 * `result` and `other` alternately, so that the last writes to `result`. */
static iterate smooth(const level_state *state, iterate x, int first, void *result, void *other,
                      double *dot)
{
    int degree = state->level->degree;
    iterate previous = {0};
    for (int k = first; k < degree; k++) {
        double momentum = k ? (2.0 * k - 1) / (2 * k + 3) : 0;
        void *next = (degree - k) % 2 ? result : other;
        relax(state, x, get_weight(state->level, k),
              (rz_spmv_args){
                  .y = next,
                  .add = {[1] = make_term(x, 1 + momentum), [2] = make_term(previous, -momentum)},
                  .dot_with = k == degree - 1 && dot ? state->b.data : NULL,
                  .dot = dot});
        previous = x;
        x = (iterate){next, 1};
    }
    return x;
}

static void run_cycle(const rz_amg_level *level, ritz_dense b, ritz_dense x, void *workspace,
                      double *dot)
{
    if (level->coarse_solver) {
        rz_precond_apply(level->coarse_solver, b, x, workspace, dot);
        return;
    }
    level_state state = {.level = level, .b = b};
    void *work = rz_claim_vectors(&workspace, b.rows, b).data;
    ritz_dense first = b;
    if (level->smoother) {
        first = rz_claim_vectors(&workspace, b.rows, b);
        state.residual = rz_claim_vectors(&workspace, b.rows, b);
        state.correction = rz_claim_vectors(&workspace, b.rows, b);
        state.workspace = workspace;
        rz_precond_apply(level->smoother, b, first, workspace, NULL);
    }
    /* The last iteration must write x, and none may write the vector that it multiplies. */
    void *corrected = level->degree % 2 ? work : x.data, *spare = level->degree % 2 ? x.data : work;
    iterate current =
        smooth(&state, (iterate){first.data, get_weight(level, 0)}, 1, corrected, spare, NULL);
    if (level->P) {
        ritz_dense coarse_b = rz_claim_vectors(&workspace, level[1].row_count, b);
        ritz_dense coarse_x = rz_claim_vectors(&workspace, level[1].row_count, b);
        compute_residual(&state, current, spare);
        multiply(&state, level->R, (rz_spmv_args){.x = spare, .y = coarse_b.data, .alpha = {1}});
        run_cycle(level + 1, coarse_b, coarse_x, workspace, NULL);
        multiply(
            &state, level->P,
            (rz_spmv_args){
                .x = coarse_x.data, .y = corrected, .alpha = {1}, .add = {make_term(current, 1)}});
        current = (iterate){corrected, 1};
    }
    smooth(&state, current, 0, x.data, work, dot);
}

void rz_amg_apply(const rz_precond *M, ritz_dense r, ritz_dense z, void *workspace, double *dot)
{
    const rz_amg *amg = (const rz_amg *)M;
    if (!amg->nodes.slots) {
        run_cycle(amg->levels, r, z, workspace, dot);
        return;
    }
    ritz_dense b = rz_claim_vectors(&workspace, amg->levels->row_count, r),
               x = rz_claim_vectors(&workspace, b.rows, r);
    gather_rows(M->arena.ctx, M->type, b.rows * b.stride,
                (gather_rows_args){amg->nodes.rows, r.data, b.data, (int)r.stride});
    run_cycle(amg->levels, b, x, workspace, dot);
    gather_rows(M->arena.ctx, M->type, z.rows * z.stride,
                (gather_rows_args){amg->nodes.slots, x.data, z.data, (int)r.stride});
}

/* The cycle on the finest level's own rows, as a smoother. */
typedef struct {
    rz_precond base;
    const rz_amg_level *finest;
} cycle_precond;

static void apply_cycle(const rz_precond *M, ritz_dense r, ritz_dense z, void *workspace,
                        double *dot)
{
    run_cycle(((const cycle_precond *)M)->finest, r, z, workspace, dot);
}

void rz_amg_iterate(const rz_amg *amg, ritz_dense b, ritz_dense x, int degree)
{
    static const rz_precond_ops ops = {.apply = apply_cycle};
    rz_arena scratch = {amg->base.arena.ctx};
    cycle_precond cycle = {{.arena = scratch, .ops = &ops, .type = amg->base.type}, amg->levels};
    rz_amg_level outer = {.A = amg->levels->A,
                          .smoother = &cycle.base,
                          .radius = 1.05,
                          .degree = degree + degree % 2};
    void *workspace = rz_arena_allocate(
        &scratch, b.stride, amg->base.workspace_bytes + 3 * rz_get_vector_bytes(b.rows, b.type));
    if (workspace) {
        level_state state = {.level = &outer, .b = b};
        void *other = rz_claim_vectors(&workspace, b.rows, b).data;
        state.residual = rz_claim_vectors(&workspace, b.rows, b);
        state.correction = rz_claim_vectors(&workspace, b.rows, b);
        state.workspace = workspace;
        smooth(&state, (iterate){x.data, 1}, 0, x.data, other, NULL);
    }
    rz_arena_free_all(&scratch);
}

/* As run_cycle() claims it. A smoother runs before or after the coarser levels, so they share. */
size_t rz_amg_compute_workspace_bytes(const rz_amg *amg)
{
    size_t bytes = 0;
    for (int depth = amg->level_count - 1; depth >= 0; depth--) {
        const rz_amg_level *level = &amg->levels[depth];
        size_t vector_bytes = rz_get_vector_bytes(level->row_count, amg->base.type);
        if (level->smoother)
            bytes = 3 * vector_bytes +
                    rz_max((int64_t)bytes, (int64_t)level->smoother->workspace_bytes);
        bytes += level->coarse_solver ? level->coarse_solver->workspace_bytes : vector_bytes;
        bytes += depth || amg->nodes.slots ? 2 * vector_bytes : 0;
    }
    return bytes;
}
