#include "recorder/profile/collector/samplers.h"

#include "recorder/profile/collector/counters.h"
#include "recorder/profile/collector/part.h"
#include "recorder/profile/collector/reasons.h"
#include "support/message.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    HARDWARE_BUFFER_BYTES = 128 << 20,
    SCRATCH_BUFFER_BYTES = 16 << 20,
    BATCH_PCS = 1 << 12,
    LAST_PCS = 1 << 16, /* CUPTI discards what does not fit when sampling ends. */
    MOST_BATCHES = 1 << 10,
};

struct sampler {
    struct sampler *next;
    CUcontext context;
    int claim;
    struct reasons reasons;
    CUpti_PCSamplingData last;  /* CUPTI fills this whenever it likes, */
    CUpti_PCSamplingData batch; /* and this when asked. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the list and the batches. */
static struct sampler *samplers;
static _Atomic(CUptiResult) failure;

/* The stall reasons follow the records in one allocation. */
static bool allocate_data(CUpti_PCSamplingData *data, size_t pcs, size_t reasons) {
    CUpti_PCSamplingPCData *records =
        calloc(pcs, sizeof *records + reasons * sizeof(CUpti_PCSamplingStallReason));
    for (size_t i = 0; records && i < pcs; i++) {
        records[i].size = sizeof *records;
        records[i].stallReason = (CUpti_PCSamplingStallReason *)(records + pcs) + i * reasons;
    }
    *data = (CUpti_PCSamplingData){.size = sizeof *data, .collectNumPcs = pcs, .pPcData = records};
    return records != NULL;
}

#define ATTRIBUTE(name, ...)                                                                       \
    {                                                                                              \
        CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_##name, .attributeData = { __VA_ARGS__ }         \
    }

static CUptiResult configure(struct sampler *sampler, uint64_t interval_cycles) {
    struct reasons *reasons = &sampler->reasons;
    CUptiResult result = find_reasons(sampler->context, reasons);
    if (result)
        return result;
    if (!allocate_data(&sampler->last, LAST_PCS, reasons->count) ||
        !allocate_data(&sampler->batch, BATCH_PCS, reasons->count))
        return CUPTI_ERROR_OUT_OF_MEMORY;
    uint32_t exponent = (uint32_t)__builtin_ctzll(interval_cycles);
    CUpti_PCSamplingConfigurationInfo attributes[] = {
        ATTRIBUTE(SAMPLING_PERIOD, .samplingPeriodData = {exponent}),
        ATTRIBUTE(SCRATCH_BUFFER_SIZE, .scratchBufferSizeData = {SCRATCH_BUFFER_BYTES}),
        ATTRIBUTE(HARDWARE_BUFFER_SIZE, .hardwareBufferSizeData = {HARDWARE_BUFFER_BYTES}),
        ATTRIBUTE(COLLECTION_MODE,
                  .collectionModeData = {CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS}),
        ATTRIBUTE(STALL_REASON, .stallReasonData = {reasons->count, reasons->indices}),
        ATTRIBUTE(SAMPLING_DATA_BUFFER, .samplingDataBufferData = {&sampler->last}),
    };
    return cupti.cuptiPCSamplingSetConfigurationAttribute(
        &(CUpti_PCSamplingConfigurationInfoParams){CUpti_PCSamplingConfigurationInfoParamsSize,
                                                   NULL, sampler->context, COUNT_OF(attributes),
                                                   attributes});
}

/* The names of functions are shared with CUPTI's other records, so they stay. */
static void take_samples(const struct sampler *sampler, const CUpti_PCSamplingData *data) {
    part_add_lost_samples(data->droppedSamples);
    for (size_t i = 0; i < data->totalNumPcs && i < data->collectNumPcs; i++) {
        const CUpti_PCSamplingPCData *record = &data->pPcData[i];
        struct spot samples = count_samples(&sampler->reasons, record);
        if (record->functionName && samples.samples)
            part_add_samples(record->functionName, &samples);
    }
}

static void drain(struct sampler *sampler) {
    static atomic_flag has_complained = ATOMIC_FLAG_INIT;
    CUpti_PCSamplingData *batch = &sampler->batch;
    for (unsigned i = 0; i < MOST_BATCHES; i++) {
        batch->totalNumPcs = batch->remainingNumPcs = batch->droppedSamples = 0;
        CUptiResult result = cupti.cuptiPCSamplingGetData(&(CUpti_PCSamplingGetDataParams){
            CUpti_PCSamplingGetDataParamsSize, NULL, sampler->context, batch});
        if (result && result != CUPTI_ERROR_OUT_OF_MEMORY)
            failure = result;
        else if (result && !atomic_flag_test_and_set(&has_complained))
            message("samples are being lost, so estimates will be too low; choose a longer "
                    "--interval");
        if (!result)
            take_samples(sampler, batch);
        if (result || !batch->totalNumPcs)
            return;
    }
}

static void disable(CUcontext context) {
    cupti.cuptiPCSamplingDisable(
        &(CUpti_PCSamplingDisableParams){CUpti_PCSamplingDisableParamsSize, NULL, context});
}

static void free_sampler(struct sampler *sampler) {
    if (sampler->claim >= 0)
        close(sampler->claim);
    free(sampler->last.pPcData);
    free(sampler->batch.pPcData);
    free(sampler);
}

static void explain_failure(CUptiResult result) {
    static atomic_flag has_explained = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&has_explained))
        return;
    if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ||
        result == CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES)
        message("the GPU's counters are not permitted, so the profile goes on with timings only. "
                "Run as root, or load the driver with NVreg_RestrictProfilingToAdminUsers=0");
    else
        message("cannot take samples (%s), so the profile goes on with timings only. Another "
                "process may be using the GPU's counters",
                cupti_error_name(result));
}

