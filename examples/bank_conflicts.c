/* Lists the bank conflicts in a trace of `racetape record --engine binary`; see libracetape(3).
 *
 *     cc bank_conflicts.c -o bank_conflicts $(pkg-config --cflags --libs racetape)
 *
 * Shared memory has 32 banks, each of which serves one 4-byte word in a pass. For each instruction,
 * this prints the passes of its worst access, how few would do for that many words, and its line.
 */
#include <racetape/events.h>
#include <racetape/reader.h>

#include <ctype.h>
#include <err.h>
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
    KEY_LENGTH = 5,
    NOT_BY_LANES = RT_SITE_TRANSFER | RT_SITE_MATRIX | RT_SITE_BULK_GROUP | RT_SITE_ASYNC_PROXY,
    UNSEEN_CODE = RT_UNRECORDED_CHILD_LAUNCH | RT_UNRECORDED_CODE | RT_UNRECORDED_INSTRUCTION,
};

/* A record or a packet. Sorted by key, records can be looked up and packets line up by warp. */
static struct item {
    uint64_t key[KEY_LENGTH];
    struct rt_record record;
    struct rt_packet packet;
    uint64_t ended_warps;    /* Of a launch. */
    unsigned passes, fewest; /* Of a frame, or of a kernel without lines. */
} * items;
static size_t item_count;
static uint64_t launchers = 1, exits, processes_wanted, processes;
static int exit_status;

static void partial_if(bool condition, const char *reason) {
    if (condition && !exit_status) {
        warnx("the result is partial: %s", reason);
        exit_status = EXIT_PARTIAL;
    }
}

static bool more(enum rt_status status) {
    if (status != RT_OK && status != RT_END)
        errx(EXIT_TROUBLE, "cannot read the trace: %s", rt_status_text(status));
    return status == RT_OK;
}

static void add(struct item item) {
    bool is_full = !(item_count & (item_count + 1));
    if (is_full && !(items = reallocarray(items, 2 * (item_count + 1), sizeof item)))
        more(RT_SYSTEM);
    items[item_count++] = item;
}

