/* cuSPARSE's SpMV and SpMM, in each of its formats. */
#include "each.cuh"
#include "peers.h"

#include <cstdio>
#include <numeric>
#include <stdexcept>
#include <vector>

constexpr cusparseIndexType_t INDEX = CUSPARSE_INDEX_32I;
constexpr cusparseIndexBase_t BASE = CUSPARSE_INDEX_BASE_ZERO;
constexpr cusparseOperation_t PLAIN = CUSPARSE_OPERATION_NON_TRANSPOSE;

cusparseHandle_t cusparse()
{
    static cusparseHandle_t handle;
    if (!handle) {
        CHECK(cusparseCreate(&handle));
        CHECK(cusparseSetStream(handle, stream));
    }
    return handle;
}

static cudaDataType data_type()
{
    const cudaDataType types[] = {CUDA_R_64F, CUDA_R_32F, CUDA_C_64F, CUDA_C_32F};
    return types[options.type];
}

/* 0 or 1 in the working type. */
static const void *constant(int value)
{
    static const double2 doubles[] = {{0, 0}, {1, 0}};
    static const float2 floats[] = {{0, 0}, {1, 0}};
    return single_precision() ? (const void *)&floats[value] : &doubles[value];
}

/* A descriptor that keeps its arrays alive. Null if the format does not suit the matrix. */
using Matrix = std::shared_ptr<cusparseSpMatDescr>;

static Matrix holding(cusparseSpMatDescr_t matrix, std::vector<Array> arrays)
{
    return {matrix, [arrays](cusparseSpMatDescr_t held) { cusparseDestroySpMat(held); }};
}

static Matrix in_csr(const Problem &P)
{
    cusparseSpMatDescr_t M;
    CHECK(cusparseCreateCsr(&M, P.rows, P.cols, P.entries, P.start.data(), P.column.data(),
                            P.values.data(), INDEX, INDEX, BASE, data_type()));
    return holding(M, {P.start, P.column, P.values});
}

static Matrix in_sliced_ell(const Problem &P)
{
    int64_t rows = P.rows, slices = (rows + 31) / 32;
    Array offsets = words(slices + 1);
    const int *start = P.start.data<int>(), *column = P.column.data<int>();
    int *offset = offsets.data<int>();
    each(slices, [=] __device__(int64_t slice) {
        int width = 0;
        for (int64_t i = 32 * slice; i < 32 * slice + 32 && i < rows; i++)
            width = max(width, start[i + 1] - start[i]);
        offset[slice] = 32 * width;
    });
    std::vector<int> host(slices + 1);
    check(ritz_copy(ctx, host.data(), offset, slices * sizeof(int)));
    int64_t padded = std::accumulate(host.begin(), host.end(), int64_t{0});
    if (padded > 2 * P.entries || padded > INT32_MAX)
        return nullptr;
    std::exclusive_scan(host.begin(), host.end(), host.begin(), 0);
    check(ritz_copy(ctx, offset, host.data(), offsets.bytes()));

    Array columns = words(padded), values(padded);
    poison(columns); /* padding is column -1 */
    clear(values);
    int *to_column = columns.data<int>();
    each(rows, [=, to = values.view, from = P.values.view] __device__(int64_t i) {
        for (int64_t k = start[i], at = offset[i / 32] + i % 32; k < start[i + 1]; k++, at += 32) {
            to_column[at] = column[k];
            set_element(to, at, element(from, k));
        }
    });
    cusparseSpMatDescr_t M;
    CHECK(cusparseCreateSlicedEll(&M, rows, P.cols, P.entries, padded, 32, offset, to_column,
                                  values.data(), INDEX, INDEX, BASE, data_type()));
    return holding(M, {offsets, columns, values});
}

/* Only for a matrix whose B x B blocks are full. */
static Matrix in_bsr(const Problem &P, int B)
{
    const int *start = P.start.data<int>(), *column = P.column.data<int>();
    auto misfits = [=] __device__(int64_t i) {
        int first = start[i - i % B], length = start[i + 1] - start[i];
        bool fits = length % B == 0 && length == start[i - i % B + 1] - first;
        for (int k = 0; fits && k < length; k++)
            fits = column[start[i] + k] == column[first + k - k % B] / B * B + k % B;
        return double2{(double)!fits, 0};
    };
    if (P.rows % B || P.cols % B || sum_each(P.rows, misfits).x > 0)
        return nullptr;

    int64_t rows = P.rows / B, blocks = P.entries / (B * B);
    Array starts = words(rows + 1), columns = words(blocks), values(P.entries);
    int *to_start = starts.data<int>(), *to_column = columns.data<int>();
    each(rows + 1, [=] __device__(int64_t i) { to_start[i] = start[i * B] / (B * B); });
    each(P.rows, [=, to = values.view, from = P.values.view] __device__(int64_t i) {
        for (int k = 0; k < start[i + 1] - start[i]; k++) {
            int64_t block = to_start[i / B] + k / B;
            if (i % B == 0 && k % B == 0)
                to_column[block] = column[start[i] + k] / B;
            set_element(to, (block * B + i % B) * B + k % B, element(from, start[i] + k));
        }
    });
    cusparseSpMatDescr_t M;
    CHECK(cusparseCreateBsr(&M, rows, P.cols / B, blocks, B, B, to_start, to_column, values.data(),
                            INDEX, INDEX, BASE, data_type(), CUSPARSE_ORDER_ROW));
    return holding(M, {starts, columns, values});
}

