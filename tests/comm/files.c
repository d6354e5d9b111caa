/* A rank's rows of a file are those rows of the whole, and an error is the same as for one reader.
 */
#include "tests/support/files.h"
#include "core/context.h"
#include "tests/comm/support.h"

#include <stdlib.h>
#include <unistd.h>

/* Each rank has its own copy of the file, under the same name. */
enum { DESCRIPTOR = 200 };
static const char PATH[] = "/dev/fd/200";

static void publish_file(FILE *stream)
{
    ck_assert(!fflush(stream) && dup2(fileno(stream), DESCRIPTOR) == DESCRIPTOR);
    fclose(stream);
}

static void publish_text(const char *text)
{
    FILE *stream = tmpfile();
    fputs(text, stream);
    publish_file(stream);
}

static void assert_rows(const ritz_file *part, const ritz_file *whole, ritz_row_range own)
{
    bool csr = whole->form == RITZ_FORM_CSR;
    int64_t cols = csr ? whole->csr.cols : whole->dense.cols;
    ck_assert_int_eq(part->form, whole->form);
    ck_assert_int_eq(csr ? whole->csr.rows : whole->dense.rows, own.all);
    ck_assert_int_eq(csr ? part->csr.rows : part->dense.rows, own.count);
    ck_assert_int_eq(csr ? part->csr.cols : part->dense.cols, cols);
    const double complex *found = elements_of_file(part), *expected = elements_of_file(whole);
    int64_t wrong = 0;
    for (int64_t k = 0; k < own.count * cols; k++)
        wrong += found[k] != expected[own.first * cols + k];
    ck_assert_int_eq(wrong, 0);
}

static void assert_split(ritz_row_range own)
{
    int64_t groups = (own.all + 5) / 6, end = groups * (rank + 1) / ranks * 6;
    ck_assert_int_eq(own.first, groups * rank / ranks * 6);
    ck_assert_int_eq(own.first + own.count, end < own.all ? end : own.all);
}

/* Reads the file that was published in both ways, and returns the status that they share. */
static ritz_status compare(ritz_read_options options)
{
    ritz_file *whole, *part;
    ritz_row_range own;
    ritz_status status = ritz_file_read(&whole, get_serial_context(), PATH, &options);
    ck_assert_int_eq(ritz_file_read_rows(&part, ctx, PATH, &options, &own), status);
    ck_assert_str_eq(ritz_error(ctx), ritz_error(get_serial_context()));
    ck_assert(!part == !whole);
    if (status)
        return status;
    assert_split(own);
    assert_rows(part, whole, own);
    ck_assert_int_eq(part->rhs.cols, whole->rhs.cols);
    if (whole->rhs.cols)
        assert_rows(&(ritz_file){RITZ_FORM_DENSE, .dense = part->rhs},
                    &(ritz_file){RITZ_FORM_DENSE, .dense = whole->rhs}, own);
    ritz_file_destroy(whole);
    ritz_file_destroy(part);
    return status;
}

#define COORDINATE "%%MatrixMarket matrix coordinate "
#define ARRAY "%%MatrixMarket matrix array "
#define COUNTING "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n11\n12\n13\n14\n"

static const char *const valid_files[] = {
    COORDINATE "real general\n20 9 5\n20 1 1\n% note\n\n1 9 2\n7 7 .1\n7 7 1e17\n7 7 -1e17",
    COORDINATE "real general\r14 14 3\r14 1 1\r1 14 2\r8 8 3\r",
    COORDINATE "real general\n14 3 0\n",
    COORDINATE "real general\n0 0 0\n",
    COORDINATE "pattern symmetric\n20 20 4\n20 1\n13 7\n7 7\n20 1\n",
    COORDINATE "real symmetric\n20 20 3\n1 20 1\n7 13 2\n7 7 3\n",
    COORDINATE "real symmetric\n20 20 4\n1 20 1\n7 7 3\n9 9 4\n13 7 2\n",
    COORDINATE "real symmetric\n20 20 6\n1 20 1\n13 7 2\n9 9 4\n7 13 2\n20 1 .5\n20 1 .5\n",
    COORDINATE "complex hermitian\n20 20 3\n20 1 1 2\n7 7 3 0\n7 13 4 5\n",
    COORDINATE "complex symmetric\n20 20 2\n20 1 1 2\n13 7 4 5\n",
    COORDINATE "real skew-symmetric\n20 20 2\n20 1 1\n7 13 4\n",
    "%%MatrixMarket vector coordinate real\n20 2\n20 1\n3 4\n",
    ARRAY "real general\n14 2\n" COUNTING COUNTING,
    ARRAY "real general\n14 1\n1 2 3 4 5 6 7 8 9 10 11 12 13 14\n",
    ARRAY "real symmetric\n7 7\n" COUNTING COUNTING,
    ARRAY "real skew-symmetric\n8 8\n" COUNTING COUNTING,
    ARRAY "complex hermitian\n2 2\n1 0\n2 3\n4 0\n",
};

