/* Makes the packets that the warps of a launch did not send, because its teachers predict them. */
#ifndef RACETAPE_DECODE_LESSONS_H
#define RACETAPE_DECODE_LESSONS_H

#include "analyzer/model/recording.h"
#include "racetape/events.h"
#include "racetape/logs.h"

struct kept_log {
    VECTOR(uint64_t) words;
};

struct lessons {
    struct kept_log of[RT_BLOCK_WARPS][RT_TEACHERS];
};

/* Ignores a packet that is not from a teacher. */
void lessons_keep(struct lessons *lessons, const struct launch *launch,
                  const struct rt_packet *packet);
void lessons_free(struct lessons *lessons);

/* `room` holds the packet's words. False if a teacher that it takes is missing. */
bool predict_packet(const struct lessons *lessons, const struct launch *launch, uint32_t block,
                    unsigned warp, struct kept_log *room, struct rt_packet *packet);

#endif
