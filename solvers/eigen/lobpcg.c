/* Locally optimal block preconditioned conjugate gradients (Knyazev, 2001), with the orthonormal
 * basis of Duersch, Shao, Yang and Gu (2018).
 *
 *     W = T (A X - M X Lambda),    X, P = Rayleigh-Ritz in the span of [X P W]
 *
 * Products are cheap next to T, so both Gram matrices are computed afresh and no error builds up. A
 * random block of more than k vectors spans the eigenspace of a multiple one. */
#include "solvers/eigen/lobpcg.h"

#include "dense/gemm.h"
#include "dense/vector_kernels.h"
#include "solvers/eigen/convergence.h"
#include "solvers/eigen/lobpcg_kernels.h"
#include "solvers/eigen/null_check.h"

typedef struct {
    rz_eigenproblem *p;
    const rz_precond *T;
    int block;
    ritz_dense S, Y; /* S = [X P W]; Y takes products with it, and then the next S */
    int x, xp, xpw;  /* columns of S up to the end of each part */
    rz_pair *pair;
    void *overlap;          /* on the device */
    rz_fused_precond group; /* T for several columns at once; `inner` is null if unsupported */
    void *workspace;        /* for T on one column */
} lobpcg_workspace;

/* w = T scale_factor r for each column. A single r is overwritten. SpMM takes columns in fours. */
static void apply_precond(const lobpcg_workspace *s, group_args v)
{
    const rz_eigenproblem *p = s->p;
    if (v.count == 1) {
        rescale_vector(p->ctx, p->type, p->n,
                       (scale_args){.x = v.r[0], .factor = v.scale_factor[0], .y = v.r[0]});
        rz_precond_apply(s->T, ritz_view(p->type, v.r[0], p->n, 1, RITZ_ROW_MAJOR, 1),
                         ritz_view(p->type, v.w[0], p->n, 1, RITZ_ROW_MAJOR, 1), s->workspace,
                         NULL);
        return;
    }
    v.io = s->group.io;
    v.scale = p->analysis.diagonal.scale;
    store_precond_input(p->ctx, p->type, p->n, v);
    rz_fused_precond_apply(&s->group, 4 * (int)rz_ceil_div(v.count, 4), NULL);
    load_precond_output(p->ctx, p->type, p->n, v);
}

/* Appends T r to W for each pair that has not converged. Overwrites R. */
static void append_preconditioned(lobpcg_workspace *s, ritz_dense R)
{
    group_args v = {0};
    for (int j = 0; j < s->x; j++) {
        if (!s->pair[j].converged) {
            v.r[v.count] = rz_column(R, j);
            v.w[v.count] = rz_column(s->S, s->xpw++);
            v.scale_factor[v.count++] = sqrt(s->p->row_norms.median) / s->pair[j].residual_norm;
        }
        if (v.count == (s->group.inner ? MAX_GROUP_COLUMNS : 1) || (v.count && j == s->x - 1)) {
            apply_precond(s, v);
            if (rz_poll_monitor(s->p, 10 * v.count * rz_estimate_costs(s->p).product))
                return;
            v.count = 0;
        }
    }
}

/* The Jacobi sweeps that remove a vector's components on penalty rows; usually none. */
static int count_relaxation_sweeps(const rz_eigenproblem *p)
{
    const rz_diagonal *D = &p->analysis.diagonal;
    bool definite = rz_has_entries(p->A) && !D->zeros && !(D->positive && D->negative);
    return definite ? (int)((log(D->largest) - log(p->row_norms.median)) / log(MIN_STIFF_RATIO))
                    : 0;
}

static void relax_vector(const rz_eigenproblem *p, void *x, const void *r, double value)
{
    const rz_diagonal *D = &p->analysis.diagonal;
    relax_stiff_rows(p->ctx, p->type, p->n,
                     (relax_args){.x = x,
                                  .r = r,
                                  .scale_of_A = D->scale,
                                  .scale_of_M = p->M ? p->mass_analysis.diagonal.scale : NULL,
                                  .sign = D->negative ? -1 : 1,
                                  .median_row_norm = p->row_norms.median,
                                  .value = value});
}

