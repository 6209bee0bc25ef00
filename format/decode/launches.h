/* What the decoder keeps for a whole launch: the counts that reveal lost packets, and the logs
 * from which warps are predicted.
 *
 * In a regular kernel, the log of a warp is a linear function of its block's coordinates. So up to
 * four reference blocks send their logs first (RT_PACKET_LESSON), and any warp whose log equals the
 * extrapolation from those sends nothing. The launch's last packet (RT_PACKET_REST) counts these
 * silent threads.
 *
 * A warp whose packets are lost must never be taken for a silent one. So the packets of a launch
 * are numbered, all after a gap are ignored, and nothing is predicted unless the threads that have
 * ended and the silent ones add up to the launch. */
#ifndef RACETAPE_DECODE_LAUNCHES_H
#define RACETAPE_DECODE_LAUNCHES_H

#include "format/decode/layout.h"
#include "racetape/events.h"

#include <assert.h>

/* Folded loops and predicted blocks let a few bytes stand for any amount of work, so it is measured
 * before it is decoded. Both limits are for one launch. Only tests change them. */
struct decoding_limits {
    uint64_t predicted_warps, warp_events;
};

extern struct decoding_limits decoding_limits;

static inline bool layout_admits(const struct launch_layout *layout,
                                 const struct rt_packet *packet) {
    return packet->block < layout->blocks && packet->warp < layout->warps &&
           rt_is_sampled(packet->block, layout->block_step);
}

/* The lanes that exit with a packet, which is not of kind RT_PACKET_REST. */
static inline uint32_t exiting_lanes(const struct launch_layout *layout,
                                     const struct rt_packet *packet) {
    uint32_t lanes = packet->kind == RT_PACKET_TOKENS ? UINT32_MAX : (uint32_t)packet->words[2];
    return packet->last ? lanes & lanes_of_warp(layout, packet->warp) : 0;
}

struct packet_copy {
    VECTOR(uint64_t) words;
};

/* For each warp, the packets of the origin and of its neighbour along each axis. */
struct reference_logs {
    struct packet_copy of[RT_BLOCK_WARPS][RT_TEACHERS];
    VECTOR(uint16_t) moving[RT_BLOCK_WARPS]; /* The words in which a neighbour differs. */
};

/* What a launch has sent so far. */
struct launch_progress {
    const struct launch_layout *layout;
    bool by_cluster;   /* The first block of each cluster gets the packets of the whole cluster. */
    bool is_too_large; /* Set by the sorter or its user. No further blocks are then sorted. */
    bool has_lost_packets;
    struct reference_logs *references; /* NULL while there are none. */
    VECTOR(uint32_t) ended_blocks;     /* Those that need no prediction. */
    uint64_t ended_threads;
    uint32_t log_packets;
    uint32_t open_blocks;
};

static inline struct launch_progress launch_begin(const struct launch_layout *layout,
                                                  bool by_cluster) {
    return (struct launch_progress){layout, by_cluster, !layout->is_supported};
}

static inline bool launch_has_ended(const struct launch_progress *launch) {
    return launch->ended_threads ==
           (uint64_t)launch->layout->recorded_blocks * launch->layout->threads;
}

/* Ignores a packet that is not from a reference block. False if memory runs out. */
bool launch_keep_reference(struct launch_progress *launch, const struct rt_packet *packet);

/* Counts a packet of the inline engine that the layout admits, and keeps it if it is a reference
 * log. RT_CORRUPT from the first lost packet on; RT_SYSTEM if memory runs out. */
static inline enum rt_status launch_count_log(struct launch_progress *launch,
                                              const struct rt_packet *packet) {
    assert(packet->kind != RT_PACKET_TOKENS && packet->warp < launch->layout->warps);
    launch->has_lost_packets |=
        packet->sequence != (launch->log_packets++ & rt_field_max(RT_PACKET_SEQUENCE));
    if (launch->has_lost_packets)
        return RT_CORRUPT;
    return packet->kind != RT_PACKET_LESSON || launch_keep_reference(launch, packet) ? RT_OK
                                                                                     : RT_SYSTEM;
}

/* Whether a packet of kind RT_PACKET_REST accounts for just the threads that have not ended. */
bool launch_can_be_predicted(const struct launch_progress *launch, const struct rt_packet *rest);

/* Whether it would exceed the decoding limits if each block did as the origin. */
bool launch_prediction_is_too_large(const struct launch_progress *launch);

/* Makes the packet that a silent warp did not send, with its words in `room`. RT_CORRUPT if a
 * reference log is missing; RT_SYSTEM if memory runs out. */
enum rt_status launch_predict(const struct launch_progress *launch, uint32_t block, unsigned warp,
                              struct packet_copy *room, struct rt_packet *packet);

/* Frees the reference logs and the list of blocks. The counts stay valid. */
void launch_progress_release(struct launch_progress *launch);

#endif
