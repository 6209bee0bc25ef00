/* Runs the device's encoder on the CPU, and collects its packets. */
#ifndef RACETAPE_TESTS_SIMULATED_WARP_H
#define RACETAPE_TESTS_SIMULATED_WARP_H

#include "recorder/abi/state.h"
#include "tests/support/packets.h"

#include <stdbool.h>

struct warp_access {
    uint32_t site, lanes;
    uint16_t byte_mask;
    uint8_t flags;
    uint64_t addresses[RT_WARP_LANES];
};

struct warp_event {
    enum rt_event_kind kind;
    uint32_t site, lanes, argument;
    uint64_t operands[2];
    bool last;
    uint64_t later_operands[7]; /* Of a tensor copy. */
    uint32_t later_operand_count;
};

void warp_start(struct encoder *encoder, uint32_t launch, uint32_t block, uint32_t warp);
void warp_access(struct encoder *encoder, struct packets *out, const struct warp_access *access);
void warp_event(struct encoder *encoder, struct packets *out, const struct warp_event *event);

#endif
