/* The tuning parameters of CG. Their table is in cg.c. */
#ifndef RZ_CG_SETTINGS_H
#define RZ_CG_SETTINGS_H

typedef struct {
    int persistent_max_bytes;
    double persistent_max_shared_fraction;
    double multi_rhs_min_matrix_ratio;
} rz_cg_settings;

#endif
