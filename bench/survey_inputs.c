/* The survey's matrices and vectors: positive definite, in odd sizes, and mostly irregular. */
#include "survey.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    int thinning; /* long rows are fewer by this factor */

    /* A cloud is a lattice in which each node keeps about half of its 26 edges. */
    int32_t window; /* nodes are renumbered at random within runs this long */
    int unknowns, hubs;

    /* Or, with no window, the standard problem of this name, which has about scale SIZE^axes rows.
     */
    int axes, scale;
} recipe;

static const recipe recipes[] = {
    {"cloud", 1, 61, 1},
    {"shuffled", 1, INT32_MAX, 1},
    {"blocks", 5, 61, 5},
    {"hubs", 1, 61, 1, 23},
    {"diffusion", 1, .axes = 3, .scale = 1},
    {"elasticity", 5, .axes = 3, .scale = 9},
    {"banded", 1, .axes = 1, .scale = 1},
    {NULL},
};

const char *input_name(int input)
{
    return recipes[input].name;
}

static void *hold(workload *w, void *pointer, bool on_device)
{
    if (w->holding == MAX_HELD)
        exit_with_error(EXIT_NO_RESOURCES, "a case holds over %d arrays", MAX_HELD);
    w->held[w->holding].on_device = on_device;
    return w->held[w->holding++].pointer = pointer;
}

void release(workload *w, int holding)
{
    while (w->holding > holding)
        if (w->held[--w->holding].on_device)
            ritz_free(w->ctx, w->held[w->holding].pointer);
        else
            free(w->held[w->holding].pointer);
}

void *host_array(workload *w, int64_t count, size_t size)
{
    return hold(w, allocate_zeroed(count, size), false);
}

void *placed(trial *t, const void *host, size_t bytes)
{
    void *resident = NULL;
    if (!t->w->upload)
        return (void *)host;
    if (ok(t, ritz_allocate(t->w->ctx, &resident, bytes)))
        ok(t, ritz_copy(t->w->ctx, hold(t->w, resident, true), host, bytes));
    return resident;
}

static void store(ritz_type type, void *values, int64_t k, double re, double im)
{
    int parts = type == RITZ_DOUBLE || type == RITZ_FLOAT ? 1 : 2;
    for (int part = 0; part < parts; part++)
        if (type == RITZ_FLOAT || type == RITZ_COMPLEX_FLOAT)
            ((float *)values)[parts * k + part] = (float)(part ? im : re);
        else
            ((double *)values)[parts * k + part] = part ? im : re;
}

void *random_values(trial *t, int64_t count)
{
    ritz_type type = t->w->type;
    void *values = host_array(t->w, count, ritz_type_size(type));
#pragma omp parallel for
    for (int64_t k = 0; k < count; k++)
        store(type, values, k, standard_noise(k) - 0.5, standard_noise(~k) - 0.5);
    return placed(t, values, count * ritz_type_size(type));
}

static double link_noise(int64_t i, int64_t j)
{
    return standard_noise(i < j ? i << 32 | j : j << 32 | i);
}

typedef struct {
    recipe r;
    int64_t lattice, side; /* the hubs come after the lattice's nodes */
    int32_t *number, *node;
} network;

/* Puts a node's unknowns into a sorted row, if there is one, and returns the new length. */
static int32_t join(const network *net, int64_t node, int32_t *row, int32_t length)
{
    for (int u = 0; u < net->r.unknowns && row; u++) {
        int32_t at = length + u, column = net->number[node] * net->r.unknowns + u;
        for (; at > 0 && row[at - 1] > column; at--)
            row[at] = row[at - 1];
        row[at] = column;
    }
    return length + net->r.unknowns;
}

/* Hub h is connected to every node that is h modulo this. */
static int64_t hub_period(int64_t h)
{
    return 7 * (h + 1) * (h + 1);
}

static int32_t list_row(const network *net, int64_t i, int32_t *row)
{
    int64_t node = net->node[i / net->r.unknowns], hub = node - net->lattice;
    int32_t length = 0;
    if (hub >= 0) {
        for (int64_t other = hub; other < net->lattice; other += hub_period(hub))
            length = join(net, other, row, length);
        return join(net, node, row, length);
    }
    for (int k = 0; k < 27; k++) {
        int64_t step = ((k / 9 - 1) * net->side + k / 3 % 3 - 1) * net->side + k % 3 - 1;
        int64_t other = node + step;
        if (other >= 0 && other < net->lattice &&
            (llabs(step) <= 1 || link_noise(node, other) < 0.4))
            length = join(net, other, row, length);
    }
    for (int h = 0; h < net->r.hubs; h++)
        if (node % hub_period(h) == h)
            length = join(net, net->lattice + h, row, length);
    return length;
}

