#include "analyzer/model/locations.h"

#include "analyzer/base/names.h"
#include "analyzer/base/source_paths.h"
#include "format/python_frames.h"
#include "support/message.h"
#include "support/paths.h"

#include <fnmatch.h>
#include <string.h>

void locations_init(struct locations *locations) {
    *locations = (struct locations){0};
    PUSH(locations->frames) =
        (struct rt_frame){.function = "", .file = "", .text = "", .module = ""};
    PUSH(locations->is_system) = false;
    PUSH(locations->python_lines) = 0;
    PUSH(locations->list) = (struct location){0};
}

void locations_release(struct locations *locations) {
    RELEASE(locations->frames);
    RELEASE(locations->is_system);
    RELEASE(locations->python_lines);
    RELEASE(locations->list);
    digest_table_release(&locations->index);
}

bool frame_has_line(const struct rt_frame *frame) {
    return frame->file[0] && frame->line;
}

static bool is_system(const struct rt_frame *frame) {
    static const char *const runtime_functions[] = {
        "cuda[A-Z]*",
        "__cuda*",
        "libcudart_static_*",
        "*__device_stub_*",
        "_Z[0-9][0-9]cuda[A-Z]*",
        "_ZL[0-9][0-9]cuda[A-Z]*",
        "_Z*__cudaLaunch*",
        "__libc_start*",
        "_start",
    };
    if (is_python_frame(frame))
        return !frame_has_line(frame) || is_installed_python(frame->file);
    if (frame_has_line(frame))
        return is_system_source(frame->file);
    if (fnmatch("libcudart.so*", frame->module, 0) == 0 ||
        fnmatch("libc.so*", frame->module, 0) == 0)
        return true;
    for (size_t i = 0; frame->module[0] && i < COUNT_OF(runtime_functions); i++)
        if (fnmatch(runtime_functions[i], frame->function, 0) == 0)
            return true;
    return false;
}

/* nvcc launches a kernel through a host function of the kernel's name and line, which calls a stub
 * named after it. Optimisation may leave only the stub. */
static bool is_launch_wrapper(const struct rt_frame *caller, const struct rt_frame *callee) {
    static const char marker[] = "__device_stub_";
    const char *kernel = strstr(callee->function, marker);
    if (!kernel || !caller->function[0])
        return false;
    kernel += strlen(marker);
    char *name = plain_name(caller->function);
    char *mangled = format_text("%zu%s", strlen(name), name);
    bool is_namesake = strstr(kernel, mangled) || strncmp(kernel, name, strlen(name)) == 0;
    free(mangled);
    free(name);
    return is_namesake;
}

void add_frame(struct locations *locations, const struct rt_frame *frame) {
    if (is_launch_wrapper(&locations->frames.items[frame->caller], frame))
        locations->is_system.items[frame->caller] = true;
    bool is_others = is_system(frame);
    uint32_t line = is_python_frame(frame) && !is_others
                        ? (uint32_t)locations->frames.count
                        : locations->python_lines.items[frame->caller];
    PUSH(locations->frames) = *frame;
    PUSH(locations->is_system) = is_others;
    PUSH(locations->python_lines) = line;
}

/* Below Python, a line of C whose source is not at hand is that of a package built with -g. */
static bool yields_to_python(const struct locations *locations, uint32_t frame) {
    const struct rt_frame *at = &locations->frames.items[frame];
    return locations->python_lines.items[frame] && !is_python_frame(at) && !*at->text &&
           !at->code_hash;
}

uint32_t user_frame(const struct locations *locations, uint32_t frame) {
    uint32_t without_line = 0;
    for (uint32_t at = frame; at; at = (uint32_t)locations->frames.items[at].caller) {
        const struct rt_frame *candidate = &locations->frames.items[at];
        if (locations->is_system.items[at] || yields_to_python(locations, at))
            continue;
        if (frame_has_line(candidate))
            return at;
        without_line = without_line ? without_line : at;
    }
    return without_line ? without_line : frame;
}

