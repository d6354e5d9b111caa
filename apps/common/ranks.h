/* The ranks of a run under an MPI launcher. A plain run is one rank, and these calls cost nothing.
 *
 * Any rank may fail alone. The others detect it at their next ranks_synchronize(), and all exit
 * with the same status. So they synchronize just before each collective call to Ritz. */
#ifndef RANKS_H
#define RANKS_H

#include <ritz.h>

typedef struct {
    /* With `keep_gpu` false, the ranks of a node are assigned its GPUs round-robin. */
    ritz_status (*create_context)(ritz_context **ctx, ritz_context_options options, bool keep_gpu);
    void (*finish)(void);
    const ritz_transport *transport;
} launcher;

/* Called first, by an app that can run as several ranks: see launch.c. */
void launch_detect(void);

void ranks_set_launcher(launcher started);
const launcher *ranks_get_launcher(void); /* null in a plain run */
int get_rank_count(void);
int get_rank(void);

/* The first rank writes the files, the report and the messages. */
static inline bool is_first_rank(void)
{
    return get_rank() == 0;
}

/* A barrier that exits if another rank has failed. */
void ranks_synchronize(void);

/* These synchronize first. The values are not negative. */
int64_t ranks_allreduce_sum(int64_t local);
int64_t ranks_allreduce_max(int64_t local);

/* For exit_with_error(): sets *status to the highest of all ranks. Returns whether this rank prints
 * the cause; *is_partial is then true if some rank has not failed. */
bool ranks_allreduce_status(int *status, bool *is_partial);

/* Finalizes MPI, which waits for all ranks. */
void ranks_finalize(void);

#endif