static std::shared_ptr<cusparseDnVecDescr> as_vector(const Array &v)
{
    cusparseDnVecDescr_t vector;
    CHECK(cusparseCreateDnVec(&vector, v.size(), v.data(), data_type()));
    return {vector, [v](cusparseDnVecDescr_t held) { cusparseDestroyDnVec(held); }};
}

static std::shared_ptr<cusparseDnMatDescr> as_matrix(const Array &X)
{
    cusparseDnMatDescr_t matrix;
    bool by_rows = X.view.order == RITZ_ROW_MAJOR;
    CHECK(cusparseCreateDnMat(&matrix, X.view.rows, X.view.cols,
                              by_rows ? X.view.cols : X.view.rows, X.data(), data_type(),
                              by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
    return {matrix, [X](cusparseDnMatDescr_t held) { cusparseDestroyDnMat(held); }};
}

/* These two return an empty function if cuSPARSE does not support the combination. */
static Work spmv(Matrix M, cusparseSpMVAlg_t algorithm, const Array &from, const Array &to,
                 bool planned = true)
{
    auto call = [=, x = as_vector(from), y = as_vector(to)](auto function, auto last) {
        return function(cusparse(), PLAIN, constant(1), M.get(), x.get(), constant(0), y.get(),
                        data_type(), algorithm, last);
    };
    size_t bytes = 0;
    if (!M || call(cusparseSpMV_bufferSize, &bytes))
        return nullptr;
    Array buffer = words(bytes / 4 + 1);
    if (planned)
        call(cusparseSpMV_preprocess, buffer.data()); /* only some formats have one */
    return [=] { CHECK(call(cusparseSpMV, buffer.data())); };
}

static Work spmm(Matrix M, cusparseSpMMAlg_t algorithm, const Array &from, const Array &to)
{
    auto call = [=, X = as_matrix(from), Y = as_matrix(to)](auto function, auto last) {
        return function(cusparse(), PLAIN, PLAIN, constant(1), M.get(), X.get(), constant(0),
                        Y.get(), data_type(), algorithm, last);
    };
    size_t bytes = 0;
    if (call(cusparseSpMM_bufferSize, &bytes))
        return nullptr;
    Array buffer = words(bytes / 4 + 1);
    call(cusparseSpMM_preprocess, buffer.data());
    return [=] { CHECK(call(cusparseSpMM, buffer.data())); };
}

Work default_product(const Problem &P, const Array &x, const Array &y, bool planned)
{
    Work product = spmv(in_csr(P), CUSPARSE_SPMV_ALG_DEFAULT, x, y, planned);
    if (!product)
        throw std::runtime_error("cuSPARSE rejects the matrix");
    return product;
}

/* Keeps the candidate if it works and is the fastest so far. The first to work sets `expected`. */
static void consider(Peer *best, Peer candidate, const Array &y, Array *expected)
{
    if (!candidate.multiply)
        return;
    try {
        clear(y);
        candidate.time = queued_time(candidate.multiply);
    } catch (const std::runtime_error &error) {
        printf("# cuSPARSE's %s is left out: %s\n", candidate.name.c_str(), error.what());
        return;
    }
    if (!expected->data()) {
        *expected = Array(y.view.rows, y.view.cols, y.view.type, y.view.order);
        copy(*expected, y);
    }
    if (!(relative_error(y, *expected) <= rounding_limit()))
        printf("# cuSPARSE's %s is left out: its answer differs\n", candidate.name.c_str());
    else if (!best->multiply || candidate.time < best->time)
        *best = candidate;
}

static Peer found(const Peer &best)
{
    if (!best.multiply)
        throw std::runtime_error("every cuSPARSE algorithm failed");
    return best;
}

Peer best_spmv(const Problem &P, const Array &x, const Array &y, Array *expected)
{
    Peer best;
    consider(&best, {"csr1", spmv(in_csr(P), CUSPARSE_SPMV_CSR_ALG1, x, y)}, y, expected);
    consider(&best, {"csr2", spmv(in_csr(P), CUSPARSE_SPMV_CSR_ALG2, x, y)}, y, expected);
    consider(&best, {"sell", spmv(in_sliced_ell(P), CUSPARSE_SPMV_SELL_ALG1, x, y)}, y, expected);
    for (int block : {2, 3})
        consider(&best, {"bsr", spmv(in_bsr(P, block), CUSPARSE_SPMV_ALG_DEFAULT, x, y)}, y,
                 expected);
    return found(best);
}

Peer best_spmm(const Problem &P, const Array &X, const Array &Y, Array *expected)
{
    Peer best;
    consider(&best, {"csr1", spmm(in_csr(P), CUSPARSE_SPMM_CSR_ALG1, X, Y)}, Y, expected);
    consider(&best, {"csr2", spmm(in_csr(P), CUSPARSE_SPMM_CSR_ALG2, X, Y)}, Y, expected);
    consider(&best, {"csr3", spmm(in_csr(P), CUSPARSE_SPMM_CSR_ALG3, X, Y)}, Y, expected);
    return found(best);
}