static int by_key(const void *one, const void *other) {
    const uint64_t *a = one;
    const uint64_t *b = other;
    for (size_t i = 0; i < KEY_LENGTH; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

static struct item *find(enum rt_record_kind kind, uint64_t id, uint64_t site) {
    const uint64_t key[KEY_LENGTH] = {kind, id, site};
    struct item *item = bsearch(key, items, item_count, sizeof *item, by_key);
    if (!item)
        more(RT_CORRUPT);
    return item;
}

static void add_record(struct rt_record r) {
    if (r.kind == RT_RECORD_FRAME)
        add((struct item){.key = {r.kind, r.frame.id}, .record = r});
    if (r.kind == RT_RECORD_SITE)
        add((struct item){.key = {r.kind, r.site.kernel, r.site.key}, .record = r});
    if (r.kind == RT_RECORD_KERNEL)
        add((struct item){.key = {r.kind, r.kernel.id}, .record = r});
    if (r.kind == RT_RECORD_LAUNCH)
        add((struct item){.key = {r.kind, r.launch.id}, .record = r});
    if (r.kind == RT_RECORD_RUN && r.run.launchers > launchers)
        launchers = r.run.launchers;
    exits += r.kind == RT_RECORD_EXIT;
    processes_wanted += r.kind == RT_RECORD_EXIT ? r.exit.parts : 0;
    partial_if(r.kind == RT_RECORD_FAILURE || r.kind == RT_RECORD_LIMIT, "recording was cut short");
    partial_if(r.kind == RT_RECORD_KERNEL && r.kernel.unrecorded & UNSEEN_CODE,
               "a kernel has code that was not recorded");
}

static void add_chunk(const struct rt_chunk *chunk, const uint8_t *content) {
    struct rt_cursor cursor = {content, content + chunk->size};
    struct rt_record record;
    struct rt_packet p;
    while (chunk->kind == RT_CHUNK_RECORDS && more(rt_next_record(&cursor, &record)))
        add_record(record);
    while (chunk->kind == RT_CHUNK_PACKETS && more(rt_next_packet(&cursor, &p))) {
        if (p.kind != RT_PACKET_TOKENS)
            errx(EXIT_TROUBLE, "this trace has logs of the inline engine, which the library does "
                               "not decode. Record with 'racetape record --engine binary'");
        partial_if(!p.launch, "a launch was not announced");
        if (p.launch)
            add((struct item){.key = {0, p.launch, p.block, p.warp, item_count}, .packet = p});
    }
}

static void measure(const struct rt_event *access, uint64_t address, struct item *place) {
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

static void decode(const struct item *item) {
    static struct rt_decoder decoder;
    static uint64_t sequence;
    if (item == items ||
        memcmp(item->key, item[-1].key, (KEY_LENGTH - 1) * sizeof(uint64_t)) != 0) {
        rt_decoder_reset(&decoder);
        sequence = 0;
    }
    if (item->packet.sequence != (sequence++ & rt_field_max(RT_PACKET_SEQUENCE)))
        more(RT_CORRUPT);
    struct item *launch = find(RT_RECORD_LAUNCH, item->packet.launch, 0);
    uint64_t kernel = launch->record.launch.kernel;
    launch->ended_warps += item->packet.last;
    rt_decoder_feed(&decoder, &item->packet);
    for (const struct rt_event *event; more(rt_next_event(&decoder, &event));) {
        if (event->kind != RT_EVENT_ACCESS || !(event->flags & RT_ACCESS_SHARED))
            continue;
        const struct rt_site *site = &find(RT_RECORD_SITE, kernel, event->site)->record.site;
        struct item *place = site->frame ? find(RT_RECORD_FRAME, site->frame, 0) : NULL;
        if (!place || !place->record.frame.line)
            place = find(RT_RECORD_KERNEL, kernel, 0);
        /* Moving all lanes by whole words changes nothing, so a run has four cases at most. */
        for (int64_t i = 0; i < event->count && i < WORD_BYTES && !(site->flags & NOT_BY_LANES);
             i++)
            measure(event, event->address + (uint64_t)(i * event->stride), place);
    }
}

static void conclude(const struct item *item) {
    const struct rt_record *r = &item->record;
    if (r->kind == RT_RECORD_LAUNCH) {
        const uint64_t *grid = r->launch.grid;
        const uint64_t *block = r->launch.block;
        uint64_t warps = (block[0] * block[1] * block[2] + RT_WARP_LANES - 1) / RT_WARP_LANES;
        partial_if(item->ended_warps != grid[0] * grid[1] * grid[2] * warps ||
                       r->launch.only_space == RT_SPACE_GLOBAL,
                   "a launch failed, did not end, or was left out wholly or in part");
    }
    if (!item->passes)
        return;
    bool has_line = r->kind == RT_RECORD_FRAME;
    printf("%u passes, %u would do: ", item->passes, item->fewest);
    for (const char *at = has_line ? r->frame.file : r->kernel.name; *at; at++)
        putchar(iscntrl((unsigned char)*at) ? '?' : *at);
    printf(":%llu\n", has_line ? (unsigned long long)r->frame.line : 0);
}

/* Records and decoders point into the chunks, so all of a part stays in memory. */
static void read_part(const struct rt_trace *trace, const struct rt_part *part) {
    void **contents = calloc(part->chunk_count + 1, sizeof *contents);
    item_count = 0;
    for (size_t i = 0; i < part->chunk_count; i++) {
        if (!contents || !(contents[i] = malloc(part->chunks[i].size + 1)))
            more(RT_SYSTEM);
        more(rt_read_chunk(trace, part, &part->chunks[i], contents[i]));
        add_chunk(&part->chunks[i], contents[i]);
    }
    partial_if(!part->closed || part->missing_chunks || part->skipped_bytes,
               "the trace is damaged");
    if (item_count)
        qsort(items, item_count, sizeof *items, by_key);
    for (size_t i = 0; i < item_count; i++)
        (items[i].key[0] ? conclude : decode)(&items[i]);
    for (size_t i = 0; i < part->chunk_count; i++)
        free(contents[i]);
    free(contents);
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(EXIT_TROUBLE, "give one trace");
    struct rt_trace *trace;
    more(rt_trace_open(argv[1], &trace));
    for (size_t i = 0; i < trace->part_count; i++) {
        processes += !rt_is_run_part(trace->parts[i].name);
        read_part(trace, &trace->parts[i]);
    }
    partial_if(exits != launchers || processes != processes_wanted, "the trace lacks a part");
    rt_trace_close(trace);
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_TROUBLE, "cannot write");
    return exit_status;
}
