#include "recorder/intercept/host_work.h"

#include "recorder/engines/handles.h"
#include "recorder/intercept/launch_calls.h"
#include "recorder/output/output.h"
#include "recorder/transport/contexts.h"

#include <string.h>

/* The headers of CUDA 12.9 have no names for these. */
enum {
    CONTEXT_RECORDS_EVENT = 6,
    GREEN_CONTEXT_RECORDS_EVENT = 7,
    CONTEXT_AWAITS_EVENT = 8,
    GREEN_CONTEXT_AWAITS_EVENT = 9,
    HOST_AWAITS_CONTEXT_EVENT = 10,
};

enum {
    CONDITION_BITS = 3, /* Of the flags of a wait for a value. */
};

/* Another process may record these. */
static struct handles shared_events = {PTHREAD_MUTEX_INITIALIZER};

struct rt_sync present_place(CUcontext context) {
    if (this_call.node.launch)
        return this_call.place;
    Sanitizer_StreamHandle handle = NULL;
    if (driver_call.stream)
        nvidia.sanitizerGetStreamHandle(
            context, driver_call.stream == CU_STREAM_LEGACY ? NULL : driver_call.stream, &handle);
    return (struct rt_sync){context_id(context), (uintptr_t)handle};
}

void write_unseen(struct rt_unseen unseen) {
    write_call(&(struct rt_record){RT_RECORD_UNSEEN, .unseen = unseen});
}

void stream_may_wait_unseen(CUcontext context) {
    struct rt_sync place = present_place(context);
    write_unseen((struct rt_unseen){RT_UNSEEN_WAIT, place.context, place.stream, this_call.node});
}

void stream_met_outside(const Sanitizer_CallbackData *call) {
    stream_may_wait_unseen(call->context);
    write_unseen((struct rt_unseen){RT_UNSEEN_WAIT});
}

/* With CUDA 12.9, no callback tells of it. */
void context_ordered(const Sanitizer_CallbackData *call) {
    (void)call;
    if (!driver_call.has_reported_event)
        write_unseen((struct rt_unseen){RT_UNSEEN_WAIT});
}

void legacy_stream_created(CUcontext context) {
    Sanitizer_StreamHandle handle = NULL;
    if (context_find(context) &&
        nvidia.sanitizerGetStreamHandle(context, NULL, &handle) == SANITIZER_SUCCESS)
        write_call(
            &(struct rt_record){RT_RECORD_STREAM, .stream = {(uintptr_t)handle, RT_STREAM_LEGACY}});
}

static void write_stream(CUcontext context, unsigned flags) {
    struct rt_stream stream = {present_place(context).stream, flags & CU_STREAM_NON_BLOCKING
                                                                  ? RT_STREAM_NON_BLOCKING
                                                                  : RT_STREAM_BLOCKING};
    if (stream.id)
        write_call(&(struct rt_record){RT_RECORD_STREAM, .stream = stream});
}

static void write_new_stream(const Sanitizer_CallbackData *call, size_t flags) {
    driver_call.stream = *(CUstream *)*parameter(call, 0);
    write_stream(call->context, *(const unsigned *)parameter(call, flags));
}

void stream_created(const Sanitizer_CallbackData *call) {
    write_new_stream(call, 1);
}

void green_stream_created(const Sanitizer_CallbackData *call) {
    write_new_stream(call, 2);
}

/* Its handle may come back as a stream that the driver makes for a thread. */
void stream_ending(CUcontext context) {
    if (driver_call.traits & DESTROYS_STREAM)
        write_stream(context, CU_STREAM_DEFAULT);
}

/* An event that nothing waits for takes the operation's place in the stream. */
void stream_used(const Sanitizer_CallbackData *call) {
    struct rt_sync place = present_place(call->context);
    write_call(
        &(struct rt_record){RT_RECORD_EVENT_RECORD, .event_use = {0, place.context, place.stream}});
}

void host_waited(CUcontext context, Sanitizer_StreamHandle stream) {
    struct rt_sync sync = {context_id(context), (uintptr_t)stream};
    if (sync.context)
        write_call(&(struct rt_record){RT_RECORD_SYNC, .sync = sync});
}

/* Without a context, it is the host that waits. */
static void write_wait(CUevent event, struct rt_sync place) {
    struct rt_event_use use = {(uintptr_t)event, place.context, place.stream,
                               .graph = this_call.node};
    write_call(&(struct rt_record){RT_RECORD_EVENT_WAIT, .event_use = use});
    if (handles_find(&shared_events, event))
        write_unseen((struct rt_unseen){RT_UNSEEN_WAIT, place.context, place.stream, use.graph});
}

void event_queried(const Sanitizer_CallbackData *call) {
    write_wait(*parameter(call, 0), (struct rt_sync){0});
}

void events_timed(const Sanitizer_CallbackData *call) {
    write_wait(*parameter(call, 1), (struct rt_sync){0});
    write_wait(*parameter(call, 2), (struct rt_sync){0});
}

static void share_event(CUevent event) {
    handles_add(&shared_events, event, event);
    write_unseen((struct rt_unseen){RT_UNSEEN_PEER});
}

