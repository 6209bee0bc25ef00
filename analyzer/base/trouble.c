#include "analyzer/base/trouble.h"

#include "analyzer/base/exit_status.h"
#include "support/message.h"

#include <unistd.h>

static struct last_wish *latest;

void make_last_wish(struct last_wish *wish) {
    wish->earlier = latest;
    latest = wish;
}

void revoke_last_wish(struct last_wish *wish) {
    latest = wish->earlier;
}

void end_in_trouble(void) {
    for (const struct last_wish *wish = latest; wish; wish = wish->earlier)
        wish->fulfil(wish->path);
    _exit(EXIT_TROUBLE);
}

void end_without_memory(void) {
    message("out of memory");
    end_in_trouble();
}
