/* What the warps did: packets, events, and the decoder of the binary engine's tokens. blocks.h
 * gives the events of both engines. */
#ifndef RACETAPE_EVENTS_H
#define RACETAPE_EVENTS_H

#include "racetape/records.h"
#include "racetape/tokens.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A piece of one warp's stream. */
struct rt_packet {
    uint32_t launch;
    uint32_t warp;
    uint64_t block;    /* x + grid x * (y + grid y * z) */
    uint32_t sequence; /* From 0, modulo the width of RT_PACKET_SEQUENCE. */
    bool last;
    const uint64_t *words; /* With the header. */
    uint32_t word_count;
    enum rt_packet_kind kind; /* The decoder below is for tokens. */
};

/* The cursor's bytes are aligned for uint64_t, as those of a chunk are. */
enum rt_status rt_next_packet(struct rt_cursor *cursor, struct rt_packet *packet);

/* Where the lanes of an access lie, from the first of them. */
struct rt_shape {
    uint32_t lanes;
    int32_t lane_stride;
    const uint64_t *offsets; /* If not NULL, it replaces lane_stride; see rt_lane_offset. */
    int64_t lowest, highest;
};

struct rt_event {
    enum rt_event_kind kind; /* May be one that this header does not know. */
    uint32_t site;
    struct rt_shape shape; /* Other events than accesses have only its lanes. */

    /* `count` accesses, the first at `address` and each `stride` bytes after the one before. */
    uint64_t address;
    int32_t stride;
    uint32_t count;
    uint16_t byte_mask; /* The bytes from a lane's address on that it touches. */
    uint8_t flags;      /* enum rt_access_flag */
    uint8_t entry;
    bool continues; /* The last access with this entry lay `stride` bytes before `address`. */

    uint32_t argument;
    uint64_t operands[2];
    const uint64_t *all_operands; /* These two, and any others. */
    uint32_t operand_count;
};

/* The state of one warp's stream. Its members are private. */
struct rt_decoder {
    const uint64_t *next, *end;
    uint64_t defined_entries[RT_SHAPE_ENTRIES / 64];
    uint32_t defined_patterns;
    struct rt_event other;
    struct rt_event entries[RT_SHAPE_ENTRIES];
    struct rt_shape patterns[RT_LANE_PATTERNS];
};

void rt_decoder_reset(struct rt_decoder *decoder);

/* A warp's packets must be fed in order, and stay in memory until the next reset. */
void rt_decoder_feed(struct rt_decoder *decoder, const struct rt_packet *packet);

/* RT_END at the end of the packet. The event is valid until the next call. */
enum rt_status rt_next_event(struct rt_decoder *decoder, const struct rt_event **event);

/* `lane` is one of the shape's lanes. */
int64_t rt_lane_offset(const struct rt_shape *shape, unsigned lane);

#ifdef __cplusplus
}
#endif

#endif
