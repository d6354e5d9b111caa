/* Times a solve over the ranks of mpirun, warm, from rows on the device to a verified solution. It
 * counts the messages per iteration through MPI's profiling interface. */
#include <ritz_mpi.h>

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] = "Usage: mpirun -n RANKS ranks [OPTION...] FILE.petsc...\n"
                            "Each file holds A and b; coordinates are read from FILE_xyz.mtx.\n"
                            "  --cpu           use no GPU\n"
                            "  --alone         one rank, on a context without MPI\n"
                            "  --nccl          require NCCL\n"
                            "  --precond NAME\n"
                            "  --runs N        the fastest is reported; by default 3\n";

enum { SECONDS, FURTHER, BYTES_HELD, MESSAGES, BYTES_SENT, SUMS, FIGURES };

static double figure[FIGURES];
static ritz_context *ctx;
static int rank, ranks;

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    figure[MESSAGES]++;
    figure[BYTES_SENT] += count;
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}

int MPI_Allreduce(const void *sendbuf, void *recvbuf, int count, MPI_Datatype datatype, MPI_Op op,
                  MPI_Comm comm)
{
    figure[SUMS]++;
    return PMPI_Allreduce(sendbuf, recvbuf, count, datatype, op, comm);
}

static void check(ritz_status status)
{
    if (status) {
        fprintf(stderr, "%s\n", ritz_error(ctx));
        exit(EXIT_FAILURE);
    }
}

static void *on_device(const void *host, size_t bytes)
{
    void *copy;
    check(ritz_allocate(ctx, &copy, bytes));
    check(ritz_copy(ctx, copy, host, bytes));
    return copy;
}

static ritz_csr rows_on_device(ritz_csr A)
{
    size_t entries = A.row_start[A.rows];
    A.row_start = on_device(A.row_start, (A.rows + 1) * sizeof *A.row_start);
    A.column = on_device(A.column, entries * sizeof *A.column);
    A.values = on_device(A.values, entries * sizeof(double));
    return A;
}

