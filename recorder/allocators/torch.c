/* PyTorch's caching allocator tells its profiler of each block that it hands out or takes back,
 * through a function of another library. That gives the address and the rounded size. The size that
 * was asked for is the argument of `allocate`, the first virtual function of every allocator, which
 * is also all that the other allocators show.
 *
 * An exception may pass through these hooks, so they hold nothing while they call PyTorch. */
#include "recorder/allocators/hooks.h"
#include "recorder/allocators/libraries.h"
#include "recorder/output/output.h"
#include "support/map.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#define REPORT_FUNCTION "_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE"
#define DEVICE_ALLOCATOR "_ZN3c104cuda20CUDACachingAllocator9allocatorE"
#define HOST_ALLOCATOR_FUNCTION "_ZN2at16getHostAllocatorEN3c1010DeviceTypeE"
#define FUNCTION_AFTER_ALLOCATE "_ZNK3c109Allocator18is_simple_data_ptrERKNS_7DataPtrE"

enum {
    ALLOCATE_SLOT = 2, /* After the two destructors. */
    CUDA_DEVICE_TYPE = 1,
    MAX_PADDING = 1 << 21, /* Beyond it, the size may be that of a request that has failed. */
};

typedef void deleter(void *context);

/* c10::DataPtr. Both C and C++ return it through memory. */
struct data_pointer {
    void *data;
    deleter *release;
    void *context;
    uint64_t device;
};

struct object {
    void **functions;
};

typedef struct data_pointer allocate_function(struct object *self, size_t size);

static deleter release_pluggable, release_pinned;

static struct allocator_class {
    const char *name; /* A part of it. */
    enum rt_allocator allocator;
    deleter *hook; /* Unless the profiler or the driver hears of each free. */
    _Atomic(void **) functions;
    allocate_function *allocate;
    _Atomic(deleter *) release;
} classes[] = {
    {"CUDAPluggableAllocator", RT_ALLOCATOR_TORCH, release_pluggable},
    {"CachingHostAllocator", RT_ALLOCATOR_TORCH_PINNED, release_pinned},
    {"NativeCachingAllocator", RT_ALLOCATOR_TORCH},
    {"CudaMallocAsyncAllocator", RT_ALLOCATOR_TORCH},
};

static void (*report_to_profiler)(void *, int64_t, size_t, size_t, uintptr_t);
static _Thread_local size_t requested; /* Until its block is reported. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map addresses; /* By the contexts of their deleters. Guarded by `lock`. */

static void on_report(void *block, int64_t change, size_t allocated, size_t reserved,
                      uintptr_t device) {
    struct rt_suballocation record = {RT_ALLOCATOR_TORCH, RT_SUB_FREE, (uintptr_t)block};
    if (change > 0) {
        uint64_t rounded = (uint64_t)change;
        record.action = RT_SUB_ALLOCATE;
        record.size = requested && rounded - requested < MAX_PADDING ? requested : rounded;
        record.padding = rounded - record.size;
        requested = 0;
    }
    write_suballocation(record);
    report_to_profiler(block, change, allocated, reserved, device);
}

static void release(struct allocator_class *class, void *context) {
    if (!is_in_forked_child()) {
        pthread_mutex_lock(&lock);
        void *address = map_get_item(&addresses, (uintptr_t)context);
        map_remove(&addresses, (uintptr_t)context);
        pthread_mutex_unlock(&lock);
        write_suballocation(
            (struct rt_suballocation){class->allocator, RT_SUB_FREE, (uintptr_t)address});
    }
    atomic_load (&class->release)(context);
}

static void release_pluggable(void *context) {
    release(&classes[0], context);
}

static void release_pinned(void *context) {
    release(&classes[1], context);
}

static void hook_release(struct allocator_class *class, struct data_pointer *pointer) {
    deleter *known = NULL;
    if (!pointer->release || !pointer->context ||
        (!atomic_compare_exchange_strong(&class->release, &known, pointer->release) &&
         known != pointer->release))
        return;
    pthread_mutex_lock(&lock);
    if (map_try_put_item(&addresses, (uintptr_t)pointer->context, pointer->data))
        pointer->release = class->hook;
    pthread_mutex_unlock(&lock);
}

