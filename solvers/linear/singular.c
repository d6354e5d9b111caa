/* Singular systems. When b is outside range(A), an iteration diverges along a null vector. That
 * vector is refined, and projected out of b, until the remainder can be solved: x is then a
 * least-squares solution, and what was projected out is the component of b outside range(A). */
#include "solvers/linear/singular.h"

#include "solvers/linear/dirichlet.h"

enum { MAX_REFINEMENT_PASSES = 4, EXTRA_ITERATIONS = 100 };

/* A null vector is new if this fraction of its norm is orthogonal to the basis. */
static const double MIN_ORTHOGONAL_FRACTION = 1e-3;

typedef struct {
    rz_arena arena;
    ritz_solver *solver;
    rz_task task;
    rz_null_basis basis; /* the caller's null vectors, then those that were found */
    double condition;
} column_state;

static void *allocate_vector(column_state *self, const void *contents)
{
    const ritz_operator_info *A = &self->solver->A->info;
    return contents ? rz_arena_duplicate(&self->arena, contents, A->rows, ritz_type_size(A->type))
                    : rz_arena_allocate(&self->arena, A->rows, ritz_type_size(A->type));
}

static rz_outcome solve_subproblem(column_state *self, rz_task task)
{
    if (self->arena.ctx->status)
        return (rz_outcome){.reason = RITZ_REASON_BREAKDOWN,
                            .iteration_count = self->task.iteration_count};
    rz_outcome outcome = rz_solve_task(self->solver, task);
    self->task.iteration_count = outcome.iteration_count;
    outcome.condition = self->condition = fmax(self->condition, outcome.condition);
    return outcome;
}

/* Projects the null space out of b, twice in case most of b lies in it. If only rounding errors are
 * left, b becomes zero. */
static void project_b(const column_state *self, void *b)
{
    const ritz_operator *A = self->solver->A;
    double before = rz_compute_vector_norm(A, b);
    for (int pass = 0; pass < 2 && !self->arena.ctx->status; pass++)
        rz_project_out_null_space(&self->basis,
                                  rz_eliminate_dirichlet_rows(self->solver->workspace, b), b);
    if (rz_compute_vector_norm(A, b) < 4 * rz_get_epsilon(A->info.type) * before)
        rz_fill_bytes(self->arena.ctx, b, 0, A->info.rows * ritz_type_size(A->info.type));
}

typedef struct {
    double min_tolerance;    /* of each solve for e */
    double max_product_norm; /* |B v| / |v| of a null vector */
    bool keep_method;
} null_vector_limits;

/* The first null vector proves A singular, and must be exact to rounding. A further one spans parts
 * of unlike scale, where rounding in the stiff parts makes A y inconsistent: a solve for e must
 * stop sooner, and a curvature of the wrong sign is then no reason to change the method. */
static null_vector_limits get_null_vector_limits(const column_state *self)
{
    double epsilon = rz_get_epsilon(self->solver->A->info.type);
    if (self->basis.count == self->solver->null_space.count)
        return (null_vector_limits){.min_tolerance = sqrt(epsilon),
                                    .max_product_norm = 100 * epsilon};
    return (null_vector_limits){.min_tolerance = fmax(sqrt(epsilon), 1e-4),
                                .max_product_norm = pow(epsilon, 0.6),
                                .keep_method = true};
}

/* Solving A e = A y gives the component of y outside the null space. A null vector keeps its norm
 * when e is subtracted, and A then annihilates it to rounding; the eigenvector of a small
 * eigenvalue does neither. Rounding errors average out in the Rayleigh quotient, so that has a
 * tighter bound. */
static bool refine_null_vector(column_state *self, void *y, void *product, void *e,
                               ritz_reason *interruption)
{
    const ritz_operator *A = self->solver->A;
    double epsilon = rz_get_epsilon(A->info.type);
    int64_t iteration_budget = self->task.iteration_count + EXTRA_ITERATIONS;
    null_vector_limits limits = get_null_vector_limits(self);
    rz_nullity before = {.norm = 0, .product_norm = INFINITY};
    for (int pass = 0; !self->arena.ctx->status; pass++) {
        rz_nullity current = rz_measure_nullity(self->solver->workspace, y, product);
        if (!(current.norm > before.norm / 2))
            return false;
        bool is_last =
            pass == MAX_REFINEMENT_PASSES || !(current.product_norm < before.product_norm / 2);
        if (is_last || current.product_norm <= 8 * epsilon)
            return current.product_norm <= limits.max_product_norm &&
                   current.rayleigh_quotient <= 2 * epsilon;

        rz_task task = {.b = product,
                        .x = e,
                        .column = self->task.column,
                        .tolerance = fmax(4 * epsilon / current.product_norm, limits.min_tolerance),
                        .iteration_count = self->task.iteration_count,
                        .max_iterations = rz_min(self->task.max_iterations,
                                                 self->task.iteration_count + iteration_budget),
                        .is_nonsingular = true,
                        .is_auxiliary = true,
                        .keeps_method = limits.keep_method};
        if (solve_subproblem(self, task).reason == RITZ_REASON_STOPPED) {
            *interruption = RITZ_REASON_STOPPED;
            return false;
        }
        rz_subtract_vector(A, e, y);
        before = current;
    }
    return false;
}