void event_exported(const Sanitizer_CallbackData *call) {
    share_event(*parameter(call, 1));
}

void event_imported(const Sanitizer_CallbackData *call) {
    share_event(*(CUevent *)*parameter(call, 0));
}

static void write_event_record(CUevent event, CUcontext context) {
    uint64_t flags = flags_of_launch_event(event);
    struct rt_sync place = flags ? this_call.place : present_place(context);
    struct rt_event_use use = {(uintptr_t)event, place.context, place.stream, flags,
                               this_call.node};
    write_call(&(struct rt_record){RT_RECORD_EVENT_RECORD, .event_use = use});
}

void event_used(Sanitizer_CallbackId id, const Sanitizer_EventData *data) {
    switch (id) {
    case SANITIZER_CBID_EVENTS_CREATED: /* Its handle may be that of an earlier event. */
        handles_take(&shared_events, data->event);
        write_call(
            &(struct rt_record){RT_RECORD_EVENT_RECORD, .event_use = {(uintptr_t)data->event}});
        return;
    case CONTEXT_RECORDS_EVENT:
    case GREEN_CONTEXT_RECORDS_EVENT:
        driver_call.stream = NULL;
        /* fall through */
    case SANITIZER_CBID_EVENTS_RECORD:
        write_event_record(data->event, data->context);
        break;
    case CONTEXT_AWAITS_EVENT:
    case GREEN_CONTEXT_AWAITS_EVENT:
        driver_call.stream = NULL;
        /* fall through */
    case SANITIZER_CBID_EVENTS_STREAM_WAIT:
        write_wait(data->event, present_place(data->context));
        break;
    case SANITIZER_CBID_EVENTS_SYNCHRONIZE:
    case HOST_AWAITS_CONTEXT_EVENT:
        write_wait(data->event, (struct rt_sync){0});
        break;
    default:
        return;
    }
    driver_call.has_reported_event = true;
}

static void write_memory_operation(CUcontext context, const CUstreamBatchMemOpParams *operation) {
    CUstreamBatchMemOpType type = operation->operation;
    bool is_wide =
        type == CU_STREAM_MEM_OP_WAIT_VALUE_64 || type == CU_STREAM_MEM_OP_WRITE_VALUE_64;
    uint64_t address = operation->waitValue.address; /* A write has the same fields. */
    uint64_t size = is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
    uint64_t value = is_wide ? operation->waitValue.value64 : operation->waitValue.value;
    struct rt_sync place = present_place(context);
    if (type == CU_STREAM_MEM_OP_WRITE_VALUE_32 || type == CU_STREAM_MEM_OP_WRITE_VALUE_64) {
        write_transfer(context,
                       (struct rt_transfer){.flags = RT_TRANSFER_SIGNAL | RT_TRANSFER_TO_DEVICE,
                                            .width = size,
                                            .target = address,
                                            .value = value});
    } else if (type == CU_STREAM_MEM_OP_WAIT_VALUE_32 || type == CU_STREAM_MEM_OP_WAIT_VALUE_64) {
        struct rt_value_wait wait = {place.context, place.stream,
                                     address,       size,
                                     value,         operation->waitValue.flags & CONDITION_BITS,
                                     this_call.node};
        write_call(&(struct rt_record){RT_RECORD_VALUE_WAIT, .value_wait = wait});
    } else if (type != CU_STREAM_MEM_OP_BARRIER && type != CU_STREAM_MEM_OP_FLUSH_REMOTE_WRITES) {
        recording_failed("the program uses a stream memory operation that needs a newer racetape");
    }
}

void write_memory_operations(CUcontext context, const CUstreamBatchMemOpParams *operations,
                             size_t count) {
    for (size_t i = 0; i < count; i++)
        write_memory_operation(context, &operations[i]);
}

void memory_operations_queued(const Sanitizer_CallbackData *call) {
    write_memory_operations(call->context, *parameter(call, 2),
                            *(const unsigned *)parameter(call, 1));
}

/* The flags follow the value, which has the width that the call's name says. */
static void write_single_operation(const Sanitizer_CallbackData *call,
                                   CUstreamBatchMemOpType narrow, CUstreamBatchMemOpType wide) {
    bool is_wide = strstr(call->functionName, "64");
    size_t size = is_wide ? sizeof(uint64_t) : sizeof(uint32_t);
    const char *value = (const char *)parameter(call, 2);
    CUstreamBatchMemOpParams operation = {
        .waitValue = {is_wide ? wide : narrow, number_parameter(call, 1)}};
    memcpy(&operation.waitValue.value64, value, size);
    memcpy(&operation.waitValue.flags, value + size, sizeof operation.waitValue.flags);
    write_memory_operation(call->context, &operation);
}

void value_written(const Sanitizer_CallbackData *call) {
    write_single_operation(call, CU_STREAM_MEM_OP_WRITE_VALUE_32, CU_STREAM_MEM_OP_WRITE_VALUE_64);
}

void value_awaited(const Sanitizer_CallbackData *call) {
    write_single_operation(call, CU_STREAM_MEM_OP_WAIT_VALUE_32, CU_STREAM_MEM_OP_WAIT_VALUE_64);
}
