/* bench: times Ritz against NVIDIA's libraries in one run, on the same matrices, and checks each
 * answer. */
#include "bench.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <getopt.h>
#include <map>
#include <sstream>
#include <stdexcept>
#include <vector>

Options options;
ritz_context *ctx;
cudaStream_t stream;
double copy_bandwidth;

static const char usage[] = R"(Usage: bench MODE[,MODE...] [OPTION...] PROBLEM...
A problem is a matrix file, with its coordinates in NAME_xyz.mtx if it has any, or NAME:SIZE.

  step    a Jacobi-CG iteration against two cuSPARSE baselines; setup, memory, reproducibility
  solve   from CSR on the device to a verified solution; memory relative to 3 CSR + 12 vectors
  update  the setup for new values against the first setup
  choice  the automatically selected preconditioner against each fixed one
  spmv    SpMV against cuSPARSE's CSR and its fastest format; SpMVs that amortize the conversion
  spmm    SpMM with 4, 8 and 32 columns against cuSPARSE's fastest algorithm
  once    ritz_csr_multiply, checked and unchecked, against cuSPARSE's create, multiply and destroy
  eigs    the 10 largest and smallest eigenpairs; eigs_peer.py times CuPy on the same files
  columns 8 right-hand sides together against one at a time, by default with AMG
  shifts  8 shifts together against one at a time, with no preconditioner
  window  50 time steps with initial-guess projection against starting from the last solution
  batch   10,000 systems like a small problem, such as poisson2d:10, against a loop over them
  band    1 to 256 bands at 1 GB against a device copy, small ones against cuBLAS; takes no problem
  huge    SpMV with over 2^31 nonzeros, in 55 GB of memory for doubles; takes no problem

  --type double|float|complex-double|complex-float
  --format NAME   --products N   --columns N    the operator's plan
  --precond NAME                                for solve and update
  --repeats N                                   solves that must be bitwise identical

The exit status is 1 if a check or a call failed, and 2 for bad usage.
)";

struct Mode {
    void (*on_problem)(const Problem &);
    void (*alone)();
};

static const std::map<std::string, Mode> modes = {
    {"step", {mode_step, nullptr}},       {"solve", {mode_solve, nullptr}},
    {"update", {mode_update, nullptr}},   {"choice", {mode_choice, nullptr}},
    {"spmv", {mode_spmv, nullptr}},       {"spmm", {mode_spmm, nullptr}},
    {"once", {mode_once, nullptr}},       {"band", {nullptr, mode_band}},
    {"huge", {nullptr, mode_huge}},       {"eigs", {mode_eigs, nullptr}},
    {"columns", {mode_columns, nullptr}}, {"shifts", {mode_shifts, nullptr}},
    {"window", {mode_window, nullptr}},   {"batch", {mode_batch, nullptr}},
};

static bool failed;
static std::map<std::string, std::vector<std::pair<double, std::string>>> ratios;

const char *mark(bool passed)
{
    failed |= !passed;
    return passed ? "" : " WRONG";
}

std::string verdict(double error, double limit)
{
    char text[32];
    snprintf(text, sizeof text, "%.1e%s", error, mark(error <= limit));
    return text;
}

double tally(const std::string &title, const std::string &problem, double ratio)
{
    ratios[title].emplace_back(ratio, problem);
    return ratio;
}

static void summarise()
{
    for (const auto &[title, list] : ratios) {
        double logarithms = 0;
        for (const auto &ratio : list)
            logarithms += std::log(ratio.first);
        auto [least, most] = std::minmax_element(list.begin(), list.end());
        printf("= %s: geometric mean %.2f of %zu, from %.2f (%s) to %.2f (%s)\n", title.c_str(),
               std::exp(logarithms / list.size()), list.size(), least->first, least->second.c_str(),
               most->first, most->second.c_str());
    }
}

static const char *type_name(ritz_type type)
{
    static const char *const names[] = {"double", "float", "complex-double", "complex-float"};
    return type <= RITZ_COMPLEX_FLOAT ? names[type] : nullptr;
}

