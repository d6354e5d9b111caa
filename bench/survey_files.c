/* The survey of files, in $TMPDIR. The floor moves the file and the arrays once in host memory. */
#include "survey.h"

#include <stdlib.h>
#include <unistd.h>

enum { SPARSE, TRIANGLE, DENSE };
enum { DENSE_COLUMNS = 3 };

static char path[4096];

static void remove_file(void)
{
    unlink(path);
}

static void name_file(void)
{
    const char *directory = getenv("TMPDIR");
    snprintf(path, sizeof path, "%s/ritz-survey-XXXXXX", directory ? directory : "/tmp");
    int descriptor = mkstemp(path);
    if (descriptor < 0)
        exit_with_error(EXIT_BAD_INPUT, "cannot create %s", path);
    close(descriptor);
    at_quick_exit(remove_file);
}

static void write_file(trial *t, const ritz_csr *csr)
{
    workload *w = t->w;
    ritz_write_options options = {t->f->count};
    FILE *stream = fopen(path, "wb");
    if (!stream)
        exit_with_error(EXIT_BAD_INPUT, "cannot write %s", path);
    ok(t, t->f->kind == DENSE
              ? ritz_dense_write(w->ctx, stream, shaped(w->X, w->X.rows, DENSE_COLUMNS), &options)
              : ritz_csr_write(w->ctx, stream, csr, &options));
    t->host_bytes = ftell(stream);
    fclose(stream);
}

static void read_file(trial *t)
{
    ritz_read_options options = {RITZ_FORM_AS_STORED, t->w->type};
    ritz_file *file = NULL;
    ok(t, ritz_file_read(&file, t->w->ctx, path, &options));
    ritz_file_destroy(file);
}

static void time_file(trial *t, bool reading)
{
    workload *w = t->w;
    int kind = t->f->kind;
    if (!*path)
        name_file();
    ritz_csr real = kind == TRIANGLE ? upper_triangle(w, w->real) : w->real;
    ritz_csr csr = kind == TRIANGLE ? placed_csr(t, typed(w, real, 1)) : w->csr;
    if (reading)
        write_file(t, &csr);
    while (repeat(t))
        reading ? read_file(t) : write_file(t, &csr);
    note(t, "%.3g MB, %.3g GB/s", 1e-6 * t->host_bytes, 1e-9 * t->host_bytes / t->best);
    double arrays = kind == DENSE ? DENSE_COLUMNS * vector_bytes(w) : csr_bytes(w, real);
    t->host_bytes += arrays;
    if (truncate(path, 0) != 0)
        exit_with_error(EXIT_BAD_INPUT, "cannot empty %s", path);
}

static void time_write(trial *t)
{
    time_file(t, false);
}

static void time_read(trial *t)
{
    time_file(t, true);
}

const feature file_features[] = {
    {"write-market", time_write, false, SPARSE, RITZ_FILE_MATRIX_MARKET},
    {"read-market", time_read, false, SPARSE, RITZ_FILE_MATRIX_MARKET},
    {"write-market-triangle", time_write, false, TRIANGLE, RITZ_FILE_MATRIX_MARKET},
    {"read-market-triangle", time_read, false, TRIANGLE, RITZ_FILE_MATRIX_MARKET},
    {"write-market-dense", time_write, false, DENSE, RITZ_FILE_MATRIX_MARKET},
    {"read-market-dense", time_read, false, DENSE, RITZ_FILE_MATRIX_MARKET},
    {"write-petsc", time_write, false, SPARSE, RITZ_FILE_PETSC},
    {"read-petsc", time_read, false, SPARSE, RITZ_FILE_PETSC},
    {"write-petsc-dense", time_write, false, DENSE, RITZ_FILE_PETSC},
    {"read-petsc-dense", time_read, false, DENSE, RITZ_FILE_PETSC},
    {NULL},
};
