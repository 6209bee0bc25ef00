/* Stands in for CUPTI's PC sampling, in one context at a time. It refuses what CUPTI would. */
#include "support/message.h"
#include "tests/profile/mock.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#define STALLED "smsp__pcsamp_warps_issue_stalled_"

enum {
    MOST_WAITING = 1 << 14,
    INDEX_STEP = 3, /* So that an index is no position. */
};

static const char *const reason_names[] = {
    [MOCK_ISSUED] = STALLED "selected",
    [MOCK_MEMORY] = STALLED "long_scoreboard",
    [MOCK_BARRIER] = STALLED "barrier",
    [MOCK_OTHER] = STALLED "not_selected",
    [MOCK_IDLE] = STALLED "not_selected_not_issued",
    [MOCK_STALLS] = "smsp__pcsamp_sample_count",
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the queues. */
static struct queue {
    struct mock_samples items[MOST_WAITING];
    size_t count;
} decoded, late;
static CUcontext sampled;
static CUpti_PCSamplingData *configured;

uint64_t mock_checksum(const void *cubin, size_t size) {
    uint64_t sum = 0;
    for (size_t i = 0; i < size; i++)
        sum = sum * UINT64_C(0x100000001b3) + ((const uint8_t *)cubin)[i];
    return sum | UINT64_C(1) << 63;
}

void mock_add_samples(const struct mock_samples *samples, bool is_late) {
    struct queue *queue = is_late ? &late : &decoded;
    pthread_mutex_lock(&lock);
    if (configured && queue->count < MOST_WAITING)
        queue->items[queue->count++] = *samples;
    pthread_mutex_unlock(&lock);
}

static void fill_record(CUpti_PCSamplingPCData *record, const struct mock_samples *samples) {
    uint32_t all = 0;
    record->cubinCrc = samples->cubin;
    record->pcOffset = samples->offset;
    record->functionName = samples->function;
    record->stallReasonCount = 0;
    for (uint32_t i = 0; i <= MOCK_STALLS; i++) {
        uint32_t count = i < MOCK_STALLS ? samples->counts[i] : all;
        all += i < MOCK_IDLE ? count : 0;
        if (count)
            record->stallReason[record->stallReasonCount++] =
                (CUpti_PCSamplingStallReason){i * INDEX_STEP, count};
    }
}

static void hand_out(struct queue *queue, CUpti_PCSamplingData *data) {
    pthread_mutex_lock(&lock);
    for (data->totalNumPcs = 0; queue->count && data->totalNumPcs < data->collectNumPcs;)
        fill_record(&data->pPcData[data->totalNumPcs++], &queue->items[--queue->count]);
    data->remainingNumPcs = queue->count;
    pthread_mutex_unlock(&lock);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
CUptiResult cuptiGetCubinCrc(CUpti_GetCubinCrcParams *call) {
    call->cubinCrc = mock_checksum(call->cubin, call->cubinSize);
    return call->size == CUpti_GetCubinCrcParamsSize ? CUPTI_SUCCESS
                                                     : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiPCSamplingEnable(CUpti_PCSamplingEnableParams *call) {
    if (getenv("MOCK_FORBIDDEN"))
        return CUPTI_ERROR_INSUFFICIENT_PRIVILEGES;
    if (sampled || getenv("MOCK_BUSY"))
        return CUPTI_ERROR_HARDWARE_BUSY;
    sampled = call->ctx;
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingGetNumStallReasons(CUpti_PCSamplingGetNumStallReasonsParams *call) {
    *call->numStallReasons = getenv("MOCK_NO_REASONS") ? 0 : COUNT_OF(reason_names);
    return call->ctx == sampled ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION;
}

CUptiResult cuptiPCSamplingGetStallReasons(CUpti_PCSamplingGetStallReasonsParams *call) {
    for (uint32_t i = 0; i < COUNT_OF(reason_names) && i < call->numStallReasons; i++) {
        call->stallReasonIndex[i] = i * INDEX_STEP;
        snprintf(call->stallReasons[i], CUPTI_STALL_REASON_STRING_SIZE, "%s", reason_names[i]);
    }
    return CUPTI_SUCCESS;
}

CUptiResult
cuptiPCSamplingSetConfigurationAttribute(CUpti_PCSamplingConfigurationInfoParams *call) {
    bool is_valid = call->ctx == sampled;
    for (size_t i = 0; i < call->numAttributes; i++) {
        const CUpti_PCSamplingConfigurationInfo *info = &call->pPCSamplingConfigurationInfo[i];
        uint32_t period = info->attributeData.samplingPeriodData.samplingPeriod;
        if (info->attributeType == CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD)
            is_valid &= period >= 5 && period <= 31;
        if (info->attributeType == CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER)
            configured = info->attributeData.samplingDataBufferData.samplingDataBuffer;
    }
    return is_valid && configured ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiPCSamplingGetData(CUpti_PCSamplingGetDataParams *call) {
    if (call->ctx != sampled)
        return CUPTI_ERROR_INVALID_OPERATION;
    if (!mock_is_tracing())
        return CUPTI_ERROR_UNKNOWN;
    if (getenv("MOCK_OVERFLOW"))
        return CUPTI_ERROR_OUT_OF_MEMORY;
    hand_out(&decoded, call->pcSamplingData);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiPCSamplingDisable(CUpti_PCSamplingDisableParams *call) {
    if (call->ctx != sampled)
        return CUPTI_ERROR_INVALID_OPERATION;
    if (configured)
        hand_out(&late, configured);
    sampled = NULL;
    configured = NULL;
    return CUPTI_SUCCESS;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
