/* replay [OPTIONS] SAMPLE: writes a sample's process again through the recorder's output, as the
 * program under `racetape record`. It prints "ready" once it has begun.
 *
 *   -r N  repeats the work N times      -s    makes a chunk of each call and packet
 *   -d N  sleeps N microseconds there   -H    hangs in the first launch
 *   -c    catches SIGINT and SIGTERM    -f    forks a child that exits, past a handler that hangs
 *   -t    first starts a thread with the name of the driver's, and takes as long as a context does
 *   -n    names each round as a test: round 1, and so on
 */
#include "recorder/config/settings.h"
#include "recorder/host/preload/preload.h"
#include "recorder/host/sections.h"
#include "recorder/intercept/shutdown.h"
#include "recorder/output/output.h"
#include "support/system.h"
#include "tests/storage/fake_contexts.h"
#include "tests/support/part_reader.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#pragma weak racetape_set_test

enum {
    CHILD_STATUS = 42,
};

static unsigned long rounds = 1, delay;
static bool is_shredded, hangs, forks, names_tests, has_repeats;
static uint64_t launch_offset, last_launch;
static pid_t parent;
static volatile sig_atomic_t last_signal;

static void end_step(void) {
    if (is_shredded)
        output_flush();
    if (delay)
        sleep_microseconds((uint32_t)delay);
}

static bool is_call(enum rt_record_kind kind) {
    return (kind >= RT_RECORD_LAUNCH && kind <= RT_RECORD_UNSEEN) || kind == RT_RECORD_MOVE;
}

static void note_repeat(void *unused, const struct rt_record *record) {
    (void)unused;
    has_repeats |= record->kind == RT_RECORD_LAUNCH && record->launch.original;
}

/* Each round is recorded anew, so the launch of a sample without repeats never gets one. */
static void renumber(struct rt_launch *launch) {
    last_launch = launch->id += launch_offset;
    launch->original += launch->original ? launch_offset : 0;
    launch->flags &= has_repeats ? UINT64_MAX : ~(uint64_t)RT_LAUNCH_MAY_BE_ORIGINAL;
}

static void replay_record(void *unused, const struct rt_record *original) {
    (void)unused;
    struct rt_record record = *original;
    if (record.kind == RT_RECORD_LAUNCH)
        renumber(&record.launch);
    else if (record.kind == RT_RECORD_MOVE)
        record.move.launch += launch_offset;
    else if (record.kind == RT_RECORD_LAUNCH_FAILED)
        record.launch_failed.launch += launch_offset;
    if (record.kind == RT_RECORD_LAUNCH)
        record.launch.section = current_section();
    else if (record.kind == RT_RECORD_TRANSFER)
        record.transfer.section = current_section();
    else if (record.kind == RT_RECORD_API_ERROR)
        record.api_error.section = current_section();
    if (record.kind == RT_RECORD_PROCESS && !launch_offset)
        output_process(record.process);
    else if (is_call(record.kind) || !launch_offset)
        output_record(&record);
    if (is_call(record.kind))
        end_step();
}

/* SIGUSR1 ends the kernel, and the next launch fails as it does in the recorder. */
static void hang(void) {
    puts("hanging");
    fflush(stdout);
    while (last_signal != SIGUSR1)
        sleep_microseconds(10000);
    hangs = false;
    if (has_shut_down())
        recording_failed("a kernel was launched while the program was exiting");
}

static void replay_packet(void *unused, const struct rt_packet *packet) {
    (void)unused;
    uint64_t words[1024];
    memcpy(words, packet->words, packet->word_count * sizeof *words);
    words[0] += rt_pack(launch_offset, RT_PACKET_LAUNCH);
    fake_launch_in_flight(packet->launch + launch_offset);
    if (hangs)
        hang();
    output_packets(words, packet->word_count);
    end_step();
}

static void replay_round(const struct rt_trace *trace, unsigned long round) {
    char name[32];
    snprintf(name, sizeof name, "round %lu", round + 1);
    if (names_tests)
        racetape_set_test(name);
    if (!read_part(trace, trace->parts, (struct part_visitor){replay_record, replay_packet}))
        abort();
    fake_launch_in_flight(0);
    output_record(&(struct rt_record){RT_RECORD_SYNC}); /* For all contexts. */
    launch_offset = last_launch;
}

static void catch_signal(int number) {
    last_signal = number;
}

static void hang_in_child(void) {
    while (getpid() != parent)
        pause();
}

static bool forked_child_exits(void) {
    parent = getpid();
    atexit(hang_in_child);
    if (fork() == 0) {
        fputs("child\n", stdout);
        exit(CHILD_STATUS);
    }
    int status = 0;
    return wait(&status) > 0 && WEXITSTATUS(status) == CHILD_STATUS;
}

static void *be_driver_thread(void *unused) {
    pthread_setname_np(pthread_self(), "cuda00001400006");
    pause();
    return unused;
}

static void take_option(int option) {
    pthread_t thread;
    if (option == 't' && start_thread_without_signals(&thread, be_driver_thread, NULL) == 0)
        sleep_microseconds(500000);
    rounds = option == 'r' ? strtoul(optarg, NULL, 10) : rounds;
    delay = option == 'd' ? strtoul(optarg, NULL, 10) : delay;
    is_shredded |= option == 's';
    hangs |= option == 'H';
    forks |= option == 'f';
    names_tests |= option == 'n';
    if (option == 'c') {
        sigaction(SIGINT, &(struct sigaction){.sa_handler = catch_signal}, NULL);
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = catch_signal}, NULL);
        sigaction(SIGTERM, &(struct sigaction){.sa_handler = catch_signal}, NULL);
    }
}

int main(int argc, char **argv) {
    for (int option; (option = getopt(argc, argv, "r:d:sHcftn")) != -1;)
        take_option(option);
    struct rt_trace *sample = NULL;
    if (optind == argc || rt_trace_open(argv[optind], &sample) != RT_OK ||
        !read_part(sample, sample->parts, (struct part_visitor){note_repeat}))
        return 2;
    /* As in the recorder, a program runs even if it cannot be recorded. */
    const char *trace = getenv(TRACE_VARIABLE);
    if (trace && getenv("CUDA_INJECTION64_PATH") && output_open(trace))
        shutdown_arm();
    printf("ready %d\n", (int)getpid());
    fflush(stdout);
    for (unsigned long round = 0; round < rounds && !output_is_full(); round++)
        replay_round(sample, round);
    rt_trace_close(sample);
    puts(output_is_full() ? "full" : "done");
    fflush(stdout);
    return forks && !forked_child_exits();
}
