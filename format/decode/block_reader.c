/* The public reader of blocks: one pass over each part, which feeds the sorter and the block
 * decoder. The format puts a kernel's tables before its launches, and a launch before its packets.
 * So the tables are kept until their part ends, but a launch only until its last block is read. */
#include "racetape/blocks.h"

#include "format/decode/block_decoder.h"
#include "format/files.h"

#include <errno.h>

struct kernel_tables {
    struct rt_kernel record; /* Without a name if it is lost. */
    VECTOR(struct rt_site) sites;
    struct code_table code;
};

struct open_launch {
    struct launch_progress progress; /* First, so that a sorted block leads here. */
    struct rt_launch record;
    struct launch_layout layout;
    const struct kernel_tables *kernel;
    uint32_t blocks_read;
    bool has_failed;
};

/* Ready when zeroed. */
struct part_state {
    size_t next_chunk;
    VECTOR(uint8_t *) contents; /* Of the chunks with the strings of kernels and frames. */
    struct map kernels, launches;
    VECTOR(struct rt_frame) frames;
    struct map frame_index;
    uint64_t last_dropped; /* The launches up to this one were deleted to make room. */
    bool has_stopped;      /* Recording ended at the size limit. */
    uint8_t *packets;      /* The current chunk, and its unread rest. */
    struct rt_cursor cursor;
    struct block_sorter sorter;
    size_t next_ended; /* The block before it in the sorter's `ended` is the current one. */
};

struct rt_block_reader {
    const struct rt_trace *trace;
    size_t part_index;
    struct part_state part;
    uint64_t launchers, exits, processes, processes_counted; /* The last by the exit records. */
    unsigned losses;
    int error;
    struct rt_block block;    /* It has no warps between blocks. */
    uint32_t abandoned_warps; /* Those that met an access without a site, as a mask. */
    const struct kernel_tables *kernel;
    struct block_decoder decoder;
};

/* The functions that return a bool are false if memory runs out. */

/* A new zeroed item of that size in a map, or NULL. */
static void *add_item(struct map *map, uint64_t key, size_t size) {
    void *item = try_zeroed(1, size);
    if (item && map_try_put_item(map, key, item))
        return item;
    discard(item);
    return NULL;
}

static struct kernel_tables *kernel_of(struct part_state *part, uint64_t id) {
    struct kernel_tables *kernel = map_get_item(&part->kernels, id);
    return kernel ? kernel : add_item(&part->kernels, id, sizeof *kernel);
}

static bool add_launch(struct rt_block_reader *reader, const struct rt_launch *record) {
    struct part_state *part = &reader->part;
    const struct kernel_tables *kernel = map_get_item(&part->kernels, record->kernel);
    if (record->omission || record->original) {
        reader->losses |= record->omission ? RT_LOSS_LEFT_OUT : RT_LOSS_REPEATS;
        return true;
    }
    if (!kernel || !kernel->record.name || map_get_item(&part->launches, record->id)) {
        reader->losses |= RT_LOSS_INCOMPLETE;
        return true;
    }
    struct open_launch *launch = add_item(&part->launches, record->id, sizeof *launch);
    if (!launch)
        return false;
    *launch = (struct open_launch){.record = *record, layout_of(record, &kernel->code), kernel};
    launch->has_failed = record->flags & RT_LAUNCH_CONDITIONAL; /* Its runs have the events. */
    launch->progress = launch_begin(&launch->layout, false);
    reader->losses |=
        (launch->layout.recorded_blocks < launch->layout.blocks ? RT_LOSS_LEFT_OUT : 0U) |
        (kernel->code.step_count != kernel->record.steps ? RT_LOSS_INCOMPLETE : 0U);
    return true;
}