/* The solver's candidate as a null vector, or null if it is none. */
static void *confirm_null_candidate(column_state *self, ritz_reason *interruption)
{
    void *y = allocate_vector(self, self->solver->null_candidate);
    void *product = allocate_vector(self, NULL), *e = allocate_vector(self, NULL);
    bool confirmed = refine_null_vector(self, y, product, e, interruption);
    rz_arena_free(&self->arena, product);
    rz_arena_free(&self->arena, e);
    return confirmed ? y : NULL;
}

/* |b - part| / |b| */
static double compute_removed_fraction(column_state *self, const void *b, const void *part)
{
    const ritz_operator *A = self->solver->A;
    void *removed = allocate_vector(self, b);
    rz_subtract_vector(A, part, removed);
    double fraction = rz_compute_vector_norm(A, removed) / rz_compute_vector_norm(A, b);
    rz_arena_free(&self->arena, removed);
    return fraction;
}

/* Tests each null-vector candidate, and leaves c->task as the system that was solved last. */
static rz_outcome deflate_null_vectors(column_state *self, rz_outcome outcome)
{
    const void *b = self->task.b;
    void *consistent_b = allocate_vector(self, b);
    double tolerance = self->task.tolerance, inconsistency = 0, last_component = 0;
    int capacity = self->basis.count;
    self->task.b = consistent_b;
    while (outcome.reason == RITZ_REASON_INCONSISTENT && !self->arena.ctx->status) {
        void *y = confirm_null_candidate(self, &outcome.reason);
        if (outcome.reason == RITZ_REASON_STOPPED)
            break;
        self->task.has_guess = self->task.is_nonsingular =
            !y; /* otherwise x may have grown along y */
        if (y && self->basis.count == capacity) {
            self->basis = rz_null_basis_grow(&self->arena, &self->basis, capacity + 1);
            capacity = 2 * capacity + 1;
        }
        if (y && !self->arena.ctx->status &&
            rz_null_basis_extend(&self->basis, y, MIN_ORTHOGONAL_FRACTION)) {
            if (self->solver->has_default_limit) /* each null vector starts a new system */
                self->task.max_iterations =
                    self->task.iteration_count + self->solver->options.max_iterations;
            project_b(self, consistent_b);
            double current = compute_removed_fraction(self, b, consistent_b);
            last_component = sqrt(fmax(current * current - inconsistency * inconsistency, 0));
            inconsistency = current;
            self->task.tolerance =
                inconsistency < tolerance ? tolerance - inconsistency : tolerance;
        } else if (y) { /* relax the tolerance, to stop before the next divergence */
            rz_arena_free(&self->arena, y);
            self->task.tolerance = fmax(10 * self->task.tolerance, last_component);
        }
        outcome = solve_subproblem(self, self->task);
    }
    outcome.iteration_count = self->task.iteration_count;
    outcome.inconsistency = inconsistency;
    return outcome;
}

/* Projects the null space out of x, and checks that x against the original task. */
static rz_outcome verify_projected_solution(column_state *self, rz_task original, rz_outcome solved)
{
    rz_project_out_null_space(&self->basis, original.x, original.x);
    original.has_guess = original.is_nonsingular = true;
    original.iteration_count = self->task.iteration_count;
    if (solved.reason || solved.inconsistency > 0)
        original.max_iterations = original.iteration_count;
    rz_outcome checked = solve_subproblem(self, original);
    checked.inconsistency = solved.inconsistency;
    if (checked.reason && solved.reason != RITZ_REASON_STOPPED && solved.inconsistency > 0 &&
        (!solved.reason || solved.inconsistency > original.tolerance))
        checked.reason = RITZ_REASON_INCONSISTENT;
    else if (checked.reason && solved.reason)
        checked.reason = solved.reason;
    return checked;
}

rz_outcome rz_solve_column(ritz_solver *solver, rz_task task)
{
    const ritz_operator_info *A = &solver->A->info;
    column_state self = {.arena = {solver->arena.ctx},
                         .solver = solver,
                         .task = task,
                         .basis = solver->null_space,
                         .condition = task.condition};
    if (self.basis.count && isfinite(rz_compute_vector_norm(solver->A, task.b))) {
        if (!solver->projected_b)
            solver->projected_b =
                rz_arena_allocate(&solver->arena, A->rows, ritz_type_size(A->type));
        rz_copy(self.arena.ctx, solver->projected_b, task.b, A->rows * ritz_type_size(A->type));
        project_b(&self, solver->projected_b);
        self.task.b = solver->projected_b;
    }
    rz_task original = self.task;
    rz_outcome outcome = solve_subproblem(&self, original);
    if (outcome.reason == RITZ_REASON_INCONSISTENT)
        outcome = deflate_null_vectors(&self, outcome);
    if (self.basis.count)
        outcome = verify_projected_solution(&self, original, outcome);
    rz_arena_free_all(&self.arena);
    return outcome;
}
