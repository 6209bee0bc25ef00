#include "recorder/launcher/launcher.h"

#include "recorder/launcher/machine.h"
#include "recorder/output/markers.h"
#include "support/child.h"
#include "support/system.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    PROGRESS_SECONDS = 10,
    WATCHES_PER_PAUSE = 5,
};

#define ANSWER_SECONDS 2.0 /* For a process to begin saving. One that does not is dead. */
#define SAVING_SECONDS 60.0
#define GRACE_SECONDS 5.0   /* For the program to act on a signal. */
#define LINGER_SECONDS 10.0 /* For descendants to end after the program, or to record more. */
#define NOTICE_SECONDS 1.0

struct supervisor {
    const struct options *options;
    const struct rank_slot *slot;
    struct outcome *outcome;
    struct child child;
    double started_at;
    unsigned reports;
    bool has_ctrl_c;
};

/* Until a signal comes, as when a child ends. */
static void pause_briefly(struct supervisor *supervisor) {
    int signal = 0;
    for (unsigned i = 0; i < WATCHES_PER_PAUSE && !signal; i++) {
        signal = child_await(&supervisor->child, WATCH_SECONDS);
        watch_descendants(&supervisor->outcome->cuda_users);
    }
    reap_descendants(supervisor->child.has_ended ? 0 : supervisor->child.pid);
    if (signal && signal != SIGCHLD)
        marker_touch(INTERRUPT_MARKER);
    supervisor->has_ctrl_c |= signal == SIGINT;
}

static uint64_t recorded_bytes(const struct supervisor *supervisor) {
    return total_up_trace(supervisor->options->output, supervisor->slot, NULL).bytes;
}

/* Whole lines, since the program shares the terminal. */
static void show_progress(struct supervisor *supervisor) {
    unsigned seconds = (supervisor->reports + 1) * PROGRESS_SECONDS;
    if (seconds_now() - supervisor->started_at < seconds)
        return;
    supervisor->reports++;
    rank_slot_heartbeat(supervisor->slot);
    if (isatty(STDERR_FILENO))
        message("recording for %u s, %.1f MB so far", seconds,
                (double)recorded_bytes(supervisor) / 1e6);
}

/* The first launcher of a job to time out does so for all, since mpirun kills the others then. */
static bool has_timed_out(const struct supervisor *supervisor) {
    double limit = supervisor->options->timeout_seconds;
    return limit > 0 &&
           (seconds_now() - supervisor->started_at >= limit || marker_time(TIMEOUT_MARKER) > 0);
}

static void await_saving(struct supervisor *supervisor) {
    for (double start = seconds_now(); seconds_now() - start < SAVING_SECONDS;) {
        bool may_answer = seconds_now() - start < ANSWER_SECONDS;
        if (!markers_visit(NULL, NULL, "%s", may_answer ? OPEN_PREFIX : SAVING_PREFIX))
            return;
        pause_briefly(supervisor);
    }
}

/* False if some are left. SIGKILL is repeated, for those that were forked meanwhile. */
static bool end_with(struct supervisor *supervisor, int signal) {
    signal_descendants(signal);
    for (double start = seconds_now(); seconds_now() - start < GRACE_SECONDS;) {
        pause_briefly(supervisor);
        if (!signal_descendants(signal == SIGKILL ? SIGKILL : 0) && supervisor->child.has_ended)
            return true;
    }
    return false;
}

/* Returns the signal that ended it. */
static int end_program(struct supervisor *supervisor) {
    await_saving(supervisor);
    if (end_with(supervisor, SIGTERM))
        return SIGTERM;
    message("the program ignores SIGTERM; killing it");
    if (!end_with(supervisor, SIGKILL))
        message("the program has not died of SIGKILL; it may be stuck in the driver");
    return SIGKILL;
}

