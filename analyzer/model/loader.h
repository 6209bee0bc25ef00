#ifndef RACETAPE_MODEL_LOADER_H
#define RACETAPE_MODEL_LOADER_H

#include "analyzer/model/recording.h"

/* Adds a part's host records to the recording. */
void load_part(struct recording *recording, const struct rt_part *part);

#endif
