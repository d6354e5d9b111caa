#include "tests/support/harness.h"

#include "core/sort.h"
#include "core/view.h"

TEST(memory_makes_a_round_trip)
{
    double sent[3] = {1, 2, 3}, back[3] = {0};
    void *device = NULL;
    ASSERT_OK(ritz_allocate(ctx, &device, sizeof sent));
    ASSERT_OK(ritz_copy(ctx, device, sent, sizeof sent));
    ASSERT_OK(ritz_copy(ctx, back, device, sizeof sent));
    ck_assert_mem_eq(sent, back, sizeof sent);
    ritz_free(ctx, device);
}

TEST(an_impossible_allocation_is_a_recoverable_error)
{
    void *device = NULL;
    ASSERT_FAILS(ritz_allocate(ctx, &device, SIZE_MAX), RITZ_OUT_OF_MEMORY, "memory");
    ck_assert_ptr_null(device);
    ASSERT_OK(ritz_wait(ctx));
    ck_assert_str_eq(ritz_error(ctx), "");
}

TEST(a_missing_gpu_never_falls_back)
{
    ritz_context *other = NULL;
    ritz_context_options options = {.device = RITZ_DEVICE_GPU, .gpu = 1000};
    ck_assert_int_eq(ritz_context_create(&other, &options), RITZ_DEVICE_FAILURE);
    ck_assert_ptr_nonnull(strstr(ritz_error(other), "GPU 1000"));
    ck_assert_int_eq(ritz_wait(other), RITZ_BAD_INPUT);
    ritz_context_destroy(other);
}

TEST(scan_gives_offsets)
{
    int64_t counts[] = {3, 0, 5, -77}, offsets[] = {0, 3, 3, 8};
    int64_t *device = on_device(counts, sizeof counts);
    ck_assert_int_eq(rz_scan(ctx, device, 3), 8);
    ASSERT_OK(ritz_copy(ctx, counts, device, sizeof counts));
    for (int i = 0; i < RZ_COUNT(counts); i++)
        ck_assert_int_eq(counts[i], offsets[i]);
}

#ifdef HAVE_CUDA
int cudaSetDevice(int device);

TEST(a_failure_of_the_programs_own_cuda_call_does_no_harm)
{
    int64_t *counts = on_device((int64_t[]){3, 5, 0}, 3 * sizeof *counts);
    ck_assert_int_ne(cudaSetDevice(1000), 0);
    ck_assert_int_eq(rz_scan(ctx, counts, 2), 8);
}
#endif

/* The pages between the two columns are never touched. */
TEST(columns_may_lie_gigabytes_apart)
{
    int64_t stride = (1 << 28) + 2;
    double *far = allocate_test_memory(stride + 2, sizeof *far), sent[] = {1, 2, 3, 4},
           back[4] = {0};
    ritz_dense apart = ritz_matrix(far, 2, 2, RITZ_COLUMN_MAJOR, stride);
    ritz_dense device = ritz_matrix((double *)on_device(sent, sizeof sent), 2, 2, apart.order, 0);
    rz_copy_view(ctx, apart, device);
    far[stride] *= 10;
    rz_copy_view(ctx, device, apart);
    rz_copy_to_host(ctx, back, device.data, sizeof back);
    ASSERT_OK(ctx->status);
    ck_assert(back[0] == 1 && back[1] == 2 && back[2] == 30 && back[3] == 4);
}

TEST_EACH(sort_is_stable, 3)
{
    enum { N = 5000 };
    int bits = 5 + 9 * variant;
    int32_t key[N], origin[N];
    for (int i = 0; i < N; i++) {
        key[i] = (int32_t)(rz_hash(i) >> (64 - bits));
        origin[i] = i;
    }
    int32_t *keys = on_device(key, sizeof key), *origins = on_device(origin, sizeof origin);
    rz_sort32(ctx, keys, origins, N, bits);
    ASSERT_OK(ritz_copy(ctx, key, keys, sizeof key));
    ASSERT_OK(ritz_copy(ctx, origin, origins, sizeof origin));
    for (int i = 1; i < N; i++) {
        ck_assert_int_eq(key[i], (int32_t)(rz_hash(origin[i]) >> (64 - bits)));
        ck_assert(key[i - 1] < key[i] || (key[i - 1] == key[i] && origin[i - 1] < origin[i]));
    }
}

