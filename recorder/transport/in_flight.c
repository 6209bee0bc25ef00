#include "recorder/transport/in_flight.h"

#include "recorder/abi/state.h"
#include "recorder/output/output.h"
#include "recorder/output/threads.h"
#include "support/system.h"

#include <assert.h>
#include <stdlib.h>

uint64_t binary_launch_tag(uint32_t serial, uint64_t grid_id) {
    return rt_pack(serial, RING_PACKET_SERIAL) | rt_pack(grid_id, RING_PACKET_GRID);
}

void in_flight_init(struct in_flight *all) {
    *all =
        (struct in_flight){.awaited = PTHREAD_COND_INITIALIZER, .lock = PTHREAD_MUTEX_INITIALIZER};
}

static void free_launch(struct launch_in_flight *launch) {
    if (launch->repetition)
        launch->repetition->release(launch->repetition);
    probed_launch_free(launch->probed);
    free(launch);
}

static void move_head_to(struct in_flight *all, const struct launch_in_flight *launch) {
    while (launch && launch->cancelled)
        launch = launch->newer;
    all->head = launch;
    all->head_since = launch ? seconds_now() : 0;
}

static void add_time(const struct launch_in_flight *launch, double seconds) {
    launch->times->microseconds += (uint64_t)(1e6 * seconds);
    launch->times->ended_size += launch->size;
    launch->times->pending_size -= launch->size;
}

static void discount(struct in_flight *all, const struct launch_in_flight *launch) {
    assert(all->count > 0);
    all->count--;
    budget_end(&launch->admission);
    if (launch->times)
        add_time(launch, all->head == launch ? seconds_now() - all->head_since : 0);
    if (all->head == launch)
        move_head_to(all, launch->newer);
    assert(!all->head == !all->count);
}

void in_flight_add(struct in_flight *all, uint64_t tag, uint32_t id, uint64_t senders,
                   struct probed_launch *probed) {
    struct launch_in_flight *launch = allocate_or_fail(1, sizeof *launch);
    if (!launch) {
        probed_launch_free(probed);
        return;
    }
    pthread_mutex_lock(&all->lock);
    *launch = (struct launch_in_flight){map_get_item(&all->newest_by_tag, tag),
                                        all->newest,
                                        .tag = tag,
                                        .id = id,
                                        .left = senders,
                                        .probed = probed};
    if (!map_try_put_item(&all->newest_by_tag, tag, launch)) {
        pthread_mutex_unlock(&all->lock);
        free_launch(launch);
        report_out_of_memory();
        return;
    }
    *(all->newest ? &all->newest->newer : &all->oldest) = launch;
    all->newest = launch;
    all->is_over = false;
    if (all->count++ == 0)
        move_head_to(all, launch);
    pthread_mutex_unlock(&all->lock);
    in_flight_end_wait(all);
}

void in_flight_await(struct in_flight *all, double seconds) {
    struct timespec deadline = deadline_in(seconds);
    pthread_mutex_lock(&all->lock);
    if (all->count == 0)
        pthread_cond_timedwait(&all->awaited, &all->lock, &deadline);
    pthread_mutex_unlock(&all->lock);
}

void in_flight_end_wait(struct in_flight *all) {
    pthread_cond_signal(&all->awaited);
}

void in_flight_cancel(struct in_flight *all, uint64_t tag) {
    pthread_mutex_lock(&all->lock);
    struct launch_in_flight *launch = map_get_item(&all->newest_by_tag, tag);
    if (launch && !launch->cancelled) {
        launch->cancelled = true;
        discount(all, launch);
    }
    pthread_mutex_unlock(&all->lock);
}

struct launch_in_flight *in_flight_find(struct in_flight *all, uint64_t tag) {
    pthread_mutex_lock(&all->lock);
    struct launch_in_flight *oldest = NULL;
    for (struct launch_in_flight *launch = map_get_item(&all->newest_by_tag, tag); launch;
         launch = launch->older_with_tag)
        if (!oldest || !launch->cancelled)
            oldest = launch;
    pthread_mutex_unlock(&all->lock);
    if (oldest && oldest->repetition && !oldest->left) {
        oldest->packets = 0;
        oldest->left = oldest->repetition->senders;
        oldest->repetition->begin_run(oldest->repetition, oldest);
    }
    return oldest;
}

static void unlink_from_tag(struct in_flight *all, const struct launch_in_flight *launch) {
    struct launch_in_flight *newer = map_get_item(&all->newest_by_tag, launch->tag);
    if (newer == launch) {
        /* The removal makes room, so the map need not grow and cannot fail. */
        map_remove(&all->newest_by_tag, launch->tag);
        if (launch->older_with_tag)
            map_try_put_item(&all->newest_by_tag, launch->tag, launch->older_with_tag);
        return;
    }
    while (newer && newer->older_with_tag != launch)
        newer = newer->older_with_tag;
    assert(newer);
    newer->older_with_tag = launch->older_with_tag;
}

