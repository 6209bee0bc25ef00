#include "analyzer/confirm/orders.h"

struct spot {
    uint64_t passes[2];
    uint64_t last_value;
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
        order->has_passed[side] = true;
        order->leads[!side] += spot->passes[!side];
        spot->passes[side]++;
        spot->last_value = pass->value;
    }
    FOR_EACH (pass, probes->passes)
        if (is_contested(ITEM_OF(spots, index, pass->address)))
            PUSH(order->values[side_of(pass)]) = pass->value;
    FOR_EACH (spot, spots)
        if (is_contested(spot))
            PUSH(order->last_values) = spot->last_value;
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
    RELEASE(order->last_values);
}
