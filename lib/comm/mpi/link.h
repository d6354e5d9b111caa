/* The state behind the companion library's ritz_transport. */
#ifndef RZ_MPI_LINK_H
#define RZ_MPI_LINK_H

#include "ritz_mpi.h"

typedef struct {
    MPI_Comm comm;
    struct ncclComm *nccl; /* null unless it is in use */
    bool requires_nccl;    /* else its failure leaves the work to MPI */
    int pending;
    MPI_Request *requests; /* two for each rank; they follow this struct */
} rz_link;

/* Gives the transport its functions on streams, or its `failure`. The ranks call it together. */
void rz_open_nccl(rz_link *link, ritz_transport *transport);
void rz_close_nccl(rz_link *link);

#endif
