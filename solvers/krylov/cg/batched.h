/* The kernel that solves small systems with one pattern, each by one thread block. */
#ifndef RZ_CG_BATCHED_H
#define RZ_CG_BATCHED_H

#include "core/kernel.h"
#include "ritz/many.h"
#include "sparse/import.h"

typedef enum {
    RZ_INPUT_OK,
    RZ_NONFINITE_ENTRY,
    RZ_ASYMMETRY,
    RZ_NONFINITE_B,
    RZ_NONFINITE_GUESS
} rz_input_error;

typedef struct {
    ritz_outcome outcome;
    rz_input_error input_error; /* if there is one, the system is not solved */
    int32_t row, column;        /* of the input error */
} rz_batch_result;

typedef struct {
    void *data;
    rz_strides strides; /* a column for each system */
} rz_batch_array;

/* The kernel's n counts the systems. */
typedef struct {
    rz_import pattern;
    rz_batch_array values, b, x;
    ritz_batch_options options;
    rz_batch_result *results;

    size_t workspace_bytes; /* of a block: the values, RZ_BATCH_VECTORS vectors and the scale */
    char *workspaces;       /* block_count of them; null for a GPU's shared memory */
    int block_count;
} rz_batch;

enum { RZ_BATCH_VECTORS = 5, RZ_BATCH_SHARED_BYTES = 46 << 10 };

RZ_DECLARE_KERNELS(batch);

#endif
