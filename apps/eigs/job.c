#include "job.h"

#include "apps/common/inputs.h"

bool finish_computation(eigs_job *job, ritz_status status, double start)
{
    ritz_context *ctx = job->device.ctx;
    const char *path = job->request.matrix;
    if (status == RITZ_BAD_INPUT && !job->request.svd)
        input_reject_single_triangle(&job->csr, job->local, path);
    if (status != RITZ_NOT_CONVERGED)
        exit_on_failure(status, ctx, path);
    snprintf(job->failure, sizeof job->failure, "%s", ritz_error(ctx));
    exit_on_failure(ritz_wait(ctx), ctx, path);
    job->seconds.solve = get_time_seconds() - start;
    device_record_peak_memory(&job->device);
    progress_clear();
    return status == RITZ_OK;
}

void print_report(const eigs_job *job, const char *method, const char *why, const char *outcome)
{
    const eigs_request *request = &job->request;
    ritz_operator_info A = job->global;
    if (request->shared.quiet)
        return;
    print_report_line(stderr, "matrix", "%s: %s x %s, %s nonzeros, %s, stored as %s",
                      request->matrix, format_count(A.rows).text, format_count(A.cols).text,
                      format_count(A.entries).text, A.type == RITZ_DOUBLE ? "real" : "complex",
                      ritz_format_name(A.format));
    if (request->mass)
        print_report_line(stderr, "mass", "%s", request->mass);
    input_print_scalar_types(stderr);
    device_print_report(&job->device, stderr);
    print_report_line(stderr, "method", "%s: %s", method, why);
    print_report_line(stderr, "result", "%s", outcome);
    print_timings(job->seconds);
}

void close_json(const eigs_job *job, json *out, const char *method)
{
    json_write_string(out, "method", method);
    device_write_json(&job->device, out);
    json_write_string(out, "matrix", job->request.matrix);
    input_write_json_scalar_types(out);
    json_write_timings(out, job->seconds);
    json_close(out);
}
