/* reread_sources FROM TO: copies a sample's process into the trace TO, with the source that the
 * recorder's code finds for its frames now. Their files are sought in the current directory. */
#include "recorder/output/output.h"
#include "recorder/output/sources.h"
#include "tests/support/part_reader.h"

#include <string.h>

static void copy_record(void *unused, const struct rt_record *original) {
    (void)unused;
    struct rt_record record = *original;
    if (record.kind == RT_RECORD_FRAME && *record.frame.text) {
        record.frame.file = basename(record.frame.file);
        record.frame.text = NULL;
        add_source(&record.frame, 0);
    }
    if (record.kind != RT_RECORD_EXCERPT)
        output_record(&record);
}

static void copy_packet(void *unused, const struct rt_packet *packet) {
    (void)unused;
    output_packets(packet->words, packet->word_count);
}

int main(int argc, char **argv) {
    struct rt_trace *trace = NULL;
    if (argc != 3 || !output_open(argv[2]) || rt_trace_open(argv[1], &trace) != RT_OK)
        return 2;
    bool is_copied = true;
    for (size_t i = 0; i < trace->part_count; i++)
        is_copied &=
            rt_is_run_part(trace->parts[i].name) ||
            read_part(trace, &trace->parts[i], (struct part_visitor){copy_record, copy_packet});
    output_close();
    rt_trace_close(trace);
    return is_copied ? 0 : 2;
}