static bool add_record(struct rt_block_reader *reader, const struct rt_record *record) {
    struct part_state *part = &reader->part;
    struct kernel_tables *kernel = NULL;
    struct open_launch *launch = NULL;
    switch (record->kind) {
    case RT_RECORD_FRAME:
        return TRY_PUSH(part->frames, record->frame) &&
               map_try_put(&part->frame_index, record->frame.id, (uint32_t)part->frames.count);
    case RT_RECORD_SITE:
        return (kernel = kernel_of(part, record->site.kernel)) &&
               TRY_PUSH(kernel->sites, record->site) &&
               map_try_put(&kernel->code.site_index, record->site.key,
                           (uint32_t)kernel->sites.count);
    case RT_RECORD_STEP:
        return (kernel = kernel_of(part, record->step.kernel)) &&
               code_table_add_step(&kernel->code, &record->step);
    case RT_RECORD_KERNEL:
        if ((kernel = kernel_of(part, record->kernel.id)))
            kernel->record = record->kernel;
        return kernel != NULL;
    case RT_RECORD_LAUNCH:
        return add_launch(reader, &record->launch);
    case RT_RECORD_LAUNCH_FAILED:
        if ((launch = map_get_item(&part->launches, record->launch_failed.launch)))
            launch->has_failed = true;
        break;
    case RT_RECORD_LIMIT:
        reader->losses |= RT_LOSS_LEFT_OUT;
        if (record->limit.kind != RT_LIMIT_DROPPED)
            part->has_stopped = true;
        else if (record->limit.launch > part->last_dropped)
            part->last_dropped = record->limit.launch;
        break;
    case RT_RECORD_FAILURE:
        reader->losses |= RT_LOSS_INCOMPLETE;
        break;
    case RT_RECORD_RUN:
        if (record->run.launchers > reader->launchers)
            reader->launchers = record->run.launchers;
        break;
    case RT_RECORD_EXIT:
        reader->exits++;
        reader->processes_counted += record->exit.parts;
        break;
    default:
        break;
    }
    return true;
}

/* Takes the content. */
static bool add_records(struct rt_block_reader *reader, uint8_t *content, size_t size) {
    struct rt_cursor cursor = {content, content + size};
    struct rt_record record;
    enum rt_status status = RT_OK;
    bool has_strings = false;
    while ((status = rt_next_record(&cursor, &record)) == RT_OK && add_record(reader, &record))
        has_strings |= record.kind == RT_RECORD_FRAME || record.kind == RT_RECORD_KERNEL;
    reader->losses |= status == RT_CORRUPT ? RT_LOSS_INCOMPLETE : 0U;
    bool is_kept = has_strings && TRY_PUSH(reader->part.contents, content);
    if (!is_kept)
        discard(content);
    return status != RT_OK && is_kept == has_strings;
}

/* This is also false for other errors of the system, but not for a chunk that has been dropped. */
static bool add_chunk(struct rt_block_reader *reader, const struct rt_part *source,
                      const struct rt_chunk *chunk) {
    struct part_state *part = &reader->part;
    if (chunk->kind != RT_CHUNK_RECORDS && chunk->kind != RT_CHUNK_PACKETS)
        return true;
    uint8_t *content = try_uninitialised(chunk->size, 1);
    if (!content)
        return false;
    enum rt_status status = rt_read_chunk(reader->trace, source, chunk, content);
    if (status != RT_OK) {
        discard(content);
        reader->losses |= RT_LOSS_INCOMPLETE;
        return status != RT_SYSTEM || rt_has_vanished(errno);
    }
    if (chunk->kind == RT_CHUNK_RECORDS)
        return add_records(reader, content, chunk->size);
    part->packets = content;
    part->cursor = (struct rt_cursor){content, content + chunk->size};
    return true;
}

static bool leave_packets(struct part_state *part) {
    FOR_EACH (block, part->sorter.open)
        if (!sorted_block_copy_packets(block))
            return false;
    discard(part->packets);
    part->packets = NULL;
    return true;
}

