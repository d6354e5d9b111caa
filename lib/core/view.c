#include "core/view.h"

#include <inttypes.h>

size_t ritz_type_size(ritz_type type)
{
    size_t part = type == rz_get_single_type(type) ? sizeof(float) : sizeof(double);
    return rz_is_complex(type) ? 2 * part : part;
}

const char *rz_get_type_name(ritz_type type)
{
    static const char *const names[] = {"double", "float", "complex double", "complex float"};
    return (unsigned)type < RZ_COUNT(names) ? names[type] : NULL;
}

/* A view as `count` runs of `length` adjacent elements, `pitch` elements apart. */
typedef struct {
    int64_t count, length, pitch;
} runs;

static runs get_layout(ritz_dense view)
{
    bool by_rows = view.order == RITZ_ROW_MAJOR;
    int64_t length = by_rows ? view.cols : view.rows;
    return (runs){by_rows ? view.rows : view.cols, length, view.stride ? view.stride : length};
}

rz_strides rz_get_strides(ritz_dense view)
{
    int64_t pitch = get_layout(view).pitch;
    return view.order == RITZ_ROW_MAJOR ? (rz_strides){pitch, 1} : (rz_strides){1, pitch};
}

ritz_status rz_validate_view(ritz_context *ctx, const char *name, ritz_dense view, ritz_type type)
{
    if (!rz_get_type_name(view.type) || (unsigned)view.order > RITZ_ROW_MAJOR)
        return rz_set_error(ctx, RITZ_BAD_INPUT,
                            "%s has an invalid type or order: type = %d, order = %d", name,
                            (int)view.type, (int)view.order);
    if (view.type != type)
        return rz_set_error(ctx, RITZ_BAD_INPUT, "%s has type %s; expected %s", name,
                            rz_get_type_name(view.type), rz_get_type_name(type));
    if (view.rows < 0 || view.cols < 0)
        return rz_set_error(ctx, RITZ_BAD_INPUT, "%s has a negative size, %" PRId64 "x%" PRId64,
                            name, view.rows, view.cols);
    runs shape = get_layout(view);
    if (shape.pitch < shape.length)
        return rz_set_error(ctx, RITZ_BAD_INPUT,
                            "%s is %" PRId64 "x%" PRId64 ", but its leading dimension, %" PRId64
                            ", is less than its %s count",
                            name, view.rows, view.cols, shape.pitch,
                            view.order == RITZ_ROW_MAJOR ? "column" : "row");
    if (!view.data && view.rows && view.cols)
        return rz_set_error(ctx, RITZ_BAD_INPUT,
                            "%s is %" PRId64 "x%" PRId64 ", but its data is NULL", name, view.rows,
                            view.cols);
    return ctx->status;
}

int64_t rz_get_span(ritz_dense view)
{
    runs shape = get_layout(view);
    return shape.count && shape.length ? (shape.count - 1) * shape.pitch + shape.length : 0;
}

/* Exact, so that two blocks of one array may interleave. */
bool rz_views_overlap(ritz_dense a, ritz_dense b)
{
    runs p = get_layout(a), q = get_layout(b);
    if (!rz_get_span(a) || !rz_get_span(b))
        return false;
    int64_t size = (int64_t)ritz_type_size(a.type), pitch = q.pitch * size;
    int64_t shift = (int64_t)((uintptr_t)a.data - (uintptr_t)b.data);
    if (shift >= rz_get_span(b) * size || -shift >= rz_get_span(a) * size)
        return false;
    for (int64_t run = 0; run < (p.pitch == q.pitch && shift >= 0 ? 1 : p.count); run++) {
        int64_t begin = shift + run * p.pitch * size, end = begin + p.length * size;
        int64_t last = rz_min((end - 1) / pitch, q.count - 1); /* b's last run to start before */
        if (end > 0 && last * pitch + q.length * size > begin)
            return true;
    }
    return false;
}

ritz_dense rz_get_column(ritz_dense view, int64_t j)
{
    rz_strides strides = rz_get_strides(view);
    char *data =
        view.data ? (char *)view.data + j * strides.column * ritz_type_size(view.type) : NULL;
    return ritz_view(view.type, data, view.rows, 1, RITZ_ROW_MAJOR, strides.row);
}

ritz_dense rz_get_columns(ritz_dense view, int64_t first, int64_t count)
{
    return ritz_view(view.type, rz_get_column(view, first).data, view.rows, count, view.order,
                     get_layout(view).pitch);
}

void rz_copy_view(ritz_context *ctx, ritz_dense to, ritz_dense from)
{
    size_t size = ritz_type_size(to.type);
    bool one_column = to.cols == 1;
    runs p = get_layout(one_column ? rz_get_column(to, 0) : to);
    runs q = get_layout(one_column ? rz_get_column(from, 0) : from);
    rz_copy_2d(ctx, to.data, p.pitch * size, from.data, q.pitch * size, p.length * size, p.count);
}

ritz_dense rz_stage_view(rz_arena *arena, ritz_dense view, bool filled)
{
    size_t size = ritz_type_size(view.type);
    if (arena->ctx->status || rz_is_on_device(arena->ctx, view.data, size))
        return view;
    void *data = rz_arena_allocate(arena, view.rows * view.cols, size);
    ritz_dense staged = ritz_view(view.type, data, view.rows, view.cols, view.order, 0);
    if (filled)
        rz_copy_view(arena->ctx, staged, view);
    return staged;
}

void rz_unstage_view(ritz_context *ctx, ritz_dense view, ritz_dense staged)
{
    if (staged.data != view.data)
        rz_copy_view(ctx, view, staged);
}

void *rz_duplicate_columns(rz_arena *arena, ritz_dense view)
{
    rz_arena scratch = {arena->ctx};
    ritz_dense from = rz_stage_view(&scratch, view, true);
    void *data = rz_arena_allocate(arena, view.rows * view.cols, ritz_type_size(view.type));
    ritz_dense to = ritz_view(view.type, data, view.rows, view.cols, RITZ_COLUMN_MAJOR, 0);
    for (int64_t j = 0; j < view.cols; j++)
        rz_copy_view(arena->ctx, rz_get_column(to, j), rz_get_column(from, j));
    rz_arena_free_all(&scratch);
    return data;
}
