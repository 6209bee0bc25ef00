#include "analyzer/database/attribution.h"

#include "analyzer/explain/explanation.h"
#include "analyzer/model/owners.h"
#include "analyzer/model/static_accesses.h"
#include "support/message.h"

#include <fnmatch.h>

#define FIX_INSIDE                                                                                 \
    "none in your code, since nothing that a caller passes can cause it. A newer release of the "  \
    "library may have one."
#define FIX_UNWRITTEN                                                                              \
    "write the buffer before the call that reads it, and check the sizes of both that write and "  \
    "the call."
#define FIX_BOUNDS                                                                                 \
    "check the sizes, strides and indices that the call is given against its buffers, and that "   \
    "none is freed or misaligned."
#define FIX_OVERLAP                                                                                \
    "give the call an output that overlaps neither its inputs nor itself, as it does through a "   \
    "small stride or a repeated index."
#define FIX_CALL "check the arguments that the library was given, and the result that it returned."

/* What holds for all sides of all witnesses. */
struct sides {
    char *library; /* Of the first. */
    uint32_t caller;
    bool has_users_code, has_users_line;
    bool spans_libraries;
    bool has_callers_order; /* Two are in work whose order is up to the caller. */
    bool is_beyond_xla;
};

/* Launches that follow each other in one stream need no order from their caller. */
static bool is_order_implied(const struct witness *witness) {
    const struct launch *a = witness->sides[0].launch;
    const struct launch *b = witness->sides[1].launch;
    if (witness->explanation && witness->explanation->remedy == REMEDY_GRID_WAIT)
        return true;
    return a && b && a->config->context == b->config->context &&
           a->config->stream == b->config->stream && !a->graph_launch && !b->graph_launch;
}

static void add_side(struct sides *sides, const struct locations *locations,
                     const struct side *side, bool is_first) {
    char *library = library_of(locations, side->launch, side->frame);
    uint32_t stack = side->launch ? side->launch->frame : side->frame;
    sides->has_users_code |= origin_of(library) == ORIGIN_USER;
    sides->has_users_line |= is_users_line(locations, user_frame(locations, side->frame));
    sides->is_beyond_xla |= !is_scheduled_by_xla(locations, stack);
    sides->spans_libraries |=
        !library || (!is_first && (!sides->library || strcmp(library, sides->library) != 0));
    sides->caller = sides->caller ? sides->caller : calling_frame(locations, stack);
    if (is_first)
        sides->library = library;
    else
        free(library);
}

static void add_witness(struct sides *sides, const struct locations *locations,
                        const struct finding *finding, const struct witness *witness) {
    add_side(sides, locations, &witness->sides[0], witness == best_witness(finding));
    if (witness->sides[1].party.location)
        add_side(sides, locations, &witness->sides[1], false);
    sides->has_callers_order |=
        witness == &finding->witnesses[REACH_PROCESS] && !is_order_implied(witness);
}

static struct sides sides_of(const struct locations *locations, const struct finding *finding) {
    struct sides sides = {0};
    const struct witness *best = best_witness(finding);
    add_witness(&sides, locations, finding, best);
    for (size_t reach = 0; reach < REACH_COUNT; reach++)
        if (finding->witnesses[reach].severity && &finding->witnesses[reach] != best)
            add_witness(&sides, locations, finding, &finding->witnesses[reach]);
    return sides;
}

static bool has_read(const struct finding *finding) {
    return finding->key.parties[0].writes != finding->key.parties[1].writes;
}

/* A collective calls the user's functor, and an asynchronous one has a lambda that writes the
 * user's variable. */
static bool is_in_collective(const struct locations *locations, const struct witness *witness) {
    const char *header = "*/cooperative_groups/details/@(reduce|scan).h";
    const char *lambda = "_ZZN18cooperative_groups4__v1+([0-9])reduce_@(store|update)_async*";
    for (const struct side *side = witness->sides; side < witness->sides + 2; side++)
        if (!find_frame(locations, side->frame, "*", header) ||
            find_frame(locations, past_system_frames(locations, side->frame), "*", header) ||
            find_frame(locations, side->frame, lambda, "*"))
            return false;
    return true;
}

