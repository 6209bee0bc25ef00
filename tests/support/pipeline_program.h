/* Simulated launches of pipelined kernels, of any size. They follow the events of the samples
 * blas_small_gemm, tensor_multicast and memcpy_async_with_barrier. How far the consumers lag behind
 * and the order of the tickets are random, so no two clusters have the same interleaving. */
#ifndef RACETAPE_TESTS_PIPELINE_PROGRAM_H
#define RACETAPE_TESTS_PIPELINE_PROGRAM_H

#include "racetape/writer.h"

enum pipeline_kind {
    /* One warp loads the stages by tensor maps, in a cluster with multicast, and warpgroups
     * multiply them. Each tile of the product leaves through shared memory. */
    PIPELINE_GEMM,
    PIPELINE_DIRECT_GEMM,  /* The threads store the product themselves. */
    PIPELINE_LIBRARY_GEMM, /* As machine code shows the first: without copies, counts or scopes. */
    PIPELINE_RING,         /* cuda::pipeline: two warps fill the stages by cp.async. */
    PIPELINE_KINDS,
};

enum pipeline_fault {
    FAULT_NONE,
    FAULT_FREES_EARLY,    /* A warpgroup gives a stage back before it has read it. */
    FAULT_READS_EARLY,    /* A consumer does not wait for a stage. */
    FAULT_WRONG_STAGE,    /* A producer fills the stage before the one that it has waited for. */
    FAULT_SHIFTED_STORE,  /* A warp stores its part of a tile over its neighbour's. */
    FAULT_NO_PROXY_FENCE, /* Before the tile's copy. */
    FAULT_NO_STORE_WAIT,  /* For the last tile's copy, before the next is stored. */
    FAULT_EXITS_EARLY,    /* A block leaves without the cluster's last barrier. */
    FAULT_KINDS,
};

struct pipeline {
    enum pipeline_kind kind;
    uint32_t blocks, cluster_blocks;
    uint32_t warpgroups;    /* Of consumers; 1 or 2. */
    uint32_t stages;        /* From 2. */
    uint32_t tiles, rounds; /* Of each block, and of each tile. */
    uint32_t more_rounds;   /* For each cluster before it, as under a causal mask. */
    uint32_t columns;       /* Of a tile; a multiple of 64 up to 256. */
    enum pipeline_fault fault;
    uint32_t faulty_block, faulty_round; /* The rounds of a block count on through its tiles. */
};

/* The kernel has the id 1. Launches may differ in all but its kind and the tile's size. */
void write_pipeline_kernel(struct rt_writer *writer, const struct pipeline *pipeline);
void write_pipeline_launch(struct rt_writer *writer, const struct pipeline *pipeline, uint32_t id);

#endif
