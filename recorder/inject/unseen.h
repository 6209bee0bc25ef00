/* Records that a call may have written or waited in a way that no callback reports. */
#ifndef RACETAPE_INJECT_UNSEEN_H
#define RACETAPE_INJECT_UNSEEN_H

#include "racetape/records.h"

#include <stdbool.h>

/* Some calls get a callback for these only with certain parameters or releases. */
enum effect {
    EFFECT_EVENT,
    EFFECT_COPY,
    EFFECTS,
};

void effect_reported(enum effect effect);

/* Whether this thread has had that callback since it last asked. */
bool take_reported(enum effect effect);

void write_unseen(struct rt_unseen unseen);

#endif
