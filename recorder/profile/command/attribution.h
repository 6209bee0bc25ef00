/* Turns the samples at each pc into counts of instructions and samples of source lines. */
#ifndef RACETAPE_PROFILE_ATTRIBUTION_H
#define RACETAPE_PROFILE_ATTRIBUTION_H

#include "recorder/config/budget/profile.h"

/* Both return false if memory runs out. An image that is no cubin is passed over. */
bool attribute_to_cubin(struct profile *profile, uint64_t checksum, const void *image, size_t size);

/* After the last cubin. Samples in code that was not saved get no line. */
bool attribute_the_rest(struct profile *profile);

#endif
