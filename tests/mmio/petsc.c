/* The scalar type of a PETSc file, which only the bit patterns of its values show. */
#include "tests/support/files.h"

#include "core/context.h"

#include <math.h>

enum { LENGTH = 40, VECTOR_CLASS = 1211214, VALUE_FAMILY_COUNT = 7 };

typedef enum { FLOAT64, COMPLEX128, FLOAT32, COMPLEX64, FLOAT128, COMPLEX256 } scalar_type;

static void write_big_endian(FILE *stream, uint64_t bits, int byte_count)
{
    while (byte_count--)
        fputc((int)(bits >> 8 * byte_count & 0xff), stream);
}

static void write_real(FILE *stream, double value, scalar_type type)
{
    union {
        double as_double;
        float as_float;
        uint64_t bits64;
        uint32_t bits32;
    } number = {.as_double = value};
    uint64_t bits = number.bits64;
    if (type == FLOAT32 || type == COMPLEX64) {
        number.as_float = (float)value;
        write_big_endian(stream, number.bits32, 4);
    } else if (type == FLOAT128 || type == COMPLEX256) {
        uint64_t exponent = value == 0 ? 0 : (bits >> 52 & 0x7ff) - 1023 + 16383;
        write_big_endian(stream, bits >> 63 << 63 | exponent << 48 | bits << 12 >> 16, 8);
        write_big_endian(stream, bits << 60, 8);
    } else {
        write_big_endian(stream, bits, 8);
    }
}

static ritz_status read_vector(ritz_file **file, const double complex *values, scalar_type type)
{
    FILE *stream = tmpfile();
    write_big_endian(stream, VECTOR_CLASS, 4);
    write_big_endian(stream, LENGTH, 4);
    for (int k = 0; k < LENGTH; k++) {
        write_real(stream, creal(values[k]), type);
        if (type == COMPLEX128 || type == COMPLEX64 || type == COMPLEX256)
            write_real(stream, cimag(values[k]), type);
    }
    return read_written(file, stream, (ritz_read_options){.form = RITZ_FORM_DENSE});
}

TEST_EACH(other_scalar_types_are_rejected_by_name, 3)
{
    double complex values[LENGTH];
    for (int k = 0; k < LENGTH; k++)
        values[k] = variant == 0   ? sin(k) + cos(3 * k) * I
                    : variant == 1 ? exp(0.1 * k)
                                   : 1 + 0.5 * I;
    ritz_file *file;
    ASSERT_FAILS(read_vector(&file, values, FLOAT32), RITZ_BAD_INPUT, "float32");
    ASSERT_FAILS(read_vector(&file, values, COMPLEX64), RITZ_BAD_INPUT, "complex64");
    ASSERT_FAILS(read_vector(&file, values, FLOAT128), RITZ_BAD_INPUT, "float128");
    ASSERT_FAILS(read_vector(&file, values, COMPLEX256), RITZ_BAD_INPUT, "complex256");
}

TEST_EACH(double_precision_is_never_rejected, VALUE_FAMILY_COUNT)
{
    for (int seed = 1; seed <= 100; seed++) {
        double complex values[LENGTH];
        for (int k = 0; k < LENGTH; k++) {
            double random = sin(seed * LENGTH + k), rounded = round(1000 * random);
            const double families[VALUE_FAMILY_COUNT] = {random,
                                                         (float)random,
                                                         rounded,
                                                         rounded / 100,
                                                         k % 2 ? 2 : -1,
                                                         k % 5 ? 4 : seed * 1e11,
                                                         round(0x1p22 * random)};
            values[k] = families[variant];
        }
        for (scalar_type type = FLOAT64; type <= COMPLEX128; type++) {
            ritz_file *file;
            ASSERT_OK(read_vector(&file, values, type));
            ck_assert_str_eq(file->scalar_type, type == FLOAT64 ? "float64" : "complex128");
            assert_holds(file, values, LENGTH);
        }
    }
}
