#include "support/drafts.h"

#include "support/message.h"
#include "support/paths.h"

#include <assert.h>
#include <signal.h>
#include <stddef.h>

static struct draft *_Atomic latest;

static void remove_drafts_and_end(int number) {
    for (const struct draft *draft = latest; draft; draft = draft->earlier)
        remove_tree(draft->path); /* NOLINT(bugprone-signal-handler,cert-sig30-c): it is safe. */
    signal(number, SIG_DFL);
    raise(number);
}

void push_draft(struct draft *draft, const char *path) {
    static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXCPU};
    *draft = (struct draft){path, latest};
    latest = draft;
    for (size_t i = 0; i < COUNT_OF(signals); i++) {
        struct sigaction action;
        if (sigaction(signals[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            signal(signals[i], remove_drafts_and_end);
    }
}

void pop_draft(struct draft *draft) {
    assert(draft == latest);
    latest = draft->earlier;
}
