/* One run of lanczos_eigs: its options and inputs. */
#ifndef EIGS_JOB_H
#define EIGS_JOB_H

#include "apps/common/device.h"
#include "apps/common/json.h"
#include "apps/common/options.h"

typedef struct {
    const char *matrix, *mass, *coordinates, *output, *left; /* paths, or null */
    const char *svd, *logdet, *density;                      /* switches */
    int64_t k;                                               /* 0 if not given */
    shared_options shared;
    ritz_eigen_options eigen;
    ritz_function_options estimate;
} eigs_request;

typedef struct {
    eigs_request request;
    device device;
    ritz_csr csr; /* this rank's rows, in host memory */
    ritz_row_range local;
    ritz_operator *A;
    ritz_operator_info global;
    char failure[1024]; /* the library's message if it did not converge */
    timings seconds;
} eigs_job;

/* Each computes and writes its results, and returns whether it converged. */
bool find_pairs(eigs_job *job);
bool estimate_logdet(eigs_job *job);
bool estimate_density(eigs_job *job);

/* Times the call that began at `start`. Exits on any failure but RITZ_NOT_CONVERGED. */
bool finish_computation(eigs_job *job, ritz_status status, double start);

/* The report on standard error; and the members that end every JSON object. */
void print_report(const eigs_job *job, const char *method, const char *why, const char *outcome);
void close_json(const eigs_job *job, json *out, const char *method);

#endif
