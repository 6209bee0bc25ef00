/* The bit layout of packets and tokens, shared by the device encoder and the decoder.
 * racetape-trace(5) is the specification. Bit 63 of every word is zero: the transport from the
 * GPU borrows it to tell fresh words from stale ones. */
#ifndef RACETAPE_TOKENS_H
#define RACETAPE_TOKENS_H

#include <stdint.h>

#ifdef __CUDACC__
#define RT_INLINE static __host__ __device__ __forceinline__
#else
#define RT_INLINE static inline
#endif

enum {
    RT_WARP_LANES = 32,
    RT_BLOCK_WARPS = 32,
    RT_SHAPE_ENTRIES = 256,
    RT_LANE_PATTERNS = 32,
    RT_PACKET_HEADER_WORDS = 2,
};

enum rt_packet_kind {
    RT_PACKET_TOKENS = 0,
    RT_PACKET_LOG = 1,    /* See logs.h. */
    RT_PACKET_LESSON = 2, /* A whole warp's only log, from which other blocks are predicted. */
    RT_PACKET_REST = 3,   /* The launch has ended, and the warps that sent nothing are predicted. */
};

enum rt_token {
    RT_TOKEN_STRIDED = 1,
    RT_TOKEN_SCATTERED = 2,
    RT_TOKEN_PATTERNED = 3,
    RT_TOKEN_RUN = 4,
    RT_TOKEN_EVENT = 5,
};

enum rt_access_flag {
    RT_ACCESS_READ = 1,
    RT_ACCESS_WRITE = 2,
    RT_ACCESS_SHARED = 4,
    RT_ACCESS_SAME_VALUE = 8, /* Lanes that store to one address all store one value. */
};

enum rt_event_kind {
    RT_EVENT_ACCESS = 0, /* Decoded from the other tokens; never written as an event. */
    RT_EVENT_BARRIER = 1,
    RT_EVENT_SYNCWARP = 2,
    RT_EVENT_EXIT = 3,
    RT_EVENT_MALLOC = 4,
    RT_EVENT_FREE = 5,
    RT_EVENT_COMMIT_COPIES = 6,
    RT_EVENT_AWAIT_COPIES = 7,
    RT_EVENT_DYNAMIC_SHARED = 8,
    RT_EVENT_ARRIVE = 9,
    RT_EVENT_COMMIT_MATRICES = 10,
    RT_EVENT_AWAIT_MATRICES = 11,
    RT_EVENT_FENCE = 12,
    RT_EVENT_PUBLISH = 13,
    RT_EVENT_OBSERVE = 14,
    RT_EVENT_CLUSTER_ARRIVE = 15,
    RT_EVENT_CLUSTER_WAIT = 16,
    RT_EVENT_MBARRIER = 17,
    RT_EVENT_SIGNAL = 18,
    RT_EVENT_RESUME = 19,
    RT_EVENT_TENSOR_COPY = 20,
    RT_EVENT_PROXY_FENCE = 21,
    RT_EVENT_COMMIT_BULK = 22,
    RT_EVENT_AWAIT_BULK = 23,
    RT_EVENT_WRONG_MASK = 24, /* It orders nothing. Its operand is the mask. */
};

/* What is wrong with the lanes of a shuffle, vote, match or reduction. */
enum rt_mask_fault {
    RT_MASK_LACKS_LANES = 1,   /* They take part, but the mask does not name them. */
    RT_MASK_AWAITS_OTHERS = 2, /* It also names lanes that neither take part nor exit. */
    RT_MASK_LACKS_SOURCE = 3,  /* They use the value of a lane that takes no part. */
};

/* The earlier accesses that a release fence covers, or the later ones of an acquire fence. */
enum rt_fence_restriction {
    RT_FENCE_FOR_ALL = 0,
    RT_FENCE_FOR_MBARRIER_INIT = 1,
    RT_FENCE_FOR_SHARED = 2,
};

enum rt_mbarrier_action {
    RT_MBARRIER_INIT = 1,
    RT_MBARRIER_ARRIVE = 2,
    RT_MBARRIER_DROP = 3,
    RT_MBARRIER_TRACK_COPIES = 4,
    RT_MBARRIER_EXPECT = 5,
    RT_MBARRIER_TRANSFER = 6,
    RT_MBARRIER_WAIT = 7,
    RT_MBARRIER_INVALIDATE = 8,
};

enum rt_tensor_action {
    RT_TENSOR_LOAD = 1,
    RT_TENSOR_STORE = 2,
    RT_TENSOR_REDUCE = 3,
};

enum rt_tensor_operand {
    RT_TENSOR_TICKET,
    RT_TENSOR_MBARRIER, /* With RT_TENSOR_RECEIVERS. */
    RT_TENSOR_FINGERPRINT,
    RT_TENSOR_SHARED_ADDRESS,
    RT_TENSOR_COORDINATES, /* One for each dimension, signed in its low 32 bits. */
};

