/* Stands in for the driver, and for CUPTI's callbacks and activity records. */
#include "tests/profile/mock.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CALLBACKS = 1024,
};

static CUpti_CallbackFunc subscriber;
static bool is_wanted[CUPTI_CB_DOMAIN_SIZE][MOST_CALLBACKS];
static CUpti_BuffersCallbackRequestFunc borrow;
static CUpti_BuffersCallbackCompleteFunc give_back;
static atomic_bool is_tracing;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the buffer. */
static uint8_t *buffer;
static size_t capacity, filled;

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
CUresult cuInit(unsigned flags) {
    return flags || getenv("MOCK_NO_GPU") ? CUDA_ERROR_NO_DEVICE : CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
    const char *bus = getenv("MOCK_BUS");
    *value = attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9 : 0;
    if (attribute == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID && bus)
        *value = (int)strtol(bus, NULL, 10);
    return device ? CUDA_ERROR_INVALID_DEVICE : CUDA_SUCCESS;
}

CUptiResult cuptiGetDeviceId(CUcontext context, uint32_t *device) {
    *device = 0;
    return context ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_DEVICE;
}

CUptiResult cuptiGetResultString(CUptiResult result, const char **name) {
    *name = result == CUPTI_ERROR_HARDWARE_BUSY ? "CUPTI_ERROR_HARDWARE_BUSY" : "CUPTI_ERROR";
    return CUPTI_SUCCESS;
}

CUptiResult cuptiSubscribe(CUpti_SubscriberHandle *handle, CUpti_CallbackFunc callback,
                           void *data) {
    if (subscriber || data || getenv("MOCK_SUBSCRIBED"))
        return CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED;
    subscriber = callback;
    *handle = (CUpti_SubscriberHandle)&subscriber;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiEnableCallback(uint32_t enable, CUpti_SubscriberHandle handle,
                                CUpti_CallbackDomain domain, CUpti_CallbackId id) {
    if (handle != (CUpti_SubscriberHandle)&subscriber || id >= MOST_CALLBACKS)
        return CUPTI_ERROR_INVALID_PARAMETER;
    is_wanted[domain][id] = enable;
    return CUPTI_SUCCESS;
}

void mock_call_back(CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *data) {
    if (is_wanted[domain][id])
        subscriber(NULL, domain, id, data);
}

/* NOLINTNEXTLINE(readability-non-const-parameter) */
CUptiResult cuptiActivitySetAttribute(CUpti_ActivityAttribute attribute, size_t *size,
                                      void *value) {
    bool is_known = attribute == CUPTI_ACTIVITY_ATTR_PER_THREAD_ACTIVITY_BUFFER;
    return is_known && *size == 1 && value ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc requested,
                                           CUpti_BuffersCallbackCompleteFunc completed) {
    borrow = requested;
    give_back = completed;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityEnable(CUpti_ActivityKind kind) {
    is_tracing = borrow && kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
    return is_tracing ? CUPTI_SUCCESS : CUPTI_ERROR_NOT_COMPATIBLE;
}

CUptiResult cuptiActivityGetNextRecord(uint8_t *records, size_t size, CUpti_Activity **record) {
    uint8_t *next = *record ? (uint8_t *)*record + sizeof(CUpti_ActivityKernel9) : records;
    *record = (CUpti_Activity *)next;
    return next < records + size ? CUPTI_SUCCESS : CUPTI_ERROR_MAX_LIMIT_REACHED;
}

static void flush(void) {
    if (buffer)
        give_back(NULL, 0, buffer, capacity, filled);
    buffer = NULL;
    capacity = filled = 0;
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    pthread_mutex_lock(&lock);
    flush();
    pthread_mutex_unlock(&lock);
    return flags <= CUPTI_ACTIVITY_FLAG_FLUSH_FORCED ? CUPTI_SUCCESS
                                                     : CUPTI_ERROR_INVALID_PARAMETER;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

void mock_detach(void) {
    is_tracing = false;
}

bool mock_is_tracing(void) {
    return is_tracing;
}

void mock_add_kernel(const CUpti_ActivityKernel9 *kernel) {
    if (!is_tracing)
        return;
    pthread_mutex_lock(&lock);
    if (filled + sizeof *kernel > capacity) {
        flush();
        borrow(&buffer, &capacity, &(size_t){0});
    }
    memcpy(buffer + filled, kernel, sizeof *kernel);
    filled += sizeof *kernel;
    pthread_mutex_unlock(&lock);
}
