#include "problems.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_ROW = 81, HALF_BAND = 8 };

typedef struct {
    int64_t extent[3];    /* in nodes; the last index runs fastest */
    double *coefficient;  /* of each node, or of the cell behind it; null means 1 */
    double brick[24][24]; /* the stiffness of a unit cube */
} grid;

/* Lists row i in order, and returns its length. */
typedef int row_function(const grid *g, int64_t i, int32_t *column, double *value);

double standard_noise(uint64_t key)
{
    for (int round = 0; round < 3; round++)
        key = (key ^ (key >> 29)) * 6364136223846793005U + 1442695040888963407U;
    return (double)(key >> 11) * 0x1p-53;
}

static void locate(const grid *g, int64_t node, int64_t at[3])
{
    for (int axis = 2; axis >= 0; node /= g->extent[axis--])
        at[axis] = node % g->extent[axis];
}

static int64_t node_at(const grid *g, const int64_t at[3])
{
    return (at[0] * g->extent[1] + at[1]) * g->extent[2] + at[2];
}

/* Which end of an axis a cube's corner lies at. */
static int end_of(int corner, int axis)
{
    return corner >> (2 - axis) & 1;
}

/* Noise on every fourth node, interpolated between them. */
static double smooth_noise(const int64_t at[3])
{
    double sum = 0;
    for (int corner = 0; corner < 8; corner++) {
        double weight = 1;
        uint64_t key = 0;
        for (int axis = 0; axis < 3; axis++) {
            double along = (double)(at[axis] % 4) / 4;
            weight *= end_of(corner, axis) ? along : 1 - along;
            key = key << 20 | (uint64_t)(at[axis] / 4 + end_of(corner, axis));
        }
        sum += weight * standard_noise(key);
    }
    return sum;
}

/* -div(k grad u) by finite volumes, with u = 0 on the walls. A face takes the harmonic mean. */
static int diffusion_row(const grid *g, int64_t i, int32_t *column, double *value, int first_axis)
{
    int64_t at[3], step[3] = {g->extent[1] * g->extent[2], g->extent[2], 1};
    locate(g, i, at);
    int length = 0, middle = 0;
    double diagonal = 0, own = g->coefficient ? g->coefficient[i] : 1;
    for (int face = first_axis; face < 6 - first_axis; face++) {
        int axis = face < 3 ? face : 5 - face, way = face < 3 ? -1 : 1;
        if (face == 3)
            middle = length++;
        bool inside = at[axis] + way >= 0 && at[axis] + way < g->extent[axis];
        int64_t j = inside ? i + way * step[axis] : i;
        double other = g->coefficient ? g->coefficient[j] : 1;
        double flow = 2 * (own * other) / (own + other);
        diagonal += flow;
        if (inside) {
            column[length] = (int32_t)j;
            value[length++] = -flow;
        }
    }
    column[middle] = (int32_t)i;
    value[middle] = diagonal;
    return length;
}

static int cube_row(const grid *g, int64_t i, int32_t *column, double *value)
{
    return diffusion_row(g, i, column, value, 0);
}

static int square_row(const grid *g, int64_t i, int32_t *column, double *value)
{
    return diffusion_row(g, i, column, value, 1);
}

/* The integral over the unit cube of d_p N_a d_q N_b, for trilinear N: one factor an axis. */
static double gradient_product(int a, int b, int p, int q)
{
    double product = 1;
    for (int axis = 0; axis < 3; axis++) {
        int slope_a = 2 * end_of(a, axis) - 1, slope_b = 2 * end_of(b, axis) - 1;
        if (axis == p || axis == q)
            product *= (axis == p ? slope_a : 0.5) * (axis == q ? slope_b : 0.5);
        else
            product *= slope_a == slope_b ? 1.0 / 3 : 1.0 / 6;
    }
    return product;
}