enum {
    RT_UNKNOWN_PARITY = 2,
};

/* Each field is its lowest bit and its width, as two arguments of the functions below. */
#define RT_PACKET_LAUNCH 0, 32 /* Word 0 */
#define RT_PACKET_WORDS 32, 10
#define RT_PACKET_LAST 42, 1
#define RT_PACKET_KIND 43, 2
#define RT_PACKET_BLOCK 0, 40 /* Word 1 */
#define RT_PACKET_WARP 40, 5
#define RT_PACKET_SEQUENCE 45, 18

#define RT_TOKEN_TYPE 60, 3 /* Word 0 of every token */
#define RT_TOKEN_ENTRY 52, 8
#define RT_TOKEN_SITE 0, 32
#define RT_TOKEN_LANES 0, 32 /* Word 1, except in a run */

#define RT_SHAPE_BYTES 32, 16 /* Word 0 */
#define RT_SHAPE_FLAGS 48, 4
#define RT_SHAPE_LANE_STRIDE 32, 31 /* Word 1 */
#define RT_SHAPE_PATTERN 32, 5
#define RT_SHAPE_ADDRESS 0, 57 /* Word 2 */
#define RT_SHAPE_OFFSET 0, 31  /* Each half of a further word */

#define RT_RUN_STRIDE 0, 32
#define RT_RUN_COUNT 32, 20

#define RT_EVENT_KIND 52, 8 /* Word 0 */
#define RT_EVENT_OPERANDS 32, 8
#define RT_EVENT_ARGUMENT 32, 31 /* Word 1 */
#define RT_BARRIER_ID 0, 8       /* Within the argument */
#define RT_BARRIER_THREADS 8, 16
#define RT_ORDER_SCOPE 0, 3
#define RT_FENCE_RELEASES 3, 1
#define RT_FENCE_ACQUIRES 4, 1
#define RT_FENCE_UNCERTAIN 5, 1 /* Also of a proxy fence. */
#define RT_FENCE_RESTRICTION 6, 2
#define RT_PROXY_SPACES 0, 2
#define RT_MBARRIER_ACTION 0, 4
#define RT_MBARRIER_VALUE 4, 27
#define RT_MBARRIER_ADDRESS 0, 32    /* Within the second operand */
#define RT_MBARRIER_OPEN_PHASE 32, 2 /* 1 + its parity, or 0 if that is not known. */
#define RT_TENSOR_RECEIVERS 32, 16   /* The ranks that a multicast reaches, or 0. */
#define RT_BULK_GROUPS_LEFT 0, 30    /* Within the argument */
#define RT_BULK_READS_ONLY 30, 1

#define RT_SHARED_OFFSET 0, 24 /* Within a shared address */
#define RT_SHARED_PEER 24, 8   /* 1 + a block's rank in the cluster, or 0 for the own block. */

/* Then it is the first operand. */
RT_INLINE int rt_has_ticket(enum rt_event_kind kind) {
    return kind >= RT_EVENT_PUBLISH && kind <= RT_EVENT_TENSOR_COPY;
}

/* One block in `step`, taken in pairs, so that races between neighbours can show. */
RT_INLINE int rt_is_sampled(uint64_t block, uint64_t step) {
    return step < 2 || block / 2 % step == 0;
}

/* How many of them a grid has. */
RT_INLINE uint64_t rt_sampled_blocks(uint64_t blocks, uint64_t step) {
    if (step < 2)
        return blocks;
    uint64_t period = 2 * (step < INT64_MAX ? step : INT64_MAX);
    uint64_t rest = blocks % period;
    return blocks / period * 2 + (rest < 2 ? rest : 2);
}

/* A tensor map is opaque, so its 16 words are folded into this, from 0. */
RT_INLINE uint64_t rt_fold_fingerprint(uint64_t fingerprint, uint64_t word) {
    fingerprint = (fingerprint ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return (fingerprint ^ fingerprint >> 32) >> 5;
}

RT_INLINE uint64_t rt_field_max(unsigned shift, unsigned width) {
    (void)shift;
    return (UINT64_C(1) << width) - 1;
}

RT_INLINE uint64_t rt_pack(uint64_t value, unsigned shift, unsigned width) {
    return (value & rt_field_max(shift, width)) << shift;
}

RT_INLINE uint64_t rt_unpack(uint64_t word, unsigned shift, unsigned width) {
    return word >> shift & rt_field_max(shift, width);
}

RT_INLINE int64_t rt_unpack_signed(uint64_t word, unsigned shift, unsigned width) {
    return (int64_t)(word << (64 - shift - width)) >> (64 - width);
}

RT_INLINE int rt_fits_signed(int64_t value, unsigned shift, unsigned width) {
    return (uint64_t)value + (UINT64_C(1) << (width - 1)) <= rt_field_max(shift, width);
}

#endif
