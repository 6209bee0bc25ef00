/* What a launch of the inline engine has sent so far. A warp whose packets are lost must not be
 * taken for a silent one, so packets and threads are counted. */
#ifndef RACETAPE_DECODE_TALLIES_H
#define RACETAPE_DECODE_TALLIES_H

#include "analyzer/decode/lessons.h"
#include "analyzer/model/launch.h"

/* Ready when zeroed. */
struct tally {
    uint32_t packets;
    bool has_lost_packets;
    uint64_t ended_threads;
    VECTOR(uint32_t) ended_blocks;
    struct lessons *lessons;
};

static inline bool fits_launch(const struct launch *launch, const struct rt_packet *packet) {
    return packet->block < launch->blocks && packet->warp < warps_per_block(launch) &&
           rt_is_sampled(packet->block, launch->record.block_step);
}

/* The lanes that exit with this packet, which is no rest packet. */
static inline uint32_t ending_lanes(const struct launch *launch, const struct rt_packet *packet) {
    uint32_t lanes = packet->kind == RT_PACKET_TOKENS ? UINT32_MAX : (uint32_t)packet->words[2];
    return packet->last ? lanes & lanes_of_warp(launch, packet->warp) : 0;
}

static inline bool have_all_ended(const struct tally *tally, const struct launch *launch) {
    return tally->ended_threads == (uint64_t)launch->recorded_blocks * launch->threads;
}

/* Counts a packet that is not of tokens, and keeps a lesson. False from the first loss on. */
bool tally_count(struct tally *tally, const struct launch *launch, const struct rt_packet *packet);

/* Whether the lessons stand for just those threads that have not ended. */
bool tally_accepts_rest(const struct tally *tally, const struct launch *launch,
                        const struct rt_packet *rest);

/* Frees its lessons and blocks. The counts stay. */
void tally_forget(struct tally *tally);

#endif
