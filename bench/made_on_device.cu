/* The modes whose matrices are too large to come from the host: bands, and over 2^31 nonzeros. */
#include "core/util.h"
#include "each.cuh"
#include "peers.h"

#include <cstdio>

static __device__ double2 add_product(double2 sum, double2 a, double2 x)
{
    return {sum.x + a.x * x.x - a.y * x.y, sum.y + a.x * x.y + a.y * x.x};
}

/* A random lower band in BLAS's layout, with the result and the time of Ritz's SpMV. */
struct Band {
    int rows, below;
    Array table, x, y;
    double time;

    Band(int n, int k)
        : rows(n), below(k), table(randomised(Array(k + 1, n), 1)), x(randomised(Array(n), 2)), y(n)
    {
        ritz_operator *made;
        ritz_band band = {n, k, table.data(), options.type, RITZ_BAND_BY_COLUMNS, 0, RITZ_LOWER};
        check(ritz_band_create(&made, ctx, &band));
        time = time_multiply({made, ritz_operator_destroy}, x, y);
    }
};

static Array plain_product(const Band &band)
{
    Array y(band.rows);
    int64_t n = band.rows, k = band.below;
    each(n, [=, table = band.table.view, x = band.x.view, to = y.view] __device__(int64_t i) {
        double2 sum = {0, 0};
        for (int64_t j = rz_max(i - k, 0); j <= rz_min(i + k, n - 1); j++) {
            double2 a = element(table, rz_min(i, j) * k + rz_max(i, j));
            sum = add_product(sum, {a.x, i > j ? a.y : i < j ? -a.y : 0}, element(x, j));
        }
        set_element(to, i, sum);
    });
    return y;
}

template <class T, class Routine>
static void band_with(Routine routine, const Band &band, const Array &y)
{
    T one = {1}, zero = {0};
    CHECK(routine(cublas(), CUBLAS_FILL_MODE_LOWER, band.rows, band.below, &one,
                  band.table.data<T>(), band.below + 1, band.x.data<T>(), 1, &zero, y.data<T>(),
                  1));
}

static void cublas_product(const Band &band, const Array &y)
{
    if (options.type == RITZ_DOUBLE)
        band_with<double>(cublasDsbmv, band, y);
    else if (options.type == RITZ_FLOAT)
        band_with<float>(cublasSsbmv, band, y);
    else if (options.type == RITZ_COMPLEX_DOUBLE)
        band_with<cuDoubleComplex>(cublasZhbmv, band, y);
    else
        band_with<cuComplex>(cublasChbmv, band, y);
}

/* cuBLAS takes time that grows with the square of the rows, so it gets a small band. */
void mode_band()
{
    enum { TABLE_BYTES = 1 << 30, ROWS_FOR_CUBLAS = 1 << 14 };
    for (int k = 1; k <= 256; k *= 2) {
        Band large((int)(TABLE_BYTES / ((k + 1) * ritz_type_size(options.type))), k);
        Band small(ROWS_FOR_CUBLAS, k);
        Array y(small.rows);
        clear(y);
        double theirs = queued_time([&] { cublas_product(small, y); });
        double bandwidth = (double)(large.table.bytes() + 2 * large.x.bytes()) / large.time;
        std::string name = std::to_string(k) + " bands";
        printf("band %3d: %7.1f us at 1 GB, %.2f of a copy, error %s; %.1f us at %d rows, cuBLAS "
               "%.1f %.1fx, error %s\n",
               k, large.time, tally("band: share of a copy", name, bandwidth / copy_bandwidth),
               verdict(relative_error(large.y, plain_product(large)), rounding_limit()).c_str(),
               small.time, small.rows, theirs,
               tally("band: cuBLAS / ours", name, theirs / small.time),
               verdict(relative_error(small.y, y), rounding_limit()).c_str());
    }
}

static void empty_pools()
{
    cudaMemPool_t pool;
    CHECK(cudaStreamSynchronize(stream));
    CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
    CHECK(cudaMemPoolTrimTo(pool, 0));
    check(ritz_context_trim(ctx));
}

/* Entry k of a row lies at random in the k-th of LENGTH spans of columns. */
void mode_huge()
{
    constexpr int64_t ROWS = 1 << 25, LENGTH = 65, SPAN = 4099, ENTRIES = ROWS * LENGTH;
    empty_pools();
    Array starts = long_words(ROWS + 1), columns = words(ENTRIES), y(ROWS), expected(ROWS);
    Array values = randomised(Array(ENTRIES), 1), x = randomised(Array(LENGTH * SPAN), 2);
    int64_t *start = starts.data<int64_t>();
    int32_t *column = columns.data<int32_t>();
    each(ROWS + 1, [=] __device__(int64_t i) { start[i] = i * LENGTH; });
    each(ENTRIES, [=] __device__(int64_t k) { column[k] = k % LENGTH * SPAN + rz_hash(k) % SPAN; });
    each(ROWS, [=, a = values.view, from = x.view, to = expected.view] __device__(int64_t i) {
        double2 sum = {0, 0};
        for (int64_t k = start[i]; k < start[i + 1]; k++)
            sum = add_product(sum, element(a, k), element(from, column[k]));
        set_element(to, i, sum);
    });

    auto report = [&](const std::string &how, double time) {
        printf("huge %lld entries, %-8s %.1f ms, error %s\n", (long long)ENTRIES, how.c_str(),
               time / 1000, verdict(relative_error(y, expected), rounding_limit()).c_str());
    };
    ritz_csr csr = {ROWS, x.size(), nullptr, column, start, nullptr, values.data(), options.type};
    poison(y);
    report("one call", wall_time([&] {
               check(ritz_csr_multiply(ctx, &csr, RITZ_PLAIN, ritz_real(1), x.view, ritz_real(0),
                                       y.view));
           }));
    for (ritz_format format : {RITZ_FORMAT_CSR, RITZ_FORMAT_SLICES}) {
        csr.plan.format = format;
        report(ritz_format_name(format), time_multiply(make_operator(csr), x, y));
    }
}
