#include "analyzer/decode/claims.h"

#include "analyzer/model/limits.h"

static uint64_t claim_of_entry(const struct stretches *stretches, const uint64_t *words,
                               const uint64_t *end) {
    const struct stretch *stretch = stretch_of_entry(stretches, words);
    struct rt_row path;
    if (!stretch || !stretch->repeats || !rt_read_row(words + 1, end, &path))
        return stretch ? stretch->steps.count : 0;
    int64_t paths[RT_WARP_LANES] = {path.base};
    unsigned count = path.rest || path.stride ? RT_WARP_LANES : 1;
    if (count > 1)
        rt_row_values(&path, paths);
    uint64_t most = 1;
    for (unsigned lane = 0; lane < count; lane++) {
        uint64_t rounds = rt_unpack((uint64_t)paths[lane], RT_PATH_ROUNDS);
        most = rounds > most ? rounds : most;
    }
    return most * stretch->steps.count;
}

/* Both sums stop once they are beyond the limit, so they cannot overflow. */
bool block_claims_too_much(const struct streams *streams, unsigned warps) {
    uint64_t steps = 0;
    for (const struct warp_stream *warp = streams->warps; warp < streams->warps + warps; warp++) {
        if (!warp->is_logged)
            continue;
        FOR_EACH (entry, warp->weaver.entries) {
            if (entry->words)
                steps += claim_of_entry(&streams->kernel->stretches, entry->words, entry->end);
            if (steps > limits.warp_events)
                return true;
        }
    }
    return false;
}

bool prediction_claims_too_much(const struct lessons *lessons, const struct launch *launch) {
    unsigned warps = warps_per_block(launch);
    uint64_t steps = 0;
    for (unsigned warp = 0; warp < warps; warp++) {
        const struct kept_log *origin = &lessons->of[warp][0];
        if (!origin->words.count)
            continue;
        const uint64_t *end = origin->words.items + origin->words.count;
        for (const uint64_t *at = origin->words.items + RT_LOG_HEADER_WORDS, *next = NULL;
             at < end && (next = skip_entry(at, end)); at = next) {
            steps += claim_of_entry(&launch->kernel->stretches, at, next);
            if (steps > limits.warp_events / launch->blocks)
                return true;
        }
    }
    return (uint64_t)launch->blocks * warps > limits.predicted_warps;
}
