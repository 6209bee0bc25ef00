/* Whether logs stand for more events than a launch may have, found without unfolding them. */
#ifndef RACETAPE_DECODE_CLAIMS_H
#define RACETAPE_DECODE_CLAIMS_H

#include "analyzer/decode/lessons.h"
#include "analyzer/decode/streams.h"

/* For streams that have just been opened. */
bool block_claims_too_much(const struct streams *streams, unsigned warps);

/* If each block did as the origin. */
bool prediction_claims_too_much(const struct lessons *lessons, const struct launch *launch);

#endif
