#include "ranks.h"

#include <stdlib.h>

static launcher mpi;

void ranks_set_launcher(launcher started)
{
    mpi = started;
}

const launcher *ranks_get_launcher(void)
{
    return mpi.transport ? &mpi : NULL;
}

int get_rank_count(void)
{
    return mpi.transport ? mpi.transport->ranks : 1;
}

int get_rank(void)
{
    return mpi.transport ? mpi.transport->rank : 0;
}

static void combine(double *values, int count, bool maxima)
{
    if (mpi.transport)
        mpi.transport->combine(mpi.transport->user, values, count, maxima);
}

/* The highest status wins; among equals, the lowest rank prints the message. */
bool ranks_allreduce_status(int *status, bool *is_partial)
{
    int ranks = get_rank_count();
    double local = (double)*status * ranks + (ranks - 1 - get_rank()), maxima[] = {local, !*status};
    combine(maxima, 2, true);
    *status = (int)(maxima[0] / ranks);
    *is_partial = maxima[1] > 0;
    return maxima[0] == local;
}

void ranks_finalize(void)
{
    if (mpi.finish)
        mpi.finish();
    mpi = (launcher){0};
}

void ranks_synchronize(void)
{
    int status = 0;
    bool is_partial;
    ranks_allreduce_status(&status, &is_partial);
    if (!status)
        return;
    ranks_finalize();
    quick_exit(status);
}

static int64_t allreduce(int64_t local, bool maximum)
{
    double value = (double)local;
    ranks_synchronize();
    combine(&value, 1, maximum);
    return (int64_t)value;
}

int64_t ranks_allreduce_sum(int64_t local)
{
    return allreduce(local, false);
}

int64_t ranks_allreduce_max(int64_t local)
{
    return allreduce(local, true);
}
