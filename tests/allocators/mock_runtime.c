#include "tests/allocators/mock_runtime.h"

#include "recorder/intercept/host_work.h"
#include "recorder/output/stacks.h"
#include "tests/recorder/mock_program.h"

#include <pthread.h>
#include <stdlib.h>

#define FIRST_ADDRESS (UINT64_C(1) << 40)

int InitializeInjection(void);

static void start(void) {
    InitializeInjection();
    create_context(MOCK_CONTEXT);
}

void mock_start(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
}

static void report_memory(const char *name, Sanitizer_CallbackId id, uint64_t address,
                          size_t size) {
    mock_start();
    report_call(name, NULL, SANITIZER_API_ENTER);
    mock.callback(NULL, SANITIZER_CB_DOMAIN_RESOURCE, id,
                  &(Sanitizer_ResourceMemoryData){address, size, MOCK_CONTEXT});
    report_call(name, NULL, SANITIZER_API_EXIT);
}

void *mock_malloc(size_t size) {
    static atomic_uint_fast64_t next = FIRST_ADDRESS;
    uint64_t address = atomic_fetch_add(&next, size + -size % 512);
    report_memory("cuMemAlloc_v2", SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_ALLOC, address, size);
    return (void *)(uintptr_t)address; /* NOLINT(performance-no-int-to-ptr) */
}

void *mock_malloc_host(size_t size) {
    void *memory = aligned_alloc(4096, size + -size % 4096);
    report_memory("cuMemHostAlloc", SANITIZER_CBID_RESOURCE_HOST_MEMORY_ALLOC, (uintptr_t)memory,
                  size);
    return memory;
}

void mock_free(void *memory) {
    report_memory("cuMemFree_v2", SANITIZER_CBID_RESOURCE_DEVICE_MEMORY_FREE, (uintptr_t)memory, 0);
}

void mock_fill(void *memory, size_t size, size_t stream) {
    write_call(
        &(struct rt_record){RT_RECORD_TRANSFER, .transfer = {1, stream, capture_stack(), 0, size, 1,
                                                             .target = (uintptr_t)memory}});
}

void mock_end_context(const char *call) {
    report_call(call, NULL, SANITIZER_API_ENTER);
    destroy_context();
    report_call(call, NULL, SANITIZER_API_EXIT);
}