/* Hooke's law, with Young's modulus 1 and Poisson's ratio 0.3. */
static void make_brick(grid *g)
{
    const double lambda = 0.3 / (1.3 * 0.4), mu = 1 / 2.6;
    for (int i = 0; i < 24; i++)
        for (int j = 0; j <= i; j++) {
            int a = i / 3, p = i % 3, b = j / 3, q = j % 3;
            double sum = lambda * gradient_product(a, b, p, q) + mu * gradient_product(a, b, q, p);
            for (int axis = 0; axis < 3 && p == q; axis++)
                sum += mu * gradient_product(a, b, axis, axis);
            g->brick[i][j] = g->brick[j][i] = sum;
        }
}

/* A beam of bricks, each named by its last corner. The first layer joins it to a rigid wall. */
static int elasticity_row(const grid *g, int64_t i, int32_t *column, double *value)
{
    int64_t at[3], near[27] = {0};
    double sums[27][3] = {{0}};
    locate(g, i / 3, at);
    for (int own = 7; own >= 0; own--) {
        int64_t cell[3];
        bool exists = true;
        for (int axis = 0; axis < 3; axis++) {
            cell[axis] = at[axis] + 1 - end_of(own, axis);
            exists = exists && cell[axis] >= (axis > 0) && cell[axis] < g->extent[axis];
        }
        for (int other = cell[0] ? 0 : 4; other < 8 && exists; other++) {
            int64_t node[3], slot = 0;
            for (int axis = 0; axis < 3; axis++) {
                node[axis] = cell[axis] - 1 + end_of(other, axis);
                slot = 3 * slot + node[axis] - at[axis] + 1;
            }
            near[slot] = node_at(g, node) + 1;
            for (int q = 0; q < 3; q++)
                sums[slot][q] +=
                    g->coefficient[node_at(g, cell)] * g->brick[3 * own + i % 3][3 * other + q];
        }
    }
    int length = 0;
    for (int k = 0; k < LONGEST_ROW; k++)
        if (near[k / 3]) {
            column[length] = (int32_t)(3 * (near[k / 3] - 1) + k % 3);
            value[length++] = sums[k / 3][k % 3];
        }
    return length;
}

/* Random couplings within the band, and a diagonal that just dominates them. */
static int banded_row(const grid *g, int64_t i, int32_t *column, double *value)
{
    int64_t first = i < HALF_BAND ? 0 : i - HALF_BAND;
    int length = 0;
    double diagonal = 0.01;
    for (int64_t j = first; j <= i + HALF_BAND && j < g->extent[0]; j++) {
        double coupling = j == i ? 0 : 0.5 + standard_noise(i < j ? i << 32 | j : j << 32 | i);
        column[length] = (int32_t)j;
        value[length++] = -coupling;
        diagonal += coupling;
    }
    value[i - first] = diagonal;
    return length;
}

typedef struct {
    const char *name, *summary;
    row_function *row;
    int row_length, unknowns;  /* at most; of a node */
    int per_size[3], extra[3]; /* an axis has per_size SIZE + extra nodes */
    double contrast;           /* of the coefficients; 0 if they are constant */
} recipe;

/* clang-format off */
static const recipe recipes[] = {
    {"poisson",    "7-point Laplacian on a cube of SIZE^3 nodes",
     cube_row,       7,                 1, {1, 1, 1}},
    {"poisson2d",  "5-point Laplacian on a square of SIZE^2 nodes",
     square_row,     5,                 1, {0, 1, 1}, {1, 0, 0}},
    {"diffusion",  "flow through a cube of SIZE^3 cells, with a contrast of up to 1e6",
     cube_row,       7,                 1, {1, 1, 1}, {0, 0, 0}, 1e6},
    {"elasticity", "a clamped beam of 3 SIZE x SIZE x SIZE bricks, 3 unknowns per node",
     elasticity_row, LONGEST_ROW,       3, {3, 1, 1}, {0, 1, 1}, 1e2},
    {"banded",     "SIZE rows, with 8 random diagonals on each side",
     banded_row,     2 * HALF_BAND + 1, 1, {1, 0, 0}, {0, 1, 1}},
};
/* clang-format on */

