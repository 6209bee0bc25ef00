#include "analyzer/clocks/proxies.h"

#include <string.h>

/* A space's number is that of its shelf. */
void proxies_play_fence(const struct cast *cast, const struct move *move) {
    tree_clock *known = knowledge_of(cast, move->place)->known;
    FOR_EACH_BIT (lane, move->lanes) {
        struct move own = *move;
        own.lanes = 1U << lane;
        tree_clock before = 0;
        cast_give(cast, &own, &before);
        for (unsigned space = RT_SPACE_SHARED; space <= RT_SPACE_GLOBAL; space++)
            if (move->spaces & space)
                clock_put_on_shelf(cast->pool, &known[lane], space, before);
        clock_set(cast->pool, &before, 0);
    }
}

void proxies_get_fenced(const struct cast *cast, tree_clock known, uint64_t address,
                        tree_clock *fenced) {
    clock_set_to_shelf(cast->pool, fenced, known, space_of(address));
}

/* cuda::memcpy_async chooses a bulk copy behind its caller's back, and has no fence for it. */
enum severity severity_of_missing_fence(const struct locations *locations,
                                        const struct site *site) {
    const struct rt_frame *frames = locations->frames.items;
    for (size_t frame = site->frame; frame; frame = frames[frame].caller)
        if (locations->is_system.items[frame] && strstr(frames[frame].function, "12memcpy_async"))
            return SEVERITY_INFO;
    return SEVERITY_WARNING;
}
