/* The CPU back end's stable sort of pairs. */
#ifndef RZ_CPU_SORT_H
#define RZ_CPU_SORT_H

#include "core/context.h"

void rz_cpu_sort(ritz_context *ctx, void *keys, void *values, int64_t n, size_t width, int bits);

#endif
