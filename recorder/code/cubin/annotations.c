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
    bool has_releases, has_polls, has_bulk_groups, hides_bytes, uses_async_proxy, synchronizes,
        triggers;
};

struct writer {
    const struct kernel_graph *kernel;
    struct features features;
    struct annotation_table *table;
    uint32_t count;
    uint32_t unrecorded;
};

static bool reads_strongly(const struct instruction *instruction) {
    return instruction->space && instruction->scope && instruction->operation != RT_OP_STORE &&
           !(instruction->flags & RT_SITE_NO_RESULT) && !(instruction->traits & TRAIT_RETRIES);
}

static bool writes_strongly(const struct instruction *instruction) {
    return instruction->space && instruction->scope && instruction->operation != RT_OP_LOAD &&
           !(instruction->traits & TRAIT_RETRIES);
}

static bool is_shared_store(const struct instruction *instruction) {
    return instruction->operation == RT_OP_STORE && instruction->space == RT_SPACE_SHARED &&
           !(instruction->flags & (RT_SITE_WARP_WIDE | RT_SITE_TRANSFER));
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
        features.has_bulk_groups |= (instruction->flags & RT_SITE_BULK_GROUP) != 0;
        features.hides_bytes |= instruction->tensor_action == RT_TENSOR_LOAD ||
                                instruction->expected_bytes == UINT32_MAX;
        features.uses_async_proxy |= (instruction->flags & RT_SITE_ASYNC_PROXY) != 0;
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

/* The others would only cost time. */
static uint32_t needed_facts(const struct features *features, uint32_t summary) {
    uint64_t needless = (features->has_bulk_groups ? 0 : rt_pack(UINT64_MAX, PATH_COMMITS)) |
                        (features->uses_async_proxy ? 0 : rt_pack(UINT64_MAX, PATH_PROXIES)) |
                        (~rt_unpack(summary, PATH_CERTAIN) & rt_pack(1, PATH_HAS_NARROW_MASK));
    return summary & ~(uint32_t)(needless | rt_pack(needless, PATH_CERTAIN));
}

/* A summary does not tell which collective it has passed. So a lane must be outside the masks of
 * all, and the last one before the site is named. */
static void annotate_narrow_mask(struct writer *writer, uint32_t to) {
    const struct kernel_node *nodes = writer->kernel->nodes;
    uint64_t masks = 0;
    uint32_t site = 0;
    for (uint32_t i = 0; i < writer->kernel->count; i++) {
        masks |= nodes[i].instruction->narrow_mask;
        site = nodes[i].instruction->narrow_mask && (i < to || !site) ? nodes[i].site : site;
    }
    annotate(writer, NARROW_MASK, nodes[to].site, masks << 32 | site);
}

/* -G puts a fence before each exit, where it orders nothing unless the next grid has begun. */
static void annotate_paths(void *context, uint32_t from, uint32_t to, uint32_t summary) {
    struct writer *writer = context;
    const struct kernel_node *source = from == FROM_THE_START ? NULL : &writer->kernel->nodes[from];
    const struct kernel_node *target = &writer->kernel->nodes[to];
    summary = needed_facts(&writer->features, summary);
    if (target->instruction->signals) {
        if (source)
            annotate(writer, THE_SITE_ITSELF, source->site,
                     rt_pack(rt_unpack(summary, PATH_PROXIES), SITE_PROXIES_BEFORE_SIGNAL));
        if (source && acquires_before_signal(&writer->features, source->instruction, summary))
            writer->unrecorded |= RT_UNRECORDED_BARRIER_ARRIVE;
        return;
    }
    bool has_narrow_mask = rt_unpack(summary, PATH_HAS_NARROW_MASK);
    if (has_narrow_mask)
        annotate_narrow_mask(writer, to);
    bool has_merged_lanes = target->is_merged && publishes(&writer->features, target->instruction);
    if ((target->instruction->control.exits && !writer->features.triggers && !has_narrow_mask) ||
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
    if (!features->hides_bytes &&
        ((instruction->flags & RT_SITE_TRANSFER) || instruction->expected_bytes))
        annotation |= SITE_COUNTS_BYTES;
    if (features->has_bulk_groups && (instruction->awaited & AWAITS_BULK_READS))
        annotation |= rt_pack(instruction->awaited, SITE_AWAITS);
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
    for (uint32_t i = 0; i < kernel->count; i++) {
        annotate(&writer, OPERAND_A, kernel->nodes[i].site,
                 kernel->nodes[i].instruction->matrices[0]);
        annotate(&writer, OPERAND_B, kernel->nodes[i].site,
                 kernel->nodes[i].instruction->matrices[1]);
        annotate(&writer, EXPECTED_BYTES, kernel->nodes[i].site,
                 writer.features.hides_bytes ? 0 : kernel->nodes[i].instruction->expected_bytes);
    }
    free(lookaheads);
    return (struct kernel_annotations){writer.table, writer.unrecorded};
}