static CUptiResult enable(struct sampler *sampler, uint64_t interval_cycles) {
    if (sampler->claim < 0)
        return CUPTI_ERROR_HARDWARE_BUSY;
    CUptiResult result = cupti.cuptiPCSamplingEnable(
        &(CUpti_PCSamplingEnableParams){CUpti_PCSamplingEnableParamsSize, NULL, sampler->context});
    if (!result && (result = configure(sampler, interval_cycles)))
        disable(sampler->context);
    return result;
}

bool sampler_start(CUcontext context, uint64_t interval_cycles) {
    struct sampler *sampler = failure ? NULL : malloc(sizeof *sampler);
    if (!sampler)
        return false;
    *sampler = (struct sampler){.context = context, .claim = claim_counters(context)};
    CUptiResult result = enable(sampler, interval_cycles);
    if (result) {
        explain_failure(result);
        free_sampler(sampler);
        return false;
    }
    part_note_sampling(interval_cycles);
    pthread_mutex_lock(&lock);
    sampler->next = samplers;
    samplers = sampler;
    pthread_mutex_unlock(&lock);
    return true;
}

void samplers_drain(void) {
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    for (struct sampler *sampler = samplers; sampler && !failure; sampler = sampler->next)
        drain(sampler);
    pthread_mutex_unlock(&lock);
}

static struct sampler *take_sampler(CUcontext context) {
    pthread_mutex_lock(&lock);
    struct sampler **at = &samplers;
    while (*at && context && (*at)->context != context)
        at = &(*at)->next;
    struct sampler *sampler = *at;
    if (sampler)
        *at = sampler->next;
    pthread_mutex_unlock(&lock);
    return sampler;
}

void sampler_stop(CUcontext context) {
    for (struct sampler *sampler; !failure && (sampler = take_sampler(context));) {
        drain(sampler);
        disable(sampler->context);
        take_samples(sampler, &sampler->last);
        free_sampler(sampler);
    }
}

/* The samplers stay allocated, since CUPTI may still know their buffers. */
bool samplers_have_failed(void) {
    static atomic_flag is_known = ATOMIC_FLAG_INIT;
    if (!failure || atomic_flag_test_and_set(&is_known))
        return false;
    explain_failure(failure);
    part_note_sampling(0);
    return true;
}
