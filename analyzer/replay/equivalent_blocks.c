#include "analyzer/replay/equivalent_blocks.h"

enum {
    MAX_CLEAN_BLOCKS = 1 << 17,
    MAX_OWN_CLEAN_BLOCKS = 1 << 12,
    MAX_CACHED_SPANS = 1 << 13,
};

static size_t place_of(struct block_identity block) {
    return (block.key.high + block.launch) % CACHED_BLOCKS;
}

struct clean_blocks *clean_blocks_create(void) {
    struct clean_blocks *blocks = zeroed(1, sizeof *blocks);
    pthread_mutex_init(&blocks->lock, NULL);
    return blocks;
}

void clean_blocks_free(struct clean_blocks *blocks) {
    pthread_mutex_destroy(&blocks->lock);
    digest_table_release(&blocks->keys);
    discard(blocks);
}

static void add_key(struct digest_table *keys, size_t most, struct digest key) {
    if (keys->entries.count == most)
        digest_table_release(keys);
    digest_table_put(keys, key, 1);
}

static bool is_clean(struct equivalent_blocks *known, struct digest key) {
    if (digest_table_get(&known->clean, key))
        return true;
    pthread_mutex_lock(&known->of_all->lock);
    bool is_known = digest_table_get(&known->of_all->keys, key);
    pthread_mutex_unlock(&known->of_all->lock);
    if (is_known)
        add_key(&known->clean, MAX_OWN_CLEAN_BLOCKS, key);
    return is_known;
}

void remember_block(struct equivalent_blocks *known, struct block_identity block,
                    const struct findings *findings) {
    if (findings->list.count) {
        struct cached_block *cached = &known->others[place_of(block)];
        cached->identity = block;
        findings_release(&cached->findings);
        findings_merge(&cached->findings, findings, true);
        return;
    }
    pthread_mutex_lock(&known->of_all->lock);
    add_key(&known->of_all->keys, MAX_CLEAN_BLOCKS, block.key);
    pthread_mutex_unlock(&known->of_all->lock);
}

const struct findings *findings_of_equivalent(struct equivalent_blocks *known,
                                              struct block_identity block) {
    static const struct findings none;
    const struct cached_block *cached = &known->others[place_of(block)];
    if (digests_are_equal(cached->identity.key, block.key) &&
        cached->identity.launch == block.launch && cached->identity.index < block.index)
        return &cached->findings;
    return is_clean(known, block.key) ? &none : NULL;
}

static bool adds_witness(const struct findings *findings, const struct finding *more) {
    size_t place = map_get(&findings->index, finding_number(&more->key));
    bool adds = !place;
    for (size_t reach = 0; !adds && reach < REACH_COUNT; reach++)
        adds = more->witnesses[reach].severity >
               findings->list.items[place - 1].witnesses[reach].severity;
    return adds;
}

bool complete_findings(struct findings *own, const struct findings *of_equivalent) {
    FOR_EACH (finding, own->list)
        if (adds_witness(of_equivalent, finding))
            return false;
    FOR_EACH (finding, of_equivalent->list)
        if (finding->key.space == RT_SPACE_SHARED)
            findings_add(own, finding, false);
    return true;
}

void remember_spans(struct equivalent_blocks *known, struct block_identity block,
                    const struct spans *spans) {
    if (spans->list.count > MAX_CACHED_SPANS)
        return;
    struct cached_spans *cached = &known->of_classes[place_of(block)];
    cached->identity = block;
    cached->spans.list.count = 0;
    APPEND(cached->spans.list, spans->list);
}

bool recall_spans(const struct equivalent_blocks *known, const struct launch_facts *facts,
                  struct block_identity block, struct spans *spans) {
    if (facts->summary->are_blocks_apart)
        return true;
    const struct cached_spans *cached = &known->of_classes[place_of(block)];
    if (!digests_are_equal(cached->identity.key, block.key) ||
        cached->identity.launch != block.launch)
        return false;
    uint64_t from[MAX_MOVED_AREAS];
    uint64_t to[MAX_MOVED_AREAS];
    find_block_areas(facts, cached->identity.index, from);
    find_block_areas(facts, block.index, to);
    APPEND(spans->list, cached->spans.list);
    size_t area = 0;
    FOR_EACH (span, spans->list) { /* They are sorted. */
        while (area + 1 < MAX_MOVED_AREAS && from[area + 1] && from[area + 1] <= span->start)
            area++;
        span->start += to[area] - from[area];
        span->end += to[area] - from[area];
        span->owner = block.index;
    }
    return true;
}

void equivalent_blocks_release(struct equivalent_blocks *known) {
    digest_table_release(&known->clean);
    for (size_t i = 0; i < CACHED_BLOCKS; i++) {
        findings_release(&known->others[i].findings);
        RELEASE(known->of_classes[i].spans.list);
    }
}
