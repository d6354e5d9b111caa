/* Shared by the benchmark's modes: the device, its arrays, timing, checks and the summary ratios.
 * A failed call throws, which ends one mode on one problem. */
#ifndef BENCH_H
#define BENCH_H

#include <cuda_runtime.h>
#include <functional>
#include <memory>
#include <ritz.h>
#include <string>

struct Options {
    ritz_type type = RITZ_DOUBLE;
    ritz_plan plan = {};
    ritz_precond precond = RITZ_PRECOND_AUTO;
    int repeats = 0; /* solves in the reproducibility check; 0 selects by matrix size */
};

extern Options options;
extern ritz_context *ctx;
extern cudaStream_t stream;
extern double copy_bandwidth; /* bytes read and written per microsecond */

inline bool single_precision()
{
    return options.type == RITZ_FLOAT || options.type == RITZ_COMPLEX_FLOAT;
}

/* For CUDA, cuSPARSE and cuBLAS; and for Ritz. */
#define CHECK(call) check_library((int)(call), #call)
void check_library(int status, const char *call);
void check(ritz_status status);

/* A contiguous dense matrix on the device. Copies share its storage. */
struct Array {
    std::shared_ptr<void> memory;
    ritz_dense view = {};

    Array() = default;
    explicit Array(int64_t rows, int64_t cols = 1, ritz_type type = options.type,
                   ritz_order order = RITZ_COLUMN_MAJOR);
    int64_t size() const
    {
        return view.rows * view.cols;
    }
    size_t bytes() const
    {
        return size() * ritz_type_size(view.type);
    }
    template <class T = void>
    T *data() const
    {
        return static_cast<T *>(view.data);
    }
};

/* Storage for `count` elements of 4 or 8 bytes. */
inline Array words(int64_t count)
{
    return Array(count, 1, RITZ_FLOAT);
}
inline Array long_words(int64_t count)
{
    return Array(count, 1, RITZ_DOUBLE);
}

void copy(const Array &to, const Array &from);
void clear(const Array &array);
void poison(const Array &array);
Array randomised(const Array &array, uint64_t seed);
Array converted(const Array &array, ritz_type type);
Array gathered(const Array &vector, const int32_t *order);
double relative_error(const Array &actual, const Array &expected);
bool same_bits(const Array &a, const Array &b);

/* A CSR matrix with both triangles and 32-bit indices, and its associated inputs. */
struct Problem {
    std::string name;
    int64_t rows, cols, entries;
    Array start, column, values, b, coordinates;

    bool large() const
    {
        return entries > 20000000;
    }
    size_t bytes() const
    {
        return start.bytes() + column.bytes() + values.bytes();
    }
    int runs() const
    {
        return large() ? 3 : 7;
    }
    ritz_csr csr(ritz_plan plan = options.plan) const;
};

Problem load_problem(const std::string &argument);

/* The values times 1.5, with a slightly larger diagonal. */
Array new_values(const Problem &problem);

using Operator = std::unique_ptr<ritz_operator, decltype(&ritz_operator_destroy)>;
Operator make_operator(const ritz_csr &csr);
std::string format_of(const Operator &A);

using Solver = std::unique_ptr<ritz_solver, decltype(&ritz_solver_destroy)>;
Solver make_solver(const Operator &A, const ritz_solver_options &settings);

using Work = std::function<void()>;

/* Microseconds on the host's clock, from an idle device to an idle device. */
double wall_time(const Work &work);

/* The median of `runs` samples, after one warm-up run. */
double warm_median(int runs, const std::function<double()> &sample);

/* Microseconds per call, warm, when calls are queued one after another. */
double queued_time(const Work &work);

/* The same for Y = A X, where Y starts as NaN. */
double time_multiply(const Operator &A, const Array &X, const Array &Y);

/* A mark for a check that failed, which also fails the run; and an error, with such a mark. */
const char *mark(bool passed);
std::string verdict(double error, double limit);
double rounding_limit();

/* The residual that cuSPARSE finds, which must meet the default tolerance. */
std::string residual_verdict(const Problem &P, const Array &b, const Array &x);

/* Adds to the ratios that the summary gives under this title, and returns the ratio. */
double tally(const std::string &title, const std::string &problem, double ratio);

void mode_step(const Problem &problem);
void mode_solve(const Problem &problem);
void mode_update(const Problem &problem);
void mode_choice(const Problem &problem);
void mode_spmv(const Problem &problem);
void mode_spmm(const Problem &problem);
void mode_once(const Problem &problem);
void mode_eigs(const Problem &problem);
void mode_columns(const Problem &problem);
void mode_shifts(const Problem &problem);
void mode_window(const Problem &problem);
void mode_batch(const Problem &problem);
void mode_band();
void mode_huge();

#endif
