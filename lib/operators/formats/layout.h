/* What every format's layout.h needs. */
#ifndef RZ_FORMATS_LAYOUT_H
#define RZ_FORMATS_LAYOUT_H

#include "core/kernel.h"
#include "operators/spmv.h"
#include "sparse/csr.h"

/* The arguments and the kernels of a format's SpMV. */
#define RZ_DECLARE_SPMV(name)      \
    typedef struct {               \
        rz_spmv_args product;      \
        rz_##name##_layout layout; \
    } rz_##name##_spmv_args;       \
    RZ_DECLARE_KERNELS(name##_spmv)

#endif
