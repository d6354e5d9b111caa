/* A context for each rank of a communicator: its GPU, and its transport. */
#include "comm/mpi/link.h"

#include <stdlib.h>
#include <string.h>

enum { UUID_BYTES = 16 };

#ifdef HAVE_NCCL
static const bool HAS_NCCL = true;
#else
static const bool HAS_NCCL = false;
#endif

static void combine(void *user, double *values, int count, bool maxima)
{
    const rz_link *link = user;
    MPI_Allreduce(MPI_IN_PLACE, values, count, MPI_DOUBLE, maxima ? MPI_MAX : MPI_SUM, link->comm);
}

static void deal(void *user, const int64_t *dealt, int64_t *got)
{
    const rz_link *link = user;
    MPI_Alltoall(dealt, 1, MPI_INT64_T, got, 1, MPI_INT64_T, link->comm);
}

static void start(void *user, const ritz_message *messages, int count)
{
    rz_link *link = user;
    for (link->pending = 0; link->pending < count; link->pending++) {
        const ritz_message *m = &messages[link->pending];
        MPI_Request *request = &link->requests[link->pending];
        if (m->outgoing)
            MPI_Isend(m->data, (int)m->bytes, MPI_BYTE, m->rank, 0, link->comm, request);
        else
            MPI_Irecv(m->data, (int)m->bytes, MPI_BYTE, m->rank, 0, link->comm, request);
    }
}

static void finish(void *user)
{
    rz_link *link = user;
    MPI_Waitall(link->pending, link->requests, MPI_STATUSES_IGNORE);
}

static void close_link(void *user)
{
    rz_link *link = user;
    rz_close_nccl(link);
    MPI_Comm_free(&link->comm);
    free(link);
}

static bool is_true_on_all_ranks(MPI_Comm comm, bool own)
{
    MPI_Allreduce(MPI_IN_PLACE, &own, 1, MPI_C_BOOL, MPI_LAND, comm);
    return own;
}

static int count_gpus(void)
{
    unsigned char uuid[UUID_BYTES];
    int count = 0;
    while (ritz_gpu_uuid(count, uuid))
        count++;
    return count;
}

/* A launcher may show each rank other GPUs under the same number, so they are told apart by UUID.
 */
static bool has_exclusive_gpu(MPI_Comm node, int gpu)
{
    unsigned char own[UUID_BYTES] = {0}, other[UUID_BYTES];
    int ranks, users = 0;
    MPI_Comm_size(node, &ranks);
    ritz_gpu_uuid(gpu, own);
    for (int r = 0; r < ranks; r++) {
        memcpy(other, own, sizeof other);
        MPI_Bcast(other, sizeof other, MPI_BYTE, r, node);
        users += !memcmp(own, other, sizeof own);
    }
    return users == 1;
}

static int select_gpu(MPI_Comm node, const ritz_mpi_options *options)
{
    int local_rank, gpu_count = options->context.device == RITZ_DEVICE_CPU ? 0 : count_gpus();
    MPI_Comm_rank(node, &local_rank);
    return gpu_count ? local_rank % gpu_count : 0;
}

/* Returns whether every rank has a context. With RITZ_DEVICE_AUTO, all use the CPU if any must. */
static bool create_contexts(ritz_context **ctx, MPI_Comm comm, ritz_context_options options)
{
    bool created = !ritz_context_create(ctx, &options);
    bool has_gpu = created && ritz_context_describe(*ctx).device == RITZ_DEVICE_GPU;
    if (!is_true_on_all_ranks(comm, has_gpu) && has_gpu && options.device == RITZ_DEVICE_AUTO) {
        ritz_context_destroy(*ctx);
        created = !ritz_context_create(ctx, &(ritz_context_options){.device = RITZ_DEVICE_CPU});
    }
    return is_true_on_all_ranks(comm, created);
}

/* Unless NCCL is required, the transport changes only if NCCL starts on every rank. */
static void open_nccl(ritz_transport *transport)
{
    rz_link *link = transport->user;
    ritz_transport with_nccl = *transport;
    rz_open_nccl(link, &with_nccl);
    if (is_true_on_all_ranks(link->comm, !with_nccl.failure) || link->requires_nccl)
        *transport = with_nccl;
}

static void select_link(ritz_transport *transport, MPI_Comm node, ritz_context_info info,
                        ritz_link requested)
{
    rz_link *link = transport->user;
    bool all_have_gpu = is_true_on_all_ranks(link->comm, info.device == RITZ_DEVICE_GPU);
    bool is_suitable = all_have_gpu && has_exclusive_gpu(node, info.gpu) && HAS_NCCL;
    link->requires_nccl = is_true_on_all_ranks(link->comm, requested == RITZ_LINK_NCCL);
    if (!is_true_on_all_ranks(link->comm, requested == RITZ_LINK_NCCL ||
                                              (requested == RITZ_LINK_AUTO && is_suitable)))
        return;
    if (all_have_gpu)
        transport->open = open_nccl;
    else
        transport->failure = "options.link = RITZ_LINK_NCCL requires a GPU on every rank";
}

ritz_status ritz_mpi_context_create(ritz_context **ctx, MPI_Comm comm,
                                    const ritz_mpi_options *given)
{
    if (!ctx)
        return RITZ_BAD_INPUT;
    /* No result of MPI is looked at, so errors must be fatal, whatever the caller chose. */
    MPI_Comm own;
    MPI_Comm_dup(comm, &own);
    MPI_Comm_set_errhandler(own, MPI_ERRORS_ARE_FATAL);
    ritz_transport transport = {
        .combine = combine, .deal = deal, .start = start, .finish = finish, .close = close_link};
    MPI_Comm_rank(own, &transport.rank);
    MPI_Comm_size(own, &transport.ranks);
    ritz_mpi_options options = given ? *given : (ritz_mpi_options){0};
    MPI_Comm node;
    MPI_Comm_split_type(own, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    if (!options.keep_gpu) {
        options.context.gpu = select_gpu(node, &options);
        options.context.gpu_is_explicit = true;
    }
    bool created = create_contexts(ctx, own, options.context);

    rz_link *link = calloc(1, sizeof *link + 2 * sizeof(MPI_Request) * transport.ranks);
    if (!is_true_on_all_ranks(own, link && *ctx) || !link) {
        free(link);
        MPI_Comm_free(&node);
        MPI_Comm_free(&own);
        ritz_context_destroy(*ctx);
        *ctx = NULL;
        return RITZ_OUT_OF_MEMORY;
    }
    transport.user = link;
    link->requests = (MPI_Request *)(link + 1);
    link->comm = own;
    if (created)
        select_link(&transport, node, ritz_context_describe(*ctx), options.link);
    MPI_Comm_free(&node);
    return ritz_context_join(*ctx, &transport);
}
