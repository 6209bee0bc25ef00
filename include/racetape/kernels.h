/* The records that describe a kernel's code, and give its events their meaning. racetape-trace(5)
 * describes each field. */
#ifndef RACETAPE_KERNELS_H
#define RACETAPE_KERNELS_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum rt_engine {
    RT_ENGINE_BINARY = 1,
    RT_ENGINE_INLINE = 2,
};

enum rt_space {
    RT_SPACE_NONE = 0,
    RT_SPACE_SHARED = 1,
    RT_SPACE_GLOBAL = 2,
    RT_SPACE_GENERIC = 3,
    RT_SPACE_LOCAL = 4, /* Only for faults. */
};

enum rt_operation {
    RT_OP_LOAD = 1,
    RT_OP_STORE = 2,
    RT_OP_ATOMIC = 3,
    RT_OP_COMPARE_AND_SWAP = 4,
    RT_OP_BARRIER = 5,
    RT_OP_CALL = 6,
    RT_OP_SYNCWARP = 7,
    RT_OP_ASYNC_COPY = 8,
    RT_OP_MBARRIER = 9,
    RT_OP_CLUSTER_ARRIVE = 10,
    RT_OP_COLLECTIVE = 11, /* A shuffle, vote, match or reduction among the lanes of a mask. */
};

enum rt_scope {
    RT_SCOPE_WEAK = 0,
    RT_SCOPE_BLOCK = 1,
    RT_SCOPE_CLUSTER = 2,
    RT_SCOPE_DEVICE = 3,
    RT_SCOPE_SYSTEM = 4,
};

/* What a kernel may do that its events do not show. */
enum rt_unrecorded {
    RT_UNRECORDED_FENCE = 1 << 0,
    RT_UNRECORDED_BARRIER_ARRIVE = 1 << 1,
    RT_UNRECORDED_MBARRIER = 1 << 2,
    RT_UNRECORDED_CLUSTER = 1 << 3,
    RT_UNRECORDED_CHILD_LAUNCH = 1 << 4,
    RT_UNRECORDED_CODE = 1 << 5,
    RT_UNRECORDED_BULK_COPY = 1 << 6,
    RT_UNRECORDED_MATRIX = 1 << 7,
    RT_UNRECORDED_TEXTURE = 1 << 8,
    RT_UNRECORDED_INSTRUCTION = 1 << 9, /* One that the recorder does not know. */
};

enum rt_site_flag {
    RT_SITE_BEFORE_WAIT = 1 << 0, /* For the previous grid, in a programmatic dependent launch. */
    RT_SITE_MAYBE_BEFORE_WAIT = 1 << 1,
    RT_SITE_AFTER_TRIGGER = 1 << 2, /* Which lets the next grid start. */
    RT_SITE_EXCHANGE = 1 << 3,      /* An atomic whose result does not depend on the old value. */
    RT_SITE_PARTIAL_SOURCE = 1 << 4,
    RT_SITE_WARP_WIDE = 1 << 5, /* The warp makes the access, and its lanes only name the rows. */
    RT_SITE_NO_RESULT = 1 << 6, /* An atomic that returns nothing. */
    RT_SITE_TRANSFER = 1 << 7,  /* Its accesses end with a phase of an mbarrier. */
    RT_SITE_MATRIX = 1 << 8,    /* Its accesses end with a group of wgmma. */
    RT_SITE_MAYBE_AFTER_TRIGGER = 1 << 9,
    RT_SITE_POLLED = 1 << 10, /* A shared load that a loop repeats until another thread stores. */
    RT_SITE_BULK_GROUP = 1 << 11,   /* Its accesses end with a group of bulk copies. */
    RT_SITE_ASYNC_PROXY = 1 << 12,  /* It needs a proxy fence after other accesses. */
    RT_SITE_COMPARED = 1 << 13,     /* The values that it stores are. */
    RT_SITE_NON_COHERENT = 1 << 14, /* ld.global.nc */

    /* A site with neither flag of one of these two pairs may be either. */
    RT_SITE_VOLATILE = 1 << 15,
    RT_SITE_NOT_VOLATILE = 1 << 16, /* A strong load or store. */
    RT_SITE_ALIGNED = 1 << 17,      /* A barrier that all threads must reach at this one site. */
    RT_SITE_UNALIGNED = 1 << 18,

