/* One coarsening by smoothed aggregation (Vanek, Mandel and Brezina, 1996), in double precision. */
#ifndef RZ_AMG_COARSENING_H
#define RZ_AMG_COARSENING_H

#include "solvers/precond/amg/settings.h"
#include "sparse/distributed_csr.h"

/* A level's matrix, whose diagonal holds ones (or zeros, for unknowns that were dropped). Among
 * ranks it is padded to the halo's window, and the modes are over that window too. */
typedef struct {
    rz_csr A;
    rz_halo halo;
    int64_t all_rows; /* of blocks, on all ranks */
    int width; /* block rows a node: a coarse node of six unknowns is two rows of 3 x 3 blocks */
    int count; /* of rows in a coarse node: a multiple of the block size */
    int mode_count;  /* at least `count`, if need be with zeros */
    int exact_count; /* of leading modes that the prolongator must reproduce */
    double noise;    /* the rounding error in A's entries */
    int depth;

    /* At first: what A nearly annihilates, with mode_count elements for each unknown. For new
     * values: each unknown's old scale over its new one. */
    void *modes;
    double *change;
} rz_amg_system;

/* From a level to the next. New values keep P, apart from its scale, and the products' patterns. */
typedef struct {
    rz_arena arena;
    const rz_amg_settings *settings;
    bool kept;            /* for new values; or else each part is dropped after its last use */
    int32_t *owner;       /* the aggregate of each block row, or -1 */
    rz_csr P, R, AP, RAP; /* R = P^H */
    rz_halo halo;         /* of P's columns */
    double *scale;        /* that gives R A P a unit diagonal */
    double *column_scale; /* the same for P's columns */
} rz_amg_transfer;

/* Returns the coarse system, which belongs to t->arena, and has all_rows = 0 if there is nothing to
 * coarsen. `radius` bounds A's eigenvalues. Drops what it can of the fine one from `fine_arena`. */
rz_amg_system rz_amg_coarsen(rz_amg_transfer *t, rz_amg_system fine, rz_arena *fine_arena,
                             double radius);

/* t->P or t->R as the cycle needs it: scaled, with new values of this type. */
rz_csr rz_amg_convert_transfer(rz_amg_transfer *t, const rz_csr *P_or_R, ritz_type type);

#endif
