/* The log-determinant and the density of eigenvalues. */
#include "apps/common/output.h"
#include "apps/common/plot.h"
#include "job.h"

#include <stdlib.h>
#include <string.h>

enum { POINTS = 201 };

static const char method[] = "quadrature", why[] = "stochastic Lanczos quadrature";

bool estimate_logdet(eigs_job *job)
{
    ritz_estimate trace;
    char outcome[160];
    double start = synchronize_and_get_time();
    ritz_status status = ritz_function_trace(job->A, (ritz_function){RITZ_FUNCTION_LOG},
                                             &job->request.estimate, &trace);
    bool converged = finish_computation(job, status, start);
    if (!is_first_rank())
        return converged;
    if (job->request.shared.json) {
        json out = {0};
        json_open(&out, NULL);
        json_write_bool(&out, "converged", converged);
        json_write_number(&out, "logdet", trace.value.re);
        json_write_number(&out, "error", trace.error);
        json_write_integer(&out, "products", trace.products);
        close_json(job, &out, method);
    } else {
        fprintf(output_open("-"), "# %-22s  standard error\n% -24.17g  %.2g%s\n", "log det",
                trace.value.re, trace.error, converged ? "" : "  # NOT CONVERGED");
        output_close();
    }
    snprintf(outcome, sizeof outcome, "%s after %s SpMVs",
             converged ? "estimated" : "NOT CONVERGED", format_count(trace.products).text);
    print_report(job, method, why, outcome);
    if (!converged)
        print_message("%s: %s.%s", job->request.matrix, job->failure,
                      strstr(job->failure, "max_iterations") ? " Raise --max-iter." : "");
    return converged;
}

static void save_plot(const eigs_job *job, const ritz_density *density, const char *outcome)
{
    history curve = {0};
    char axis[96];
    snprintf(axis, sizeof axis, "%d equal intervals from %.6g to %.6g", POINTS - 1, density->from,
             density->to);
    for (int i = 0; i < POINTS; i++)
        history_add(&curve, 0, i, density->values[i]);
    plot_save(&curve, job->request.shared.plot,
              (plot_style){job->request.matrix, outcome, axis, "eigenvalues per unit interval"});
    free(curve.points);
}

bool estimate_density(eigs_job *job)
{
    double at[POINTS], values[POINTS], errors[POINTS];
    ritz_density density = {POINTS, .values = values, .errors = errors};
    char outcome[160];
    double start = synchronize_and_get_time();
    finish_computation(job, ritz_spectral_density(job->A, &job->request.estimate, &density), start);
    if (!is_first_rank())
        return true;
    for (int i = 0; i < POINTS; i++)
        at[i] = density.from + (density.to - density.from) / (POINTS - 1) * i;
    snprintf(outcome, sizeof outcome, "spectral density, smoothing width %.3g", density.blur);

    save_plot(job, &density, outcome);
    if (job->request.shared.json) {
        json out = {0};
        json_open(&out, NULL);
        json_write_bool(&out, "converged", true);
        json_write_numbers(&out, "points", at, POINTS);
        json_write_numbers(&out, "density", values, POINTS);
        json_write_numbers(&out, "errors", errors, POINTS);
        json_write_number(&out, "blur", density.blur);
        close_json(job, &out, method);
    } else {
        FILE *table = output_open("-");
        fprintf(table, "# %-16s  %-12s  standard error\n", "eigenvalue", "density");
        for (int i = 0; i < POINTS; i++)
            fprintf(table, "% -18.10g  %-12.6g  %.2g\n", at[i], values[i], errors[i]);
        output_close();
    }
    print_report(job, method, why, outcome);
    return true;
}
