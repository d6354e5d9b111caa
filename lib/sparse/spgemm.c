#include "sparse/spgemm.h"

#include "core/sort.h"

static void run(ritz_context *ctx, rz_spgemm_args *v, rz_spgemm_phase stage)
{
    rz_kernel *kernel =
        rz_is_complex(v->A.type)
            ? RZ_FOR_BACKEND(ctx, rz_spgemm_cpu_complex_double, rz_spgemm_gpu_complex_double)
            : RZ_FOR_BACKEND(ctx, rz_spgemm_cpu_double, rz_spgemm_gpu_double);
    v->stage = stage;
    rz_launch(ctx, kernel, v->A.rows, v, sizeof *v);
}

void rz_spgemm(rz_arena *arena, rz_csr *C, const rz_csr *A, const rz_csr *B, const int32_t *wanted)
{
    ritz_context *ctx = arena->ctx;
    rz_spgemm_args v = {.A = *A, *B, *C, wanted, rz_compute_max_row_length(ctx, A)};
    if (C->row_offsets) {
        if (!v.C.values)
            v.C.values = rz_arena_allocate(arena, rz_get_value_count(C), ritz_type_size(C->type));
        run(ctx, &v, RZ_NUMERIC);
    } else {
        v.C = rz_csr_create_shape(arena, A->rows, B->cols, A->block, A->type);
        v.long_rows = rz_arena_allocate(arena, (int64_t)A->rows + 1, sizeof *v.long_rows);
        rz_fill_bytes(ctx, v.long_rows, 0, sizeof *v.long_rows);
        run(ctx, &v, RZ_SYMBOLIC_COUNT);
        rz_csr_allocate(arena, &v.C);
        run(ctx, &v, RZ_SYMBOLIC_FILL);
        rz_arena_free(arena, v.long_rows);
    }
    *C = v.C;
}
