#include "apps/common/inputs.h"
#include "apps/common/output.h"
#include "apps/common/plot.h"
#include "job.h"

#include <math.h>
#include <string.h>

enum { PREVIEW_ROWS = 8, PREVIEW_COLUMNS = 4 };

static bool has_converged(const solve_job *job)
{
    return job->report.reason == RITZ_REASON_CONVERGED;
}

static void print_preview(ritz_dense x)
{
    const double *values = x.data;
    bool real = x.type == RITZ_DOUBLE;
    int64_t columns = real ? PREVIEW_COLUMNS : PREVIEW_COLUMNS / 2;
    for (int64_t i = 0; i < x.rows; i++) {
        if (i == PREVIEW_ROWS - 2 && x.rows > PREVIEW_ROWS) {
            puts("...");
            i = x.rows - 2;
        }
        char label[32];
        snprintf(label, sizeof label, "x[%" PRId64 "]", i + 1);
        printf("%-10s", label);
        for (int64_t j = 0, k = i; j < x.cols && j < columns; j++, k += x.rows)
            if (real)
                printf(" % -15.8g", values[k]);
            else
                printf(" % .7e%+.7ei", values[2 * k], values[2 * k + 1]);
        puts(x.cols > columns ? " ..." : "");
    }
    fflush(stdout);
}

static void print_levels(const ritz_report *report)
{
    if (!report->level_count)
        return;
    print_report_line(stderr, "amg", "%d level%s, operator complexity %.3f", report->level_count,
                      report->level_count == 1 ? "" : "s", report->operator_complexity);
    print_report_line(stderr, "", "%5s %15s %15s", "level", "rows", "nonzeros");
    for (int level = 0; level < report->level_count; level++)
        print_report_line(stderr, "", "%5d %15s %15s", level,
                          format_count(report->level_rows[level]).text,
                          format_count(report->level_nonzeros[level]).text);
}

static void print_details(const solve_job *job)
{
    for (int phase = 0; phase < RITZ_PHASE_COUNT; phase++)
        print_report_line(stderr, phase ? "" : "phases", "%-13s %s", ritz_phase_name(phase),
                          format_duration(job->report.phase_seconds[phase]).text);
    print_levels(&job->report);
    if (isnan(job->backward_error))
        print_report_line(stderr, "accuracy", "backward error not available");
    else
        print_report_line(stderr, "accuracy", "backward error %.2g", job->backward_error);
}

static void print_report(const solve_job *job, const char *outcome, double write_seconds)
{
    const solve_request *request = &job->request;
    const ritz_report *report = &job->report;
    int64_t columns = job->system.b.cols;
    print_report_line(
        stderr, "matrix", "%s: %s rows, %s nonzeros, %s, stored as %s", request->matrix,
        format_count(job->matrix.rows).text, format_count(job->matrix.entries).text,
        job->matrix.type == RITZ_DOUBLE ? "real" : "complex", ritz_format_name(job->matrix.format));
    if (columns == 1)
        print_report_line(stderr, "b", "%s", job->system.b_origin);
    else
        print_report_line(stderr, "b", "%s: %s columns", job->system.b_origin,
                          format_count(columns).text);
    if (request->precond_matrix)
        print_report_line(stderr, "precond", "built from %s", request->precond_matrix);
    input_print_scalar_types(stderr);
    device_print_report(&job->device, stderr);
    print_report_line(stderr, "method", "%s, preconditioner %s%s%s",
                      ritz_method_name(report->method), ritz_precond_name(report->precond),
                      *report->why ? ": " : "", report->why);
    print_report_line(stderr, "result", "%s", outcome);
    print_timings(job->seconds);
    if (request->verbose)
        print_details(job);
    if (!request->output)
        print_report_line(stderr, "x", "not saved: -o FILE saves it");
    else
        print_report_line(stderr, "x", "%s, written in %s",
                          strcmp(request->output, "-") == 0 ? "standard output" : request->output,
                          format_duration(write_seconds).text);
}

