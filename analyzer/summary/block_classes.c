#include "analyzer/summary/block_classes.h"

enum {
    MAX_RANGES = 32, /* Of a block that has a class. */
};

/* False for an access that lies only in part in a written range. */
static bool digest_places(struct classifier *classifier, const struct ranges *writes) {
    FOR_EACH (access, classifier->accesses) {
        size_t at = ranges_find(writes, access->extent.start);
        uint64_t place = 0;
        if (at < writes->list.count && overlap(writes->list.items[at], access->extent)) {
            if (!contains(writes->list.items[at], access->extent))
                return false;
            place = (access->extent.start - writes->list.items[at].start + 1) * MAX_RANGES + at;
        }
        *digester_extend(&classifier->digester, 1) = place;
    }
    return true;
}

struct digest end_class(struct classifier *classifier, const struct event_totals *totals,
                        const struct ranges *reads, const struct ranges *writes) {
    const struct digest digests[] = {totals->inner, totals->outer};
    classifier->digester.count = 0;
    memcpy(digester_extend(&classifier->digester, 4), digests, sizeof digests);
    bool has_one = !classifier->has_none && !totals->gaps &&
                   reads->list.count + writes->list.count <= MAX_RANGES &&
                   digest_places(classifier, writes);
    classifier->has_none = false;
    classifier->accesses.count = 0;
    return has_one ? digester_end(&classifier->digester) : (struct digest){0};
}

void add_block_ranges(struct block_ranges *all, const struct range *reads, size_t read_count,
                      const struct range *writes, size_t write_count) {
    for (size_t i = 0; i < write_count; i++)
        PUSH(all->written.list) = writes[i];
    size_t next = 0;
    for (size_t i = 0; i < read_count; i++) {
        while (next < write_count && writes[next].end <= reads[i].start)
            next++;
        if (next == write_count || !contains(writes[next], reads[i]))
            ranges_add(&all->outside_reads, reads[i]);
    }
}

bool are_blocks_apart(struct block_ranges *all) {
    ranges_sort(&all->written);
    for (size_t i = 1; i < all->written.list.count; i++)
        if (all->written.list.items[i - 1].end > all->written.list.items[i].start)
            return false;
    ranges_normalize(&all->outside_reads);
    return !ranges_overlap_any(&all->outside_reads, &all->written);
}

void block_ranges_release(struct block_ranges *all) {
    RELEASE(all->written.list);
    RELEASE(all->outside_reads.list);
}
