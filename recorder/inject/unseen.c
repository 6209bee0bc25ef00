#include "recorder/inject/unseen.h"

#include "recorder/inject/output.h"

static _Thread_local bool is_reported[EFFECTS];

void effect_reported(enum effect effect) {
    is_reported[effect] = true;
}

bool take_reported(enum effect effect) {
    bool was_reported = is_reported[effect];
    is_reported[effect] = false;
    return was_reported;
}

void write_unseen(struct rt_unseen unseen) {
    output_record(&(struct rt_record){RT_RECORD_UNSEEN, .unseen = unseen});
}
