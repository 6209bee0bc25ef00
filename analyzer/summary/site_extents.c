/* What follows from the extents of a launch's sites: its buffers, and where it needs a closer look.
 * Most launches need none. */
#include "analyzer/summary/summary.h"

static void add_crossed(struct summary *summary, struct range extent) {
    if (extent.start + 1 < extent.end)
        ranges_add(&summary->crossed, (struct range){extent.start + 1, extent.end});
}

/* The last round of an unrolled loop may have a site of its own. */
static void add_last_round(struct summary *summary, const struct site_table *table,
                           const struct range *extents, size_t last) {
    struct range near = {extents[last].start - MAX_ELEMENT_GAP,
                         extents[last].end + MAX_ELEMENT_GAP};
    for (size_t i = 0; i < table->sites.count; i++)
        if (overlap(near, extents[i]) &&
            table->sites.items[i].location == table->sites.items[last].location)
            add_crossed(summary, hull(extents[i], extents[last]));
}

static void add_mixed(struct summary *summary, const struct site_table *table,
                      const struct range *extents, size_t wide) {
    for (size_t i = 0; i < table->sites.count; i++) {
        const struct site *narrow = &table->sites.items[i];
        if (overlap(extents[wide], extents[i]) && is_atomic(narrow) && scalar_of(narrow) &&
            scalar_of(narrow) < scalar_of(&table->sites.items[wide]))
            ranges_insert(&summary->mixed, common_range(extents[wide], extents[i]));
    }
}

void summarize_site_extents(struct summary *summary, const struct site_table *table,
                            const struct range *extents) {
    for (size_t i = 0; i < table->sites.count; i++) {
        const struct site *site = &table->sites.items[i];
        if (!extents[i].end)
            continue;
        add_crossed(summary, extents[i]);
        if (extents[i].end - extents[i].start <= MAX_ELEMENT_WIDTH && !site->is_foreign)
            add_last_round(summary, table, extents, i);
        if (is_atomic(site) && scalar_of(site))
            add_mixed(summary, table, extents, i);
        if (site->flags & RT_SITE_NON_COHERENT)
            ranges_insert(&summary->non_coherent, extents[i]);
    }
    ranges_normalize(&summary->crossed);
}

void find_steady_sites(struct summary *summary, size_t site_count, const struct range *extents) {
    const struct footprint *footprint = &summary->footprint;
    summary->steady_sites.count = 0;
    if (!changes_what_it_reads(footprint))
        return;
    while (summary->steady_sites.count * 8 < site_count)
        PUSH(summary->steady_sites) = 0;
    for (size_t i = 0; i < site_count; i++)
        if (extents[i].end && !footprint_may_conflict(footprint, FOOTPRINT_READS, extents[i]))
            summary->steady_sites.items[i / 8] |= (uint8_t)(1 << i % 8);
    SHRINK(summary->steady_sites);
}

static void extend(struct range *known, struct range more) {
    *known = known->end ? hull(*known, more) : more;
}

void find_buffer_uses(struct summary *summary, const struct kernel *kernel,
                      const struct range *extents) {
    struct map by_pointer = {0};
    for (size_t i = 0; kernel->has_pointers && i < kernel->sites.count; i++) {
        const struct site *site = &kernel->sites.items[i];
        if (!extents[i].end)
            continue;
        struct buffer_use *use = ITEM_OF(summary->buffers.list, by_pointer, site->pointer);
        use->pointer = site->pointer;
        extend(&use->all, extents[i]);
        if (site->flags & RT_SITE_DECIDING)
            extend(&use->deciding, extents[i]);
        if (site->operation == RT_OP_ASYNC_COPY ? site->flags & RT_SITE_BULK_GROUP
                                                : site->operation != RT_OP_LOAD)
            extend(&use->written, extents[i]);
    }
    map_release(&by_pointer);
}
