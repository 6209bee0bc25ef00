/* Stands in for the launcher, and writes a simulated trace. Its "program" is a
 * file of lines, or one for each run of confirm, whose names then end in 1 to 4:
 *
 *   process                          begins another one
 *   launch KERNEL [VALUES PLACEMENT] with its digest
 *   omit KERNEL                      a launch that is left out
 *   pass SIDE ADDRESS VALUE [BYTES]  in the last launch
 *   exit STATUS
 */
#include "racetape/logs.h"
#include "racetape/reader.h"
#include "racetape/writer.h"
#include "tests/support/must.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct rt_writer *writer;
static const char *trace;
static struct rt_exit outcome;
static uint64_t launches;

static void put(struct rt_record record) {
    must(rt_write_record(writer, &record));
}

static void open_part(const char *name) {
    must(rt_writer_close(writer));
    must(rt_writer_open(trace, name, 1, &writer));
}

static void begin_process(void) {
    char name[] = "process-0";
    name[sizeof name - 2] = (char)('0' + ++outcome.parts);
    open_part(name);
    launches = 0;
    put((struct rt_record){RT_RECORD_PROCESS, .process = {outcome.parts, "simulated"}});
    put((struct rt_record){RT_RECORD_FRAME, .frame = {1, 0, "main", "/src/app.cu", 7}});
    put((struct rt_record){RT_RECORD_STACK, .stack = {1, 1}});
}

static uint64_t next_number(void) {
    const char *word = strtok(NULL, " \n");
    return word ? strtoull(word, NULL, 0) : 0;
}

static void launch(enum rt_omission omission) {
    const char *name = strtok(NULL, " \n");
    uint64_t kernel = name ? (uint64_t)*name : 0;
    put((struct rt_record){RT_RECORD_KERNEL, .kernel = {kernel, name, RT_ENGINE_INLINE}});
    put((struct rt_record){RT_RECORD_LAUNCH,
                           .launch = {++launches, kernel, 1, 1, 1, .grid = {1, 1, 1},
                                      .block = {1, 1, 1}, .omission = omission}});
    if (!omission) /* Its one thread exits. */
        must(rt_write_packets(writer,
                              (const uint64_t[]){launches | rt_pack(3, RT_PACKET_WORDS) |
                                                     rt_pack(1, RT_PACKET_LAST) |
                                                     rt_pack(RT_PACKET_LOG, RT_PACKET_KIND),
                                                 0, 1},
                              3));
    struct rt_digest digest = {launches, next_number()};
    digest.placement = next_number();
    if (digest.values)
        put((struct rt_record){RT_RECORD_DIGEST, .digest = digest});
}

static void pass(void) {
    struct rt_pass record = {launches, next_number()};
    record.address = next_number();
    record.value = next_number();
    const char *bytes = strtok(NULL, " \n");
    record.value_bytes = bytes ? strtoull(bytes, NULL, 0) : 4;
    put((struct rt_record){RT_RECORD_PASS, .pass = record});
}

static void play(FILE *script) {
    begin_process();
    for (char line[256]; fgets(line, sizeof line, script);) {
        const char *verb = strtok(line, " \n");
        if (!verb)
            continue;
        if (strcmp(verb, "process") == 0)
            begin_process();
        else if (strcmp(verb, "pass") == 0)
            pass();
        else if (strcmp(verb, "exit") == 0)
            outcome.status = next_number();
        else
            launch(strcmp(verb, "omit") == 0 ? RT_OMITTED_BY_COUNT : RT_RECORDED);
    }
}

/* Each file serves once. */
static FILE *open_script(const char *name) {
    FILE *script = fopen(name, "r");
    for (unsigned run = 1; !script && run <= 4; run++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s%u", name, run);
        script = fopen(path, "r");
        unlink(path);
    }
    return script;
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc - 1; i++) {
        trace = strcmp(argv[i], "--output") == 0 ? argv[i + 1] : trace;
        if (strncmp(argv[i], "--", 2) == 0)
            fprintf(stderr, "option %s\n", argv[i]);
    }
    FILE *script = open_script(argv[argc - 1]);
    if (!script || !trace || mkdir(trace, 0777) != 0)
        exit(125);
    play(script);
    fclose(script);
    open_part(RT_RUN_PART);
    put((struct rt_record){RT_RECORD_RUN, .run = {"simulated", "0"}});
    put((struct rt_record){RT_RECORD_EXIT, .exit = outcome});
    must(rt_writer_close(writer));
    return (int)outcome.status;
}
