#include "analyzer/cache/codecs.h"

void serialize_ranges(struct cache_entry *entry, struct ranges *ranges) {
    FOR_EACH_SERIALIZED (entry, range, ranges->list)
        serialize_bytes(entry, range, sizeof *range);
}

uint32_t serialize_frame(struct cache_entry *entry, const struct process *process, uint32_t frame) {
    uint32_t own = (uint32_t)serialize_bounded(entry, frame_in_process(process, frame),
                                               process->frame_count + 1);
    return own ? process->first_frame + own - 1 : 0;
}

static void serialize_party(struct cache_entry *entry, const struct kernel *kernel,
                            struct party *party) {
    size_t site = party->location ? 0 : kernel->sites.count;
    while (site < kernel->sites.count && kernel->sites.items[site].location != party->location)
        site++;
    site = serialize_bounded(entry, site, kernel->sites.count + 1);
    party->location = site < kernel->sites.count ? kernel->sites.items[site].location : 0;
    party->writes = serialize_word(entry, party->writes);
}

static void serialize_side(struct cache_entry *entry, const struct launch *launch,
                           struct side *side) {
    serialize_party(entry, launch->kernel, &side->party);
    side->frame = serialize_frame(entry, launch->process, side->frame);
    side->block = (uint32_t)serialize_word(entry, side->block);
    side->thread = (uint32_t)serialize_word(entry, side->thread);
    side->launch = serialize_word(entry, side->launch != NULL) ? launch : NULL;
}

static void serialize_name(struct cache_entry *entry, struct pool *pool, const char **name) {
    char *read = serialize_text(entry, *name);
    if (read)
        *name = PUSH(pool->blocks) = read;
}

static void serialize_witness(struct cache_entry *entry, struct pool *pool,
                              const struct launch *launch, struct witness *witness) {
    witness->severity =
        (enum severity)serialize_bounded(entry, witness->severity, SEVERITY_ERROR + 1);
    if (!witness->severity)
        return;
    witness->launch = launch;
    serialize_name(entry, pool, &witness->kind);
    serialize_name(entry, pool, &witness->cause);
    serialize_side(entry, launch, &witness->sides[0]);
    serialize_side(entry, launch, &witness->sides[1]);
    witness->address = serialize_word(entry, witness->address);
    witness->heap_start = serialize_word(entry, witness->heap_start);
    witness->heap_size = serialize_word(entry, witness->heap_size);
    witness->heap_frame = serialize_frame(entry, launch->process, witness->heap_frame);
}

static void serialize_finding(struct cache_entry *entry, struct pool *pool,
                              const struct launch *launch, struct finding *finding) {
    struct finding_key *key = &finding->key;
    key->class_id = (uint8_t)serialize_bounded(entry, key->class_id, CLASS_COUNT);
    key->space = (uint8_t)serialize_bounded(entry, key->space, RT_SPACE_GENERIC);
    serialize_party(entry, launch->kernel, &key->parties[0]);
    serialize_party(entry, launch->kernel, &key->parties[1]);
    finding->occurrences = serialize_word(entry, finding->occurrences);
    for (size_t reach = 0; reach < REACH_COUNT; reach++)
        serialize_witness(entry, pool, launch, &finding->witnesses[reach]);
}

void serialize_findings(struct cache_entry *entry, struct pool *pool, const struct launch *launch,
                        struct findings *findings) {
    for (size_t i = 0; serialize_more(entry, i < findings->list.count); i++) {
        struct finding finding =
            is_being_read(entry) ? (struct finding){0} : findings->list.items[i];
        serialize_finding(entry, pool, launch, &finding);
        if (is_being_read(entry) && best_witness(&finding)->severity)
            findings_add(findings, &finding, true);
    }
}
