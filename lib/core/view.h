/* Scalar types, and the caller's dense views with staging to and from the device. */
#ifndef RZ_CORE_VIEW_H
#define RZ_CORE_VIEW_H

#include "core/context.h"

static inline bool rz_is_complex(ritz_type type)
{
    return type == RITZ_COMPLEX_DOUBLE || type == RITZ_COMPLEX_FLOAT;
}

static inline ritz_type rz_get_single_type(ritz_type type)
{
    return rz_is_complex(type) ? RITZ_COMPLEX_FLOAT : RITZ_FLOAT;
}

static inline ritz_type rz_get_double_type(ritz_type type)
{
    return rz_is_complex(type) ? RITZ_COMPLEX_DOUBLE : RITZ_DOUBLE;
}

/* Machine epsilon. */
static inline double rz_get_epsilon(ritz_type type)
{
    return type == rz_get_single_type(type) ? 0x1p-23 : 0x1p-52;
}

/* Such as "complex float"; null if it is not a type. */
RZ_C const char *rz_get_type_name(ritz_type type);

/* Element (i, j) of a view is at i * row + j * column. */
typedef struct {
    int64_t row, column;
} rz_strides;

RZ_C rz_strides rz_get_strides(ritz_dense view);

/* Rejects a view that is malformed or of another type. The message calls it `name`. */
RZ_C ritz_status rz_validate_view(ritz_context *ctx, const char *name, ritz_dense view,
                                  ritz_type type);

/* The elements from a view's first to its last, padding included. */
RZ_C int64_t rz_get_span(ritz_dense view);

RZ_C bool rz_views_overlap(ritz_dense a, ritz_dense b);

RZ_C ritz_dense rz_get_column(ritz_dense view, int64_t j);
RZ_C ritz_dense rz_get_columns(ritz_dense view, int64_t first, int64_t count);

/* Copies between views of one shape, type and order (any order for one column), in any memory. */
RZ_C void rz_copy_view(ritz_context *ctx, ritz_dense to, ritz_dense from);

/* The view itself if kernels can use it where it is. Otherwise device memory of its shape and
 * order, with its contents if `filled`; rz_unstage_view() copies that back. */
RZ_C ritz_dense rz_stage_view(rz_arena *arena, ritz_dense view, bool filled);
RZ_C void rz_unstage_view(ritz_context *ctx, ritz_dense view, ritz_dense staged);

/* A device copy of the view, column-major and contiguous. */
RZ_C void *rz_duplicate_columns(rz_arena *arena, ritz_dense view);

#endif
