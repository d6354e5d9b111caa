#include "mmio/numbers.h"

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

namespace
{
constexpr int MAX_FIELD_BYTES = 128;

constexpr int FAST_PATH_LOOKAHEAD = 48, MAX_POWER = 280;

/* 10^q is a little above mantissa 2^exponent, where the mantissa has its top bit set. */
struct power {
    uint64_t mantissa;
    int exponent;
};

constexpr auto powers_of_ten = [] {
    std::array<power, 2 * MAX_POWER + 1> table{};
    for (int direction : {-1, 1}) {
        __uint128_t mantissa = __uint128_t{1} << 127;
        for (int q = 0, exponent = -63; q <= MAX_POWER; q++) {
            for (; !(mantissa >> 127); exponent--)
                mantissa <<= 1;
            table[MAX_POWER + direction * q] = {static_cast<uint64_t>(mantissa >> 64), exponent};
            mantissa = direction > 0 ? (mantissa >> 4) * 10 : mantissa / 10;
            exponent += direction > 0 ? 4 : 0;
        }
    }
    return table;
}();

/* digits 10^q, rounded to nearest, by one wide product (the idea of Eisel and Lemire). That falls
 * short by under three units of its 64 bits, so it decides the rounding except close to a tie. */
bool round_to_double(uint64_t digits, int q, bool negative, double *value)
{
    if (q < -MAX_POWER || q > MAX_POWER)
        return false;
    power ten = powers_of_ten[MAX_POWER + q];
    int shift = __builtin_clzll(digits | 1);
    auto product = static_cast<uint64_t>(__uint128_t{digits << shift} * ten.mantissa >> 64);
    int normalization_shift = static_cast<int>(~product >> 63);
    product <<= normalization_shift;
    if ((product & 0x7ff) - 0x3fa <= 6) /* the 11 bits that a double drops; a tie is 0x400 */
        return false;
    uint64_t biased =
        ten.exponent - shift - normalization_shift + 127 + 1022; /* the top bit adds one more */
    uint64_t bits = digits ? (biased << 52) + (product >> 11) + (product >> 10 & 1) : 0;
    bits |= static_cast<uint64_t>(negative) << 63;
    std::memcpy(value, &bits, sizeof bits);
    return true;
}

bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

bool is_sign(char c)
{
    return ((c - '+') & ~('-' - '+')) == 0; /* branchless: signs are unpredictable */
}

/* Up to sixteen decimals, padded with zeros to sixteen. Their count varies, so it has no branch. */
uint64_t scan_decimals(const char *&at)
{
    const uint64_t low_bits = 0x0101010101010101U;
    rz_digit_word first = rz_load_digit_word(at), second = rz_load_digit_word(at + 8);
    uint64_t keep_first = ((first.non_digits & -first.non_digits) >> 7) - 1;
    uint64_t keep_second =
        (((second.non_digits & -second.non_digits) >> 7) - 1) & -(keep_first >> 63);
    at += ((keep_first & low_bits) + (keep_second & low_bits)) * low_bits >> 56;
    return rz_combine_digits(first.digits & keep_first) * 100000000 +
           rz_combine_digits(second.digits & keep_second);
}

/* Parses common numbers in about half the time of std::from_chars(); returns NULL for others. It
 * may read FAST_PATH_LOOKAHEAD bytes. */
const char *scan_fast(const char *at, double *value)
{
    const uint64_t sixteen_zeros = 10000000000000000U;
    bool negative = *at == '-';
    at += is_sign(*at);
    if (!is_digit(*at))
        return nullptr;
    uint64_t digits = *at++ - '0';
    int q = 0;
    for (int k = 0; k < 8 && is_digit(*at); k++)
        digits = 10 * digits + (*at++ - '0');
    if (*at == '.') {
        if (digits >= UINT64_MAX / sixteen_zeros)
            return nullptr;
        digits = digits * sixteen_zeros + scan_decimals(++at);
        for (q = -16; is_digit(*at) && q > -24 && digits < UINT64_MAX / 10; q--)
            digits = 10 * digits + (*at++ - '0');
    }
    if ((*at | 0x20) == 'e' || (*at | 0x20) == 'd') {
        bool negative_exponent = at[1] == '-';
        at += 1 + is_sign(at[1]);
        if (!is_digit(*at))
            return nullptr;
        int exponent = *at++ - '0';
        for (int k = 0; k < 2 && is_digit(*at); k++)
            exponent = 10 * exponent + (*at++ - '0');
        q += negative_exponent ? -exponent : exponent;
    }
    return !is_digit(*at) && round_to_double(digits, q, negative, value) ? at : nullptr;
}

__attribute__((noinline)) const char *scan_general(const char *begin, const char *end,
                                                   double *value)
{
    auto [stop, error] = std::from_chars(begin, end, *value);
    return error == std::errc() && std::isfinite(*value) ? stop : nullptr;
}

/* Rewrites a field in C's notation. `to` must hold one more character than the field. */
char *normalize_notation(const char *from, const char *end, char *to)
{
    const char *begin = from;
    if (end - from > 1 && from[0] == '+' && from[1] != '-')
        from++;
    while (from < end) {
        if (end - from >= 3 && std::memcmp(from, "\u2212", 3) == 0) {
            *to++ = '-';
            from += 3;
            continue;
        }
        char c = *from;
        /* Fortran drops the letter before an exponent of three digits. */
        if ((c == '+' || c == '-') && end - from == 4 && from > begin && from[-1] >= '0' &&
            from[-1] <= '9' && std::memchr(begin, '.', from - begin))
            *to++ = 'e';
        *to++ = c == 'D' || c == 'd' || c == 'E' ? 'e' : c;
        from++;
    }
    return to;
}

template <typename Number>
char *print_number(char *to, Number value, char terminator)
{
    to = std::to_chars(to, to + RZ_MAX_NUMBER_BYTES - 1, value).ptr;
    *to = terminator;
    return to + 1;
}
} // namespace

const char *rz_scan_double(const char *begin, const char *end, double *value)
{
    const char *stop = end - begin >= FAST_PATH_LOOKAHEAD ? scan_fast(begin, value) : nullptr;
    return stop ? stop : scan_general(begin, end, value);
}

rz_number_status rz_parse_number(const char *begin, const char *end, double *value)
{
    if (end - begin > MAX_FIELD_BYTES)
        return rz_scan_double(begin, end, value) == end ? RZ_NUMBER : RZ_NOT_A_NUMBER;
    char text[MAX_FIELD_BYTES + 2];
    char *last = normalize_notation(begin, end, text);
    *last = '\0';
    auto [stop, error] = std::from_chars(text, last, *value);
    if (stop != last || error == std::errc::invalid_argument)
        return RZ_NOT_A_NUMBER;
    if (error == std::errc())
        return std::isfinite(*value) ? RZ_NUMBER : RZ_NOT_FINITE;
    *value = text[0] == '-' ? -0.0 : 0.0; /* a field this short is out of range by its exponent */
    return std::strstr(text, "e-") ? RZ_NUMBER : RZ_TOO_LARGE;
}

char *rz_print_double(char *to, double value, char terminator)
{
    return print_number(to, value, terminator);
}

char *rz_print_index(char *to, int64_t value, char terminator)
{
    return print_number(to, value, terminator);
}
