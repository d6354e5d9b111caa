/* mtx_tool: inspects, converts, generates and multiplies matrices in files. */
#include "apps/common/inputs.h"
#include "apps/common/options.h"
#include "apps/common/output.h"
#include "apps/problems.h"
#include "commands.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* The comment on a file that is written beside OUT. Only such a file is ever replaced unasked. */
#define COMPANION_MARK "Written by mtx_tool beside its matrix."

static ritz_write_options get_write_options(const char *path, const char *comment)
{
    bool petsc = has_extension(path, ".petsc") || has_extension(path, ".bin");
    return (ritz_write_options){petsc ? RITZ_FILE_PETSC : RITZ_FILE_MATRIX_MARKET, comment};
}

/* Saves a file's matrix, and in PETSc's format its right-hand side too. */
static void save_file(ritz_context *host, const char *path, const ritz_file *file,
                      const char *comment)
{
    ritz_write_options options = get_write_options(path, comment);
    FILE *stream = output_open(path);
    if (file->form == RITZ_FORM_CSR)
        exit_on_failure(ritz_csr_write(host, stream, &file->csr, &options), host, path);
    else
        exit_on_failure(ritz_dense_write(host, stream, file->dense, &options), host, path);
    if (file->rhs.cols && options.format == RITZ_FILE_PETSC)
        exit_on_failure(ritz_dense_write(host, stream, file->rhs, &options), host, path);
    output_close();
}

static bool is_companion(const char *path)
{
    char head[160] = "";
    FILE *stream = fopen(path, "r");
    if (!stream)
        return false;
    size_t length = fread(head, 1, sizeof head - 1, stream);
    fclose(stream);
    return length > 0 && strstr(head, COMPANION_MARK);
}

/* Saves what OUT's format cannot hold, as OUT's stem plus a suffix. */
static void save_companion(ritz_context *host, const char *out, const char *suffix,
                           const char *what, ritz_dense matrix)
{
    struct stat about;
    if (strcmp(out, "-") == 0 || strncmp(out, "/dev/std", 8) == 0 ||
        (stat(out, &about) == 0 && !S_ISREG(about.st_mode))) {
        print_message("Omitted %s: OUT is not a regular file.", what);
        return;
    }
    char path[PATH_MAX + 16];
    const char *dot = strrchr(out, '.');
    int stem = (int)(dot && !strchr(dot, '/') ? (size_t)(dot - out) : strlen(out));
    snprintf(path, sizeof path, "%.*s%s", stem, out, suffix);
    if (stat(path, &about) == 0 && !(S_ISREG(about.st_mode) && is_companion(path)))
        exit_with_error(EXIT_BAD_INPUT,
                        "%s: cannot save %s: the file exists; move it, or choose another name",
                        path, what);
    output_register(path);
    output_write_dense(host, path, matrix, COMPANION_MARK);
    print_message("Saved %s as %s.", what, path);
}

static void run_info(device *d, char **arguments)
{
    ritz_file *file = input_read(d->host, arguments[0], (ritz_read_options){0});
    print_info(d, file, arguments[0]);
    ritz_file_destroy(file);
}

static void run_spy(device *d, char **arguments)
{
    ritz_file *file = input_read(d->host, arguments[0], (ritz_read_options){.skip_rhs = true});
    save_spy(&file->csr, arguments[0], arguments[1]);
    ritz_file_destroy(file);
}

static void run_convert(device *d, char **arguments)
{
    const char *out = arguments[1];
    ritz_read_options options = {RITZ_FORM_AS_STORED, .keep_triangle = true};
    ritz_file *file = input_read(d->host, arguments[0], options);
    if (file->rhs.cols && get_write_options(out, NULL).format != RITZ_FILE_PETSC)
        save_companion(d->host, out, "_b.mtx", "the right-hand side", file->rhs);
    save_file(d->host, out, file, NULL);
    ritz_file_destroy(file);
}

static void keep_lower_triangle(ritz_csr *A)
{
    int32_t *start = (int32_t *)A->row_start, *column = (int32_t *)A->column, kept = 0;
    double *values = (double *)A->values;
    for (int32_t i = 0, k = 0; i < A->rows; start[++i] = kept)
        for (; k < start[i + 1]; k++)
            if (column[k] <= i) {
                column[kept] = column[k];
                values[kept++] = values[k];
            }
    A->stored = RITZ_LOWER;
}

static void run_make(device *d, char **arguments)
{
    const char *name =
        standard_problem_name(parse_choice("NAME", arguments[0], standard_problem_name));
    int64_t size = parse_count("SIZE", arguments[1]);
    standard_problem problem;
    ritz_status status = standard_problem_create(&problem, name, size);
    if (status == RITZ_OUT_OF_MEMORY)
        exit_with_error(EXIT_NO_RESOURCES, "out of host memory: choose a smaller SIZE");
    if (status)
        exit_with_error(EXIT_BAD_INPUT, "SIZE is too large: the limit is 2^31 - 1 nonzeros");
    if (problem.coordinates.cols)
        save_companion(d->host, arguments[2], "_xyz.mtx", "the coordinates", problem.coordinates);
    char comment[80];
    snprintf(comment, sizeof comment, "mtx_tool make %s %" PRId64, name, size);
    keep_lower_triangle(&problem.csr);
    save_file(d->host, arguments[2], &(ritz_file){.csr = problem.csr}, comment);
    standard_problem_destroy(&problem);
}

