#include "recorder/code/cubin/analyses.h"

#include "recorder/code/cubin/site_paths.h"
#include "recorder/code/flow/tickets.h"

#include <assert.h>
#include <stdlib.h>

enum {
    FIRST_CAPACITY = 16,
    MAX_CAPACITY = 1 << 18,
};

/* What a kernel and its callees have anywhere. */
struct features {
    struct strong_uses uses;
    uint32_t signals;
    bool has_releases, has_polls, has_copies, synchronizes, triggers;
};

struct writer {
    const struct kernel_graph *kernel;
    struct features features;
    struct annotation_table *table;
    uint32_t count;
    uint32_t unrecorded;
};

static bool reads_strongly(const struct instruction *instruction) {
    return instruction->scope && instruction->operation != RT_OP_STORE &&
           !(instruction->flags & RT_SITE_NO_RESULT) && !(instruction->traits & TRAIT_RETRIES);
}

static bool writes_strongly(const struct instruction *instruction) {
    return instruction->scope && instruction->operation != RT_OP_LOAD &&
           !(instruction->traits & TRAIT_RETRIES);
}

static bool is_shared_store(const struct instruction *instruction) {
    return instruction->operation == RT_OP_STORE && instruction->space == RT_SPACE_SHARED &&
           !instruction->flags;
}

static struct features find_features(const struct kernel_graph *kernel) {
    struct features features = {0};
    for (uint32_t i = 0; i < kernel->count; i++) {
        const struct instruction *instruction = kernel->nodes[i].instruction;
        features.uses.read_spaces |= reads_strongly(instruction) ? instruction->space : 0U;
        features.uses.written_spaces |= writes_strongly(instruction) ? instruction->space : 0U;
        features.signals |= instruction->signals;
        features.has_releases |= instruction->releases != 0;
        features.uses.has_order |= instruction->acquires != 0;
        features.has_polls |= (instruction->flags & RT_SITE_POLLED) != 0;
        features.has_copies |=
            instruction->operation == RT_OP_ASYNC_COPY && !(instruction->flags & RT_SITE_TRANSFER);
        features.triggers |= instruction->triggers_next_grid;
        features.synchronizes |= (instruction->traits & TRAIT_SYNCHRONIZES) != 0;
    }
    return features;
}

static bool observes(const struct features *features, const struct instruction *instruction) {
    return reads_strongly(instruction) && takes_tickets(&features->uses, instruction->space);
}

/* Any shared store may be what a loop polls for. */
static bool publishes(const struct features *features, const struct instruction *instruction) {
    return (writes_strongly(instruction) && takes_tickets(&features->uses, instruction->space)) ||
           (is_shared_store(instruction) && features->has_polls && features->has_releases);
}

static struct annotation *entries_of(struct annotation_table *table) {
    return (struct annotation *)(table + 1);
}

/* The GPU searches this table, so it cannot be a struct map. */
static bool grow(struct writer *writer) {
    struct annotation_table *old = writer->table;
    uint32_t capacity = old ? 2 * old->capacity : FIRST_CAPACITY;
    struct annotation_table *table =
        capacity <= MAX_CAPACITY ? calloc(1, sizeof *table + capacity * sizeof(struct annotation))
                                 : NULL;
    if (!table) {
        writer->unrecorded |= RT_UNRECORDED_FENCE;
        return false;
    }
    *table = (struct annotation_table){0, capacity, writer->features.signals,
                                       writer->features.signals == UINT16_MAX};
    for (uint32_t i = 0; old && i < old->capacity; i++)
        if (entries_of(old)[i].key)
            entries_of(table)[annotation_index(table, entries_of(old)[i].key)] = entries_of(old)[i];
    free(old);
    writer->table = table;
    return true;
}

