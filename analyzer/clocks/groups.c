#include "analyzer/clocks/groups.h"

void groups_await(struct groups *groups, struct script *script, struct move move, uint32_t left) {
    uint32_t lanes = move.lanes;
    uint32_t newer[RT_WARP_LANES] = {0};
    uint32_t served = 0;
    for (size_t i = groups->commits.count; i-- > 0;) {
        struct commit *commit = &groups->commits.items[i];
        move.lanes = 0;
        FOR_EACH_BIT (lane, commit->lanes & lanes & ~served)
            move.lanes |= (uint32_t)(newer[lane]++ == left) << lane;
        move.groups.before = commit->time;
        if (move.lanes)
            script_add(script, move);
        served |= move.lanes;
        commit->lanes &= ~served;
    }
    size_t kept = 0;
    FOR_EACH (commit, groups->commits)
        if (commit->lanes)
            groups->commits.items[kept++] = *commit;
    groups->commits.count = kept;
}
