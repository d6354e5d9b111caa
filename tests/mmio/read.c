/* Files as people save them: each is read correctly, or rejected with its line and the cause. */
#include "tests/support/files.h"

#include "core/context.h"

#include <float.h>

#define COORDINATE "%%MatrixMarket matrix coordinate "
#define ARRAY "%%MatrixMarket matrix array "
#define GENERAL COORDINATE "real general\n"
#define SYMMETRIC COORDINATE "real symmetric\n"
#define BYTES(text) text, sizeof(text) - 1

static const char *const spellings[] = {
    SYMMETRIC "2 2 3\n1 1 4.5\n2 1 -1.25\n2 2 3\n",
    SYMMETRIC "2 2 3\n2 2 3\n1 2 -1.25\n1 1 4.5",
    SYMMETRIC "2 2 4\n1 1 4.5\n2 1 -1.25\n1 2 -1.25\n2 2 3\n",
    SYMMETRIC "2 2 5\n2 1 -1\n1 1 4\n2 2 3\n1 1 .5\n2 1 -.25\n",
    SYMMETRIC "2. 2.0 3e0\n1.0 1.000000e+00 +4.5\n+2 000000001 -0.125D+01\n2 2 3.\n",
    SYMMETRIC "2 2 4\n1 1 0.045+002\n2 1 \u22121.25\n2 2 30d-1\n2 2 1e-999\n",
    SYMMETRIC "\n% a\n\n 2\t2\t3 % b\n% c\n\t1 1 4.5 \n\n# d\n2 1 -1.25 %e\n2 2 3\n\n% f\n\x1a",
    "\xef\xbb\xbf%%MATRIXMARKET MATRIX COORDINATE REAL HERMITIAN\r\n2 2 3\r\n1 1 4.5\r\n"
    "2 1 -1.25\r\n2 2 3\r\n",
    "% first\r %MatrixMarket matrix coordinate double symmetric \r2 2 3\r1 1 4.5\r2 1 -1.25\r2 2 3",
    SYMMETRIC "2 2 3\n1\u00a01\u00a04.5\n2 1 -1.25\n2 2 3\n",
    GENERAL "2 2 4\n1 1 4.5\n2 1 -1.25\n1 2 -1.25\n2 2 3\n",
    ARRAY "real general\n2 2\n4.5\n-1.25\n-1.25\n3\n",
    ARRAY "real symmetric\n2 2\n4.5\n-1.25\n3\n",
    COORDINATE "complex symmetric\n2 2 3\n1 1 4.5 0\n2 1 -1.25 0\n2 2 3 0\n",
};

TEST_EACH(every_spelling_gives_the_same_matrix, RZ_COUNT(spellings))
{
    for (int way = 0; way < 12; way++) {
        ritz_read_options options = {way % 3, way % 4, .base = way / 6, .keep_triangle = way & 2};
        ritz_file *file;
        ASSERT_OK(read_text(&file, spellings[variant], options));
        assert_holds(file, (double complex[]){4.5, -1.25, -1.25, 3}, 4);
    }
}

static const struct {
    const char *text;
    double complex elements[9];
} kinds[] = {
    {COORDINATE "pattern symmetric\n3 3 2\n2 1\n3 3\n", {0, 1, 0, 1, 0, 0, 0, 0, 1}},
    {COORDINATE "integer skew-symmetric\n3 3 2\n2 1 5\n1 3 7\n", {0, -5, 7, 5, 0, 0, -7}},
    {COORDINATE "complex hermitian\n3 3 2\n2 1 1 2\n2 3 0 4\n",
     {0, 1 - 2 * I, 0, 1 + 2 * I, 0, 4 * I, 0, -4 * I}},
    {COORDINATE "complex hermitian\n3 3 1\n1 2 1 2\n", {0, 1 + 2 * I, 0, 1 - 2 * I}},
    {COORDINATE "complex symmetric\n3 3 1\n2 1 1 2\n", {0, 1 + 2 * I, 0, 1 + 2 * I}},
    {ARRAY "real skew-symmetric\n3 3\n1\n2\n3\n", {0, -1, -2, 1, 0, -3, 2, 3}},
    {ARRAY "integer general\n3 3\n1\n2\n3\n4\n5\n6\n7\n8\n9\n", {1, 4, 7, 2, 5, 8, 3, 6, 9}},
    {GENERAL "3 3 0\n", {0}},
};

