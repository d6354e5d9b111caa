/* Starts MPI, if a launcher started the program. The only file of the apps that knows MPI. */
#include "app.h"

#ifndef HAVE_MPI

void launch_detect(void) {}

#else

#include <dlfcn.h>
#include <omp.h>
#include <ritz_mpi.h>
#include <sched.h>
#include <stdlib.h>

static ritz_context *control_context;

/* Open MPI; launchers with PMIx; those with PMI, such as MPICH's, Intel's and Slurm's; MVAPICH. */
static bool was_launched(void)
{
    return getenv("OMPI_COMM_WORLD_SIZE") || getenv("PMIX_RANK") || getenv("PMI_RANK") ||
           getenv("MV2_COMM_WORLD_SIZE");
}

/* Each core counts for 1 / (the node's ranks that may run on it). */
static int count_local_cores(void)
{
    cpu_set_t allowed = {0};
    int users[CPU_SETSIZE];
    sched_getaffinity(0, sizeof allowed, &allowed);
    for (int core = 0; core < CPU_SETSIZE; core++)
        users[core] = CPU_ISSET(core, &allowed) != 0;
    MPI_Comm node;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Allreduce(MPI_IN_PLACE, users, CPU_SETSIZE, MPI_INT, MPI_SUM, node);
    MPI_Comm_free(&node);
    double cores = 1e-6; /* three thirds make one */
    for (int core = 0; core < CPU_SETSIZE; core++)
        cores += CPU_ISSET(core, &allowed) ? 1.0 / users[core] : 0;
    return cores < 1 ? 1 : (int)cores;
}

static void share_cores(void)
{
    int threads = count_local_cores();
    if (getenv("OMP_NUM_THREADS"))
        return;
    omp_set_num_threads(threads);
    void (*set_blas_threads)(int);
    *(void **)&set_blas_threads = dlsym(RTLD_DEFAULT, "openblas_set_num_threads");
    if (set_blas_threads && !getenv("OPENBLAS_NUM_THREADS"))
        set_blas_threads(threads);
}

static ritz_status create_context(ritz_context **ctx, ritz_context_options options, bool keep_gpu)
{
    return ritz_mpi_context_create(ctx, MPI_COMM_WORLD, &(ritz_mpi_options){options, keep_gpu});
}

static void finish(void)
{
    ritz_context_destroy(control_context);
    MPI_Finalize();
}

void launch_detect(void)
{
    if (!was_launched())
        return;
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    share_cores();
    if (create_context(&control_context, (ritz_context_options){RITZ_DEVICE_CPU}, false)) {
        print_message("%s", ritz_error(control_context));
        MPI_Abort(MPI_COMM_WORLD, EXIT_NO_RESOURCES);
    }
    ranks_set_launcher((launcher){create_context, finish, ritz_context_transport(control_context)});
}

#endif
