/* As in nvtx.c, what is needed of the binary interface is declared here. */
#include "recorder/intercept/nvtx/heaps.h"

#include "support/message.h"
#include "support/vector.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    MEMORY_MODULE = 1,
    MAJOR_VERSION = 1, /* The high byte of a compatibility id. */
    SUBALLOCATOR_USAGE = 1,
    VIRTUAL_ADDRESSES = 1,
};

struct module {
    uint16_t version, size, id, compatibility;
    size_t segment_count;
    struct {
        size_t id, slot_count;
        intptr_t *slots;
    } * segments;
};

struct span {
    size_t size;
    const void *start;
};

struct heap_description {
    uint32_t header[2], usage, type;
    size_t span_bytes;
    const struct span *span;
};

struct list {
    size_t count, element_bytes;
    const char *elements;
};

struct new_regions {
    uint32_t header, type;
    const void *heap;
    struct list spans;
    const void **handles;
};

/* Of spans, or of references to regions. */
struct batch {
    uint32_t header, type;
    struct list list;
};

int InitializeInjectionNvtxExtension(const struct module *module);

static _Atomic(void (*)(struct rt_suballocation)) writer;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static VECTOR(struct span *) heaps; /* Their handles. Guarded by `lock`. */
static struct span ignored_heap;    /* The handle of all that are no suballocator's. */

void racetape_follow_heaps(void (*write)(struct rt_suballocation record)) {
    writer = write;
}

static void tell(enum rt_sub_action action, struct span span) {
    void (*write)(struct rt_suballocation) = writer;
    if (write && span.start)
        write(
            (struct rt_suballocation){RT_ALLOCATOR_NVTX, action, (uintptr_t)span.start, span.size});
}

static const void *register_heap(const void *domain, const struct heap_description *heap) {
    (void)domain;
    bool is_known = heap && heap->usage == SUBALLOCATOR_USAGE && heap->type == VIRTUAL_ADDRESSES &&
                    heap->span && heap->span_bytes >= sizeof *heap->span;
    struct span *span = is_known ? malloc(sizeof *span) : NULL;
    if (!span)
        return &ignored_heap;
    *span = *heap->span;
    pthread_mutex_lock(&lock);
    bool is_kept = TRY_PUSH(heaps, span);
    pthread_mutex_unlock(&lock);
    if (!is_kept) {
        free(span);
        return &ignored_heap;
    }
    tell(RT_SUB_HEAP, *span);
    return span;
}

static void unregister_heap(const void *domain, const struct span *heap) {
    (void)domain;
    struct span *found = NULL;
    pthread_mutex_lock(&lock);
    FOR_EACH (each, heaps)
        found = *each == heap ? *each : found;
    KEEP_IF(each, heaps, *each != heap);
    pthread_mutex_unlock(&lock);
    if (found)
        tell(RT_SUB_HEAP_END, *found);
    free(found);
}

/* The null handle stands for the whole process. */
static void reset_heap(const void *domain, const struct span *heap) {
    (void)domain;
    pthread_mutex_lock(&lock);
    FOR_EACH (each, heaps)
        if (!heap || *each == heap)
            tell(RT_SUB_HEAP, **each);
    pthread_mutex_unlock(&lock);
}

/* A region's handle is its address. */
static void tell_spans(enum rt_sub_action action, uint32_t type, struct list list,
                       const void **handles) {
    if (type != VIRTUAL_ADDRESSES || !list.elements || list.element_bytes < sizeof(struct span))
        return;
    for (size_t i = 0; i < list.count; i++) {
        const struct span *span = (const void *)(list.elements + i * list.element_bytes);
        tell(action, *span);
        if (handles)
            handles[i] = span->start;
    }
}

static void register_regions(const void *domain, const struct new_regions *regions) {
    (void)domain;
    if (regions)
        tell_spans(RT_SUB_ALLOCATE, regions->type, regions->spans, regions->handles);
}

static void resize_regions(const void *domain, const struct batch *batch) {
    (void)domain;
    if (batch)
        tell_spans(RT_SUB_ALLOCATE, batch->type, batch->list, NULL);
}

static void unregister_regions(const void *domain, const struct batch *batch) {
    (void)domain;
    struct list list = batch ? batch->list : (struct list){0};
    for (size_t i = 0; list.elements && list.element_bytes >= sizeof(void *) && i < list.count;
         i++) {
        const void *const *start = (const void *)(list.elements + i * list.element_bytes);
        tell(RT_SUB_FREE, (struct span){0, *start});
    }
}

static void mark_written(const void *domain, const void *stream, uint8_t is_per_thread,
                         const struct batch *batch) {
    (void)domain, (void)stream, (void)is_per_thread;
    if (batch)
        tell_spans(RT_SUB_WRITTEN, batch->type, batch->list, NULL);
}

/* NVTX turns off the functions whose slots stay empty, and so all of other extensions. */
int InitializeInjectionNvtxExtension(const struct module *module) {
    const intptr_t hooks[] = {
        (intptr_t)register_heap,       (intptr_t)unregister_heap, (intptr_t)reset_heap,
        (intptr_t)register_regions,    (intptr_t)resize_regions,  (intptr_t)unregister_regions,
        [16] = (intptr_t)mark_written,
    };
    if (module->id != MEMORY_MODULE || module->compatibility >> 8 != MAJOR_VERSION ||
        !module->segment_count)
        return 1;
    for (size_t i = 0; i < COUNT_OF(hooks) && i < module->segments->slot_count; i++)
        if (hooks[i])
            module->segments->slots[i] = hooks[i];
    return 1;
}
