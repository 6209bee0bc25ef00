/* The fixes of phrases.c for those who write Triton or PyTorch. */
#include "analyzer/explain/wording.h"

#include "analyzer/model/regions.h"
#include "format/python_frames.h"

#define BARRIER_BEFORE_SIGNAL                                                                      \
    "put tl.debug_barrier() after {first}, before the atomic that sets the flag."
#define BARRIER_BETWEEN "put tl.debug_barrier() between {first} and {second}."
#define WAIT_STREAM                                                                                \
    "before {second work}, let its stream wait for that of {first work}: "                         \
    "later.wait_stream(earlier)."

struct fix {
    const char *text;
};

static const struct fix in_triton[REMEDY_COUNT] = {
    [REMEDY_SCOPE] = {"give {narrow} scope=\"gpu\"."},
    [REMEDY_ACQUIRE] = {"make {poll} an atomic with sem=\"acquire\", such as tl.atomic_cas."},
    [REMEDY_RELEASE] = {"set {signal} by an atomic with sem=\"release\", such as tl.atomic_xchg."},
    [REMEDY_FENCES] = {"set {signal} by tl.atomic_xchg with sem=\"release\", and make {poll} an "
                       "atomic with sem=\"acquire\"."},
    [REMEDY_SYNCWARP_BEFORE_SIGNAL] = {BARRIER_BEFORE_SIGNAL},
    [REMEDY_BARRIER_BEFORE_SIGNAL] = {BARRIER_BEFORE_SIGNAL},
    [REMEDY_BARRIER_AFTER_POLL] = {"put tl.debug_barrier() between {poll} and {second}."},
    [REMEDY_ATOMIC] = {"replace {update} by one atomic operation, such as tl.atomic_add."},
    [REMEDY_SYNCWARP] = {BARRIER_BETWEEN},
    [REMEDY_SYNCTHREADS] = {BARRIER_BETWEEN},
    [REMEDY_ONE_WRITER] = {"give each element of each program its own offset, or leave only one of "
                           "them in the mask of {first}. To add the values up, use tl.atomic_add."},
    [REMEDY_NO_BARRIER] =
        {"no barrier can help, because the threads are in different programs. Give each program "
         "its "
         "own elements, use an atomic such as tl.atomic_add, or split the kernel between the two."},
    [REMEDY_GRID_WAIT] = {"put tl.extra.cuda.gdc_wait() before {second}."},
};

static const struct fix in_torch[REMEDY_COUNT] = {
    [REMEDY_EVENT] = {WAIT_STREAM
                      " If the two use different tensors, the allocator "
                      "has reused the memory of the earlier one: call record_stream(earlier) on "
                      "that tensor before it is freed."},
    [REMEDY_GRAPH_EDGE] = {"in the capture, let the stream of the later one wait for that of the "
                           "other: later.wait_stream(earlier)."},
    [REMEDY_HOST_WAIT] =
        {"before {second}, call synchronize() on the stream of {first work}, or on "
         "a torch.cuda.Event that is recorded after it."},
};

/* Whether a frame's file of Python holds `package`, or its module fits the pattern. */
static bool passes_through(const struct locations *locations, uint32_t stack, const char *package,
                           const char *module) {
    for (const struct rt_frame *at; stack; stack = (uint32_t)at->caller) {
        at = &locations->frames.items[stack];
        if (is_python_frame(at) ? strstr(at->file, package) != NULL
                                : fnmatch(module, at->module, FNM_EXTMATCH) == 0)
            return true;
    }
    return false;
}

/* Other compilers, such as Numba, also give kernels lines of Python. In a graph only the text
 * tells. */
static bool is_in_triton(const struct locations *locations, const struct side *side) {
    const struct rt_frame *place = &locations->frames.items[user_frame(locations, side->frame)];
    return side->launch && !is_python_frame(place) &&
           (fnmatch("?(*[!a-zA-Z0-9_.])tl.@(load|store|atomic_)*", place->text, FNM_EXTMATCH) ==
                0 ||
            passes_through(locations, side->launch->frame, "/triton/runtime/",
                           "__triton_launcher*"));
}

static bool is_torch_call(const struct locations *locations, uint32_t stack) {
    return locations->python_lines.items[stack] &&
           passes_through(locations, stack, "-packages/torch/", "lib@(torch|c10)[_.]*");
}

/* A kernel of Triton's or of an extension may use PyTorch's streams, and then has its memory. */
static bool is_in_torch(const struct locations *locations, const struct witness *witness) {
    for (const struct side *side = witness->sides; side < witness->sides + 2; side++)
        if (is_torch_call(locations, side->launch ? side->launch->frame : side->frame))
            return true;
    return witness->region && is_torch_call(locations, witness->region->frame);
}

static bool reads_tensor(const struct witness *witness) {
    const struct launch *launch = witness->launch;
    const struct region *region =
        region_holding(launch->process, launch->memory_events, witness->address);
    return region && region->allocator == RT_ALLOCATOR_TORCH;
}

const char *fix_in_users_language(const struct locations *locations,
                                  const struct finding *finding) {
    const struct witness *witness = best_witness(finding);
    const struct explanation *explanation = witness->explanation;
    if (finding->key.class_id == CLASS_BOUNDS && finding->key.space == RT_SPACE_GLOBAL &&
        !has_cause(witness, CAUSE_MISALIGNED) && is_in_triton(locations, witness->sides))
        return "give {first} a mask that keeps its offsets within the tensor, and check that the "
               "tensor is not freed yet.";
    if (finding->key.class_id == CLASS_UNINIT && finding->key.space == RT_SPACE_GLOBAL &&
        witness->severity > SEVERITY_INFO && reads_tensor(witness))
        return "make the tensor with torch.zeros instead of torch.empty, or keep {first} to the "
               "part that is written.";
    if (finding->key.class_id != CLASS_RACE || witness->has_same_values || !explanation)
        return NULL;
    if (explanation->remedy == REMEDY_EVENT && witness->region && witness->region->allocator &&
        is_in_torch(locations, witness))
        return WAIT_STREAM;
    if (in_torch[explanation->remedy].text && is_in_torch(locations, witness))
        return in_torch[explanation->remedy].text;
    return is_in_triton(locations, &witness->sides[!(explanation->first ^ witness->is_swapped)])
               ? in_triton[explanation->remedy].text
               : NULL;
}
