#include "analyzer/model/aliases.h"

struct mapping {
    struct range range;
    uint64_t physical;
};

void add_mapping(struct mappings *mappings, const struct rt_allocation *allocation) {
    struct range range = {allocation->address, allocation->address + allocation->size};
    if (!allocation->physical || range.end <= range.start || range.end > INT64_MAX)
        return;
    FOR_EACH (known, mappings->list)
        if (overlap(known->range, range)) /* It is reported again for each further device. */
            return;
    uint32_t count = map_get(&mappings->counts, allocation->physical) + 1;
    PUSH(mappings->list) = (struct mapping){range, allocation->physical};
    map_put(&mappings->counts, allocation->physical, count);
    mappings->has_changed |= count > 1;
}

bool remove_mapping(struct mappings *mappings, uint64_t address) {
    uint64_t physical = 0;
    FOR_EACH (mapping, mappings->list)
        physical = mapping->range.start == address ? mapping->physical : physical;
    if (!physical)
        return false;
    KEEP_IF(mapping, mappings->list, mapping->range.start != address);
    uint32_t left = map_get(&mappings->counts, physical) - 1;
    if (left)
        map_put(&mappings->counts, physical, left);
    else
        map_remove(&mappings->counts, physical);
    mappings->has_changed |= left > 0;
    return left > 0;
}

static int compare_aliases(const void *left, const void *right) {
    return COMPARE(((const struct alias *)left)->mapping.start,
                   ((const struct alias *)right)->mapping.start);
}

void update_aliases(struct mappings *mappings, struct process *process) {
    if (!mappings->has_changed)
        return;
    VECTOR(struct alias) aliases = {0};
    struct map oldest = {0};
    FOR_EACH (mapping, mappings->list) {
        const struct mapping *first = map_get_item(&oldest, mapping->physical);
        if (!first) {
            map_put_item(&oldest, mapping->physical, mapping);
            continue;
        }
        struct range shared = {mapping->range.start,
                               mapping->range.start + (first->range.end - first->range.start)};
        PUSH(aliases) = (struct alias){common_range(shared, mapping->range), first->range.start};
    }
    map_release(&oldest);
    SORT(aliases, compare_aliases);
    PUSH(process->alias_lists) = aliases.items;
    mappings->aliases = aliases.items;
    mappings->alias_count = aliases.count;
    mappings->has_changed = false;
}

void mappings_release(struct mappings *mappings) {
    RELEASE(mappings->list);
    map_release(&mappings->counts);
}

uint64_t canonical_address(const struct alias *aliases, size_t count, uint64_t address,
                           uint64_t *size) {
    size_t next = 0;
    while (next < count && aliases[next].mapping.end <= address)
        next++;
    if (next == count)
        return address;
    struct range mapping = aliases[next].mapping;
    bool is_aliased = mapping.start <= address;
    uint64_t room = (is_aliased ? mapping.end : mapping.start) - address;
    if (size && *size > room)
        *size = room;
    return is_aliased ? aliases[next].canonical + (address - mapping.start) : address;
}
