#include "recorder/profile/collector/collector.h"

#include "recorder/profile/collector/part.h"
#include "support/message.h"
#include "support/vector.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    HARDWARE_BUFFER_BYTES = 128 << 20,
    SCRATCH_BUFFER_BYTES = 16 << 20,
    BATCH_PCS = 1 << 12,
    LAST_PCS = 1 << 16, /* CUPTI discards what does not fit when sampling ends. */
    MOST_BATCHES = 1 << 10,
    MOST_REASONS = 128,
};

/* CUPTI counts an instruction's samples by the reason for which its warp stalled. */
enum reason_kind {
    REASON_NONE, /* A sum or a part of others, or a count of lost samples. */
    REASON_MEMORY,
    REASON_BARRIER,
    REASON_OTHER,
};

struct reasons {
    size_t count;
    uint32_t indices[MOST_REASONS];
    enum reason_kind kinds[MOST_REASONS];
};

static const struct {
    const char *name;
    enum reason_kind kind;
} stalls[] = {
    {"long_scoreboard", REASON_MEMORY}, {"short_scoreboard", REASON_MEMORY},
    {"drain", REASON_MEMORY},           {"barrier", REASON_BARRIER},
    {"membar", REASON_BARRIER},
};

static enum reason_kind kind_of_reason(const char *name) {
    static const char infix[] = "_issue_stalled_";
    const char *stall = strstr(name, infix);
    if (!stall || strstr(stall, "_not_issued"))
        return REASON_NONE;
    for (size_t i = 0; i < COUNT_OF(stalls); i++)
        if (strcmp(stall + strlen(infix), stalls[i].name) == 0)
            return stalls[i].kind;
    return REASON_OTHER;
}

/* Without permission, some drivers name no reasons instead of refusing. */
static CUptiResult find_reasons(CUcontext context, struct reasons *reasons) {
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

static struct pc_samples count_samples(const struct reasons *reasons,
                                       const CUpti_PCSamplingPCData *data) {
    uint64_t sums[REASON_OTHER + 1] = {0};
    for (size_t i = 0; i < data->stallReasonCount; i++)
        for (size_t j = 0; j < reasons->count; j++)
            if (reasons->indices[j] == data->stallReason[i].pcSamplingStallReasonIndex)
                sums[reasons->kinds[j]] += data->stallReason[i].samples;
    return (struct pc_samples){.cubin = data->cubinCrc,
                               .offset = data->pcOffset,
                               .samples =
                                   sums[REASON_MEMORY] + sums[REASON_BARRIER] + sums[REASON_OTHER],
                               .for_memory = sums[REASON_MEMORY],
                               .for_barriers = sums[REASON_BARRIER]};
}

struct sampler {
    CUcontext context;
    int claim;
    struct reasons reasons;
    CUpti_PCSamplingData last;  /* CUPTI fills this whenever it likes, */
    CUpti_PCSamplingData batch; /* and this when asked. */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* Guards the list and the batches. */
static VECTOR(struct sampler *) samplers;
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
        struct pc_samples samples = count_samples(&sampler->reasons, record);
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
            message("samples are being lost; choose a longer "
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

/* A GPU's counters serve one context at a time. CUPTI lets a second one try, and then ends all
 * profiling in its process, so racetape's processes agree among themselves. The claim is an
 * abstract socket's name, which needs no file and ends with its process. Returns a descriptor to
 * close when sampling has ended, or -1 if another context has the counters. */
static int claim_counters(CUcontext context) {
    uint32_t gpu = 0;
    cupti.cuptiGetDeviceId(context, &gpu);
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "racetape-counters-%x:%x:%x",
             gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
             gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
             gpu_attribute(gpu, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID));
    int claim = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (claim < 0 || bind(claim, (const struct sockaddr *)&address, sizeof address) == 0)
        return claim;
    close(claim);
    return -1;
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
    part_set_sampling(interval_cycles);
    pthread_mutex_lock(&lock);
    bool is_listed = TRY_PUSH(samplers, sampler);
    pthread_mutex_unlock(&lock);
    if (!is_listed) {
        disable(context);
        free_sampler(sampler);
    }
    return is_listed;
}

void samplers_drain(void) {
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    for (size_t i = 0; i < samplers.count && !failure; i++)
        drain(samplers.items[i]);
    pthread_mutex_unlock(&lock);
}

static struct sampler *take_sampler(CUcontext context) {
    pthread_mutex_lock(&lock);
    struct sampler *sampler = NULL;
    for (size_t i = samplers.count; !sampler && i-- > 0;) {
        if (!context || samplers.items[i]->context == context) {
            sampler = samplers.items[i];
            samplers.items[i] = samplers.items[--samplers.count];
        }
    }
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
    return true;
}
