/* The survey of operators: creation from each layout, SpMV and SpMM. */
#include "survey.h"

#include <math.h>
#include <string.h>

enum { CSR, CSR64, UPPER, PLANNED, CSC, COO, BSR, BAND, BAND_ROWS, DENSE, DENSE_UPPER, CALLBACK };
enum { BLOCK = 3, OFF_DIAGONALS = 5, MANY_PRODUCTS = 1000 };

/* The caller's arrays for one kind of operator. */
typedef struct {
    ritz_csr csr;
    ritz_coo coo;
    ritz_bsr bsr;
    ritz_band band;
    ritz_dense dense;
    double bytes;
} source;

static const int64_t *widened(trial *t, const int32_t *narrow, int64_t count)
{
    int64_t *wide = host_array(t->w, count, sizeof *wide);
#pragma omp parallel for
    for (int64_t k = 0; k < count; k++)
        wide[k] = narrow[k];
    return placed(t, wide, count * sizeof *wide);
}

/* Entry k moves to k p modulo their count, for a prime p above that count. */
static ritz_coo scattered(trial *t)
{
    workload *w = t->w;
    ritz_csr A = typed(w, w->real, 1);
    int64_t entries = entries_of(A), size = ritz_type_size(w->type);
    int32_t *row = host_array(w, entries, 4), *column = host_array(w, entries, 4);
    char *values = host_array(w, entries, size);
#pragma omp parallel for
    for (int32_t i = 0; i < A.rows; i++)
        for (int64_t k = A.row_start[i]; k < A.row_start[i + 1]; k++) {
            int64_t to = k * 2654435761 % entries;
            row[to] = i;
            column[to] = A.column[k];
            memcpy(values + to * size, (const char *)A.values + k * size, size);
        }
    return (ritz_coo){A.rows,
                      A.cols,
                      entries,
                      placed(t, row, 4 * entries),
                      placed(t, column, 4 * entries),
                      .values = placed(t, values, size * entries),
                      w->type};
}

static source source_of(trial *t)
{
    workload *w = t->w;
    int kind = t->f->kind;
    int64_t n = w->real.rows, entries = entries_of(w->real);
    double size = ritz_type_size(w->type);
    source s = {w->csr, .bytes = csr_bytes(w, w->real)};
    if (kind == CSR64) {
        s.csr.row_start = s.csr.column = NULL;
        s.csr.row_start64 = widened(t, w->real.row_start, n + 1);
        s.csr.column64 = widened(t, w->real.column, entries);
        s.bytes += 4.0 * (n + entries);
    } else if (kind == UPPER) {
        ritz_csr upper = upper_triangle(w, w->real);
        s.csr = placed_csr(t, typed(w, upper, 1));
        s.bytes = csr_bytes(w, upper);
    } else if (kind == PLANNED) {
        s.csr.plan.products = MANY_PRODUCTS;
    } else if (kind == COO) {
        s.coo = scattered(t);
        s.bytes = entries * (8 + size);
    } else if (kind == BSR) {
        ritz_csr blocks = cloud(w, n / (BLOCK * BLOCK)), at = placed_csr(t, blocks);
        int64_t values = entries_of(blocks) * BLOCK * BLOCK;
        s.bsr = (ritz_bsr){at.rows,
                           at.cols,
                           BLOCK,
                           RITZ_BLOCK_BY_ROWS,
                           at.row_start,
                           at.column,
                           .values = random_values(t, values),
                           w->type};
        s.bytes = values * size + 4.0 * entries_of(blocks);
    } else if (kind == BAND || kind == BAND_ROWS) {
        s.band = (ritz_band){n,
                             OFF_DIAGONALS,
                             w->X.data,
                             w->type,
                             kind == BAND ? RITZ_BAND_BY_COLUMNS : RITZ_BAND_BY_DIAGONALS,
                             .stored = RITZ_LOWER};
        s.bytes = n * (OFF_DIAGONALS + 1) * size;
    } else if (kind == DENSE || kind == DENSE_UPPER) {
        int64_t order = ((int64_t)sqrt(n * COLUMNS) - 1) | 1;
        s.dense = shaped(w->X, order, order);
        s.bytes = order * order * size / (kind == DENSE ? 1 : 2);
    }
    return s;
}

static int forward(ritz_dense X, ritz_dense Y, void *stream, void *A)
{
    (void)stream;
    return ritz_multiply(A, RITZ_PLAIN, ritz_real(1), X, ritz_real(0), Y);
}

static ritz_status create(ritz_operator **A, const trial *t, const source *s)
{
    ritz_context *ctx = t->w->ctx;
    ritz_csr csr = s->csr;
    switch (t->f->kind) {
    case CSC:
        return ritz_csc_create(A, ctx,
                               &(ritz_csc){csr.rows, csr.cols, csr.row_start, csr.column,
                                           .values = csr.values, csr.type});
    case COO:
        return ritz_coo_create(A, ctx, &s->coo);
    case BSR:
        return ritz_bsr_create(A, ctx, &s->bsr);
    case BAND:
    case BAND_ROWS:
        return ritz_band_create(A, ctx, &s->band);
    case DENSE:
    case DENSE_UPPER:
        return ritz_dense_create(A, ctx, s->dense, t->f->kind == DENSE ? RITZ_WHOLE : RITZ_UPPER);
    case CALLBACK:
        return ritz_callback_create(
            A, ctx, &(ritz_callback){csr.rows, csr.cols, csr.type, forward, .user = t->w->A});
    default:
        return ritz_csr_create(A, ctx, &csr);
    }
}

