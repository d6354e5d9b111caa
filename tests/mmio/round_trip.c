/* Seeded properties of the readers and writers. */
#include "tests/support/files.h"

#include "core/view.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

/* Any finite bits of the type, so that subnormal and huge numbers occur. */
static void *random_values(uint64_t seed, int64_t count, ritz_type type)
{
    void *values = allocate_test_memory(count, ritz_type_size(type));
    for (int64_t k = 0; k < count * (1 + rz_is_complex(type)); k++) {
        uint64_t bits = rz_hash(seed << 32 | (uint64_t)k);
        if (type == rz_get_single_type(type))
            ((uint32_t *)values)[k] = (uint32_t)bits & ~(1U << (23 + k % 8));
        else
            ((uint64_t *)values)[k] = bits & ~(1ULL << (52 + k % 11));
    }
    return values;
}

static int count_unequal(const double complex *a, const double complex *b, int64_t count)
{
    int unequal = 0;
    for (int64_t k = 0; k < count; k++)
        unequal += a[k] != b[k];
    return unequal;
}

TEST_EACH(a_dense_matrix_reads_back_to_the_same_bits, 32)
{
    ritz_type type = variant % 4;
    ritz_order order = variant / 4 % 2;
    int64_t m = 37, n = variant / 16 ? 5 : 1, stride = 41, size = (int64_t)ritz_type_size(type);
    char *data = random_values(variant, stride * stride, type);
    ritz_dense view = ritz_view(type, on_device(data, stride * stride * size), m, n, order, stride);
    FILE *stream = tmpfile();
    ritz_write_options options = {variant / 8 % 2, "two\n1 1\r1"};
    ASSERT_OK(ritz_dense_write(ctx, stream, view, &options));
    ritz_file *file;
    ASSERT_OK(read_written(&file, stream, (ritz_read_options){RITZ_FORM_AS_STORED, type}));
    ck_assert(file->dense.rows == m && file->dense.cols == n && file->dense.type == type);
    for (int64_t k = 0; k < m * n; k++) {
        int64_t place = order == RITZ_ROW_MAJOR ? k % m * stride + k / m : k / m * stride + k % m;
        ck_assert_mem_eq((char *)file->dense.data + k * size, data + place * size, size);
    }
    ritz_file_destroy(file);
}

static ritz_csr random_csr(uint64_t seed, ritz_type type, ritz_stored stored, int base)
{
    int m = 20 + (int)(seed % 7), n = stored ? m : 31, count = 0;
    int32_t *start = allocate_test_memory(m + 1, sizeof *start),
            *column = allocate_test_memory(m * n, sizeof *column);
    start[0] = base;
    for (int i = 0; i < m; start[++i] = count + base)
        for (int j = stored == RITZ_UPPER ? i + 1 : 0; j < (stored == RITZ_LOWER ? i : n); j++)
            if (rz_random(seed, i * n + j) > 0.6)
                column[count++] = j + base;
    return (ritz_csr){m,    n,    start, column, .values = random_values(seed, count, type),
                      type, base, stored};
}

TEST_EACH(a_sparse_matrix_reads_back_to_the_same_values, 48)
{
    ritz_csr csr = random_csr(variant, variant % 4, variant / 4 % 3, variant / 24), given = csr;
    given.values =
        on_device(csr.values, (csr.row_start[csr.rows] - csr.base) * ritz_type_size(csr.type));
    given.row_start = on_device(csr.row_start, (csr.rows + 1) * sizeof *csr.row_start);
    ritz_write_options options = {variant / 12 % 2};
    bool with_rhs = options.format == RITZ_FILE_PETSC;
    double *b = random_values(variant, csr.rows, RITZ_DOUBLE);
    FILE *stream = tmpfile();
    ASSERT_OK(ritz_csr_write(ctx, stream, &given, &options));
    if (with_rhs)
        ASSERT_OK(ritz_dense_write(ctx, stream, ritz_vector(b, csr.rows), &options));

    ritz_file *file;
    ASSERT_OK(read_written(&file, stream, (ritz_read_options){.keep_triangle = variant / 24}));
    ck_assert(file->csr.rows == csr.rows && file->csr.cols == csr.cols);
    ck_assert_int_eq(count_unequal(elements_of_file(file),
                                   elements_of_file(&(ritz_file){.csr = csr}), csr.rows * csr.cols),
                     0);
    ck_assert_int_eq(file->rhs.cols, with_rhs);
    if (with_rhs)
        ck_assert_mem_eq(file->rhs.data, b, csr.rows * sizeof *b);
    ritz_file_destroy(file);
}

/* Long enough for several pieces and threads, with long rows and many repeats. */
TEST_EACH(shuffled_entries_are_summed_in_the_order_of_the_file, 4)
{
    enum { N = 300, COUNT = 90000 };
    bool symmetric = variant % 2;
    double complex *expected = allocate_test_memory(N * N, sizeof *expected);
    FILE *stream = tmpfile();
    fprintf(stream, "%%%%MatrixMarket matrix coordinate real %s\n%d %d %d\n",
            symmetric ? "symmetric" : "general", N, N, COUNT);
    for (int k = 0; k < COUNT; k++) {
        int i = (int)(N * pow(rz_random(1, k), 4)), j = (int)(rz_hash(k) % (symmetric ? i + 1 : N));
        double value = rz_random(2, k);
        fprintf(stream, "%d %d %.17g\n%s", i + 1, j + 1, value, k % 999 ? "" : "% remark\n\n");
        expected[i * N + j] += value;
        if (symmetric && i != j)
            expected[j * N + i] += value;
    }
    int threads = omp_get_max_threads();
    omp_set_num_threads(variant < 2 ? 1 : 3);
    ritz_file *file;
    ritz_status status = read_written(&file, stream, (ritz_read_options){0});
    omp_set_num_threads(threads);
    ASSERT_OK(status);
    ck_assert_int_eq(count_unequal(elements_of_file(file), expected, N * N), 0);
    ritz_file_destroy(file);
}