static bool add_next_packet(struct rt_block_reader *reader) {
    struct part_state *part = &reader->part;
    struct rt_packet packet;
    enum rt_status status = rt_next_packet(&part->cursor, &packet);
    if (status != RT_OK) {
        reader->losses |= status == RT_END ? 0U : RT_LOSS_INCOMPLETE;
        return leave_packets(part);
    }
    if (packet.launch && packet.launch <= part->last_dropped)
        return true;
    struct open_launch *launch = map_get_item(&part->launches, packet.launch);
    if (!launch) {
        /* A launch whose warps have all sent their logs is closed before its rest packet. */
        reader->losses |= packet.kind == RT_PACKET_REST ? 0U : RT_LOSS_INCOMPLETE;
        return true;
    }
    status = sorter_add(&part->sorter, &launch->progress, &packet);
    reader->losses |= status == RT_CORRUPT ? RT_LOSS_INCOMPLETE : 0U;
    return status != RT_SYSTEM;
}

/* As in racetape-trace(5), what the size limit has cut off counts as left out. */
static unsigned loss_of_missing_events(const struct part_state *part) {
    return part->has_stopped ? RT_LOSS_LEFT_OUT : RT_LOSS_INCOMPLETE;
}

static void close_launch(struct rt_block_reader *reader, struct open_launch *launch) {
    if (launch->progress.is_too_large)
        reader->losses |= RT_LOSS_TOO_LARGE;
    else if (launch->record.id > reader->part.last_dropped &&
             launch->blocks_read != launch->layout.recorded_blocks &&
             (launch->blocks_read || !launch->has_failed))
        reader->losses |= loss_of_missing_events(&reader->part);
    launch_progress_release(&launch->progress);
    discard(launch);
}

static void close_if_read(struct rt_block_reader *reader, struct open_launch *launch) {
    if (launch->blocks_read == launch->layout.recorded_blocks && !launch->progress.open_blocks &&
        reader->part.sorter.predicted != &launch->progress) {
        map_remove(&reader->part.launches, launch->record.id);
        close_launch(reader, launch);
    }
}

static void close_part(struct rt_block_reader *reader) {
    struct part_state *part = &reader->part;
    sorter_release(&part->sorter);
    size_t cursor = 0;
    for (struct open_launch *launch; (launch = map_next_item(&part->launches, &cursor));)
        close_launch(reader, launch);
    cursor = 0;
    for (struct kernel_tables *kernel; (kernel = map_next_item(&part->kernels, &cursor));) {
        RELEASE(kernel->sites);
        code_table_release(&kernel->code);
        discard(kernel);
    }
    FOR_EACH (content, part->contents)
        discard(*content);
    RELEASE(part->contents);
    RELEASE(part->frames);
    map_release(&part->frame_index);
    map_release(&part->kernels);
    map_release(&part->launches);
    discard(part->packets);
    *part = (struct part_state){0};
}

/* One piece of work towards the next ended block. */
static bool advance(struct rt_block_reader *reader) {
    struct part_state *part = &reader->part;
    const struct rt_part *source = &reader->trace->parts[reader->part_index];
    struct open_launch *predicted = (struct open_launch *)part->sorter.predicted;
    if (predicted) {
        bool has_memory = sorter_predict(&part->sorter, 1);
        if (!part->sorter.predicted)
            launch_progress_release(&predicted->progress);
        close_if_read(reader, predicted);
        return has_memory;
    }
    if (part->packets)
        return add_next_packet(reader);
    if (part->next_chunk < source->chunk_count)
        return add_chunk(reader, source, &source->chunks[part->next_chunk++]);
    if (part->sorter.open.count) {
        reader->losses |= loss_of_missing_events(part);
        return sorter_flush(&part->sorter);
    }
    if (!source->closed || source->missing_chunks || source->skipped_bytes)
        reader->losses |= RT_LOSS_INCOMPLETE;
    reader->processes += !rt_is_run_part(source->name);
    reader->part_index++;
    close_part(reader);
    return true;
}

/* Frees the current block, and its launch if nothing refers to that any more. */
static void leave_block(struct rt_block_reader *reader) {
    struct part_state *part = &reader->part;
    reader->block.warps = 0;
    if (!part->next_ended)
        return;
    struct sorted_block *block = &part->sorter.ended.items[part->next_ended - 1];
    struct open_launch *launch = (struct open_launch *)block->launch;
    sorted_block_release(block);
    launch->blocks_read++;
    if (part->next_ended < part->sorter.ended.count)
        return;
    part->next_ended = part->sorter.ended.count = 0;
    close_if_read(reader, launch);
}

