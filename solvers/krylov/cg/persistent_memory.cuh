/* What a thread block keeps in shared memory: its rows of the vectors, and p for its ghosts, which
 * are the other blocks' rows that its nonzeros refer to. */
#ifndef RZ_CG_PERSISTENT_MEMORY_CUH
#define RZ_CG_PERSISTENT_MEMORY_CUH

#include "solvers/krylov/cg/persistent_spmv.cuh"

extern __shared__ double2 shared_memory[];

/* What the formats' code asks of a panel of one column. */
struct PlainPanel {
    static constexpr bool single = true;
    static constexpr int lane_group_bits = 0, groups = 1;
    struct Extras {
    };
    __device__ void select(int) {}
    __device__ Extras extras(unsigned) const
    {
        return {};
    }
};

/* An SpMV with this panel sets a bit in shared_memory for each ghost. Padding is never added. */
struct GhostMarker : PlainPanel {
    struct Sum {
        unsigned word, bit;
        __device__ void add(scalar, Sum x)
        {
            if (x.bit)
                atomicOr((unsigned *)shared_memory + x.word, x.bit);
        }
        __device__ void sum_lanes(int, int) {}
    };
    Rows rows;

    __device__ Sum load(unsigned j) const
    {
        return {j / 32, j - rows.first < rows.count ? 0 : 1u << j % 32};
    }
    __device__ void store(unsigned, Sum, Extras) {}
};

/* p is kept in pages of 32 rows: first those with the block's own rows, then any with a ghost. */
struct BlockData : Rows {
    unsigned ghosts, local_pages;
    scalar *pages, *p, *r, *q, *d; /* p is the block's own part of the pages */
    rz_truncated_double *scale;
    unsigned *ghost; /* their rows */

    /* A word for each page of the whole vector: its marks, and then from 32 w to its address. */
    static __device__ unsigned *table()
    {
        return (unsigned *)shared_memory;
    }
    __device__ bool is_local(unsigned page) const
    {
        return page - first / 32 < local_pages;
    }

    /* Marks the ghosts and lays the arrays out. */
    template <class Spmv>
    static __device__ __forceinline__ BlockData create(const rz_persistent_args &v)
    {
        __shared__ unsigned ghosts, ghost_pages;
        unsigned words = rz_get_page_count(&v);
        BlockData s = {Spmv::rows(v)};
        s.local_pages = (s.first % 32 + s.count + 31) / 32;
        for (unsigned w = threadIdx.x; w < words; w += blockDim.x)
            table()[w] = 0;
        if (threadIdx.x == 0)
            ghosts = ghost_pages = 0;
        __syncthreads();
        GhostMarker marker = {{}, s};
        Spmv::multiply(v, s, marker);
        __syncthreads();
        for (unsigned w = threadIdx.x; w < words; w += blockDim.x)
            if (unsigned marks = table()[w])
                atomicAdd(&ghosts, __popc(marks)), atomicAdd(&ghost_pages, !s.is_local(w));
        __syncthreads();

        s.ghosts = ghosts;
        s.pages = (scalar *)(shared_memory + (words + 3) / 4);
        s.p = s.pages + s.first % 32;
        s.r = s.pages + 32 * max(s.local_pages + ghost_pages, 1u);
        s.q = s.r + s.count;
        s.d = s.q + s.count;
        s.scale = (rz_truncated_double *)(s.d + s.count);
        s.ghost = s.scale + s.count;
        return s;
    }

    __device__ unsigned bytes() const
    {
        return (unsigned)((char *)(ghost + ghosts) - (char *)shared_memory);
    }

    /* The pages' order varies from run to run, but no value does. Padding, which is never added,
     * may refer to a page that is not kept: it gets the first. */
    __device__ void assign_pages(const rz_persistent_args &v) const
    {
        __shared__ unsigned listed_ghosts, slot_count;
        if (threadIdx.x == 0)
            listed_ghosts = 0, slot_count = local_pages;
        __syncthreads();
        for (unsigned w = threadIdx.x; w < rz_get_page_count(&v); w += blockDim.x) {
            unsigned marks = table()[w];
            unsigned slot = is_local(w) ? w - first / 32 : marks ? atomicAdd(&slot_count, 1) : 0;
            table()[w] = (unsigned)((char *)(pages + 32 * slot) - (char *)shared_memory) -
                         32 * w * (unsigned)sizeof(scalar);
            for (unsigned at = marks ? atomicAdd(&listed_ghosts, __popc(marks)) : 0; marks;
                 marks &= marks - 1)
                ghost[at++] = 32 * w + __ffs(marks) - 1;
        }
        __syncthreads();
    }

    /* p(j) */
    static __device__ scalar &at(unsigned j)
    {
        return *(scalar *)((char *)shared_memory +
                           (table()[j / 32] + j * (unsigned)sizeof(scalar)));
    }
};

#endif
