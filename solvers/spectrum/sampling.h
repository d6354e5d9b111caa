/* Random sign vectors and sample statistics, for traces and densities. */
#ifndef RZ_SPECTRUM_SAMPLING_H
#define RZ_SPECTRUM_SAMPLING_H

#include "solvers/spectrum/function.h"

/* Running mean and variance (Welford, 1962). Initialize with zeros. */
typedef struct {
    double count;
    double complex mean;
    double deviation; /* the square root of the sum of squared deviations */
} rz_statistic;

void rz_add_sample(rz_statistic *statistic, double complex sample);
double rz_get_standard_error(rz_statistic statistic);

/* Starts the recurrence from sign vector number `index`, which L->w holds until it advances. */
void rz_start_sample(rz_lanczos *L, uint64_t seed, int64_t index);

#endif
