#include "analyzer/pipeline/shards.h"

static double weight_of_process(const struct process *process) {
    return (double)process->part->stored_bytes + 1;
}

struct shard_range *find_shard_ranges(const struct recording *recording, struct shard shard) {
    struct shard_range *ranges = zeroed(recording->processes.count, sizeof *ranges);
    double total = 0;
    FOR_EACH (process, recording->processes)
        total += weight_of_process(*process);
    double before = 0;
    FOR_EACH (process, recording->processes) {
        double weight = weight_of_process(*process);
        ranges[process - recording->processes.items] = (struct shard_range){
            shard, before / total * shard.count, (before + weight - 0.5) / total * shard.count};
        before += weight;
    }
    return ranges;
}
