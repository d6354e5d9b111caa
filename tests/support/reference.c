#include "tests/support/reference.h"

#include <math.h>
#include <stdlib.h>

static bool is_complex(ritz_type type)
{
    return type == RITZ_COMPLEX_DOUBLE || type == RITZ_COMPLEX_FLOAT;
}

static bool is_single(ritz_type type)
{
    return type == RITZ_FLOAT || type == RITZ_COMPLEX_FLOAT;
}

double ref_get_rounding_tolerance(ritz_type type)
{
    return is_single(type) ? 1e-5 : 2e-14;
}

static ref_number rounded(ritz_type type, ref_number value)
{
    ref_number capacity = 0;
    ritz_dense element = ritz_view(type, &capacity, 1, 1, RITZ_COLUMN_MAJOR, 0);
    ref_set(element, 0, 0, value);
    return ref_get(element, 0, 0);
}

/* The upper 53 bits of Knuth's linear congruential generator, as a fraction. */
static double fraction(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return ldexp((double)(*seed >> 11), -53);
}

int64_t ref_random_index(uint64_t *seed, int64_t limit)
{
    return (int64_t)(fraction(seed) * (double)limit);
}

ref_number ref_random_number(uint64_t *seed, ritz_type type)
{
    double re = 2 * fraction(seed) - 1, im = 2 * fraction(seed) - 1;
    return rounded(type, re + im * I);
}

ref_matrix ref_empty(ritz_type type, int64_t rows, int64_t cols)
{
    return (ref_matrix){type, rows, cols, .capacity = 64,
                        allocate_test_memory(64, sizeof(struct ref_entry))};
}

void ref_add(ref_matrix *A, int64_t row, int64_t column, ref_number value)
{
    if (A->count == A->capacity) {
        A->capacity *= 4;
        A->entry = memcpy(allocate_test_memory(A->capacity, sizeof *A->entry), A->entry,
                          A->count * sizeof *A->entry);
    }
    A->entry[A->count++] = (struct ref_entry){row, column, rounded(A->type, value)};
}

/* One entry in each of `length` equal stretches of the row. */
static void add_row(ref_matrix *A, int64_t row, int64_t length, uint64_t *seed)
{
    length = length < A->cols ? length : A->cols;
    for (int64_t k = 0; k < length; k++) {
        int64_t first = k * A->cols / length, past = (k + 1) * A->cols / length;
        int64_t column = first + ref_random_index(seed, past - first);
        ref_add(A, row, column, ref_random_number(seed, A->type));
    }
}

ref_matrix ref_random(ritz_type type, int64_t rows, int64_t cols, int usual, uint64_t seed)
{
    ref_matrix A = ref_empty(type, rows, cols);
    for (int64_t i = 0; i < rows; i++)
        add_row(&A, i, ref_random_index(&seed, 2 * usual + 1), &seed);
    return A;
}

ref_matrix ref_power_law(ritz_type type, int64_t n, int64_t longest, uint64_t seed)
{
    ref_matrix A = ref_empty(type, n, n);
    for (int64_t i = 0; i < n; i++)
        add_row(&A, i, longest / (1 + (i * 1000003 + n / 3) % n), &seed);
    return A;
}

ref_matrix ref_grid(ritz_type type, int nx, int ny, int nz, uint64_t seed)
{
    const int size[] = {nx, ny, nz}, step[] = {1, nx, nx * ny}, n = nx * ny * nz;
    ref_matrix A = ref_empty(type, n, n);
    bool varying = seed;
    for (int i = 0; i < n; i++) {
        ref_add(&A, i, i, 2 * (1 + (ny > 1) + (nz > 1)));
        for (int axis = 0; axis < 3; axis++) {
            if (i / step[axis] % size[axis] + 1 == size[axis])
                continue;
            ref_number weight = varying ? -0.7 + 0.2 * ref_random_number(&seed, type) : -1;
            ref_add(&A, i, i + step[axis], weight);
            ref_add(&A, i + step[axis], i, conj(weight));
        }
    }
    return A;
}

