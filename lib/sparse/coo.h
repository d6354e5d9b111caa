/* Imports of CSC, COO and block CSR, all through COO. */
#ifndef RZ_SPARSE_COO_H
#define RZ_SPARSE_COO_H

#include "ritz/kinds.h"
#include "sparse/import.h"

RZ_C rz_import rz_import_csc(rz_arena *arena, const ritz_csc *csc);
RZ_C rz_import rz_import_coo(rz_arena *arena, const ritz_coo *coo);
RZ_C rz_import rz_import_bsr(rz_arena *arena, const ritz_bsr *bsr);

#endif
