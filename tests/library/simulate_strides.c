/* simulate_strides TRACE: writes the trace of one simulated warp. Each line of the input becomes an
 * access to shared memory on that line of strides.cu: its lanes and bytes as masks, the distance
 * between lanes, and how often it is repeated one byte further. This is both C and C++. */
#include <racetape/tokens.h>
#include <racetape/writer.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_WORDS = 256,
    WORDS_PER_ACCESS = 4,
};

static struct rt_writer *writer;
static struct rt_record record;

static void must(enum rt_status status) {
    if (status != RT_OK)
        errx(2, "%s", rt_status_text(status));
}

static void put(enum rt_record_kind kind) {
    record.kind = kind;
    must(rt_write_record(writer, &record));
    memset(&record, 0, sizeof record);
}

static uint64_t *add_access(uint64_t *words, uint64_t line, char *text) {
    record.frame.id = record.frame.line = line;
    record.frame.file = "strides.cu";
    put(RT_RECORD_FRAME);
    record.site.kernel = 1;
    record.site.key = record.site.frame = line;
    put(RT_RECORD_SITE);

    uint64_t lanes = strtoull(text, &text, 16);
    uint64_t bytes = strtoull(text, &text, 16);
    uint64_t stride = strtoull(text, &text, 10);
    uint64_t repeats = strtoull(text, &text, 10);
    *words++ = rt_pack(RT_TOKEN_STRIDED, RT_TOKEN_TYPE) | rt_pack(line, RT_TOKEN_SITE) |
               rt_pack(bytes, RT_SHAPE_BYTES) |
               rt_pack(RT_ACCESS_READ | RT_ACCESS_SHARED, RT_SHAPE_FLAGS);
    *words++ = rt_pack(lanes, RT_TOKEN_LANES) | rt_pack(stride, RT_SHAPE_LANE_STRIDE);
    *words++ = rt_pack(0x1000, RT_SHAPE_ADDRESS);
    if (repeats)
        *words++ = rt_pack(RT_TOKEN_RUN, RT_TOKEN_TYPE) | rt_pack(1, RT_RUN_STRIDE) |
                   rt_pack(repeats, RT_RUN_COUNT);
    return words;
}

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    must(rt_writer_open(argv[1], "process", 1, &writer));
    uint64_t words[MOST_WORDS] = {0};
    uint64_t *end = words + RT_PACKET_HEADER_WORDS;
    uint64_t line = 0;
    for (char text[80];
         end + WORDS_PER_ACCESS <= words + MOST_WORDS && fgets(text, sizeof text, stdin);)
        end = add_access(end, ++line, text);

    record.kernel.id = 1;
    put(RT_RECORD_KERNEL);
    record.launch.id = record.launch.kernel = 1;
    for (int axis = 0; axis < 3; axis++) {
        record.launch.grid[axis] = 1;
        record.launch.block[axis] = axis ? 1 : RT_WARP_LANES;
    }
    put(RT_RECORD_LAUNCH);
    size_t count = (size_t)(end - words);
    words[0] =
        rt_pack(1, RT_PACKET_LAUNCH) | rt_pack(count, RT_PACKET_WORDS) | rt_pack(1, RT_PACKET_LAST);
    must(rt_write_packets(writer, words, count));
    must(rt_writer_close(writer));

    must(rt_writer_open(argv[1], "run", 1, &writer));
    put(RT_RECORD_RUN);
    record.exit.parts = 1;
    put(RT_RECORD_EXIT);
    must(rt_writer_close(writer));
    return 0;
}
