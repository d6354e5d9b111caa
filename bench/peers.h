/* Baselines built from NVIDIA's libraries. */
#ifndef BENCH_PEERS_H
#define BENCH_PEERS_H

#include "bench.h"

#include <cublas_v2.h>
#include <cusparse.h>

cusparseHandle_t cusparse();
cublasHandle_t cublas();

/* An SpMV or SpMM Y = A X that is ready to queue, and its time in microseconds. */
struct Peer {
    std::string name;
    Work multiply;
    double time = 0;
};

/* cuSPARSE's default CSR SpMV, with or without its preprocessing. */
Work default_product(const Problem &problem, const Array &x, const Array &y, bool planned = true);

/* The fastest of its formats and algorithms, for a vector and for a matrix. *expected, which starts
 * empty, receives the result of the first, and the others must agree with it. */
Peer best_spmv(const Problem &problem, const Array &x, const Array &y, Array *expected);
Peer best_spmm(const Problem &problem, const Array &X, const Array &Y, Array *expected);

/* Jacobi-CG from x = 0: microseconds per iteration, and x after the given number of iterations. */
struct PeerCg {
    double time;
    Array x;
};

/* cuSPARSE's CSR SpMV, one cuBLAS call per operation, and the scalars on the host. */
PeerCg library_loop(const Problem &problem, int steps);

/* Its fastest SpMV and three fused kernels, in a graph. Names the SpMV's format. */
PeerCg fused_cusparse(const Problem &problem, int steps, std::string *format);

#endif
