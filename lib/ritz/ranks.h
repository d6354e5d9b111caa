/* Matrices whose rows are distributed over several processes, called ranks. Most programs get their
 * context from ritz_mpi.h, and need only ritz_rows_create() from here. */
#ifndef RITZ_RANKS_H
#define RITZ_RANKS_H

#include "operator.h"

/* Creates a distributed operator in `*A` from this rank's rows. It is collective, and the ranks'
 * rows are consecutive in rank order. `rows->rows` is the local row count; `rows->cols` and the
 * column indices are global, and may exceed 2^31. `rows->stored` must be RITZ_WHOLE. For a square
 * matrix x is partitioned as the rows are, and otherwise evenly: ritz_operator_describe() returns
 * the local sizes. On a context that is not distributed this is ritz_csr_create(). */
RITZ_API ritz_status ritz_rows_create(ritz_operator **A, ritz_context *ctx, const ritz_csr *rows);

/* One point-to-point message. */
typedef struct ritz_message {
    int rank;      /* destination or source */
    bool outgoing; /* send if true, else receive */
    void *data;    /* the buffer */
    size_t bytes;  /* below 2^31 */
} ritz_message;

/* The communication layer of a distributed context. All ranks make the same calls in the same
 * order. */
typedef struct ritz_transport {
    int rank, ranks;     /* this rank, and the rank count */
    const char *failure; /* why initialization failed on this rank, or NULL */
    void *user;          /* passed to each function */

    /* Allreduce on host memory: replaces `values` by their sums, or maxima if `maxima`, bitwise
     * identical on all ranks. */
    void (*combine)(void *user, double *values, int count, bool maxima);

    /* All-to-all on host memory: sends dealt[r] to rank r, which receives it in got[this rank]. */
    void (*deal)(void *user, const int64_t *dealt, int64_t *got);

    /* Starts `count` nonblocking sends and receives on host memory. */
    void (*start)(void *user, const ritz_message *messages, int count);

    /* Waits for the messages of the last `start`. */
    void (*finish)(void *user);

    /* Sum allreduce on GPU memory, queued on a cudaStream_t. Returns NULL, or the cause of a
     * failure. Give both this and `exchange_on_stream`, or neither. */
    const char *(*sum_on_stream)(void *user, double *values, int count, void *stream);

    /* Sends and receives on GPU memory, queued on a cudaStream_t. Returns NULL, or the cause of a
     * failure. */
    const char *(*exchange_on_stream)(void *user, const ritz_message *messages, int count,
                                      void *stream);

    void (*close)(void *user); /* optional; called when the context is destroyed */

    /* Optional. ritz_context_join() calls it with the context's GPU current, as NCCL needs for
     * initialization. It may set the functions on GPU memory, or `failure`. */
    void (*open)(struct ritz_transport *transport);
} ritz_transport;

/* Makes the new context `ctx` distributed, with a copy of `transport`. It is collective. If
 * creating the context failed on any rank, this fails on all. */
RITZ_API ritz_status ritz_context_join(ritz_context *ctx, const ritz_transport *transport);

/* Returns the transport of `ctx`, which holds its rank, or NULL if `ctx` is not distributed. */
RITZ_API const ritz_transport *ritz_context_transport(const ritz_context *ctx);

/* Stores the UUID of CUDA device `gpu` in `uuid`. Returns false if there is no such device. */
RITZ_API bool ritz_gpu_uuid(int gpu, unsigned char uuid[16]);

#endif
