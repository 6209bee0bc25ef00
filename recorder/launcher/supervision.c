#include "recorder/launcher/launcher.h"

#include "recorder/launcher/machine.h"
#include "recorder/output/markers.h"
#include "support/child.h"
#include "support/system.h"

#include <dirent.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_UNRELATED = 256,
    MAX_GENERATIONS = 1024,
    PROGRESS_SECONDS = 10,
};

/* Children of a shell that has made itself the launcher by exec, such as a tee of its output. */
static pid_t unrelated[MAX_UNRELATED];
static size_t unrelated_count;

/* 0 if it is gone. */
static pid_t parent_of(pid_t process) {
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/stat", (int)process);
    FILE *file = fopen(text, "re");
    text[file ? fread(text, 1, sizeof text - 1, file) : 0] = '\0';
    if (file)
        fclose(file);
    const char *name_end = strrchr(text, ')');
    return name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

/* Descendants share the launcher's process group, so that they can read the terminal, and may leave
 * it. So they are found through /proc. */
static bool is_descendant(pid_t process) {
    for (unsigned generation = 0; process > 1 && generation < MAX_GENERATIONS; generation++) {
        for (size_t i = 0; i < unrelated_count; i++)
            if (unrelated[i] == process)
                return false;
        process = parent_of(process);
        if (process == getpid())
            return true;
    }
    return false;
}

static pid_t next_descendant(DIR *processes) {
    for (const struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (is_descendant(process))
            return process;
    }
    if (processes)
        closedir(processes);
    return 0;
}

/* Before the program starts. From then on its orphans become the launcher's children. */
static void adopt_descendants(void) {
    siginfo_t info;
    bool has_children = waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT) == 0;
    DIR *processes = has_children ? opendir("/proc") : NULL;
    for (pid_t process; (process = next_descendant(processes));)
        if (unrelated_count < MAX_UNRELATED)
            unrelated[unrelated_count++] = process;
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static void reap_descendants(pid_t program) {
    for (;;) {
        siginfo_t info = {0};
        waitid(P_ALL, 0, &info, WEXITED | WNOHANG | WNOWAIT);
        if (!info.si_pid || info.si_pid == program)
            return;
        waitpid(info.si_pid, NULL, 0);
    }
}

/* Returns how many are alive. Signal 0 only counts. */
static unsigned signal_descendants(int signal) {
    unsigned count = 0;
    DIR *processes = opendir("/proc");
    for (pid_t process; (process = next_descendant(processes));)
        count += kill(process, signal) == 0;
    return count;
}

#define POLL_SECONDS 0.1
#define ANSWER_SECONDS 2.0 /* For a process to begin saving. One that does not is dead. */
#define SAVING_SECONDS 60.0
#define GRACE_SECONDS 5.0 /* For the program to act on a signal. */

struct supervisor {
    const struct options *options;
    const struct rank_slot *slot;
    struct child child;
    double started_at;
    unsigned reports;
    bool has_ctrl_c;
};

static void pause_briefly(struct supervisor *supervisor) {
    int signal = child_await(&supervisor->child, POLL_SECONDS);
    reap_descendants(supervisor->child.has_ended ? 0 : supervisor->child.pid);
    if (signal && signal != SIGCHLD)
        marker_touch(INTERRUPT_MARKER);
    supervisor->has_ctrl_c |= signal == SIGINT;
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
                (double)total_up_trace(supervisor->options->output, supervisor->slot).bytes / 1e6);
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

static struct rt_exit await_exit(struct supervisor *supervisor) {
    struct child *child = &supervisor->child;
    for (; !child->has_ended; show_progress(supervisor)) {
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

int supervise(const struct options *options, const struct rank_slot *slot, struct rt_exit *exit) {
    struct supervisor supervisor = {options, slot, .started_at = seconds_now()};
    adopt_descendants();
    int error = child_start(&supervisor.child, options->operands);
    if (error)
        return error;
    *exit = await_exit(&supervisor);
    /* A script may die of Ctrl-C at once, while the process that it started is still saving. */
    if (marker_time(INTERRUPT_MARKER) > 0 && !slot->is_shared) {
        await_saving(&supervisor);
        end_if_hung(&supervisor);
    }
    child_release(&supervisor.child);
    return 0;
}
