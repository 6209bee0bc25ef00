/* The binary engine's tokens, beyond what racetape/events.h declares. */
#ifndef RACETAPE_DECODE_TOKENS_H
#define RACETAPE_DECODE_TOKENS_H

#include "racetape/events.h"

enum {
    SHAPE_WORDS = 3,
    EVENT_WORDS = 2,
};

/* As rt_next_event, before the end of a packet. NULL if it is damaged. */
const struct rt_event *decode_token(struct rt_decoder *decoder);

#endif
