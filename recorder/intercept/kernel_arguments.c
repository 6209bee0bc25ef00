#include "recorder/intercept/kernel_arguments.h"

#include "recorder/engines/engine.h"
#include "recorder/output/output.h"

#include <stdlib.h>
#include <string.h>

enum {
    SPARE_BYTES = 256, /* For the parameters that follow. */
};

struct parameter {
    size_t offset, size;
};

struct parameters {
    VECTOR(struct parameter) list;
    uint64_t unloaded_modules; /* After the next, the handle may be another function's. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the map and its items. */
static struct map by_function;

static struct parameters ask_driver(CUfunction function) {
    struct parameters asked = {.unloaded_modules = unloaded_modules()};
    for (struct parameter next; nvidia.cuFuncGetParamInfo(function, asked.list.count, &next.offset,
                                                          &next.size) == CUDA_SUCCESS;)
        if (!TRY_PUSH(asked.list, next))
            break;
    return asked;
}

/* With the lock, which it gives up while it calls the driver. NULL if memory runs out. */
static const struct parameters *parameters_of(CUfunction function) {
    struct parameters *known = map_get_item(&by_function, (uintptr_t)function);
    if (known && known->unloaded_modules == unloaded_modules())
        return known;
    pthread_mutex_unlock(&lock);
    struct parameters asked = ask_driver(function);
    pthread_mutex_lock(&lock);
    known = map_get_item(&by_function, (uintptr_t)function);
    known = known ? known : allocate_or_fail(1, sizeof *known);
    if (!known || !map_try_put_item(&by_function, (uintptr_t)function, known)) {
        free(known);
        RELEASE(asked.list);
        return NULL;
    }
    RELEASE(known->list);
    *known = asked;
    return known;
}

static void put_bytes(struct kernel_arguments *arguments, size_t offset, const void *bytes,
                      size_t size) {
    if (!TRY_RESERVE(arguments->bytes, offset + size + SPARE_BYTES)) {
        report_out_of_memory();
        return;
    }
    if (offset > arguments->bytes.count)
        memset(arguments->bytes.items + arguments->bytes.count, 0, offset - arguments->bytes.count);
    memcpy(arguments->bytes.items + offset, bytes, size);
    arguments->bytes.count = offset + size;
}

static void *option_of(void **extra, uintptr_t name) {
    for (; extra && extra[0]; extra += 2)
        if ((uintptr_t)extra[0] == name)
            return extra[1];
    return NULL;
}

void gather_arguments(struct kernel_arguments *arguments, CUfunction function,
                      struct passed_arguments passed) {
    arguments->bytes.count = 0;
    const void *buffer = option_of(passed.extra, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT);
    const size_t *size = option_of(passed.extra, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
    if (buffer && size)
        put_bytes(arguments, 0, buffer, *size);
    if (!passed.each || !function)
        return;
    pthread_mutex_lock(&lock);
    const struct parameters *parameters = parameters_of(function);
    for (size_t i = 0; parameters && i < parameters->list.count; i++)
        put_bytes(arguments, parameters->list.items[i].offset, passed.each[i],
                  parameters->list.items[i].size);
    pthread_mutex_unlock(&lock);
}