/* Not through T, which may be singular where A is. */
static void append_random(lobpcg_workspace *s, int count, int sweeps)
{
    rz_eigenproblem *p = s->p;
    ritz_dense r = rz_get_columns(s->Y, 2LL * s->block, 1);
    for (int j = 0; j < count; j++) {
        ritz_dense x = rz_get_columns(s->S, s->xpw++, 1);
        rz_generate_random_vector(p, x.data);
        for (int sweep = 0; sweep < sweeps; sweep++) {
            rz_apply_matrix(p, x, r);
            relax_vector(p, x.data, r.data, 0);
        }
    }
}

/* T amplifies eigenvectors by 1 / lambda, except null vectors, on which it may vanish. Those would
 * be lost from a start whose Rayleigh quotient is far above the wanted values. So the start also
 * holds vectors on the empty rows, and vectors scaled by diag(A)^-1/2 if most rows are large. */
static void append_low_energy_vectors(lobpcg_workspace *s)
{
    rz_eigenproblem *p = s->p;
    const rz_diagonal *D = &p->analysis.diagonal;
    int64_t empty_row_count = p->size - D->positive - D->negative - D->zeros;
    ritz_dense product = rz_get_columns(s->Y, 0, 1);
    for (int j = 0; j < rz_min(empty_row_count, p->k); j++) {
        ritz_dense x = rz_get_columns(s->S, s->xpw++, 1);
        rz_generate_random_vector(p, x.data);
        rz_apply_matrix(p, x, product);
        restrict_to_empty_rows(p->ctx, p->type, p->n,
                               (empty_rows_args){.x = x.data, .product = product.data});
    }
    if (!rz_has_entries(p->A) || 100 * p->options.tolerance * p->row_norms.median <= D->smallest)
        return;
    for (int j = 0; j < s->block; j++) {
        void *x = rz_column(s->S, s->xpw++);
        rz_generate_scaled_random(p, x, D->scale);
        rescale_vector(p->ctx, p->type, p->n,
                       (scale_args){.x = x, .factor = sqrt(D->smallest), .y = x});
    }
}

/* W = scale_factor (W - [X P] [X P]^H M W), which keeps the Gram matrix well conditioned. */
static void orthogonalize_residuals(const lobpcg_workspace *s)
{
    const rz_eigenproblem *p = s->p;
    ritz_dense V = rz_get_columns(s->S, 0, s->xp), W = rz_get_columns(s->S, s->xp, s->xpw - s->xp);
    ritz_dense C = ritz_view(p->type, s->overlap, V.cols, W.cols, RITZ_COLUMN_MAJOR, 0);
    ritz_dense MW = rz_apply_mass(p, W, rz_get_columns(s->Y, s->xp, W.cols));
    double scale_factor = sqrt(p->row_norms.median) / sqrt(p->mass_row_norms.median);
    rz_gemm(p->ctx, ritz_real(scale_factor), rz_adjoint(V), rz_plain(MW), ritz_real(0), C);
    rz_allreduce_dense(p->ctx, C);
    rz_gemm(p->ctx, ritz_real(-1), rz_plain(V), rz_plain(C), ritz_real(scale_factor), W);
}

/* P in the coordinates of Z, whose first x columns are the new X: the part of the span of the old
 * unconverged X that is orthogonal to the new X. */
