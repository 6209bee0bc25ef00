#include "analyzer/model/rules.h"

#include "racetape/tokens.h"

#include <assert.h>

enum {
    FLAGS_IN_RULES = RT_SITE_BEFORE_WAIT | RT_SITE_MAYBE_BEFORE_WAIT | RT_SITE_AFTER_TRIGGER |
                     RT_SITE_MAYBE_AFTER_TRIGGER | RT_SITE_BESIDE_TRIGGER |
                     RT_SITE_MAYBE_BESIDE_TRIGGER | RT_SITE_WARP_WIDE | RT_SITE_POLLED |
                     RT_SITE_ASYNC_PROXY,
};

/* The compare-and-swap that a site feeds, or else the site itself. */
static const struct site *fed_site(const struct site_table *table, uint32_t usage) {
    uint32_t cas = table->classes.items[usage_site_index(usage)].cas;
    return cas ? &table->sites.items[cas - 1] : usage_site(table, usage);
}

static enum rt_scope scope_of(const struct site_table *table, uint32_t usage) {
    uint8_t own = usage_site(table, usage)->scope;
    uint8_t fed = fed_site(table, usage)->scope;
    return (enum rt_scope)(fed > own ? fed : own);
}

void site_table_add(struct site_table *table, struct site site, uint32_t cas) {
    PUSH(table->sites) = site;
    PUSH(table->classes) = (struct site_class){cas};
}

void group_sites(struct site_table *table) {
    assert(!table->group_count && table->classes.count == table->sites.count);
    struct map groups = {0};
    for (uint32_t i = 0; i < table->sites.count; i++) {
        const struct site *site = &table->sites.items[i];
        uint32_t cas = table->classes.items[i].cas;
        assert(cas <= table->sites.count);
        uint64_t key = (uint64_t)site->location << 32 |
                       (uint64_t)(site->flags & FLAGS_IN_RULES) << 5 |
                       (site->operation == RT_OP_ASYNC_COPY ? 1U << 4 : 0) |
                       scope_of(table, usage_of(i, MODE_READ)) << 1 | !cas;
        if (!map_get(&groups, key))
            map_put(&groups, key, ++table->group_count);
        table->classes.items[i].group = map_get(&groups, key) - 1;
        table->has_narrow_scopes |=
            site->space != RT_SPACE_SHARED && site->scope && site->scope < RT_SCOPE_DEVICE;
        if (cas)
            table->cas_loops = digest_chained(table->cas_loops, (uint64_t)i << 32 | cas);
    }
    map_release(&groups);
}

void site_table_release(struct site_table *table) {
    RELEASE(table->sites);
    RELEASE(table->classes);
}

enum mode mode_of(const struct site *site, unsigned access_flags) {
    if (is_atomic(site) && (access_flags & RT_ACCESS_WRITE))
        return MODE_ATOMIC;
    if (!(access_flags & RT_ACCESS_WRITE))
        return MODE_READ;
    return access_flags & RT_ACCESS_SAME_VALUE ? MODE_WRITE_SAME_VALUE : MODE_WRITE;
}

bool is_part_of_atomic(const struct site_table *table, uint32_t usage) {
    return feeds_cas(table, usage) &&
           fed_site(table, usage)->location == usage_site(table, usage)->location;
}

/* A volatile access compiles to a strong one of system scope. */
static bool is_volatile(const struct site_table *table, uint32_t usage) {
    const struct site *site = usage_site(table, usage);
    return site->scope == RT_SCOPE_SYSTEM && usage_mode(usage) != MODE_ATOMIC &&
           !feeds_cas(table, usage);
}

/* Then the store is as likely to be volatile as the load. */
static bool is_polled_for(const struct site *store, const struct site *load) {
    return (load->flags & RT_SITE_POLLED) && store->operation == RT_OP_STORE;
}

bool depends_on_block(const struct site_table *table, uint32_t usage) {
    return table->has_narrow_scopes && scope_of(table, usage) != RT_SCOPE_WEAK;
}

/* A bulk reduction is strong only at its target. */
static bool is_strong(const struct site_table *table, uint32_t usage, enum rt_scope needed) {
    const struct site *site = usage_site(table, usage);
    return scope_of(table, usage) >= needed &&
           !((site->flags & RT_SITE_ASYNC_PROXY) && usage_mode(usage) == MODE_READ);
}

enum severity judge_race(const struct site_table *table, uint32_t a, uint32_t b, enum reach reach,
                         enum rt_scope needed, bool same_lanes) {
    if (usage_mode(a) == MODE_READ && usage_mode(b) == MODE_READ)
        return SEVERITY_NONE;
    if (reach == REACH_WARP &&
        ((usage_site(table, a)->flags | usage_site(table, b)->flags) & RT_SITE_WARP_WIDE))
        return SEVERITY_NONE;
    bool both_strong = is_strong(table, a, needed) && is_strong(table, b, needed);
    if (both_strong && !(is_volatile(table, a) && is_volatile(table, b)))
        return SEVERITY_NONE;
    bool is_polled = is_polled_for(usage_site(table, a), usage_site(table, b)) ||
                     is_polled_for(usage_site(table, b), usage_site(table, a));
    if (reach != REACH_WARP)
        return both_strong || is_polled ? SEVERITY_INFO : SEVERITY_ERROR;
    bool one_value = same_lanes && usage_mode(a) == MODE_WRITE_SAME_VALUE &&
                     usage_class(table, a) == usage_class(table, b);
    return one_value ? SEVERITY_INFO : SEVERITY_WARNING;
}
