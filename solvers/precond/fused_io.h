/* How a Krylov kernel passes a vector to a preconditioner M = T M' T and reads the result, so that
 * scaling and rounding cost no pass of their own. */
#ifndef RZ_PRECOND_FUSED_IO_H
#define RZ_PRECOND_FUSED_IO_H

#include "comm/global_kernel.h"

typedef struct {
    void *r, *z;    /* of M'; null if it is the identity */
    bool is_scaled; /* T is the row scale; else `constant` */
    bool is_single; /* r and z are in single precision, so keep |T r| within 1e-20 and 1e20 */
    double constant;
} rz_fused_io;

/* Stores T r(i), for a row with scale s. Returns its share of r^H z if M' is the identity. */
ROW double fused_io_store(const rz_fused_io *io, int64_t i, scalar r, double s)
{
    double t = io->is_scaled ? s : io->constant;
    if (io->r && io->is_single)
        ((single *)io->r)[i] = (single)scaled(r, t);
    else if (io->r)
        ((scalar *)io->r)[i] = scaled(r, t);
    return scaled_square(r, t);
}

/* factor z(i) */
ROW scalar fused_io_load(const rz_fused_io *io, int64_t i, scalar r, double s, double factor)
{
    double t = io->is_scaled ? s : io->constant;
    scalar z = !io->z          ? scaled(r, t)
               : io->is_single ? (scalar)((const single *)io->z)[i]
                               : ((const scalar *)io->z)[i];
    return scaled(z, t * factor);
}

#endif
