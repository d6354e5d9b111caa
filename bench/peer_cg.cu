/* Jacobi-CG as users of NVIDIA's libraries write it. Its coefficients are real, so a complex vector
 * is a real one of twice the length to all but the SpMV. */
#include "each.cuh"
#include "peers.h"

enum { TIMED_STEPS = 20 };

cublasHandle_t cublas()
{
    static cublasHandle_t handle;
    if (!handle) {
        CHECK(cublasCreate(&handle));
        CHECK(cublasSetStream(handle, stream));
    }
    return handle;
}

static int parts()
{
    return options.type == RITZ_DOUBLE || options.type == RITZ_FLOAT ? 1 : 2;
}

static Array inverse_diagonal(const Problem &P, ritz_type type)
{
    Array inverse(P.rows * parts(), 1, type);
    const int *start = P.start.data<int>(), *column = P.column.data<int>();
    int copies = parts();
    each(inverse.size(), [=, to = inverse.view, from = P.values.view] __device__(int64_t at) {
        int i = (int)(at / copies), low = start[i], high = start[i + 1];
        while (low < high) {
            int middle = low + (high - low) / 2;
            column[middle] < i ? low = middle + 1 : high = middle;
        }
        double diagonal = low < start[i + 1] && column[low] == i ? element(from, low).x : 0;
        set_element(to, at, {diagonal == 0 ? 1 : 1 / fabs(diagonal), 0});
    });
    return inverse;
}

struct Vectors {
    Array b, x, r, p, q;

    explicit Vectors(const Problem &P) : b(P.b), x(P.rows), r(P.rows), p(P.rows), q(P.rows) {}

    void restart() const
    {
        copy(r, b);
        clear(x), clear(p), clear(q);
    }
};

template <class Real>
static void library_steps(const Vectors &v, const Array &inverse, const Array &work,
                          const Work &product, int steps)
{
    int n = (int)inverse.size();
    cudaDataType R = single_precision() ? CUDA_R_32F : CUDA_R_64F;
    Real *x = v.x.data<Real>(), *r = v.r.data<Real>(), *p = v.p.data<Real>(), *q = v.q.data<Real>();
    Real *z = work.data<Real>(), *d = inverse.data<Real>(), before = 1;
    auto dot = [&](Real *a, Real *b) {
        Real sum;
        CHECK(cublasDotEx(cublas(), n, a, R, 1, b, R, 1, &sum, R, R));
        return sum;
    };
    auto add = [&](Real *to, Real weight, Real *from) {
        CHECK(cublasAxpyEx(cublas(), n, &weight, R, from, R, 1, to, R, 1, R));
    };
    for (int step = 0; step < steps; step++) {
        each(n, [=] __device__(int64_t i) { z[i] = d[i] * r[i]; });
        Real rz = dot(r, z), beta = rz / before, norm;
        CHECK(cublasScalEx(cublas(), n, &beta, R, p, R, 1, R));
        add(p, 1, z);
        product();
        Real alpha = rz / dot(p, q);
        add(x, alpha, p);
        add(r, -alpha, q);
        CHECK(cublasNrm2Ex(cublas(), n, r, R, 1, &norm, R, R));
        before = rz;
    }
}

PeerCg library_loop(const Problem &P, int steps)
{
    Vectors v(P);
    Array inverse = inverse_diagonal(P, single_precision() ? RITZ_FLOAT : RITZ_DOUBLE),
          work(P.rows);
    Work product = default_product(P, v.p, v.q);
    auto run = single_precision() ? library_steps<float> : library_steps<double>;
    Work timed = [&] { run(v, inverse, work, product, TIMED_STEPS); };
    double time = warm_median(3, [&] { return v.restart(), wall_time(timed); }) / TIMED_STEPS;
    v.restart();
    run(v, inverse, work, product, steps);
    return {time, v.x};
}

/* Iteration k has sums[2 k] = (r z, r r) and sums[2 k + 1] = (p q, 0). The update of x is fused
 * with the next direction, so x is up to date only after the extra pass of `finish`. */
template <class Real>
__global__ void __launch_bounds__(THREADS)
    new_direction(int64_t n, bool first, const double2 *now, Real *__restrict__ x,
                  Real *__restrict__ p, const Real *r, const float *d)
{
    Real alpha = first ? 0 : now[-2].x / now[-1].x, beta = first ? 0 : now[0].x / now[-2].x;
    FOR_EACH(i, n)
    {
        Real old = p[i], z = d[i] * r[i];
        x[i] += alpha * old;
        p[i] = z + beta * old;
    }
}

template <class Real>
__global__ void __launch_bounds__(THREADS)
    new_residual(int64_t n, double2 *now, Real *__restrict__ r, const Real *q, const float *d)
{
    Real alpha = now[0].x / now[1].x;
    double2 sum = {0, 0};
    FOR_EACH(i, n)
    {
        double weight = d[i], left = r[i] -= alpha * q[i];
        sum.x += left * left * weight, sum.y += left * left;
    }
    add_to_total(now + 2, sum);
}

template <class Real>
static void fused_steps(const Vectors &v, const Array &inverse, double2 *sums, const Work &product,
                        int steps, bool finish)
{
    int64_t n = inverse.size();
    Real *x = v.x.data<Real>(), *r = v.r.data<Real>(), *p = v.p.data<Real>(), *q = v.q.data<Real>();
    const float *d = inverse.data<float>();
    for (int step = 0; step < steps + finish; step++) {
        double2 *now = sums + 2 * step;
        new_direction<<<blocks_for(n), THREADS, 0, stream>>>(n, step == 0, now, x, p, r, d);
        product();
        add_each(n, now + 1, [=] __device__(int64_t i) { return double2{(double)p[i] * q[i], 0}; });
        new_residual<<<blocks_for(n), THREADS, 0, stream>>>(n, now, r, q, d);
        CHECK(cudaGetLastError());
    }
}

static void start_sums(const Vectors &v, const Array &inverse, const Array &sums)
{
    clear(sums);
    ritz_dense r = v.r.view;
    r.type = single_precision() ? RITZ_FLOAT : RITZ_DOUBLE;
    const float *d = inverse.data<float>();
    add_each(inverse.size(), sums.data<double2>(), [=] __device__(int64_t i) {
        double square = element(r, i).x * element(r, i).x;
        return double2{square * d[i], square};
    });
}

static Work captured(const Work &work)
{
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    try {
        work();
    } catch (...) {
        cudaStreamEndCapture(stream, &graph);
        throw;
    }
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&ready, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    std::shared_ptr<CUgraphExec_st> held(ready, cudaGraphExecDestroy);
    return [held] { CHECK(cudaGraphLaunch(held.get(), stream)); };
}

PeerCg fused_cusparse(const Problem &P, int steps, std::string *format)
{
    Vectors v(P);
    Array inverse = inverse_diagonal(P, RITZ_FLOAT), expected;
    Array sums = long_words(4 * (std::max<int>(steps, TIMED_STEPS) + 2));
    Peer best = best_spmv(P, randomised(v.p, 1), v.q, &expected);
    *format = best.name;
    auto run = [&](int count, bool finish) {
        (single_precision()
             ? fused_steps<float>
             : fused_steps<double>)(v, inverse, sums.data<double2>(), best.multiply, count, finish);
    };
    Work graph = captured([&] { run(TIMED_STEPS, false); });
    auto restart = [&] { v.restart(), start_sums(v, inverse, sums); };
    double time = warm_median(3, [&] { return restart(), wall_time(graph); }) / TIMED_STEPS;
    restart();
    run(steps, true);
    return {time, v.x};
}
