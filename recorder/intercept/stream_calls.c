#include "recorder/intercept/host_work.h"

#include "recorder/output/output.h"
#include "recorder/transport/contexts.h"

void write_unseen(struct rt_unseen unseen) {
    output_record(&(struct rt_record){RT_RECORD_UNSEEN, .unseen = unseen});
}

/* The headers of CUDA 12.9 have no names for these. */
enum {
    CONTEXT_RECORDS_EVENT = 6,
    GREEN_CONTEXT_RECORDS_EVENT = 7,
    CONTEXT_AWAITS_EVENT = 8,
    GREEN_CONTEXT_AWAITS_EVENT = 9,
    HOST_AWAITS_CONTEXT_EVENT = 10,
};

/* 0 if it is unknown. An event then counts for the whole context, which can only add order. */
static uint64_t present_stream(CUcontext context) {
    Sanitizer_StreamHandle handle = NULL;
    if (driver_call.stream)
        nvidia.sanitizerGetStreamHandle(
            context, driver_call.stream == CU_STREAM_LEGACY ? NULL : driver_call.stream, &handle);
    return (uintptr_t)handle;
}

void stream_created(CUcontext context, unsigned flags) {
    struct rt_stream stream = {present_stream(context), flags & CU_STREAM_NON_BLOCKING
                                                            ? RT_STREAM_NON_BLOCKING
                                                            : RT_STREAM_BLOCKING};
    if (stream.id)
        output_record(&(struct rt_record){RT_RECORD_STREAM, .stream = stream});
}

/* Its handle may come back as a stream that the driver makes for a thread. */
void stream_ending(CUcontext context) {
    stream_created(context, CU_STREAM_DEFAULT);
}

void stream_may_wait_unseen(CUcontext context) {
    write_unseen((struct rt_unseen){RT_UNSEEN_WAIT, context_id(context), present_stream(context)});
}

void host_waited(CUcontext context, Sanitizer_StreamHandle stream) {
    struct rt_sync sync = {context_id(context), (uintptr_t)stream};
    if (sync.context)
        output_record(&(struct rt_record){RT_RECORD_SYNC, .sync = sync});
}

void host_waited_for_event(CUevent event) {
    output_record(&(struct rt_record){RT_RECORD_EVENT_WAIT, .event_use = {(uintptr_t)event}});
}

void event_used(Sanitizer_CallbackId id, const Sanitizer_EventData *data) {
    struct rt_record record = {RT_RECORD_EVENT_WAIT,
                               .event_use = {(uintptr_t)data->event, context_id(data->context)}};
    switch (id) {
    case SANITIZER_CBID_EVENTS_RECORD:
    case CONTEXT_RECORDS_EVENT:
    case GREEN_CONTEXT_RECORDS_EVENT:
        record.kind = RT_RECORD_EVENT_RECORD;
        break;
    case SANITIZER_CBID_EVENTS_STREAM_WAIT:
    case CONTEXT_AWAITS_EVENT:
    case GREEN_CONTEXT_AWAITS_EVENT:
        break;
    case SANITIZER_CBID_EVENTS_SYNCHRONIZE:
    case HOST_AWAITS_CONTEXT_EVENT:
        record.event_use.context = 0;
        break;
    default:
        return;
    }
    record.event_use.stream = record.event_use.context ? present_stream(data->context) : 0;
    driver_call.has_reported_event = true;
    output_record(&record);
}
