#include "analyzer/database/stall_rows.h"

#include "analyzer/model/warps.h"

/* Threads of one block with consecutive numbers, which wait at one place. */
struct crowd {
    uint32_t launch, frame, location;
    uint32_t block, first, last;
};

struct crowds {
    VECTOR(struct crowd) list;
};

static void add_waiter(struct crowds *crowds, const struct process *process,
                       const struct rt_waiter *waiter) {
    const struct launch *launch = find_launch(process, waiter->launch);
    if (!launch || launch->failed || waiter->block >= launch->blocks ||
        waiter->warp >= warps_per_block(launch))
        return;
    size_t place = map_get(&launch->kernel->site_index, waiter->site);
    struct site site = place ? launch->kernel->sites.items[place - 1] : (struct site){0};
    FOR_EACH_BIT (lane, (uint32_t)waiter->lanes & lanes_of_warp(launch, (unsigned)waiter->warp)) {
        uint32_t thread = (uint32_t)waiter->warp * RT_WARP_LANES + lane;
        PUSH(crowds->list) = (struct crowd){launch->ordinal,         site.frame, site.location,
                                            (uint32_t)waiter->block, thread,     thread};
    }
}

static int compare_groups(const struct crowd *a, const struct crowd *b) {
    int order = COMPARE(a->launch, b->launch);
    order = order ? order : COMPARE(a->block, b->block);
    return order ? order : COMPARE(a->location, b->location);
}

static int compare_crowds(const void *left, const void *right) {
    const struct crowd *a = left;
    const struct crowd *b = right;
    int order = compare_groups(a, b);
    return order ? order : COMPARE(a->first, b->first);
}

static void write_waiters(const struct frame_rows *frames, const struct process *process) {
    struct crowds crowds = {0};
    FOR_EACH (waiter, process->coverage.waiters)
        add_waiter(&crowds, process, waiter);
    SORT(crowds.list, compare_crowds);
    FOR_EACH (crowd, crowds.list) {
        struct crowd *next = crowd + 1;
        if (next < crowds.list.items + crowds.list.count && compare_groups(crowd, next) == 0 &&
            next->first <= crowd->last + 1) {
            next->first = crowd->first;
            continue;
        }
        execute(frames->database, "INSERT INTO waiters VALUES (?, ?, ?, ?, ?)",
                VALUES(number(crowd->launch),
                       frame_row(frames, user_frame(frames->locations, crowd->frame)),
                       number(crowd->block), number(crowd->first), number(crowd->last)));
    }
    RELEASE(crowds.list);
}

void write_stalls(const struct frame_rows *frames, const struct process *process) {
    FOR_EACH (stall, process->coverage.stalls) {
        const struct launch *launch = find_launch(process, stall->launch);
        if (launch && !launch->failed)
            execute(frames->database, "INSERT OR IGNORE INTO stalls VALUES (?, ?)",
                    VALUES(number(launch->ordinal), text(stall_cause_name(stall->cause))));
    }
    write_waiters(frames, process);
}
