/* Row sums of r = b - (A + shift I) x in extended precision: in double for single-precision types,
 * and for double-precision types as a compensated sum (Dot2 of Ogita, Rump and Oishi, 2005). */
#ifndef RZ_OPERATORS_ACCUMULATOR_H
#define RZ_OPERATORS_ACCUMULATOR_H

#include "core/kernel.h"
#include "operators/spmv.h"

/* The value is high + low. */
typedef struct {
    double high, low;
} rz_real_accumulator;

typedef struct {
    rz_real_accumulator re, im;
} rz_accumulator;

/* sum += a x. The product is an fma so that the compiler cannot contract it into the addition. */
ROW void add_real_product(rz_real_accumulator *sum, double a, double x)
{
    if (sizeof(real) < sizeof(double)) {
        sum->high += a * x;
        return;
    }
    double product = fma(a, x, 0.0), total = sum->high + product, added = total - sum->high;
    sum->low += (sum->high - (total - added)) + (product - added) + fma(a, x, -product);
    sum->high = total;
}

/* sum += factor x */
ROW void add_multiple(rz_accumulator *sum, double factor, scalar x)
{
    add_real_product(&sum->re, factor, real_part(x));
    if (RZ_COMPLEX)
        add_real_product(&sum->im, factor, imag_part(x));
}

/* sum -= a x */
ROW void subtract_product(rz_accumulator *sum, scalar a, scalar x)
{
    add_multiple(sum, -real_part(a), x);
    if (RZ_COMPLEX)
        add_multiple(sum, imag_part(a), make_scalar(imag_part(x), -real_part(x)));
}

ROW rz_accumulator make_accumulator(scalar value)
{
    rz_accumulator sum = {{real_part(value), 0}, {(double)imag_part(value), 0}};
    return sum;
}

ROW scalar round_accumulator(rz_accumulator sum)
{
    return make_scalar(sum.re.high + sum.re.low, sum.im.high + sum.im.low);
}

/* A compensated total adds the lanes one by one: lanes_sum() of one nonzero term is exact. */
ROW rz_real_accumulator reduce_real_lanes(rz_lanes lanes, rz_real_accumulator sum)
{
    rz_real_accumulator total = {0, 0};
    if (sizeof(real) < sizeof(double)) {
        total.high = lanes_sum(lanes, sum.high);
        return total;
    }
    total.low = lanes_sum(lanes, sum.low);
    for (int lane = 0; lane < lanes.size; lane++)
        add_real_product(&total, 1, lanes_sum(lanes, lane == lanes.index ? sum.high : 0));
    return total;
}

/* Returns element i of b - shift x or, if v->b is null, the partial sum of an earlier pass. */
ROW rz_accumulator load_residual(const rz_residual_args *v, int64_t i)
{
    rz_accumulator sum = make_accumulator(((const scalar *)(v->b ? v->b : v->r))[i]);
    if (!v->b)
        add_multiple(&sum, 1, ((const scalar *)v->remainder)[i]);
    else if (v->shift != 0)
        add_multiple(&sum, -v->shift, ((const scalar *)v->x)[i]);
    return sum;
}

ROW void store_residual(const rz_residual_args *v, int64_t i, rz_accumulator sum)
{
    scalar rounded = ((scalar *)v->r)[i] = round_accumulator(sum);
    if (v->remainder) {
        /* Without volatile, GCC 12 vectorizes (double)(float)x to x for the two parts. */
        volatile real re = real_part(rounded), im = imag_part(rounded);
        add_multiple(&sum, -1, make_scalar(re, im));
        ((scalar *)v->remainder)[i] = round_accumulator(sum);
    }
}

/* The same two for a row that lanes share. */
ROW rz_accumulator load_lane_residual(const rz_residual_args *v, int64_t i, rz_lanes lanes)
{
    return lanes.index == 0 ? load_residual(v, i) : make_accumulator(make_scalar(0, 0));
}

ROW void store_lane_residual(const rz_residual_args *v, int64_t i, rz_lanes lanes,
                             rz_accumulator sum)
{
    sum.re = reduce_real_lanes(lanes, sum.re);
    if (RZ_COMPLEX)
        sum.im = reduce_real_lanes(lanes, sum.im);
    if (lanes.index == 0)
        store_residual(v, i, sum);
}

/* Whether rounding errors with this ratio to the tolerance may have decided a convergence test. */
RZ_INLINE bool rz_is_rounding_significant(double ratio_to_tolerance)
{
    return ratio_to_tolerance > 1.0 / 16;
}

#endif
