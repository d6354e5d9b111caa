/* Arrays on the device. They come from CUDA's own pool, so the context counts only Ritz's. */
#include "core/util.h"
#include "each.cuh"

#include <cmath>

int resident_blocks()
{
    static int processors, threads;
    if (!processors) {
        CHECK(cudaDeviceGetAttribute(&processors, cudaDevAttrMultiProcessorCount, 0));
        CHECK(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
    }
    return processors * (threads / THREADS);
}

Array::Array(int64_t rows, int64_t cols, ritz_type type, ritz_order order)
    : view(ritz_view(type, nullptr, rows, cols, order, 0))
{
    CHECK(cudaMallocAsync(&view.data, std::max<size_t>(bytes(), 16), stream));
    memory.reset(view.data, [](void *pointer) { cudaFreeAsync(pointer, stream); });
}

void copy(const Array &to, const Array &from)
{
    CHECK(cudaMemcpyAsync(to.data(), from.data(), to.bytes(), cudaMemcpyDeviceToDevice, stream));
}

void clear(const Array &array)
{
    CHECK(cudaMemsetAsync(array.data(), 0, array.bytes(), stream));
}

void poison(const Array &array)
{
    CHECK(cudaMemsetAsync(array.data(), 0xff, array.bytes(), stream));
}

Array randomised(const Array &array, uint64_t seed)
{
    each(array.size(), [to = array.view, seed] __device__(int64_t i) {
        set_element(to, i, {rz_random(seed, 2 * i), rz_random(seed, 2 * i + 1)});
    });
    return array;
}

Array converted(const Array &array, ritz_type type)
{
    if (array.view.type == type)
        return array;
    Array result(array.view.rows, array.view.cols, type, array.view.order);
    each(array.size(), [to = result.view, from = array.view] __device__(int64_t i) {
        set_element(to, i, element(from, i));
    });
    return result;
}

Array gathered(const Array &vector, const int32_t *order)
{
    Array result(vector.size());
    each(vector.size(), [to = result.view, from = vector.view, order] __device__(int64_t i) {
        set_element(to, i, element(from, order[i]));
    });
    return result;
}

double relative_error(const Array &actual, const Array &expected)
{
    double2 squares =
        sum_each(actual.size(), [a = actual.view, b = expected.view] __device__(int64_t i) {
            double2 x = element(a, i), y = element(b, i), d = {x.x - y.x, x.y - y.y};
            return double2{d.x * d.x + d.y * d.y, y.x * y.x + y.y * y.y};
        });
    return squares.x == 0 ? 0 : std::sqrt(squares.x / squares.y);
}

bool same_bits(const Array &a, const Array &b)
{
    const uint32_t *x = a.data<uint32_t>(), *y = b.data<uint32_t>();
    auto differs = [=] __device__(int64_t i) { return double2{(double)(x[i] != y[i]), 0}; };
    return sum_each(a.bytes() / sizeof *x, differs).x == 0;
}

Array new_values(const Problem &P)
{
    Array values(P.entries);
    const int *start = P.start.data<int>(), *column = P.column.data<int>();
    each(P.rows, [=, to = values.view, from = P.values.view] __device__(int64_t i) {
        for (int64_t k = start[i]; k < start[i + 1]; k++) {
            double factor = column[k] == i ? 1.5 + 1e-6 * (1 + rz_random(3, i)) : 1.5;
            set_element(to, k, {factor * element(from, k).x, factor * element(from, k).y});
        }
    });
    return values;
}