ref_matrix ref_blocks(const ref_matrix *pattern, int block, int missing, uint64_t seed)
{
    ref_matrix A = ref_empty(pattern->type, pattern->rows * block, pattern->cols * block);
    for (const struct ref_entry *e = pattern->entry; e < pattern->entry + pattern->count; e++)
        for (int place = 0; place < block * block; place++)
            if (ref_random_index(&seed, 100) >= missing)
                ref_add(&A, e->row * block + place / block, e->column * block + place % block,
                        ref_random_number(&seed, A.type));
    return A;
}

ref_matrix ref_hermitian(const ref_matrix *A, bool definite)
{
    ref_matrix H = ref_empty(A->type, A->rows, A->rows);
    double *weight = allocate_test_memory(A->rows, sizeof *weight);
    for (const struct ref_entry *e = A->entry; e < A->entry + A->count; e++) {
        if (e->row == e->column && !definite)
            ref_add(&H, e->row, e->row, creal(e->value));
        if (e->row >= e->column)
            continue;
        ref_add(&H, e->row, e->column, e->value);
        ref_add(&H, e->column, e->row, conj(e->value));
        weight[e->row] += cabs(e->value);
        weight[e->column] += cabs(e->value);
    }
    for (int64_t i = 0; definite && i < A->rows; i++)
        ref_add(&H, i, i, weight[i] + 0.1);
    return H;
}

static int by_place(const void *first, const void *second)
{
    const struct ref_entry *a = first, *b = second;
    int64_t difference = a->row != b->row ? a->row - b->row : a->column - b->column;
    return (difference > 0) - (difference < 0);
}

ritz_csr ref_csr(const ref_matrix *A, ritz_stored stored)
{
    struct ref_entry *sorted = allocate_test_memory(A->count, sizeof *sorted);
    memcpy(sorted, A->entry, A->count * sizeof *sorted);
    qsort(sorted, A->count, sizeof *sorted, by_place);
    int32_t *start = allocate_test_memory(A->rows + 1, sizeof *start), count = 0;
    int32_t *column = allocate_test_memory(A->count, sizeof *column);
    ritz_dense values = ref_vector(A->type, A->count, 0);
    for (const struct ref_entry *e = sorted; e < sorted + A->count; e++) {
        if (stored == RITZ_UPPER ? e->column < e->row : stored == RITZ_LOWER && e->column > e->row)
            continue;
        if (e == sorted || by_place(e - 1, e)) {
            start[e->row + 1]++;
            column[count++] = (int32_t)e->column;
        }
        ref_set(values, count - 1, 0, ref_get(values, count - 1, 0) + e->value);
    }
    for (int64_t i = 0; i < A->rows; i++)
        start[i + 1] += start[i];
    return (ritz_csr){A->rows,         A->cols,         start, column, .values = values.data,
                      .type = A->type, .stored = stored};
}

ritz_operator *ref_operator(const ref_matrix *A, ritz_stored stored, ritz_plan plan)
{
    ritz_operator *made = NULL;
    ritz_csr csr = ref_csr(A, stored);
    csr.plan = plan;
    ASSERT_OK(ritz_csr_create(&made, ctx, &csr));
    return made;
}

static size_t offset_of(ritz_dense X, int64_t row, int64_t column)
{
    int64_t at = X.order == RITZ_ROW_MAJOR ? row * (X.stride ? X.stride : X.cols) + column
                                           : column * (X.stride ? X.stride : X.rows) + row;
    return at * ritz_type_size(X.type);
}

static size_t bytes_of(ritz_dense X)
{
    return X.rows && X.cols ? offset_of(X, X.rows - 1, X.cols - 1) + ritz_type_size(X.type) : 0;
}

ref_number ref_get(ritz_dense X, int64_t row, int64_t column)
{
    const void *at = (const char *)X.data + offset_of(X, row, column);
    if (is_single(X.type))
        return is_complex(X.type) ? *(const float complex *)at : *(const float *)at;
    return is_complex(X.type) ? *(const double complex *)at : *(const double *)at;
}

