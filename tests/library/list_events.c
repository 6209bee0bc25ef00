/* list_events TRACE: prints what the public block reader gives, in the words of `racetape dump` but
 * with few operands. It takes one event of each warp in turn. The exit status is the losses. */
#include <racetape/blocks.h>

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    EXIT_TROUBLE = 64,
};

static void print_access(FILE *out, const struct rt_event *event) {
    static const char *const directions[] = {"access", "read", "write", "atomic"};
    fprintf(out, "%s %s address=0x%" PRIx64 " bytes=0x%x count=%" PRIu32 " stride=%" PRId32,
            directions[event->flags & (RT_ACCESS_READ | RT_ACCESS_WRITE)],
            event->flags & RT_ACCESS_SHARED ? "shared" : "global", event->address, event->byte_mask,
            event->count, event->stride);
    if (!event->shape.offsets)
        fprintf(out, " lane_stride=%" PRId32, event->shape.lane_stride);
    const char *separator = " lane_offsets=";
    for (unsigned lane = 0; event->shape.offsets && lane < RT_WARP_LANES; lane++) {
        if (event->shape.lanes >> lane & 1) {
            fprintf(out, "%s%" PRId64, separator, rt_lane_offset(&event->shape, lane));
            separator = ",";
        }
    }
    fputs(event->flags & RT_ACCESS_SAME_VALUE ? " same_value" : "", out);
}

static void print_event(FILE *out, const struct rt_event *event) {
    static const char *const names[] = {
        "access",         "barrier",     "syncwarp",        "exit",
        "malloc",         "free",        "commit_copies",   "await_copies",
        "dynamic_shared", "arrive",      "commit_matrices", "await_matrices",
        "fence",          "publish",     "observe",         "cluster_arrive",
        "cluster_wait",   "mbarrier",    "signal",          "resume",
        "tensor_copy",    "proxy_fence", "commit_bulk",     "await_bulk",
    };
    fputs("  ", out);
    if (event->kind == RT_EVENT_ACCESS)
        print_access(out, event);
    else
        fputs(event->kind <= RT_EVENT_AWAIT_BULK ? names[event->kind] : "event", out);
    if (rt_has_ticket(event->kind))
        fprintf(out, " ticket=%" PRIu64, event->operands[0]);
    fprintf(out, " site=0x%" PRIx32 " lanes=0x%08" PRIx32 "\n", event->site, event->shape.lanes);
}

/* False at the end of the warp. */
static bool take_event(struct rt_block_reader *reader, const struct rt_block *block, uint32_t warp,
                       FILE *out) {
    const struct rt_event *event = NULL;
    const struct rt_site *site = NULL;
    enum rt_status status = rt_next_warp_event(reader, warp, &event, &site);
    if (status != RT_OK && status != RT_END && status != RT_CORRUPT)
        errx(EXIT_TROUBLE, "%s", rt_status_text(status));
    if (status != RT_OK)
        return false;
    if (site ? site->key != event->site || site->kernel != block->launch->kernel ||
                   !rt_find_frame(reader, site->frame)
             : event->kind == RT_EVENT_ACCESS)
        errx(EXIT_TROUBLE, "the site of an event is wrong");
    print_event(out, event);
    return true;
}

static void print_block(struct rt_block_reader *reader, const struct rt_block *block) {
    char *texts[RT_BLOCK_WARPS];
    size_t sizes[RT_BLOCK_WARPS];
    FILE *outs[RT_BLOCK_WARPS];
    const uint32_t warps = block->warps;
    for (uint32_t warp = 0; warp < warps; warp++)
        if (!(outs[warp] = open_memstream(&texts[warp], &sizes[warp])))
            err(EXIT_TROUBLE, NULL);
    for (bool has_more = true; has_more;) {
        has_more = false;
        for (uint32_t warp = 0; warp < warps; warp++)
            has_more |= take_event(reader, block, warp, outs[warp]);
    }
    for (uint32_t warp = 0; warp < warps; warp++) {
        fclose(outs[warp]);
        printf("warp launch=%" PRIu64 " block=%" PRIu64 " warp=%" PRIu32 "\n%s", block->launch->id,
               block->index, warp, texts[warp]);
        free(texts[warp]);
    }
}

int main(int argc, char **argv) {
    struct rt_trace *trace = NULL;
    struct rt_block_reader *reader = NULL;
    if (argc != 2 || rt_trace_open(argv[1], &trace) != RT_OK ||
        rt_block_reader_open(trace, &reader) != RT_OK)
        errx(EXIT_TROUBLE, "give a trace");
    const struct rt_block *block = NULL;
    enum rt_status status = RT_OK;
    while ((status = rt_next_block(reader, &block)) == RT_OK)
        print_block(reader, block);
    int losses = (int)rt_losses(reader);
    rt_block_reader_close(reader);
    rt_trace_close(trace);
    return status == RT_END ? losses : EXIT_TROUBLE;
}
