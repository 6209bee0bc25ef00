/* simulate TRACE [KEY=NUMBER]...: writes the simulated trace of a large project's test suite.
 *
 * Each of its `processes` launches each of its `kernels` so many `times`, in one of its `tests`. A
 * kernel has `faults` of several classes, each with lines of its own. With `streams` above 1, it
 * also races with the kernel before it. Another `version` lacks other faults, and stores other
 * values in its later launches. Some kernels are unchecked, left out or a library's. */
#include "racetape/reader.h"
#include "racetape/writer.h"
#include "support/text.h"
#include "tests/support/must.h"
#include "tests/support/simulated_warp.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    BLOCKS = 2,
    WARPS = 2,
    ROW_BYTES = 4 * RT_WARP_LANES,
    SHARED_START = 1024,
    SHARED_ROWS = 64,
    SHARED_BYTES = SHARED_ROWS * ROW_BYTES,
    KERNELS_IN_FILE = 20,
    COMMON_FRAMES = 8,
    TEXT_BYTES = 256,
    RARITY = 10, /* One kernel in so many has each peculiarity. */
};

enum peculiarity {
    IS_UNCHECKED = 3,
    IS_IN_LIBRARY,
    HAS_FAILED_CALL,
    HAS_OMISSIONS,
};

enum fault_kind {
    BETWEEN_WARPS,
    BETWEEN_BLOCKS,
    UNWRITTEN,
    OUT_OF_BOUNDS,
    FAULT_KINDS,
};

/* A kernel has one group of these for each fault, and one more for its stream. */
enum site_role {
    STORE,
    LOAD,
    BARRIER,
    ROLES,
};

enum buffer {
    FILLED,
    BLANK,
    BUFFERS,
};

static uint64_t processes = 1, kernels = 1, times = 1, tests = 1, faults = 1, streams = 1, version;
static struct rt_writer *writer;
static uint64_t frames, launches;

#define PUT(kind, ...) must(rt_write_record(writer, &(struct rt_record){kind, __VA_ARGS__}))
#define TEXT(...) print_into((char[TEXT_BYTES]){0}, __VA_ARGS__)

__attribute__((format(printf, 2, 3))) static char *print_into(char *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, TEXT_BYTES, format, arguments);
    va_end(arguments);
    return text;
}

static bool has(uint64_t kernel, enum peculiarity peculiarity) {
    return kernel % RARITY == peculiarity;
}

#define KERNEL_NAME(kernel)                                                                        \
    TEXT("_ZN%s7kernels11stage%06" PRIu64 "IfLi128ELb1EEEvPKT_PS2_NS_7OptionsE",                   \
         has(kernel, IS_IN_LIBRARY) ? "3cub" : "7project", kernel)
#define FILE_NAME(kernel)                                                                          \
    (has(kernel, IS_IN_LIBRARY)                                                                    \
         ? TEXT("/usr/local/cuda/include/cub/part%" PRIu64 ".cuh", (kernel) / KERNELS_IN_FILE)     \
         : TEXT("/src/project/kernels/part%" PRIu64 ".cu", (kernel) / KERNELS_IN_FILE))

static uint64_t site_of(uint64_t fault, enum site_role role) {
    return fault * ROLES + role;
}

static uint64_t line_of(uint64_t kernel, uint64_t site) {
    return 1 + kernel % KERNELS_IN_FILE * site_of(faults + 1, STORE) + site;
}

static uint64_t stream_of(uint64_t kernel) {
    return 1 + kernel % streams;
}

static uint64_t buffer_bytes(void) {
    return (faults + 1) * ROW_BYTES;
}

/* Each is followed by as much that is not allocated. */
static uint64_t address_of(uint64_t kernel, enum buffer buffer, uint64_t row) {
    return UINT64_C(0x7f0000000000) + (kernel * BUFFERS + buffer) * 2 * buffer_bytes() +
           row * ROW_BYTES;
}

static void write_sites(uint64_t kernel) {
    static const enum rt_operation operations[] = {RT_OP_STORE, RT_OP_LOAD, RT_OP_BARRIER};
    static const char *const verbs[] = {"store_row", "load_row", "finish_row"};
    const char *file = FILE_NAME(kernel);
    const char *name = KERNEL_NAME(kernel);
    for (uint64_t site = 0; site < site_of(faults + 1, STORE); site++) {
        const char *source =
            TEXT("%s(tile, %" PRIu64 ", &sum);", verbs[site % ROLES], site / ROLES);
        PUT(RT_RECORD_FRAME,
            .frame = {++frames, 0, name, file, line_of(kernel, site), source, .offset = 16 * site});
        PUT(RT_RECORD_EXCERPT, .excerpt = {file, line_of(kernel, site), source});
        PUT(RT_RECORD_SITE,
            .site = {kernel, site, operations[site % ROLES], RT_SPACE_GENERIC, .frame = frames});
    }
}

