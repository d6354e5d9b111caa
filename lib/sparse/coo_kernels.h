/* The coordinates of a matrix's entries or blocks. */
#include "core/kernel.h"
#include "ritz/operator.h"

typedef struct {
    int64_t rows, cols, count;
    int32_t *row, *column;
} coordinates;

ROW void check_place_row(const coordinates *v, int64_t e, double *t)
{
    if (v->row[e] < 0 || v->row[e] >= v->rows || v->column[e] < 0 || v->column[e] >= v->cols)
        record_first_index(t, e);
}
RZ_REDUCTION(INDEX, find_invalid_coordinates, coordinates, check_place_row, 0, 1)

typedef struct {
    coordinates blocks, values;
    int block;
    bool by_rows;
    ritz_stored stored;
} expansion_args;

/* Counts the values to ignore, in the other triangle of a diagonal block, and puts them last. */
ROW void expand_block_row(const expansion_args *v, int64_t e, double *ignored)
{
    int64_t line = e / v->block, k = line / v->block;
    int fast = (int)(e - line * v->block), slow = (int)(line - k * v->block);
    int r = v->by_rows ? slow : fast, c = fast + slow - r;
    int32_t i = v->blocks.row[k], j = v->blocks.column[k];
    bool ignore = i == j && (v->stored == RITZ_UPPER ? c < r : v->stored == RITZ_LOWER && c > r);
    v->values.row[e] = ignore ? (int32_t)v->values.rows : i * v->block + r;
    v->values.column[e] = j * v->block + c;
    *ignored += ignore;
}
RZ_REDUCTION(INDEX, expand_blocks, expansion_args, expand_block_row, 1, 0)