TEST_EACH(every_file_format_gives_the_local_rows, RZ_COUNT(valid_files))
{
    publish_text(valid_files[variant]);
    ASSERT_OK(compare((ritz_read_options){.base = 1, .keep_triangle = ranks > 1}));
    ASSERT_OK(compare((ritz_read_options){RITZ_FORM_DENSE}));
    ASSERT_OK(compare((ritz_read_options){RITZ_FORM_AS_STORED, RITZ_COMPLEX_FLOAT}));
}

TEST(tables_and_row_vectors_are_distributed)
{
    const char *texts[] = {
        "x\n" COUNTING,
        ";0\n0;1,5\n1;2\n2;3\n3;4\n4;5\n5;6\n6;7\n7;8\n8;9\n9;1\n10;2\n11;3\n12;4\n13;5,5\n",
        "1,2,3,4,5,6,7,8,9,10,11,12,13,14", ARRAY "real general\n1 14\n" COUNTING,
        COORDINATE "real general\n1 14 2\n1 14 1\n1 2 3\n"};
    for (int t = 0; t < RZ_COUNT(texts); t++) {
        publish_text(texts[t]);
        ASSERT_OK(compare((ritz_read_options){RITZ_FORM_DENSE, .rows = 14}));
        ASSERT_FAILS(compare((ritz_read_options){RITZ_FORM_DENSE, .rows = 15}), RITZ_BAD_INPUT,
                     "15 rows");
    }
}

static const char *const invalid_files[] = {
    "",
    COORDINATE "real general\n20 20 4\n1 1 1\n2 2 2\n3 3 3\n4 4 x\n",
    COORDINATE "real general\n20 20 4\n1 1 1\n2 2 2\n3 21 3\n4 4 x\n",
    COORDINATE "real general\n20 20 5\n1 1 1\n2 2 2\n3 3 3\n4 4 4\n\n\n\n\n\n\n\n\n\n\n",
    COORDINATE "real general\n20 20 2\n1 1 1\n2 2 2\n3 3 3\n4 4 4\n",
    COORDINATE "real general\n20 20 0\n1 1 1\n2 2 2\n",
    COORDINATE "real general\n20 20 1\n",
    COORDINATE "real general\n20 20 3\n20 1 1e308\n2 2 2\n20 1 1e308\n",
    COORDINATE "real symmetric\n20 20 5\n1 1 1\n2 2 2\n20 7 3\n1 13 4\n13 1 5\n",
    COORDINATE "real symmetric\n20 20 5\n1 1 1\n2 2 2\n20 7 3\n7 20 3\n13 1 5\n",
    COORDINATE "real skew-symmetric\n20 20 4\n2 1 1\n3 1 2\n20 20 3\n1 1 4\n",
    ARRAY "complex hermitian\n2 2\n1 0\n2 3\n4 1\n",
    COUNTING "15 16\n",
};

TEST_EACH(an_error_names_the_same_line, RZ_COUNT(invalid_files))
{
    publish_text(invalid_files[variant]);
    ASSERT_FAILS(compare((ritz_read_options){RITZ_FORM_DENSE}), RITZ_BAD_INPUT, "200:");
}

/* Every word in turn is corrupted: sizes, lengths, columns and values. */
TEST_EACH(petsc_with_its_right_hand_side, 2)
{
    ref_matrix A = ref_grid(variant ? RITZ_COMPLEX_DOUBLE : RITZ_DOUBLE, 14, 1, 1, 0);
    ritz_csr csr = ref_csr(&A, RITZ_WHOLE);
    ritz_write_options petsc = {RITZ_FILE_PETSC};
    FILE *stream = tmpfile();
    ck_assert(!ritz_csr_write(get_serial_context(), stream, &csr, &petsc));
    ck_assert(
        !ritz_dense_write(get_serial_context(), stream, ref_vector(A.type, A.rows, 1), &petsc));
    long size = ftell(stream);
    publish_file(stream);
    ASSERT_OK(compare((ritz_read_options){0}));
    for (long at = 4; at < size; at += at < 240 ? 4 : 52) {
        char word[4];
        ck_assert(pread(DESCRIPTOR, word, 4, at) == 4 &&
                  pwrite(DESCRIPTOR, "\xff\xf0\0\0", 4, at) == 4);
        compare((ritz_read_options){0});
        ck_assert(pwrite(DESCRIPTOR, word, 4, at) == 4);
    }
}