/* Its stack has its id. */
static void write_kernel(uint64_t kernel) {
    write_sites(kernel);
    PUT(RT_RECORD_KERNEL, .kernel = {kernel, KERNEL_NAME(kernel), RT_ENGINE_BINARY,
                                     has(kernel, IS_UNCHECKED) ? RT_UNRECORDED_TEXTURE : 0,
                                     SHARED_START, SHARED_START + SHARED_BYTES});
    PUT(RT_RECORD_VARIABLE,
        .variable = {kernel, "tile", RT_SPACE_SHARED, SHARED_START, SHARED_BYTES});
    PUT(RT_RECORD_FRAME, .frame = {++frames, COMMON_FRAMES, TEXT("launch_stage%" PRIu64, kernel),
                                   "/src/project/launch.cu", kernel, "stage<<<2, 64>>>(in, out);",
                                   "suite", 64 * kernel});
    PUT(RT_RECORD_STACK, .stack = {kernel, frames});
    for (enum buffer buffer = 0; buffer < BUFFERS; buffer++)
        PUT(RT_RECORD_ALLOCATION,
            .allocation = {address_of(kernel, buffer, 0), buffer_bytes(), RT_MEMORY_DEVICE, kernel,
                           RT_ALLOCATION_BLANK | RT_ALLOCATION_REQUESTED});
    PUT(RT_RECORD_TRANSFER, .transfer = {1, stream_of(kernel), kernel, 0, buffer_bytes(), 1,
                                         .target = address_of(kernel, FILLED, 0)});
}

struct simulated_warp {
    uint32_t block, index;
    struct encoder encoder;
    struct packets packets;
};

static void access_row(struct simulated_warp *warp, uint64_t site, uint64_t address) {
    struct warp_access access = {(uint32_t)site, UINT32_MAX, 0xf,
                                 (site % ROLES == STORE ? RT_ACCESS_WRITE : RT_ACCESS_READ) |
                                     (address <= UINT32_MAX ? RT_ACCESS_SHARED : 0)};
    for (uint64_t lane = 0; lane < RT_WARP_LANES; lane++)
        access.addresses[lane] = address + 4 * lane;
    warp_access(&warp->encoder, &warp->packets, &access);
}

static void make_fault(struct simulated_warp *warp, uint64_t kernel, uint64_t fault) {
    enum fault_kind kind = fault % FAULT_KINDS;
    if (kind == BETWEEN_WARPS)
        access_row(warp, site_of(fault, warp->index ? LOAD : STORE),
                   SHARED_START + fault % SHARED_ROWS * ROW_BYTES);
    else if (kind == BETWEEN_BLOCKS && !warp->index)
        access_row(warp, site_of(fault, warp->block ? LOAD : STORE),
                   address_of(kernel, FILLED, fault));
    else if (kind == UNWRITTEN)
        access_row(warp, site_of(fault, LOAD), address_of(kernel, BLANK, fault));
    else if (kind == OUT_OF_BOUNDS && !warp->index && !warp->block)
        access_row(warp, site_of(fault, STORE), address_of(kernel, FILLED, faults + 1 + fault / 2));
}

static void write_warp(uint64_t kernel, uint32_t block, uint32_t index) {
    struct simulated_warp warp = {block, index};
    warp_start(&warp.encoder, (uint32_t)launches, block, index);
    for (uint64_t fault = 0; fault < faults; fault++) {
        if ((kernel + fault + version) % RARITY)
            make_fault(&warp, kernel, fault);
        warp_event(
            &warp.encoder, &warp.packets,
            &(struct warp_event){RT_EVENT_BARRIER, (uint32_t)site_of(fault, BARRIER), UINT32_MAX});
    }
    if (kernel > 1 && !block && !index) {
        access_row(&warp, site_of(faults, LOAD), address_of(kernel - 1, FILLED, faults));
        access_row(&warp, site_of(faults, STORE), address_of(kernel, FILLED, faults));
    }
    warp_event(&warp.encoder, &warp.packets,
               &(struct warp_event){RT_EVENT_EXIT, 0, UINT32_MAX, .last = true});
    struct rt_cursor cursor = cursor_of(&warp.packets);
    for (struct rt_packet packet; rt_next_packet(&cursor, &packet) == RT_OK;)
        must(rt_write_packets(writer, packet.words, packet.word_count));
    RELEASE(warp.packets.words);
}

