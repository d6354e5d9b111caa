/* libFuzzer's target for the readers. Any bytes must give a refusal that names the file, or a
 * matrix that can be written and read back unchanged. run.sh builds and runs it. */
#include <ritz.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s: %s\n", #condition, ritz_error(ctx)), abort()))

static ritz_context *ctx;

static FILE *new_stream(void)
{
    FILE *stream = fdopen(memfd_create("fuzz", 0), "w+");
    REQUIRE(stream);
    return stream;
}

static ritz_file *read_and_close(FILE *stream, const ritz_read_options *options)
{
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(stream));
    fflush(stream);
    ritz_file *file;
    if (ritz_file_read(&file, ctx, path, options))
        REQUIRE(!file && strncmp(ritz_error(ctx), path, strlen(path)) == 0);
    fclose(stream);
    return file;
}

static bool same_values(const double *a, const double *b, int64_t count, ritz_type type)
{
    for (int64_t k = 0; k < count * (type == RITZ_DOUBLE ? 1 : 2); k++)
        if (a[k] != b[k])
            return false;
    return true;
}

static void compare_csr(const ritz_csr *a, const ritz_csr *b)
{
    int64_t entries = a->row_start[a->rows] - a->base;
    REQUIRE(a->rows == b->rows && a->cols == b->cols && (a->type == b->type || !entries));
    if (a->stored != b->stored) /* either triangle may come back */
        return;
    REQUIRE(memcmp(a->row_start, b->row_start, (a->rows + 1) * sizeof *a->row_start) == 0);
    REQUIRE(memcmp(a->column, b->column, entries * sizeof *a->column) == 0);
    REQUIRE(same_values(a->values, b->values, entries, a->type));
}

static void check_round_trip(const ritz_file *file, ritz_read_options options,
                             ritz_write_options how)
{
    FILE *stream = new_stream();
    bool sparse = file->form == RITZ_FORM_CSR;
    REQUIRE(!(sparse ? ritz_csr_write(ctx, stream, &file->csr, &how)
                     : ritz_dense_write(ctx, stream, file->dense, &how)));
    options.max_bytes = 0;
    ritz_file *again = read_and_close(stream, &options);
    REQUIRE(again && again->form == file->form);
    ritz_dense a = file->dense, b = again->dense;
    if (sparse)
        compare_csr(&file->csr, &again->csr);
    else
        REQUIRE(a.rows == b.rows && a.cols == b.cols &&
                same_values(a.data, b.data, a.rows * a.cols, a.type));
    ritz_file_destroy(again);
}

/* The length of the input chooses the options, so that any file is a seed as it is. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!ctx)
        REQUIRE(!ritz_context_create(&ctx, &(ritz_context_options){RITZ_DEVICE_CPU}));
    ritz_read_options options = {.form = size % 3,
                                 .base = size % 5 == 0,
                                 .keep_triangle = size % 2,
                                 .rows = size % 7 ? 0 : 3,
                                 .max_bytes = 1 << 18};
    FILE *stream = new_stream();
    REQUIRE(fwrite(data, 1, size, stream) == size);
    ritz_file *file = read_and_close(stream, &options);
    if (file)
        check_round_trip(file, options, (ritz_write_options){size / 2 % 2});
    ritz_file_destroy(file);
    return 0;
}
