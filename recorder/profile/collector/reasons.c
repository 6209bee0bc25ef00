#include "recorder/profile/collector/reasons.h"

#include "support/message.h"

#include <string.h>

static const struct {
    const char *name;
    enum reason_kind kind;
} stalls[] = {
    {"selected", REASON_ISSUED},         {"long_scoreboard", REASON_MEMORY},
    {"short_scoreboard", REASON_MEMORY}, {"drain", REASON_MEMORY},
    {"barrier", REASON_BARRIER},         {"membar", REASON_BARRIER},
};

static enum reason_kind kind_of_reason(const char *name) {
    static const char infix[] = "_issue_stalled_";
    const char *stall = strstr(name, infix);
    if (!stall)
        return REASON_NONE;
    if (strstr(stall, "_not_issued"))
        return REASON_IDLE;
    for (size_t i = 0; i < COUNT_OF(stalls); i++)
        if (strcmp(stall + strlen(infix), stalls[i].name) == 0)
            return stalls[i].kind;
    return REASON_OTHER;
}

/* Without permission, some drivers name no reasons instead of refusing. */
CUptiResult find_reasons(CUcontext context, struct reasons *reasons) {
    char names[MOST_REASONS][CUPTI_STALL_REASON_STRING_SIZE] = {0};
    char *pointers[MOST_REASONS];
    for (size_t i = 0; i < MOST_REASONS; i++)
        pointers[i] = names[i];
    CUptiResult result =
        cupti.cuptiPCSamplingGetNumStallReasons(&(CUpti_PCSamplingGetNumStallReasonsParams){
            CUpti_PCSamplingGetNumStallReasonsParamsSize, NULL, context, &reasons->count});
    if (result || !reasons->count)
        return result ? result : CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
    if (reasons->count > MOST_REASONS)
        return CUPTI_ERROR_NOT_SUPPORTED;
    result = cupti.cuptiPCSamplingGetStallReasons(&(CUpti_PCSamplingGetStallReasonsParams){
        CUpti_PCSamplingGetStallReasonsParamsSize, NULL, context, reasons->count, reasons->indices,
        pointers});
    for (size_t i = 0; i < reasons->count; i++)
        reasons->kinds[i] = kind_of_reason(names[i]);
    return result;
}

struct spot count_samples(const struct reasons *reasons, const CUpti_PCSamplingPCData *data) {
    uint64_t sums[REASON_OTHER + 1] = {0};
    for (size_t i = 0; i < data->stallReasonCount; i++)
        for (size_t j = 0; j < reasons->count; j++)
            if (reasons->indices[j] == data->stallReason[i].pcSamplingStallReasonIndex)
                sums[reasons->kinds[j]] += data->stallReason[i].samples;
    uint64_t stalled = sums[REASON_MEMORY] + sums[REASON_BARRIER] + sums[REASON_OTHER];
    uint64_t idle = sums[REASON_IDLE] < stalled ? sums[REASON_IDLE] : stalled;
    return (struct spot){.cubin = data->cubinCrc,
                         .offset = data->pcOffset,
                         .samples = sums[REASON_ISSUED] + stalled,
                         .busy = sums[REASON_ISSUED] + stalled - idle,
                         .issued = sums[REASON_ISSUED],
                         .for_memory = sums[REASON_MEMORY],
                         .for_barriers = sums[REASON_BARRIER]};
}
