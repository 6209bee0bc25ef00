#include "analyzer/cli/background.h"

#include "analyzer/base/delays.h"
#include "analyzer/cli/commands.h"
#include "analyzer/cli/follow.h"
#include "analyzer/database/store.h"
#include "analyzer/pipeline/analysis.h"
#include "analyzer/pipeline/costs.h"
#include "analyzer/pipeline/spent_launches.h"
#include "analyzer/report/printing.h"
#include "support/message.h"
#include "support/paths.h"
#include "support/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* A shorter run is left to its report. */
#define SILENT_SECONDS 2.0

/* At the end, the follower may finish its pass. On a busy machine it is slower than the command
 * would be, so it may lose only a second and so many times as long as it has been at it. */
#define GRACE_SECONDS 1.0
#define GRACE_FACTOR 2
#define MEASURED_SECONDS 0.1

enum {
    POLL_MICROSECONDS = 500,
    FIRST_PROGRESS_SECONDS = 5,
    KEPT_BYTES = 256 << 20,
    NICENESS = 10,    /* With more, a busy machine would be slow to let a child end. */
    MEMORY_SHARE = 4, /* Without --memory, a child takes one part in so many. */
};

/* The kernel then ends this process first if memory runs out. */
static void yield_to_program(void) {
    static const char most[] = "1000";
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + NICENESS);
    FILE *score = fopen("/proc/self/oom_score_adj", "we");
    if (score) {
        fputs(most, score);
        fclose(score);
    }
}

/* Its standard output is the command's standard error. Its messages go nowhere:
 * whatever is wrong with the trace, the last analysis will tell. */
static bool redirect_streams(void) {
    int nowhere = open("/dev/null", O_RDWR);
    return nowhere > STDERR_FILENO && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0 &&
           dup2(nowhere, STDIN_FILENO) >= 0 && dup2(nowhere, STDERR_FILENO) >= 0 &&
           setvbuf(stdout, NULL, _IOFBF, 0) == 0;
}

/* Of the signals that the terminal or a scheduler sends to the whole group, only Ctrl-Z counts for
 * the child. It ends with the command. */
static pid_t start_child(void (*run)(struct background *), struct background *background) {
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGTSTP);
    sigdelset(&blocked, SIGBUS); /* A spill handles it. */
    sigprocmask(SIG_SETMASK, &blocked, &before);
    signal(SIGCHLD, SIG_DFL); /* Its id must stay its own until it is waited for. */
    pid_t parent = getpid();
    pid_t child = fork();
    if (child) {
        sigprocmask(SIG_SETMASK, &before, NULL);
        return child;
    }
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent && redirect_streams()) {
        yield_to_program();
        run(background);
    }
    _exit(EXIT_CLEAN);
}

static void end_child(pid_t child) {
    if (child > 0 && kill(child, SIGKILL) == 0)
        while (waitpid(child, NULL, 0) < 0 && errno == EINTR)
            continue;
}

static void sleep_until(double time) {
    for (double left; (left = time - seconds_now()) > 0;)
        sleep_microseconds((uint32_t)(1e6 * (left < 1 ? left : 1)));
}

static void *flush_later(void *background) {
    sleep_until(((const struct background *)background)->started_at + SILENT_SECONDS);
    fflush(stdout);
    return NULL;
}

/* The first that would fail the check. A call that has failed may yet be tried again. */
static bool show_first_hazard(struct background *background, const char *path) {
    struct database database;
    sqlite3_stmt *hazard =
        open_with_triage(&database, path, background->triage)
            ? query(&database,
                    "SELECT * FROM shown_hazards WHERE id IN failing_hazards AND class != 'api'"
                    " ORDER BY leader != id, id",
                    NO_VALUES)
            : NULL;
    bool has_one = hazard && next_row(&database, hazard);
    if (has_one) {
        fputs("racetape: so far, ", stdout);
        print_in_brief(hazard);
        fputs(*column_text(hazard, "short_kernel") ? " in " : "", stdout);
        print_name(column_text(hazard, "short_kernel"));
        putchar('\n');
        start_thread_without_signals(&(pthread_t){0}, flush_later, background);
    }
    database_close(&database);
    return has_one;
}

static uint64_t sum_severities(const struct results *results) {
    struct findings all = all_findings(results);
    uint64_t sum = 0;
    FOR_EACH (finding, all.list)
        sum += best_witness(finding)->severity;
    findings_release(&all);
    return sum;
}

static struct options bound_child(const struct background *background) {
    struct options options = *background->options;
    options.memory_bytes =
        options.memory_bytes ? options.memory_bytes : memory_limit() / MEMORY_SHARE;
    bound_memory_for(&options, background->cache_path);
    return options;
}

