/* Timing and checking. */
#include "bench.h"

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <vector>

void check_library(int status, const char *call)
{
    if (status)
        throw std::runtime_error("status " + std::to_string(status) + " from " + call);
}

void check(ritz_status status)
{
    if (status)
        throw std::runtime_error(ritz_error(ctx));
}

double wall_time(const Work &work)
{
    using clock = std::chrono::steady_clock;
    CHECK(cudaStreamSynchronize(stream));
    clock::time_point start = clock::now();
    work();
    CHECK(cudaStreamSynchronize(stream));
    return std::chrono::duration<double, std::micro>(clock::now() - start).count();
}

double warm_median(int runs, const std::function<double()> &sample)
{
    std::vector<double> samples(runs);
    sample();
    std::generate(samples.begin(), samples.end(), sample);
    std::sort(samples.begin(), samples.end());
    return samples[runs / 2];
}

/* A batch takes about 3 ms, which amortizes the launch and synchronization latency. */
double queued_time(const Work &work)
{
    work();
    int calls = std::clamp((int)(3000 / wall_time(work)), 1, 200);
    Work batch = [&] {
        for (int call = 0; call < calls; call++)
            work();
    };
    return warm_median(3, [&] { return wall_time(batch); }) / calls;
}

double time_multiply(const Operator &A, const Array &X, const Array &Y)
{
    poison(Y);
    return queued_time([&] {
        check(ritz_multiply(A.get(), RITZ_PLAIN, ritz_real(1), X.view, ritz_real(0), Y.view));
    });
}

double rounding_limit()
{
    return single_precision() ? 1e-4 : 1e-12;
}

Operator make_operator(const ritz_csr &csr)
{
    ritz_operator *A;
    check(ritz_csr_create(&A, ctx, &csr));
    return {A, ritz_operator_destroy};
}

std::string format_of(const Operator &A)
{
    ritz_operator_info info = ritz_operator_describe(A.get());
    std::string name = ritz_format_name(info.format);
    if (info.half_stored && info.format != RITZ_FORMAT_TILES)
        name = "half-" + name;
    return info.block > 1 ? name + "/" + std::to_string(info.block) : name;
}
