/* Plays a script as often as it takes to tell which races among the suspects are real, and how bad.
 */
#ifndef RACETAPE_CHECKS_VERDICTS_H
#define RACETAPE_CHECKS_VERDICTS_H

#include "analyzer/clocks/playback.h"

/* Adds to the playback's findings, and returns gaps. `may_wait` is that of the launch's work. */
uint32_t reach_verdict(struct playback playback, bool may_wait);

#endif
