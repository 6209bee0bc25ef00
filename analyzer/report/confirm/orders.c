#include "analyzer/report/confirm/orders.h"

struct spot {
    uint64_t passes[2];
    uint64_t last_values[2];
};

static unsigned side_of(const struct rt_pass *pass) {
    return pass->side > 1;
}

static bool is_contested(const struct spot *spot) {
    return spot && spot->passes[0] && spot->passes[1];
}

static void add_process(struct order *order, const struct probes *probes) {
    VECTOR(struct spot) spots = {0};
    struct map index = {0};
    FOR_EACH (pass, probes->passes) {
        struct spot *spot = ITEM_OF(spots, index, pass->address);
        unsigned side = side_of(pass);
        if (!order->has_passed[side] || pass->value_bytes < order->value_bytes[side])
            order->value_bytes[side] = pass->value_bytes;
        order->has_passed[side] = true;
        order->leads[!side] += spot->passes[!side];
        spot->passes[side]++;
        spot->last_values[side] = pass->value;
    }
    FOR_EACH (pass, probes->passes)
        if (is_contested(ITEM_OF(spots, index, pass->address)))
            PUSH(order->values[side_of(pass)]) = pass->value;
    FOR_EACH (spot, spots)
        if (is_contested(spot) && spot->last_values[0] != spot->last_values[1])
            memcpy(order->unequal_values, spot->last_values, sizeof order->unequal_values);
    RELEASE(spots);
    map_release(&index);
}

struct order order_in(const struct recording *recording) {
    struct order order = {{0}};
    FOR_EACH (process, recording->processes)
        add_process(&order, &(*process)->probes);
    return order;
}

void order_release(struct order *order) {
    RELEASE(order->values[0]);
    RELEASE(order->values[1]);
}