    RT_SITE_RELAXED =
        1 << 19, /* An arrival that does not release, or a wait that does not acquire. */
    /* No barrier keeps another warp from triggering the next grid first, for the whole block. */
    RT_SITE_BESIDE_TRIGGER = 1 << 20,
    /* Only a named barrier, an mbarrier or a flag may keep it from that. */
    RT_SITE_MAYBE_BESIDE_TRIGGER = 1 << 21,

    /* Of a strong access. A read with neither polls a flag, or nothing is known of it. */
    RT_SITE_DATA = 1 << 22, /* A read that no guard tests, or a store that may differ by thread. */
    RT_SITE_TESTED = 1 << 23, /* A read that a guard tests, but that ends no loop around it. */

    RT_SITE_DISCARDED = 1 << 27, /* A load after which the thread may choose another's value. */
    RT_SITE_DECIDING = 1 << 28,  /* What it reads of global memory may decide later events. */
};

/* Among which threads a store's value is the same. */
enum rt_uniformity {
    RT_UNIFORM_IN_BLOCK = 1,
    RT_UNIFORM_IN_LAUNCH = 2,
};

/* Of a site's value. The other bits are a hash of the expression. */
#define RT_VALUE_UNIFORMITY 0, 2

/* Among the flags of a strong access: 1 + log2 of the bytes of one element, or 0 if not known. */
#define RT_SITE_SCALAR 24, 3

/* Where a kernel waits for the previous grid, and triggers the next. */
enum rt_kernel_flag {
    RT_KERNEL_HAS_GRID_FLAGS = 1 << 0, /* Without this one, nothing is known. */
    RT_KERNEL_WAITS = 1 << 1,          /* On some path. */
    RT_KERNEL_MAY_SKIP_WAIT = 1 << 2,  /* Some path ends without a wait. */
    RT_KERNEL_TRIGGERS = 1 << 3,       /* On some path. */
    RT_KERNEL_MAY_TRIGGER_BEFORE_WAIT = 1 << 4,
    RT_KERNEL_TRIGGERS_BEFORE_WAIT = 1 << 5, /* No path to one of its triggers has a wait. */
};

struct rt_kernel {
    uint64_t id;
    const char *name;
    uint64_t engine, unrecorded;
    uint64_t shared_start, shared_end, shared_slack;
    const char *engine_reason;
    uint64_t steps;
    uint64_t flags;
};

struct rt_site {
    uint64_t kernel, key, operation, space, scope, frame, flags;
    uint64_t value; /* That a store stores, or 0 if it may differ by thread. */
    /* 1 + the offset of the parameter with which its global addresses move, or 0 for none. */
    uint64_t pointer;
};

/* One thing that a stretch of code does. A cell is a place in the stretch's log entry, and a bit is
 * 1 plus a place in its path; 0 means none. */
struct rt_step {
    uint64_t kernel, stretch, site, kind, flags;
    uint64_t lanes, condition_bit, same_value_bit;
    uint64_t bytes, address_cell, offset, stride_cell;
    uint64_t argument, argument_cell, operand_cell, operand_count;
};

enum rt_constant_read_flag {
    RT_CONSTANT_INDEXED = 1 << 0, /* It reads some of these bytes, by an index that is not known. */
    RT_CONSTANT_GUESSED = 1 << 1, /* It may as well read a neighbouring variable. */
};

/* Bytes of a __constant__ variable that a site reads if it runs. Such a site has no events. */
struct rt_constant_read {
    uint64_t kernel, site, address, size, flags;
};

/* A site that copies through a tensor map. */
struct rt_tensor_use {
    uint64_t kernel, site;
    uint64_t action;    /* enum rt_tensor_action */
    uint64_t parameter; /* 1 + the map's offset in the kernel's parameters, or 0 if not known. */
};

/* The access at which a launch has faulted. */
struct rt_fault {
    uint64_t launch, block, thread, site;
    uint64_t space, address, size;
    uint64_t is_misaligned; /* Otherwise no memory lies at its address. */
};

#ifdef __cplusplus
}
#endif

#endif
