/* From a file or a generator to a problem on the device. */
#include "bench.h"

extern "C" {
#include "apps/problems.h"
}

#include <filesystem>
#include <stdexcept>

using File = std::unique_ptr<ritz_file, decltype(&ritz_file_destroy)>;

static File read_file(const std::string &path, ritz_form form)
{
    ritz_read_options how = {};
    how.form = form;
    ritz_file *file;
    check(ritz_file_read(&file, ctx, path.c_str(), &how));
    return {file, ritz_file_destroy};
}

/* Of a contiguous view. Indices are copied as floats. */
static Array uploaded(ritz_dense host)
{
    Array array(host.rows, host.cols, host.type, host.order);
    check(ritz_copy(ctx, array.data(), host.data, array.bytes()));
    return array;
}

static Array uploaded(const void *host, int64_t count, ritz_type type)
{
    return uploaded(ritz_view(type, host, count, 1, RITZ_COLUMN_MAJOR, 0));
}

static Problem on_device(const std::string &name, const ritz_csr &csr, ritz_dense coordinates)
{
    if (!csr.row_start)
        throw std::runtime_error("the baselines require 32-bit indices");
    Problem P = {name, csr.rows, csr.cols, csr.row_start[csr.rows]};
    P.start = uploaded(csr.row_start, P.rows + 1, RITZ_FLOAT);
    P.column = uploaded(csr.column, P.entries, RITZ_FLOAT);
    P.values = converted(uploaded(csr.values, P.entries, csr.type), options.type);
    P.b = randomised(Array(P.rows), 1);
    if (coordinates.cols)
        P.coordinates = uploaded(coordinates);
    return P;
}

static Problem from_file(const std::filesystem::path &path)
{
    std::string name = path.stem(), beside = path.parent_path() / (name + "_xyz.mtx");
    File file = read_file(path, RITZ_FORM_CSR), points(nullptr, ritz_file_destroy);
    if (std::filesystem::exists(beside))
        points = read_file(beside, RITZ_FORM_DENSE);
    Problem P = on_device(name, file->csr, points ? points->dense : ritz_dense{});
    if (file->rhs.cols)
        P.b = converted(uploaded(file->rhs.data, P.rows, file->rhs.type), options.type);
    return P;
}

Problem load_problem(const std::string &argument)
{
    size_t colon = argument.rfind(':');
    if (colon == std::string::npos || std::filesystem::exists(argument))
        return from_file(argument);
    standard_problem made;
    if (standard_problem_create(&made, argument.substr(0, colon).c_str(),
                                std::stoll(argument.substr(colon + 1))))
        throw std::runtime_error("there is no standard problem of that name and size");
    std::shared_ptr<standard_problem> held(&made, standard_problem_destroy);
    return on_device(argument, made.csr, made.coordinates);
}

ritz_csr Problem::csr(ritz_plan plan) const
{
    ritz_csr csr = {rows, cols, start.data<int32_t>(), column.data<int32_t>()};
    csr.values = values.data();
    csr.type = options.type;
    csr.plan = plan;
    return csr;
}
