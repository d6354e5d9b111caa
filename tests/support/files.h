/* What the tests of the readers and writers share. */
#ifndef FILES_HARNESS_H
#define FILES_HARNESS_H

#include "tests/support/harness.h"

#include <complex.h>

/* Reads what was written to a tmpfile(), and closes it. */
ritz_status read_written(ritz_file **file, FILE *stream, ritz_read_options options);

ritz_status read_bytes(ritz_file **file, const void *bytes, size_t size, ritz_read_options options);

ritz_status read_text(ritz_file **file, const char *text, ritz_read_options options);

/* Compares every element, in row-major order, and destroys the file. */
void assert_holds(ritz_file *file, const double complex *expected, int count);

double complex element_of(const void *values, ritz_type type, int64_t k);

/* Every element of a file's matrix, row after row. Checks that CSR is sorted and in its triangle.
 */
double complex *elements_of_file(const ritz_file *file);

#endif
