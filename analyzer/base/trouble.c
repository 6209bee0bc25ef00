#include "analyzer/base/trouble.h"

#include "analyzer/base/exit_status.h"
#include "support/message.h"

#include <assert.h>
#include <unistd.h>

static struct last_wish *latest;

void make_last_wish(struct last_wish *hook) {
    hook->earlier = latest;
    latest = hook;
}

void revoke_last_wish(struct last_wish *hook) {
    assert(hook == latest);
    latest = hook->earlier;
}

void end_in_trouble(void) {
    for (const struct last_wish *hook = latest; hook; hook = hook->earlier)
        hook->run(hook->path);
    _exit(EXIT_TROUBLE);
}

void end_without_memory(void) {
    message("out of memory");
    end_in_trouble();
}
