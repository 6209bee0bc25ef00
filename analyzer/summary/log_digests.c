#include "analyzer/summary/log_digests.h"

struct digest digest_of_log(const struct rt_packet *packet) {
    struct digest content =
        digest_of(packet->words + RT_PACKET_HEADER_WORDS,
                  (packet->word_count - RT_PACKET_HEADER_WORDS) * sizeof *packet->words);
    const uint64_t facts[] = {content.low,  content.high, packet->block,
                              packet->warp, packet->kind, packet->last};
    return digest_of(facts, sizeof facts);
}

static uint64_t warp_key(const struct rt_packet *packet) {
    return packet->block * RT_BLOCK_WARPS + packet->warp;
}

/* False if the warp or one of the lanes had ended before. */
static bool extend_long_log(struct log_sum *sum, const struct launch *launch,
                            const struct rt_packet *packet, struct digest digest) {
    size_t known = sum->long_logs.count;
    struct long_log *log = ITEM_OF(sum->long_logs, sum->long_log_index, warp_key(packet));
    sum->open_warps += sum->long_logs.count - known;
    uint32_t all = lanes_of_warp(launch, packet->warp);
    uint32_t ending = ending_lanes(launch, packet);
    if (log->ended_lanes == all || (log->ended_lanes & ending))
        return false;
    const struct digest links[] = {log->chain, digest};
    log->chain = digest_of(links, sizeof links);
    log->ended_lanes |= ending;
    if (log->ended_lanes == all) {
        sum->digest = digest_sum(sum->digest, log->chain);
        sum->open_warps--;
    }
    return true;
}

static bool add_log(struct log_sum *sum, const struct launch *launch,
                    const struct rt_packet *packet, struct digest digest) {
    uint32_t ending = ending_lanes(launch, packet);
    sum->tally.ended_threads += (uint32_t)__builtin_popcount(ending);
    if (ending != lanes_of_warp(launch, packet->warp) ||
        map_get(&sum->long_log_index, warp_key(packet)))
        return extend_long_log(sum, launch, packet, digest);
    PUSH(sum->short_logs) = (struct short_log){digest, (uint32_t)packet->block, packet->warp};
    return true;
}

static enum log_sum_state next_state(struct log_sum *sum, const struct launch *launch,
                                     const struct rt_packet *packet, struct digest digest) {
    if (packet->kind == RT_PACKET_TOKENS || !fits_launch(launch, packet) ||
        !tally_count(&sum->tally, launch, packet))
        return LOG_SUM_SPOILED;
    bool is_rest = packet->kind == RT_PACKET_REST;
    if (sum->state == LOG_SUM_ENDED)
        return is_rest ? LOG_SUM_ENDED : LOG_SUM_SPOILED;
    if (is_rest ? !tally_accepts_rest(&sum->tally, launch, packet)
                : !add_log(sum, launch, packet, digest))
        return LOG_SUM_SPOILED;
    if (!is_rest && !have_all_ended(&sum->tally, launch))
        return LOG_SUM_OPEN;
    return sum->open_warps ? LOG_SUM_SPOILED : LOG_SUM_ENDED;
}

bool log_sum_add(struct log_sum *sum, const struct launch *launch, const struct rt_packet *packet,
                 struct digest digest) {
    enum log_sum_state before = sum->state;
    if (before != LOG_SUM_SPOILED)
        sum->state = next_state(sum, launch, packet, digest);
    return before == LOG_SUM_OPEN && sum->state == LOG_SUM_ENDED;
}

void log_sum_finish(struct log_sum *sum, const struct launch *launch) {
    const struct lessons *lessons = sum->tally.lessons;
    struct kept_log room = {0};
    struct rt_packet predicted;
    FOR_EACH (log, sum->short_logs)
        if (!lessons ||
            !predict_packet(lessons, launch, log->block, log->warp, &room, &predicted) ||
            !digests_are_equal(digest_of_log(&predicted), log->digest))
            sum->digest = digest_sum(sum->digest, log->digest);
    RELEASE(room.words);
    log_sum_release(sum);
}

void log_sum_release(struct log_sum *sum) {
    tally_forget(&sum->tally);
    RELEASE(sum->short_logs);
    RELEASE(sum->long_logs);
    map_release(&sum->long_log_index);
}
