// Stands in for PyTorch's allocators, with the names and the layouts that the recorder relies on.
// It is compiled once for each of its parts.
#include "tests/allocators/mock_runtime.h"

namespace c10 {
enum class DeviceType : signed char { CPU, CUDA };

struct Device {
    DeviceType type;
    signed char index;
};

struct DataPtr {
    void *data;
    void (*deleter)(void *);
    void *context;
    Device device;
    ~DataPtr() {
        deleter(context);
    }
};

struct Allocator {
    virtual ~Allocator() = default;
    virtual DataPtr allocate(size_t size) = 0;
#ifdef OTHER_LAYOUT
    virtual void added() {}
#endif
    virtual bool is_simple_data_ptr(const DataPtr &) const;
};

extern long profiled_bytes;
void reportMemoryUsageToProfiler(void *, long change, size_t, size_t, Device);

namespace cuda::CUDACachingAllocator {
extern Allocator *allocator;
}
} // namespace c10

namespace at {
c10::Allocator *getHostAllocator(c10::DeviceType);
extern c10::Allocator *host_allocator;
} // namespace at

using c10::DataPtr;
constexpr c10::Device GPU{c10::DeviceType::CUDA, 0};

#if defined(C10)
long c10::profiled_bytes;

bool c10::Allocator::is_simple_data_ptr(const DataPtr &) const {
    return true;
}

void c10::reportMemoryUsageToProfiler(void *, long change, size_t, size_t, Device device) {
    profiled_bytes += device.type == DeviceType::CUDA ? change : 0;
}

#elif defined(C10_CUDA)
// It has blocks of one size, and takes them back in reverse order.
static char *top;

static void release(void *block) {
    top = static_cast<char *>(block);
    c10::reportMemoryUsageToProfiler(block, -512, 0, 0, GPU);
}

static struct NativeCachingAllocator : c10::Allocator {
    DataPtr allocate(size_t size) override {
        if (size > 512)
            throw size;
        top = top ? top : static_cast<char *>(mock_malloc(4096));
        void *block = top;
        top += 512;
        c10::reportMemoryUsageToProfiler(block, 512, 0, 0, GPU);
        return {block, release, block, GPU};
    }
} native;

c10::Allocator *c10::cuda::CUDACachingAllocator::allocator = &native;

extern "C" void count_devices() {
    mock_start();
}

#elif defined(TORCH_CPU)
c10::Allocator *at::host_allocator;

c10::Allocator *at::getHostAllocator(c10::DeviceType type) {
    return type == c10::DeviceType::CUDA ? host_allocator : nullptr;
}

#elif defined(TORCH_CUDA)
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

extern "C" void count_devices();

static int releases;

static void count_release(void *context) {
    releases += *static_cast<int *>(context);
}

static int one = 1;

static struct CUDACachingHostAllocator : c10::Allocator {
    DataPtr allocate(size_t) override {
        static void *block = mock_malloc_host(128);
        return {block, count_release, &one, {}};
    }
} pinned;

static struct CUDAPluggableAllocator : c10::Allocator {
    DataPtr allocate(size_t size) override {
        return {mock_malloc(size), mock_free, reinterpret_cast<void *>(1L << 40), GPU};
    }
} pluggable;

extern "C" void run(const char *mode, decltype(mock_fill) fill) {
    c10::Allocator *&device = c10::cuda::CUDACachingAllocator::allocator;
    at::host_allocator = &pinned;
    if (strcmp(mode, "pluggable") == 0)
        device = &pluggable;
    if (strcmp(mode, "late") != 0)
        count_devices();
    if (strcmp(mode, "pinned") == 0) {
        DataPtr tensor = at::host_allocator->allocate(100);
        if (fork() == 0) {
            at::host_allocator->allocate(50);
            _exit(releases);
        }
        int status = 0;
        wait(&status);
        releases = 10 * WEXITSTATUS(status);
    } else if (strcmp(mode, "pluggable") == 0) {
        device->allocate(100);
    } else {
        DataPtr kept = device->allocate(100);
        try {
            device->allocate(1000);
        } catch (size_t) {
            fill(device->allocate(200).data, 200, 2);
        }
        fill(device->allocate(512).data, 512, 1);
        releases = static_cast<int>(c10::profiled_bytes);
    }
    printf("%d\n", releases);
}
#endif
