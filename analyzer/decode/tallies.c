#include "analyzer/decode/tallies.h"

bool tally_count(struct tally *tally, const struct launch *launch, const struct rt_packet *packet) {
    tally->has_lost_packets |=
        packet->sequence != (tally->packets++ & rt_field_max(RT_PACKET_SEQUENCE));
    if (tally->has_lost_packets)
        return false;
    if (packet->kind == RT_PACKET_LESSON) {
        tally->lessons = tally->lessons ? tally->lessons : zeroed(1, sizeof *tally->lessons);
        lessons_keep(tally->lessons, launch, packet);
    }
    return true;
}

bool tally_accepts_rest(const struct tally *tally, const struct launch *launch,
                        const struct rt_packet *rest) {
    uint64_t silent_threads = rest->words[2];
    return tally->lessons && launch->recorded_blocks == launch->blocks &&
           tally->ended_threads + silent_threads == (uint64_t)launch->blocks * launch->threads;
}

void tally_forget(struct tally *tally) {
    RELEASE(tally->ended_blocks);
    lessons_free(tally->lessons);
    tally->lessons = NULL;
}
