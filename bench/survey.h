/* survey: times every feature through the public API, against its bandwidth lower bound (floor). */
#ifndef SURVEY_H
#define SURVEY_H

#include "apps/common/app.h"
#include "apps/problems.h"

enum { COLUMNS = 11, MAX_HELD = 64 };

/* One input at one size, in one type and one kind of memory. */
typedef struct {
    ritz_context *ctx;
    ritz_type type;
    bool upload, staged; /* on a GPU: the caller's arrays are in device memory; in host memory */

    standard_problem standard;
    ritz_csr real, csr; /* doubles on the host; and as the caller would pass it */
    ritz_operator *A;
    ritz_dense X, Y; /* COLUMNS columns each; X is random */

    struct {
        void *pointer;
        bool on_device;
    } held[MAX_HELD];
    int holding;
} workload;

typedef struct feature feature;

/* One feature on one workload: one line of the table. */
typedef struct {
    workload *w;
    const feature *f;
    int runs;
    double first, best, total, started; /* seconds */
    int route;                          /* the method that Ritz chose, or -1 after a timeout */

    /* The floor: bytes moved in the device's memory, to or from the caller's arrays, and by the
     * host alone. The second kind counts only if it must cross to a GPU. */
    double bytes, passed, host_bytes;
    char note[64], error[256];
} trial;

struct feature {
    const char *name;
    void (*run)(trial *t);
    bool every_input; /* or only the first, as the pattern hardly matters */
    int kind, count;  /* for `run` to read */
};

/* Each list ends with a null name. */
extern const feature operator_features[], solver_features[], spectrum_features[], file_features[];

/* survey_inputs.c. Memory is held until release() goes back to an earlier count of `holding`. */
const char *input_name(int input);
void workload_open(trial *t, int input, int64_t rows);
void workload_close(workload *w);
void release(workload *w, int holding);
void *host_array(workload *w, int64_t count, size_t size);
void *placed(trial *t, const void *host, size_t bytes);
void *random_values(trial *t, int64_t count); /* placed */
ritz_csr cloud(workload *w, int64_t rows);
ritz_csr upper_triangle(workload *w, ritz_csr real);
ritz_csr typed(workload *w, ritz_csr real, double diagonal_factor);
ritz_csr placed_csr(trial *t, ritz_csr host);
ritz_operator *operator_with(trial *t, double diagonal_factor, ritz_plan plan);
ritz_operator *wide_operator(trial *t);

/* survey_table.c */
void measure_bandwidths(ritz_context *ctx, bool gpu);
bool ok(trial *t, ritz_status status); /* keeps the first failure; ignores an iteration limit */
bool repeat(trial *t);                 /* while (repeat(t)) work; times the work */
void note(trial *t, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A feature on one input, type and kind of memory, through the sizes. */
typedef struct {
    const feature *f;
    char name[80];
    int sizes;
    struct point {
        int64_t rows;
        double seconds, floor, cost; /* cost includes preparing and repeating */
        int route;
    } first, previous, last;
    double growth; /* the greatest rise of seconds / floor between sizes on the same route */
    int64_t growth_rows;
    bool failed;
} series;

void record(series *s, const trial *t, double seconds);
void summarise(const series *all, int count);

static inline int64_t entries_of(ritz_csr host)
{
    return host.row_start[host.rows];
}

static inline double csr_bytes(const workload *w, ritz_csr host)
{
    return (double)entries_of(host) * (4 + ritz_type_size(w->type)) + 4.0 * host.rows;
}

static inline double vector_bytes(const workload *w)
{
    return (double)w->real.rows * ritz_type_size(w->type);
}

/* The bytes that an SpMV must read of a matrix with the workload's pattern. */
static inline double matrix_bytes(const workload *w, const ritz_operator *A)
{
    double own = A ? ritz_operator_describe(A).bytes : 0, plain = csr_bytes(w, w->real);
    return own < plain ? own : plain;
}

/* The start of X's or Y's memory, in another shape. */
static inline ritz_dense shaped(ritz_dense all, int64_t rows, int64_t cols)
{
    return ritz_view(all.type, all.data, rows, cols, RITZ_COLUMN_MAJOR, 0);
}

#endif
