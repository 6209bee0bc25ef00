/* Which unordered accesses to one byte are a race, and how severe. See racetape-model(7). */
#ifndef RACETAPE_MODEL_RULES_H
#define RACETAPE_MODEL_RULES_H

#include "analyzer/base/digest.h"
#include "analyzer/model/findings.h"
#include "analyzer/model/kernel.h"
#include "racetape/events.h"

enum mode {
    MODE_READ,
    MODE_WRITE,
    MODE_WRITE_SAME_VALUE,
    MODE_ATOMIC,
    MODE_COUNT,
};

struct site_class {
    uint32_t cas;   /* 1 + the index of the compare-and-swap that this load feeds, or 0. */
    uint32_t group; /* The rules cannot tell the sites of one group apart. */
};

/* Sites as the rules see them: those of a kernel, or of all work that is compared. */
struct site_table {
    VECTOR(struct site) sites;
    VECTOR(struct site_class) classes; /* For each site. */
    bool lacks_shared_scopes;          /* As machine code does. */
    /* From here on, set by group_sites. */
    uint32_t group_count;
    bool has_narrow_scopes, has_narrow_shared_scopes;
    bool has_mbarriers;      /* With sites of their own, which old traces lack. */
    bool has_own_sites;      /* Some are not foreign. */
    bool is_nvidias;         /* The kernel is in one of NVIDIA's closed libraries. */
    struct digest cas_loops; /* Of which load feeds which compare-and-swap. */
};

/* `cas` is as in struct site_class. */
void site_table_add(struct site_table *table, struct site site, uint32_t cas);

/* Once, when the table is complete. */
void group_sites(struct site_table *table);
void site_table_release(struct site_table *table);

/* A usage is a site and a mode in one number. Its class is the site's group and that mode. */
static inline uint32_t usage_of(uint32_t site, enum mode mode) {
    return site * MODE_COUNT + mode;
}

static inline enum mode usage_mode(uint32_t usage) {
    return (enum mode)(usage % MODE_COUNT);
}

static inline uint32_t usage_site_index(uint32_t usage) {
    return usage / MODE_COUNT;
}

static inline const struct site *usage_site(const struct site_table *table, uint32_t usage) {
    return &table->sites.items[usage_site_index(usage)];
}

static inline uint32_t usage_class(const struct site_table *table, uint32_t usage) {
    return table->classes.items[usage_site_index(usage)].group * MODE_COUNT + usage_mode(usage);
}

static inline struct party usage_party(const struct site_table *table, uint32_t usage) {
    return (struct party){usage_site(table, usage)->location, usage_mode(usage) != MODE_READ};
}

static inline bool feeds_cas(const struct site_table *table, uint32_t usage) {
    return table->classes.items[usage_site_index(usage)].cas;
}

enum mode mode_of(const struct site *site, unsigned access_flags);

/* The trace does not tell how much of its source a copy reads if it may fill up with zeros. */
static inline uint32_t certain_bytes(const struct site *site, const struct rt_event *event) {
    return (site->flags & RT_SITE_PARTIAL_SOURCE) && !(event->flags & RT_ACCESS_WRITE)
               ? 1
               : event->byte_mask;
}

/* Whether this is the load in the loop that the compiler makes of an atomic. */
bool is_part_of_atomic(const struct site_table *table, uint32_t usage);

/* Of a strong access to shared memory, which nothing beyond the cluster can reach. A polled load is
 * volatile, whatever its site says. */
static inline enum rt_scope scope_in_shared(const struct site_table *table,
                                            const struct site *site) {
    return site->scope == RT_SCOPE_BLOCK && !table->lacks_shared_scopes &&
                   !(site->flags & RT_SITE_POLLED)
               ? RT_SCOPE_BLOCK
               : RT_SCOPE_CLUSTER;
}

/* The scope that a strong access needs to meet another block's in shared memory. */
static inline enum rt_scope scope_between_peers(const struct site_table *table) {
    return table->lacks_shared_scopes ? RT_SCOPE_BLOCK : RT_SCOPE_CLUSTER;
}

/* Whether it is wrong to read unwritten memory like this. */
bool needs_value(const struct site_table *table, uint32_t usage);

/* Whether this is an atomic by which a thread learns, without waiting, that it has come last. */
bool is_counter(const struct site *site);

/* Whether it may be a race with another block's access, and none with the same in its own block. */
bool depends_on_block(const struct site_table *table, uint32_t usage);

/* `needed`: the scope that holds both threads. `same_lanes`: both accesses were made by the same
 * set of lanes. */
enum severity judge_race(const struct site_table *table, uint32_t a, uint32_t b, enum reach reach,
                         enum rt_scope needed, bool same_lanes);

/* The cause of an info that the code shows to do no harm, or NULL. */
const char *excuse_of(const struct site_table *table, uint32_t a, uint32_t b, enum reach reach);

/* Of what judge_race has found to be a warning or an error. NULL for an ordinary race. */
const char *cause_of_race(const struct site_table *table, uint32_t a, uint32_t b, enum reach reach,
                          enum rt_scope needed);

#endif
