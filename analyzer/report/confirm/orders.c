#include "analyzer/report/confirm/orders.h"

struct address_state {
    uint64_t passes[2];
    uint64_t last_values[2];
};

static unsigned side_of(const struct rt_pass *pass) {
    return pass->side > 1;
}

static bool has_both_sides(const struct address_state *address_state) {
    return address_state && address_state->passes[0] && address_state->passes[1];
}

/* `delayed_first` gets what `times_first` does, but only at the race's own byte. */
static void add_process(struct order *order, const struct probes *probes, uint8_t low_bits,
                        uint64_t delayed_first[2]) {
    VECTOR(struct address_state) states = {0};
    struct map index = {0};
    FOR_EACH (pass, probes->passes) {
        struct address_state *address_state = ITEM_OF(states, index, pass->address);
        unsigned side = side_of(pass);
        if (!order->has_passed[side] || pass->value_bytes < order->value_bytes[side])
            order->value_bytes[side] = pass->value_bytes;
        order->has_passed[side] = true;
        order->times_first[!side] += address_state->passes[!side];
        if ((uint8_t)pass->address == low_bits)
            delayed_first[!side] += address_state->passes[!side];
        address_state->passes[side]++;
        address_state->last_values[side] = pass->value;
    }
    FOR_EACH (pass, probes->passes)
        if (has_both_sides(ITEM_OF(states, index, pass->address)))
            PUSH(order->values[side_of(pass)]) = pass->value;
    FOR_EACH (address_state, states)
        if (has_both_sides(address_state) &&
            address_state->last_values[0] != address_state->last_values[1])
            memcpy(order->unequal_values, address_state->last_values, sizeof order->unequal_values);
    RELEASE(states);
    map_release(&index);
}

/* The line's other accesses are not delayed, so their order is chance. */
struct order order_in(const struct recording *recording, uint64_t address) {
    struct order order = {{0}};
    uint64_t delayed_first[2] = {0};
    FOR_EACH (process, recording->processes)
        add_process(&order, &(*process)->probes, (uint8_t)address, delayed_first);
    if (delayed_first[0] || delayed_first[1])
        memcpy(order.times_first, delayed_first, sizeof delayed_first);
    return order;
}

void order_release(struct order *order) {
    RELEASE(order->values[0]);
    RELEASE(order->values[1]);
}
