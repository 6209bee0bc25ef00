#include "recorder/host/pages.h"

#include "recorder/output/output.h"
#include "support/vector.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>

enum {
    TABLE_PAGES = 1 << 18,
    TABLES = 1 << 17, /* Together they cover 47 bits. */
    OPEN = PROT_READ | PROT_WRITE,

    /* The driver never merges the parts into which mprotect has split a managed range. So it is
     * split only where an allocation begins, or where one of the GPU's 2 MiB pages does. */
    MANAGED_ORDER = 9,
};

#define TABLE_SPAN ((uintptr_t)TABLE_PAGES * PAGE_BYTES)

struct page {
    _Atomic uint16_t allocations; /* Also read without the lock. */
    uint16_t readers, writers, holds;
    uint8_t denied; /* The PROT_ bits that it lacks at present. */
    bool is_managed, begins_allocation, is_opened;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the rest. */
static _Atomic(struct page *) tables[TABLES];
static VECTOR(struct extent) managed; /* Adjacent ones are joined as they come. */
static int managed_uses;
static atomic_int holds;
static int key = -1; /* Every thread starts without access to it. */
static bool has_opened_managed, is_all_open;
static uint64_t change_count;

/* A handler of the program's that faulted on this thread would wait for the lock for ever. */
static sigset_t take_lock(void) {
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    pthread_mutex_lock(&lock);
    return mask;
}

static void drop_lock(const sigset_t *mask) {
    pthread_mutex_unlock(&lock);
    pthread_sigmask(SIG_SETMASK, mask, NULL);
}

static struct page *page_at(uintptr_t address) {
    uintptr_t number = address / PAGE_BYTES;
    struct page *table = number / TABLE_PAGES < TABLES ? tables[number / TABLE_PAGES] : NULL;
    return table ? &table[number % TABLE_PAGES] : NULL;
}

static struct page *watched_page_at(uintptr_t address) {
    struct page *page = page_at(address);
    return page && page->allocations ? page : NULL;
}

static struct extent whole_pages(struct extent extent) {
    return (struct extent){extent.start & -(uintptr_t)PAGE_BYTES,
                           (extent.end + PAGE_BYTES - 1) & -(uintptr_t)PAGE_BYTES};
}

#define FOR_EACH_PAGE(page, at, extent)                                                            \
    for (uintptr_t at = whole_pages(extent).start; (at) < (extent).end; (at) += PAGE_BYTES)        \
        for (struct page * (page) = page_at(at); (page); (page) = NULL)

static uint8_t denied_by_uses(const struct page *page) {
    if (page->is_managed)
        return managed_uses ? OPEN : 0;
    return page->writers ? OPEN : page->readers ? PROT_WRITE : 0;
}

struct run {
    struct extent extent;
    uint8_t denied;
    bool is_managed;
};

static void protect(struct run run) {
    if (is_empty(run.extent))
        return;
    void *start = pointer_to(run.extent.start);
    size_t size = run.extent.end - run.extent.start;
    if (run.is_managed)
        pkey_mprotect(start, size, OPEN, run.denied ? key : 0);
    else
        mprotect(start, size, OPEN & ~run.denied);
    change_count++;
}

/* Gives the pages the protection that they should have, with one call for each run of them. */
static void update(struct extent extent) {
    struct run run = {0};
    FOR_EACH_PAGE(page, at, extent) {
        bool is_open = is_all_open || !page->allocations || page->holds || page->is_opened;
        uint8_t denied = is_open ? 0 : denied_by_uses(page);
        if (denied == page->denied)
            continue;
        if (at != run.extent.end || denied != run.denied || page->is_managed != run.is_managed) {
            protect(run);
            run = (struct run){{at}, denied, page->is_managed};
        }
        run.extent.end = at + PAGE_BYTES;
        page->denied = denied;
    }
    protect(run);
}

static bool make_tables(struct extent extent) {
    for (uintptr_t i = extent.start / TABLE_SPAN; i <= (extent.end - 1) / TABLE_SPAN; i++) {
        if (i < TABLES && !page_at(i * TABLE_SPAN))
            tables[i] = allocate_or_fail(TABLE_PAGES, sizeof(struct page));
        if (!page_at(i * TABLE_SPAN))
            return false;
    }
    return true;
}

static bool note_managed(struct extent extent) {
    if (key < 0 && (key = pkey_alloc(0, PKEY_DISABLE_ACCESS)) < 0)
        return false;
    FOR_EACH (known, managed) {
        if (extent.start <= known->end && known->start <= extent.end) {
            known->start = extent.start < known->start ? extent.start : known->start;
            known->end = extent.end > known->end ? extent.end : known->end;
            return true;
        }
    }
    return TRY_PUSH(managed, extent);
}

bool pages_add(struct extent extent, bool is_managed) {
    if (!make_tables(extent))
        return false;
    sigset_t mask = take_lock();
    bool is_added = !is_managed || note_managed(whole_pages(extent));
    FOR_EACH_PAGE(page, at, extent) {
        page->allocations += is_added;
        page->is_managed = is_managed;
        page->begins_allocation |= is_added && at <= extent.start;
        page->is_opened |= is_added && is_managed && page->allocations == 1; /* Until a launch. */
    }
    has_opened_managed |= is_managed;
    drop_lock(&mask);
    return is_added;
}

void pages_remove(struct extent extent) {
    sigset_t mask = take_lock();
    FOR_EACH_PAGE(page, at, extent)
    if (--page->allocations == 0)
        page->begins_allocation = page->is_opened = false;
    update(extent);
    drop_lock(&mask);
}

bool has_watched_page(struct extent extent) {
    for (uintptr_t at = extent.start; at < extent.end && at / TABLE_SPAN < TABLES;) {
        const struct page *page = page_at(at);
        if (page && page->allocations)
            return true;
        at = (at | ((page ? PAGE_BYTES : TABLE_SPAN) - 1)) + 1;
    }
    return false;
}

void pages_count_use(struct extent extent, bool writes, int change) {
    sigset_t mask = take_lock();
    FOR_EACH_PAGE(page, at, extent) {
        uint16_t *count = writes ? &page->writers : &page->readers;
        *count = (uint16_t)(*count + change);
        page->is_opened &= change < 0;
    }
    update(extent);
    drop_lock(&mask);
}

void pages_count_managed_use(int change) {
    sigset_t mask = take_lock();
    bool was_in_use = managed_uses;
    bool ends_opening = change >= 0 && has_opened_managed;
    managed_uses += change;
    has_opened_managed &= !ends_opening;
    for (size_t i = 0; (ends_opening || was_in_use != !!managed_uses) && i < managed.count; i++) {
        FOR_EACH_PAGE(page, at, managed.items[i])
        page->is_opened &= !(ends_opening && page->is_managed);
        update(managed.items[i]);
    }
    drop_lock(&mask);
}

static bool is_boundary(uintptr_t address, uintptr_t block_bytes) {
    const struct page *page = watched_page_at(address);
    return address % block_bytes == 0 || !page || page->begins_allocation ||
           !watched_page_at(address - 1);
}

static struct extent find_block(uintptr_t address, unsigned order) {
    const struct page *page = watched_page_at(address);
    order = page && page->is_managed && order < MANAGED_ORDER ? MANAGED_ORDER : order;
    struct extent block = whole_pages((struct extent){address, address + 1});
    while (!is_boundary(block.start, (uintptr_t)PAGE_BYTES << order))
        block.start -= PAGE_BYTES;
    while (!is_boundary(block.end, (uintptr_t)PAGE_BYTES << order))
        block.end += PAGE_BYTES;
    return block;
}

struct extent block_around(uintptr_t address, unsigned order) {
    sigset_t mask = take_lock();
    struct extent block = find_block(address, order);
    drop_lock(&mask);
    return block;
}

static struct extent whole_blocks(struct extent extent) {
    return (struct extent){find_block(extent.start, 0).start, find_block(extent.end - 1, 0).end};
}

/* An allocation may come or go during a hold, and so change the blocks at its ends. */
static bool count_hold(struct extent extent, int change) {
    bool is_in_use = false;
    sigset_t mask = take_lock();
    holds += change;
    extent = whole_blocks(extent);
    FOR_EACH_PAGE(page, at, extent) {
        page->holds = (uint16_t)(page->holds + change < 0 ? 0 : page->holds + change);
        is_in_use |= page->allocations && denied_by_uses(page);
    }
    update(extent);
    drop_lock(&mask);
    return is_in_use;
}

void pages_hold(struct extent extent) {
    count_hold(extent, 1);
}

bool pages_release(struct extent extent) {
    return count_hold(extent, -1);
}

bool has_held_pages(void) {
    return holds > 0;
}

struct extent pages_open(struct extent extent) {
    sigset_t mask = take_lock();
    extent = whole_blocks(extent);
    FOR_EACH_PAGE(page, at, extent) {
        page->is_opened = page->allocations;
        has_opened_managed |= page->is_managed;
    }
    update(extent);
    drop_lock(&mask);
    return extent;
}

static void open_all(void) {
    is_all_open = true;
    for (uintptr_t i = 0; change_count && i < TABLES; i++)
        if (page_at(i * TABLE_SPAN))
            update((struct extent){i * TABLE_SPAN, (i + 1) * TABLE_SPAN});
}

void pages_open_all(void) {
    sigset_t mask = take_lock();
    open_all();
    drop_lock(&mask);
}

static _Thread_local sigset_t mask_before_fork;

static void before_fork(void) {
    mask_before_fork = take_lock();
}

static void after_fork(void) {
    drop_lock(&mask_before_fork);
}

static void in_child(void) {
    open_all();
    after_fork();
}

void pages_start(void) {
    pthread_atfork(before_fork, after_fork, in_child);
}

bool is_page_closed(uintptr_t address, uint64_t *changes) {
    sigset_t mask = take_lock();
    const struct page *page = page_at(address);
    bool is_closed = page && page->denied;
    *changes = change_count;
    drop_lock(&mask);
    return is_closed;
}
