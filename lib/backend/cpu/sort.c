/* Radix sort, highest digit first. After one pass the buckets fit in the cache and go to different
 * threads, and one that is in order already is left alone, as most are in a matrix's indices. */
#include "backend/cpu/sort.h"

#include "backend/cpu/interrupt.h"

#include <string.h>

enum { MAX_DIGIT_BITS = 11, KEYS_PER_BUCKET = 4, MAX_INSERTION_SORT_LENGTH = 32 };
enum { MIN_FOR_THREADS = 1 << 15, PAIRS_PER_POLL = 1 << 16 };

typedef struct {
    char *key, *value;
    size_t width; /* of each */
} pairs;

static inline int64_t get(const char *array, int64_t i, size_t width)
{
    return width == sizeof(int32_t) ? ((const int32_t *)array)[i] : ((const int64_t *)array)[i];
}

static inline int64_t key_at(pairs p, int64_t i)
{
    return get(p.key, i, p.width);
}

static inline int64_t value_at(pairs p, int64_t i)
{
    return get(p.value, i, p.width);
}

static inline void put(pairs p, int64_t i, int64_t key, int64_t value)
{
    if (p.width == sizeof(int32_t))
        ((int32_t *)p.key)[i] = (int32_t)key, ((int32_t *)p.value)[i] = (int32_t)value;
    else
        ((int64_t *)p.key)[i] = key, ((int64_t *)p.value)[i] = value;
}

static inline void insertion_sort(pairs p, int64_t begin, int64_t end)
{
    for (int64_t i = begin + 1; i < end; i++) {
        int64_t key = key_at(p, i), value = value_at(p, i), to = i;
        for (; to > begin && key_at(p, to - 1) > key; to--)
            put(p, to, key_at(p, to - 1), value_at(p, to - 1));
        put(p, to, key, value);
    }
}

/* The number of low bits in which the keys differ; 0 if they are in order. */
static inline int bits_to_sort(pairs p, int64_t begin, int64_t end)
{
    int64_t differing = 0, descents = 0;
    for (int64_t i = begin + 1; i < end; i++) {
        differing |= key_at(p, i) ^ key_at(p, i - 1);
        descents += key_at(p, i) < key_at(p, i - 1);
    }
    return descents ? 64 - __builtin_clzll(differing) : 0;
}

/* Orders a range by its highest digit. Returns how many buckets, at `start`, are left to sort. */
static inline int split(rz_interrupt_poller *poller, pairs p, pairs spare, int64_t begin,
                        int64_t end, int64_t *start)
{
    int64_t n = end - begin;
    if (n <= MAX_INSERTION_SORT_LENGTH) {
        insertion_sort(p, begin, end);
        return 0;
    }
    int bits = bits_to_sort(p, begin, end);
    if (!bits || rz_should_abort(poller, n >= RZ_MIN_ITEMS_PER_POLL))
        return 0;
    int digit_bits = (int)rz_min(rz_min(bits, MAX_DIGIT_BITS), rz_count_bits(n / KEYS_PER_BUCKET));
    int shift = bits - digit_bits, last = (1 << digit_bits) - 1;
    memset(start, 0, (last + 2) * sizeof *start);
    start[0] = begin;
    for (int64_t i = begin; i < end; i++)
        start[key_at(p, i) >> shift & last]++;
    for (int digit = 0; digit <= last; digit++)
        start[digit + 1] += start[digit];
    for (int64_t first = begin; first < end; first += PAIRS_PER_POLL) {
        size_t offset = first * p.width, bytes = rz_min(PAIRS_PER_POLL, end - first) * p.width;
        if (rz_should_abort(poller, first > begin))
            return 0;
        memcpy(spare.key + offset, p.key + offset, bytes);
        memcpy(spare.value + offset, p.value + offset, bytes);
    }
    for (int64_t top = end; top > begin; top -= PAIRS_PER_POLL) {
        if (rz_should_abort(poller, top < end))
            return 0;
        for (int64_t i = top - 1, bottom = rz_max(begin, top - PAIRS_PER_POLL); i >= bottom; i--)
            put(p, --start[key_at(spare, i) >> shift & last], key_at(spare, i), value_at(spare, i));
    }
    return shift ? last + 1 : 0;
}

static inline pairs of_width(pairs p, size_t width)
{
    return (pairs){p.key, p.value, width};
}

/* Flattened, so that split() is compiled once for each width. */
__attribute__((flatten)) static void sort_range(rz_interrupt_poller *poller, const pairs *p,
                                                const pairs *spare, int64_t begin, int64_t end,
                                                bool threaded)
{
    int64_t start[rz_min(end - begin, 1 << MAX_DIGIT_BITS) + 1];
    int buckets = p->width == 4
                      ? split(poller, of_width(*p, 4), of_width(*spare, 4), begin, end, start)
                      : split(poller, of_width(*p, 8), of_width(*spare, 8), begin, end, start);
    if (threaded && buckets) {
#pragma omp parallel for schedule(dynamic)
        for (int b = 0; b < buckets; b++)
            sort_range(poller, p, spare, start[b], start[b + 1], false);
    } else {
        for (int b = 0; b < buckets; b++)
            sort_range(poller, p, spare, start[b], start[b + 1], false);
    }
}

void rz_cpu_sort(ritz_context *ctx, void *keys, void *values, int64_t n, size_t width, int bits)
{
    (void)bits;
    rz_arena scratch = {ctx};
    pairs spare = {rz_arena_allocate(&scratch, n, width), rz_arena_allocate(&scratch, n, width),
                   width};
    rz_interrupt_poller poller;
    rz_init_poller(&poller, ctx);
    if (!ctx->status)
        sort_range(&poller, &(pairs){keys, values, width}, &spare, 0, n, n >= MIN_FOR_THREADS);
    rz_arena_free_all(&scratch);
}
