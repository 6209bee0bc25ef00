#include "recorder/output/stack_frames.h"

#include "format/python_frames.h"
#include "recorder/output/frames.h"
#include "support/map.h"
#include "support/text.h"

#include <stdlib.h>
#include <xxhash.h>

enum {
    TORCH_FRAMES_KEPT = 4, /* Up to three are the code by which nvcc launches a kernel. */
};

static struct map written; /* The ids of frames, by their callers and their addresses or places. */

static uint64_t key_of(uint64_t caller, uintptr_t what) {
    const uint64_t parts[] = {caller, what};
    return XXH3_64bits(parts, sizeof parts);
}

/* Where memory runs out, it is written again the next time. */
static uint64_t remember(uint64_t key, uint64_t id) {
    if (id && id <= UINT32_MAX)
        map_try_put(&written, key, (uint32_t)id);
    return id;
}

static uint64_t python_frame(const struct python_place *place, uint64_t caller) {
    uint64_t key = key_of(caller, (uintptr_t)place);
    if (map_get(&written, key))
        return map_get(&written, key);
    char *function = narrow(place->function);
    char *file = narrow(place->file);
    uint64_t id = write_frames(&(struct source_place){function, file, 0, place->line}, 1,
                               RT_PYTHON_MODULE, 0, caller);
    free(function);
    free(file);
    return remember(key, id);
}

static uint64_t native_frame(uintptr_t address, uint64_t caller) {
    uint64_t key = key_of(caller, address);
    uint64_t id = map_get(&written, key);
    return id ? id : remember(key, write_host_frames(address, caller));
}

/* Its dispatcher has dozens of frames with long names, which each line of Python would repeat.
 * Those that name an operator or its derivative stay. */
static bool is_torch_internal(struct host_code code) {
    return (starts_with(code.module, "libtorch") || starts_with(code.module, "libc10")) &&
           (!code.function ||
            (starts_with(code.function, "_Z") && !starts_with(code.function, "_ZN2at4_ops") &&
             !starts_with(code.function, "_ZN5torch8autograd9generated")));
}

uint64_t write_stack_frames(const struct unwound *native, const struct python_stack *python) {
    size_t python_depth = python ? python->depth : 0;
    uintptr_t kept[MAX_STACK_DEPTH];
    size_t count = 0;
    size_t torch_frames = 0;
    for (size_t i = 0; i < MAX_STACK_DEPTH && native->addresses[i]; i++) {
        uintptr_t address = native->addresses[i] - 1;
        struct host_code code = python_depth ? find_host_code(address) : (struct host_code){""};
        if (is_interpreter(code.module))
            break;
        if (!is_torch_internal(code) || torch_frames++ < TORCH_FRAMES_KEPT)
            kept[count++] = address;
    }
    uint64_t frame = 0;
    while (python_depth-- > 0)
        frame = python_frame(python->places[python_depth], frame);
    while (count-- > 0)
        frame = native_frame(kept[count], frame);
    return frame;
}
