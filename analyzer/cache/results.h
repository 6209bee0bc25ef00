/* What the passes have found out about one launch, as notes. */
#ifndef RACETAPE_CACHE_RESULTS_H
#define RACETAPE_CACHE_RESULTS_H

#include "analyzer/accesses/spans.h"
#include "analyzer/cache/note.h"
#include "analyzer/model/recording.h"

/* Its subject is the launch. */
note_codec carry_survey;

/* The numbers of frames and locations shift when an earlier part of the trace grows. */
uint32_t carry_frame(struct note *note, const struct process *process, uint32_t frame);

/* The findings lie within the launch. */
void carry_findings(struct note *note, const struct launch *launch, struct findings *findings);
void carry_ranges(struct note *note, struct ranges *ranges);
void carry_spans(struct note *note, const struct kernel *kernel, struct spans *spans);

#endif
