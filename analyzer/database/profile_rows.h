/* Writes the profile that came with a trace, and tells from it how hot a hazard is. */
#ifndef RACETAPE_DATABASE_PROFILE_ROWS_H
#define RACETAPE_DATABASE_PROFILE_ROWS_H

#include "analyzer/model/recording.h"
#include "analyzer/sql/statements.h"

void write_profile(struct database *database, const struct recording *recording);

struct heat {
    uint64_t nanoseconds; /* Of its kernel. */
    uint64_t samples;     /* On its two lines in that kernel. */
};

/* Once the profile and the kernel are written. */
struct heat heat_of(struct database *database, const struct kernel *kernel,
                    const struct rt_frame *const places[2]);

#endif
