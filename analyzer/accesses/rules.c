#include "analyzer/accesses/rules.h"

#include "racetape/tokens.h"

enum {
    RULING_FLAGS = RT_SITE_BEFORE_WAIT | RT_SITE_MAYBE_BEFORE_WAIT | RT_SITE_AFTER_TRIGGER |
                   RT_SITE_MAYBE_AFTER_TRIGGER | RT_SITE_WARP_WIDE | RT_SITE_POLLED |
                   RT_SITE_ASYNC_PROXY,
};

static enum rt_scope scope_of(const struct kernel *kernel, const struct site *site) {
    uint8_t fed = site->feeds ? kernel->sites.items[site->feeds - 1].scope : RT_SCOPE_WEAK;
    return (enum rt_scope)(fed > site->scope ? fed : site->scope);
}

void group_sites(struct kernel *kernel) {
    struct map groups = {0};
    FOR_EACH (site, kernel->sites) {
        uint64_t key = (uint64_t)site->location << 32 |
                       (uint64_t)(site->flags & RULING_FLAGS) << 5 |
                       (site->operation == RT_OP_ASYNC_COPY ? 1U << 4 : 0) |
                       scope_of(kernel, site) << 1 | !site->feeds;
        if (!map_get(&groups, key))
            map_put(&groups, key, ++kernel->group_count);
        site->group = map_get(&groups, key) - 1;
        kernel->has_narrow_scopes |=
            site->space != RT_SPACE_SHARED && site->scope && site->scope < RT_SCOPE_DEVICE;
    }
    map_release(&groups);
}

enum mode mode_of(const struct site *site, unsigned access_flags) {
    if (is_atomic(site) && (access_flags & RT_ACCESS_WRITE))
        return MODE_ATOMIC;
    if (!(access_flags & RT_ACCESS_WRITE))
        return MODE_READ;
    return access_flags & RT_ACCESS_SAME_VALUE ? MODE_WRITE_SAME_VALUE : MODE_WRITE;
}

bool is_part_of_atomic(const struct kernel *kernel, const struct site *site) {
    return site->feeds && kernel->sites.items[site->feeds - 1].location == site->location;
}

/* A volatile access compiles to a strong one of system scope. */
static bool is_volatile(const struct kernel *kernel, uint32_t usage) {
    const struct site *site = usage_site(kernel, usage);
    return site->scope == RT_SCOPE_SYSTEM && usage_mode(usage) != MODE_ATOMIC && !site->feeds;
}

/* Then the store is as likely to be volatile as the load. */
static bool is_polled_for(const struct site *store, const struct site *load) {
    return (load->flags & RT_SITE_POLLED) && store->operation == RT_OP_STORE;
}

bool depends_on_block(const struct kernel *kernel, uint32_t usage) {
    return kernel->has_narrow_scopes &&
           scope_of(kernel, usage_site(kernel, usage)) != RT_SCOPE_WEAK;
}

/* A bulk reduction is strong only at its target. */
static bool is_strong(const struct kernel *kernel, uint32_t usage, enum rt_scope needed) {
    const struct site *site = usage_site(kernel, usage);
    return scope_of(kernel, site) >= needed &&
           !((site->flags & RT_SITE_ASYNC_PROXY) && usage_mode(usage) == MODE_READ);
}

enum severity judge_race(const struct kernel *kernel, uint32_t a, uint32_t b, enum reach reach,
                         enum rt_scope needed, bool same_lanes) {
    if (usage_mode(a) == MODE_READ && usage_mode(b) == MODE_READ)
        return SEVERITY_NONE;
    if (reach == REACH_WARP &&
        ((usage_site(kernel, a)->flags | usage_site(kernel, b)->flags) & RT_SITE_WARP_WIDE))
        return SEVERITY_NONE;
    bool both_strong = is_strong(kernel, a, needed) && is_strong(kernel, b, needed);
    if (both_strong && !(is_volatile(kernel, a) && is_volatile(kernel, b)))
        return SEVERITY_NONE;
    bool is_polled = is_polled_for(usage_site(kernel, a), usage_site(kernel, b)) ||
                     is_polled_for(usage_site(kernel, b), usage_site(kernel, a));
    if (reach != REACH_WARP)
        return both_strong || is_polled ? SEVERITY_INFO : SEVERITY_ERROR;
    bool one_value = same_lanes && usage_mode(a) == MODE_WRITE_SAME_VALUE &&
                     usage_class(kernel, a) == usage_class(kernel, b);
    return one_value ? SEVERITY_INFO : SEVERITY_WARNING;
}
