#include "analyzer/model/owners.h"

#include "analyzer/base/names.h"
#include "format/python_frames.h"
#include "support/message.h"

#include <fnmatch.h>
#include <string.h>

static bool is_like(const char *text, const char *pattern) {
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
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

static bool is_xla(const char *module) {
    return is_like(module, "@(xla_cuda_plugin|xla_extension|libjax_common).so");
}

enum origin origin_of(const char *library) {
    static const struct {
        const char *pattern;
        enum origin origin;
    } known[] = {
        {"lib@(cublas?(Lt|Mp)|cufft?(w|Mp)|curand|cusolver?(Mg|Mp)|cusparse?(Lt)|cutensor?(Mg|net)"
         ")",
         ORIGIN_NVIDIA},
        {"libcudnn?(_@(graph|heuristic|engines_*|@(ops|cnn|adv)?(_infer|_train)))", ORIGIN_NVIDIA},
        {"lib@(nccl|npp@(c|s|i@(al|cc|dei|f|g|m|st|su|tc))|nvjpeg?(2k)|cudss|custatevec|nvcomp)",
         ORIGIN_NVIDIA},
        {"libnvinfer?(_plugin|_lean)", ORIGIN_NVIDIA},
        {"@(cub|thrust)", ORIGIN_TEMPLATE},
        {"lib@(torch_cpu|torch_cuda?(_linalg|_cu|_cpp)|c10?(_cuda))", ORIGIN_FRAMEWORK},
        {"@(libtensorflow_@(cc|framework)|libonnxruntime_providers_cuda|cupy)", ORIGIN_FRAMEWORK},
        {"@(inductor|xla)", ORIGIN_COMPILER},
    };
    for (size_t i = 0; library && i < COUNT_OF(known); i++)
        if (is_like(library, known[i].pattern))
            return known[i].origin;
    return ORIGIN_USER;
}

static char *library_of_module(const char *module) {
    if (is_xla(module))
        return format_text("xla");
    bool is_library = (is_like(module, "lib*.so*") && !is_interpreter(module)) ||
                      is_like(module, "@(cub|thrust).cpython-*.so"); /* CuPy's builds. */
    return is_library ? not_null(strndup(module, strcspn(module, "."))) : NULL;
}

bool is_others_module(const char *module) {
    char *library = library_of_module(module);
    bool is_known = origin_of(library) != ORIGIN_USER;
    free(library);
    return is_known || is_interpreter(module) || is_like(module, "libtorch_python.so");
}

bool is_entry_point(const char *function) {
    return library_of_entry(function) || is_like(function, "at::_ops::*");
}

/* After tail calls, only a kernel's stub or a header's template may be left of the module that made
 * a call. The runtime's functions, which anyone may wrap, have plain names. */
static uint32_t frame_in_calling_module(const struct locations *locations, uint32_t stack) {
    const struct rt_frame *frames = locations->frames.items;
    uint32_t caller = past_system_frames(locations, stack);
    for (; stack != caller; stack = (uint32_t)frames[stack].caller)
        if (strcmp(frames[stack].module, frames[caller].module) != 0 &&
            is_like(frames[stack].function, "@(_Z|__device_stub_)*"))
            break;
    return stack;
}

/* Only the module that made the call counts: further out, a library may have called the user. */
static char *library_of_stack(const struct locations *locations, uint32_t stack) {
    const struct rt_frame *frames = locations->frames.items;
    stack = frame_in_calling_module(locations, stack);
    const char *module = frames[stack].module;
    char *library = frame_has_line(&frames[stack]) ? NULL : library_of_module(module);
    if (library)
        return library;
    for (; stack && !is_users_line(locations, stack) && strcmp(frames[stack].module, module) == 0;
         stack = (uint32_t)frames[stack].caller)
        if (library_of_entry(frames[stack].function))
            return not_null(strdup(library_of_entry(frames[stack].function)));
    return NULL;
}

/* Its name tells it from a kernel of the user's that Inductor has compiled, and its files from a
 * copy that the user has edited, or a namesake. */
static bool is_inductors(const struct locations *locations, const struct kernel *kernel,
                         const char *name, const struct rt_frame *place) {
    if (!is_like(name,
                 "triton_?(@(poi|red|per|tem|for|spl|unk)_@(fused*|?(_)+([0-9]))|?(b)mm|flex_*)"))
        return false;
    if (frame_has_line(place) && !is_like(place->file, "*/@(torch/_inductor|triton/language)/*"))
        return is_inductors_file(place->file);
    bool has_lines = false;
    FOR_EACH (site, kernel->sites) {
        const struct rt_frame *frame = &locations->frames.items[user_frame(locations, site->frame)];
        if (is_inductors_file(frame->file))
            return true;
        has_lines |= frame_has_line(frame);
    }
    return !has_lines;
}

/* XLA also launches its users' kernels, such as those of Pallas. */
static bool is_xlas(const char *kernel) {
    return is_like(kernel, "@(?(*_)fusion|sort|copy|select_and_scatter)*(_+([0-9]))") ||
           is_like(kernel, "@(gemm_fusion_|wrapped_|triton_softmax|rng_get_and_update)*") ||
           is_like(kernel, "@(xla|stream_executor|cub)::*");
}

/* The stack of a graph's launch does not tell who put the kernel there. A launch of the same kernel
 * outside a graph does, and frameworks make one before they capture. */
static const struct launch *direct_launch_like(const struct launch *launch) {
    if (!launch->graph_launch)
        return launch;
    FOR_EACH (other, launch->process->launches)
        if (other->kernel == launch->kernel && !other->graph_launch)
            return other;
    return NULL;
}

static char *library_of_launcher(const struct locations *locations, const struct launch *launch,
                                 const char *kernel) {
    uint32_t stack = frame_in_calling_module(locations, launch->frame);
    const char *module = locations->frames.items[stack].module;
    if (is_xla(module) && is_xlas(kernel))
        return format_text("xla");
    if (is_like(module, "*.cpython-*.so") && is_like(kernel, "cupy?(x)_*"))
        return format_text("cupy");
    const struct launch *direct = direct_launch_like(launch);
    if (!direct)
        return is_nvidia_launch(locations, launch)
                   ? format_text(is_like(kernel, "cudnn_*") ? "libcudnn" : "libcublas")
                   : NULL;
    stack = frame_in_calling_module(locations, direct->frame);
    return is_xla(locations->frames.items[stack].module) ? NULL
                                                         : library_of_stack(locations, stack);
}

static char *library_of_kernel(const struct locations *locations, const struct launch *launch,
                               const char *kernel, uint32_t frame) {
    const struct rt_frame *place = &locations->frames.items[frame];
    if (is_inductors(locations, launch->kernel, kernel, place))
        return format_text("inductor");
    if (is_users_line(locations, frame))
        return NULL;
    /* A header's function may also serve a kernel of the user's, so the kernel decides. Without a
     * line, it could be in the user's functor within the library's template. */
    if (frame_has_line(place) && is_like(kernel, "@(cub|thrust)::*"))
        return not_null(strndup(kernel, strcspn(kernel, ":")));
    return library_of_launcher(locations, launch, kernel);
}

char *library_of(const struct locations *locations, const struct launch *launch, uint32_t frame) {
    if (!launch)
        return library_of_stack(locations, frame);
    char *demangled = demangle(launch->kernel->name ? launch->kernel->name : "");
    char *kernel = scoped_name(demangled);
    char *library = library_of_kernel(locations, launch, kernel, user_frame(locations, frame));
    free(kernel);
    free(demangled);
    return library;
}

enum origin origin_at(const struct locations *locations, const struct launch *launch,
                      uint32_t frame) {
    char *library = library_of(locations, launch, frame);
    enum origin origin = origin_of(library);
    free(library);
    return origin;
}

bool is_nvidia_call(const struct locations *locations, uint32_t stack) {
    char *library = library_of_stack(locations, stack);
    bool is_nvidia = origin_of(library) == ORIGIN_NVIDIA;
    free(library);
    return is_nvidia;
}

static uint32_t past_nvidia_frames(const struct locations *locations, uint32_t stack) {
    const struct rt_frame *frames = locations->frames.items;
    stack = past_system_frames(locations, stack);
    while (stack && !is_xla(frames[stack].module) && is_nvidia_call(locations, stack))
        stack = past_system_frames(locations, (uint32_t)frames[stack].caller);
    return stack;
}

bool is_scheduled_by_xla(const struct locations *locations, uint32_t stack) {
    return is_xla(locations->frames.items[past_nvidia_frames(locations, stack)].module);
}

bool is_framework_call(const struct locations *locations, uint32_t stack) {
    return origin_at(locations, NULL, past_nvidia_frames(locations, stack)) == ORIGIN_FRAMEWORK;
}

/* Some libraries also allocate on behalf of their callers. */
static bool is_librarys_allocation(const struct locations *locations, uint32_t stack) {
    return is_nvidia_call(locations, stack) &&
           !find_frame(locations, stack,
                       "@(npp[is]Malloc_*|cufftXtMalloc|ncclMemAlloc|cublasAlloc)", "*");
}

/* A size that is too large leads from the caller's buffer into whatever lies behind it. */
bool is_in_workspace(const struct locations *locations, const struct live_regions *live,
                     const struct witness *witness) {
    const struct region *region = live_region_at(live, witness->address);
    const struct region *before = live_region_at(live, witness->address - 1);
    uint32_t stack = witness->heap_start ? witness->heap_frame : region ? region->frame : 0;
    return is_librarys_allocation(locations, stack) &&
           (!before || before == region || is_librarys_allocation(locations, before->frame));
}

/* In a graph, only its name tells. */
bool is_nvidia_launch(const struct locations *locations, const struct launch *launch) {
    const char *name = launch->kernel->name;
    return (name && is_like(name, "@(nvjet_|sm+([0-9])_xmma_|cudnn_|cutlass3x_)*")) ||
           (!launch->graph_launch && is_nvidia_call(locations, launch->frame));
}

void find_late_owners(struct process *process, const struct locations *locations) {
    const struct launch **firsts = zeroed(process->kernels.count, sizeof(struct launch *));
    FOR_EACH (launch, process->launches) {
        struct kernel *kernel = process->kernels.items[launch->kernel->index];
        if (!firsts[kernel->index]) {
            firsts[kernel->index] = launch;
            kernel->has_only_graph_launches = launch->graph_launch;
        } else if (kernel->has_only_graph_launches && !launch->graph_launch) {
            bool seemed_nvidias = is_nvidia_launch(locations, firsts[kernel->index]);
            kernel->has_only_graph_launches = false;
            kernel->has_late_owner = origin_at(locations, NULL, launch->frame) !=
                                     (seemed_nvidias ? ORIGIN_NVIDIA : ORIGIN_USER);
        }
    }
    discard((void *)firsts);
    /* The shards of a trace from version 0.1.0 have their entries under the plain digests. */
    FOR_EACH (launch, process->launches)
        if (launch->kernel->has_late_owner && process->has_suballocations)
            launch->trace_digest = digest_chained(launch->trace_digest, 1);
}

uint32_t calling_frame(const struct locations *locations, uint32_t stack) {
    const struct rt_frame *frames = locations->frames.items;
    if (locations->python_lines.items[stack])
        return user_frame(locations, stack);
    for (; stack && !is_interpreter(frames[stack].module); stack = (uint32_t)frames[stack].caller)
        if (is_users_line(locations, stack))
            return stack;
    return 0;
}
