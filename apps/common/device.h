/* The device that --device names. A GPU takes a while to start, so it starts while files are read.
 */
#ifndef DEVICE_H
#define DEVICE_H

#include "json.h"

#include <pthread.h>

typedef struct {
    ritz_context *host; /* for files; ready at once */
    ritz_context *ctx;  /* for the work; ready after device_wait() */
    bool gpu;           /* likewise */
    char name[16];      /* likewise: "cpu" or "gpu:N" */

    int64_t peak_bytes, peak_host_bytes; /* over all ranks; see device_record_peak_memory() */

    ritz_context_options options;
    bool numbered; /* the choice was gpu:N */
    pthread_t starter;
    ritz_status status;
} device;

/* `choice` is the text of --device, or null. The struct must not be moved. */
void device_start(device *d, const char *choice);
void device_wait(device *d);
void device_close(device *d);

/* An operator from this rank's rows on the host, with the seconds that it took once they were on
 * the device. */
ritz_operator *device_create_operator(device *d, ritz_csr csr, const char *path, double *seconds);

/* A device buffer for a contiguous host matrix, copied if `filled`. On the CPU, `host` itself. */
ritz_dense device_create_dense(device *d, ritz_dense host, bool filled);

/* Copies such a matrix back. */
void device_download_dense(device *d, ritz_dense host, ritz_dense resident);

/* Collective: an operator's sizes over all ranks. */
ritz_operator_info get_global_info(const ritz_operator *A);

/* Collective. */
void device_record_peak_memory(device *d);

/* The report's lines, and the JSON members, on the device and the ranks. */
void device_print_report(const device *d, FILE *stream);
void device_write_json(const device *d, json *out);

#endif
