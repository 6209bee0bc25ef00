/* Lists the bank conflicts in a trace; see libracetape(3).
 *
 *     cc bank_conflicts.c -o bank_conflicts $(pkg-config --cflags --libs racetape)
 *
 * Shared memory has 32 banks, each of which serves one 4-byte word in a pass. For each source line,
 * this prints the passes of its worst access, and how few would do for that many words. */
#include <racetape/blocks.h>

#include <ctype.h>
#include <err.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    BANKS = 32,
    WORD_BYTES = 4,
    LANE_BYTES = 16,
    EXIT_TROUBLE = 2,
    EXIT_PARTIAL = 3
};
enum {
    NOT_BY_LANES = RT_SITE_TRANSFER | RT_SITE_MATRIX | RT_SITE_BULK_GROUP | RT_SITE_ASYNC_PROXY,
    UNSEEN_CODE = RT_UNRECORDED_CHILD_LAUNCH | RT_UNRECORDED_CODE | RT_UNRECORDED_INSTRUCTION,
};

/* A line of a file, or line 0 of a kernel without line info. */
struct place {
    const char *name;
    unsigned long long line;
    unsigned passes, fewest;
};

static void *places; /* A tree of tsearch. */

/* A warp with lost events ends with RT_CORRUPT, which rt_losses reports too. */
static bool more(enum rt_status status) {
    if (status != RT_OK && status != RT_END && status != RT_CORRUPT)
        errx(EXIT_TROUBLE, "cannot read the trace: %s", rt_status_text(status));
    return status == RT_OK;
}

static int compare_places(const void *left, const void *right) {
    const struct place *a = left;
    const struct place *b = right;
    return a->line != b->line ? (a->line < b->line ? -1 : 1) : strcmp(a->name, b->name);
}

static struct place *find_place(struct place wanted) {
    struct place **found = tfind(&wanted, &places, compare_places);
    if (found)
        return *found;
    struct place *place = malloc(sizeof *place);
    if (!place || !(wanted.name = strdup(wanted.name)))
        err(EXIT_TROUBLE, NULL);
    *place = wanted;
    if (!tsearch(place, &places, compare_places))
        err(EXIT_TROUBLE, NULL);
    return place;
}

static void measure(const struct rt_event *access, uint64_t address, struct place *place) {
    uint64_t words[BANKS][RT_WARP_LANES];
    unsigned counts[BANKS] = {0};
    unsigned all = 0;
    unsigned passes = 0;
    for (unsigned i = 0; i < RT_WARP_LANES * LANE_BYTES; i++) {
        unsigned lane = i / LANE_BYTES;
        if (!(access->shape.lanes >> lane & 1) || !(access->byte_mask >> i % LANE_BYTES & 1))
            continue;
        uint64_t byte = address + (uint64_t)rt_lane_offset(&access->shape, lane) + i % LANE_BYTES;
        uint64_t word = byte / WORD_BYTES;
        unsigned bank = word % BANKS;
        unsigned seen = 0;
        while (seen < counts[bank] && words[bank][seen] != word)
            seen++;
        if (seen < counts[bank] || rt_unpack(byte, RT_SHARED_PEER))
            continue;
        words[bank][counts[bank]++] = word;
        all++;
        passes = counts[bank] > passes ? counts[bank] : passes;
    }
    unsigned fewest = (all + BANKS - 1) / BANKS;
    unsigned excess = place->passes - place->fewest;
    if (passes - fewest > excess || (passes - fewest == excess && passes > place->passes)) {
        place->passes = passes;
        place->fewest = fewest;
    }
}

static void read_warp(struct rt_block_reader *reader, const struct rt_block *block, uint32_t warp) {
    const struct rt_event *event;
    const struct rt_site *site;
    while (more(rt_next_warp_event(reader, warp, &event, &site))) {
        if (event->kind != RT_EVENT_ACCESS || !(event->flags & RT_ACCESS_SHARED) ||
            (site->flags & NOT_BY_LANES))
            continue;
        const struct rt_frame *frame = rt_find_frame(reader, site->frame);
        struct place *place =
            find_place(frame && frame->line ? (struct place){frame->file, frame->line, 0, 0}
                                            : (struct place){block->kernel->name, 0, 0, 0});
        /* Moving all lanes by whole words changes nothing, so a run has four cases at most. */
        for (int64_t i = 0; i < event->count && i < WORD_BYTES; i++)
            measure(event, event->address + (uint64_t)(i * event->stride), place);
    }
}

static void print_place(const void *node, VISIT visit, int depth) {
    (void)depth;
    const struct place *place = *(const struct place *const *)node;
    if ((visit != postorder && visit != leaf) || !place->passes)
        return;
    printf("%u passes, %u would do: ", place->passes, place->fewest);
    for (const char *at = place->name; *at; at++)
        putchar(iscntrl((unsigned char)*at) ? '?' : *at);
    printf(":%llu\n", place->line);
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(EXIT_TROUBLE, "give one trace");
    struct rt_trace *trace = NULL;
    struct rt_block_reader *reader = NULL;
    if (!more(rt_trace_open(argv[1], &trace)) || !more(rt_block_reader_open(trace, &reader)))
        errx(EXIT_TROUBLE, "cannot read the trace");
    bool is_partial = false;
    for (const struct rt_block *block; more(rt_next_block(reader, &block));) {
        is_partial |= (block->kernel->unrecorded & UNSEEN_CODE) ||
                      block->launch->only_space == RT_SPACE_GLOBAL;
        for (uint32_t warp = 0; warp < block->warps; warp++)
            read_warp(reader, block, warp);
    }
    is_partial |= rt_losses(reader) != 0;
    rt_block_reader_close(reader);
    rt_trace_close(trace);
    twalk(places, print_place);
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_TROUBLE, "cannot write");
    if (is_partial)
        warnx("the result is partial: the trace lacks some of the run");
    return is_partial ? EXIT_PARTIAL : EXIT_SUCCESS;
}
