#include "analyzer/base/problems.h"

#include "analyzer/base/memory.h"
#include "support/message.h"

#include <inttypes.h>

enum {
    MAX_PROBLEMS = 20,
};

void add_problem(struct problems *problems, char *text) {
    problems->additions++;
    if (problems->texts.count >= MAX_PROBLEMS) {
        free(text);
        text = format_text("further problems are not listed");
    }
    FOR_EACH (known, problems->texts) {
        if (strcmp(*known, text) == 0) {
            free(text);
            return;
        }
    }
    PUSH(problems->texts) = text;
}

void add_chunk_problem(struct problems *problems, const struct rt_part *part,
                       const struct rt_chunk *chunk, const char *cause) {
    problems->has_unread_chunk = true;
    add_problem(problems, format_text("%s: cannot read the chunk at byte %" PRIu64
                                      " of segment %" PRIu32 ": %s",
                                      part->name, chunk->offset, chunk->segment, cause));
}

bool is_whole_or_complain(const struct problems *problems) {
    FOR_EACH (problem, problems->texts)
        message("the trace is not whole: %s", *problem);
    return problems->texts.count == 0;
}

void problems_release(struct problems *problems) {
    FOR_EACH (text, problems->texts)
        free(*text);
    RELEASE(problems->texts);
}
