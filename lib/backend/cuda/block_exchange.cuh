/* Numbers that pass between the thread blocks of a kernel whose blocks are all resident.
 *
 * The lowest bit of each number is replaced by a tag that distinguishes this round's from an
 * older one. So an exchange is one trip to the L2 cache and back, with no atomic, and no fence to
 * invalidate the L1 cache. Rounds alternate between two sets of messages, which start as zeros.
 * Every round must hold a sum_over_blocks(), so that no block gets two rounds ahead of a reader. */
#ifndef RZ_CUDA_BLOCK_EXCHANGE_CUH
#define RZ_CUDA_BLOCK_EXCHANGE_CUH

#include "backend/cuda/gpu.cuh"

#include <type_traits>

__device__ inline void store_two(uint64_t *to, const uint64_t *word)
{
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(to), "l"(word[0]),
                 "l"(word[1]));
}

__device__ inline void store_two(uint32_t *to, const uint32_t *word)
{
    asm volatile("st.relaxed.gpu.global.v2.u32 [%0], {%1, %2};" ::"l"(to), "r"(word[0]),
                 "r"(word[1]));
}

__device__ inline void load_two(uint64_t *word, const uint64_t *from)
{
    asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                 : "=l"(word[0]), "=l"(word[1])
                 : "l"(from));
}

__device__ inline void load_two(uint32_t *word, const uint32_t *from)
{
    asm volatile("ld.relaxed.gpu.global.v2.u32 {%0, %1}, [%2];"
                 : "=r"(word[0]), "=r"(word[1])
                 : "l"(from));
}

/* Content is an even number of Reals. */
template <class Content, class Real>
struct Message {
    using Bits = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;
    static constexpr int WORDS = sizeof(Content) / sizeof(Real);
    Bits word[WORDS];

    static __device__ unsigned get_tag(unsigned round)
    {
        return ~round >> 1 & 1;
    }
    static __device__ Message pack(const Content &content, unsigned round)
    {
        Message message;
        memcpy(message.word, &content, sizeof content);
        for (Bits &bits : message.word)
            bits = (bits & ~Bits{1}) | get_tag(round);
        return message;
    }
    __device__ bool is_from_round(unsigned round) const
    {
        unsigned other = 0;
        for (Bits bits : word)
            other |= (unsigned)bits ^ get_tag(round);
        return !(other & 1);
    }
    __device__ Content unpack() const
    {
        Message untagged = *this;
        for (Bits &bits : untagged.word)
            bits &= ~Bits{1};
        Content payload;
        memcpy((void *)&payload, untagged.word, sizeof payload);
        return payload;
    }
    __device__ void send(Message *to) const
    {
        for (int w = 0; w < WORDS; w += 2)
            store_two(to->word + w, word + w);
    }
};

/* Waits for the message at each address. A null address gives zeros. */
template <int N, class Message>
__device__ __forceinline__ void receive(Message (&received)[N], const Message *const (&from)[N],
                                        unsigned round)
{
#pragma unroll
    for (int u = 0; u < N; u++)
        received[u] = Message::pack({}, from[u] ? round + 2 : round);
    for (bool complete = false; !complete;) {
#pragma unroll
        for (int u = 0; u < N; u++)
            if (!received[u].is_from_round(round))
                for (int w = 0; w < Message::WORDS; w += 2)
                    load_two(received[u].word + w, from[u]->word + w);
        complete = true;
#pragma unroll
        for (int u = 0; u < N; u++)
            complete &= received[u].is_from_round(round);
    }
}

/* Two sums over a warp at the cost of one: even lanes get that of x, and odd lanes that of y. */
__device__ inline double sum_by_parity(double2 part)
{
    bool odd = threadIdx.x % 2;
    double sum = (odd ? part.y : part.x) + __shfl_xor_sync(ALL_LANES, odd ? part.x : part.y, 1);
    for (int distance = 2; distance < WARP; distance *= 2)
        sum += __shfl_xor_sync(ALL_LANES, sum, distance);
    return sum;
}

__device__ inline double2 warp_sum(double2 part)
{
    double sum = sum_by_parity(part);
    return {__shfl_sync(ALL_LANES, sum, 0), __shfl_sync(ALL_LANES, sum, 1)};
}

using SumMessage = Message<double2, double>;

/* One warp of each block calls this with the block's partial sums. All get bitwise identical
 * totals. */
template <int MAX_BLOCKS>
__device__ double2 sum_over_blocks(SumMessage *messages, unsigned round, double2 part)
{
    constexpr int MESSAGES_PER_LANE = MAX_BLOCKS / WARP;
    unsigned lane = threadIdx.x % WARP;
    if (gridDim.x == 1)
        return part;
    if (lane == 0)
        SumMessage::pack(part, round).send(messages + blockIdx.x);
    const SumMessage *from[MESSAGES_PER_LANE];
    SumMessage received[MESSAGES_PER_LANE];
#pragma unroll
    for (int k = 0; k < MESSAGES_PER_LANE; k++)
        from[k] = k * WARP + lane < gridDim.x ? messages + k * WARP + lane : nullptr;
    receive(received, from, round);
    double2 sum = {0, 0};
#pragma unroll
    for (const SumMessage &message : received)
        sum.x += message.unpack().x, sum.y += message.unpack().y;
    return warp_sum(sum);
}

#endif
