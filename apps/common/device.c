#include "device.h"

#include "inputs.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>

static ritz_context_options parse_device(const char *choice)
{
    if (!choice || strcasecmp(choice, "auto") == 0)
        return (ritz_context_options){RITZ_DEVICE_AUTO};
    if (strcasecmp(choice, "cpu") == 0)
        return (ritz_context_options){RITZ_DEVICE_CPU};
    if (strcasecmp(choice, "gpu") == 0)
        return (ritz_context_options){RITZ_DEVICE_GPU};
    size_t digits = strncasecmp(choice, "gpu:", 4) == 0 ? strspn(choice + 4, "0123456789") : 0;
    if (digits < 1 || digits > 4 || choice[4 + digits])
        exit_with_error(EXIT_BAD_INPUT, "--device must be auto, cpu, gpu or gpu:N, not \"%s\"",
                        choice);
    return (ritz_context_options){RITZ_DEVICE_GPU, (int)strtol(choice + 4, NULL, 10),
                                  .gpu_is_explicit = true};
}

static void *create_context(void *argument)
{
    device *d = argument;
    d->status = ritz_context_create(&d->ctx, &d->options);
    return NULL;
}

/* MPI is called from the main thread alone, so under a launcher the GPU starts after the files. */
void device_start(device *d, const char *choice)
{
    const launcher *mpi = ranks_get_launcher();
    ritz_context_options cpu = {RITZ_DEVICE_CPU};
    *d = (device){.options = parse_device(choice), .numbered = choice && strchr(choice, ':')};
    ranks_synchronize();
    ritz_status status =
        mpi ? mpi->create_context(&d->host, cpu, false) : ritz_context_create(&d->host, &cpu);
    exit_on_failure(status, d->host, NULL);
    if (!mpi && pthread_create(&d->starter, NULL, create_context, d) != 0)
        exit_with_error(EXIT_NO_RESOURCES, "cannot start a thread");
}

void device_wait(device *d)
{
    const launcher *mpi = ranks_get_launcher();
    ranks_synchronize();
    if (mpi)
        d->status = mpi->create_context(&d->ctx, d->options, d->numbered);
    else
        pthread_join(d->starter, NULL);
    if (d->status)
        exit_with_error(EXIT_NO_RESOURCES, "%s; --device cpu needs no GPU", ritz_error(d->ctx));
    ritz_context_info info = ritz_context_describe(d->ctx);
    d->gpu = info.device == RITZ_DEVICE_GPU;
    snprintf(d->name, sizeof d->name, d->gpu ? "gpu:%d" : "cpu", info.gpu);
}

void device_close(device *d)
{
    ranks_synchronize();
    ritz_context_destroy(d->ctx);
    ritz_context_destroy(d->host);
}

static void *upload_array(device *d, const void *host, size_t bytes, bool filled)
{
    if (!d->gpu || !host)
        return (void *)host;
    void *resident;
    exit_on_failure(ritz_allocate(d->ctx, &resident, bytes), d->ctx, NULL);
    if (filled)
        exit_on_failure(ritz_copy(d->ctx, resident, host, bytes), d->ctx, NULL);
    return resident;
}

ritz_operator *device_create_operator(device *d, ritz_csr csr, const char *path, double *seconds)
{
    int64_t offset_count = csr.rows + 1, nonzero_count = get_row_offset(&csr, csr.rows);
    csr.row_start = upload_array(d, csr.row_start, offset_count * sizeof *csr.row_start, true);
    csr.row_start64 =
        upload_array(d, csr.row_start64, offset_count * sizeof *csr.row_start64, true);
    csr.column = upload_array(d, csr.column, nonzero_count * sizeof *csr.column, true);
    csr.values = upload_array(d, csr.values, nonzero_count * ritz_type_size(csr.type), true);
    exit_on_failure(ritz_wait(d->ctx), d->ctx, NULL);

    double start = synchronize_and_get_time();
    ritz_operator *A;
    exit_on_failure(ritz_rows_create(&A, d->ctx, &csr), d->ctx, path);
    exit_on_failure(ritz_wait(d->ctx), d->ctx, path);
    if (seconds)
        *seconds = get_time_seconds() - start;
    const void *arrays[] = {csr.row_start, csr.row_start64, csr.column, csr.values};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays && d->gpu; k++)
        ritz_free(d->ctx, (void *)arrays[k]);
    return A;
}

static size_t get_size_in_bytes(ritz_dense matrix)
{
    return matrix.rows * matrix.cols * ritz_type_size(matrix.type);
}

ritz_dense device_create_dense(device *d, ritz_dense host, bool filled)
{
    host.data = upload_array(d, host.data, get_size_in_bytes(host), filled);
    return host;
}

void device_download_dense(device *d, ritz_dense host, ritz_dense resident)
{
    if (resident.data != host.data)
        exit_on_failure(ritz_copy(d->ctx, host.data, resident.data, get_size_in_bytes(host)),
                        d->ctx, NULL);
}

ritz_operator_info get_global_info(const ritz_operator *A)
{
    ritz_operator_info info = ritz_operator_describe(A);
    info.rows = ranks_allreduce_sum(info.rows);
    info.cols = ranks_allreduce_sum(info.cols);
    info.entries = ranks_allreduce_sum(info.entries);
    return info;
}

void device_record_peak_memory(device *d)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    d->peak_bytes = ranks_allreduce_max((int64_t)ritz_context_describe(d->ctx).peak_bytes);
    d->peak_host_bytes = ranks_allreduce_max(1024 * (int64_t)usage.ru_maxrss);
}

static const char *get_transport_name(const device *d)
{
    const ritz_transport *transport = ritz_context_transport(d->ctx);
    return !transport ? "none" : transport->sum_on_stream ? "NCCL" : "MPI";
}

void device_write_json(const device *d, json *out)
{
    json_write_integer(out, "ranks", get_rank_count());
    json_write_string(out, "link", get_transport_name(d));
    json_write_integer(out, "threads", omp_get_max_threads());
    json_write_integer(out, "peak_bytes", d->peak_bytes);
    json_write_integer(out, "peak_host_bytes", d->peak_host_bytes);
    const char *fallback_reason = ritz_context_describe(d->ctx).fallback_reason;
    json_write_string(out, "fallback_reason", d->gpu ? NULL : fallback_reason);
    json_write_string(out, "device", d->name);
}

void device_print_report(const device *d, FILE *stream)
{
    ritz_context_info info = ritz_context_describe(d->ctx);
    if (d->gpu)
        print_report_line(stream, "device", "%s, %s", d->name, info.name);
    else if (info.fallback_reason)
        print_report_line(stream, "device", "cpu (%s)", info.fallback_reason);
    else
        print_report_line(stream, "device", "cpu");
    if (ranks_get_launcher())
        print_report_line(stream, "ranks", "%d, transport %s; peak memory per rank %.4g MB",
                          get_rank_count(), get_transport_name(d), 1e-6 * (double)d->peak_bytes);
}
