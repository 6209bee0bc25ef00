#include "recorder/host/sections.h"

#include "recorder/config/settings.h"
#include "recorder/host/preload/preload.h"
#include "recorder/intercept/nvtx/open_ranges.h"
#include "recorder/output/output.h"
#include "recorder/output/threads.h"
#include "support/map.h"
#include "support/system.h"

#include <dlfcn.h>
#include <string.h>
#include <xxhash.h>

#pragma weak racetape_current_test

/* A program may number its ranges without end, and --keep-last never drops a section. */
enum {
    MOST_RANGES = 1 << 20,
    MOST_RANGES_UNDER_LIMIT = 1 << 12,
    MAX_NAME_BYTES = 1 << 16,
};

static __typeof__(racetape_visit_ranges) *visit_ranges;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the rest. */
static struct map ids; /* By the hash of the outer one's id, the kind and the names. */
static size_t ranges_left;

/* NVTX loads the same library, before or after us, unless another tool is attached to it. */
void *nvtx_library(void) {
    const char *path = getenv(NVTX_VARIABLE);
    return path && strcmp(basename(path), NVTX_LIBRARY) == 0 ? dlopen(path, RTLD_NOW | RTLD_LOCAL)
                                                             : NULL;
}

void sections_start(void) {
    find_function(nvtx_library(), "racetape_visit_ranges", (void *)&visit_ranges);
    ranges_left = getenv(KEEP_LAST_VARIABLE) ? MOST_RANGES_UNDER_LIMIT : MOST_RANGES;
}

static uint64_t hash_text(const char *text, uint64_t seed) {
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

/* One that cannot be recorded counts as the outer one. */
static uint64_t id_of(struct rt_section section) {
    uint64_t key =
        hash_text(section.name, hash_text(section.domain, section.outer << 2 | section.kind));
    bool is_range = section.kind == RT_SECTION_RANGE;
    pthread_mutex_lock(&lock);
    section.id = map_get(&ids, key);
    if (!section.id && (ranges_left || !is_range) &&
        strlen(section.name) + strlen(section.domain) <= MAX_NAME_BYTES &&
        map_try_put(&ids, key, (uint32_t)ids.count + 1)) {
        ranges_left -= is_range;
        section.id = ids.count;
        output_record(&(struct rt_record){RT_RECORD_SECTION, .section = section});
    }
    pthread_mutex_unlock(&lock);
    return section.id ? section.id : section.outer;
}

static uint64_t current_test(void) {
    static _Thread_local struct {
        const char *name;
        uint64_t id;
    } last;
    const char *name = racetape_current_test ? racetape_current_test() : NULL;
    if (name != last.name)
        last.id = name ? id_of((struct rt_section){.kind = RT_SECTION_TEST, name, ""}) : 0;
    last.name = name;
    return last.id;
}

static void enter_range(void *context, const char *domain, const char *name) {
    uint64_t *id = context;
    *id = id_of((struct rt_section){0, *id, RT_SECTION_RANGE, name, domain ? domain : ""});
}

uint64_t current_section(void) {
    uint64_t id = current_test();
    if (visit_ranges)
        visit_ranges(is_autograd_thread(), enter_range, &id);
    return id;
}
