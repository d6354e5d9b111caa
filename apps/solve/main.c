/* cg_solve: solves A x = b from files. */
#include "apps/common/inputs.h"
#include "apps/common/interrupt.h"
#include "apps/common/output.h"
#include "apps/common/parameters.h"
#include "job.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static const char *get_method_name(int method)
{
    return ritz_method_name(method);
}

static const char *get_precond_name(int precond)
{
    return precond == RITZ_PRECOND_CUSTOM ? "" : ritz_precond_name(precond);
}

static void print_more_help(void)
{
    puts(
        "\nFiles are Matrix Market or PETSc binary, and may be compressed; \"-\" is standard "
        "input.\n"
        "Without b, it is the one stored with A, or else all ones. Without -o, x goes to standard\n"
        "output if that is redirected. Ctrl-C stops the solve and writes the best x so far.\n"
        "Under mpirun, if Ritz was built with MPI, each rank holds only its local rows.\n\n"
        "Exit status: 0 solved, 1 not converged, 2 bad usage or input, 3 out of memory or a\n"
        "device failure.");
}

static ritz_status try_parameters(ritz_operator *A, const char *text)
{
    ritz_solver *solver;
    ritz_status status = ritz_solver_create(&solver, A, &(ritz_solver_options){.parameters = text});
    ritz_solver_destroy(solver);
    return status;
}

static void validate_request(const solve_request *r)
{
    if (r->solver.absolute_tolerance < 0)
        exit_with_error(EXIT_BAD_INPUT, "--atol must not be negative, but is %g",
                        r->solver.absolute_tolerance);
    if (r->verbose && r->shared.quiet)
        exit_with_error(EXIT_BAD_INPUT, "give --verbose or --quiet, not both");
    parameters_validate(r->shared.parameters, try_parameters);
}

static solve_request parse_request(int argc, char **argv)
{
    solve_request r = {0};
    const char *tolerance = "1e-8", *absolute_tolerance = "0", *max_iterations = NULL,
               *method = "auto", *precond = "auto";
    const option_entry options[] = {
        {"output", "x.mtx", "save x here", &r.output, 'o'},
        {"tol", "T", "stop at |b - Ax| <= T |b| (default 1e-8)", &tolerance},
        {"atol", "T", "also stop at |b - Ax| <= T (default 0)", &absolute_tolerance},
        {"max-iter", "N", "stop after N iterations (default 10 n, at least 10,000)",
         &max_iterations},
        {"x0", "FILE", "the initial guess", &r.guess},
        {"method", "NAME", "", &method, .get_choice_name = get_method_name},
        {"precond", "NAME", "", &precond, .get_choice_name = get_precond_name},
        {"precond-matrix", "FILE", "build the preconditioner from this matrix instead of A",
         &r.precond_matrix},
        {"coords", "FILE", "node coordinates, for AMG on elasticity problems", &r.coordinates},
        SHARED_OPTIONS(r.shared),
        {"verbose", NULL, "also report the AMG levels, phase times and backward error", &r.verbose,
         'v'},
        {NULL}};
    command_line line = {"cg_solve", "A.mtx [b.mtx] [OPTIONS]",
                         "Solves A x = b for a sparse symmetric or Hermitian matrix A.", options,
                         print_more_help};
    int count;
    char **paths = parse_options(&line, argc, argv, &count);
    parameters_handle_help(r.shared.parameters);
    if (count < 1 || count > 2)
        exit_with_usage(&line,
                        count ? "too many files: give the output with -o" : "missing matrix file");
    r.matrix = paths[0];
    r.rhs = count == 2 ? paths[1] : NULL;
    /* A launcher hides whether its own output is redirected. */
    if (!r.output && !r.shared.json && !ranks_get_launcher() && !isatty(STDOUT_FILENO))
        r.output = "-";
    r.solver = (ritz_solver_options){
        .tolerance = parse_tolerance(tolerance),
        .max_iterations = max_iterations ? parse_count("--max-iter", max_iterations) : 0,
        .method = parse_choice("--method", method, get_method_name),
        .precond = parse_choice("--precond", precond, get_precond_name),
        .guess = r.guess != NULL,
        .absolute_tolerance = parse_number("--atol", absolute_tolerance),
        .parameters = r.shared.parameters,
    };
    validate_request(&r);
    return r;
}

static void register_files(const solve_request *r)
{
    output_register_input(r->matrix);
    output_register_input(r->rhs);
    output_register_input(r->guess);
    output_register_input(r->coordinates);
    output_register_input(r->precond_matrix);
    output_register(r->shared.json ? "-" : NULL);
    output_register(r->output);
    output_register(r->shared.history);
    output_register(r->shared.plot);
}

