#include "recorder/host/uses.h"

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

/* Bytes that cannot be watched, as they were at the submission. */
struct copy {
    struct extent bytes;
    uint8_t *content; /* Or NULL. */
};

struct use {
    struct ticket ticket;
    struct extent bytes, watched; /* Empty for managed memory. */
    bool writes, is_managed, is_counted;
    struct copy copies[2]; /* Of what lies before and after the watched part. */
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
static void make_copy(struct copy *copy, struct extent bytes) {
    bytes = common_extent(bytes, (struct extent){bytes.start, bytes.start + MAX_COPIED_BYTES});
    if (is_empty(bytes))
        return;
    FOR_EACH (use, uses)
        if (use->writes && is_overlap(use->bytes, bytes))
            return;
    *copy = (struct copy){bytes, read_bytes(bytes)};
}

static void end_copy(struct copy *copy) {
    uint8_t *present = copy->content ? read_bytes(copy->bytes) : NULL;
    size_t size = copy->bytes.end - copy->bytes.start;
    size_t changes = present && memcmp(present, copy->content, size) != 0 ? 0 : MAX_CHANGES;
    for (size_t at = 0; at < size && changes < MAX_CHANGES; at++) {
        size_t start = at;
        while (at < size && present[at] != copy->content[at])
            at++;
        if (start < at)
            write_host_access((struct extent){copy->bytes.start + start, copy->bytes.start + at},
                              RT_HOST_WRITE | RT_HOST_COMPARED);
        changes += start < at;
    }
    free(present);
    free(copy->content);
    *copy = (struct copy){0};
}

static void end_copies_within(struct extent bytes) {
    FOR_EACH (use, uses)
        for (struct copy *copy = use->copies; copy < use->copies + 2; copy++)
            if (is_overlap(copy->bytes, bytes))
                end_copy(copy);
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

static struct use *add_use(struct use use, const struct host_allocation *allocation) {
    if (uses.count == MAX_USES || !TRY_RESERVE(uses, uses.count + 1))
        return NULL;
    const struct extent sides[] = {{0, allocation->watched.start},
                                   {allocation->watched.end, UINTPTR_MAX}};
    for (size_t i = 0; i < 2 && !use.writes && !allocation->is_unseen; i++)
        make_copy(&use.copies[i], common_extent(use.bytes, sides[i]));
    uses.items[uses.count] = use;
    return &uses.items[uses.count++];
}

void uses_add(struct ticket ticket, struct extent bytes, bool writes, bool closes) {
    const struct host_allocation *allocation = allocation_at(bytes.start);
    if (!allocation)
        return;
    bytes = allocation->is_managed ? (struct extent){0} : common_extent(bytes, allocation->bytes);
    writes |= allocation->is_managed;
    if (writes && allocation->is_registered)
        end_copies_within(bytes);
    struct use *use = find_equal(ticket, bytes, writes);
    if (!use)
        use = add_use((struct use){ticket, bytes, common_extent(bytes, allocation->watched), writes,
                                   allocation->is_managed},
                      allocation);
    if (use)
        use->ticket = ticket;
    if (use && closes) {
        count_use(use, !use->is_counted);
        use->is_counted = true;
    }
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
        end_copy(&use->copies[0]);
        end_copy(&use->copies[1]);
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