#ifdef HAVE_LIBARCHIVE
static const struct {
    const char *name;
    ritz_status expected;
    int entry_count_error;
    bool has_bad_value, is_petsc;
} compressed_cases[] = {
    {"valid", RITZ_OK},
    {"an entry too few", RITZ_BAD_INPUT, .entry_count_error = 1},
    {"an entry too many", RITZ_BAD_INPUT, .entry_count_error = -1},
    {"bad value", RITZ_BAD_INPUT, .has_bad_value = true},
    {"PETSc", RITZ_OK, .is_petsc = true},
};

/* Long enough to be fetched in parts: a text, with long comments and one of three faults; PETSc. */
TEST_CASES(a_compressed_file_is_decompressed_by_byte_range, compressed_cases)
{
    enum { N = 40, ENTRIES = 20000 };
    publish_file(tmpfile());
    FILE *gzip = popen("gzip -1 >/dev/fd/200", "w"); // NOLINT(cert-env33-c)
    if (!test_case->is_petsc) {
        fprintf(gzip, "%sreal symmetric\n%%%99999s\n%d %d %d\n", COORDINATE, "", N, N,
                ENTRIES + test_case->entry_count_error);
        for (int k = 0; k < ENTRIES; k++)
            fprintf(gzip, "%d %d %s%*s\n", N - k % 13, 1 + k % 17,
                    test_case->has_bad_value && k == ENTRIES - 5000 ? "x" : "0.1",
                    k % 5000 ? 0 : 50000, "");
    } else {
        ref_matrix A = ref_grid(RITZ_DOUBLE, N, 1, 1, 0);
        ritz_csr csr = ref_csr(&A, RITZ_WHOLE);
        ritz_write_options petsc = {RITZ_FILE_PETSC};
        double *b = ref_vector(A.type, N * 900, 1).data;
        ck_assert(!ritz_csr_write(get_serial_context(), gzip, &csr, &petsc));
        ck_assert(!ritz_dense_write(get_serial_context(), gzip,
                                    ritz_view(A.type, b, N, 900, RITZ_COLUMN_MAJOR, 0), &petsc));
    }
    ck_assert(!pclose(gzip));
    ck_assert_int_eq(compare((ritz_read_options){0}), test_case->expected);
}
#endif

TEST_EACH(nodes_follow_their_unknowns, 2)
{
    publish_text(variant ? ARRAY
                     "real general\n2 7\n1\n8\n2\n9\n3\n10\n4\n11\n5\n12\n6\n13\n7\n14\n"
                         : ARRAY "real general\n7 2\n" COUNTING);
    ritz_file *file;
    for (int unknowns = 1; unknowns <= 3; unknowns++) {
        int64_t first = (7 * unknowns + 5) / 6 * rank / ranks * 6 / unknowns;
        int64_t end = (7 * unknowns + 5) / 6 * (rank + 1) / ranks * 6 / unknowns;
        ASSERT_OK(ritz_file_read_nodes(&file, ctx, PATH, 7 * unknowns));
        ck_assert_int_eq(file->dense.rows, (end < 7 ? end : 7) - first);
        const double complex *xy = elements_of_file(file);
        for (int64_t k = 0; k < 2 * file->dense.rows; k++)
            ck_assert_int_eq((int64_t)creal(xy[k]), first + k / 2 + 1 + k % 2 * 7);
        ritz_file_destroy(file);
    }
    ASSERT_FAILS(ritz_file_read_nodes(&file, ctx, PATH, 20), RITZ_BAD_INPUT, "these 7x2 values");
}

TEST(a_read_failure_on_one_rank_fails_on_all)
{
    ritz_file *file;
    bool last = rank == ranks - 1;
    publish_text(valid_files[7]);
    ASSERT_FAILS(ritz_file_read_rows(&file, ctx, last ? "/no/such" : PATH, NULL, NULL),
                 RITZ_FILE_FAILURE, "/no/such: cannot read");
    ASSERT_FAILS(ritz_file_read_rows(last ? NULL : &file, ctx, PATH, NULL, NULL), RITZ_BAD_INPUT,
                 "NULL");
    ritz_status status = RITZ_OUT_OF_MEMORY;
    for (int allocation = 1; status; allocation++) {
        ctx->allocations_until_failure = last ? allocation : 0;
        status = ritz_file_read_rows(&file, ctx, PATH, NULL, NULL);
        ctx->allocations_until_failure = 0;
        assert_same_on_all_ranks(status);
        ck_assert(status ? status == RITZ_OUT_OF_MEMORY && !file : file != NULL);
    }
    ritz_file_destroy(file);
    if (ranks == 1)
        return;
    ASSERT_FAILS(ritz_file_read_rows(&file, ctx, "-", NULL, NULL), RITZ_BAD_INPUT, "a pipe");
    publish_text(last ? ARRAY "real general\n2 1\n1\n2\n" : ARRAY "real general\n1 2\n1\n2\n");
    ASSERT_FAILS(ritz_file_read_rows(&file, ctx, PATH, NULL, NULL), RITZ_BAD_INPUT,
                 "the same on all");
}
