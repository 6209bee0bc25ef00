#include "analyzer/model/rules.h"

#include "racetape/tokens.h"

#include <assert.h>

enum {
    FLAGS_IN_RULES = RT_SITE_BEFORE_WAIT | RT_SITE_MAYBE_BEFORE_WAIT | RT_SITE_AFTER_TRIGGER |
                     RT_SITE_MAYBE_AFTER_TRIGGER | RT_SITE_BESIDE_TRIGGER |
                     RT_SITE_MAYBE_BESIDE_TRIGGER | RT_SITE_WARP_WIDE | RT_SITE_POLLED |
                     RT_SITE_ASYNC_PROXY | RT_SITE_NON_COHERENT | RT_SITE_NOT_VOLATILE |
                     RT_SITE_DISCARDED,
    FLAGS_OF_USE = RT_SITE_DATA | RT_SITE_TESTED,
    WORD_SCALAR = 3,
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

/* Equal for sites that the rules cannot tell apart. */
static uint64_t key_of_group(const struct site_table *table, uint32_t usage) {
    const struct site *site = usage_site(table, usage);
    uint32_t flags = FLAGS_IN_RULES | FLAGS_OF_USE | RT_SITE_VOLATILE;
    bool is_special = site->operation == RT_OP_ASYNC_COPY || site->operation == RT_OP_MBARRIER;
    bool is_described = scalar_of(site) || (site->flags & FLAGS_OF_USE);
    const uint64_t words[] = {
        site->location,
        site->flags & (flags | (is_described ? RT_SITE_NO_RESULT | RT_SITE_EXCHANGE : 0)),
        is_special || is_described ? site->operation : 0,
        scope_of(table, usage),
        scalar_of(site),
        site->value,
        feeds_cas(table, usage),
    };
    return digest_of(words, sizeof words).low;
}

void group_sites(struct site_table *table) {
    assert(!table->group_count && table->classes.count == table->sites.count);
    struct map groups = {0};
    for (uint32_t i = 0; i < table->sites.count; i++) {
        const struct site *site = &table->sites.items[i];
        uint32_t cas = table->classes.items[i].cas;
        assert(cas <= table->sites.count);
        uint64_t key = key_of_group(table, usage_of(i, MODE_READ));
        if (!map_get(&groups, key))
            map_put(&groups, key, ++table->group_count);
        table->classes.items[i].group = map_get(&groups, key) - 1;
        table->has_narrow_scopes |=
            site->space != RT_SPACE_SHARED && site->scope && site->scope < RT_SCOPE_DEVICE;
        table->has_narrow_shared_scopes |= scope_in_shared(table, site) == RT_SCOPE_BLOCK;
        table->has_mbarriers |= site->operation == RT_OP_MBARRIER;
        table->has_own_sites |= !site->is_foreign;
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

/* A strong load may rightly look at a flag before anything has set it, and an operand of wgmma may
 * have rows whose products are thrown away. */
bool needs_value(const struct site_table *table, uint32_t usage) {
    const struct site *site = usage_site(table, usage);
    if (site->flags & RT_SITE_MATRIX)
        return false;
    if (is_atomic(site))
        return !(site->flags & RT_SITE_EXCHANGE);
    return usage_mode(usage) == MODE_READ &&
           (site->scope == RT_SCOPE_WEAK || feeds_cas(table, usage));
}

bool is_counter(const struct site *site) {
    return site->operation == RT_OP_ATOMIC && !(site->flags & RT_SITE_EXCHANGE) &&
           (site->flags & FLAGS_OF_USE);
}

/* A volatile access compiles to a strong one of system scope. */
static bool is_volatile(const struct site_table *table, uint32_t usage) {
    const struct site *site = usage_site(table, usage);
    return site->scope == RT_SCOPE_SYSTEM && usage_mode(usage) != MODE_ATOMIC &&
           !feeds_cas(table, usage) && !(site->flags & RT_SITE_NOT_VOLATILE);
}

/* Of two volatile accesses. A poll may meet any store, and a single test that of a constant. */
static bool is_data_for(const struct site *site, const struct site *other) {
    return (site->flags & RT_SITE_DATA) &&
           (site->operation == RT_OP_LOAD || other->operation == RT_OP_STORE ||
            (other->flags & RT_SITE_TESTED));
}

/* Whether the first takes a total that the second is still adding to. */
static bool reads_total_early(const struct site_table *table, uint32_t load, uint32_t atomic) {
    uint32_t flags = usage_site(table, atomic)->flags;
    return is_volatile_data_load(usage_site(table, load)) && !feeds_cas(table, load) &&
           (flags & RT_SITE_NO_RESULT) && !(flags & RT_SITE_EXCHANGE);
}

/* Atomics on less than a word are often made of a compare-and-swap of the word. */
static bool is_wider(const struct site_table *table, uint32_t a, uint32_t b) {
    const struct site *wide = usage_site(table, a);
    unsigned narrow = scalar_of(usage_site(table, b));
    return narrow && scalar_of(wide) > narrow &&
           !(fed_site(table, a)->operation == RT_OP_COMPARE_AND_SWAP &&
             scalar_of(wide) == WORD_SCALAR);
}

static bool differ_in_size(const struct site_table *table, uint32_t a, uint32_t b) {
    return is_wider(table, a, b) || is_wider(table, b, a);
}

/* Of two accesses whose scopes hold both threads. */
static enum severity judge_strong(const struct site_table *table, uint32_t a, uint32_t b) {
    if (is_volatile(table, a) && is_volatile(table, b))
        return is_data_for(usage_site(table, a), usage_site(table, b)) ||
                       is_data_for(usage_site(table, b), usage_site(table, a))
                   ? SEVERITY_WARNING
                   : SEVERITY_INFO;
    return differ_in_size(table, a, b) || reads_total_early(table, a, b) ||
                   reads_total_early(table, b, a)
               ? SEVERITY_WARNING
               : SEVERITY_NONE;
}

static bool sets_mbarrier_up(const struct site_table *table, uint32_t usage) {
    return usage_site(table, usage)->operation == RT_OP_MBARRIER && usage_mode(usage) != MODE_READ;
}

/* Lanes that make no init may report one, with any address. Only an mbarrier's use confirms it. */
static bool may_be_no_init(const struct site_table *table, uint32_t init, uint32_t other) {
    const struct site *site = usage_site(table, other);
    return sets_mbarrier_up(table, init) && (usage_site(table, init)->flags & RT_SITE_WARP_WIDE) &&
           site->operation != RT_OP_MBARRIER &&
           !((site->flags & RT_SITE_TRANSFER) && usage_mode(other) == MODE_READ);
}

/* Then the store is as likely to be volatile as the load. */
static bool is_polled_for(const struct site *store, const struct site *load) {
    return (load->flags & RT_SITE_POLLED) && store->operation == RT_OP_STORE;
}

bool depends_on_block(const struct site_table *table, uint32_t usage) {
    if (rt_unpack(usage_site(table, usage)->value, RT_VALUE_UNIFORMITY) == RT_UNIFORM_IN_BLOCK)
        return true;
    return (table->has_narrow_scopes || table->has_narrow_shared_scopes) &&
           scope_of(table, usage) != RT_SCOPE_WEAK;
}

/* A bulk reduction is strong only at its target. */
static bool is_strong(const struct site_table *table, uint32_t usage, enum rt_scope needed) {
    const struct site *site = usage_site(table, usage);
    return (scope_of(table, usage) >= needed || (site->flags & RT_SITE_POLLED)) &&
           !((site->flags & RT_SITE_ASYNC_PROXY) && usage_mode(usage) == MODE_READ);
}

const char *excuse_of(const struct site_table *table, uint32_t a, uint32_t b, enum reach reach) {
    const struct site *left = usage_site(table, a);
    const struct site *right = usage_site(table, b);
    if ((left->flags | right->flags) & RT_SITE_DISCARDED)
        return CAUSE_DISCARDED;
    uint64_t needed = reach == REACH_GRID ? RT_UNIFORM_IN_LAUNCH : RT_UNIFORM_IN_BLOCK;
    return reach != REACH_PROCESS && left->value == right->value &&
                   rt_unpack(left->value, RT_VALUE_UNIFORMITY) >= needed
               ? CAUSE_ONE_VALUE
               : NULL;
}

static enum severity judge_by_rules(const struct site_table *table, uint32_t a, uint32_t b,
                                    enum reach reach, enum rt_scope needed, bool same_lanes) {
    if (usage_mode(a) == MODE_READ && usage_mode(b) == MODE_READ)
        return SEVERITY_NONE;
    if (reach == REACH_WARP &&
        ((usage_site(table, a)->flags | usage_site(table, b)->flags) & RT_SITE_WARP_WIDE))
        return SEVERITY_NONE;
    if (is_strong(table, a, needed) && is_strong(table, b, needed)) {
        enum severity severity = judge_strong(table, a, b);
        if (reach != REACH_WARP || !severity)
            return severity;
    }
    if ((sets_mbarrier_up(table, a) && sets_mbarrier_up(table, b)) || may_be_no_init(table, a, b) ||
        may_be_no_init(table, b, a))
        return SEVERITY_NONE;
    bool is_polled = is_polled_for(usage_site(table, a), usage_site(table, b)) ||
                     is_polled_for(usage_site(table, b), usage_site(table, a));
    if (reach != REACH_WARP)
        return is_polled ? SEVERITY_INFO : SEVERITY_ERROR;
    bool one_value = same_lanes && usage_mode(a) == MODE_WRITE_SAME_VALUE &&
                     usage_class(table, a) == usage_class(table, b);
    return one_value ? SEVERITY_INFO : SEVERITY_WARNING;
}

enum severity judge_race(const struct site_table *table, uint32_t a, uint32_t b, enum reach reach,
                         enum rt_scope needed, bool same_lanes) {
    enum severity severity = judge_by_rules(table, a, b, reach, needed, same_lanes);
    return severity && excuse_of(table, a, b, reach) ? SEVERITY_INFO : severity;
}

const char *cause_of_race(const struct site_table *table, uint32_t a, uint32_t b, enum reach reach,
                          enum rt_scope needed) {
    if ((sets_mbarrier_up(table, a) && usage_mode(b) == MODE_READ) ||
        (sets_mbarrier_up(table, b) && usage_mode(a) == MODE_READ))
        return CAUSE_MBARRIER_SETUP;
    if (!is_strong(table, a, needed) || !is_strong(table, b, needed))
        return NULL;
    if (differ_in_size(table, a, b) && !(is_volatile(table, a) && is_volatile(table, b)))
        return CAUSE_MIXED_SIZES;
    return reach == REACH_WARP ? NULL : CAUSE_VOLATILE;
}
