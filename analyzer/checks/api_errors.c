/* Tells the failed calls that are faults from those whose failure is an answer. */
#include "analyzer/checks/api_errors.h"

#include "analyzer/model/owners.h"
#include "format/fault_codes.h"
#include "support/message.h"

#include <fnmatch.h>

/* The driver and the runtime number these alike. */
enum code {
    ANY_CODE = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    PROCESS_EXITING = 4,
    PROFILER_DISABLED = 5,
    INVALID_DEVICE_FUNCTION = 98,
    NO_BINARY_FOR_GPU = 209,
    UNSUPPORTED_LIMIT = 215,
    PEER_ACCESS_UNSUPPORTED = 217,
    NOT_FOUND = 500,
    NOT_READY = 600,
    PEER_ACCESS_ALREADY_ENABLED = 704,
    PEER_ACCESS_NOT_ENABLED = 705,
    TOO_MANY_PEERS = 711,
    ALREADY_REGISTERED = 712,
    NOT_PERMITTED = 800,
    NOT_SUPPORTED = 801,
    CAPTURE_IMPLICIT = 906,
    GRAPH_UPDATE_FAILURE = 910,
    INVALID_CLUSTER_SIZE = 912,
};

enum caller {
    ANYONE,
    LIBRARY,
    /* A library that is neither NVIDIA's nor the user's. Those raise an exception where NVIDIA's
     * return a status, which a program can overlook. */
    FRAMEWORK,
};

#define QUERIES "*@(Get|Query|Occupancy|CanAccess|IsCapturing)*"
#define ALLOCATIONS "*@(Malloc|Alloc|MemCreate|MemAddressReserve|HostRegister)*"

static const struct {
    const char *calls;
    enum code code;
    enum caller caller;
} answers[] = {
    /* These repeat an earlier error, or fail to say no. */
    {"cuda@(GetLastError|PeekAtLastError)*"},
    {"cu*@(PointerGetAttribute|GetProcAddress|GetDriverEntryPoint|CtxGetDevice|CtxGetApiVersion)*"},
    {"cu*@(HostGetFlags|DeviceGetAttribute|GetParamInfo|FindInClone|MemRetainAllocationHandle)*",
     INVALID_VALUE},
    {"cu*@(FuncGetAttributes|KernelNodeGetParams)*", INVALID_DEVICE_FUNCTION},
    {"cu*FuncGetAttributes*", NO_BINARY_FOR_GPU},
    {QUERIES, NOT_FOUND},
    {QUERIES, NOT_SUPPORTED},
    {QUERIES, UNSUPPORTED_LIMIT},
    {QUERIES, CAPTURE_IMPLICIT},
    {QUERIES, INVALID_CLUSTER_SIZE},
    {"*", NOT_READY},
    {"*", GRAPH_UPDATE_FAILURE},

    /* What was asked for holds already, or the program works without it. */
    {"*", PROCESS_EXITING},
    {"*", PROFILER_DISABLED},
    {"*", PEER_ACCESS_ALREADY_ENABLED},
    {"*", PEER_ACCESS_NOT_ENABLED},
    {"*", ALREADY_REGISTERED},
    {"*EnablePeerAccess*", PEER_ACCESS_UNSUPPORTED},
    {"*EnablePeerAccess*", TOO_MANY_PEERS},

    /* A library tries what it may use. */
    {QUERIES, ANY_CODE, LIBRARY},
    {ALLOCATIONS, NOT_PERMITTED, LIBRARY},
    {ALLOCATIONS, NOT_SUPPORTED, LIBRARY},
    {ALLOCATIONS, OUT_OF_MEMORY, FRAMEWORK},
};

static bool is_answer(const struct locations *locations, const struct process *process,
                      const struct rt_api_error *error) {
    uint32_t stack = (uint32_t)error->stack;
    enum caller caller = ANYONE;
    if (is_called_by_library(locations, process->program, stack))
        caller = is_nvidia_call(locations, stack) ||
                         is_users_line(locations, past_system_frames(locations, stack))
                     ? LIBRARY
                     : FRAMEWORK;
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if ((answers[i].code == ANY_CODE || answers[i].code == error->code) &&
            answers[i].caller <= caller &&
            fnmatch(answers[i].calls, error->function, FNM_EXTMATCH) == 0)
            return true;
    return false;
}

static uint64_t place_of(uint64_t stack, uint64_t code) {
    return stack << 32 | (uint32_t)code;
}

/* False if no failure of the place is left with that outcome. */
static bool take_outcome(struct map *counts, const struct rt_api_error *error) {
    uint64_t place = place_of(error->stack, error->code);
    uint32_t count = map_get(counts, place);
    if (count > 1)
        map_put(counts, place, count - 1);
    else
        map_remove(counts, place);
    return count;
}

struct findings find_api_hazards(const struct process *process, struct locations *locations) {
    struct map retried = {0};
    struct map ignored = {0};
    FOR_EACH (outcome, process->api_outcomes) {
        struct map *counts = outcome->kind == RT_OUTCOME_RETRIED ? &retried : &ignored;
        uint64_t place = place_of(outcome->stack, outcome->code);
        map_put(counts, place, map_get(counts, place) + 1);
    }
    struct findings findings = {0};
    uint32_t faults = 0;
    FOR_EACH (error, process->api_errors) {
        if (!take_outcome(&ignored, error) &&
            (take_outcome(&retried, error) || is_answer(locations, process, error)))
            continue;
        uint32_t frame = (uint32_t)error->stack;
        struct party caller = {.location = locate(locations, frame, USE_OTHER)};
        struct finding_key key = {CLASS_API, RT_SPACE_NONE, {caller}};
        struct finding *finding = findings_note(&findings, &key);
        findings_note_section(&findings, &key, error->section, SEVERITY_ERROR);
        struct witness *witness = &finding->witnesses[REACH_GRID];
        if (witness->severity == SEVERITY_NONE)
            *witness = (struct witness){SEVERITY_ERROR, error->name[0] ? error->name : "failed",
                                        error->function, .sides[0] = {caller, frame, 0, 0},
                                        .fault_rank =
                                            is_kernel_fault((int64_t)error->code) ? ++faults : 0};
        else
            finding->occurrences++;
    }
    map_release(&retried);
    map_release(&ignored);
    return findings;
}
