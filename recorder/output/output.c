#include "recorder/output/output.h"

#include "racetape/events.h"
#include "racetape/reader.h"
#include "recorder/output/markers.h"
#include "recorder/output/ranks.h"
#include "support/system.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_COMPRESSORS = 24,
    OTHER_BUSY_THREADS = 2, /* The drain, and the program as it waits for the GPU. */
    LAUNCHER_BYTES = 64,
    NAME_BYTES = 192,
    MESSAGE_BYTES = 1024,
};

static char own_launcher[LAUNCHER_BYTES];
static char part_name[NAME_BYTES];
static struct rt_size_limit limit;
static pthread_rwlock_t open_lock = PTHREAD_RWLOCK_INITIALIZER;
static struct rt_writer *writer; /* Guarded by open_lock. */
static atomic_flag has_failed = ATOMIC_FLAG_INIT;
static atomic_bool is_full, is_cut_off, ignores_failures;

static bool is_alone(const char *launcher) {
    return strcmp(launcher, RT_RUN_PART) == 0;
}

bool is_part_of(const char *part, const char *launcher) {
    const char *dot = strrchr(part, '.');
    return !rt_is_run_part(part) && (is_alone(launcher) || (dot && strcmp(dot + 1, launcher) == 0));
}

static void read_settings(void) {
    const char *launcher = getenv(LAUNCHER_VARIABLE);
    snprintf(own_launcher, sizeof own_launcher, "%s", launcher ? launcher : RT_RUN_PART);
    limit = (struct rt_size_limit){number_setting(MAX_SIZE_VARIABLE), getenv(KEEP_LAST_VARIABLE)};
}

static void choose_name(unsigned attempt) {
    bool is_shared = !is_alone(own_launcher);
    snprintf(part_name, sizeof part_name, "process-%.*s-%d-%u%s%s", (int)strcspn(host_name(), "./"),
             host_name(), (int)getpid(), attempt, is_shared ? "." : "",
             is_shared ? own_launcher : "");
}

pid_t pid_of_part(const char *part) {
    const char *attempt = memrchr(part, '-', strcspn(part, "."));
    const char *pid = attempt ? memrchr(part, '-', (size_t)(attempt - part)) : NULL;
    return pid ? (pid_t)strtol(pid + 1, NULL, 10) : 0;
}

/* From these the launcher finds out whether each host of the job has a recorded process. */
static void mark_spread(void) {
    struct spread spread;
    if (find_spread(&spread))
        marker_add(SPREAD_PREFIX "%016" PRIx64 "-%" PRIx64 "-%" PRIx64 "-%" PRIx64, own_launcher,
                   spread.job, spread.total, spread.here, spread.host);
}

static enum rt_status open_part(const char *trace) {
    markers_use(trace);
    read_settings();
    unsigned threads = usable_processors();
    threads -= threads > 2 * OTHER_BUSY_THREADS ? OTHER_BUSY_THREADS : 0;
    threads = threads < MAX_COMPRESSORS ? threads : MAX_COMPRESSORS;
    enum rt_status status = RT_OK;
    unsigned attempt = 0;
    do { /* A process keeps its pid across exec, and containers may agree in pid and host. */
        choose_name(attempt++);
        status = rt_writer_open_for_run(trace, part_name, threads, limit,
                                        number_setting(RUN_VARIABLE), &writer);
    } while (status == RT_SYSTEM && errno == EEXIST);
    if (status == RT_OK) {
        marker_add(OPEN_PREFIX "%s", part_name);
        mark_spread();
    }
    return status;
}

/* Of all processes that share the limit, only the first tells the user. */
static void report_full(void) {
    if (!marker_add(FULL_MARKER) && errno == EEXIST)
        return;
    if (limit.keeps_last)
        message("recording stops, and the program runs on: nothing more can be deleted to stay "
                "within --max-size. Raise it, or select fewer kernels");
    else
        message("the trace has reached --max-size: recording stops, and the program runs on. "
                "--keep-last would keep the newest launches instead");
}

