#include "recorder/transport/probes/probing.h"

#include "recorder/code/rewrite/probe_tasks.h"
#include "recorder/output/output.h"
#include "recorder/transport/probes/comparison.h"
#include "support/map.h"
#include "support/vector.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    MAX_PASSES = 1 << 16,
};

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

static bool has_compared_sites(uint64_t kernel) {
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

static void list_sites_of_side(uint64_t kernel, unsigned side, struct side_sites *sites) {
    pthread_mutex_lock(&lock);
    const struct probed_kernel *probed = map_get_item(&kernels, kernel);
    sites->count = 0;
    for (size_t i = 0; probed && i < probed->sides[side].count && i < MAX_SIDE_SITES; i++)
        sites->keys[sites->count++] = probed->sides[side].items[i];
    pthread_mutex_unlock(&lock);
}

struct probed_launch {
    struct rt_digest digest;
    struct buffers *buffers;
    struct comparison comparison;
    bool compares;
    uint32_t passes[2][2]; /* Of each side, elsewhere and at the race's byte. */
};

struct probed_launch *probed_launch_begin(const struct rt_launch *launch, uint64_t grid_id,
                                          struct side_sites sides[2]) {
    struct probed_launch *probed =
        probe_tasks() && !launch->omission ? allocate_or_fail(1, sizeof *probed) : NULL;
    if (!probed)
        return NULL;
    *probed = (struct probed_launch){{launch->id},
                                     buffers_retain(),
                                     {launch->id, launch->kernel},
                                     has_compared_sites(launch->kernel)};
    for (unsigned side = 0; side < 2; side++) {
        if (!(probe_tasks() & PROBE_DELAY) || launch->id != field_of_side(side, SIDE_LAUNCH))
            continue;
        list_sites_of_side(launch->kernel, side, &sides[side]);
        __atomic_store_n(&sides[side].grid, (uint32_t)grid_id + 1, __ATOMIC_RELEASE);
    }
    return probed;
}

/* The sides may name the block that owns shared memory in different ways. */
static void write_pass(struct probed_launch *probed, const uint64_t *packet,
                       const uint64_t item[2]) {
    uint32_t *count =
        &probed->passes[rt_unpack(item[0], ITEM_SIDE)][rt_unpack(item[0], ITEM_HAS_BYTE)];
    if (*count == MAX_PASSES)
        return;
    ++*count;
    struct rt_pass pass = {
        probed->digest.launch, rt_unpack(item[0], ITEM_SIDE) + 1,
        rt_unpack(item[0], RT_CELL_SHARED) ? rt_unpack(item[0], RT_SHARED_OFFSET)
                                           : rt_unpack(item[0], RT_SHAPE_ADDRESS),
        rt_unpack(item[0], ITEM_TOP_BIT) << 63 | item[1], rt_unpack(packet[2], PROBE_VALUE_BYTES)};
    output_record(&(struct rt_record){RT_RECORD_PASS, .pass = pass});
}

void probed_launch_take(struct probed_launch *probed, const uint64_t *packet, size_t words) {
    if (!probed || words < PROBE_HEADER_WORDS)
        return;
    uint64_t kind = rt_unpack(packet[2], PROBE_KIND);
    if (kind == PROBE_COMPARE || kind == PROBE_BARRIER) {
        if (probed->compares)
            comparison_take(&probed->comparison, packet, words);
        return;
    }
    for (size_t at = PROBE_HEADER_WORDS; at + 1 < words; at += 2) {
        if (kind == PROBE_DIGEST)
            add_to_digest(&probed->digest, probed->buffers, packet + at);
        else
            write_pass(probed, packet, packet + at);
    }
}

void probed_launch_write(const struct probed_launch *probed) {
    if (probed && probed->compares)
        comparison_write(&probed->comparison);
    if (probed && (probe_tasks() & PROBE_DIGEST))
        output_record(&(struct rt_record){RT_RECORD_DIGEST, .digest = probed->digest});
}

void probed_launch_free(struct probed_launch *probed) {
    if (!probed)
        return;
    buffers_release(probed->buffers);
    comparison_release(&probed->comparison);
    free(probed);
}
