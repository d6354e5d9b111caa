#include "apps/common/gather.h"
#include "apps/common/inputs.h"
#include "job.h"

#include <stdlib.h>

enum { MATRIX_FILE, RHS_FILE, GUESS_FILE, COORDINATES_FILE, PRECOND_FILE, FILE_COUNT };
enum { ONES, ZEROS, COMPLEX_A, COMPLEX_B, COMPLEX_X, COMPLEX_PRECOND, GLOBAL_X, ARRAY_COUNT };

static void read_rhs(linear_system *system, ritz_context *host, const char *path)
{
    int64_t n = system->A.rows;
    system->files[RHS_FILE] = input_read_vectors(host, path, system->local.all);
    system->b = path ? system->files[RHS_FILE]->dense : system->files[MATRIX_FILE]->rhs;
    system->b_origin = path ? path : "stored with the matrix";
    if (system->b.cols)
        return;
    double *ones = system->arrays[ONES] = allocate_zeroed(n, sizeof *ones);
    for (int64_t i = 0; i < n; i++)
        ones[i] = 1;
    system->b = ritz_vector(ones, n);
    system->b_origin = "all ones, as none was given";
}

static void read_guess(linear_system *system, ritz_context *host, const char *path)
{
    ritz_dense b = system->x = system->b;
    system->files[GUESS_FILE] = input_read_vectors(host, path, system->local.all);
    if (path)
        system->x = system->files[GUESS_FILE]->dense;
    else
        system->x.data = system->arrays[ZEROS] =
            allocate_zeroed(b.rows * b.cols, ritz_type_size(b.type));
    if (system->x.cols != b.cols)
        exit_with_error(EXIT_BAD_INPUT,
                        "%s: the initial guess has %" PRId64 " column%s, but b has %" PRId64, path,
                        system->x.cols, system->x.cols == 1 ? "" : "s", b.cols);
}

void system_read(linear_system *system, ritz_context *host, const solve_request *request)
{
    system->files[MATRIX_FILE] =
        input_read_square(host, request->matrix, !request->rhs, &system->local);
    system->A = system->files[MATRIX_FILE]->csr;
    read_rhs(system, host, request->rhs);
    read_guess(system, host, request->guess);
    if (request->coordinates)
        system->coordinates = input_read_coordinates(&system->files[COORDINATES_FILE], host,
                                                     request->coordinates, system->local.all);
    if (request->precond_matrix) {
        system->files[PRECOND_FILE] = input_read_second_matrix(
            host, request->precond_matrix, "preconditioner", request->matrix, system->local.all);
        system->precond_matrix = system->files[PRECOND_FILE]->csr;
    }
    ritz_type type = system->A.type;
    if (system->b.type != type || system->x.type != type ||
        (request->precond_matrix && system->precond_matrix.type != type)) {
        if (request->precond_matrix)
            system->arrays[COMPLEX_PRECOND] = make_csr_complex(&system->precond_matrix);
        system->arrays[COMPLEX_A] = make_csr_complex(&system->A);
        system->arrays[COMPLEX_B] = make_dense_complex(&system->b);
        system->arrays[COMPLEX_X] = make_dense_complex(&system->x);
    }
}

void system_gather(linear_system *system)
{
    system->arrays[GLOBAL_X] = gather_rows(&system->x);
}

void system_free(linear_system *system)
{
    for (int f = 0; f < FILE_COUNT; f++)
        ritz_file_destroy(system->files[f]);
    for (int a = 0; a < ARRAY_COUNT; a++)
        free(system->arrays[a]);
}
