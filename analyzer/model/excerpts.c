#include "analyzer/model/excerpts.h"

#include <xxhash.h>

static uint64_t key_of(const char *file, uint64_t line) {
    return XXH3_64bits_withSeed(file, strlen(file), line);
}

void excerpts_add(struct excerpts *excerpts, const struct rt_excerpt *excerpt) {
    uint64_t key = key_of(excerpt->file, excerpt->line);
    if (map_get(&excerpts->index, key))
        return;
    PUSH(excerpts->texts) = excerpt->text;
    map_put(&excerpts->index, key, (uint32_t)excerpts->texts.count);
}

void excerpts_release(struct excerpts *excerpts) {
    RELEASE(excerpts->texts);
    map_release(&excerpts->index);
}

const char *excerpt_at(const struct excerpts *excerpts, const char *file, uint64_t line) {
    uint32_t place = map_get(&excerpts->index, key_of(file, line));
    return place ? excerpts->texts.items[place - 1] : NULL;
}
