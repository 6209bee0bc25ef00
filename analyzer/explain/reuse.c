/* Races between two suballocations that have had the same bytes in turn. */
#include "analyzer/explain/explain_pass.h"

#include "analyzer/allocators/call_stacks.h"
#include "analyzer/model/regions.h"

static const struct rt_frame *line_of(const struct locations *locations, uint32_t stack) {
    return &locations->frames.items[user_frame(locations, stack)];
}

/* No record has a tensor's stream. But an operator that makes one goes on to fill it there. */
static uint64_t stream_of_tensor(const struct stream_race *race, const struct process *process,
                                 const struct locations *locations, const struct region *tensor) {
    if (is_users_empty_tensor(locations, tensor->frame))
        return 0;
    size_t event = (size_t)(tensor - process->memory_events.items);
    FOR_EACH (work, race->timeline->works) {
        if (work->memory_events <= event)
            continue;
        uint32_t stack = work->launch ? work->launch->frame : (uint32_t)transfer_of(work)->stack;
        return compare_places(line_of(locations, stack), line_of(locations, tensor->frame)) == 0
                   ? racing_work_of(race->timeline, work).stream
                   : 0;
    }
    return 0;
}

void explain_reuse(const struct stream_race *race, const struct locations *locations,
                   struct witness *witness) {
    struct explanation *explanation = witness->explanation;
    const struct region *first = witness->region;
    if (explanation->remedy != REMEDY_EVENT || !first || !first->allocator)
        return;
    const struct region *second =
        region_holding(explanation->process, race->works[1]->memory_events, witness->address);
    if (second == first || !second || second->allocator != first->allocator ||
        graph_launch_of(race->works[0]) || graph_launch_of(race->works[1]))
        return;
    witness->cause = CAUSE_REUSE;
    if (first->allocator != RT_ALLOCATOR_TORCH)
        return;
    /* PyTorch reuses memory only within a stream. If the first work is in that one, it is the
     * second that has failed to wait. */
    uint64_t stream = stream_of_tensor(race, explanation->process, locations, first);
    stream = stream ? stream : stream_of_tensor(race, explanation->process, locations, second);
    if (stream == explanation->works[0].stream)
        return;
    witness->cause = CAUSE_RECORD_STREAM;
    explanation->remedy = REMEDY_RECORD_STREAM;
    explanation->outcome = OUTCOME_UNTRIED;
}
