#include "analyzer/model/repeats.h"

#include <string.h>

void add_move(struct process *process, const struct rt_move *move) {
    if (process->launches.count &&
        process->launches.items[process->launches.count - 1].record.id == move->launch)
        PUSH(process->moves) = *move;
}

static bool has_same_shape(const struct launch *a, const struct launch *b) {
    return a->kernel == b->kernel && a->record.block_step == b->record.block_step &&
           a->record.only_space == b->record.only_space &&
           memcmp(a->record.grid, b->record.grid, sizeof a->record.grid) == 0 &&
           memcmp(a->record.block, b->record.block, sizeof a->record.block) == 0 &&
           memcmp(a->layout.cluster, b->layout.cluster, sizeof a->layout.cluster) == 0;
}

void find_originals(struct process *process) {
    size_t end_of_moves = process->moves.count;
    for (size_t i = process->launches.count; i-- > 0;) {
        struct launch *launch = &process->launches.items[i];
        const struct launch *original =
            launch->record.original ? find_launch(process, launch->record.original) : NULL;
        if (original && original->index < i && !original->record.original &&
            !original->seems_failed && !launch->seems_failed && has_same_shape(launch, original) &&
            end_of_moves - launch->first_move == launch->record.moves) {
            launch->original = original;
            launch->trace_digest = digest_sum(launch->trace_digest, original->trace_digest);
        }
        end_of_moves = launch->first_move;
    }
}

struct digest key_of_moves(const struct launch *repeat) {
    const uint64_t words[] = {repeat->original->index, (uintptr_t)repeat->aliases};
    struct digest key = digest_of(words, sizeof words);
    for (size_t i = 0; i < repeat->record.moves; i++) {
        const struct rt_move *move = &repeat->process->moves.items[repeat->first_move + i];
        key = digest_chained(digest_chained(key, move->pointer), move->distance);
    }
    return key;
}