TEST_EACH(each_field_and_symmetry_is_expanded, 3 * RZ_COUNT(kinds))
{
    ritz_read_options options = {.form = variant % 3 / 2, .keep_triangle = variant % 3};
    ritz_file *file;
    ASSERT_OK(read_text(&file, kinds[variant / 3].text, options));
    assert_holds(file, kinds[variant / 3].elements, 9);
}

static const char *const vectors[] = {
    ARRAY "real general\n3 1\n1.5\n0\n-3\n",
    ARRAY "real general\n1 3\n1.5\n0\n-3\n",
    ARRAY "real general\n1 3\n1.5 0 -3\n",
    GENERAL "3 1 2\n3 1 -3\n1 1 1.5\n",
    GENERAL "1 3 2\n1 3 -3\n1 1 1.5\n",
    "%%MatrixMarket vector coordinate real general\n3 2\n1 1.5\n3 -3\n",
    "%%MatrixMarket vector array real\n3\n1.5\n0\n-3\n",
    "1.5\n0\n-3",
    "# saved by NumPy\n1.5 0 -3\n",
    "1.5,0,-3\n",
    "[1.5; 0; -3]\n",
    "\"load\"\r\n\"1.5\",\r\n\"0\",\r\n\"-3\",\r\n",
};

TEST_EACH(a_right_hand_side_may_come_in_any_shape, RZ_COUNT(vectors))
{
    ritz_file *file;
    ASSERT_OK(read_text(&file, vectors[variant], (ritz_read_options){RITZ_FORM_DENSE, .rows = 3}));
    ck_assert_int_eq(file->dense.rows, 3);
    assert_holds(file, (double complex[]){1.5, 0, -3}, 3);
    ASSERT_FAILS(
        read_text(&file, vectors[variant], (ritz_read_options){RITZ_FORM_DENSE, .rows = 4}),
        RITZ_BAD_INPUT, "but 4 rows are needed");
}

TEST(a_headerless_table_is_read_by_rows)
{
    ritz_file *file;
    ASSERT_OK(read_text(&file, "x,y\n,\n0,1\n2.5,3\n4,5\n", (ritz_read_options){RITZ_FORM_DENSE}));
    ck_assert_int_eq(file->dense.cols, 2);
    assert_holds(file, (double complex[]){0, 1, 2.5, 3, 4, 5}, 6);
}

TEST(a_comment_is_not_mistaken_for_an_error_value)
{
    ritz_file *file;
    ASSERT_OK(read_text(&file,
                        "#####\n#NOTE\n#N=3\n#N:2\n#NX NY\n#WAIT! check\n#NX\n#1/2 done\n"
                        "# N/A marks gaps\n# no #N/A\n1 #why?\n#\n2 #N\n",
                        (ritz_read_options){RITZ_FORM_DENSE}));
    assert_holds(file, (double complex[]){1, 2}, 2);
}

TEST(a_line_that_names_the_separator_is_skipped)
{
    const char *texts[] = {"sep=;\r\nx;y\r\n0.5;1\r\n2.5;3\r\n", "\"SEP=,\"\n0.5,1\n2.5,3\n"};
    for (int k = 0; k < RZ_COUNT(texts); k++) {
        ritz_file *file;
        ASSERT_OK(read_text(&file, texts[k], (ritz_read_options){RITZ_FORM_DENSE}));
        assert_holds(file, (double complex[]){0.5, 1, 2.5, 3}, 4);
    }
}

TEST(a_column_that_is_empty_throughout_is_skipped)
{
    ritz_file *file;
    ASSERT_OK(read_text(&file, "% a comment\n,0.5,,1\n\n,,,\n,2.5,,3\n",
                        (ritz_read_options){RITZ_FORM_DENSE}));
    ck_assert_int_eq(file->dense.cols, 2);
    assert_holds(file, (double complex[]){0.5, 1, 2.5, 3}, 4);
}

