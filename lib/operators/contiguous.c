#include "operators/contiguous.h"

#include "operators/contiguous_kernels.h"

void rz_contiguous_setup(ritz_operator *A, rz_contiguous_adapter *packed)
{
    size_t size = ritz_type_size(A->info.type);
    packed->x = rz_arena_allocate(&A->layout_arena, A->info.cols * packed->width, size);
    packed->y = rz_arena_allocate_zeroed(&A->layout_arena, A->info.rows * packed->width, size);
}

static bool is_contiguous(rz_strides strides, int64_t rows, int64_t columns)
{
    return strides.row == 1 && (columns == 1 || strides.column == rows);
}

void rz_contiguous_apply(const ritz_operator *A, const rz_contiguous_adapter *packed,
                         const rz_spmv_args *p)
{
    ritz_context *ctx = A->arena.ctx;
    ritz_type type = A->info.type;
    int64_t rows = A->info.rows, cols = A->info.cols, size = (int64_t)ritz_type_size(type);
    bool conjugated = packed->conjugated, empty = !rows || !cols;
    bool bare = rz_is_axpby(p) && !p->add[0].vector && p->alpha.re == 1 && p->alpha.im == 0;
    for (int64_t first = 0; first < p->columns; first += packed->width) {
        int64_t count = rz_min(packed->width, p->columns - first);
        ritz_dense X = ritz_view(type, packed->x, cols, count, RITZ_COLUMN_MAJOR, 0);
        ritz_dense Y = ritz_view(type, packed->y, rows, count, RITZ_COLUMN_MAJOR, 0);
        if (!empty && !conjugated && is_contiguous(p->x_strides, cols, count))
            X.data = (char *)p->x + first * p->x_strides.column * size;
        else
            pack_x(ctx, type, cols, (packing_args){*p, X.data, cols, first, count, conjugated});
        if (!empty && !conjugated && is_contiguous(p->y_strides, rows, count) && bare &&
            packed->checks_stop_flag)
            Y.data = (char *)p->y + first * p->y_strides.column * size;
        if (!empty || packed->is_collective)
            packed->multiply(A, X, Y);
        if (Y.data == packed->y)
            store_packed(ctx, type, rows,
                         (packing_args){*p, Y.data, rows, first, count, conjugated});
    }
}
