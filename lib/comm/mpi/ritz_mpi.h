/* Ritz over MPI. Link with libritz_mpi as well as libritz: `pkg-config ritz-mpi` names both. */
#ifndef RITZ_MPI_H
#define RITZ_MPI_H

#include <mpi.h>
#include <ritz.h>

/* The transport for the reductions and halo exchanges of a solve on GPUs. */
typedef enum ritz_link {
    RITZ_LINK_AUTO, /* NCCL if it starts and each rank has its own GPU, else MPI */
    RITZ_LINK_MPI,  /* through host memory, so MPI need not be CUDA-aware */
    RITZ_LINK_NCCL  /* never falls back */
} ritz_link;

/* Options of ritz_mpi_context_create(). Zero selects each default. */
typedef struct ritz_mpi_options {
    ritz_context_options context; /* RITZ_DEVICE_AUTO means GPUs if every rank can use one */
    bool keep_gpu;  /* use context.gpu, rather than assign the node's GPUs round-robin */
    ritz_link link; /* the transport for GPU memory */
} ritz_mpi_options;

/* Creates a distributed context in `*ctx`. It is collective over `comm`, as is every function on
 * the context and its objects that docs/mpi.md lists. Ritz communicates on a duplicate of `comm`,
 * from the calling thread. `options` may be NULL. Even after a failure `*ctx` must be destroyed,
 * and before MPI_Finalize(). */
RITZ_API ritz_status ritz_mpi_context_create(ritz_context **ctx, MPI_Comm comm,
                                             const ritz_mpi_options *options);

#endif
