/* The COO buffer: matrix entries in file order, for reading and writing. Host memory only. */
#ifndef RZ_MMIO_COO_H
#define RZ_MMIO_COO_H

#include "core/context.h"

/* Shorter loops stay on one thread. */
enum { RZ_MIN_PARALLEL_COUNT = 1 << 15 };

typedef enum { RZ_COO_GENERAL, RZ_COO_SYMMETRIC, RZ_COO_HERMITIAN, RZ_COO_SKEW } rz_coo_symmetry;

typedef struct {
    int64_t rows, cols, count;
    int component_count; /* doubles in a value: 1, or 2 if complex */
    rz_coo_symmetry symmetry;
    bool has_indices;      /* else dense: every element, or the lower triangle */
    bool row_major;        /* if dense */
    int32_t *row, *column; /* if has_indices; 0-based */
    double *values;

    bool distributed;          /* see distribute.h; this rank then holds `count` entries */
    int64_t first;             /* file index of the first of them */
    int64_t unknowns_per_node; /* if each row is a node; else 0 */
    int64_t first_row;         /* global index, after redistribution */
} rz_coo;

/* Returns a chunk size that gives each thread several chunks. */
int64_t rz_get_chunk_bytes(int64_t bytes);

/* Long parallel loops run in batches, with a poll for interrupts between them. Returns the batch
 * size for `count` iterations that process `entry_count` matrix entries in total. */
int64_t rz_get_batch_size(int64_t count, int64_t entry_count);

/* Runs the statement for each batch [first, end) of [0, count), until ctx has failed. */
#define RZ_FOR_EACH_BATCH(ctx, first, end, count, entry_count)                   \
    for (int64_t first = 0, end; /* NOLINT(bugprone-macro-parentheses) */        \
         (end) = rz_min((first) + rz_get_batch_size(count, entry_count), count), \
                 (first) < (count) && !rz_poll_interrupt(ctx);                   \
         (first) = (end))

/* rz_arena_allocate_host() on huge pages, left untouched for first-touch placement. */
void *rz_allocate_huge_pages(rz_arena *arena, int64_t count, size_t size);

/* Allocates the arrays for `count` entries. */
void rz_coo_allocate(rz_arena *arena, rz_coo *coo);

/* Converts a dense buffer to its nonzero entries, with indices. */
void rz_coo_sparsify(rz_arena *arena, rz_coo *coo);

/* Exchanges rows and columns. */
void rz_coo_transpose(rz_coo *coo);

/* Replaces each entry of a symmetric, Hermitian or skew matrix by its mirror image. */
void rz_coo_switch_triangle(rz_coo *coo);

/* Returns s such that this component of A(j, i) is s times that of A(i, j). */
static inline double rz_get_mirror_sign(rz_coo_symmetry symmetry, int component)
{
    return symmetry == RZ_COO_SKEW || (symmetry == RZ_COO_HERMITIAN && component) ? -1 : 1;
}

bool rz_is_nondecreasing(const int32_t *index, int64_t count);

#endif
