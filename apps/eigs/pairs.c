/* Eigenpairs and singular triplets. */
#include "apps/common/gather.h"
#include "apps/common/interrupt.h"
#include "apps/common/output.h"
#include "apps/common/plot.h"
#include "job.h"

#include <stdlib.h>

enum { DEFAULT_COUNT = 6 };

typedef struct {
    ritz_eigenpairs pairs;
    ritz_dense left;
    ritz_eigen_report report;
    history residuals;
    char outcome[160];
} result;

static bool monitor_progress(const ritz_eigen_progress *progress, void *user)
{
    history *residuals = user;
    static int64_t last_iteration; /* the monitor is also called within an iteration */
    if (progress->iterations > last_iteration)
        history_add(residuals, 0, progress->iterations, progress->residual);
    last_iteration = progress->iterations;
    progress_show("iteration %" PRId64 "  residual %.2e", progress->iterations, progress->residual);
    return is_interrupted() || residuals->is_incomplete;
}

static ritz_dense allocate_vectors(const char *path, ritz_type type, int64_t rows, int64_t k)
{
    if (!path)
        return (ritz_dense){0};
    output_check_free_space(path, ranks_allreduce_sum(rows) * k * (type == RITZ_DOUBLE ? 1 : 2));
    return ritz_view(type, allocate_zeroed(rows * k, ritz_type_size(type)), rows, k,
                     RITZ_COLUMN_MAJOR, 0);
}

static result allocate_result(const eigs_job *job)
{
    const eigs_request *request = &job->request;
    ritz_operator_info A = job->global, local = ritz_operator_describe(job->A);
    int64_t max_count = A.rows < A.cols ? A.rows : A.cols;
    int64_t k = request->k ? request->k : max_count < DEFAULT_COUNT ? max_count : DEFAULT_COUNT;
    if (k > max_count)
        exit_with_error(EXIT_BAD_INPUT,
                        "%s: -k is %" PRId64 ", but a %" PRId64 "x%" PRId64
                        " matrix has only %" PRId64 " %s",
                        request->matrix, k, A.rows, A.cols, max_count,
                        request->svd ? "singular values" : "eigenvalues");
    ritz_dense right = allocate_vectors(request->output, A.type, local.cols, k);
    ritz_dense left = allocate_vectors(request->left, A.type, local.rows, k);
    return (result){{k, allocate_zeroed(k, sizeof(double)), right,
                     allocate_zeroed(k, sizeof(double)), allocate_zeroed(k, sizeof(bool))},
                    left};
}

static void print_table(const eigs_job *job, ritz_eigenpairs pairs)
{
    FILE *table = output_open("-");
    fprintf(table, "# %-22s  residual\n", job->request.svd ? "singular value" : "eigenvalue");
    for (int64_t j = 0; j < pairs.count; j++)
        fprintf(table, "% -24.17g  %.1e%s\n", pairs.values[j], pairs.residuals[j],
                pairs.converged[j] ? "" : "  # NOT CONVERGED");
    output_close();
}

static void print_json(const eigs_job *job, const result *r)
{
    double *unconverged = allocate_zeroed(r->pairs.count, sizeof *unconverged);
    int64_t count = 0;
    for (int64_t j = 0; j < r->pairs.count; j++)
        if (!r->pairs.converged[j])
            unconverged[count++] = (double)j + 1;
    json out = {0};
    json_open(&out, NULL);
    json_write_bool(&out, "converged", r->report.reason == RITZ_REASON_CONVERGED);
    json_write_string(&out, "reason", ritz_reason_name(r->report.reason));
    json_write_numbers(&out, "values", r->pairs.values, r->pairs.count);
    json_write_numbers(&out, "residuals", r->pairs.residuals, r->pairs.count);
    json_write_numbers(&out, "unconverged", unconverged, count);
    json_write_integer(&out, "iterations", r->report.iterations);
    json_write_integer(&out, "products", r->report.products);
    close_json(job, &out, ritz_eigen_method_name(r->report.method));
    free(unconverged);
}

static void save_files(const eigs_job *job, const result *r)
{
    const eigs_request *request = &job->request;
    history values = {0};
    for (int64_t j = 0; j < r->pairs.count; j++)
        history_add(&values, 0, j + 1, r->pairs.values[j]);
    output_write_dense(job->device.host, request->output, r->pairs.vectors, r->outcome);
    output_write_dense(job->device.host, request->left, r->left, r->outcome);
    history_save(&r->residuals, request->shared.history, "run,iteration,residual");
    plot_save(&values, request->shared.plot,
              (plot_style){request->matrix, r->outcome, "index",
                           request->svd ? "singular value" : "eigenvalue", .dots = true});
    free(values.points);
}

static void write_results(const eigs_job *job, const result *r)
{
    save_files(job, r);
    if (job->request.shared.json)
        print_json(job, r);
    else
        print_table(job, r->pairs);
    print_report(job, ritz_eigen_method_name(r->report.method), r->report.why, r->outcome);
}

/* Replaces the first rank's rows of the vectors that were requested by all of them. */
static void gather_vectors(ritz_dense *vectors)
{
    void *local = vectors->data;
    if (local && gather_rows(vectors))
        free(local);
}

bool find_pairs(eigs_job *job)
{
    result r = allocate_result(job);
    ritz_eigen_options options = job->request.eigen;
    options.monitor = monitor_progress;
    options.user = &r.residuals;
    interrupt_defer(job->device.ctx);
    double start = synchronize_and_get_time();
    ritz_status status = job->request.svd ? ritz_svds(job->A, &options, r.pairs, r.left, &r.report)
                                          : ritz_eigs(job->A, &options, r.pairs, &r.report);
    bool converged = finish_computation(job, status, start);
    snprintf(r.outcome, sizeof r.outcome, "%s%" PRId64 " of %" PRId64 " converged after %s SpMVs",
             converged ? "" : "NOT CONVERGED: ", r.report.converged, r.pairs.count,
             format_count(r.report.products).text);

    history_check_complete(&r.residuals);
    gather_vectors(&r.pairs.vectors);
    gather_vectors(&r.left);
    if (is_first_rank())
        write_results(job, &r);
    if (!converged)
        print_message("%s: %s", job->request.matrix, job->failure);
    if (!converged && r.report.reason != RITZ_REASON_STOPPED)
        print_message(r.report.reason == RITZ_REASON_STEP_LIMIT
                          ? "Raise --max-iter, or try another --method."
                          : "Raise --tol, or try another --method.");

    void *arrays[] = {r.pairs.values,    r.pairs.vectors.data, r.pairs.residuals,
                      r.pairs.converged, r.left.data,          r.residuals.points};
    for (size_t a = 0; a < sizeof arrays / sizeof *arrays; a++)
        free(arrays[a]);
    return converged;
}
