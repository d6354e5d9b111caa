#include "apps/common/inputs.h"
#include "apps/common/output.h"
#include "commands.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_BLOCK_SIZE = 6 };

static const double ROUNDING = 1e-14, MAX_FILL = 1.25;

static double complex get_value(const ritz_csr *A, int64_t k)
{
    const double *values = A->values;
    return A->type == RITZ_DOUBLE ? values[k] : values[2 * k] + I * values[2 * k + 1];
}

static double complex find_value(const ritz_csr *A, int64_t i, int64_t j)
{
    int64_t low = get_row_offset(A, i), high = get_row_offset(A, i + 1);
    while (low < high) {
        int64_t middle = (low + high) / 2;
        if (get_column_index(A, middle) == j)
            return get_value(A, middle);
        if (get_column_index(A, middle) < j)
            low = middle + 1;
        else
            high = middle;
    }
    return 0;
}

static bool is_close(double complex a, double complex b)
{
    return a == b || cabs(a - b) <= ROUNDING * cabs(a);
}

static void print_symmetry(FILE *out, const ritz_csr *A)
{
    if (A->rows != A->cols) {
        print_report_line(out, "symmetry", "none: not square");
        return;
    }
    bool exact = true, symmetric = true, skew = true;
    int64_t asymmetric_row = A->rows;
#pragma omp parallel for reduction(&& : exact, symmetric, skew) reduction(min : asymmetric_row)
    for (int64_t i = 0; i < A->rows; i++)
        for (int64_t k = get_row_offset(A, i); k < get_row_offset(A, i + 1); k++) {
            double complex local = get_value(A, k),
                           transposed = find_value(A, get_column_index(A, k), i);
            exact = exact && local == conj(transposed);
            symmetric = symmetric && is_close(local, transposed);
            skew = skew && is_close(local, -transposed);
            asymmetric_row =
                i < asymmetric_row && !is_close(local, conj(transposed)) ? i : asymmetric_row;
        }
    if (asymmetric_row == A->rows) {
        print_report_line(out, "symmetry", "%s%s",
                          A->type == RITZ_DOUBLE ? "symmetric" : "Hermitian",
                          exact ? "" : " up to rounding error");
    } else if (symmetric || skew) {
        print_report_line(out, "symmetry",
                          skew ? "skew-symmetric" : "symmetric, but not Hermitian");
    } else {
        int64_t k = get_row_offset(A, asymmetric_row), i = asymmetric_row;
        while (is_close(get_value(A, k), conj(find_value(A, get_column_index(A, k), i))))
            k++;
        print_report_line(out, "symmetry", "none: see entry (%" PRId64 ", %" PRId64 ")", i + 1,
                          get_column_index(A, k) + 1);
    }
}

static void print_rows(FILE *out, const ritz_csr *A)
{
    int64_t shortest = A->rows ? A->cols : 0, longest = 0, empty = 0, below = 0, above = 0;
    for (int64_t i = 0; i < A->rows; i++) {
        int64_t first = get_row_offset(A, i), length = get_row_offset(A, i + 1) - first;
        shortest = length < shortest ? length : shortest;
        longest = length > longest ? length : longest;
        empty += !length;
        if (length && i - get_column_index(A, first) > below)
            below = i - get_column_index(A, first);
        if (length && get_column_index(A, first + length - 1) - i > above)
            above = get_column_index(A, first + length - 1) - i;
    }
    print_report_line(out, "bandwidth", "%s below the diagonal, %s above", format_count(below).text,
                      format_count(above).text);
    print_report_line(out, "rows", "%s to %s nonzeros, %.1f on average; %s empty",
                      format_count(shortest).text, format_count(longest).text,
                      (double)get_row_offset(A, A->rows) / fmax(1, (double)A->rows),
                      format_count(empty).text);
}