static const struct {
    const char *bytes;
    size_t size;
    const char *message;
    ritz_form form;
} invalid_files[] = {
    {BYTES(""), ":1: the file is empty"},
    {BYTES("2 2 1\n1 1 1\n"), ":1: a matrix must start with a banner"},
    {BYTES("%%MatrixMarkt matrix array real general\n1\n"), ":1: the banner says \"MatrixMarkt\"",
     RITZ_FORM_DENSE},
    {BYTES(COORDINATE "real\n1 1 0\n"), ":1: the banner ends where it should say general"},
    {BYTES(COORDINATE "rational general\n"), ":1: the banner says \"rational\""},
    {BYTES(ARRAY "pattern general\n1 1\n"), ":1: an array cannot be a pattern"},
    {BYTES("\xff\xfe%\0%\0"), ":1: this is UTF-16"},
    {BYTES("\1\2\0\3"), ":1: this is binary data"},
    {BYTES(GENERAL "% nothing\n"), ":2: the file ends before its size line"},
    {BYTES(GENERAL "% 2 2 1\n1 1\n"), ":3: this should be the size line"},
    {BYTES(GENERAL "-2 2 0\n"), ":2: \"-2\" in the size line is not a non-negative integer"},
    {BYTES(SYMMETRIC "2 3 0\n"), ":2: the banner declares a symmetry, but 2x3 is not square"},
    {BYTES(GENERAL "3000000000 1 0\n"), ":2: 3000000000x1 is too large: the limit is 2^31"},
    {BYTES(GENERAL "2000000000 2000000000 1\n1 1 1\n"), "is too large for its 1 entries"},
    {BYTES(GENERAL "90000 90000 1\n1 1 1\n"), "is too large for its 1 entries", RITZ_FORM_DENSE},
    {BYTES(GENERAL "2 2 900000000000\n1 1 1\n"), ":3: too few entries"},
    {BYTES(GENERAL "2 2 1\n1 1 1\n\n2 2 1\n"), ":5: too many entries"},
    {BYTES(GENERAL "2 2 2\n1 1 1\n0 1 1\n"), ":4: there is no row 0: indices start at 1"},
    {BYTES(GENERAL "2 2 1\n1 3 1.0000000\n"), ":3: column 3 is not an integer from 1 to 2"},
    {BYTES(GENERAL "2 2 1\n1.5 1 1\n"), ":3: row 1.5 is not an integer"},
    {BYTES(GENERAL "2 2 1\n4294967297 1 1\n"), ":3: row 4294967297 is not"},
    {BYTES(GENERAL "2 2 2\n1 1\n2 2 1\n"), ":3: this line has 2 numbers, but the header declares"},
    {BYTES(GENERAL "2 2 1\n1 1 1 1\n"), ":3: this line has 4 numbers"},
    {BYTES(GENERAL "2 2 1\n1 1 4,5\n"), ":3: \"4,5\" has a comma"},
    {BYTES(GENERAL "2 2 1\n1 1 1.5e\n"), ":3: \"1.5e\" is not a number"},
    {BYTES(GENERAL "2 2 1\n1 1 1.#INF\n"), ":3: \"1.#INF\" is not a number"},
    {BYTES(GENERAL "2 2 1\n1 1 5%\n"), ":3: \"5%\" is not a number"},
    {BYTES("1\u00a0234.5\n"), "is not a number", RITZ_FORM_DENSE},
    {BYTES(GENERAL "2 2 1\n1 1 +-1\n"), ":3: \"+-1\" is not a number"},
    {BYTES(GENERAL "2 2 1\n1 1 \x1b[2J\n"), ":3: \"\\x1b[2J\" is not a number"},
    {BYTES(GENERAL "2 2 1\n1 1 NaN\n"), ":3: \"NaN\" is not a finite number"},
    {BYTES(GENERAL "2 2 1\n1 1 1e310\n"), ":3: \"1e310\" is too large for a double"},
    {BYTES(GENERAL "2 2 2\n1 1 1e308\n1 1 1e308\n"), "duplicate entries overflows"},
    {BYTES(SYMMETRIC "2 2 2\n2 1 1\n1 2 2\n"), ":3: entry (2, 1) is listed in both triangles"},
    {BYTES(SYMMETRIC "3 3 3\n3 1 1\n2 1 1\n1 2 1\n"), ":4: entry (2, 1) is listed in both"},
    {BYTES(COORDINATE "real skew-symmetric\n2 2 1\n2 2 1\n"), ":3: entry (2, 2) must be zero"},
    {BYTES(COORDINATE "complex hermitian\n2 2 1\n1 1 1 1\n"), ":3: entry (1, 1) must be real"},
    {BYTES(ARRAY "real general\n2 2\n1 2\n3 4\n"), ":3: this line has 2 numbers"},
    {BYTES("1.0,,3.0\n,5.0,6.0\n"), ":2: this line and the first have empty", RITZ_FORM_DENSE},
    {BYTES(";1;2\n3;4;\n"), ":2: this line and the first have empty", RITZ_FORM_DENSE},
    {BYTES("1\n2,5\n"), ":2: the comma in \"2,5\" may be", RITZ_FORM_DENSE},
    {BYTES("1,234.5\n2,000.0\n"), ":1: the comma in \"1,234.5\" may be", RITZ_FORM_DENSE},
    {BYTES("1 2\n3\n"), ":2: this line has 1 number, but the first has 2", RITZ_FORM_DENSE},
    {BYTES("NaN,1\n2.5,3\n"), ":1: \"NaN\" is not a finite number", RITZ_FORM_DENSE},
    {BYTES("N/A,1\n2.5,3\n"), ":1: \"N/A\" is not a number", RITZ_FORM_DENSE},
    {BYTES("x,y\nNA,NA\n1.5,2\n"), ":2: \"NA\" is not a number", RITZ_FORM_DENSE},
    {BYTES(",1\n2.5,3\n"), ":2: this line has 2 numbers, but the first has 1", RITZ_FORM_DENSE},
    {BYTES("#DIV/0!,1\n2.5,3\n"), ":1: \"#DIV/0!\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("1.5,#N/A\n2.5,#N/A\n"), ":1: \"#N/A\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("b\n1\n\"#NAME?\"\n"), ":3: \"#NAME?\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("1.5,2\n#REF!,#REF!\n"), ":2: \"#REF!\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("1.5,2\n#N/A,nan\n"), ":2: \"#N/A\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("1.5,2\n#N/A,NA\n"), ":2: \"#N/A\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("1.5,2\n#N/A ,NA\n"), ":2: \"#N/A\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("1 2\n#N/A NA\n"), ":2: \"#N/A\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("1\n#N/A Invalid Field\n"), ":2: \"#N/A\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("1;2\n#NUM! ;no data\n"), ":2: \"#NUM!\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("#WERT! NA\n1 2\n"), ":1: \"#WERT!\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("1\n#I/T\n3\n"), ":2: \"#I/T\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("1\n#\u041d/\u0414\n3\n"), "is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("1\n#\xcd/\xc4\n3\n"), "is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("1;#YOK\n3;#YOK\n"), ":1: \"#YOK\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("1\n#NA\n3\n"), ":2: \"#NA\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("1 #NAN\n3 #NAN\n"), ":1: \"#NAN\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("1\t2\n#REF!\tnone\n"), ":2: \"#REF!\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("1 2\n#REF! 3\n"), ":2: \"#REF!\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("1\r\n#NV\r\n3\r\n"), ":2: \"#NV\" is a spreadsheet's error", RITZ_FORM_DENSE},
    {BYTES("nan\n1\n"), ":1: \"nan\" is not a finite number", RITZ_FORM_DENSE},
    {BYTES("\0\x12\x7b\x50\0\0\0\1\0\0\0\1\x7f\0\0\0"), "truncated"},
    {BYTES("\0\x12\x7b\x50\0\0\0\1\0\0\0\1\0\0\0\1\0\0\0\2\0\0\0\0\0\0\0\0\0\0\0\0"),
     "row lengths"},
    {BYTES("\0\x12\x7b\x50\0\0\0\1\0\0\0\1\0\0\0\1\0\0\0\1\0\0\0\1\0\0\0\0\0\0\0\0"),
     "has a column outside"},
    {BYTES("\0\x12\x7b\x4e\0\0\0\1\x7f\xf0\0\0\0\0\0\0"), "at byte 8 is not finite"},
};

TEST_EACH(a_broken_or_ambiguous_file_is_rejected, RZ_COUNT(invalid_files))
{
    ritz_file *file;
    ritz_read_options options = {invalid_files[variant].form};
    ASSERT_FAILS(
        read_bytes(&file, invalid_files[variant].bytes, invalid_files[variant].size, options),
        RITZ_BAD_INPUT, invalid_files[variant].message);
    ck_assert_ptr_null(file);
}

TEST_EACH(a_value_too_large_for_a_float_is_rejected, 2)
{
    ritz_file *file;
    ritz_read_options options = {variant, RITZ_FLOAT};
    ASSERT_FAILS(read_text(&file, GENERAL "1 1 1\n1 1 -4e38\n", options), RITZ_BAD_INPUT,
                 "too large for a float");
    ASSERT_OK(read_text(&file, GENERAL "1 1 1\n1 1 3.4028235e38\n", options));
    assert_holds(file, (double complex[]){FLT_MAX}, 1);
}

#ifdef HAVE_LIBARCHIVE
/* A member that is stored, with the flag for UTF-8; then the start of the directory. */
TEST(a_zip_member_may_have_any_name)
{
    static const char zip[] = "PK\3\4\24\0\0\10\0\0\0\0\41\0\325\133\13\61"
                              "\2\0\0\0\2\0\0\0\6\0\0\0\u00e9.mtx7\nPK\1\2";
    ritz_file *file;
    ASSERT_OK(read_bytes(&file, zip, sizeof zip, (ritz_read_options){RITZ_FORM_DENSE}));
    assert_holds(file, (double complex[]){7}, 1);
}
#endif

TEST(petsc_with_64_bit_integers_is_read)
{
    static const unsigned char words[][8] = {{0, 0, 0, 0, 0, 0x12, 0x7b, 0x50},
                                             {[7] = 1},
                                             {[7] = 2},
                                             {[7] = 1},
                                             {[7] = 1},
                                             {[7] = 1},
                                             {0x40, 0x08},
                                             {0, 0, 0, 0, 0, 0x12, 0x7b, 0x4e},
                                             {[7] = 1},
                                             {0xc0}};
    ritz_file *file;
    ASSERT_OK(read_bytes(&file, words, sizeof words, (ritz_read_options){0}));
    ck_assert(file->rhs.cols == 1 && element_of(file->rhs.data, file->rhs.type, 0) == -2);
    assert_holds(file, (double complex[]){0, 3}, 2);
}

TEST(what_cannot_be_opened_or_held_is_named)
{
    ritz_file *file;
    ASSERT_FAILS(ritz_file_read(&file, ctx, "no/such.mtx", NULL), RITZ_FILE_FAILURE,
                 "no/such.mtx: cannot read it");
    ASSERT_FAILS(ritz_file_read(&file, ctx, ".", NULL), RITZ_FILE_FAILURE, ".: cannot read it");
    ASSERT_FAILS(ritz_file_read(&file, ctx, "/dev/zero", NULL), RITZ_BAD_INPUT, "binary data");
    ASSERT_FAILS(read_text(&file, GENERAL "9000 9000 0\n", (ritz_read_options){.max_bytes = 9000}),
                 RITZ_OUT_OF_MEMORY, ":2: out of memory");
}

TEST_EACH(any_allocation_may_fail, RZ_COUNT(spellings))
{
    ritz_file *file = NULL;
    for (int nth = 1; !file; nth++) {
        ctx->allocations_until_failure = nth;
        ritz_read_options options = {variant % 2, RITZ_FLOAT, .keep_triangle = variant % 4 == 0};
        ritz_status status = read_text(&file, spellings[variant], options);
        ck_assert_int_eq(status, ctx->allocations_until_failure ? RITZ_OK : RITZ_OUT_OF_MEMORY);
    }
    ctx->allocations_until_failure = 0;
    assert_holds(file, (double complex[]){4.5, -1.25, -1.25, 3}, 4);
}
