#include "analyzer/model/owners.h"

#include "analyzer/base/names.h"
#include "support/message.h"

#include <fnmatch.h>
#include <string.h>

static bool is_like(const char *text, const char *pattern) {
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* An interpreter may have line info, and what it launches is its user's. */
static bool is_interpreter(const char *module) {
    return is_like(module, "python*") || is_like(module, "libpython*") ||
           is_like(module, "libffi[.-]*");
}

/* Linked statically, a library shows only in the names of its entry points. */
static const char *library_of_entry(const char *function) {
    static const char *const entries[][2] = {
        {"cublasLt[A-Z]*", "libcublasLt"}, {"cublas[A-Z]*", "libcublas"},
        {"cudnn[A-Z]*", "libcudnn"},       {"cufft[A-Z]*", "libcufft"},
        {"curand[A-Z]*", "libcurand"},     {"cusolver[A-Z]*", "libcusolver"},
        {"cusparse[A-Z]*", "libcusparse"}, {"cutensor[A-Z]*", "libcutensor"},
        {"nccl[A-Z]*", "libnccl"},         {"nvjpeg[A-Z]*", "libnvjpeg"},
    };
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (is_like(function, entries[i][0]))
            return entries[i][1];
    return NULL;
}

/* Only the module that made the call counts: further out, a library may have called the user. */
static char *library_of_stack(const struct locations *locations, uint32_t stack) {
    const struct rt_frame *frames = locations->frames.items;
    stack = past_system_frames(locations, stack);
    const char *module = frames[stack].module;
    if (is_like(module, "lib*.so*") && !is_interpreter(module) && !frame_has_line(&frames[stack]))
        return not_null(strndup(module, strcspn(module, ".")));
    for (; stack && !is_users_line(locations, stack) && strcmp(frames[stack].module, module) == 0;
         stack = (uint32_t)frames[stack].caller)
        if (library_of_entry(frames[stack].function))
            return not_null(strdup(library_of_entry(frames[stack].function)));
    return NULL;
}

/* A header's function may also serve a kernel of the user's, so the kernel decides. */
static char *library_of_template(const struct kernel *kernel) {
    char *demangled = demangle(kernel->name ? kernel->name : "");
    char *name = scoped_name(demangled);
    free(demangled);
    if (is_like(name, "cub::*") || is_like(name, "thrust::*")) {
        *strchr(name, ':') = '\0';
        return name;
    }
    free(name);
    return NULL;
}

char *library_of(const struct locations *locations, const struct launch *launch, uint32_t frame) {
    if (!launch)
        return library_of_stack(locations, frame);
    frame = user_frame(locations, frame);
    if (is_users_line(locations, frame))
        return NULL;
    /* Without a line, it could be in the user's functor within the library's template. */
    char *library = frame_has_line(&locations->frames.items[frame])
                        ? library_of_template(launch->kernel)
                        : NULL;
    /* The stack of a graph's launch does not tell who put the kernel there. */
    return library || launch->record.graph.launch ? library
                                                  : library_of_stack(locations, launch->frame);
}

bool is_nvidia_call(const struct locations *locations, uint32_t stack) {
    char *library = library_of_stack(locations, stack);
    bool is_nvidia = library && is_like(library, "lib@(cu@(blas|dnn|fft|rand|solver|sparse|tensor)|"
                                                 "nccl|npp|nvjpeg)*");
    free(library);
    return is_nvidia;
}

/* In a graph, only its name tells. */
bool is_nvidia_launch(const struct locations *locations, const struct launch *launch) {
    const char *name = launch->kernel->name;
    return (name && is_like(name, "@(nvjet_|sm+([0-9])_xmma_|cudnn_|cutlass3x_)*")) ||
           (!launch->record.graph.launch && is_nvidia_call(locations, launch->frame));
}

uint32_t calling_frame(const struct locations *locations, uint32_t stack) {
    const struct rt_frame *frames = locations->frames.items;
    for (; stack && !is_interpreter(frames[stack].module); stack = (uint32_t)frames[stack].caller)
        if (is_users_line(locations, stack))
            return stack;
    return 0;
}