/* The values that aligned square blocks of this size would store, per nonzero. */
static double compute_block_fill(const ritz_csr *A, int size)
{
    int64_t nonzero_count = get_row_offset(A, A->rows), blocks = 0;
    if (A->rows % size || A->cols % size || !nonzero_count)
        return INFINITY;
    int64_t *last_seen =
        allocate_zeroed(A->cols / size, sizeof *last_seen); /* a row of blocks, from 1 */
    for (int64_t row = 1, k = 0; row <= A->rows / size; row++)
        for (; k < get_row_offset(A, row * size); k++) {
            int64_t *seen = &last_seen[(int32_t)get_column_index(A, k) / size];
            blocks += *seen != row;
            *seen = row;
        }
    free(last_seen);
    return (double)blocks * size * size / (double)nonzero_count;
}

/* The largest blocks that are nearly full: exporters often leave out the zeros within them. */
static void print_blocks(FILE *out, const ritz_csr *A)
{
    for (int size = MAX_BLOCK_SIZE; size > 1; size--) {
        double fill = compute_block_fill(A, size);
        if (fill <= MAX_FILL) {
            print_report_line(out, "block size", "%d, %.0f%% full", size, 100 / fill);
            return;
        }
    }
    print_report_line(out, "block size", "1");
}

static void print_diagonal(FILE *out, const ritz_csr *A)
{
    int64_t positive = 0, zero = 0, weak = 0, strict = 0, n = A->rows;
#pragma omp parallel for reduction(+ : positive, zero, weak, strict)
    for (int64_t i = 0; i < n; i++) {
        double complex diagonal = find_value(A, i, i);
        double rest = 0;
        for (int64_t k = get_row_offset(A, i); k < get_row_offset(A, i + 1); k++)
            rest += get_column_index(A, k) == i ? 0 : cabs(get_value(A, k));
        positive += creal(diagonal) > 0;
        zero += diagonal == 0;
        weak += cabs(diagonal) >= rest * (1 - ROUNDING);
        strict += cabs(diagonal) > rest * (1 + ROUNDING);
    }
    print_report_line(out, "diagonal", "%s positive, %s zero, %s other",
                      format_count(positive).text, format_count(zero).text,
                      format_count(n - positive - zero).text);
    print_report_line(out, "dominance", "the diagonal dominates in %s of %s rows, strictly in %s",
                      format_count(weak).text, format_count(n).text, format_count(strict).text);
}

static void print_format(FILE *out, device *d, ritz_csr A, const char *path)
{
    A.plan.products = 1000;
    ritz_operator *planned = device_create_operator(d, A, path, NULL);
    ritz_operator_info info = ritz_operator_describe(planned);
    char blocks[48] = "";
    if (info.block > 1)
        snprintf(blocks, sizeof blocks, " of %dx%d blocks", info.block, info.block);
    print_report_line(out, "format", "%s%s%s, in %s bytes", ritz_format_name(info.format), blocks,
                      info.half_stored ? ", half stored" : "",
                      format_count((int64_t)info.bytes).text);
    device_print_report(d, out);
    ritz_operator_destroy(planned);
}

void print_info(device *d, const ritz_file *file, const char *path)
{
    const ritz_csr *A = &file->csr;
    FILE *out = output_open("-");
    print_report_line(out, "size", "%s x %s, %s", format_count(A->rows).text,
                      format_count(A->cols).text, A->type == RITZ_DOUBLE ? "real" : "complex");
    print_report_line(out, "read as", "%s", file->scalar_type);
    print_report_line(out, "nonzeros", "%s", format_count(get_row_offset(A, A->rows)).text);
    if (file->rhs.cols)
        print_report_line(out, "stored b", "%s x %s", format_count(file->rhs.rows).text,
                          format_count(file->rhs.cols).text);
    print_symmetry(out, A);
    print_rows(out, A);
    print_blocks(out, A);
    if (A->rows == A->cols)
        print_diagonal(out, A);
    fflush(out);
    device_wait(d);
    print_format(out, d, *A, path);
    output_close();
}