/* Only a database can be triaged, so one is written whenever the findings have changed. */
static void follow(struct background *background) {
    struct options options = bound_child(background);
    struct following following = {background->trace, INFINITY, threads_for(&options)};
    struct analysis analysis = {threads_for(&options), .finds_spent = !options.output,
                                .reading_since = background->reading_since};
    const char *kept = getenv("RACETAPE_TEST_KEPT_BYTES");
    struct discarder discarder = {kept ? strtoull(kept, NULL, 10) : KEPT_BYTES,
                                  background->mark_path};
    struct output interim = {format_text("%s/run.db", background->directory), .is_temporary = true};
    uint64_t triaged = 0;
    bool has_shown = false;
    for (struct recording *recording; (recording = await_growth(&following)) && !following.is_over;
         recording_close(recording)) {
        if (!recording->launch_count)
            continue;
        analysis.cache = analysis.cache ? analysis.cache : cache_open(background->cache_path);
        if (!analysis.cache || !cache_is_sound(analysis.cache))
            return;
        struct results *results = results_create(recording);
        run_analysis(results, &analysis);
        following.packet_seconds = results->packet_seconds;
        cache_commit(analysis.cache);
        discard_spent_chunks(&discarder, results, analysis.cache);
        uint64_t severities = has_shown ? triaged : sum_severities(results);
        if (severities != triaged && store_results(results, &interim))
            has_shown = show_first_hazard(background, interim.path);
        triaged = severities;
        results_free(results);
    }
}

/* Whole lines and few of them, since the program has the terminal too. */
static void show_progress(struct background *background) {
    bound_child(background);
    for (uint64_t seconds = FIRST_PROGRESS_SECONDS;; seconds *= 2) {
        sleep_until(background->started_at + (double)seconds);
        struct recording *recording = recording_open(background->trace);
        if (recording && recording->launch_count) {
            printf("racetape: after %" PRIu64 " s, ", seconds);
            print_recorded(stdout, recording);
            fflush(stdout);
        }
        recording_close(recording);
    }
}

/* Under --keep-last, the launches that a follower checks are gone by the end. */
void background_start(struct background *background, const char *work) {
    background->directory = format_text("%s/background", work);
    background->cache_path = format_text("%s/run.db.resume", background->directory);
    background->mark_path = format_text("%s/discarded", background->directory);
    background->started_at = seconds_now();
    void *shared = mmap(NULL, sizeof *background->reading_since, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    background->reading_since = shared == MAP_FAILED ? NULL : shared;
    if (!background->options->keep_last && mkdir(background->directory, S_IRWXU) == 0)
        background->follower = start_child(follow, background);
    if (isatty(STDERR_FILENO))
        background->progress = start_child(show_progress, background);
}

static void tell_how_to_resume(const char *directory) {
    message("some of its events were discarded, so add '--force -o %s/run.db' to resume from "
            "their results",
            directory);
}

static bool is_running(pid_t child) {
    siginfo_t change = {0};
    return waitid(P_PID, (id_t)child, &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) == 0 &&
           !change.si_pid;
}

/* False once the pass that began at `since` is over. */
static bool watch_pass(const struct background *background, double since, double until) {
    while (*background->reading_since == since && is_running(background->follower)) {
        if (seconds_now() >= until)
            return true;
        sleep_microseconds(POLL_MICROSECONDS);
    }
    return false;
}

/* What a pass has done for a launch is lost unless it finishes that. */
static void await_pass(const struct background *background) {
    if (!background->reading_since)
        return;
    double since = *background->reading_since;
    if (since <= 0)
        return;
    char *process = format_text("/proc/%d", (int)background->follower);
    struct thread_times before = read_thread_times(process);
    double start = seconds_now();
    double grace = GRACE_SECONDS + GRACE_FACTOR * (start - since);
    while (grace > 0 && watch_pass(background, since, start + MEASURED_SECONDS)) {
        struct thread_times after = read_thread_times(process);
        double now = seconds_now();
        grace -= lost_seconds(before, after, now - start);
        before = after;
        start = now;
    }
    free(process);
}

void background_stop(struct background *background) {
    end_child(background->progress);
    await_pass(background);
    end_child(background->follower);
    if (background->reading_since)
        munmap((void *)background->reading_since, sizeof *background->reading_since);
    background->reading_since = NULL;
    background->follower = background->progress = 0;
    background->has_discarded = access(background->mark_path, F_OK) == 0;
    background->hook = (struct exit_hook){tell_how_to_resume, background->directory};
    if (background->has_discarded)
        push_exit_hook(&background->hook);
}

static struct results *analyze_with(struct cache *cache, const struct background *background,
                                    const struct recording *recording) {
    struct results *results = results_create(recording);
    run_analysis(results, &(struct analysis){threads_for(background->options), cache});
    return results;
}

struct results *finish_analysis(const struct background *background,
                                const struct recording *recording) {
    struct cache *cache =
        access(background->cache_path, F_OK) == 0 ? cache_take_over(background->cache_path) : NULL;
    struct results *results = analyze_with(cache, background, recording);
    if (!cache_close(cache)) {
        results_free(results);
        results = analyze_with(NULL, background, recording);
    }
    if (background->has_discarded && results->problems.has_unread_chunk)
        message("events that were discarded during the run are needed after all, and show as "
                "damaged data; -o DIR keeps them");
    return results;
}

void background_release(struct background *background) {
    if (background->has_discarded)
        pop_exit_hook(&background->hook);
    remove_tree(background->directory);
    free(background->directory);
    free(background->cache_path);
    free(background->mark_path);
}
