#include "analyzer/summary/facts.h"

#include "analyzer/cache/cache.h"
#include "support/message.h"

/* A field that a detector reads and no key covers would let one launch's verdict hide another's
 * race. What a summary holds follows from its digest of events and the launch's shape. */
static_assert(sizeof(struct launch_facts) == 48 + 3 * sizeof(struct ranges),
              "a new fact must enter the keys below");

static void add_words(struct digester *digester, const uint64_t *words, size_t count) {
    memcpy(digester_extend(digester, count), words, count * sizeof *words);
}

static void add_ranges(struct digester *digester, const struct ranges *ranges) {
    *digester_extend(digester, 1) = ranges->list.count;
    FOR_EACH (range, ranges->list)
        add_words(digester, (const uint64_t[]){range->start, range->end}, 2);
}

/* By their places in the buffers, so that a repeat whose buffers have moved can be a duplicate. */
static void add_accessed_ranges(struct digester *digester, const struct summary *summary,
                                const struct ranges *ranges) {
    if (!summary->buffers.list.count || !ranges->list.count) {
        add_ranges(digester, ranges);
        return;
    }
    FOR_EACH (buffer, summary->buffers.list) {
        for (size_t at = ranges_find(ranges, buffer->all.start);
             at < ranges->list.count && ranges->list.items[at].start < buffer->all.end; at++) {
            struct range part = common_range(ranges->list.items[at], buffer->all);
            add_words(digester,
                      (const uint64_t[]){part.end - buffer->all.start, part.end - part.start}, 2);
        }
        *digester_extend(digester, 1) = 0;
    }
}

static struct digest launch_key(const struct launch_facts *facts) {
    const struct launch *launch = facts->launch;
    const struct summary *summary = facts->summary;
    const uint64_t words[] = {
        summary->events.low,
        summary->events.high,
        launch->kernel->id,
        facts->table->cas_loops.low,
        launch->layout->threads,
        facts->gaps,
        launch->layout->block_step,
        launch->config->only_space,
        summary->shared.start,
        summary->shared.end,
        /* The caller decides how severe an unwritten read is. */
        facts->memory.unwritten.list.count ? frame_in_process(launch->process, launch->frame) : 0,
    };
    struct digester digester;
    digester.count = 0;
    add_words(&digester, words, COUNT_OF(words));
    add_words(&digester, launch->layout->grid, 3);
    add_words(&digester, launch->layout->cluster, 3);
    add_accessed_ranges(&digester, summary, &facts->memory.unwritten);
    add_accessed_ranges(&digester, summary, &facts->memory.unallocated);
    /* The keys in released shards end here, and most others. */
    if (facts->memory.allocations.list.count || summary->inherited.list.count ||
        launch->config->alias_count) {
        add_ranges(&digester, &facts->memory.allocations);
        add_ranges(&digester, &summary->inherited);
        FOR_EACH (buffer, summary->buffers.list)
            *digester_extend(&digester, 1) = buffer->all.start;
        for (size_t i = 0; i < launch->config->alias_count; i++) {
            struct alias alias = launch->config->aliases[i];
            add_words(&digester,
                      (const uint64_t[]){alias.mapping.start, alias.mapping.end, alias.canonical},
                      3);
        }
    }
    return digester_end(&digester);
}

struct digest key_of_packets(const struct launch *launch, struct digest packets) {
    return launch_key(&(struct launch_facts){launch, &(struct summary){.events = packets},
                                             &(struct site_table){.group_count = 0},
                                             .gaps = launch->config->static_gaps});
}

struct digest key_of_accesses(const struct launch_facts *facts, const struct ranges *ranges) {
    const struct summary *summary = facts->summary;
    struct digester digester;
    digester.count = 0;
    add_words(
        &digester,
        (const uint64_t[]){summary->events.low, summary->events.high, facts->launch->kernel->id},
        3);
    add_accessed_ranges(&digester, summary, ranges);
    return digester_end(&digester);
}

static struct digest signature_of(const struct summary *summary, uint32_t block) {
    size_t low = 0;
    SKIP_WHILE(low, summary->signatures.count, summary->signatures.items[low].end <= block);
    return low < summary->signatures.count ? summary->signatures.items[low].signature
                                           : (struct digest){0};
}

bool find_block_key(const struct launch_facts *facts, uint32_t block, struct digest *key) {
    const struct summary *summary = facts->summary;
    const struct summary *owner = summary->signature_owner ? summary->signature_owner : summary;
    if (!has_each_block_once(facts->launch, summary))
        return false;
    struct digest signature = signature_of(owner, block);
    const uint64_t words[] = {signature.low,
                              signature.high,
                              facts->launch->kernel->id,
                              facts->launch->layout->threads,
                              summary->shared.start,
                              summary->shared.end};
    *key = digest_of(words, sizeof words);
    return signature.low != 0;
}