/* |b - A x| / |b|, by a plain loop over the whole x. */
static double residual_of(const ritz_file *file, int64_t first, ritz_dense own)
{
    const ritz_csr *A = &file->csr;
    const double *b = file->rhs.data, *value = A->values;
    double *x = calloc(A->cols, sizeof *x), square[2] = {0};
    if (!x)
        abort();
    check(ritz_copy(ctx, x + first, own.data, own.rows * sizeof *x));
    MPI_Allreduce(MPI_IN_PLACE, x, (int)A->cols, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    for (int64_t i = 0; i < own.rows; i++) {
        double r = b[i];
        for (int32_t k = A->row_start[i]; k < A->row_start[i + 1]; k++)
            r -= value[k] * x[A->column[k]];
        square[0] += r * r;
        square[1] += b[i] * b[i];
    }
    free(x);
    MPI_Allreduce(MPI_IN_PLACE, square, 2, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return sqrt(square[0] / square[1]);
}

static double now(void)
{
    check(ritz_wait(ctx));
    MPI_Barrier(MPI_COMM_WORLD);
    return MPI_Wtime();
}

/* The counts are those of a further solve. */
static ritz_report time_solves(const ritz_csr *rows, const ritz_solver_options *options,
                               ritz_dense b, ritz_dense x, int runs)
{
    ritz_report report = {0};
    figure[SECONDS] = figure[FURTHER] = INFINITY;
    check(ritz_context_trim(ctx));
    while (runs--) {
        ritz_operator *A;
        ritz_solver *solver;
        double began = now();
        check(ritz_rows_create(&A, ctx, rows));
        check(ritz_solver_create(&solver, A, options));
        check(ritz_solve(solver, b, x, NULL));
        double solved = now();
        figure[MESSAGES] = figure[BYTES_SENT] = figure[SUMS] = 0;
        check(ritz_solve(solver, b, x, &report));
        figure[FURTHER] = fmin(figure[FURTHER], now() - solved);
        figure[SECONDS] = fmin(figure[SECONDS], solved - began);
        ritz_solver_destroy(solver);
        ritz_operator_destroy(A);
    }
    ritz_context_info memory = ritz_context_describe(ctx);
    figure[BYTES_HELD] = (double)(memory.peak_bytes - memory.bytes);
    return report;
}

static bool run_problem(const char *path, ritz_solver_options options, int runs)
{
    ritz_file *file, *nodes;
    char beside[4096];
    snprintf(beside, sizeof beside, "%.*s_xyz.mtx", (int)(strlen(path) - strlen(".petsc")), path);
    ritz_row_range own;
    check(ritz_file_read_rows(&file, ctx, path, NULL, &own));
    if (!file->rhs.cols || !file->csr.row_start || file->csr.type != RITZ_DOUBLE) {
        fprintf(stderr, "%s needs a real b, and fewer than 2^31 nonzeros\n", path);
        exit(EXIT_FAILURE);
    }
    if (!ritz_file_read_nodes(&nodes, ctx, beside, own.all))
        options.coordinates = nodes->dense;
    int64_t n = own.count;
    ritz_csr rows = rows_on_device(file->csr);
    double *b = on_device(file->rhs.data, n * sizeof *b);
    double *x = on_device(b, n * sizeof *x), most[FIGURES];
    ritz_report report = time_solves(&rows, &options, ritz_vector(b, n), ritz_vector(x, n), runs);
    MPI_Reduce(figure, most, FIGURES, MPI_DOUBLE, MPI_MAX, 0, MPI_COMM_WORLD);
    double residual = residual_of(file, own.first, ritz_vector(x, n)),
           steps = (double)report.iterations;

    const ritz_transport *link = ritz_context_transport(ctx);
    if (!rank)
        printf(
            "%s, %d %s: %s %.0f steps, %.2f ms, further %.2f ms, %.1f MB; a step: %.1f messages, "
            "%.1f kB, %.1f sums; residual %.1e\n",
            path, ranks,
            !link                 ? "alone"
            : link->sum_on_stream ? "NCCL"
                                  : "MPI",
            ritz_precond_name(report.precond), steps, 1e3 * most[SECONDS], 1e3 * most[FURTHER],
            1e-6 * most[BYTES_HELD], most[MESSAGES] / steps, 1e-3 * most[BYTES_SENT] / steps,
            most[SUMS] / steps, residual);
    const void *arrays[] = {rows.row_start, rows.column, rows.values, b, x};
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++)
        ritz_free(ctx, (void *)arrays[k]);
    ritz_file_destroy(file);
    ritz_file_destroy(nodes);
    return residual <= 1.05e-8;
}

int main(int argc, char **argv)
{
    static const struct option known[] = {{"cpu", 0, NULL, 'c'},  {"alone", 0, NULL, 'a'},
                                          {"nccl", 0, NULL, 'n'}, {"precond", 1, NULL, 'p'},
                                          {"runs", 1, NULL, 'r'}, {0}};
    ritz_mpi_options where = {0};
    ritz_solver_options options = {0};
    bool alone = false, right = true;
    int runs = 3;
    for (int letter; (letter = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (letter == '?')
            return fputs(usage, stderr), 2;
        where.context.device = letter == 'c' ? RITZ_DEVICE_CPU : where.context.device;
        where.link = letter == 'n' ? RITZ_LINK_NCCL : where.link;
        alone |= letter == 'a';
        runs = letter == 'r' ? (int)strtol(optarg, NULL, 10) : runs;
        while (letter == 'p' && ritz_precond_name(options.precond) &&
               strcmp(ritz_precond_name(options.precond), optarg) != 0)
            options.precond++;
    }
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    if (optind == argc || runs < 1 || (alone && ranks > 1))
        return fputs(usage, stderr), 2;
    check(alone ? ritz_context_create(&ctx, &where.context)
                : ritz_mpi_context_create(&ctx, MPI_COMM_WORLD, &where));
    for (int k = optind; k < argc; k++)
        right &= run_problem(argv[k], options, runs);
    ritz_context_destroy(ctx);
    MPI_Finalize();
    return !right;
}