static void run_multiply(device *d, char **arguments)
{
    ritz_read_options options = {.keep_triangle = true, .skip_rhs = true};
    ritz_file *matrix = input_read(d->host, arguments[0], options);
    ritz_file *vectors = input_read_vectors(d->host, arguments[1], matrix->csr.cols);
    ritz_csr csr = matrix->csr;
    ritz_dense X = vectors->dense;
    void *complex_values = NULL;
    if (csr.type != X.type)
        complex_values = csr.type == RITZ_DOUBLE ? make_csr_complex(&csr) : make_dense_complex(&X);
    void *product = allocate_zeroed(csr.rows * X.cols, ritz_type_size(X.type));
    ritz_dense Y = ritz_view(X.type, product, csr.rows, X.cols, RITZ_COLUMN_MAJOR, 0);

    device_wait(d);
    csr.plan = (ritz_plan){.products = 1, .columns = X.cols};
    ritz_operator *A = device_create_operator(d, csr, arguments[0], NULL);
    exit_on_failure(ritz_multiply(A, RITZ_PLAIN, ritz_real(1), X, ritz_real(0), Y), d->ctx,
                    arguments[1]);
    for (size_t k = 0; k < Y.rows * Y.cols * ritz_type_size(Y.type) / sizeof(double); k++)
        if (!isfinite(((double *)product)[k]))
            exit_with_error(EXIT_BAD_INPUT, "%s: the product overflows double precision",
                            arguments[1]);
    save_file(d->host, arguments[2], &(ritz_file){RITZ_FORM_DENSE, .dense = Y}, NULL);
    ritz_operator_destroy(A);
    free(product);
    free(complex_values);
    ritz_file_destroy(vectors);
    ritz_file_destroy(matrix);
}

static const struct {
    const char *name, *usage, *help;
    void (*run)(device *d, char **arguments);
    int arguments, inputs; /* the inputs come first; of several arguments, the last is the output */
    bool uses_device;
} commands[] = {
    {"info", "FILE", "size, symmetry, structure, and the storage format", run_info, 1, 1, true},
    {"spy", "FILE OUT.svg", "a plot of the sparsity pattern", run_spy, 2, 1},
    {"convert", "IN OUT", "rewrite a file, sorted and with duplicates summed", run_convert, 2, 1},
    {"make", "NAME SIZE OUT", "a standard problem, from the list below", run_make, 3, 0},
    {"multiply", "A X OUT", "the product of a matrix and dense vectors", run_multiply, 3, 2, true},
};

enum { COMMANDS = sizeof commands / sizeof *commands };

static const char *get_command_name(int c)
{
    return c < COMMANDS ? commands[c].name : NULL;
}

static void print_more_help(void)
{
    puts("\nCommands:");
    for (int c = 0; c < COMMANDS; c++)
        printf("  %-8s %-14s %s\n", commands[c].name, commands[c].usage, commands[c].help);
    puts("\nProblems:");
    for (int kind = 0; standard_problem_name(kind); kind++)
        printf("  %-11s %s\n", standard_problem_name(kind), standard_problem_summary(kind));
    puts("\nOUT is in PETSc's binary format if it ends in .petsc or .bin, else Matrix Market.\n"
         "Inputs may be compressed, and \"-\" is standard input or output.");
}

int main(int argc, char **argv)
{
    const char *device_name = NULL;
    const option_entry options[] = {DEVICE_OPTION(&device_name), {NULL}};
    command_line line = {"mtx_tool", "COMMAND ARGUMENTS...",
                         "Inspects, converts, generates and multiplies matrices in files.", options,
                         print_more_help};
    int count;
    char **words = parse_options(&line, argc, argv, &count);
    if (!count)
        exit_with_usage(&line, "missing command: info, spy, convert, make or multiply");
    int c = parse_choice("the command", words[0], get_command_name);
    if (count != 1 + commands[c].arguments)
        exit_with_error(EXIT_BAD_INPUT, "Usage: mtx_tool %s %s", commands[c].name,
                        commands[c].usage);
    for (int input = 1; input <= commands[c].inputs; input++)
        output_register_input(words[input]);
    output_register(count > 2 ? words[count - 1] : "-");

    device d;
    device_start(&d, commands[c].uses_device ? device_name : "cpu");
    if (!commands[c].uses_device)
        device_wait(&d);
    commands[c].run(&d, words + 1);
    device_close(&d);
    exit_all_ranks(EXIT_SUCCESS);
}
