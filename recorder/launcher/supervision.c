#include "recorder/launcher/supervision.h"

#include "recorder/launcher/descendants.h"
#include "recorder/launcher/outcome.h"
#include "recorder/storage/markers.h"
#include "support/child.h"
#include "support/system.h"

#include <sys/wait.h>
#include <unistd.h>

enum {
    PROGRESS_SECONDS = 10,
};

#define POLL_SECONDS 0.1
#define ANSWER_SECONDS 2.0 /* For a process to begin saving. One that does not is dead. */
#define SAVING_SECONDS 60.0
#define GRACE_SECONDS 5.0 /* For the program to act on a signal. */

struct supervisor {
    const struct options *options;
    const struct seat *seat;
    struct child child;
    double started_at;
    unsigned reports;
    bool has_ctrl_c;
};

static void pause_briefly(struct supervisor *supervisor) {
    int signal = child_await(&supervisor->child, POLL_SECONDS);
    descendants_reap(supervisor->child.has_ended ? 0 : supervisor->child.pid);
    if (signal && signal != SIGCHLD)
        marker_touch(INTERRUPT_MARKER);
    supervisor->has_ctrl_c |= signal == SIGINT;
}

/* Whole lines, since the program shares the terminal. */
static void show_life(struct supervisor *supervisor) {
    unsigned seconds = (supervisor->reports + 1) * PROGRESS_SECONDS;
    if (seconds_now() - supervisor->started_at < seconds)
        return;
    supervisor->reports++;
    seat_keep_warm(supervisor->seat);
    if (isatty(STDERR_FILENO))
        message("recording for %u s, %.1f MB so far", seconds,
                (double)survey_trace(supervisor->options->trace, supervisor->seat).bytes / 1e6);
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
    descendants_signal(signal);
    for (double start = seconds_now(); seconds_now() - start < GRACE_SECONDS;) {
        pause_briefly(supervisor);
        if (!descendants_signal(signal == SIGKILL ? SIGKILL : 0) && supervisor->child.has_ended)
            return true;
    }
    return false;
}

/* Returns the signal that it took. */
static int end_program(struct supervisor *supervisor) {
    await_saving(supervisor);
    if (end_with(supervisor, SIGTERM))
        return SIGTERM;
    message("the program ignores SIGTERM; killing it");
    if (!end_with(supervisor, SIGKILL))
        message("the program has not died of SIGKILL; it may be stuck in the driver");
    return SIGKILL;
}

/* Whoever sends SIGTERM follows it up, but Ctrl-C has no such sequel. */
static bool end_if_hung(struct supervisor *supervisor) {
    if (!supervisor->has_ctrl_c || marker_time(HUNG_MARKER, supervisor->seat->part) == 0)
        return false;
    message("ending the program, which cannot act on Ctrl-C while a kernel hangs");
    end_program(supervisor);
    marker_remove(HUNG_MARKER, supervisor->seat->part);
    return true;
}

static struct rt_exit await_exit(struct supervisor *supervisor) {
    struct child *child = &supervisor->child;
    for (; !child->has_ended; show_life(supervisor)) {
        if (has_timed_out(supervisor)) {
            if (marker_add(TIMEOUT_MARKER))
                message("timed out after %g s: saving the trace and ending the program",
                        supervisor->options->timeout_seconds);
            return (struct rt_exit){EXIT_TIMED_OUT, (uint64_t)end_program(supervisor)};
        }
        if (end_if_hung(supervisor))
            return (struct rt_exit){EXIT_BY_SIGNAL + SIGINT, SIGINT};
        pause_briefly(supervisor);
    }
    uint64_t signal = WIFSIGNALED(child->status) ? (uint64_t)WTERMSIG(child->status) : 0;
    return (struct rt_exit){signal ? EXIT_BY_SIGNAL + signal : (uint64_t)WEXITSTATUS(child->status),
                            signal};
}

int supervise(const struct options *options, const struct seat *seat, struct rt_exit *exit) {
    struct supervisor supervisor = {options, seat, .started_at = seconds_now()};
    descendants_adopt();
    int error = child_start(&supervisor.child, options->command);
    if (error)
        return error;
    *exit = await_exit(&supervisor);
    /* A script may die of Ctrl-C at once, while the process that it started is still saving. */
    if (marker_time(INTERRUPT_MARKER) > 0 && !seat->is_shared) {
        await_saving(&supervisor);
        end_if_hung(&supervisor);
    }
    child_release(&supervisor.child);
    return 0;
}
