#include "recorder/host/uses.h"

#include "recorder/host/watchpoints.h"
#include "support/vector.h"

#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    MAX_USES = UINT16_MAX, /* As many as a page can count. */
    MERGED_USES = 32,      /* How far back an equal use is looked for. */
    MAX_COPIED_BYTES = 1 << 20,
    MAX_CHANGES = 16,
};

/* The bytes of a use before or after its watched part. */
struct edge {
    struct extent bytes;
    uint8_t *content;              /* Of an upload, at its submission; or NULL. */
    struct watchpoint *watchpoint; /* On the use's first or last byte; or NULL. */
};

struct use {
    struct ticket ticket;
    struct extent bytes, watched; /* Empty for managed memory. */
    bool writes, is_managed, is_counted;
    struct edge edges[2];
};

static VECTOR(struct use) uses;

/* The program may have unmapped registered memory, so it is not read directly. */
static uint8_t *read_bytes(struct extent bytes) {
    size_t size = bytes.end - bytes.start;
    uint8_t *content = is_empty(bytes) ? NULL : malloc(size);
    if (!content ||
        process_vm_readv(getpid(), &(struct iovec){content, size}, 1,
                         &(struct iovec){pointer_to(bytes.start), size}, 1, 0) == (ssize_t)size)
        return content;
    free(content);
    return NULL;
}

static bool is_overlap(struct extent a, struct extent b) {
    return !is_empty(common_extent(a, b));
}

/* What the GPU writes would pass for the host's write. */
static uint8_t *copy_of(struct extent bytes) {
    FOR_EACH (use, uses)
        if (use->writes && is_overlap(use->bytes, bytes))
            return NULL;
    return bytes.end - bytes.start <= MAX_COPIED_BYTES ? read_bytes(bytes) : NULL;
}

static void compare_with_copy(struct edge *edge) {
    uint8_t *present = edge->content ? read_bytes(edge->bytes) : NULL;
    size_t size = edge->bytes.end - edge->bytes.start;
    size_t changes = present && memcmp(present, edge->content, size) != 0 ? 0 : MAX_CHANGES;
    for (size_t at = 0; at < size && changes < MAX_CHANGES; at++) {
        size_t start = at;
        while (at < size && present[at] != edge->content[at])
            at++;
        if (start < at)
            write_host_access((struct extent){edge->bytes.start + start, edge->bytes.start + at},
                              RT_HOST_WRITE | RT_HOST_COMPARED);
        changes += start < at;
    }
    free(present);
}

static void drop_copies(struct use *use) {
    for (struct edge *edge = use->edges; edge < use->edges + 2; edge++) {
        free(edge->content);
        edge->content = NULL;
    }
}

/* A watchpoint that was hit has named the line, which a comparison cannot. */
static void end_copies(struct use *use) {
    bool is_hit = false;
    for (size_t i = 0; i < 2; i++)
        is_hit |= use->edges[i].watchpoint && use->edges[i].watchpoint->hits;
    for (size_t i = 0; i < 2 && !is_hit; i++)
        compare_with_copy(&use->edges[i]);
    drop_copies(use);
}

static void watch_edges(struct use *use, const struct allocation *allocation) {
    const struct extent sides[] = {{0, allocation->watched.start},
                                   {allocation->watched.end, UINTPTR_MAX}};
    end_copies(use); /* Of an earlier, equal work. */
    for (size_t i = 0; i < 2; i++) {
        struct edge *edge = &use->edges[i];
        edge->bytes = common_extent(use->bytes, sides[i]);
        if (is_empty(edge->bytes))
            continue;
        if (!use->writes)
            edge->content = copy_of(edge->bytes);
        watchpoint_clear(edge->watchpoint);
        edge->watchpoint =
            watchpoint_set(i ? edge->bytes.end - 1 : edge->bytes.start, !use->writes);
    }
}

/* A later work on the same stream is outstanding at least as long. */
static struct use *find_equal(struct ticket ticket, struct extent bytes, bool writes) {
    for (size_t i = uses.count; i-- > 0 && i + MERGED_USES >= uses.count;) {
        struct use *use = &uses.items[i];
        if (use->ticket.stream == ticket.stream && use->writes == writes &&
            use->bytes.start == bytes.start && use->bytes.end == bytes.end)
            return use;
    }
    return NULL;
}

static void count_use(const struct use *use, int change) {
    if (use->is_managed)
        pages_count_managed_use(change);
    else if (!is_empty(use->watched))
        pages_count_use(use->watched, use->writes, change);
}

void uses_add(struct ticket ticket, struct extent bytes, bool writes, bool closes) {
    const struct allocation *allocation = allocation_at(bytes.start);
    if (!allocation)
        return;
    bytes = is_managed(allocation) ? (struct extent){0} : common_extent(bytes, allocation->bytes);
    writes |= is_managed(allocation);
    for (size_t i = 0; writes && allocation->is_registered && i < uses.count; i++)
        if (is_overlap(uses.items[i].bytes, bytes))
            drop_copies(&uses.items[i]);
    struct use *use = find_equal(ticket, bytes, writes);
    struct use added = {ticket, bytes, common_extent(bytes, allocation->watched), writes,
                        is_managed(allocation)};
    if (!use && (uses.count == MAX_USES || !TRY_PUSH(uses, added)))
        return;
    use = use ? use : &uses.items[uses.count - 1];
    use->ticket = ticket;
    if (!closes)
        return;
    count_use(use, !use->is_counted);
    use->is_counted = true;
    if (allocation->is_registered)
        watch_edges(use, allocation);
}

static bool end_uses(struct extent freed) {
    size_t count = uses.count;
    size_t kept = 0;
    FOR_EACH (use, uses) {
        if (is_outstanding(use->ticket) && !is_overlap(use->bytes, freed)) {
            uses.items[kept++] = *use;
            continue;
        }
        if (use->is_counted)
            count_use(use, -1);
        end_copies(use);
        watchpoint_clear(use->edges[0].watchpoint);
        watchpoint_clear(use->edges[1].watchpoint);
    }
    uses.count = kept;
    return kept < count;
}

bool uses_end_awaited(void) {
    return end_uses((struct extent){0});
}

void uses_end_within(struct extent bytes) {
    end_uses(bytes);
}
