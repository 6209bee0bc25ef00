#include "recorder/code/cubin/analyses.h"

#include "recorder/code/cubin/instruction.h"

enum {
    LONGEST_LOOP = 64,
    LONGEST_APPROACH = 24, /* From a load that was peeled off a loop to that loop. */
};

/* From the target of a backward branch to that branch. */
struct loop {
    struct instruction *first, *last;
};

static bool is_shared_load(const struct instruction *instruction) {
    return instruction->operation == RT_OP_LOAD && instruction->space == RT_SPACE_SHARED &&
           !(instruction->flags & RT_SITE_WARP_WIDE);
}

/* ptxas lets other threads run in a loop that may wait for them. */
static bool waits_for_shared_memory(struct loop loop) {
    bool yields = false;
    for (const struct instruction *at = loop.first; at <= loop.last; at++) {
        bool is_weak_load = at->operation == RT_OP_LOAD && !at->scope;
        if (at->calls || (at->traits & TRAIT_SYNCHRONIZES) ||
            (at->operation && at->operation != RT_OP_SYNCWARP && !is_weak_load &&
             !is_shared_load(at)))
            return false;
        yields |= at->traits & TRAIT_YIELDS;
    }
    return yields;
}

static bool keeps_address(struct loop loop, const struct instruction *load) {
    for (const struct instruction *at = loop.first; at <= loop.last; at++)
        if (may_move_address(at, load))
            return false;
    return true;
}

static void mark(struct instruction *load) {
    load->scope = RT_SCOPE_BLOCK;
    load->flags |= RT_SITE_POLLED;
}

static void mark_peeled_load(const struct code *code, struct loop loop,
                             const struct instruction *load) {
    for (struct instruction *at = loop.first;
         at > code->instructions && loop.first - at < LONGEST_APPROACH;) {
        if (have_one_address(load, --at))
            mark(at);
        else if ((at->operation && at->operation != RT_OP_LOAD &&
                  at->operation != RT_OP_SYNCWARP) ||
                 may_move_address(at, load))
            return;
    }
}

void mark_polls(struct code *code) {
    for (size_t last = 0; last < code->count; last++) {
        size_t first = jump_target(code, last);
        if (first > last || last - first >= LONGEST_LOOP)
            continue;
        struct loop loop = {&code->instructions[first], &code->instructions[last]};
        if (!waits_for_shared_memory(loop))
            continue;
        for (struct instruction *load = loop.first; load <= loop.last; load++) {
            if (is_shared_load(load) && keeps_address(loop, load)) {
                mark(load);
                mark_peeled_load(code, loop, load);
            }
        }
    }
}
