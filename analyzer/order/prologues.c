#include "analyzer/order/prologues.h"

static bool has_prologue(const struct kernel *kernel) {
    FOR_EACH (site, kernel->sites)
        if (site->space >= RT_SPACE_GLOBAL && may_come_before_wait(site))
            return true;
    return false;
}

void add_kernel_work(struct timeline *timeline, struct work work, struct knowledge *early,
                     struct knowledge *knowledge) {
    work.has_prologue = early && has_prologue(work.launch->kernel);
    if (work.has_prologue) {
        struct work prologue = work;
        prologue.kind = WORK_PROLOGUE;
        timeline_add(timeline, prologue, early);
        learn(knowledge, early);
    }
    timeline_add(timeline, work, knowledge);
}