/* Whoever sends SIGTERM will send SIGKILL if need be, but nothing follows Ctrl-C. */
static bool end_if_hung(struct supervisor *supervisor) {
    if (!supervisor->has_ctrl_c || marker_time(HUNG_MARKER, supervisor->slot->part) == 0)
        return false;
    message("ending the program, which cannot act on Ctrl-C while a kernel hangs");
    end_program(supervisor);
    marker_remove(HUNG_MARKER, supervisor->slot->part);
    return true;
}

static struct rt_exit time_out(struct supervisor *supervisor) {
    if (marker_add(TIMEOUT_MARKER))
        message("timed out after %g s: saving the trace and ending the program",
                supervisor->options->timeout_seconds);
    return (struct rt_exit){EXIT_TIMED_OUT, (uint64_t)end_program(supervisor)};
}

static struct rt_exit await_exit(struct supervisor *supervisor) {
    struct child *child = &supervisor->child;
    for (; !child->has_ended; show_progress(supervisor)) {
        if (has_timed_out(supervisor))
            return time_out(supervisor);
        if (end_if_hung(supervisor))
            return (struct rt_exit){EXIT_BY_SIGNAL + SIGINT, SIGINT};
        pause_briefly(supervisor);
    }
    uint64_t signal = WIFSIGNALED(child->status) ? (uint64_t)WTERMSIG(child->status) : 0;
    return (struct rt_exit){signal ? EXIT_BY_SIGNAL + signal : (uint64_t)WEXITSTATUS(child->status),
                            signal};
}

/* One search can miss a process that is forked meanwhile by one that then ends. */
static struct descendant find_survivor(struct supervisor *supervisor) {
    if (!reap_descendants(0))
        return (struct descendant){0};
    struct descendant found = find_running_descendant();
    if (found.pid)
        return found;
    pause_briefly(supervisor);
    return find_running_descendant();
}

/* True if they have ended, or the user has interrupted the wait. */
static bool await_descendants_for(struct supervisor *supervisor, double seconds) {
    struct outcome *outcome = supervisor->outcome;
    for (double start = seconds_now(); (outcome->survivor = find_survivor(supervisor)).pid;) {
        if (seconds_now() - start >= seconds)
            return false;
        if (has_timed_out(supervisor) && outcome->exit.status != EXIT_TIMED_OUT)
            outcome->exit = time_out(supervisor);
        if (seconds_now() - start >= NOTICE_SECONDS && marker_time(INTERRUPT_MARKER) > 0)
            break;
        pause_briefly(supervisor);
        show_progress(supervisor);
    }
    return true;
}

/* What the program has left running is part of the run, but may be a daemon that never ends. So
 * the launcher waits only as long as the trace grows. */
static void await_descendants(struct supervisor *supervisor) {
    if (await_descendants_for(supervisor, NOTICE_SECONDS) || marker_time(INTERRUPT_MARKER) > 0)
        return;
    const struct descendant *survivor = &supervisor->outcome->survivor;
    message("the program has ended; waiting for %s (process %d), which it started", survivor->name,
            (int)survivor->pid);
    for (uint64_t bytes = UINT64_MAX, now; (now = recorded_bytes(supervisor)) != bytes; bytes = now)
        if (await_descendants_for(supervisor, LINGER_SECONDS))
            return;
}

int supervise(const struct options *options, const struct rank_slot *slot,
              struct outcome *outcome) {
    struct supervisor supervisor = {options, slot, outcome, .started_at = seconds_now()};
    adopt_descendants();
    int error = child_start(&supervisor.child, options->operands);
    if (error)
        return error;
    outcome->exit = await_exit(&supervisor);
    await_descendants(&supervisor);
    /* A script may die of Ctrl-C at once, while the process that it started is still saving. */
    if (marker_time(INTERRUPT_MARKER) > 0 && !slot->is_shared) {
        await_saving(&supervisor);
        end_if_hung(&supervisor);
        outcome->survivor = find_survivor(&supervisor);
    }
    child_release(&supervisor.child);
    return 0;
}