void ref_set(ritz_dense X, int64_t row, int64_t column, ref_number value)
{
    const double parts[] = {creal(value), cimag(value)};
    const float single_parts[] = {(float)parts[0], (float)parts[1]};
    memcpy((char *)X.data + offset_of(X, row, column),
           is_single(X.type) ? (const void *)single_parts : parts, ritz_type_size(X.type));
}

ritz_dense ref_dense(ritz_type type, int64_t rows, int64_t cols, ritz_order order, int64_t gap,
                     uint64_t seed)
{
    int64_t stride = gap ? gap + (order == RITZ_ROW_MAJOR ? cols : rows) : 0;
    ritz_dense X = ritz_view(type, NULL, rows, cols, order, stride);
    X.data = memset(allocate_test_memory(bytes_of(X), 1), 0xff, bytes_of(X));
    bool zeros = !seed;
    for (int64_t j = 0; j < cols; j++)
        for (int64_t i = 0; i < rows; i++)
            ref_set(X, i, j, zeros ? 0 : ref_random_number(&seed, type));
    return X;
}

ritz_dense ref_vector(ritz_type type, int64_t rows, uint64_t seed)
{
    return ref_dense(type, rows, 1, RITZ_COLUMN_MAJOR, 0, seed);
}

ritz_dense ref_to_dense(const ref_matrix *A, ritz_order order, int64_t gap)
{
    ritz_dense X = ref_dense(A->type, A->rows, A->cols, order, gap, 0);
    for (const struct ref_entry *e = A->entry; e < A->entry + A->count; e++)
        ref_set(X, e->row, e->column, ref_get(X, e->row, e->column) + e->value);
    return X;
}

ritz_dense ref_on_device(ritz_dense X)
{
    X.data = on_device(X.data, bytes_of(X));
    return X;
}

ritz_dense ref_on_host(ritz_dense X)
{
    void *host = allocate_test_memory(bytes_of(X), 1);
    ASSERT_OK(ritz_copy(ctx, host, X.data, bytes_of(X)));
    X.data = host;
    return X;
}

ritz_dense ref_multiply(const ref_matrix *A, ritz_op op, ref_number alpha, ritz_dense X,
                        ref_number beta, ritz_dense Y)
{
    int64_t rows = op == RITZ_PLAIN ? A->rows : A->cols;
    ref_number *sum = allocate_test_memory(rows * X.cols, sizeof *sum);
    for (int64_t j = 0; j < X.cols; j++) {
        ref_number *y = sum + j * rows;
        for (const struct ref_entry *e = A->entry; e < A->entry + A->count; e++) {
            ref_number a = op == RITZ_CONJUGATE_TRANSPOSE ? conj(e->value) : e->value;
            y[op ? e->column : e->row] += a * ref_get(X, op ? e->row : e->column, j);
        }
        for (int64_t i = 0; i < rows; i++)
            y[i] = alpha * y[i] + (beta == 0 ? 0 : beta * ref_get(Y, i, j));
    }
    return ritz_matrix(sum, rows, X.cols, RITZ_COLUMN_MAJOR, 0);
}

/* |X - Y|, or |X| if Y is null. Long doubles have the range for the square of any double. */
static double distance(ritz_dense X, const ritz_dense *Y)
{
    long double sum = 0;
    for (int64_t j = 0; j < X.cols; j++)
        for (int64_t i = 0; i < X.rows; i++) {
            ref_number z = ref_get(X, i, j) - (Y ? ref_get(*Y, i, j) : 0);
            sum += (long double)creal(z) * creal(z) + (long double)cimag(z) * cimag(z);
        }
    return isnan(sum) ? INFINITY : (double)sqrtl(sum);
}

double ref_norm(ritz_dense X)
{
    return distance(X, NULL);
}

double ref_error(ritz_dense X, ritz_dense exact)
{
    ck_assert(X.rows == exact.rows && X.cols == exact.cols);
    double size = ref_norm(exact);
    return distance(X, &exact) / (size > 0 && isfinite(size) ? size : 1);
}

double ref_residual(const ref_matrix *A, ritz_dense X, ritz_dense B)
{
    return ref_error(ref_multiply(A, RITZ_PLAIN, 1, X, 0, B), B);
}