static void print_advice(const solve_job *job)
{
    static const char *const advice[] = {
        [RITZ_REASON_STEP_LIMIT] = "Raise --max-iter or try another --precond.",
        [RITZ_REASON_STAGNATED] = "Use a --tol above that residual, or rescale the problem.",
        [RITZ_REASON_INDEFINITE] = "Use --method minres, or omit --method.",
        [RITZ_REASON_INCONSISTENT] =
            "Check the boundary conditions, and that b is in the range of A.",
        [RITZ_REASON_BREAKDOWN] = "Try --precond jacobi or none, or --method minres.",
        [RITZ_REASON_STOPPED] = NULL,
    };
    ritz_reason reason = job->report.reason;
    const char *output = job->request.output;
    print_message("%s: %s", job->request.matrix, job->failure);
    if (reason < sizeof advice / sizeof *advice && advice[reason])
        print_message("%s", advice[reason]);
    if (output && (reason == RITZ_REASON_STEP_LIMIT || reason == RITZ_REASON_STOPPED))
        print_message(
            "The best x so far was written. To resume from it, use --x0 %s and a new output file.",
            strcmp(output, "-") == 0 ? "FILE" : output);
}

static void write_json_details(const solve_job *job, json *out)
{
    const ritz_report *report = &job->report;
    json_open(out, "phase_seconds");
    for (int phase = 0; phase < RITZ_PHASE_COUNT; phase++)
        json_write_number(out, ritz_phase_name(phase), report->phase_seconds[phase]);
    json_close(out);
    json_write_integers(out, "level_rows", report->level_rows, report->level_count);
    json_write_integers(out, "level_nonzeros", report->level_nonzeros, report->level_count);
    json_write_number(out, "operator_complexity",
                      report->level_count ? report->operator_complexity : NAN);
    json_write_number(out, "backward_error", job->backward_error);
}

static void print_json(const solve_job *job)
{
    const ritz_report *report = &job->report;
    json out = {0};
    json_open(&out, NULL);
    json_write_bool(&out, "converged", has_converged(job));
    json_write_string(&out, "reason", ritz_reason_name(report->reason));
    json_write_integer(&out, "iterations", report->iterations);
    json_write_number(&out, "residual", report->residual);
    json_write_string(&out, "method", ritz_method_name(report->method));
    json_write_string(&out, "preconditioner", ritz_precond_name(report->precond));
    device_write_json(&job->device, &out);
    json_write_string(&out, "matrix", job->request.matrix);
    json_write_string(&out, "rhs", job->system.b_origin);
    json_write_string(&out, "precond_matrix", job->request.precond_matrix);
    input_write_json_scalar_types(&out);
    json_write_string(&out, "format", ritz_format_name(job->matrix.format));
    json_write_timings(&out, job->seconds);
    write_json_details(job, &out);
    json_close(&out);
}

static void save_plot(const solve_job *job, const char *outcome)
{
    char subtitle[256];
    snprintf(subtitle, sizeof subtitle, "%s with %s: %s", ritz_method_name(job->report.method),
             job->report.precond == RITZ_PRECOND_NONE ? "no preconditioner"
                                                      : ritz_precond_name(job->report.precond),
             outcome);
    plot_save(&job->residuals, job->request.shared.plot,
              (plot_style){job->request.matrix, subtitle, "iteration", "|b - Ax| / |b|", "column",
                           .logarithmic = true, .tolerance = job->request.solver.tolerance});
}

void write_results(const solve_job *job)
{
    const solve_request *request = &job->request;
    const ritz_report *report = &job->report;
    char status[64] = "converged", outcome[160];
    if (!has_converged(job))
        snprintf(status, sizeof status, "NOT CONVERGED (%s)", ritz_reason_name(report->reason));
    snprintf(outcome, sizeof outcome, "%s after %s iteration%s, residual %.2g", status,
             format_count(report->iterations).text, report->iterations == 1 ? "" : "s",
             report->residual);

    double start = get_time_seconds();
    output_write_dense(job->device.host, request->output, job->system.x, outcome);
    double write_seconds = get_time_seconds() - start;
    history_save(&job->residuals, request->shared.history, "column,iteration,residual");
    save_plot(job, outcome);
    progress_clear();
    if (request->shared.json)
        print_json(job);
    else if (!request->output)
        print_preview(job->system.x);
    if (!request->shared.quiet)
        print_report(job, outcome, write_seconds);
    if (!has_converged(job))
        print_advice(job);
}
