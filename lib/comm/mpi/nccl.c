/* Sums and halos on the GPU's stream. */
#include "comm/mpi/link.h"

#ifdef HAVE_NCCL
#include <nccl.h>

static const char *get_error_string(ncclResult_t result)
{
    return result == ncclSuccess ? NULL : ncclGetErrorString(result);
}

static const char *sum(void *user, double *values, int count, void *stream)
{
    const rz_link *link = user;
    return get_error_string(
        ncclAllReduce(values, values, count, ncclDouble, ncclSum, link->nccl, stream));
}

static const char *exchange(void *user, const ritz_message *messages, int count, void *stream)
{
    const rz_link *link = user;
    ncclResult_t result = ncclGroupStart();
    for (const ritz_message *m = messages; m < messages + count && result == ncclSuccess; m++)
        result = m->outgoing ? ncclSend(m->data, m->bytes, ncclChar, m->rank, link->nccl, stream)
                             : ncclRecv(m->data, m->bytes, ncclChar, m->rank, link->nccl, stream);
    ncclResult_t ended = ncclGroupEnd();
    return get_error_string(result == ncclSuccess ? ended : result);
}

void rz_open_nccl(rz_link *link, ritz_transport *transport)
{
    struct {
        ncclResult_t result;
        ncclUniqueId id;
    } first = {ncclSuccess};
    if (!transport->rank)
        first.result = ncclGetUniqueId(&first.id);
    MPI_Bcast(&first, sizeof first, MPI_BYTE, 0, link->comm);
    if (first.result == ncclSuccess)
        first.result = ncclCommInitRank(&link->nccl, transport->ranks, first.id, transport->rank);
    if (first.result != ncclSuccess) {
        link->nccl = NULL;
        transport->failure =
            "NCCL initialization failed: set NCCL_DEBUG=WARN for the cause, or use "
            "options.link = RITZ_LINK_MPI";
        return;
    }
    transport->sum_on_stream = sum;
    transport->exchange_on_stream = exchange;
}

void rz_close_nccl(rz_link *link)
{
    if (link->nccl)
        ncclCommDestroy(link->nccl);
}

#else

void rz_open_nccl(rz_link *link, ritz_transport *transport)
{
    (void)link;
    transport->failure = "Ritz was built without NCCL";
}

void rz_close_nccl(rz_link *link)
{
    (void)link;
}

#endif
