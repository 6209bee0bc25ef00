/* Which unordered accesses to one byte are a race, and how severe. See racetape-model(7). */
#ifndef RACETAPE_ACCESSES_RULES_H
#define RACETAPE_ACCESSES_RULES_H

#include "analyzer/model/recording.h"
#include "racetape/events.h"

enum mode {
    MODE_READ,
    MODE_WRITE,
    MODE_WRITE_SAME_VALUE,
    MODE_ATOMIC,
    MODE_COUNT,
};

/* A usage is a site and a mode in one number. Usages of one class are alike to the rules. */
static inline uint32_t usage_of(uint32_t site, enum mode mode) {
    return site * MODE_COUNT + mode;
}

static inline enum mode usage_mode(uint32_t usage) {
    return (enum mode)(usage % MODE_COUNT);
}

static inline uint32_t usage_site_index(uint32_t usage) {
    return usage / MODE_COUNT;
}

static inline const struct site *usage_site(const struct kernel *kernel, uint32_t usage) {
    return &kernel->sites.items[usage_site_index(usage)];
}

static inline uint32_t usage_class(const struct kernel *kernel, uint32_t usage) {
    return usage_site(kernel, usage)->group * MODE_COUNT + usage_mode(usage);
}

static inline struct party usage_party(const struct kernel *kernel, uint32_t usage) {
    return (struct party){usage_site(kernel, usage)->location, usage_mode(usage) != MODE_READ};
}

/* Must come after the survey and before any class is asked for. */
void group_sites(struct kernel *kernel);

enum mode mode_of(const struct site *site, unsigned access_flags);

/* The trace does not tell how much of its source a copy reads if it may fill up with zeros. */
static inline uint32_t certain_bytes(const struct site *site, const struct rt_event *event) {
    return (site->flags & RT_SITE_PARTIAL_SOURCE) && !(event->flags & RT_ACCESS_WRITE)
               ? 1
               : event->byte_mask;
}

/* Whether this is the load in the loop that the compiler makes of an atomic. */
bool is_part_of_atomic(const struct kernel *kernel, const struct site *site);

/* Whether it may be a race with another block's access, and none with the same in its own block. */
bool depends_on_block(const struct kernel *kernel, uint32_t usage);

/* `needed`: the scope that holds both threads. `same_lanes`: both accesses were made by the same
 * set of lanes. */
enum severity judge_race(const struct kernel *kernel, uint32_t a, uint32_t b, enum reach reach,
                         enum rt_scope needed, bool same_lanes);

#endif
