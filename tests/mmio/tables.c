/* Tables as pandas, R, Octave and spreadsheets write them. */
#include "tests/support/files.h"

#include "core/context.h"

#define OCTAVE "# Created by Octave 8.4.0\n# name: b\n# type: "

static const char *const one_column_tables[] = {
    /* pandas */
    ",load\n0,1.5\n1,0\n2,-3.25\n",
    ",0\n0,1.5\n1,0.0\n2,-3.25\n",
    ",2024\n0,1.5\n1,0.0\n2,-3.25\n",
    "0\n1.5\n0.0\n-3.25\n",
    "node,0\n0,1.5\n1,0.0\n2,-3.25\n",
    "node_id,load\n10,1.5\n20,0.0\n45,-3.25\n",
    "Unnamed: 0,load\n0,1.5\n1,0.0\n2,-3.25\n",
    ",Unnamed: 0,load\n0,7,1.5\n1,2,0.0\n2,5,-3.25\n",
    ",load\n0,1.5\n1,0.0\n0,-3.25\n",
    ",load\n2024-01-01,1.5\n2024-01-02,0.0\n2024-01-03,-3.25\n",
    ",,0\na,1,1.5\na,2,0.0\nb,1,-3.25\n",
    "a,1.5\nb,0\nc,-3.25\n",
    "\tload\r\n3\t1.5\r\n4\t0.0\r\n9\t-3.25\r\n",
    ";0\n0;1,5\n1;0,0\n2;-3,25\n",
    "   load\n0  1.50\n1  0.00\n2 -3.25\n",
    /* R */
    "\"\",\"x\"\n\"1\",1.5\n\"2\",0\n\"3\",-3.25\n",
    "\"\";\"x\"\n\"1\";1,5\n\"2\";0\n\"3\";-3,25\n",
    "\"\",\"X\",\"x\"\n\"1\",1,1.5\n\"2\",2,0\n\"3\",3,-3.25\n",
    "\"x\"\n\"1\" 1.5\n\"2\" 0\n\"3\" -3.25\n",
    "\"1\" 1.5\n\"2\" 0\n\"3\" -3.25\n",
    "x\n1\t1.5\n2\t0\n3\t-3.25\n",
    "\"x\"\n\"left end\" 1.5\n\"middle\" 0\n\"right end\" -3.25\n",
    /* Octave */
    (OCTAVE "sparse matrix\n# nnz: 2\n# rows: 3\n# columns: 1\n1 1 1.5\n3 1 -3.25\n\n\n"),
    (OCTAVE "sparse matrix\n# nnz: 2\n# rows: 1\n# columns: 3\n1 1 1.5\n1 3 -3.25\n"),
    (OCTAVE "matrix\n# rows: 3\n# columns: 1\n 1.5\n 0\n -3.25\n"),
    (OCTAVE "complex matrix\n# rows: 1\n# columns: 3\n (1.5,0) (0,0) (-3.25,0)\n"),
    (OCTAVE "float matrix\n# ndims: 2\n 3 1\n 1.5\n 0\n -3.25\n"),
    /* Spreadsheets */
    "Nodal loads\nforce\n1.5\n0\n-3.25\n",
    "Load case 3\n\nforce\nkN\n1.5\n0\n-3.25\n",
    "Loads,\n,\n,force\n0,1.5\n1,0\n2,-3.25\n",
    "force\n1,50\n0,00\n-3,25\n",
    "\"1,5\"\n0\n\"-3,25\"\n",
    "# name: b\n# type: load\n1.5\n0\n#LAST\n-3.25\n#END\n",
};

TEST_EACH(only_the_data_column_is_read, RZ_COUNT(one_column_tables))
{
    ritz_file *file;
    ritz_read_options options = {.form = RITZ_FORM_DENSE, .rows = 3};
    ASSERT_OK(read_text(&file, one_column_tables[variant], options));
    assert_holds(file, (double complex[]){1.5, 0, -3.25}, 3);
}

