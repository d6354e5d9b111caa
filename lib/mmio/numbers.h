/* Numbers to and from text: exact, and the same in every locale. */
#ifndef RZ_MMIO_NUMBERS_H
#define RZ_MMIO_NUMBERS_H

#include "core/util.h"

#include <endian.h>
#include <string.h>

enum { RZ_MAX_NUMBER_BYTES = 25 }; /* the longest printed number, and a separator */

/* Eight bytes of text, little-endian, minus '0'; and the top bit of each non-digit. */
typedef struct {
    uint64_t digits, non_digits;
} rz_digit_word;

static inline rz_digit_word rz_load_digit_word(const char *at)
{
    const uint64_t byte_ones = 0x0101010101010101U;
    uint64_t bytes;
    memcpy(&bytes, at, sizeof bytes);
    bytes = le64toh(bytes) ^ '0' * byte_ones;
    rz_digit_word loaded = {bytes, ((bytes + 0x76 * byte_ones) | bytes) & 0x80 * byte_ones};
    return loaded;
}

/* Converts eight digits to their value, by combining pairs, then quadruples, then halves. */
static inline uint64_t rz_combine_digits(uint64_t digits)
{
    digits = (digits * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ffU;
    digits = (digits * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffffU;
    return digits * (10000ULL << 32 | 1) >> 32;
}

/* Reads a finite double from the start of the text. Returns its end, or null. */
RZ_C const char *rz_scan_double(const char *begin, const char *end, double *value);

typedef enum { RZ_NUMBER, RZ_NOT_A_NUMBER, RZ_NOT_FINITE, RZ_TOO_LARGE } rz_number_status;

/* Reads a whole field, also as in +1.5, 1.5D+02, 1.5-300 (Fortran) or with a typeset minus. */
RZ_C rz_number_status rz_parse_number(const char *begin, const char *end, double *value);

/* These print the shortest text that round-trips, then `terminator`, and return the end. */
RZ_C char *rz_print_double(char *to, double value, char terminator);
RZ_C char *rz_print_index(char *to, int64_t value, char terminator);

#endif
