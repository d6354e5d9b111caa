/* lanczos_eigs: eigenvalues, singular values and spectral estimates of a matrix in a file. */
#include "apps/common/inputs.h"
#include "apps/common/output.h"
#include "apps/common/parameters.h"
#include "job.h"

#include <stdlib.h>

/* Option values before parsing. */
typedef struct {
    const char *k, *which, *shift, *tolerance, *max_iterations, *method, *block, *samples, *seed;
} option_texts;

static const char *get_which_name(int which)
{
    static const char *const names[] = {[RITZ_LARGEST] = "largest",
                                        [RITZ_SMALLEST] = "smallest",
                                        [RITZ_LARGEST_MAGNITUDE] = "magnitude"};
    return which >= (int)(sizeof names / sizeof *names) ? NULL : names[which] ? names[which] : "";
}

static const char *get_method_name(int method)
{
    return ritz_eigen_method_name(method);
}

static void print_more_help(void)
{
    puts("\nFiles are Matrix Market or PETSc binary, and may be compressed; \"-\" is standard "
         "input.\n"
         "Values go to standard output in ascending order, repeated by multiplicity.\n"
         "Ctrl-C stops the solve and writes the best pairs so far.\n"
         "Under mpirun, if Ritz was built with MPI, each rank holds only its local rows.\n\n"
         "Exit status: 0 done, 1 not converged, 2 bad usage or input, 3 out of memory or a\n"
         "device failure.");
}

static void reject_conflicts(const eigs_request *r, option_texts t)
{
    bool estimating = r->logdet || r->density;
    if (!!r->svd + !!r->logdet + !!r->density > 1)
        exit_with_error(EXIT_BAD_INPUT, "give only one of --svd, --logdet and --density");
    if (t.which && t.shift)
        exit_with_error(EXIT_BAD_INPUT, "give --which or --near, not both");
    if ((r->svd || estimating) &&
        (r->mass || r->coordinates || t.shift || r->eigen.which != RITZ_LARGEST))
        exit_with_error(EXIT_BAD_INPUT,
                        "--mass, --coords, --near and --which are only for eigenvalues");
    if (estimating &&
        (t.k || t.method || t.block || r->output || r->shared.history || r->shared.parameters))
        exit_with_error(
            EXIT_BAD_INPUT,
            "-k, -o, --method, --block, --history and --parameters do not apply to --%s",
            r->logdet ? "logdet" : "density");
    if (r->logdet && r->shared.plot)
        exit_with_error(EXIT_BAD_INPUT, "--plot does not apply to --logdet");
    if (t.samples && !estimating)
        exit_with_error(EXIT_BAD_INPUT, "--samples needs --logdet or --density");
    if (r->left && !r->svd)
        exit_with_error(EXIT_BAD_INPUT, "--left needs --svd");
}

static void parse_values(eigs_request *r, option_texts t)
{
    int64_t block = t.block ? parse_count("--block", t.block) : 0;
    r->k = t.k ? parse_count("-k", t.k) : 0;
    r->eigen = (ritz_eigen_options){
        .which = t.shift   ? RITZ_NEAREST
                 : t.which ? parse_choice("--which", t.which, get_which_name)
                           : RITZ_LARGEST,
        .shift = t.shift ? parse_number("--near", t.shift) : 0,
        .tolerance = parse_tolerance(t.tolerance),
        .max_iterations = t.max_iterations ? parse_count("--max-iter", t.max_iterations) : 0,
        .method = t.method ? parse_choice("--method", t.method, get_method_name) : RITZ_EIGEN_AUTO,
        .block = block < INT32_MAX ? (int)block : INT32_MAX,
        .seed = t.seed ? parse_count("--seed", t.seed) : 0,
        .parameters = r->shared.parameters,
    };
    r->estimate =
        (ritz_function_options){r->eigen.tolerance, r->eigen.max_iterations,
                                t.samples ? parse_count("--samples", t.samples) : 0, r->eigen.seed};
    reject_conflicts(r, t);
}

static ritz_status try_parameters(ritz_operator *A, const char *text)
{
    double value;
    return ritz_eigs(A, &(ritz_eigen_options){.parameters = text}, (ritz_eigenpairs){1, &value},
                     NULL);
}