static const struct {
    const char *text;
    double complex expected[6];
} two_column_tables[] = {
    {"a,b\n7,20\n3,41\n5,6\n", {7, 20, 3, 41, 5, 6}},
    {",0,1\n0,7,20\n1,3,41\n2,5,6\n", {7, 20, 3, 41, 5, 6}},
    {",ramp,b\n0,1,.5\n1,2,.5\n2,3,.5\n", {1, .5, 2, .5, 3, .5}},
    {"1.0 .5\n2 .5\n3 .5\n", {1, .5, 2, .5, 3, .5}},
    {"0,1\n7,20\n3,41\n5,6\n", {7, 20, 3, 41, 5, 6}},
    {"1 4\n2 5\n3 6\n", {1, 4, 2, 5, 3, 6}},
    {"Loads\n7 .5\n3 .5\n5 .5\n", {7, .5, 3, .5, 5, .5}},
    {"\tx\ty\n7\t.5\n3\t.5\n5\t.5\n", {7, .5, 3, .5, 5, .5}},
    {"7,5;1.234,5\n3;-0,25\n1 000,5;2,5e1\n", {7.5, 1234.5, 3, -.25, 1000.5, 25}},
    {"7,5\t1\n3\t2\n5\t,5\n", {7.5, 1, 3, 2, 5, .5}},
    {"\"1,234.5\",1\n3,2.5\n\"1,000,000\",7\n", {1234.5, 1, 3, 2.5, 1e6, 7}},
    {OCTAVE "matrix\n# rows: 3\n# columns: 2\n 1 .5\n 2 .5\n 3 .5\n", {1, .5, 2, .5, 3, .5}},
    {OCTAVE "int32 matrix\n# ndims: 2\n 3 2\n 1\n 2\n 3\n 4\n 5\n 6\n", {1, 4, 2, 5, 3, 6}},
    {OCTAVE "sparse complex matrix\n# nnz: 1\n# rows: 3\n# columns: 2\n2 1 (1,2)\n",
     {0, 0, 1 + 2 * I}},
};

TEST_EACH(every_data_column_is_read, RZ_COUNT(two_column_tables))
{
    ritz_file *file;
    ritz_read_options options = {.form = RITZ_FORM_DENSE, .rows = 3};
    ASSERT_OK(read_text(&file, two_column_tables[variant].text, options));
    assert_holds(file, two_column_tables[variant].expected, 6);
}

static const struct {
    const char *text, *message;
} ambiguous_tables[] = {
    {"0,1.5\n1,2.5\n2,3.5\n", ":1: the first column (integers from 0 to 2) may be a row index"},
    {"station\tload\n1\t1.5\n2\t2.5\n3\t3.5\n", ":2: the first column"},
    {"3 7\n0 7\n4 7\n1 7\n2 7\n", "may be a row index"},
    {"2 7\n3 1\n5 4\n8 4\n9 2\n12 6\n13 1\n20 3\n", "may be a row index"},
    {"2 .5\n3 .5\n5 .5\n8 .5\n9 .5\n", "may be a row index"},
    {",load\n2,1.5\n0,2.5\n1,3.5\n", ":3: the index column is not in ascending order"},
    {",load\n0,1.5\n1,\n2,3.5\n", ":3: this row has an index but no value"},
    {"1,234;2,500\n", "may be a decimal comma"},
    {"691;1.643\n2.606;1.810\n", "the point in \"1.643\" may be"},
    {"load,node\n.5,1\n.5,2\n.5,3\n", ":1: column 2 looks like a row index"},
    {"[1,2;3,4]\n", "may be a decimal comma"},
    {"Load, kN\n1,5\n2,5\n", "may be a decimal comma"},
    {"1,5;2.5\n", "mixes decimal commas and decimal points"},
    {"$1.5,2\n$2.5,3\n", "is not a number"},
    {OCTAVE "double_range\n# base, limit, increment\n1 3 1\n", "\"double_range\" is not supported"},
    {OCTAVE "diagonal matrix\n# rows: 2\n# columns: 2\n1\n2\n", "\"diagonal\" is not supported"},
    {OCTAVE "scalar\n1\n\n# name: c\n# type: scalar\n2\n", ":6: the Octave file has several"},
};

TEST_EACH(an_ambiguous_table_is_rejected, RZ_COUNT(ambiguous_tables))
{
    ritz_file *file;
    ritz_read_options options = {.form = RITZ_FORM_DENSE};
    ASSERT_FAILS(read_text(&file, ambiguous_tables[variant].text, options), RITZ_BAD_INPUT,
                 ambiguous_tables[variant].message);
}

/* Long enough for the parser to discard pages of the mapped file. */
TEST(a_long_table_with_an_index_is_read)
{
    enum { ROW_COUNT = 400000 };
    double complex *expected = allocate_test_memory(ROW_COUNT, sizeof *expected);
    FILE *stream = tmpfile();
    fputs(";load\n", stream);
    for (int i = 0; i < ROW_COUNT; i++) {
        fprintf(stream, "%d;%d,25000000000\n", i, i % 97);
        expected[i] = i % 97 + 0.25;
    }
    ritz_file *file;
    ASSERT_OK(read_written(&file, stream, (ritz_read_options){.form = RITZ_FORM_DENSE}));
    assert_holds(file, expected, ROW_COUNT);
}
