#include "recorder/inject/output.h"

#include "racetape/writer.h"
#include "recorder/settings.h"
#include "recorder/storage/ranks.h"
#include "support/system.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_COMPRESSORS = 12,
    MESSAGE_BYTES = 1024,
};

static pthread_rwlock_t open_lock = PTHREAD_RWLOCK_INITIALIZER;
static struct rt_writer *writer; /* Guarded by open_lock. */
static char marker_path[PATH_MAX];
static atomic_flag has_failed = ATOMIC_FLAG_INIT;
static atomic_bool is_full;

static enum rt_status write_record(const struct rt_record *record) {
    pthread_rwlock_rdlock(&open_lock);
    enum rt_status status = writer ? rt_write_record(writer, record) : RT_OK;
    pthread_rwlock_unlock(&open_lock);
    return status;
}

void recording_failed(const char *format, ...) {
    if (atomic_flag_test_and_set(&has_failed))
        return;
    char text[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    message("recording failed: %s", text);
    write_record(&(struct rt_record){RT_RECORD_FAILURE, .failure.message = text});
    int marker = open(marker_path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (marker >= 0)
        close(marker);
}

static void check(enum rt_status status) {
    if (status == RT_SYSTEM)
        is_full = true;
    if (status != RT_OK)
        recording_failed("cannot write the trace: %s", rt_status_text(status));
}

void *allocate_or_fail(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory)
        recording_failed("out of host memory");
    return memory;
}

bool output_open(const char *trace) {
    snprintf(marker_path, sizeof marker_path, "%s/%s", trace, FAILURE_MARKER);
    unsigned threads = (usable_processors() * 3 + 3) / 4;
    threads = threads < MAX_COMPRESSORS ? threads : MAX_COMPRESSORS;
    enum rt_status status = RT_OK;
    unsigned attempt = 0;
    do { /* A process keeps its pid across exec. */
        char part[NAME_MAX];
        snprintf(part, sizeof part, "process-%d-%u", (int)getpid(), attempt++);
        status = rt_writer_open(trace, part, threads, &writer);
    } while (status == RT_SYSTEM && errno == EEXIST);
    check(status);
    return status == RT_OK;
}

void output_identify(struct rt_process *process) {
    process->host = host_name();
    process->rank = rank_in_job();
}

bool output_is_full(void) {
    return is_full;
}

void output_record(const struct rt_record *record) {
    check(write_record(record));
}

void output_packets(const uint64_t *words, size_t count) {
    pthread_rwlock_rdlock(&open_lock);
    enum rt_status status = writer ? rt_write_packets(writer, words, count) : RT_OK;
    pthread_rwlock_unlock(&open_lock);
    check(status);
}

void output_flush(void) {
    pthread_rwlock_rdlock(&open_lock);
    enum rt_status status = writer ? rt_writer_flush(writer) : RT_OK;
    pthread_rwlock_unlock(&open_lock);
    check(status);
}

void output_close(void) {
    pthread_rwlock_wrlock(&open_lock);
    struct rt_writer *closing = writer;
    writer = NULL;
    pthread_rwlock_unlock(&open_lock);
    check(rt_writer_close(closing));
}
