#include "recorder/host/watchpoints.h"

#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    WATCHPOINTS = 4,
    TRAP_OF_EVENT = 6, /* TRAP_PERF, which the C library may not name. */
};

static struct watchpoint watchpoints[WATCHPOINTS];

static int open_event(const struct watchpoint *watchpoint) {
    struct perf_event_attr event = {
        .type = PERF_TYPE_BREAKPOINT,
        .size = sizeof event,
        .sample_period = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .bp_type = watchpoint->only_writes ? HW_BREAKPOINT_W : HW_BREAKPOINT_RW,
        .bp_addr = watchpoint->address,
        .bp_len = HW_BREAKPOINT_LEN_1,
#ifdef PERF_ATTR_SIZE_VER7 /* Linux 5.13 */
        .remove_on_exec = 1,
        .sigtrap = 1,
        .sig_data = (uintptr_t)watchpoint,
#endif
    };
    return (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

struct watchpoint *watchpoint_set(uintptr_t address, bool only_writes) {
    for (struct watchpoint *free = watchpoints; free < watchpoints + WATCHPOINTS; free++) {
        if (free->is_set)
            continue;
        free->address = address;
        free->only_writes = only_writes;
        free->hits = 0;
        free->event = open_event(free);
        free->is_set = free->event >= 0;
        return free->is_set ? free : NULL;
    }
    return NULL;
}

/* A forked child keeps the event open. */
void watchpoint_clear(struct watchpoint *watchpoint) {
    if (!watchpoint)
        return;
    watchpoint_mute(watchpoint);
    watchpoint->is_set = false;
    close(watchpoint->event);
}

struct watchpoint *watchpoint_of_signal(const siginfo_t *info) {
    struct watchpoint *data = NULL; /* si_perf_data, which follows si_addr. */
    memcpy(&data, (const char *)&info->si_addr + sizeof(void *), sizeof(void *));
    for (struct watchpoint *own = watchpoints; own < watchpoints + WATCHPOINTS; own++) {
        if (info->si_signo == SIGTRAP && info->si_code == TRAP_OF_EVENT && data == own) {
            own->hits++;
            return own;
        }
    }
    return NULL;
}

void watchpoint_mute(const struct watchpoint *watchpoint) {
    if (watchpoint->is_set)
        ioctl(watchpoint->event, PERF_EVENT_IOC_DISABLE, 0);
}
