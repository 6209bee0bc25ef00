#include "analyzer/pipeline/shards.h"

static double weight_of_process(const struct process *process) {
    return (double)process->part->stored_bytes + 1;
}

struct stint *find_stints(const struct recording *recording, struct shard shard) {
    struct stint *stints = zeroed(recording->processes.count, sizeof *stints);
    double total = 0;
    FOR_EACH (process, recording->processes)
        total += weight_of_process(*process);
    double before = 0;
    FOR_EACH (process, recording->processes) {
        double weight = weight_of_process(*process);
        stints[process - recording->processes.items] = (struct stint){
            before / total * shard.count, (before + weight - 0.5) / total * shard.count};
        before += weight;
    }
    return stints;
}

bool takes_part(struct shard shard, struct stint stint) {
    return (uint32_t)stint.start <= shard.index && shard.index <= (uint32_t)stint.end;
}

bool leads(struct shard shard, struct stint stint) {
    return (uint32_t)stint.start == shard.index;
}

static double weight_of_launch(const struct launch *launch) {
    return launch->first_twin ? 0 : (double)launch->warp_events + 1;
}

void deal_launches(struct process *process, struct shard shard, struct stint stint) {
    double total = 0;
    FOR_EACH (launch, process->launches)
        total += weight_of_launch(launch);
    double before = 0;
    FOR_EACH (launch, process->launches) {
        double middle = (before + weight_of_launch(launch) / 2) / total;
        double place = stint.start + middle * (stint.end - stint.start);
        launch->is_elsewhere = (uint32_t)(place < stint.end ? place : stint.end) != shard.index;
        before += weight_of_launch(launch);
    }
}
