#include "format/decode/collectives.h"

#include "support/bits.h"

/* As in the PTX ISA. A reduction by downward shuffles keeps the values of fewer lanes at each step,
 * so what the others read does not count. */
static unsigned source_of(unsigned lane, uint32_t argument, unsigned delta, uint32_t present) {
    unsigned segments = (unsigned)rt_unpack(argument, RT_SHUFFLE_SEGMENTS);
    unsigned first = lane & segments;
    unsigned bound = first | ((unsigned)rt_unpack(argument, RT_SHUFFLE_CLAMP) & ~segments);
    unsigned source = lane;
    switch (rt_unpack(argument, RT_SHUFFLE_MODE)) {
    case RT_SHUFFLE_UP:
        return lane >= bound + delta ? lane - delta : lane;
    case RT_SHUFFLE_DOWN:
        source += (unsigned)__builtin_ctz(present >> first) + first + delta > lane ? delta : 0;
        break;
    case RT_SHUFFLE_BUTTERFLY:
        source ^= delta;
        break;
    case RT_SHUFFLE_INDEX:
        source = first | (delta & ~segments);
        break;
    default:
        break;
    }
    return source <= bound ? source : lane;
}

static uint32_t lanes_without_source(struct collective collective, uint32_t present) {
    bool is_in_cell = rt_unpack(collective.argument, RT_SHUFFLE_DELTA_IN_CELL);
    if (is_in_cell && !rt_unpack(collective.cell, RT_COLLECTIVE_HAS_DELTA))
        return 0;
    unsigned delta = (unsigned)(is_in_cell ? rt_unpack(collective.cell, RT_COLLECTIVE_DELTA)
                                           : rt_unpack(collective.argument, RT_SHUFFLE_DELTA));
    uint32_t lanes = 0;
    FOR_EACH_BIT (lane, collective.lanes)
        lanes |= (~present >> source_of(lane, collective.argument, delta, present) & 1) << lane;
    return lanes;
}

enum decoded judge_collective(struct collective collective, struct rt_event *event) {
    uint32_t mask = (uint32_t)rt_unpack(collective.cell, RT_COLLECTIVE_MASK);
    enum rt_mask_fault fault = RT_MASK_LACKS_LANES;
    uint32_t lanes = collective.lanes & ~mask;
    if (!lanes && (mask & collective.live & ~collective.present)) {
        fault = RT_MASK_AWAITS_OTHERS;
        lanes = collective.lanes;
    } else if (!lanes && rt_unpack(collective.argument, RT_SHUFFLE_MODE)) {
        fault = RT_MASK_LACKS_SOURCE;
        lanes = lanes_without_source(collective, (collective.present | collective.lanes) & mask);
    }
    reset_event(event, RT_EVENT_WRONG_MASK, lanes ? lanes : collective.lanes);
    event->argument = fault;
    event->operands[0] = mask;
    event->all_operands = event->operands;
    event->operand_count = 1;
    return lanes ? DECODED_EVENT : DECODED_NOTHING;
}
