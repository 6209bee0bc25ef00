/* A small simulated process with stacks, allocators and tensors, written out call by call. Offsets
 * count from CELL. */
#ifndef RACETAPE_TESTS_SIMULATED_TENSORS_H
#define RACETAPE_TESTS_SIMULATED_TENSORS_H

#include "analyzer/database/attribution.h"
#include "tests/support/simulated_host.h"
#include "tests/support/small_launch.h"

enum {
    SEGMENT = 16384,
    UNIT = 512,
    BOUNDS = 1 << CLASS_BOUNDS,
    UNINIT = 1 << CLASS_UNINIT,
    RACE = 1 << CLASS_RACE,
    LEAK = 1 << CLASS_LEAK,
};

#define C10                                                                                        \
    { .function = "alloc_block", .module = "libc10_cuda.so" }
#define OPERATOR(name)                                                                             \
    { .function = "_ZN2at4_ops" name "4callEv", .module = "libtorch_cpu.so" }
#define EMPTY OPERATOR("19empty_memory_format")
#define PYTHON(path, number)                                                                       \
    { .file = (path), .line = (number), .module = RT_PYTHON_MODULE }
#define CUBLAS                                                                                     \
    { .function = "cublasLtMatmul", .module = "libcublasLt.so.13" }
#define INSTALLED PYTHON("/site-packages/torch/nn/linear.py", 1)
#define LINE(number) PYTHON("train.py", number)
#define MAIN(number)                                                                               \
    { .function = "main", .file = "main.cu", .line = (number), .module = "main" }

/* From the outermost frame. */
#define STACK(...) stack_of((struct rt_frame[]){__VA_ARGS__, {0}})

extern struct simulated_host host;

/* By the last call of `expect`. The fields from `cause` on are of the last finding. */
extern struct found {
    uint32_t classes, gaps, callers_gaps, reused;
    uint32_t hazards, groups; /* The second are those that one fix each removes. */
    uint64_t occurrences;
    const char *cause;
    enum remedy remedy;
    char variable[80];
    const char *fix;
    enum owner owner;
} found;

void put(struct rt_record record);
uint64_t stack_of(struct rt_frame *frames);

/* The second also gives PyTorch's allocator a segment. */
void start(void **directory, uint64_t flags);
void start_torch(void **directory);

/* A segment from the driver, and a record of an allocator. */
void allocate(uint64_t offset, uint64_t stack);
void act(enum rt_allocator allocator, enum rt_sub_action action, uint64_t offset, uint64_t size,
         uint64_t stack);

/* Tensors, made at that line of train.py. */
void empty(uint64_t offset, uint64_t size, uint64_t line);
void ones(uint64_t offset, uint64_t size, uint64_t line);
void drop(uint64_t offset);

/* A kernel with lines, and a fill of the first UNIT. */
void use(enum rt_operation operation, uint64_t offset, uint64_t words);
void fill(uint64_t stream, uint64_t stack);

/* The small program, as one kernel without lines. */
void submit(uint64_t stack, uint64_t stream, uint64_t blocks, uint64_t warps);

/* They all load or store the same 32 words. */
void launch_warps(uint64_t stack, enum site_name site, uint64_t offset, uint32_t warps,
                  uint64_t stream);

/* Analyzes the process. `classes` has a bit for that of each finding. */
void expect(void **directory, uint32_t classes);

#endif
