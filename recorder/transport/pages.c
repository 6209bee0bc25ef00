#include "recorder/transport/pages.h"

#include <string.h>

enum {
    MOST_PAGES = 1 << 20, /* Of one range. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards these two and all tables. */
static struct map users;                                 /* How many ranges lie in each page. */
static uint32_t table[PAGE_TABLE_ENTRIES];

static _Thread_local struct {
    uint32_t first, end;
} changed; /* The entries that the GPU has not been sent. */

static void set_entry(uint32_t index, uint32_t tag) {
    CUcontext handle = NULL;
    if (table[index] == tag)
        return;
    table[index] = tag;
    changed.first = changed.end && changed.first < index ? changed.first : index;
    changed.end = changed.end > index ? changed.end : index + 1;
    for (struct context *context = NULL; (context = next_open_context(context, &handle));)
        context->pages[index] = tag;
}

static void add_user(uint64_t address) {
    uint32_t count = map_get(&users, address);
    if (count < UINT32_MAX)
        map_try_put(&users, address, count + 1);
    set_entry((uint32_t)rt_unpack(address, ADDRESS_PAGE_ENTRY), page_tag(address));
}

static void remove_user(uint64_t address) {
    uint32_t count = map_get(&users, address);
    uint32_t index = (uint32_t)rt_unpack(address, ADDRESS_PAGE_ENTRY);
    map_remove(&users, address);
    if (count > 1) {
        map_try_put(&users, address, count - 1);
    } else if (table[index] == page_tag(address)) {
        set_entry(index, 0);
    }
}

static void visit_pages(uint64_t address, uint64_t size, void (*visit)(uint64_t address)) {
    uint64_t first = rt_unpack(address, ADDRESS_PAGE);
    uint64_t last = rt_unpack(address + size - 1, ADDRESS_PAGE);
    pthread_mutex_lock(&lock);
    for (uint64_t page = first; size && page <= last && page - first < MOST_PAGES; page++)
        visit(rt_pack(page, ADDRESS_PAGE));
    pthread_mutex_unlock(&lock);
}

void pages_mapped(uint64_t address, uint64_t size) {
    visit_pages(address, size, add_user);
}

void pages_unmapped(uint64_t address, uint64_t size) {
    visit_pages(address, size, remove_user);
}

void pages_send_changes(void) {
    uint32_t first = changed.first;
    uint32_t end = changed.end;
    CUcontext current = NULL;
    changed.end = 0;
    struct context *context =
        end && nvidia.cuCtxGetCurrent(&current) == CUDA_SUCCESS ? context_find(current) : NULL;
    if (context && context->drain)
        context_upload(context, context->device_state + PAGES_OFFSET + first * sizeof *table,
                       context->pages + first, (end - first) * sizeof *table);
}

void pages_fill_table(struct context *context) {
    pthread_mutex_lock(&lock);
    memcpy(context->pages, table, sizeof table);
    pthread_mutex_unlock(&lock);
}