static bool monitor_progress(const ritz_progress *progress, void *user)
{
    solve_job *job = user;
    if (is_first_rank() && (job->request.shared.history || job->request.shared.plot))
        history_add(&job->residuals, progress->column, progress->iterations, progress->residual);
    if (job->system.b.cols > 1)
        progress_show("column %" PRId64 "  iteration %" PRId64 "  residual %.2e",
                      progress->column + 1, progress->iterations, progress->residual);
    else
        progress_show("iteration %" PRId64 "  residual %.2e", progress->iterations,
                      progress->residual);
    return is_interrupted() || job->residuals.is_incomplete;
}

/* Null without --precond-matrix. */
static ritz_operator *create_precond_matrix(solve_job *job)
{
    const char *path = job->request.precond_matrix;
    if (!path)
        return NULL;
    double seconds;
    job->system.precond_matrix.plan = job->system.A.plan;
    ritz_operator *P =
        device_create_operator(&job->device, job->system.precond_matrix, path, &seconds);
    job->seconds.setup += seconds;
    return P;
}

static ritz_solver *create_solver(solve_job *job, ritz_operator *A, ritz_operator *P)
{
    ritz_context *ctx = job->device.ctx;
    ritz_solver_options options = job->request.solver;
    options.coordinates = job->system.coordinates;
    options.precond_matrix = P;
    options.monitor = monitor_progress;
    options.user = job;
    ritz_solver *solver;
    double start = synchronize_and_get_time();
    ritz_status status = ritz_solver_create(&solver, A, &options);
    if (status == RITZ_BAD_INPUT)
        input_reject_single_triangle(&job->system.A, job->system.local, job->request.matrix);
    if (status == RITZ_BAD_INPUT && P)
        input_reject_single_triangle(&job->system.precond_matrix, job->system.local,
                                     job->request.precond_matrix);
    exit_on_failure(status, ctx, job->request.matrix);
    exit_on_failure(ritz_wait(ctx), ctx, job->request.matrix);
    job->seconds.setup += get_time_seconds() - start;
    return solver;
}

/* NaN on failure: this needs a copy of A, and running out of memory must not discard x. */
static double compute_backward_error(ritz_solver *solver, ritz_dense b, ritz_dense x)
{
    double error;
    ranks_synchronize();
    return ritz_solver_compute_backward_error(solver, b, x, &error) ? NAN : error;
}

static void solve_system(solve_job *job)
{
    device *d = &job->device;
    linear_system *system = &job->system;
    ritz_dense b = device_create_dense(d, system->b, true);
    ritz_dense x = device_create_dense(d, system->x, job->request.solver.guess);

    /* AMG needs too few SpMVs to amortize a format with an expensive setup. */
    ritz_precond precond = job->request.solver.precond;
    system->A.plan.columns = system->b.cols;
    system->A.plan.products =
        precond == RITZ_PRECOND_AUTO || precond == RITZ_PRECOND_AMG ? 100 : 1000;
    ritz_operator *A =
        device_create_operator(d, system->A, job->request.matrix, &job->seconds.setup);
    job->matrix = get_global_info(A);
    ritz_operator *P = create_precond_matrix(job);
    ritz_solver *solver = create_solver(job, A, P);

    interrupt_defer(d->ctx);
    double start = synchronize_and_get_time();
    ritz_status status = ritz_solve(solver, b, x, &job->report);
    if (status != RITZ_NOT_CONVERGED)
        exit_on_failure(status, d->ctx, job->request.matrix);
    snprintf(job->failure, sizeof job->failure, "%s", ritz_error(d->ctx));
    exit_on_failure(ritz_wait(d->ctx), d->ctx, job->request.matrix);
    job->seconds.solve = get_time_seconds() - start - job->report.setup_seconds;
    job->seconds.setup += job->report.setup_seconds;

    history_check_complete(&job->residuals);
    history_sort(&job->residuals);
    device_download_dense(d, system->x, x);
    device_record_peak_memory(d);
    bool is_reported = job->request.verbose || job->request.shared.json;
    job->backward_error = is_reported ? compute_backward_error(solver, b, x) : NAN;
    ritz_solver_destroy(solver);
    ritz_operator_destroy(P);
    ritz_operator_destroy(A);
}

int main(int argc, char **argv)
{
    launch_detect();
    solve_job job = {parse_request(argc, argv)};
    if (job.request.shared.quiet)
        progress_disable();
    register_files(&job.request);
    device_start(&job.device, job.request.shared.device);

    double start = get_time_seconds();
    system_read(&job.system, job.device.host, &job.request);
    job.seconds.read = get_time_seconds() - start;
    ritz_dense x = job.system.x;
    output_check_free_space(job.request.output,
                            job.system.local.all * x.cols * (x.type == RITZ_DOUBLE ? 1 : 2));

    device_wait(&job.device);
    solve_system(&job);
    if (job.request.output || !job.request.shared.json)
        system_gather(&job.system);
    if (is_first_rank())
        write_results(&job);

    free(job.residuals.points);
    system_free(&job.system);
    device_close(&job.device);
    exit_all_ranks(job.report.reason == RITZ_REASON_CONVERGED ? EXIT_SUCCESS : EXIT_NOT_CONVERGED);
}
