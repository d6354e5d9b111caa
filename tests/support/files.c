#include "tests/support/files.h"

ritz_status read_written(ritz_file **file, FILE *stream, ritz_read_options options)
{
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(stream));
    rewind(stream);
    ritz_status status = ritz_file_read(file, ctx, path, &options);
    fclose(stream);
    return status;
}

ritz_status read_bytes(ritz_file **file, const void *bytes, size_t size, ritz_read_options options)
{
    FILE *stream = tmpfile();
    ck_assert_uint_eq(fwrite(bytes, 1, size, stream), size);
    return read_written(file, stream, options);
}

double complex element_of(const void *values, ritz_type type, int64_t k)
{
    if (type == RITZ_DOUBLE || type == RITZ_FLOAT)
        return type == RITZ_FLOAT ? ((const float *)values)[k] : ((const double *)values)[k];
    if (type == RITZ_COMPLEX_FLOAT)
        return ((const float complex *)values)[k];
    return ((const double complex *)values)[k];
}

static double complex *elements_of_csr(const ritz_csr *csr)
{
    int64_t n = csr->cols, misplaced = csr->row_start[0] != csr->base;
    double complex *elements = allocate_test_memory(csr->rows * n, sizeof *elements);
    for (int64_t i = 0; i < csr->rows; i++) {
        int64_t previous = csr->stored == RITZ_UPPER ? i - 1 : -1;
        for (int k = csr->row_start[i] - csr->base; k < csr->row_start[i + 1] - csr->base; k++) {
            int64_t j = csr->column[k] - csr->base;
            misplaced += j <= previous || j > (csr->stored == RITZ_LOWER ? i : n - 1);
            previous = j;
            if (csr->stored)
                elements[j * n + i] = conj(element_of(csr->values, csr->type, k));
            elements[i * n + j] = element_of(csr->values, csr->type, k);
        }
    }
    ck_assert_int_eq(misplaced, 0);
    return elements;
}

double complex *elements_of_file(const ritz_file *file)
{
    if (file->form == RITZ_FORM_CSR)
        return elements_of_csr(&file->csr);
    int64_t m = file->dense.rows, n = file->dense.cols;
    double complex *elements = allocate_test_memory(m * n, sizeof *elements);
    for (int64_t k = 0; k < m * n; k++)
        elements[k] = element_of(file->dense.data, file->dense.type, k / n + k % n * m);
    return elements;
}

ritz_status read_text(ritz_file **file, const char *text, ritz_read_options options)
{
    return read_bytes(file, text, strlen(text), options);
}

void assert_holds(ritz_file *file, const double complex *expected, int count)
{
    bool sparse = file->form == RITZ_FORM_CSR;
    ck_assert_int_eq(sparse ? file->csr.rows * file->csr.cols : file->dense.rows * file->dense.cols,
                     count);
    const double complex *actual = elements_of_file(file);
    for (int k = 0; k < count; k++)
        ck_assert_msg(actual[k] == expected[k], "element %d is %g%+gi", k, creal(actual[k]),
                      cimag(actual[k]));
    ritz_file_destroy(file);
}