static void unlink_launch(struct in_flight *all, struct launch_in_flight *launch) {
    unlink_from_tag(all, launch);
    *(launch->older ? &launch->older->newer : &all->oldest) = launch->newer;
    *(launch->newer ? &launch->newer->older : &all->newest) = launch->older;
    if (!launch->cancelled)
        discount(all, launch);
    all->repetitions -= launch->repetition != NULL;
    free_launch(launch);
}

static void await_run(struct in_flight *all, struct launch_in_flight *launch) {
    probed_launch_free(launch->probed);
    launch->probed = NULL;
    launch->left = 0;
    all->head_since = seconds_now();
}

void in_flight_remove(struct in_flight *all, struct launch_in_flight *launch) {
    pthread_mutex_lock(&all->lock);
    (launch->repetition ? await_run : unlink_launch)(all, launch);
    pthread_mutex_unlock(&all->lock);
}

void in_flight_repeat(struct in_flight *all, uint64_t tag, struct repetition *repetition) {
    pthread_mutex_lock(&all->lock);
    struct launch_in_flight *launch = map_get_item(&all->newest_by_tag, tag);
    if (launch) {
        launch->repetition = repetition;
        repetition->senders = launch->left;
        all->repetitions++;
        await_run(all, launch);
    } else {
        repetition->release(repetition);
    }
    pthread_mutex_unlock(&all->lock);
}

void in_flight_watch_stores(struct in_flight *all, uint64_t tag, struct store_watch *watch) {
    pthread_mutex_lock(&all->lock);
    struct launch_in_flight *launch = map_get_item(&all->newest_by_tag, tag);
    if (launch)
        launch->stores = watch;
    else
        watch->has_equal_values = true;
    pthread_mutex_unlock(&all->lock);
}

void in_flight_time(struct in_flight *all, uint64_t tag, struct admission *admission) {
    pthread_mutex_lock(&all->lock);
    struct launch_in_flight *launch = map_get_item(&all->newest_by_tag, tag);
    if (launch && !launch->cancelled && !launch->admission.cost) {
        budget_begin(admission);
        launch->admission = *admission;
        admission->cost = NULL;
    }
    pthread_mutex_unlock(&all->lock);
}

void in_flight_measure(struct in_flight *all, uint64_t tag, struct launch_times *times,
                       uint64_t size) {
    pthread_mutex_lock(&all->lock);
    struct launch_in_flight *launch = map_get_item(&all->newest_by_tag, tag);
    if (launch && !launch->cancelled && !launch->times) {
        launch->times = times;
        launch->size = size;
        times->pending_size += size;
    }
    pthread_mutex_unlock(&all->lock);
}

bool in_flight_has(struct in_flight *all, uint64_t tag, uint32_t id) {
    pthread_mutex_lock(&all->lock);
    const struct launch_in_flight *launch = map_get_item(&all->newest_by_tag, tag);
    while (launch && launch->id != id)
        launch = launch->older_with_tag;
    pthread_mutex_unlock(&all->lock);
    return launch;
}

/* Its last packets are drained once the pool has been empty, or has been drained once around, since
 * the drain saw that it had ended. */
bool in_flight_end_repetitions(struct in_flight *all, uint64_t position, uint64_t capacity,
                               bool has_moved) {
    if (!all->repetitions)
        return false;
    bool has_removed = false;
    pthread_mutex_lock(&all->lock);
    for (struct launch_in_flight *launch = all->oldest, *next = NULL; launch; launch = next) {
        next = launch->newer;
        struct repetition *repetition = launch->repetition;
        if (!repetition || !*repetition->has_ended)
            continue;
        if (!repetition->limit) {
            repetition->limit = position + capacity;
        } else if (!has_moved || position >= repetition->limit) {
            unlink_launch(all, launch);
            has_removed = true;
        }
    }
    pthread_mutex_unlock(&all->lock);
    return has_removed;
}

void in_flight_sweep(struct in_flight *all) {
    pthread_mutex_lock(&all->lock);
    for (struct launch_in_flight *launch = all->oldest, *next = NULL; launch; launch = next) {
        next = launch->newer;
        if (launch->is_stale)
            unlink_launch(all, launch);
        else
            launch->is_stale = launch->cancelled;
    }
    pthread_mutex_unlock(&all->lock);
}

double in_flight_stalled_seconds(struct in_flight *all) {
    pthread_mutex_lock(&all->lock);
    double seconds = all->head ? seconds_now() - all->head_since : -1;
    pthread_mutex_unlock(&all->lock);
    return seconds;
}

void in_flight_visit(struct in_flight *all, void (*visit)(const struct launch_in_flight *, void *),
                     void *context) {
    pthread_mutex_lock(&all->lock);
    for (const struct launch_in_flight *launch = all->head; launch; launch = launch->newer)
        if (!launch->cancelled && (launch->left || !launch->repetition))
            visit(launch, context);
    pthread_mutex_unlock(&all->lock);
}
