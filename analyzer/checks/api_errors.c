#include "analyzer/checks/api_errors.h"

#include "support/message.h"

#include <fnmatch.h>

/* Answers rather than faults. The driver and the runtime number them alike. */
static const uint64_t harmless_codes[] = {
    4,   /* The process is exiting. */
    600, /* Not ready. */
    704, /* Peer access is enabled already. */
};

/* Calls that repeat an earlier error, or whose failure is how they say no. */
static const char *const probes[] = {
    "cudaGetLastError*",   "cudaPeekAtLastError*",     "cu*PointerGetAttribute*",
    "cuGetProcAddress*",   "cudaGetDriverEntryPoint*", "cuCtxGetDevice*",
    "cuCtxGetApiVersion*",
};

/* Calls that only ask, which a library does to find out what it may use. */
static const char *const queries[] = {"*Get*", "*Query*", "*Occupancy*", "*CanAccess*",
                                      "*IsCapturing*"};

static bool matches_any(const char *function, const char *const *patterns, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (fnmatch(patterns[i], function, 0) == 0)
            return true;
    return false;
}

static bool is_probing(const struct locations *locations, const struct process *process,
                       const struct rt_api_error *error) {
    for (size_t i = 0; i < COUNT_OF(harmless_codes); i++)
        if (error->code == harmless_codes[i])
            return true;
    return matches_any(error->function, probes, COUNT_OF(probes)) ||
           (matches_any(error->function, queries, COUNT_OF(queries)) &&
            is_called_by_library(locations, process->program, (uint32_t)error->stack));
}

struct findings find_api_hazards(const struct process *process, struct locations *locations) {
    struct findings findings = {0};
    FOR_EACH (error, process->api_errors) {
        if (is_probing(locations, process, error))
            continue;
        uint32_t frame = (uint32_t)error->stack;
        struct party caller = {.location = locate(locations, frame, USE_OTHER)};
        struct finding_key key = {CLASS_API, RT_SPACE_NONE, {caller}};
        struct finding *finding = findings_note(&findings, &key);
        struct witness *witness = &finding->witnesses[REACH_GRID];
        if (witness->severity == SEVERITY_NONE)
            *witness = (struct witness){SEVERITY_ERROR, error->name[0] ? error->name : "failed",
                                        error->function, .sides[0] = {caller, frame, 0, 0}};
        else
            finding->occurrences++;
    }
    return findings;
}
