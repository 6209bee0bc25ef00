#include "recorder/storage/parts.h"

#include "racetape/reader.h"
#include "recorder/storage/markers.h"
#include "recorder/storage/ranks.h"
#include "support/system.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_COMPRESSORS = 12,
    LAUNCHER_BYTES = 64,
    NAME_BYTES = 192,
};

static char own_launcher[LAUNCHER_BYTES];
static char name[NAME_BYTES];
static struct rt_size_limit limit;

static bool is_alone(const char *launcher) {
    return strcmp(launcher, RT_RUN_PART) == 0;
}

bool is_part_of(const char *part, const char *launcher) {
    const char *dot = strrchr(part, '.');
    return !rt_is_run_part(part) && (is_alone(launcher) || (dot && strcmp(dot + 1, launcher) == 0));
}

static void read_settings(void) {
    const char *launcher = getenv(LAUNCHER_VARIABLE);
    const char *bytes = getenv(MAX_SIZE_VARIABLE);
    snprintf(own_launcher, sizeof own_launcher, "%s", launcher ? launcher : RT_RUN_PART);
    limit =
        (struct rt_size_limit){bytes ? strtoull(bytes, NULL, 10) : 0, getenv(KEEP_LAST_VARIABLE)};
}

static void choose_name(unsigned attempt) {
    bool is_shared = !is_alone(own_launcher);
    snprintf(name, sizeof name, "process-%.*s-%d-%u%s%s", (int)strcspn(host_name(), "./"),
             host_name(), (int)getpid(), attempt, is_shared ? "." : "",
             is_shared ? own_launcher : "");
}

/* From these the launcher learns whether each host of the job has a recorded process. */
static void tell_spread(void) {
    struct spread spread;
    if (find_spread(&spread))
        marker_add(SPREAD_PREFIX "%016" PRIx64 "-%" PRIx64 "-%" PRIx64 "-%" PRIx64, own_launcher,
                   spread.job, spread.total, spread.here, spread.host);
}

enum rt_status part_open(const char *trace, struct rt_writer **writer) {
    markers_use(trace);
    read_settings();
    unsigned threads = (usable_processors() * 3 + 3) / 4;
    threads = threads < MAX_COMPRESSORS ? threads : MAX_COMPRESSORS;
    enum rt_status status = RT_OK;
    unsigned attempt = 0;
    do { /* A process keeps its pid across exec, and containers may agree in pid and host. */
        choose_name(attempt++);
        status = rt_writer_open_limited(trace, name, threads, limit, writer);
    } while (status == RT_SYSTEM && errno == EEXIST);
    if (status == RT_OK) {
        marker_add(OPEN_PREFIX "%s", name);
        tell_spread();
    }
    return status;
}

void part_tell_full(void) {
    if (!marker_add(FULL_MARKER) && errno == EEXIST)
        return;
    if (limit.keeps_last)
        message("recording stops, and the program runs on: nothing more can be deleted to stay "
                "within --max-size. Raise it, or select fewer kernels");
    else
        message("the trace has reached --max-size: recording stops, and the program runs on. "
                "--keep-last would keep the newest launches instead");
}

void part_tell_failure(void) {
    marker_add(FAILED_MARKER, own_launcher);
}

void part_tell_saving(bool has_hung) {
    marker_add(SAVING_PREFIX "%s", name);
    if (has_hung)
        marker_add(HUNG_MARKER, own_launcher);
}

void part_tell_closed(void) {
    marker_remove(OPEN_PREFIX "%s", name);
    marker_remove(SAVING_PREFIX "%s", name);
}
