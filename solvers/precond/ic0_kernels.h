/* Incomplete Cholesky factorisation, a level at a time. A row joins the queue when the last of the
 * rows that it needs is done. The queue's order varies from run to run, but no value does. */
#include "comm/global_kernel.h"
#include "sparse/csr.h"

enum { FACTORING, FACTORED, PIVOT_FAILED, TOO_NARROW };

/* The host gets through so many entries in less time than a GPU waits between two levels. */
enum { NARROW_LEVEL = 256 };

typedef struct {
    int stop;
    int32_t failed;
    int64_t begin, end; /* the level, in the queue */
    int64_t tail, levels;
} factor_progress;

typedef struct {
    rz_csr lower; /* from rz_extract_definite_lower() */
    rz_csr users; /* the transposed pattern */
    scalar *factor;
    double shift;
    int64_t *waiting; /* for so many rows */
    int32_t *queue;
    factor_progress *progress;
    int64_t workers, usual; /* lane groups, and the mean row length */
    int64_t trial_levels;   /* after so many, narrow levels end the loop */
} factor_args;

ROW void enqueue(const factor_args *v, int64_t i)
{
    v->queue[atomic_add(&v->progress->tail, 1)] = (int32_t)i;
}

ROW void first_level_row(const factor_args *v, int64_t i)
{
    v->waiting[i] = v->lower.row_offsets[i + 1] - v->lower.row_offsets[i] - 1;
    if (!v->waiting[i])
        enqueue(v, i);
}
RZ_KERNEL(INDEX, queue_first_level, factor_args, first_level_row)

/* The rows that were queued last are the next level. */
ROW void next_level(const factor_args *v, int64_t only, double *size)
{
    (void)only;
    v->progress->begin = v->progress->end;
    v->progress->end = v->progress->tail;
    size[0] += (double)(v->progress->end - v->progress->begin);
}

ROW void check_level(const factor_args *v, const double *size)
{
    factor_progress *p = v->progress;
    bool narrow = ++p->levels > v->trial_levels && p->end * v->usual < NARROW_LEVEL * p->levels;
    p->stop = p->failed ? PIVOT_FAILED : size[0] == 0 ? FACTORED : narrow ? TOO_NARROW : FACTORING;
}
RZ_LOCAL_LOOP_KERNEL(INDEX, open_level, factor_args, NOTHING, next_level, 1, check_level)

/* The sum of L(i,c) conj(L(j,c)) over c < j, where (i,j) is entry k. Either row may be dense, so
 * the lanes walk the shorter and search the other. */
ROW scalar overlap(const factor_args *v, int64_t i, int64_t k, rz_lanes lanes)
{
    const int32_t *column = v->lower.column_indices;
    int64_t j = column[k], own = v->lower.row_offsets[i];
    int64_t other = v->lower.row_offsets[j], other_end = v->lower.row_offsets[j + 1] - 1;
    bool walks_own = k - own <= other_end - other;
    int64_t walk_end = walks_own ? k : other_end, search_end = walks_own ? other_end : k;
    int64_t found = walks_own ? other : own;
    scalar sum = 0;
    for (int64_t at = (walks_own ? own : other) + lanes.index; at < walk_end; at += lanes.size) {
        found = rz_lower_bound(column, found, search_end, column[at]);
        if (found < search_end && column[found] == column[at])
            sum += v->factor[walks_own ? at : found] * conjugate(v->factor[walks_own ? found : at]);
    }
    return lanes_sum_scalar(lanes, sum);
}

/* Says whether the pivot will do. Every lane stores each entry, so that none waits for another. */
ROW bool factor_row(const factor_args *v, int64_t i, rz_lanes lanes)
{
    const scalar *value = (const scalar *)v->lower.values;
    int64_t last = v->lower.row_offsets[i + 1] - 1;
    double pivot = real_part(value[last]) + v->shift;
    for (int64_t k = v->lower.row_offsets[i]; k < last; k++) {
        real root = real_part(v->factor[v->lower.row_offsets[v->lower.column_indices[k] + 1] - 1]);
        scalar entry = v->factor[k] = (value[k] - overlap(v, i, k, lanes)) / root;
        pivot -= inner(entry, entry);
    }
    v->factor[last] = make_scalar(sqrt(pivot), 0);
    return pivot > 1e-8;
}

ROW void level_worker(const factor_args *v, int64_t worker, rz_lanes lanes)
{
    for (int64_t at = v->progress->begin + worker; at < v->progress->end; at += v->workers) {
        int64_t i = v->queue[at];
        if (!factor_row(v, i, lanes))
            atomic_compare_and_swap(&v->progress->failed, 0, 1);
        for (int64_t k = v->users.row_offsets[i] + 1 + lanes.index; k < v->users.row_offsets[i + 1];
             k += lanes.size)
            if (atomic_add(&v->waiting[v->users.column_indices[k]], -1) == 1)
                enqueue(v, v->users.column_indices[k]);
    }
}
RZ_LANES_KERNEL(TYPED, factor_level, factor_args, level_worker)

typedef struct {
    const scalar *y;
    double *square;
} square_args;

ROW void square_row(const square_args *v, int64_t i, double *sum)
{
    sum[0] += inner(v->y[i], v->y[i]);
}

ROW void square_finish(const square_args *v, const double *sum)
{
    *v->square = sum[0];
}
RZ_LOOP_KERNEL(TYPED, square_half_solution, square_args, NOTHING, square_row, 1, square_finish)
