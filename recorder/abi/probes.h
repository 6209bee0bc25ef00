/* The packets that probes send through the ring, and the state that tells them what to do. A
 * probe is device code that looks at the values of an access, or delays it. The host evaluates
 * its packets as it drains the ring, and only conclusions reach the trace. */
#ifndef RACETAPE_ABI_PROBES_H
#define RACETAPE_ABI_PROBES_H

#include "racetape/logs.h"

/* Each is a kind of packet, and a bit among the tasks of a probe. */
enum probe {
    PROBE_DIGEST = 1,
    PROBE_COMPARE = 2,
    PROBE_DELAY = 4,
    PROBE_BARRIER = 8,
    PROBE_OF_ATOMIC = 16, /* Only a task: the value is an operand, and not what will stay. */
};

/* The first two words are those of any packet. Each item after the header has two more. */
enum {
    PROBE_HEADER_WORDS = 4,
    /* What the driver aligns allocations to, so that no move changes an address within one. */
    GRANULE_BYTES = 256,
    MAX_SIDE_SITES = 400,
};

#define RING_PACKET_IS_PROBE 23, 1
#define PROBE_SITE 0, 32 /* Word 2 */
#define PROBE_KIND 32, 4
#define PROBE_VALUE_BYTES 36, 5 /* Of a delay; 0 if its value is not known. */
#define PROBE_LANES 0, 32       /* Word 3 */

#define ITEM_ADDRESS 0, 59 /* First word, with RT_CELL_SHARED */
/* Of a digest: the second word is a value that may be an address, and not a granule's sum. */
#define ITEM_IS_WIDE_VALUE 59, 1
#define ITEM_SIDE 59, 1 /* Of a delay, whose second word has the rest of the value. */
#define ITEM_TOP_BIT 60, 1
#define ITEM_HAS_BYTE 61, 1 /* Its address may be the race's own. */

#define ITEM_VALUE 0, 32 /* Second word, of a comparison */
#define ITEM_BYTES 32, 4
#define ITEM_LANE 36, 5
#define ITEM_HAS_PEERS 41, 1 /* Further lanes store the same. */

/* The sites of one side of a race. They lie in pinned memory, since the host finds them only as it
 * launches the kernel. */
struct side_sites {
    uint32_t grid; /* 1 + the launch's %gridid, or 0 before it. */
    uint32_t count;
    uint32_t keys[MAX_SIDE_SITES];
};

struct probe_state {
    uint32_t tasks;
    uint32_t delayed_side, delays_so_far;
    uint32_t blocks[2], threads[2];
    uint32_t address; /* Only its place in a granule counts. */
    uint64_t nanoseconds;
    const struct side_sites *sides;
};

/* Of up to 4 bytes. Digests are sums of these, in 63 bits. */
RT_INLINE uint64_t hash_of_store(uint64_t address, uint32_t size, uint32_t value) {
    uint64_t hash = (address % GRANULE_BYTES << 8 | size) << 32 | value;
    hash = (hash ^ hash >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    hash = (hash ^ hash >> 27) * UINT64_C(0x94d049bb133111eb);
    return hash ^ hash >> 31;
}

RT_INLINE int may_be_address(uint64_t value) {
    return value >> 33 && !(value >> 48);
}

#endif
