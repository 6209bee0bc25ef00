#include "recorder/inject/rescue.h"

#include "recorder/inject/looks.h"
#include "recorder/inject/output.h"
#include "support/system.h"

enum {
    /* A warp that has not moved for this long counts as stuck. */
    BETWEEN_LOOKS_MICROSECONDS = 100000,
};

/* For a packet that a warp has begun to write. */
#define PACKET_SECONDS 0.5
#define HUNG_SECONDS 1.0

struct engines {
    bool has_binary, has_inline;
};

static void note_engine(const struct flight *flight, void *context) {
    struct engines *engines = context;
    bool is_inline = rt_unpack(flight->name, RING_PACKET_IS_LOGGED);
    engines->has_inline |= is_inline;
    engines->has_binary |= !is_inline;
}

static void stop_blindly(struct context *context, struct drain *drain, enum rt_stall_cause cause) {
    drain_stop_at(drain, drain_horizon(drain), 0);
    write_stalls(&context->flights, cause);
    output_flush();
}

void rescue_if_faulted(struct context *context, CUcontext handle) {
    if (!context->drain || !context->flights.count ||
        take_look(handle, context->device_state, &(struct look){0}) != LOOK_FOUND_FAULT)
        return;
    struct drain *drain = atomic_exchange(&context->drain, NULL);
    if (drain)
        stop_blindly(context, drain, RT_STALL_FAULT);
}

void rescue(struct context *context, CUcontext handle, enum rt_stall_cause cause) {
    struct drain *drain = context->flights.count ? atomic_exchange(&context->drain, NULL) : NULL;
    if (!drain)
        return;
    struct engines engines = {0};
    flights_visit(&context->flights, note_engine, &engines);
    if (engines.has_inline && !has_timeout() &&
        flights_stalled_seconds(&context->flights) > HUNG_SECONDS)
        message("to see where the threads of a hung kernel wait, record it with --timeout");
    struct look first = {.warp_count = engines.has_binary ? context->slot_count : 0,
                         .mark_count = engines.has_inline && has_timeout() ? MARK_COUNT : 0};
    struct look second = first;
    enum look_result result = take_look(handle, context->device_state, &first);
    if (result != LOOK_TAKEN) {
        stop_blindly(context, drain, result == LOOK_FOUND_FAULT ? RT_STALL_FAULT : cause);
        return;
    }
    sleep_microseconds(BETWEEN_LOOKS_MICROSECONDS);
    bool is_drained = drain_stop_at(drain, first.reserved, PACKET_SECONDS);
    take_look(handle, context->device_state, &second);
    if (is_drained)
        write_pages(&context->flights, &first, &second);
    write_stalls(&context->flights, cause);
    write_waiters(&context->flights, &first, &second, has_timeout());
    look_release(&first);
    look_release(&second);
}
