/* Label propagation. A row without a label has the label A.rows. */
#include "core/kernel.h"
#include "sparse/csr.h"

typedef struct {
    rz_csr A;
    int usual;
    int32_t *label, *next;
} cluster_args;

ROW void sow_label_row(const cluster_args *v, int64_t i)
{
    bool is_seed = (uint32_t)rz_hash(i) % v->usual == 0;
    v->label[i] = is_seed ? (int32_t)i : v->A.rows;
}
RZ_KERNEL(INDEX, seed_labels, cluster_args, sow_label_row)

enum { CANDIDATES = 4 };

/* The commonest of the first few labels around row i. */
ROW int32_t find_most_common_label(const cluster_args *v, int64_t i)
{
    int32_t none = v->A.rows, candidate[CANDIDATES] = {none, none, none, none};
    int votes[CANDIDATES] = {0};
    for (int64_t k = v->A.row_offsets[i], end = v->A.row_offsets[i + 1]; k < end; k++) {
        int32_t label = v->label[v->A.column_indices[k]];
        bool counted = label == none;
        for (int c = 0; c < CANDIDATES; c++)
            if (!counted && (candidate[c] == label || candidate[c] == none)) {
                candidate[c] = label;
                votes[c]++;
                counted = true;
            }
    }
    for (int c = 1; c < CANDIDATES; c++)
        if (votes[c] > votes[0]) {
            candidate[0] = candidate[c];
            votes[0] = votes[c];
        }
    return candidate[0];
}

ROW void spread_label_row(const cluster_args *v, int64_t i, double *changed)
{
    int32_t old = v->label[i];
    int32_t label = old == v->A.rows ? find_most_common_label(v, i) : old;
    v->next[i] = label;
    *changed += label != old;
}
RZ_REDUCTION(INDEX, propagate_labels, cluster_args, spread_label_row, 1, 0)