static void annotate(struct writer *writer, uint32_t from, uint32_t to, uint64_t value) {
    if (!value ||
        ((!writer->table || 2 * writer->count >= writer->table->capacity) && !grow(writer)))
        return;
    assert(writer->count < writer->table->capacity / 2);
    struct annotation *entry =
        &entries_of(writer->table)[annotation_index(writer->table, annotation_key(from, to))];
    writer->count += !entry->key;
    *entry = (struct annotation){annotation_key(from, to), entry->value | value};
}

/* A signal's ticket is taken before the read's, so it cannot pass on what that acquires. */
static bool acquires_before_signal(const struct features *features, const struct instruction *read,
                                   uint32_t summary) {
    return observes(features, read) && features->has_releases &&
           (read->scope == RT_SCOPE_BLOCK || rt_unpack(summary, PATH_ACQUIRES));
}

/* -G puts a fence before each exit, where it orders nothing unless the next grid has begun. */
static void annotate_paths(void *context, uint32_t from, uint32_t to, uint32_t summary) {
    struct writer *writer = context;
    const struct kernel_node *source = from == FROM_THE_START ? NULL : &writer->kernel->nodes[from];
    const struct kernel_node *target = &writer->kernel->nodes[to];
    if (target->instruction->signals) {
        if (source && acquires_before_signal(&writer->features, source->instruction, summary))
            writer->unrecorded |= RT_UNRECORDED_BARRIER_ARRIVE;
        return;
    }
    if (!writer->features.has_copies)
        summary &= ~(uint32_t)rt_pack(UINT64_MAX, PATH_COMMITS);
    bool has_merged_lanes = target->is_merged && publishes(&writer->features, target->instruction);
    if ((target->instruction->control.exits && !writer->features.triggers) ||
        (!rt_unpack(summary, PATH_POSSIBLE) && !has_merged_lanes))
        return;
    annotate(writer, source ? source->site : KERNEL_START, target->site, summary);
    if (source)
        annotate(writer, THE_SITE_ITSELF, source->site, SITE_STARTS_PATHS);
    if (is_shared_store(target->instruction) && rt_unpack(summary, PATH_RELEASES) &&
        (writer->features.uses.read_spaces & RT_SPACE_SHARED))
        target->instruction->scope = RT_SCOPE_BLOCK;
}

static uint64_t annotation_of_site(const struct features *features, const struct kernel_node *node,
                                   uint64_t lookahead) {
    const struct instruction *instruction = node->instruction;
    uint64_t annotation = rt_pack(lookahead, SITE_SIGNALS);
    if (publishes(features, instruction))
        annotation |= SITE_PUBLISHES | (node->is_merged ? SITE_MERGED : 0U);
    if (observes(features, instruction))
        annotation |= SITE_OBSERVES | (instruction->scope == RT_SCOPE_BLOCK ? SITE_ACQUIRES : 0U);
    if (instruction->operation == RT_OP_BARRIER && features->signals)
        annotation |= SITE_MAY_BE_SIGNALLED;
    return annotation | (instruction->traits & TRAIT_ARRIVES ? SITE_ARRIVES : 0U);
}

struct kernel_annotations annotate_kernel(const struct kernel_graph *kernel) {
    struct writer writer = {kernel, find_features(kernel)};
    if (writer.features.synchronizes || writer.features.signals)
        grow(&writer);
    uint64_t *lookaheads = find_lookaheads(kernel);
    if (!lookaheads || !visit_site_paths(kernel, lookaheads, annotate_paths, &writer))
        writer.unrecorded |= RT_UNRECORDED_FENCE;
    for (uint32_t i = 0; lookaheads && i < kernel->count; i++)
        if (may_call_back(kernel->nodes[i].instruction))
            annotate(&writer, THE_SITE_ITSELF, kernel->nodes[i].site,
                     annotation_of_site(&writer.features, &kernel->nodes[i], lookaheads[i]));
    free(lookaheads);
    return (struct kernel_annotations){writer.table, writer.unrecorded};
}