/* A Laplacian with random weights, whose diagonal is 0.1% too large. */
static ritz_csr laplacian(workload *w, recipe r, int64_t rows)
{
    int64_t nodes = rows / r.unknowns | 1, n = nodes * r.unknowns;
    network net = {r, nodes - r.hubs, (int64_t)cbrt(nodes), host_array(w, nodes, 4),
                   host_array(w, nodes, 4)};
    for (int32_t k = 0; k < nodes; k++) { /* Fisher and Yates, inside out */
        int32_t other = k - (int32_t)(standard_noise(k) * (k % r.window + 1));
        net.node[k] = net.node[other];
        net.node[other] = k;
    }
    for (int32_t k = 0; k < nodes; k++)
        net.number[net.node[k]] = k;

    int32_t *start = host_array(w, n + 1, sizeof *start);
#pragma omp parallel for
    for (int64_t i = 0; i < n; i++)
        start[i + 1] = list_row(&net, i, NULL);
    for (int64_t i = 0; i < n; i++)
        start[i + 1] += start[i];
    int32_t *column = host_array(w, start[n], sizeof *column);
    double *values = host_array(w, start[n], sizeof *values);
#pragma omp parallel for
    for (int64_t i = 0; i < n; i++) {
        list_row(&net, i, column + start[i]);
        double sum = 0;
        int32_t diagonal = start[i];
        for (int32_t k = start[i]; k < start[i + 1]; k++)
            if (column[k] == i)
                diagonal = k;
            else
                sum -= values[k] = -0.1 - link_noise(n + column[k], n + i);
        values[diagonal] = 1.001 * sum;
    }
    return (ritz_csr){n, n, start, column, .values = values};
}

ritz_csr cloud(workload *w, int64_t rows)
{
    return laplacian(w, recipes[0], rows);
}

ritz_csr upper_triangle(workload *w, ritz_csr real)
{
    int64_t n = real.rows, entries = (entries_of(real) + n) / 2;
    int32_t *start = host_array(w, n + 1, sizeof *start);
    int32_t *column = host_array(w, entries, sizeof *column), kept = 0;
    double *values = host_array(w, entries, sizeof *values);
    for (int64_t i = 0; i < n; start[++i] = kept)
        for (int32_t k = real.row_start[i]; k < real.row_start[i + 1]; k++)
            if (real.column[k] >= i) {
                column[kept] = real.column[k];
                values[kept++] = ((const double *)real.values)[k];
            }
    return (ritz_csr){n, n, start, column, .values = values, .stored = RITZ_UPPER};
}

/* A complex type gets U^H A U, which has A's spectrum, for U = diag(1, z, 1, z...) and |z| = 1. */
ritz_csr typed(workload *w, ritz_csr real, double diagonal_factor)
{
    if (w->type == RITZ_DOUBLE && diagonal_factor == 1)
        return real;
    double angle = w->type == RITZ_DOUBLE || w->type == RITZ_FLOAT ? 0 : 0.01;
    double re = cos(angle), im = sin(angle);
    void *values = host_array(w, entries_of(real), ritz_type_size(w->type));
#pragma omp parallel for
    for (int64_t i = 0; i < real.rows; i++)
        for (int32_t k = real.row_start[i]; k < real.row_start[i + 1]; k++) {
            int32_t j = real.column[k], turn = j % 2 - i % 2;
            double a = ((const double *)real.values)[k] * (i == j ? diagonal_factor : 1);
            store(w->type, values, k, turn ? a * re : a, turn * a * im);
        }
    real.values = values;
    real.type = w->type;
    return real;
}

ritz_csr placed_csr(trial *t, ritz_csr host)
{
    int64_t entries = entries_of(host);
    host.row_start = placed(t, host.row_start, (host.rows + 1) * sizeof *host.row_start);
    host.column = placed(t, host.column, entries * sizeof *host.column);
    host.values = placed(t, host.values, entries * ritz_type_size(host.type));
    return host;
}

ritz_operator *operator_with(trial *t, double diagonal_factor, ritz_plan plan)
{
    workload *w = t->w;
    ritz_csr csr = diagonal_factor == 1 ? w->csr : typed(w, w->real, diagonal_factor);
    ritz_operator *A = NULL;
    csr.plan = plan;
    ok(t, ritz_csr_create(&A, w->ctx, &csr));
    return A;
}

/* The first two thirds of the rows. */
ritz_operator *wide_operator(trial *t)
{
    ritz_csr csr = t->w->csr;
    ritz_operator *A = NULL;
    csr.rows = 2 * csr.rows / 3;
    ok(t, ritz_csr_create(&A, t->w->ctx, &csr));
    return A;
}

void workload_open(trial *t, int input, int64_t rows)
{
    workload *w = t->w;
    recipe r = recipes[input];
    rows = rows < 1000 * r.thinning ? rows : rows / r.thinning;
    int64_t size = r.window ? 0 : (int64_t)pow((double)rows / r.scale, 1.0 / r.axes) | 1;
    if (!r.window && standard_problem_create(&w->standard, r.name, size))
        exit_with_error(EXIT_NO_RESOURCES, "cannot make %s:%" PRId64, r.name, size);
    w->real = r.window ? laplacian(w, r, rows) : w->standard.csr;
    w->csr = placed_csr(t, typed(w, w->real, 1));
    int64_t n = w->real.rows;
    w->X = ritz_view(w->type, random_values(t, n * COLUMNS), n, COLUMNS, RITZ_COLUMN_MAJOR, 0);
    w->Y = w->X;
    w->Y.data = random_values(t, n * COLUMNS);
    w->A = operator_with(t, 1, (ritz_plan){0});
}

void workload_close(workload *w)
{
    ritz_operator_destroy(w->A);
    release(w, 0);
    standard_problem_destroy(&w->standard);
}