bool is_users_line(const struct locations *locations, uint32_t frame) {
    return frame_has_line(&locations->frames.items[frame]) && !locations->is_system.items[frame];
}

bool is_users_code(const struct locations *locations, uint32_t frame) {
    if (locations->is_system.items[frame])
        frame = (uint32_t)locations->frames.items[frame].caller;
    return is_users_line(locations, frame);
}

uint32_t find_frame(const struct locations *locations, uint32_t frame, const char *function,
                    const char *file) {
    const struct rt_frame *frames = locations->frames.items;
    while (frame && (fnmatch(function, frames[frame].function, FNM_EXTMATCH) != 0 ||
                     fnmatch(file, frames[frame].file, FNM_EXTMATCH) != 0))
        frame = (uint32_t)frames[frame].caller;
    return frame;
}

uint32_t past_system_frames(const struct locations *locations, uint32_t stack) {
    while (stack && locations->is_system.items[stack])
        stack = (uint32_t)locations->frames.items[stack].caller;
    return stack;
}

bool is_called_by_library(const struct locations *locations, const char *program, uint32_t stack) {
    uint32_t caller = past_system_frames(locations, stack);
    return strcmp(locations->frames.items[caller].module, program) != 0;
}

int compare_places(const struct rt_frame *a, const struct rt_frame *b) {
    if (frame_has_line(a) != frame_has_line(b))
        return frame_has_line(a) ? -1 : 1;
    if (frame_has_line(a)) {
        int order = strcmp(lasting_path(a->file), lasting_path(b->file));
        return order ? order : COMPARE(a->line, b->line);
    }
    int order = strcmp(a->function, b->function);
    order = order ? order : strcmp(a->module, b->module);
    return order ? order : COMPARE(a->offset, b->offset);
}

/* Equal for frames that compare_places takes for equal. */
static struct digest digest_of_place(const struct rt_frame *frame) {
    const char *file = lasting_path(frame->file);
    if (frame_has_line(frame))
        return digest_chained(digest_of(file, strlen(file)), frame->line);
    const struct digest parts[] = {digest_of(frame->function, strlen(frame->function)),
                                   digest_of(frame->module, strlen(frame->module)),
                                   {frame->offset}};
    return digest_of(parts, sizeof parts);
}

static uint32_t add_location(struct locations *locations, struct location location) {
    struct digest digest = digest_of_place(&locations->frames.items[location.frame]);
    const char *callee = locations->frames.items[location.callee].function;
    if (location.callee)
        digest = digest_chained(digest, digest_of(callee, strlen(callee)).low);
    size_t index = first_with_digest(&locations->index, digest, locations->list.count);
    if (index == locations->list.count)
        PUSH(locations->list) = location;
    locations->list.items[index].uses |= location.uses;
    return (uint32_t)index;
}

uint32_t locate(struct locations *locations, uint32_t frame, enum location_use use) {
    return add_location(locations, (struct location){user_frame(locations, frame), use});
}

uint32_t borrowed_line(const struct locations *locations, uint32_t frame, uint32_t launch_stack) {
    uint32_t line = locations->python_lines.items[launch_stack];
    return line && frame && !is_users_line(locations, user_frame(locations, frame)) ? line : 0;
}

uint32_t locate_at_line(struct locations *locations, uint32_t frame, uint32_t line) {
    while (locations->frames.items[frame].caller)
        frame = (uint32_t)locations->frames.items[frame].caller;
    return add_location(locations, (struct location){line, USE_READ | USE_WRITE, frame});
}

struct locations locations_copy(const struct locations *locations) {
    struct locations copy = {0};
    FOR_EACH (frame, locations->frames)
        PUSH(copy.frames) = *frame;
    FOR_EACH (is_system, locations->is_system)
        PUSH(copy.is_system) = *is_system;
    FOR_EACH (line, locations->python_lines)
        PUSH(copy.python_lines) = *line;
    PUSH(copy.list) = locations->list.items[0];
    for (size_t i = 1; i < locations->list.count; i++)
        add_location(&copy, locations->list.items[i]);
    return copy;
}