typedef enum {
    RANDOM_KEYS,
    ASCENDING_KEYS,
    DESCENDING_KEYS,
    FEW_DISTINCT_KEYS,
    LOW_HALF_SORTED_KEYS
} key_pattern;

static int64_t generate_key(key_pattern pattern, int64_t i)
{
    int64_t random = (int64_t)(rz_hash(i) >> 2);
    const int64_t keys[] = {random, i / 3, (1 << 20) - i / 3, (random & 1) << 61 | (random & 6),
                            random % 5000 << 32 | i / 7};
    return keys[pattern];
}

static const struct {
    const char *name;
    key_pattern pattern;
    int64_t count;
} sort_cases[] = {
    {"2 random keys", RANDOM_KEYS, 2},
    {"2 ascending keys", ASCENDING_KEYS, 2},
    {"2 descending keys", DESCENDING_KEYS, 2},
    {"2 few distinct keys", FEW_DISTINCT_KEYS, 2},
    {"2 low half sorted keys", LOW_HALF_SORTED_KEYS, 2},
    {"33 random keys", RANDOM_KEYS, 33},
    {"33 ascending keys", ASCENDING_KEYS, 33},
    {"33 descending keys", DESCENDING_KEYS, 33},
    {"33 few distinct keys", FEW_DISTINCT_KEYS, 33},
    {"33 low half sorted keys", LOW_HALF_SORTED_KEYS, 33},
    {"70001 random keys", RANDOM_KEYS, 70001},
    {"70001 ascending keys", ASCENDING_KEYS, 70001},
    {"70001 descending keys", DESCENDING_KEYS, 70001},
    {"70001 few distinct keys", FEW_DISTINCT_KEYS, 70001},
    {"70001 low half sorted keys", LOW_HALF_SORTED_KEYS, 70001},
};

TEST_CASES(sort_accepts_64_bit_keys_in_any_order, sort_cases)
{
    key_pattern pattern = test_case->pattern;
    int64_t n = test_case->count, faults = 0;
    int64_t *key = allocate_test_memory(2 * n, sizeof *key), *origin = key + n;
    for (int64_t i = 0; i < n; i++) {
        key[i] = generate_key(pattern, i);
        origin[i] = i;
    }
    int64_t *pairs = on_device(key, 2 * n * sizeof *key);
    rz_sort64(ctx, pairs, pairs + n, n, 62);
    ASSERT_OK(ritz_copy(ctx, key, pairs, 2 * n * sizeof *key));
    for (int64_t i = 0; i < n; i++) {
        faults += key[i] != generate_key(pattern, origin[i]) || origin[i] >= n;
        faults += i && (key[i - 1] == key[i] ? origin[i - 1] >= origin[i] : key[i - 1] > key[i]);
    }
    ck_assert_int_eq(faults, 0);
}

static ritz_dense random_view(const double *array, uint64_t seed)
{
    int64_t rows = 1 + (int64_t)(rz_hash(seed) % 4), cols = 1 + (int64_t)(rz_hash(seed + 1) % 4);
    return ritz_matrix(array + rz_hash(seed + 2) % 24, rows, cols, rz_hash(seed + 3) % 2,
                       4 + (int64_t)(rz_hash(seed + 4) % 3));
}

/* Adds one to each element of the view, and returns the largest. */
static double visit(ritz_dense view)
{
    rz_strides at = rz_get_strides(view);
    double *data = view.data, most = 0;
    for (int64_t i = 0; i < view.rows; i++)
        for (int64_t j = 0; j < view.cols; j++)
            if (++data[i * at.row + j * at.column] > most)
                most = data[i * at.row + j * at.column];
    return most;
}

TEST(views_overlap_exactly_when_they_share_an_element)
{
    for (uint64_t seed = 0; seed < 20000; seed += 10) {
        double array[64] = {0};
        ritz_dense a = random_view(array, seed), b = random_view(array, seed + 5);
        visit(a);
        ck_assert_int_eq(rz_views_overlap(a, b), visit(b) == 2);
    }
}