static eigs_request parse_request(int argc, char **argv)
{
    eigs_request r = {0};
    option_texts t = {.tolerance = "1e-8"};
    const option_entry options[] = {
        {"count", "K", "the number of values (default 6)", &t.k, 'k'},
        {"which", "END", "largest (the default), smallest or magnitude", &t.which},
        {"near", "SIGMA", "the values nearest to this one", &t.shift},
        {"mass", "M.mtx", "solve A v = lambda M v, for a positive definite M", &r.mass},
        {"output", "V.mtx", "save the vectors here", &r.output, 'o'},
        {"tol", "T", "stop at |Av - lambda Mv| <= T |lambda Mv| (default 1e-8)", &t.tolerance},
        {"max-iter", "N", "stop after N iterations", &t.max_iterations},
        {"method", "NAME", "", &t.method, .get_choice_name = get_method_name},
        {"block", "B", "the Lanczos block size (default 1)", &t.block},
        {"coords", "FILE", "node coordinates, for AMG on elasticity problems", &r.coordinates},
        {"seed", "N", "the seed of the random starting vectors", &t.seed},
        {"svd", NULL, "the largest singular values; -o saves the right vectors", &r.svd},
        {"left", "U.mtx", "with --svd, save the left vectors here", &r.left},
        {"logdet", NULL, "estimate the logarithm of the determinant", &r.logdet},
        {"density", NULL, "estimate the spectral density", &r.density},
        {"samples", "N", "random vectors for those estimates (default 32)", &t.samples},
        SHARED_OPTIONS(r.shared),
        {NULL}};
    command_line line = {"lanczos_eigs", "A.mtx [OPTIONS]",
                         "Finds eigenvalues of a sparse symmetric or Hermitian matrix A.", options,
                         print_more_help};
    int count;
    char **paths = parse_options(&line, argc, argv, &count);
    parameters_handle_help(r.shared.parameters);
    if (count != 1)
        exit_with_usage(&line, count ? "too many files: give a mass matrix with --mass, and the "
                                       "output with -o"
                                     : "missing matrix file");
    r.matrix = paths[0];
    parse_values(&r, t);
    parameters_validate(r.shared.parameters, try_parameters);
    return r;
}

static void register_files(const eigs_request *r)
{
    const char *inputs[] = {r->matrix, r->mass, r->coordinates};
    const char *outputs[] = {"-", r->output, r->left, r->shared.history, r->shared.plot};
    for (size_t i = 0; i < sizeof inputs / sizeof *inputs; i++)
        output_register_input(inputs[i]);
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++)
        output_register(outputs[i]);
}

/* Reads the files and puts the operators on the device. */
static void load_operators(eigs_job *job, ritz_file *files[3], void **complex_values)
{
    eigs_request *r = &job->request;
    device *d = &job->device;
    double start = get_time_seconds(), mass_seconds = 0;
    files[0] = r->svd ? input_read(d->host, r->matrix,
                                   (ritz_read_options){.keep_triangle = true, .skip_rhs = true})
                      : input_read_square(d->host, r->matrix, false, &job->local);
    job->csr = files[0]->csr;
    if (r->mass)
        files[1] = input_read_second_matrix(d->host, r->mass, "mass", r->matrix, job->local.all);
    ritz_csr mass = r->mass ? files[1]->csr : job->csr;
    if (mass.type != job->csr.type)
        *complex_values = make_csr_complex(mass.type == RITZ_DOUBLE ? &mass : &job->csr);
    if (r->coordinates)
        r->eigen.coordinates =
            input_read_coordinates(&files[2], d->host, r->coordinates, job->local.all);
    job->seconds.read = get_time_seconds() - start;

    device_wait(d);
    /* Most solves are too short to amortize a format with an expensive setup. */
    job->csr.plan.products = mass.plan.products = r->logdet || r->density ? 1000 : 300;
    job->A = device_create_operator(d, job->csr, r->matrix, &job->seconds.setup);
    r->eigen.mass = r->mass ? device_create_operator(d, mass, r->mass, &mass_seconds) : NULL;
    job->seconds.setup += mass_seconds;
    job->global = get_global_info(job->A);
}

int main(int argc, char **argv)
{
    launch_detect();
    eigs_job job = {parse_request(argc, argv)};
    ritz_file *files[3] = {NULL};
    void *complex_values = NULL;
    if (job.request.shared.quiet)
        progress_disable();
    register_files(&job.request);
    device_start(&job.device, job.request.shared.device);
    load_operators(&job, files, &complex_values);

    bool converged = job.request.logdet    ? estimate_logdet(&job)
                     : job.request.density ? estimate_density(&job)
                                           : find_pairs(&job);

    ritz_operator_destroy(job.A);
    ritz_operator_destroy(job.request.eigen.mass);
    for (size_t f = 0; f < sizeof files / sizeof(ritz_file *); f++)
        ritz_file_destroy(files[f]);
    free(complex_values);
    device_close(&job.device);
    exit_all_ranks(converged ? EXIT_SUCCESS : EXIT_NOT_CONVERGED);
}
