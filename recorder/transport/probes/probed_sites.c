#include "recorder/transport/probes/probed_sites.h"

#include "recorder/code/probe_tasks.h"
#include "recorder/output/output.h"
#include "recorder/table.h"

#include <pthread.h>

struct probed_site {
    struct table_link link;
    uint32_t compared_frame;
    bool sides[2];
};

struct probed_kernel {
    struct table_link link;
    struct table sites;
    bool compares;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct table kernels; /* Guarded by the lock. */

void note_probed_site(struct rt_site *site, uint32_t place) {
    bool compares = is_compared(site, place);
    bool sides[] = {is_of_side(site, place, 0), is_of_side(site, place, 1)};
    if (!compares && !sides[0] && !sides[1])
        return;
    pthread_mutex_lock(&lock);
    struct probed_kernel *kernel = table_at(&kernels, site->kernel, sizeof *kernel);
    struct probed_site *probed =
        kernel ? table_at(&kernel->sites, site->key, sizeof *probed) : NULL;
    if (probed) {
        *probed = (struct probed_site){
            probed->link, compares ? (uint32_t)site->frame : 0, {sides[0], sides[1]}};
        kernel->compares |= compares;
        site->flags |= compares ? RT_SITE_COMPARED : 0U;
    }
    pthread_mutex_unlock(&lock);
    if (!probed)
        recording_failed("out of host memory");
}

bool has_compared_sites(uint64_t kernel) {
    pthread_mutex_lock(&lock);
    const struct probed_kernel *probed = table_find(&kernels, kernel);
    bool compares = probed && probed->compares;
    pthread_mutex_unlock(&lock);
    return compares;
}

uint32_t frame_of_compared_site(uint64_t kernel, uint32_t key) {
    pthread_mutex_lock(&lock);
    const struct probed_kernel *probed = table_find(&kernels, kernel);
    const struct probed_site *site = probed ? table_find(&probed->sites, key) : NULL;
    uint32_t frame = site ? site->compared_frame : 0;
    pthread_mutex_unlock(&lock);
    return frame;
}

void list_sites_of_side(uint64_t kernel, unsigned side, struct side_sites *sites) {
    pthread_mutex_lock(&lock);
    const struct probed_kernel *probed = table_find(&kernels, kernel);
    sites->count = 0;
    if (probed)
        FOR_EACH_VALUE (const struct probed_site, site, probed->sites)
            if (site->sides[side] && sites->count < MAX_SIDE_SITES)
                sites->keys[sites->count++] = (uint32_t)site->link.key;
    pthread_mutex_unlock(&lock);
}
