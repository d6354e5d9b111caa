#include "tests/support/reference.h"

#include "dense/gemm.h"

/* A random rows x cols factor, as `op` of a view, and its entries. */
static rz_gemm_operand make_operand(ref_matrix *M, ritz_op op, ritz_order order, uint64_t *seed)
{
    ritz_dense view = ref_dense(M->type, op ? M->cols : M->rows, op ? M->rows : M->cols, order,
                                ref_random_index(seed, 3), *seed);
    for (int64_t i = 0; i < M->rows; i++)
        for (int64_t j = 0; j < M->cols; j++) {
            ref_number a = op ? ref_get(view, j, i) : ref_get(view, i, j);
            ref_add(M, i, j, op == RITZ_CONJUGATE_TRANSPOSE ? conj(a) : a);
        }
    view = ref_on_device(view);
    return op == RITZ_PLAIN       ? rz_plain(view)
           : op == RITZ_TRANSPOSE ? rz_transposed(view)
                                  : rz_adjoint(view);
}

/* The later variants are long in m or in k, which the CPU cuts into pieces. */
typedef struct {
    const char *name;
    int64_t m, k; /* zeros: small and random */
} gemm_shape;

static const gemm_shape shapes[] = {
    {"small", 0, 0},
    {"tall", 6001, 9},
    {"long inner dimension", 9, 6001},
};

static void check_gemm(const gemm_shape *shape, ritz_type type, ritz_op op_a, ritz_op op_b,
                       uint64_t seed)
{
    for (int orders = 0; orders < 8; orders += shape->m ? 3 : 1) {
        ritz_order order = orders % 2;
        int64_t m = 1 + ref_random_index(&seed, 9), k = ref_random_index(&seed, 12);
        int64_t n = ref_random_index(&seed, 2) ? 1 : 5;
        if (shape->m) {
            m = shape->m;
            k = shape->k;
        }
        ref_matrix A = ref_empty(type, m, k), B = ref_empty(type, k, n);
        rz_gemm_operand a = make_operand(
            &A, op_a, op_a == RITZ_CONJUGATE_TRANSPOSE ? order : orders / 2 % 2U, &seed);
        rz_gemm_operand b =
            make_operand(&B, op_b, op_b == RITZ_CONJUGATE_TRANSPOSE ? order : orders / 4U, &seed);
        ritz_dense C = ref_dense(type, m, n, order, ref_random_index(&seed, 3), 1),
                   c = ref_on_device(C);
        ref_number alpha = ref_random_number(&seed, type),
                   beta = 4 + ref_random_number(&seed, type);
        rz_gemm(ctx, ritz_complex(creal(alpha), cimag(alpha)), a, b,
                ritz_complex(creal(beta), cimag(beta)), c);
        ASSERT_OK(ctx->status);
        ritz_dense exact =
            ref_multiply(&A, RITZ_PLAIN, alpha, ref_to_dense(&B, RITZ_COLUMN_MAJOR, 0), beta, C);
        ck_assert_double_le(ref_error(ref_on_host(c), exact), ref_get_rounding_tolerance(type));
    }
}

TEST_CASES(every_op_and_order, shapes)
{
    uint64_t seed = 36 * (test_case - shapes);
    for (ritz_op op_b = RITZ_PLAIN; op_b <= RITZ_CONJUGATE_TRANSPOSE; op_b++)
        for (ritz_op op_a = RITZ_PLAIN; op_a <= RITZ_CONJUGATE_TRANSPOSE; op_a++)
            for (ritz_type type = RITZ_DOUBLE; type <= RITZ_COMPLEX_FLOAT; type++)
                check_gemm(test_case, type, op_a, op_b, ++seed);
}
