/* One kernel of a loop's recorded body. */
#ifndef RZ_CORE_CALL_H
#define RZ_CORE_CALL_H

#include "core/loop.h"

typedef struct rz_call {
    struct rz_call *next;
    rz_kernel *kernel;
    int64_t n;
    bool on_host, is_collective;
    bool is_external; /* it queues work through another library, so it cannot be a graph node */
    max_align_t arguments[];
} rz_call;

#endif