enum { KINDS = sizeof recipes / sizeof *recipes };

const char *standard_problem_name(int kind)
{
    return kind < KINDS ? recipes[kind].name : NULL;
}

const char *standard_problem_summary(int kind)
{
    return kind < KINDS ? recipes[kind].summary : NULL;
}

/* Gives each node its coefficient and its coordinates, if the problem has them. */
static void fill_nodes(const recipe *r, grid *g, int64_t nodes, double *coordinates)
{
#pragma omp parallel for
    for (int64_t node = 0; node < nodes; node++) {
        int64_t at[3];
        locate(g, node, at);
        if (g->coefficient)
            g->coefficient[node] = pow(r->contrast, smooth_noise(at) - 0.5);
        for (int axis = 0; axis < 3 && coordinates; axis++)
            coordinates[axis * nodes + node] = (double)at[axis];
    }
}

static void fill_rows(const recipe *r, const grid *g, int64_t rows, int32_t *start, int32_t *column,
                      double *values)
{
#pragma omp parallel for
    for (int64_t i = 0; i < rows; i++)
        start[i + 1] = r->row(g, i, (int32_t[LONGEST_ROW]){0}, (double[LONGEST_ROW]){0});
    for (int64_t i = 0; i < rows; i++)
        start[i + 1] += start[i];
#pragma omp parallel for
    for (int64_t i = 0; i < rows; i++)
        r->row(g, i, column + start[i], values + start[i]);
}

ritz_status standard_problem_create(standard_problem *problem, const char *name, int64_t size)
{
    *problem = (standard_problem){{0}};
    const recipe *r = recipes;
    while (r < recipes + KINDS && strcmp(r->name, name) != 0)
        r++;
    if (r == recipes + KINDS || size < 1 || size > INT32_MAX)
        return RITZ_BAD_INPUT;
    grid g = {{0}};
    double most_entries = r->row_length * r->unknowns;
    for (int axis = 0; axis < 3; axis++) {
        g.extent[axis] = r->per_size[axis] * size + r->extra[axis];
        most_entries *= (double)g.extent[axis];
    }
    if (most_entries > INT32_MAX)
        return RITZ_BAD_INPUT;

    int64_t nodes = g.extent[0] * g.extent[1] * g.extent[2], rows = nodes * r->unknowns;
    bool elastic = r->unknowns > 1, varies = r->contrast > 0;
    int32_t *start = calloc(rows + 1, sizeof *start);
    int32_t *column = malloc((size_t)most_entries * sizeof *column);
    double *values = malloc((size_t)most_entries * sizeof *values);
    double *coordinates = elastic ? malloc(rows * sizeof *coordinates) : NULL;
    g.coefficient = varies ? malloc(nodes * sizeof *g.coefficient) : NULL;
    problem->csr = (ritz_csr){rows, rows, start, column, .values = values};
    if (elastic)
        problem->coordinates = ritz_matrix(coordinates, nodes, 3, RITZ_COLUMN_MAJOR, 0);
    bool allocated =
        start && column && values && (coordinates || !elastic) && (g.coefficient || !varies);
    if (allocated) {
        make_brick(&g);
        fill_nodes(r, &g, nodes, coordinates);
        fill_rows(r, &g, rows, start, column, values);
    } else {
        standard_problem_destroy(problem);
    }
    free(g.coefficient);
    return allocated ? RITZ_OK : RITZ_OUT_OF_MEMORY;
}

void standard_problem_destroy(standard_problem *problem)
{
    free((void *)problem->csr.row_start);
    free((void *)problem->csr.column);
    free((void *)problem->csr.values);
    free(problem->coordinates.data);
    *problem = (standard_problem){{0}};
}