static void note_format(trial *t, const ritz_operator *A)
{
    ritz_operator_info info = ritz_operator_describe(A);
    note(t, "%s%s, %.1f bytes an entry", info.half_stored ? "half " : "",
         ritz_format_name(info.format), info.entries ? (double)info.bytes / info.entries : 0);
}

/* The floor reads the arrays and writes the operator. */
static void time_create(trial *t)
{
    source s = source_of(t);
    while (repeat(t)) {
        ritz_operator *A = NULL;
        if (ok(t, create(&A, t, &s))) {
            t->bytes = s.bytes + fmin(s.bytes, ritz_operator_describe(A).bytes);
            note_format(t, A);
        }
        ritz_operator_destroy(A);
    }
    t->passed = s.bytes;
}

static void time_update(trial *t)
{
    workload *w = t->w;
    ritz_operator *A = operator_with(t, 1, (ritz_plan){.updatable = true});
    while (repeat(t))
        ok(t, ritz_operator_update(A, w->csr.values));
    t->passed = (double)entries_of(w->real) * ritz_type_size(w->type);
    t->bytes = t->passed + fmin(t->passed, matrix_bytes(w, w->A));
    ritz_operator_destroy(A);
}

/* The floor reads the matrix and X, and writes Y. This destroys A. */
static void time_products(trial *t, ritz_operator *A, double matrix, ritz_op op, ritz_order order)
{
    if (!A)
        return;
    ritz_operator_info info = ritz_operator_describe(A);
    int columns = t->f->count;
    ritz_dense X = shaped(t->w->X, op ? info.rows : info.cols, columns);
    ritz_dense Y = shaped(t->w->Y, op ? info.cols : info.rows, columns);
    X.order = Y.order = order;
    while (repeat(t))
        ok(t, ritz_multiply(A, op, ritz_real(1), X, ritz_real(0), Y));
    t->passed = (double)(info.rows + info.cols) * columns * ritz_type_size(info.type);
    t->bytes = t->passed + fmin(matrix, matrix_bytes(t->w, info.entries ? A : t->w->A));
    note_format(t, A);
    ritz_operator_destroy(A);
}

static void time_kind(trial *t)
{
    source s = source_of(t);
    ritz_operator *A = NULL;
    ok(t, create(&A, t, &s));
    time_products(t, A, s.bytes, RITZ_PLAIN, RITZ_COLUMN_MAJOR);
}

static void time_columns(trial *t)
{
    ritz_operator *A = operator_with(t, 1, (ritz_plan){.columns = t->f->count});
    time_products(t, A, INFINITY, RITZ_PLAIN, t->f->kind);
}

static void time_wide(trial *t)
{
    time_products(t, wide_operator(t), INFINITY, t->f->kind, RITZ_COLUMN_MAJOR);
}

static void time_once(trial *t)
{
    workload *w = t->w;
    ritz_dense x = shaped(w->X, w->X.rows, 1), y = shaped(w->Y, w->Y.rows, 1);
    while (repeat(t))
        ok(t, ritz_csr_multiply(w->ctx, &w->csr, t->f->kind, ritz_real(1), x, ritz_real(0), y));
    t->bytes = t->passed = csr_bytes(w, w->real) + 2 * vector_bytes(w);
}

const feature operator_features[] = {
    {"create-csr", time_create, true, CSR},
    {"create-planned", time_create, true, PLANNED},
    {"create-csr64", time_create, false, CSR64},
    {"create-upper", time_create, true, UPPER},
    {"create-csc", time_create, false, CSC},
    {"create-coo", time_create, false, COO},
    {"create-bsr", time_create, false, BSR},
    {"create-band", time_create, false, BAND},
    {"create-band-rows", time_create, false, BAND_ROWS},
    {"create-dense", time_create, false, DENSE},
    {"create-dense-upper", time_create, false, DENSE_UPPER},
    {"update", time_update, true},
    {"product-csr", time_kind, true, CSR, 1},
    {"product-planned", time_kind, true, PLANNED, 1},
    {"product-bsr", time_kind, false, BSR, 1},
    {"product-band", time_kind, false, BAND, 1},
    {"product-dense", time_kind, false, DENSE, 1},
    {"product-dense-upper", time_kind, false, DENSE_UPPER, 1},
    {"product-callback", time_kind, false, CALLBACK, 1},
    {"product-3-by-columns", time_columns, true, RITZ_COLUMN_MAJOR, 3},
    {"product-11-by-columns", time_columns, false, RITZ_COLUMN_MAJOR, COLUMNS},
    {"product-3-by-rows", time_columns, false, RITZ_ROW_MAJOR, 3},
    {"product-11-by-rows", time_columns, true, RITZ_ROW_MAJOR, COLUMNS},
    {"product-wide", time_wide, true, RITZ_PLAIN, 1},
    {"product-adjoint", time_wide, true, RITZ_CONJUGATE_TRANSPOSE, 1},
    {"product-once", time_once, true, RITZ_PLAIN},
    {"product-once-adjoint", time_once, false, RITZ_CONJUGATE_TRANSPOSE},
    {NULL},
};
