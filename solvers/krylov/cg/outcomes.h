/* The buffers and failure reports of the batched and multi-shift solvers. */
#ifndef RZ_CG_OUTCOMES_H
#define RZ_CG_OUTCOMES_H

#include "core/view.h"
#include "ritz/many.h"

/* Memory that is kept from solve to solve, and grows when it must. Start it zeroed. */
typedef struct {
    void *data;
    int64_t count;
} rz_buffer;

void *rz_reserve(rz_arena *arena, rz_buffer *buffer, int64_t count, size_t size);
void *rz_reserve_host(rz_arena *arena, rz_buffer *buffer, int64_t count, size_t size);

/* rz_stage_view(), into a buffer. */
ritz_dense rz_stage_in_buffer(rz_arena *arena, rz_buffer *buffer, ritz_dense view, bool is_input);

/* The systems that have not converged. Start it zeroed. */
typedef struct {
    int64_t count, first_index;
    ritz_outcome outcome; /* of the first */
} rz_failure_summary;

void rz_record_outcome(rz_failure_summary *failures, int64_t index, ritz_outcome outcome);

/* Fails with RITZ_NOT_CONVERGED if there are any. `noun` is such as "system". */
void rz_report_failures(ritz_context *ctx, rz_failure_summary failures, int64_t total,
                        const char *noun, int base);

#endif