static enum rt_status enter_next_block(struct rt_block_reader *reader) {
    struct part_state *part = &reader->part;
    while (part->next_ended == part->sorter.ended.count) {
        if (reader->part_index == reader->trace->part_count)
            return RT_END;
        if (!advance(reader))
            return RT_SYSTEM;
    }
    const struct sorted_block *block = &part->sorter.ended.items[part->next_ended++];
    struct open_launch *launch = (struct open_launch *)block->launch;
    if (!block_decoder_open(&reader->decoder, block, block->index))
        return RT_SYSTEM;
    if (block_decoder_is_too_large(&reader->decoder)) {
        launch->progress.is_too_large = true;
        return RT_OVER_LIMIT;
    }
    reader->kernel = launch->kernel;
    reader->abandoned_warps = 0;
    reader->block = (struct rt_block){&reader->trace->parts[reader->part_index], &launch->record,
                                      &launch->kernel->record, block->index, launch->layout.warps};
    return RT_OK;
}

enum rt_status rt_next_block(struct rt_block_reader *reader, const struct rt_block **block) {
    *block = NULL;
    enum rt_status status = reader->error ? RT_SYSTEM : RT_OVER_LIMIT;
    while (status == RT_OVER_LIMIT) {
        leave_block(reader);
        status = enter_next_block(reader);
    }
    if (status == RT_OK)
        *block = &reader->block;
    else if (status == RT_SYSTEM)
        errno = reader->error = reader->error ? reader->error : errno;
    else if (!reader->exits || reader->exits < reader->launchers ||
             reader->processes < reader->processes_counted)
        reader->losses |= RT_LOSS_INCOMPLETE;
    return status;
}

enum rt_status rt_next_warp_event(struct rt_block_reader *reader, uint32_t warp,
                                  const struct rt_event **event, const struct rt_site **site) {
    *event = NULL;
    *site = NULL;
    if (warp >= reader->block.warps)
        return RT_END;
    if (reader->abandoned_warps >> warp & 1)
        return RT_CORRUPT;
    struct block_decoder *decoder = &reader->decoder;
    if (decoder->offsets.used_words >= OFFSET_PAGE_WORDS)
        block_decoder_reuse_offsets(decoder);
    uint32_t index = NO_SITE;
    const struct rt_event *next = block_decoder_next(decoder, warp, &index);
    if (next && (index != NO_SITE || next->kind != RT_EVENT_ACCESS)) {
        *event = next;
        *site = index == NO_SITE ? NULL : &reader->kernel->sites.items[index];
        return RT_OK;
    }
    enum rt_status status = next ? RT_CORRUPT : decoder->warps[warp].status;
    if (status == RT_SYSTEM) {
        errno = reader->error = ENOMEM;
    } else if (status == RT_CORRUPT) {
        reader->abandoned_warps |= 1U << warp;
        reader->losses |= loss_of_missing_events(&reader->part);
    }
    return status == RT_OK ? RT_END : status;
}

const struct rt_frame *rt_find_frame(const struct rt_block_reader *reader, uint64_t id) {
    uint32_t place = map_get(&reader->part.frame_index, id);
    return place ? &reader->part.frames.items[place - 1] : NULL;
}

unsigned rt_losses(const struct rt_block_reader *reader) {
    return reader->losses;
}

enum rt_status rt_block_reader_open(const struct rt_trace *trace, struct rt_block_reader **reader) {
    *reader = try_zeroed(1, sizeof **reader);
    if (!*reader)
        return RT_SYSTEM;
    (*reader)->trace = trace;
    return RT_OK;
}

void rt_block_reader_close(struct rt_block_reader *reader) {
    if (!reader)
        return;
    close_part(reader);
    block_decoder_release(&reader->decoder);
    discard(reader);
}