template <class Enum>
static Enum named(const std::string &word, const char *(*name_of)(Enum), Enum last)
{
    for (int value = 0; value <= last; value++)
        if (word == name_of((Enum)value))
            return (Enum)value;
    throw std::invalid_argument("\"" + word + "\" is not a value of that option");
}

static std::vector<std::string> read_arguments(int argc, char **argv)
{
    static const option known[] = {{"type", 1, nullptr, 't'},     {"format", 1, nullptr, 'f'},
                                   {"products", 1, nullptr, 'n'}, {"columns", 1, nullptr, 'c'},
                                   {"precond", 1, nullptr, 'p'},  {"repeats", 1, nullptr, 'r'},
                                   {"help", 0, nullptr, 'h'},     {}};
    for (int letter; (letter = getopt_long(argc, argv, "", known, nullptr)) != -1;) {
        if (letter == 't')
            options.type = named(optarg, type_name, RITZ_COMPLEX_FLOAT);
        else if (letter == 'f')
            options.plan.format = named(optarg, ritz_format_name, RITZ_FORMAT_TILES);
        else if (letter == 'p')
            options.precond = named(optarg, ritz_precond_name, RITZ_PRECOND_AMG);
        else if (letter == 'n')
            options.plan.products = std::stoll(optarg);
        else if (letter == 'c')
            options.plan.columns = std::stoll(optarg);
        else if (letter == 'r')
            options.repeats = std::stoi(optarg);
        else if (letter == 'h')
            exit(fputs(usage, stdout) < 0);
        else
            throw std::invalid_argument("bad option");
    }
    if (optind == argc)
        throw std::invalid_argument("no mode was given");
    std::vector<std::string> chosen;
    std::istringstream list(argv[optind++]);
    for (std::string name; getline(list, name, ','); chosen.push_back(name))
        if (!modes.count(name))
            throw std::invalid_argument("\"" + name + "\" is not a mode");
    return chosen;
}

static void open_device()
{
    ritz_context_options on_gpu = {};
    on_gpu.device = RITZ_DEVICE_GPU;
    check(ritz_context_create(&ctx, &on_gpu));
    stream = (cudaStream_t)ritz_context_describe(ctx).stream;

    cudaMemPool_t pool;
    uint64_t everything = UINT64_MAX;
    CHECK(cudaDeviceGetDefaultMemPool(&pool, 0));
    CHECK(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &everything));

    Array from = randomised(words(1 << 28), 1), to = words(1 << 28);
    copy_bandwidth = 2.0 * from.bytes() / queued_time([&] { copy(to, from); });
    printf("%s: a device copy moves %.2f TB/s; %s\n", ritz_context_describe(ctx).name,
           copy_bandwidth / 1e6, type_name(options.type));
}

static bool attempt(const std::string &what, const Work &work)
{
    try {
        work();
        return true;
    } catch (const std::exception &error) {
        printf("%s FAILED: %s\n", what.c_str(), error.what());
        failed = true;
        cudaGetLastError();
        return false;
    }
}

int main(int argc, char **argv)
{
    std::vector<std::string> chosen;
    try {
        chosen = read_arguments(argc, argv);
    } catch (const std::logic_error &error) {
        fprintf(stderr, "bench: %s\n%s", error.what(), usage);
        return 2;
    }
    setvbuf(stdout, nullptr, _IOLBF, 0);
    if (attempt("start", open_device)) {
        for (int a = optind; a < argc; a++) {
            Problem problem;
            if (attempt(argv[a], [&] { problem = load_problem(argv[a]); }))
                for (const std::string &name : chosen)
                    if (auto run = modes.at(name).on_problem)
                        attempt(name + " " + problem.name, [&] { run(problem); });
        }
        for (const std::string &name : chosen)
            if (auto run = modes.at(name).alone)
                attempt(name, run);
        summarise();
    }
    ritz_context_destroy(ctx);
    return failed;
}