/* With a cause, the memory was that of a tensor which is still in use. */
static bool prepares_capture(const struct locations *locations, const struct witness *witness) {
    for (const struct side *side = witness->sides; side < witness->sides + 2; side++)
        if (side->launch && find_frame(locations, side->launch->frame, "?(CUDAGraph.)capture_begin",
                                       "*/torch/cuda/graphs.py"))
            return !witness->cause;
    return false;
}

struct known_race {
    const char *heading, *library;
    enum rt_space space;
    enum reach reach;   /* REACH_COUNT for any. */
    enum remedy remedy; /* REMEDY_COUNT for any. */
    const char *kernel; /* A pattern for the mangled name, unless the function tells the place. */
    bool (*is_at)(const struct locations *locations, const struct witness *witness);
};

/* Each of these is between a read and a write. Two writes may be those of a user's functor that has
 * no lines. */
static bool is_in_kernel(const struct finding *finding, const struct sides *sides,
                         const char *pattern) {
    const struct launch *launch = best_witness(finding)->launch;
    return has_read(finding) && !sides->has_users_line && !sides->has_callers_order && launch &&
           launch->kernel->name && fnmatch(pattern, launch->kernel->name, 0) == 0;
}

static const struct known_race *find_known_race(const struct locations *locations,
                                                const struct finding *finding,
                                                const struct sides *sides) {
    static const struct known_race races[] = {
        {"CUB's merge sort", "cub", RT_SPACE_GLOBAL, REACH_PROCESS, REMEDY_GRID_WAIT,
         "*DeviceMergeSortMergeKernel*"},
        {"thrust::unique", "thrust", RT_SPACE_GLOBAL, REACH_GRID, REMEDY_COUNT,
         "*thrust*UniqueAgent*"},
        {"cg::reduce on a tile of several warps", "cooperative_groups", RT_SPACE_SHARED,
         REACH_COUNT, REMEDY_COUNT, .is_at = is_in_collective},
        {"cuDNN's attention", "libcudnn", RT_SPACE_SHARED, REACH_BLOCK, REMEDY_WAIT,
         "cudnn_generated_*_sdpa_sm90_flash_bprop_wgmma_*"},
        {"PyTorch's graph capture", "libtorch_cuda", RT_SPACE_GLOBAL, REACH_PROCESS, REMEDY_EVENT,
         .is_at = prepares_capture},
    };
    const struct witness *witness = best_witness(finding);
    for (const struct known_race *race = races; race < races + COUNT_OF(races); race++)
        if (witness->explanation && finding->key.space == race->space &&
            (race->reach == REACH_COUNT || witness == &finding->witnesses[race->reach]) &&
            (race->remedy == REMEDY_COUNT || race->remedy == witness->explanation->remedy) &&
            (race->is_at ? race->is_at(locations, witness)
                         : is_in_kernel(finding, sides, race->kernel)))
            return race;
    return NULL;
}

/* The other remedies mend a kernel's own flags and waits, so its threads are meant to share. So are
 * blocks whose race is a mere warning, since that lacks only an acquire. */
static bool lacks_all_order(const struct finding *finding) {
    const struct witness *witness = best_witness(finding);
    enum remedy remedy = witness->explanation->remedy;
    if (witness == &finding->witnesses[REACH_GRID] && witness->severity == SEVERITY_WARNING)
        return false;
    return !has_cause(witness, CAUSE_VOLATILE) &&
           (remedy == REMEDY_NO_BARRIER || remedy == REMEDY_ONE_WRITER || remedy == REMEDY_ATOMIC ||
            remedy == REMEDY_SYNCWARP || remedy == REMEDY_SYNCTHREADS ||
            remedy == REMEDY_CLUSTER_BARRIER || remedy == REMEDY_COHERENT_LOAD);
}

static bool writes_through_map(const struct kernel *kernel) {
    FOR_EACH (access, kernel->static_accesses)
        if (access->is_tensor && access->part != FOOTPRINT_READS)
            return true;
    return false;
}

/* For a race in global memory within one launch. A framework refuses an output that overlaps
 * itself, but allows a += a.T. */
