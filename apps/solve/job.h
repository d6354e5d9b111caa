/* One run of cg_solve: its options, inputs and results. */
#ifndef JOB_H
#define JOB_H

#include "apps/common/device.h"
#include "apps/common/history.h"
#include "apps/common/options.h"

typedef struct {
    const char *matrix, *rhs, *guess, *coordinates, *precond_matrix, *output; /* paths, or null */
    const char *verbose;                                                      /* a switch */
    shared_options shared;
    ritz_solver_options solver;
} solve_request;

/* This rank's rows, in host memory, with one scalar type throughout. */
typedef struct {
    ritz_row_range local;
    ritz_csr A, precond_matrix;
    ritz_dense b, x, coordinates;
    const char *b_origin;

    ritz_file *files[5]; /* with the arrays, these own the above */
    void *arrays[7];
} linear_system;

typedef struct {
    solve_request request;
    device device;
    linear_system system;

    ritz_operator_info matrix;
    ritz_report report;
    double backward_error; /* NaN if it was not computed */
    char failure[1024];    /* the library's message if it did not converge */
    history residuals;
    timings seconds;
} solve_job;

/* Reads the files. x is then the guess, or zero. */
void system_read(linear_system *system, ritz_context *host, const solve_request *request);

/* Gathers x on the first rank. */
void system_gather(linear_system *system);
void system_free(linear_system *system);

/* Saves x, the history and the plot, and prints the report and the JSON. */
void write_results(const solve_job *job);

#endif