void output_mark_saving(bool has_hung) {
    marker_add(SAVING_PREFIX "%s", part_name);
    if (has_hung)
        marker_add(HUNG_MARKER, own_launcher);
}

void output_mark_closed(void) {
    marker_remove(OPEN_PREFIX "%s", part_name);
    marker_remove(SAVING_PREFIX "%s", part_name);
}

static enum rt_status write_record(const struct rt_record *record) {
    pthread_rwlock_rdlock(&open_lock);
    enum rt_status status = writer ? rt_write_record(writer, record) : RT_OK;
    pthread_rwlock_unlock(&open_lock);
    return status;
}

static void report_failure(const char *text) {
    message("recording failed: %s", text);
    write_record(&(struct rt_record){RT_RECORD_FAILURE, .failure.message = text});
    marker_add(FAILED_MARKER, own_launcher);
}

void recording_failed(const char *format, ...) {
    if (ignores_failures || atomic_flag_test_and_set(&has_failed))
        return;
    char text[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    report_failure(is_cut_off ? "the program went on after a kernel seemed to hang" : text);
}

static void check(enum rt_status status) {
    if (status == RT_OK)
        return;
    if (status != RT_FULL && status != RT_SYSTEM) {
        recording_failed("cannot write the trace: %s", rt_status_text(status));
        return;
    }
    if (atomic_exchange(&is_full, true))
        return;
    if (status == RT_FULL) {
        report_full();
        return;
    }
    char text[MESSAGE_BYTES];
    snprintf(text, sizeof text,
             "cannot write the trace: %s. The program runs on, and what was written is usable",
             rt_status_text(status));
    report_failure(text);
}

void report_out_of_memory(void) {
    recording_failed("out of host memory");
}

void *allocate_or_fail(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory)
        report_out_of_memory();
    return memory;
}

bool output_open(const char *trace) {
    enum rt_status status = open_part(trace);
    if (status != RT_OK)
        recording_failed("cannot write to %s on %s: %s", trace, host_name(),
                         rt_status_text(status));
    return status == RT_OK;
}

/* A small first chunk fits even a full trace, so that each part tells whose it is. */
void output_process(struct rt_process process) {
    process.pid = (uint64_t)getpid();
    process.host = host_name();
    process.rank = rank_in_job();
    output_record(&(struct rt_record){RT_RECORD_PROCESS, .process = process});
    output_flush();
}

bool output_is_full(void) {
    return is_full;
}

void output_record(const struct rt_record *record) {
    check(write_record(record));
}

static void write_packets(const uint64_t *words, size_t count) {
    pthread_rwlock_rdlock(&open_lock);
    enum rt_status status = writer ? rt_write_packets(writer, words, count) : RT_OK;
    pthread_rwlock_unlock(&open_lock);
    check(status);
}

void output_packets(const uint64_t *words, size_t count) {
    if (!is_cut_off) {
        write_packets(words, count);
        return;
    }
    struct rt_cursor cursor = {(const uint8_t *)words, (const uint8_t *)(words + count)};
    for (struct rt_packet packet; rt_next_packet(&cursor, &packet) == RT_OK;)
        if (packet.launch)
            write_packets(packet.words, packet.word_count);
}

void output_flush(void) {
    pthread_rwlock_rdlock(&open_lock);
    enum rt_status status = writer ? rt_writer_flush(writer) : RT_OK;
    pthread_rwlock_unlock(&open_lock);
    check(status);
}

void output_cut_off(bool is_program_ending) {
    ignores_failures = is_program_ending;
    is_cut_off = true;
}

void output_close(void) {
    pthread_rwlock_wrlock(&open_lock);
    struct rt_writer *closing = writer;
    writer = NULL;
    pthread_rwlock_unlock(&open_lock);
    check(rt_writer_close(closing));
    output_mark_closed();
}
