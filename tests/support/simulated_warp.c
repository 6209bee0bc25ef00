#include "tests/support/simulated_warp.h"

#include "recorder/device/encoder.h"

static struct packets *destination;

DEVICE void publish_packet(struct device_ring *ring, uint32_t lanes, const uint64_t *words,
                           uint32_t count) {
    (void)ring, (void)lanes;
    for (uint32_t i = 0; i < count; i++)
        PUSH(destination->words) = words[i];
}

static void flush(struct encoder *encoder, struct packets *out, bool last) {
    destination = out;
    if (last || page_is_full(encoder, UINT32_MAX))
        encoder_flush(encoder, NULL, UINT32_MAX, last);
}

void warp_start(struct encoder *encoder, uint32_t launch, uint32_t block, uint32_t warp) {
    encoder_start(encoder, rt_pack(launch, RT_PACKET_LAUNCH), block, warp);
}

void warp_access(struct encoder *encoder, struct packets *out, const struct warp_access *access) {
    for (uint32_t rest = access->lanes; rest;) {
        uint32_t group = lanes_in_reach(rest, access->addresses);
        encode_access(encoder, group, access_key(access->site, access->byte_mask, access->flags),
                      access->addresses);
        flush(encoder, out, false);
        rest &= ~group;
    }
}

/* The binary engine has no such event, and its encoder writes only the ticket. */
static void complete_tensor_copy(struct encoder *encoder, const struct warp_event *event) {
    uint64_t *head = word_at(encoder, encoder->end - EVENT_WORDS - 1);
    *head += rt_pack(1 + event->later_operand_count, RT_EVENT_OPERANDS);
    *word_at(encoder, encoder->end++) = event->operands[1];
    for (uint32_t i = 0; i < event->later_operand_count; i++)
        *word_at(encoder, encoder->end++) = event->later_operands[i];
    encoder->ordered_at = encoder->end;
}

void warp_event(struct encoder *encoder, struct packets *out, const struct warp_event *event) {
    encode_event(encoder, event->lanes, event->kind, event->site, event->argument,
                 event->operands[0], event->operands[1]);
    if (event->kind == RT_EVENT_TENSOR_COPY)
        complete_tensor_copy(encoder, event);
    flush(encoder, out, event->last);
}