static rz_host_matrix compute_directions(rz_arena *arena, const lobpcg_workspace *s,
                                         rz_host_matrix Z, int x, double drop_tolerance)
{
    rz_host_matrix others = rz_get_host_block(Z, 0, x, Z.rows, Z.cols - x);
    rz_host_matrix C = rz_host_matrix_create(arena, others.cols, s->x);
    C.cols = 0;
    for (int j = 0; j < rz_min(s->x, Z.rows) && C.data; j++) {
        for (int i = 0; i < C.rows && !s->pair[j].converged; i++)
            RZ_AT(C, i, C.cols) = conj(RZ_AT(others, j, i));
        C.cols += !s->pair[j].converged;
    }
    rz_host_matrix Q =
        rz_compute_orthonormalizer(arena, rz_host_multiply_adjoint(arena, C, C), drop_tolerance);
    Q.cols = (int)rz_min(Q.cols, others.cols); /* rounding can make the rank seem greater */
    return rz_host_multiply(arena, others, rz_host_multiply(arena, C, Q));
}

/* Expects A X in Y. Returns false if the numbers are no longer finite. */
static bool run_rayleigh_ritz(lobpcg_workspace *s)
{
    RZ_PHASE_SCOPE(s->p->ctx, "Rayleigh-Ritz", NULL);
    rz_eigenproblem *p = s->p;
    rz_arena scratch = {p->ctx};
    ritz_dense S = rz_get_columns(s->S, 0, s->xpw), Y = rz_get_columns(s->Y, 0, s->xpw);
    double *values = rz_arena_allocate_host(&scratch, s->xpw, sizeof *values);
    double drop_tolerance = sqrt(rz_get_epsilon(p->type));
    rz_apply_matrix(p, rz_get_columns(S, s->x, s->xpw - s->x),
                    rz_get_columns(Y, s->x, s->xpw - s->x));
    rz_host_matrix H = rz_multivector_dot(&scratch, S, Y);
    rz_host_matrix G = rz_multivector_dot(&scratch, S, rz_apply_mass(p, S, Y));
    rz_host_matrix Q = rz_compute_orthonormalizer(&scratch, G, drop_tolerance);
    H = rz_host_multiply_adjoint(&scratch, Q, rz_host_multiply(&scratch, H, Q));
    for (int e = 0; e < H.rows * H.cols && p->options.which == RITZ_LARGEST; e++)
        H.data[e] = -H.data[e];

    rz_host_matrix Z = rz_compute_eigenvectors(&scratch, H, values);
    int x = (int)rz_min(s->block, Z.cols);
    if (x) {
        rz_host_matrix P = compute_directions(&scratch, s, Z, x, drop_tolerance);
        rz_host_matrix_copy(rz_get_host_block(Z, 0, x, P.rows, P.cols), P);
        Z.cols = x + P.cols;
        rz_multivector_combine(p->ctx, S, rz_host_multiply(&scratch, Q, Z), Y);
        ritz_dense next = s->Y;
        s->Y = s->S;
        s->S = next;
        s->x = x;
        s->xp = s->xpw = Z.cols;
    }
    rz_arena_free_all(&scratch);
    return x;
}

/* An error on a penalty row has a residual but no energy, so Rayleigh-Ritz cannot see it. */
static void relax_and_check(lobpcg_workspace *s, ritz_dense R)
{
    rz_eigenproblem *p = s->p;
    ritz_dense X = rz_get_columns(s->S, 0, s->x), AX = rz_get_columns(s->Y, 0, s->x);
    ritz_dense work = rz_get_columns(s->Y, s->block, s->x);
    rz_check_eigenpairs(p, X, AX, work, R, s->pair);
    if (count_relaxation_sweeps(p) < 1)
        return;
    for (int j = 0; j < s->x; j++)
        relax_vector(p, rz_column(X, j), rz_column(R, j), s->pair[j].value);
    rz_check_eigenpairs(p, X, AX, work, R, s->pair);
}

/* The largest residual among the first k pairs. Pair k + 1 must be separated from them too, or it
 * might still converge to a wanted eigenvalue. */
