/* A thread's loop over items [begin, end), for each kernel shape. */
#ifndef RZ_CPU_KERNEL_LOOPS_H
#define RZ_CPU_KERNEL_LOOPS_H

#include "backend/cpu/parallel.h"

#define FLATTENED __attribute__((flatten))

#define FOR_ROWS(row)                     \
    for (int64_t i = begin; i < end; i++) \
    row
#define FOR_PREPARED FOR_ROWS
#define FOR_LANES(row)             \
    const rz_lanes lanes = {0, 1}; \
    FOR_ROWS(row)

#define EACH_ENTRY(row)                                                          \
    for (int64_t k = begin, i = rz_csr_find_row(&v->A, k); k < end; i++)         \
        for (int64_t last = rz_min(v->A.row_offsets[i + 1], end); k < last; k++) \
    row

/* The first copy is compiled without the loops over a block. */
#define FOR_ENTRIES(row)   \
    if (v->A.block == 1) { \
        EACH_ENTRY(row);   \
    } else                 \
        EACH_ENTRY(row)

/* Puts an rz_range_function in place of a kernel's rows, where the compiler cannot vectorise
 * them. */
#define TUNED_RANGE(name, range) static rz_range_function *const name##_tuned = range;

#endif
