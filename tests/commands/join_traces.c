/* join_traces OUTPUT TRACE...: simulates one run with the processes of all these traces, and the
 * command of the first. The processes are numbered from 1000. */
#include "racetape/writer.h"
#include "tests/support/must.h"
#include "tests/support/part_reader.h"

#include <stdio.h>
#include <sys/stat.h>

enum {
    FIRST_NUMBER = 1000,
};

static unsigned processes;

static void copy_record(void *writer, const struct rt_record *original) {
    struct rt_record record = *original;
    if (record.kind == RT_RECORD_EXIT)
        record.exit.parts = processes;
    must(rt_write_record(writer, &record));
}

static void copy_packet(void *writer, const struct rt_packet *packet) {
    must(rt_write_packets(writer, packet->words, packet->word_count));
}

static void copy_parts(const char *from, const char *to, bool of_launcher) {
    struct rt_trace *trace = NULL;
    must(rt_trace_open(from, &trace));
    for (const struct rt_part *part = trace->parts; part < trace->parts + trace->part_count;
         part++) {
        if (rt_is_run_part(part->name) != of_launcher)
            continue;
        char name[32] = RT_RUN_PART;
        if (!of_launcher)
            snprintf(name, sizeof name, "process-%u", FIRST_NUMBER + processes++);
        struct rt_writer *writer = NULL;
        must(rt_writer_open(to, name, 1, &writer));
        must(read_part(trace, part, (struct part_visitor){copy_record, copy_packet, writer})
                 ? rt_writer_close(writer)
                 : RT_CORRUPT);
    }
    rt_trace_close(trace);
}

int main(int argc, char **argv) {
    if (argc < 3 || mkdir(argv[1], 0777) != 0)
        return 2;
    for (int i = 2; i < argc; i++)
        copy_parts(argv[i], argv[1], false);
    copy_parts(argv[2], argv[1], true);
    return 0;
}
