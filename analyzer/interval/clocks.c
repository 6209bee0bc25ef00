#include "analyzer/interval/clocks.h"

void clocks_reset(struct clocks *clocks) {
    if (clocks->list.count == 0)
        PUSH(clocks->list) = (struct clock){0};
    clocks->list.count = 1;
}

void clocks_join(struct clocks *clocks, struct clock *table, uint32_t members, uint32_t now) {
    struct clock joined = {0};
    uint32_t previous = 0;
    FOR_EACH_BIT (member, members) {
        uint32_t clock = table->of[member];
        for (uint32_t i = 0; clock != previous && i < RT_WARP_LANES; i++)
            if (clock_entry(clocks, clock, i) > joined.of[i])
                joined.of[i] = clock_entry(clocks, clock, i);
        previous = clock;
        joined.of[member] = now;
        table->of[member] = (uint32_t)clocks->list.count;
    }
    PUSH(clocks->list) = joined;
}

uint32_t clocks_join_kept(struct clocks *clocks, uint32_t table, uint32_t members, uint32_t now) {
    struct clock copy = clocks->list.items[table];
    clocks_join(clocks, &copy, members, now);
    PUSH(clocks->list) = copy;
    return (uint32_t)clocks->list.count - 1;
}