static struct data_pointer on_allocate(struct object *self, size_t size) {
    struct allocator_class *class = classes;
    while (class->functions != self->functions)
        class ++;
    requested = size;
    struct data_pointer pointer = class->allocate(self, size);
    bool is_unreported = requested && pointer.data && !is_in_forked_child();
    requested = 0;
    if (is_unreported)
        write_suballocation((struct rt_suballocation){class->allocator, RT_SUB_ALLOCATE,
                                                      (uintptr_t)pointer.data, size});
    if (is_unreported && class->hook)
        hook_release(class, &pointer);
    return pointer;
}

static void *address_of(void (*function)(void)) {
    void *address = NULL;
    memcpy((void *)&address, (void *)&function, sizeof address);
    return address;
}

/* Only for a class that is known by its name, and whose table has the expected function next. */
static void hook_allocate(const struct library *c10, const struct object *object) {
    const char *const *type = object ? object->functions[-1] : NULL;
    struct allocator_class *class = classes;
    while (type && class < classes + COUNT_OF(classes) && !strstr(type[1], class->name))
        class ++;
    if (!type || class == classes + COUNT_OF(classes) || class->functions ||
        object->functions[ALLOCATE_SLOT + 1] != exported_symbol(c10, FUNCTION_AFTER_ALLOCATE))
        return;
    struct library owner = library_at((void *)object->functions);
    memcpy((void *)&class->allocate, (void *)&object->functions[ALLOCATE_SLOT], sizeof(void *));
    class->functions = object->functions;
    if (replace_word(&owner, &object->functions[ALLOCATE_SLOT],
                     address_of((void (*)(void))on_allocate)) &&
        class->allocator == RT_ALLOCATOR_TORCH_PINNED)
        write_followed(class->allocator);
}

/* A slot that is not bound yet leads to the loader, which would overwrite the hook. */
static bool hook_report(const struct library *c10, const struct library *cuda) {
    void **slot = import_slot(cuda, REPORT_FUNCTION);
    void *function = slot ? *slot : NULL;
    if (library_holds(cuda, (uintptr_t)function))
        function = exported_symbol(c10, REPORT_FUNCTION);
    memcpy((void *)&report_to_profiler, (void *)&function, sizeof function);
    if (!function || !replace_word(cuda, slot, address_of((void (*)(void))on_report)))
        return false;
    write_followed(RT_ALLOCATOR_TORCH);
    return true;
}

/* A pluggable allocator may take the place of the first at any time before it is used. */
static void follow_device_allocator(const struct library *c10, const struct library *cuda) {
    static bool has_tried;
    static struct object **current;
    if (!has_tried && is_caller(cuda)) {
        has_tried = true;
        void **slot = import_slot(cuda, DEVICE_ALLOCATOR);
        if (hook_report(c10, cuda))
            current = slot ? *slot : exported_symbol(cuda, DEVICE_ALLOCATOR);
    }
    if (current)
        hook_allocate(c10, __atomic_load_n(current, __ATOMIC_ACQUIRE));
}

static void follow_host_allocator(const struct library *c10) {
    static struct library_search cpu_search = {"*/libtorch_cpu.so*"};
    static struct library_search cuda_search = {"*/libtorch_cuda.so*"};
    static struct library_search python_search = {"*/libtorch_python.so*"};
    static struct object *(*find_allocator)(int8_t device_type);
    if (!find_allocator) {
        struct library cpu = find_library(&cpu_search);
        struct library cuda = find_library(&cuda_search);
        struct library python = find_library(&python_search);
        void *function = is_caller(&cuda) || is_caller(&python)
                             ? exported_symbol(&cpu, HOST_ALLOCATOR_FUNCTION)
                             : NULL;
        memcpy((void *)&find_allocator, (void *)&function, sizeof function);
    }
    if (find_allocator)
        hook_allocate(c10, find_allocator(CUDA_DEVICE_TYPE));
}

void follow_torch(void) {
    static struct library_search c10_search = {"*/libc10.so*"};
    static struct library_search cuda_search = {"*/libc10_cuda.so*"};
    struct library cuda = find_library(&cuda_search);
    struct library c10 = cuda.segments ? find_library(&c10_search) : cuda;
    if (!c10.segments)
        return;
    follow_device_allocator(&c10, &cuda);
    follow_host_allocator(&c10);
}
