/* Cutting CSR into chunks of equal work. */
#include "operators/formats/csr/layout.h"

typedef struct {
    rz_csr_layout m;
    int64_t longest_whole; /* row that is not split */
} cut_args;

ROW void chunk_row(const cut_args *v, int64_t chunk)
{
    const rz_csr *A = &v->m.A;
    int64_t position = chunk * v->m.size, low = 0, high = A->rows;
    while (low < high) {
        int64_t middle = (low + high) >> 1;
        if (A->row_offsets[middle] + middle < position)
            low = middle + 1;
        else
            high = middle;
    }
    int64_t before = low - 1, end = A->row_offsets[low];
    bool splits =
        low > 0 && end - A->row_offsets[before] > v->longest_whole && position - before < end;
    rz_chunk cut = {splits ? position - before : end, (int32_t)(splits ? before : low), splits};
    if (splits) {
        cut.first = (int32_t)((A->row_offsets[before] + before) / v->m.size);
        cut.last = (int32_t)((end - 1 + before) / v->m.size);
    }
    v->m.chunk[chunk] = cut;
}
RZ_KERNEL(INDEX, cut_chunks, cut_args, chunk_row)
