#include "inputs.h"

#include <string.h>

enum { MAX_INPUT_COUNT = 8 };

/* The files read so far, for the report. */
static struct {
    const char *path, *scalar_type;
} inputs[MAX_INPUT_COUNT];
static int input_count;

static void record_input(const char *path, const ritz_file *file)
{
    for (int k = 0; k < input_count; k++)
        if (strcmp(inputs[k].path, path) == 0)
            return;
    if (input_count < MAX_INPUT_COUNT) {
        inputs[input_count].path = path;
        inputs[input_count++].scalar_type = file->scalar_type;
    }
}

void input_print_scalar_types(FILE *stream)
{
    for (int k = 0; k < input_count; k++)
        print_report_line(stream, k ? "" : "read as", "%s: %s", inputs[k].path,
                          inputs[k].scalar_type);
}

void input_write_json_scalar_types(json *out)
{
    json_open(out, "scalar_types");
    for (int k = 0; k < input_count; k++)
        json_write_string(out, inputs[k].path, inputs[k].scalar_type);
    json_close(out);
}

static void show_reading(double fraction, void *user)
{
    (void)user;
    progress_show("reading  %3.0f%%", 100 * fraction);
}

static ritz_file *read_rows(ritz_context *host, const char *path, ritz_read_options options,
                            ritz_row_range *local)
{
    ritz_file *file;
    options.base = 1;
    options.monitor = show_reading;
    ranks_synchronize();
    exit_on_failure(ritz_file_read_rows(&file, host, path, &options, local), host, NULL);
    record_input(path, file);
    return file;
}

ritz_file *input_read(ritz_context *host, const char *path, ritz_read_options options)
{
    return read_rows(host, path, options, NULL);
}

ritz_file *input_read_square(ritz_context *host, const char *path, bool with_rhs,
                             ritz_row_range *local)
{
    ritz_read_options options = {.keep_triangle = true, .skip_rhs = !with_rhs, .square = true};
    ritz_file *file = read_rows(host, path, options, local);
    if (!local->all)
        exit_with_error(EXIT_BAD_INPUT, "%s: the matrix is empty: it has no rows", path);
    return file;
}

ritz_file *input_read_second_matrix(ritz_context *host, const char *path, const char *role,
                                    const char *first_path, int64_t rows)
{
    ritz_row_range local;
    ritz_file *file = input_read_square(host, path, false, &local);
    if (local.all != rows)
        exit_with_error(EXIT_BAD_INPUT,
                        "%s: the %s matrix has %" PRId64 " rows, but %s has %" PRId64, path, role,
                        local.all, first_path, rows);
    return file;
}

ritz_file *input_read_vectors(ritz_context *host, const char *path, int64_t rows)
{
    ritz_read_options options = {RITZ_FORM_DENSE, .skip_rhs = true, .rows = rows};
    ritz_row_range local;
    ritz_file *file = path ? read_rows(host, path, options, &local) : NULL;
    if (file && (!file->dense.cols || !local.all))
        exit_with_error(EXIT_BAD_INPUT, "%s: the file holds no vector", path);
    return file;
}

ritz_dense input_read_coordinates(ritz_file **file, ritz_context *host, const char *path,
                                  int64_t rows)
{
    ranks_synchronize();
    exit_on_failure(ritz_file_read_nodes(file, host, path, rows), host, NULL);
    record_input(path, *file);
    return (*file)->dense;
}

void input_reject_single_triangle(const ritz_csr *csr, ritz_row_range local, const char *path)
{
    bool below = false, above = false;
    for (int64_t i = 0; i < csr->rows && !csr->stored; i++) {
        int64_t first = get_row_offset(csr, i), last = get_row_offset(csr, i + 1) - 1;
        below = below || (first <= last && get_column_index(csr, first) < local.first + i);
        above = above || (first <= last && get_column_index(csr, last) > local.first + i);
    }
    below = ranks_allreduce_max(below);
    above = ranks_allreduce_max(above);
    if (below != above)
        exit_with_error(
            EXIT_BAD_INPUT,
            "%s:1: the matrix is not symmetric: it has only its %s triangle. If the other is "
            "implied, the banner must say \"%s\" instead of \"general\"",
            path, below ? "lower" : "upper", csr->type == RITZ_DOUBLE ? "symmetric" : "hermitian");
}

static double *convert_to_complex(const double *real, int64_t count)
{
    double *pairs = allocate_zeroed(count, 2 * sizeof *pairs);
    for (int64_t k = 0; k < count; k++)
        pairs[2 * k] = real[k];
    return pairs;
}

void *make_csr_complex(ritz_csr *csr)
{
    if (csr->type != RITZ_DOUBLE)
        return NULL;
    double *values = convert_to_complex(csr->values, get_row_offset(csr, csr->rows));
    csr->type = RITZ_COMPLEX_DOUBLE;
    csr->values = values;
    return values;
}

void *make_dense_complex(ritz_dense *dense)
{
    if (dense->type != RITZ_DOUBLE)
        return NULL;
    dense->type = RITZ_COMPLEX_DOUBLE;
    return dense->data = convert_to_complex(dense->data, dense->rows * dense->cols);
}
