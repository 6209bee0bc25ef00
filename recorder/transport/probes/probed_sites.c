#include "recorder/transport/probes/probed_sites.h"

#include "recorder/code/rewrite/probe_tasks.h"
#include "recorder/output/output.h"
#include "support/map.h"
#include "support/vector.h"

#include <pthread.h>

struct probed_kernel {
    struct map compared_frames; /* By the key of each site whose values are compared. */
    VECTOR(uint32_t) sides[2];  /* The keys of the sites on each side of the race to delay. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map kernels; /* By their ids. Guarded by the lock. */

static struct probed_kernel *find_or_add_kernel(uint64_t id) {
    struct probed_kernel *kernel = map_get_item(&kernels, id);
    if (kernel || ((kernel = calloc(1, sizeof *kernel)) && map_try_put_item(&kernels, id, kernel)))
        return kernel;
    free(kernel);
    return NULL;
}

void register_probed_site(struct rt_site *site, uint32_t place) {
    bool compares = is_compared(site, place);
    bool sides[] = {is_of_side(site, place, 0), is_of_side(site, place, 1)};
    if (!compares && !sides[0] && !sides[1])
        return;
    pthread_mutex_lock(&lock);
    struct probed_kernel *kernel = find_or_add_kernel(site->kernel);
    bool is_added = kernel && (!compares || map_try_put(&kernel->compared_frames, site->key,
                                                        (uint32_t)site->frame));
    for (unsigned side = 0; is_added && side < 2; side++)
        is_added = !sides[side] || TRY_PUSH(kernel->sides[side], (uint32_t)site->key);
    pthread_mutex_unlock(&lock);
    if (!is_added)
        report_out_of_memory();
    else if (compares)
        site->flags |= RT_SITE_COMPARED;
}

bool has_compared_sites(uint64_t kernel) {
    pthread_mutex_lock(&lock);
    const struct probed_kernel *probed = map_get_item(&kernels, kernel);
    bool compares = probed && probed->compared_frames.count;
    pthread_mutex_unlock(&lock);
    return compares;
}

uint32_t frame_of_compared_site(uint64_t kernel, uint32_t key) {
    pthread_mutex_lock(&lock);
    const struct probed_kernel *probed = map_get_item(&kernels, kernel);
    uint32_t frame = probed ? map_get(&probed->compared_frames, key) : 0;
    pthread_mutex_unlock(&lock);
    return frame;
}

void list_sites_of_side(uint64_t kernel, unsigned side, struct side_sites *sites) {
    pthread_mutex_lock(&lock);
    const struct probed_kernel *probed = map_get_item(&kernels, kernel);
    sites->count = 0;
    for (size_t i = 0; probed && i < probed->sides[side].count && i < MAX_SIDE_SITES; i++)
        sites->keys[sites->count++] = probed->sides[side].items[i];
    pthread_mutex_unlock(&lock);
}