static bool may_be_overlap(const struct locations *locations, const struct finding *finding,
                           const char *library) {
    const struct witness *witness = best_witness(finding);
    switch (origin_of(library)) {
    case ORIGIN_NVIDIA:
        /* cuSOLVER works in place by design. Where results leave through a tensor map, other stores
         * go to the workspace. */
        return lacks_all_order(finding) && fnmatch("libcusolver*", library, 0) != 0 &&
               (has_read(finding) || !(is_framework_call(locations, witness->launch->frame) ||
                                       writes_through_map(witness->launch->kernel)));
    case ORIGIN_FRAMEWORK:
        return lacks_all_order(finding) && has_read(finding);
    case ORIGIN_COMPILER:
        return false;
    default:
        return true;
    }
}

/* What the caller should check, or NULL if it cannot have caused the hazard. */
static const char *callers_fix(const struct locations *locations, const struct finding *finding,
                               const struct sides *sides) {
    const struct witness *witness = best_witness(finding);
    bool is_global = finding->key.space == RT_SPACE_GLOBAL;
    if (finding->key.class_id == CLASS_API)
        return FIX_CALL;
    if (finding->key.class_id == CLASS_BOUNDS)
        return is_global || witness->cause ? FIX_BOUNDS : NULL;
    if (!is_global || witness->severity == SEVERITY_INFO || !sides->is_beyond_xla ||
        witness == &finding->witnesses[REACH_PROCESS] || witness->is_in_workspace)
        return NULL;
    if (finding->key.class_id == CLASS_UNINIT)
        return FIX_UNWRITTEN;
    return may_be_overlap(locations, finding, sides->library) ? FIX_OVERLAP : NULL;
}

struct attribution attribute_hazard(const struct locations *locations,
                                    const struct finding *finding) {
    struct sides sides = sides_of(locations, finding);
    const struct known_race *known = find_known_race(locations, finding, &sides);
    struct attribution result = {OWNER_USER, sides.library, sides.caller};
    if (known) {
        result.owner = OWNER_LIBRARY;
        result.library = sides.library ? sides.library : format_text("%s", known->library);
        result.known = known->heading;
    } else if (!sides.has_users_code && sides.has_callers_order && sides.is_beyond_xla) {
        result.owner = OWNER_CALLER;
    } else if (!sides.has_users_code) {
        result.fix = callers_fix(locations, finding, &sides);
        result.owner = result.fix ? OWNER_CALLER : OWNER_LIBRARY;
    }
    if (result.owner == OWNER_LIBRARY) {
        result.fix = FIX_INSIDE;
    } else if (sides.spans_libraries || sides.has_callers_order) {
        free(result.library);
        result.library = NULL;
    }
    return result;
}

static bool has_users_site(const struct locations *locations, const struct launch *launch) {
    const struct kernel *kernel = launch->kernel;
    uint32_t frame = kernel->sites.count ? kernel->sites.items[0].frame : 0;
    FOR_EACH (site, kernel->sites)
        if (is_users_line(locations, user_frame(locations, site->frame)))
            frame = site->frame;
    return origin_at(locations, launch, frame) == ORIGIN_USER;
}

/* Gaps that hide accesses to global memory, or that keep the checks of bounds and unwritten memory
 * from running, also hide the caller's mistakes. */
uint32_t internal_gaps(const struct results *results, const struct launch *launch) {
    const struct locations *locations = &results->locations;
    const uint32_t of_recording = GAP_INCOMPLETE | GAP_NEWER_FEATURE | GAP_UNKNOWN_SITE;
    const uint32_t of_kernel = RT_UNRECORDED_MATRIX | GAP_BARRIERS | GAP_BROKEN_ORDER |
                               GAP_UNCERTAIN_FENCE | GAP_SAMPLED_FLAGS | GAP_FOREIGN_FLAG |
                               GAP_ORDERED_HEAP | GAP_EARLY_LAUNCH;
    if (has_users_site(locations, launch))
        return 0;
    if (is_scheduled_by_xla(locations, launch->frame))
        return ~of_recording;
    return of_kernel & ~result_of(results, launch)->global_gaps;
}