static void write_launch(uint64_t kernel, uint64_t section) {
    struct rt_launch launch = {++launches,
                               kernel,
                               1,
                               stream_of(kernel),
                               kernel,
                               .grid = {BLOCKS, 1, 1},
                               .block = {(uint64_t)WARPS * RT_WARP_LANES, 1, 1},
                               .section = section};
    PUT(RT_RECORD_LAUNCH, .launch = launch);
    for (uint32_t warp = 0; warp < BLOCKS * WARPS; warp++)
        write_warp(kernel, warp / WARPS, warp % WARPS);
    PUT(RT_RECORD_DIGEST, .digest = {launches, 1 + version * (2 * launches > kernels * times), 1});
    if (has(kernel, HAS_FAILED_CALL))
        PUT(RT_RECORD_API_ERROR, .api_error = {RT_API_RUNTIME, "cudaMemcpy", 1,
                                               "cudaErrorInvalidValue", kernel, section});
    launch.id = launches + 1;
    launch.omission = RT_OMITTED_BY_COUNT;
    if (has(kernel, HAS_OMISSIONS)) {
        PUT(RT_RECORD_LAUNCH, .launch = launch);
        launches++;
    }
}

static void write_process(uint64_t rank) {
    launches = 0;
    frames = COMMON_FRAMES;
    PUT(RT_RECORD_PROCESS, .process = {1000 + rank, "suite", UINT32_MAX, "node", 1 + rank});
    PUT(RT_RECORD_CONTEXT, .context = {1, "simulated", 90});
    for (uint64_t stream = 1; stream <= streams; stream++)
        PUT(RT_RECORD_STREAM, .stream = {stream, RT_STREAM_NON_BLOCKING});
    for (uint64_t id = 1; id <= COMMON_FRAMES; id++)
        PUT(RT_RECORD_FRAME, .frame = {id, id - 1, id > 1 ? TEXT("run_level%" PRIu64, id) : "main",
                                       "/src/project/main.cpp", 10 * id, "run();", "suite", id});
    for (uint64_t test = 1; test <= tests; test++) {
        PUT(RT_RECORD_SECTION, .section = {2 * test - 1, 0, RT_SECTION_TEST,
                                           TEXT("test_suite.py::test_%" PRIu64, test)});
        PUT(RT_RECORD_SECTION,
            .section = {2 * test, 2 * test - 1, RT_SECTION_RANGE, TEXT("phase %" PRIu64, test)});
    }
    for (uint64_t i = 0; i < times * kernels; i++) {
        if (i % kernels == 0)
            PUT(RT_RECORD_SYNC, .sync = {1, 0});
        if (i < kernels)
            write_kernel(1 + i);
        write_launch(1 + i % kernels, 2 * (1 + i * tests / (times * kernels)));
    }
}

static void write_run(void) {
    PUT(RT_RECORD_RUN, .run = {"./suite", "0"});
    for (uint64_t kernel = 1; kernel <= kernels; kernel++) {
        PUT(RT_RECORD_TIMING, .timing = {KERNEL_NAME(kernel), times, 1000 + kernel % 97});
        PUT(RT_RECORD_SAMPLES,
            .samples = {KERNEL_NAME(kernel), FILE_NAME(kernel), line_of(kernel, 0), 5, 2, 1});
    }
    PUT(RT_RECORD_EXIT, .exit.parts = processes);
}

static bool set_size(const char *word) {
    static const struct {
        const char *prefix;
        uint64_t *value;
    } keys[] = {{"processes=", &processes}, {"kernels=", &kernels}, {"times=", &times},
                {"tests=", &tests},         {"faults=", &faults},   {"streams=", &streams},
                {"version=", &version}};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (starts_with(word, keys[i].prefix)) {
            *keys[i].value = strtoull(word + strlen(keys[i].prefix), NULL, 10);
            return *keys[i].value || keys[i].value == &version;
        }
    return false;
}

int main(int argc, char **argv) {
    for (int i = 2; i < argc; i++)
        if (!set_size(argv[i]))
            return 2;
    if (argc < 2 || mkdir(argv[1], 0777) != 0)
        return 2;
    for (uint64_t rank = 0; rank <= processes; rank++) {
        bool is_run = rank == processes;
        must(rt_writer_open(argv[1], is_run ? RT_RUN_PART : TEXT("process-%" PRIu64, 1000 + rank),
                            1, &writer));
        if (is_run)
            write_run();
        else
            write_process(rank);
        must(rt_writer_close(writer));
    }
    return 0;
}
