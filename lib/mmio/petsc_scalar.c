#include "mmio/petsc_scalar.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_SAMPLE_COUNT = 1 << 16, MAX_DISTINCT_COUNT = 64 };

static uint64_t load_word(const char *values, int64_t index)
{
    uint64_t word;
    memcpy(&word, values + index * sizeof word, sizeof word);
    return be64toh(word);
}

static int get_float_exponent(uint32_t bits)
{
    return (int)(bits >> 23 & 0xff) - 127;
}

static int get_double_exponent(uint64_t bits)
{
    return (int)(bits >> 52 & 0x7ff) - 1023;
}

/* complex64 with zero imaginary parts: as doubles, values of different exponents would all have
 * been rounded to exactly 21 significant bits. */
static bool is_real_complex64(const char *values, int64_t count)
{
    int min_exponent = INT32_MAX, max_exponent = INT32_MIN;
    for (int64_t k = 0; k < count; k++) {
        uint64_t word = load_word(values, k);
        if ((uint32_t)word)
            return false;
        if (word >> 32 & 1) {
            min_exponent = (int)rz_min(min_exponent, get_double_exponent(word));
            max_exponent = (int)rz_max(max_exponent, get_double_exponent(word));
        }
    }
    return min_exponent < max_exponent;
}

/* The low half of a double is the tail of its mantissa. Read as a float, it is within 2^16 of the
 * high half with probability 1/8, whereas an imaginary part nearly always is. The score is the
 * log2 likelihood ratio, summed over distinct low halves. */
static bool is_complex64(const char *values, int64_t count)
{
    enum { NEAR = 3, FAR = -5, CONJUGATE = 18, BOTH_SHORT = 21, THRESHOLD = 24, MAX_GAP = 16 };
    const uint32_t sign_bit = 1U << 31;
    uint64_t seen[MAX_DISTINCT_COUNT];
    int seen_count = 0, score = 0;
    for (int64_t k = 0; k < count && seen_count < MAX_DISTINCT_COUNT; k++) {
        uint64_t word = load_word(values, k);
        uint32_t real = word >> 32, imaginary = (uint32_t)word;
        bool repeated = false, conjugate = false;
        if (!(imaginary << 3) && real << 1) /* also a float that was converted to double */
            continue;
        for (int s = 0; s < seen_count; s++) {
            repeated |= (uint32_t)seen[s] == imaginary;
            conjugate |= seen[s] == (word ^ sign_bit);
        }
        if (repeated || !(imaginary << 1))
            continue;
        seen[seen_count++] = word;
        int gap = get_float_exponent(imaginary) - (real << 1 ? get_float_exponent(real) : 0);
        bool both_short = !(real << 20) && (!(imaginary << 16) || !(real << 1));
        score += abs(gap) > MAX_GAP ? FAR : NEAR + conjugate * CONJUGATE + both_short * BOTH_SHORT;
    }
    return score >= THRESHOLD || is_real_complex64(values, count);
}

/* A float128 has 15 exponent bits. Read as complex128, every magnitude from 2^-127 to 2^128 gives
 * a real part from 2^-7 to 2^9, and the tail of the mantissa gives an imaginary part with a random
 * exponent. Short mantissas have no tail, but 2^-7 ... 2^9 then all fall in [1.5, 3), with 1 at
 * 1.9375. */
static bool is_float128(const char *values, int64_t count, bool has_off_diagonal)
{
    enum { QUAD_BIAS = 16383, MAX_EXPONENT = 128, NARROW_EXPONENT = 8, EXTREME_EXPONENT = 200 };
    bool has_tail = false, all_narrow = true, has_unit = false;
    for (int64_t k = 0; k < count; k++) {
        uint64_t high = load_word(values, 2 * k), low = load_word(values, 2 * k + 1);
        int exponent = (int)(high >> 48 & 0x7fff) - QUAD_BIAS, tail = get_double_exponent(low);
        if (!(high << 1) && !low)
            continue;
        if (abs(exponent) > MAX_EXPONENT)
            return false;
        /* A tiny imaginary part counts if it ends a double's mantissa or a periodic fraction. */
        bool continues = !(low << 4) || low >> 48 == (high & 0xffff);
        has_tail |= tail > EXTREME_EXPONENT || (low << 1 && tail < -EXTREME_EXPONENT && continues);
        all_narrow &= !low && exponent > -NARROW_EXPONENT && exponent <= NARROW_EXPONENT;
        has_unit |= has_off_diagonal ? exponent == 0 || exponent == -1 : !exponent && !(high << 16);
    }
    return has_tail || (all_narrow && has_unit);
}

const char *rz_detect_unsupported_scalar(const rz_input *input, const rz_coo *coo,
                                         const char *values, int scalar_bytes)
{
    int64_t count = rz_min(coo->count, MAX_SAMPLE_COUNT);
    rz_input_fetch_range(input, values, count * scalar_bytes);
    switch (scalar_bytes) {
    case 4:
        return "single-precision real (float32)";
    case 8:
        return is_complex64(values, count) ? "single-precision complex (complex64)" : NULL;
    case 16:
        return is_float128(values, count, coo->has_indices && coo->count > coo->rows)
                   ? "quadruple-precision real (float128)"
                   : NULL;
    default:
        return "quadruple-precision complex (complex256)";
    }
}
