
#include "analyzer/base/exit_status.h"
#include "support/message.h"

#include <assert.h>
#include <unistd.h>

static struct exit_hook *latest;

void push_exit_hook(struct exit_hook *hook) {
    hook->earlier = latest;
    latest = hook;
}

void pop_exit_hook(struct exit_hook *hook) {
    assert(hook == latest);
    latest = hook->earlier;
}

void end_with_error(void) {
    for (const struct exit_hook *hook = latest; hook; hook = hook->earlier)
        hook->run(hook->path);
    _exit(EXIT_TROUBLE);
}

void end_without_memory(void) {
    message("out of memory");
    end_with_error();
}