static pid_t last_thread(void)
{
    pid_t id = 0;
#pragma omp parallel
    if (omp_get_thread_num() == omp_get_num_threads() - 1)
        id = gettid();
    return id;
}

/* From fewer batches and pieces than threads to several for each. */
TEST_EACH(any_length_reads_back_on_the_threads_that_were_there, 8)
{
    static const int64_t lengths[] = {1001, 9001, 70001, 400009};
    int64_t n = lengths[variant / 2];
    double *x = random_values(variant, n, RITZ_DOUBLE);
    int threads = omp_get_max_threads();
    omp_set_num_threads(5);
    pid_t before = last_thread();
    FILE *stream = tmpfile();
    ritz_file *file = NULL;
    if (!ritz_dense_write(ctx, stream, ritz_vector(x, n), &(ritz_write_options){variant % 2}))
        read_written(&file, stream, (ritz_read_options){RITZ_FORM_DENSE, .rows = n});
    pid_t after = last_thread();
    omp_set_num_threads(threads);
    ck_assert_msg(file, "%s", ritz_error(ctx));
    ck_assert_mem_eq(file->dense.data, x, n * sizeof *x);
    ck_assert_int_eq(after, before);
    ritz_file_destroy(file);
}

TEST(the_first_bad_line_of_a_long_file_is_named)
{
    enum { COUNT = 300000 };
    FILE *stream = tmpfile();
    fprintf(stream, "%%%%MatrixMarket matrix array real general\n%d 1\n", COUNT);
    for (int line = 3; line < COUNT + 3; line++)
        fputs(line == 150000 || line == 290000 ? "oops\n" : "0.1234567890123456\n", stream);
    ritz_file *file;
    ASSERT_FAILS(read_written(&file, stream, (ritz_read_options){0}), RITZ_BAD_INPUT,
                 ":150000: \"oops\"");
}

TEST(bad_arrays_and_a_full_disk_are_reported)
{
    double values[] = {1, 2};
    ritz_csr csr = {2, 2, (int32_t[]){0, 1, 2}, (int32_t[]){1, 2}, .values = values};
    FILE *full = fopen("/dev/full", "w");
    ASSERT_FAILS(ritz_csr_write(ctx, full, &csr, NULL), RITZ_BAD_INPUT, "row 1 has a column");
    csr.row_start = (int32_t[]){0, 2, 1};
    ASSERT_FAILS(ritz_csr_write(ctx, full, &csr, NULL), RITZ_BAD_INPUT, "row_start must start");
    ASSERT_FAILS(ritz_dense_write(ctx, full, ritz_vector(values, 2), NULL), RITZ_FILE_FAILURE,
                 "cannot write");
    fclose(full);
}

/* Also at, and a digit to each side of, the points halfway between two doubles. */
TEST(decimals_are_rounded_as_strtod_rounds_them)
{
    enum { COUNT = 60000 };
    double *expected = allocate_test_memory(COUNT, sizeof *expected);
    FILE *stream = tmpfile();
    for (int k = 0; k < COUNT; k++) {
        char text[400];
        int precision = (int)(rz_hash(k) % 22);
        double x = ldexp(rz_random(3, k), (int)(rz_random(4, k) * (k % 2 ? 1070 : 64)) % 1020);
        long double tie = ((long double)x + nextafter(x, 0)) / 2;
        if (k % 3 == 0)
            snprintf(text, sizeof text, k % 2 ? "%.*e" : "%+.*f", precision, x);
        else
            snprintf(text, sizeof text, k % 3 == 1 ? "%.*Le" : "%.*Lg", 15 + precision % 5, tie);
        expected[k] = strtod(text, NULL);
        fprintf(stream, "%s\n", text);
    }
    ritz_file *file;
    ASSERT_OK(read_written(&file, stream, (ritz_read_options){RITZ_FORM_DENSE, .rows = COUNT}));
    ck_assert_mem_eq(file->dense.data, expected, COUNT * sizeof *expected);
    ritz_file_destroy(file);
}

static bool interrupt_after_first_poll(void *poll_count)
{
    return ++*(int *)poll_count > 1;
}

/* The pipe stays open and empty, so only the interrupt can end the call. */
TEST(reading_an_idle_pipe_can_be_interrupted)
{
    int descriptors[2];
    ck_assert_int_eq(pipe(descriptors), 0);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", descriptors[0]);
    ritz_context_set_interrupt_handler(ctx, interrupt_after_first_poll, &(int){0});
    ritz_file *file;
    ritz_status status = ritz_file_read(&file, ctx, path, NULL);
    ritz_context_set_interrupt_handler(ctx, NULL, NULL);
    ck_assert_int_eq(status, RITZ_INTERRUPTED);
    close(descriptors[0]);
    close(descriptors[1]);
}