static double compute_max_residual(const lobpcg_workspace *s)
{
    int k = s->p->k;
    double worst = s->x < k ? INFINITY : 0;
    for (int j = 0; j < s->x && j <= k; j++) {
        rz_pair pair = s->pair[j];
        bool is_separated =
            j == k && pair.distance <= 0.1 * fabs(pair.value - s->pair[k - 1].value);
        if (!pair.converged && !is_separated)
            worst = fmax(worst, isnan(pair.residual) ? INFINITY : pair.residual);
    }
    return worst;
}

static void run_iterations(lobpcg_workspace *s)
{
    rz_eigenproblem *p = s->p;
    int b = s->block;
    double best = INFINITY, best_value = 0;
    append_random(s, b, count_relaxation_sweeps(p));
    append_low_energy_vectors(s);
    for (int iteration = 0, best_iteration = 0;
         iteration <= 2 * best_iteration + p->settings.max_stagnant_iterations; iteration++) {
        if (!run_rayleigh_ritz(s))
            break;
        ritz_dense R = rz_get_columns(s->Y, 2 * b, s->x);
        relax_and_check(s, R);
        double worst = compute_max_residual(s);
        if (!rz_should_continue(p, 1, worst) || worst == 0) {
            p->report.reason = worst == 0 ? RITZ_REASON_CONVERGED : p->report.reason;
            return;
        }
        double value = s->pair[rz_min(s->x, p->k) - 1].value;
        if (worst < 0.5 * best ||
            fabs(value - best_value) >
                fmax(1e-3 * fabs(value), rz_predict_residual_limit(p, value))) {
            best = worst;
            best_value = value;
            best_iteration = iteration;
        }
        append_preconditioned(s, R);
        if (p->stop_requested)
            return;
        orthogonalize_residuals(s);
        append_random(s, b - s->x, s->x < p->k ? 0 : count_relaxation_sweeps(p));
    }
    p->report.reason = RITZ_REASON_STAGNATED;
}

/* Zeroed if T has no multi-column form or memory is insufficient, which is not an error. */
static rz_fused_precond create_group_precond(rz_arena *arena, const rz_precond *T)
{
    if (T->max_column_count < MAX_GROUP_COLUMNS || rz_is_distributed(arena->ctx) ||
        arena->ctx->status)
        return (rz_fused_precond){0};
    rz_fused_precond group = rz_fused_precond_create(arena, T, T->analysis, MAX_GROUP_COLUMNS);
    if (!rz_clear_error(arena->ctx, RITZ_OUT_OF_MEMORY))
        return group;
    rz_arena_free_all(arena);
    return (rz_fused_precond){0};
}

rz_pairs rz_run_lobpcg(rz_arena *arena, rz_eigenproblem *p, const rz_precond *T)
{
    RZ_PHASE_SCOPE(p->ctx, "LOBPCG", NULL);
    int b = (int)rz_min(p->k + p->settings.guard_vectors + p->k / 6, p->size);
    lobpcg_workspace s = {.p = p,
                          .T = T,
                          .block = b,
                          .S = rz_multivector_create(arena, p->type, p->n, 3LL * b),
                          .Y = rz_multivector_create(arena, p->type, p->n, 3LL * b),
                          .pair = rz_arena_allocate_host(arena, b, sizeof *s.pair),
                          .overlap =
                              rz_arena_allocate(arena, 2LL * b * b, ritz_type_size(p->type))};
    rz_arena scratch = {p->ctx};
    s.workspace = rz_precond_allocate_workspace(arena, T, 1);
    s.group = create_group_precond(&scratch, T);
    if (!p->ctx->status)
        run_iterations(&s);
    rz_pairs pairs = {.X = s.S, .pair = s.pair, .count = (int)rz_min(s.x, p->k)};
    if (!p->ctx->status && !p->report.reason &&
        rz_has_missed_null_vector(p, T, s.workspace, pairs, s.Y))
        p->report.reason = RITZ_REASON_STAGNATED;
    rz_arena_free_all(&scratch);
    rz_arena_free(arena, s.Y.data);
    return pairs;
}
