/* Records what orders the work of streams: their kinds, events, and the host's waits.
 *
 * In the callbacks for streams and events, the stream's field moves from one release to the next.
 * So it is taken from the driver call around them. */
#ifndef RACETAPE_INTERCEPT_STREAMS_H
#define RACETAPE_INTERCEPT_STREAMS_H

#include "racetape/records.h"
#include "recorder/transport/nvidia.h"

/* Some calls get a callback for these only with certain parameters or releases. */
enum effect {
    EFFECT_EVENT,
    EFFECT_COPY,
    EFFECTS,
};

void effect_reported(enum effect effect);

/* Whether this thread has had that callback since it last asked. */
bool take_reported(enum effect effect);

/* A call may have written or waited in a way that no callback reports. */
void write_unseen(struct rt_unseen unseen);

/* This thread is in a call about this stream, or has left it. */
void stream_call_entered(CUstream stream);
void stream_call_left(void);

/* These are about the stream of the present call. */
void stream_created(CUcontext context, unsigned flags);
void stream_ending(CUcontext context);
void stream_may_wait_unseen(CUcontext context);
void event_used(Sanitizer_CallbackId id, const Sanitizer_EventData *data);

/* Without a stream, for the whole context. */
void host_waited(CUcontext context, Sanitizer_StreamHandle stream);
void host_waited_for_event(CUevent event);

#endif