void find_block_areas(const struct launch_facts *facts, uint32_t block,
                      uint64_t starts[MAX_MOVED_AREAS]) {
    const struct summary *summary = facts->summary;
    size_t next = 0;
    SKIP_WHILE(next, summary->areas.count, summary->areas.items[next].first_block <= block);
    const struct area_run *run = next ? &summary->areas.items[next - 1] : &(struct area_run){0};
    for (size_t at = 0; at < MAX_MOVED_AREAS; at++)
        starts[at] = run->starts[at] + (block - run->first_block) * run->steps[at];
}

struct digest launch_entry_key(const char *kind, const struct launch_facts *facts,
                               const struct digest *extras, size_t count) {
    assert(count <= MAX_KEY_EXTRAS);
    struct digest inputs[2 + MAX_KEY_EXTRAS] = {facts->launch->trace_digest, facts->key};
    for (size_t i = 0; i < count; i++)
        inputs[2 + i] = extras[i];
    return entry_key(kind, inputs, 2 + count);
}

static bool are_reads_in_bounds(const struct footprint *footprint,
                                const struct memory_state *memory) {
    return !ranges_overlap_any(&footprint->parts[FOOTPRINT_READS], &memory->unallocated) &&
           !memory->allocations.list.count;
}

static bool are_reads_safe(const struct footprint *footprint, const struct memory_state *memory) {
    return !changes_what_it_reads(footprint) && are_reads_in_bounds(footprint, memory) &&
           !ranges_overlap_any(&footprint->parts[FOOTPRINT_READS], &memory->unwritten);
}

/* They come near nothing that the launch writes, so that much may be unwritten. */
static bool are_steady_sites_safe(const struct launch *launch, const struct summary *summary,
                                  const struct site_table *table,
                                  const struct memory_state *memory) {
    const struct footprint *footprint = &summary->footprint;
    if (!summary->steady_sites.count || summary->steady_sites.count * 8 < table->sites.count ||
        !has_each_block_once(launch, summary) || !are_reads_in_bounds(footprint, memory))
        return false;
    struct ranges early = {0};
    ranges_insert_common(&early, &footprint->parts[FOOTPRINT_READS], &memory->unwritten);
    ranges_remove_all(&early, &footprint->parts[FOOTPRINT_WRITES]);
    ranges_remove_all(&early, &footprint->parts[FOOTPRINT_ATOMICS]);
    bool are_safe = !early.list.count;
    RELEASE(early.list);
    return are_safe;
}

static bool can_trust_classes(const struct summary *summary, const struct memory_state *memory) {
    return has_classes(summary) && !summary->non_coherent.list.count &&
           !summary->reused.list.count && !summary->heap.list.count && !summary->frees.list.count &&
           !memory->unallocated.list.count && !memory->allocations.list.count &&
           !ranges_overlap_any(&summary->footprint.parts[FOOTPRINT_READS], &memory->unwritten);
}

static bool is_touched(const struct footprint *footprint, struct range range) {
    return footprint_may_conflict(footprint, FOOTPRINT_WRITES, range);
}

static bool is_crossed_between(const struct summary *summary, struct range low, struct range high) {
    uint64_t edge = high.start;
    return low.end == edge && ranges_overlap(&summary->crossed, (struct range){edge, edge + 1}) &&
           is_touched(&summary->footprint, (struct range){edge - MAX_ELEMENT_GAP, edge}) &&
           is_touched(&summary->footprint, (struct range){edge, edge + MAX_ELEMENT_GAP});
}

struct ranges crossed_neighbours(const struct summary *summary, struct ranges all) {
    struct ranges kept = {0};
    const struct range *items = all.list.items;
    for (size_t i = 0; i < all.list.count; i++)
        if ((i > 0 && is_crossed_between(summary, items[i - 1], items[i])) ||
            (i + 1 < all.list.count && is_crossed_between(summary, items[i], items[i + 1])))
            PUSH(kept.list) = items[i];
    RELEASE(all.list);
    return kept;
}

struct launch_facts facts_of(const struct summaries *summaries, const struct launch *launch,
                             uint32_t timeline_gaps, struct memory_state memory) {
    const struct summary *summary = summary_of(summaries, launch);
    const struct site_table *table = &summaries->tables[launch->kernel->index];
    struct launch_facts facts = {launch,
                                 summary,
                                 table,
                                 memory,
                                 summary->gaps | timeline_gaps,
                                 are_reads_safe(&summary->footprint, &memory),
                                 are_steady_sites_safe(launch, summary, table, &memory),
                                 can_trust_classes(summary, &memory)};
    facts.key = launch_key(&facts);
    return facts;
}
