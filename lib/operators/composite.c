#include "operators/composite.h"

#include "operators/composite_kernels.h"
#include "operators/contiguous.h"
#include "operators/distributed.h"

typedef struct {
    const ritz_operator *first, *second;
    double shift;
    rz_contiguous_adapter packed;
} layout;

static void apply(const ritz_operator *A, const rz_spmv_args *product)
{
    rz_contiguous_apply(A, &((const layout *)A->layout)->packed, product);
}

static ritz_operator *create_composite_operator(layout own, int64_t n,
                                                rz_contiguous_multiply *multiply)
{
    static const rz_operator_ops kind = {.format = RITZ_FORMAT_CALLBACK, .apply = apply};
    ritz_context *ctx = own.first->arena.ctx;
    ritz_operator *A = rz_operator_allocate(ctx, n, n, own.first->info.type);
    if (!A)
        return NULL;
    own.packed = (rz_contiguous_adapter){multiply, .checks_stop_flag = true,
                                         .is_collective = rz_is_distributed(ctx), .width = 1};
    rz_contiguous_setup(A, &own.packed);
    A->layout = rz_arena_allocate_host(&A->layout_arena, 1, sizeof own);
    if (A->layout)
        *(layout *)A->layout = own;
    A->ops = &kind;
    A->hermitian = true;
    A->info.entries = own.first->info.entries + (own.second ? own.second->info.entries : 0);
    rz_operator_finish(ctx, &A, A);
    return A;
}

static void multiply_shifted(const ritz_operator *A, ritz_dense x, ritz_dense y)
{
    const layout *own = A->layout;
    if (own->second)
        rz_spmv(own->second, (rz_spmv_args){x.data, y.data, {1}});
    rz_spmv(own->first,
            (rz_spmv_args){x.data, y.data, {1}, {{own->second ? y.data : x.data, {-own->shift}}}});
}

static ritz_operator *assemble_shifted(ritz_operator *A, double shift, ritz_operator *M)
{
    rz_global_sizes sizes = rz_compute_global_sizes(A);
    ritz_context *ctx = A->arena.ctx;
    rz_arena scratch = {ctx}, arena = {ctx};
    ritz_type type = A->info.type;
    int64_t n = A->info.rows;
    rz_distributed_csr a = rz_operator_unpack_distributed(A, &scratch);
    rz_distributed_csr m = M ? rz_operator_unpack_distributed(M, &scratch)
                             : (rz_distributed_csr){{.nonzero_count = n}};
    rz_import sum = {.values = a.csr.nonzero_count + m.csr.nonzero_count,
                     .first_row = sizes.first_row,
                     .all_rows = sizes.rows};
    triplet_args v = {a,
                      1,
                      .first_row = sum.first_row,
                      rz_arena_allocate(&scratch, sum.values, sizeof *v.row),
                      rz_arena_allocate(&scratch, sum.values, sizeof *v.column),
                      rz_arena_allocate(&scratch, sum.values, ritz_type_size(type))};
    list_scaled_triplets(ctx, type, a.csr.nonzero_count, v);
    v.matrix = m;
    v.factor = -shift;
    v.first = a.csr.nonzero_count;
    list_scaled_triplets(ctx, type, m.csr.nonzero_count, v);
    rz_csr_free(&scratch, &a.csr);
    rz_csr_free(&scratch, &m.csr);

    int32_t *place = rz_arena_allocate(&scratch, sum.values, sizeof *place);
    sum.halo = rz_halo_create(&arena, a.halo.rank_offsets, 1, (rz_indices){.int64 = v.column},
                              sum.values, place);
    rz_arena_free(&scratch, v.column);
    sum.given = (rz_csr){(int32_t)n, (int32_t)(n + rz_get_ghost_count(&sum.halo)), 1, type};
    rz_import_entries(&arena, &sum, v.row, place, v.value);
    rz_arena_free_all(&scratch);
    ritz_operator *shifted = rz_operator_from_import(&arena, &sum, (ritz_plan){.products = 10000});
    if (shifted)
        shifted->hermitian = true; /* rounding may be large next to what the shift leaves */
    return shifted;
}

ritz_operator *rz_create_matrix_free_shifted(ritz_operator *A, double shift, ritz_operator *M)
{
    ritz_operator *shifted =
        create_composite_operator((layout){A, M, shift}, A->info.rows, multiply_shifted);
    if (shifted)
        shifted->parts_verified = true; /* rounding may be large next to what the shift leaves */
    return shifted;
}

ritz_operator *rz_create_shifted_operator(ritz_operator *A, double shift, ritz_operator *M)
{
    if (rz_has_entries(A) && (!M || rz_has_entries(M)))
        return assemble_shifted(A, shift, M);
    return rz_create_matrix_free_shifted(A, shift, M);
}

static void multiply_augmented(const ritz_operator *A, ritz_dense x, ritz_dense y)
{
    const layout *own = A->layout;
    size_t upper = own->first->info.rows * ritz_type_size(x.type);
    rz_spmv(own->first, (rz_spmv_args){(char *)x.data + upper, y.data, {1}});
    rz_spmv(own->second, (rz_spmv_args){x.data, (char *)y.data + upper, {1}});
}

ritz_operator *rz_create_augmented_operator(ritz_operator *A)
{
    return create_composite_operator(
        (layout){A, rz_operator_get_transposed(A, RITZ_CONJUGATE_TRANSPOSE)},
        A->info.rows + A->info.cols, multiply_augmented);
}
