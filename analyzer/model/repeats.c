#include "analyzer/model/repeats.h"

#include <string.h>

static size_t bytes_of_config(size_t moves) {
    return sizeof(struct launch_config) + moves * sizeof(struct pointer_move);
}

static struct launch_config *keep_config(struct process *process,
                                         const struct launch_config *config) {
    size_t bytes = bytes_of_config(config->move_count);
    return PUSH(process->configs) = memcpy(uninitialised(1, bytes), config, bytes);
}

static void set_config(struct launch *launch, const struct launch_config *config) {
    launch->config = config;
    launch->layout = &config->layout;
}

static void end_config(struct config_builder *builder, struct process *process) {
    struct launch_config *config = builder->next;
    config->has_all_moves = config->move_count == builder->announced_moves;
    size_t index = process->configs.count;
    if (config->original)
        index = first_with_digest(&builder->known,
                                  digest_of(config, bytes_of_config(config->move_count)), index);
    set_config(&process->launches.items[process->launches.count - 1],
               index < process->configs.count ? process->configs.items[index]
                                              : keep_config(process, config));
}

/* It is hashed whole, so its padding is zeroed. */
struct launch_config *begin_config(struct config_builder *builder, struct process *process,
                                   const struct rt_launch *record, const struct kernel *kernel) {
    if (builder->next)
        end_config(builder, process);
    else
        builder->next = uninitialised(1, bytes_of_config(0));
    struct launch_config *config = memset(builder->next, 0, bytes_of_config(0));
    struct launch_layout layout = layout_of(record, &kernel->code);
    memcpy(&config->layout, &layout,
           offsetof(struct launch_layout, is_supported) + sizeof layout.is_supported);
    config->layout.id = record->original ? record->original : record->id;
    memcpy(config->block, record->block, sizeof config->block);
    config->context = record->context;
    config->stream = record->stream;
    config->flags = record->flags;
    config->graph_node = record->graph.node;
    config->only_space = record->only_space;
    config->original = record->original;
    config->static_gaps = kernel->gaps | (layout.is_supported ? 0 : GAP_TOO_LARGE);
    builder->announced_moves = record->moves;
    return config;
}

void add_move(struct config_builder *builder, const struct process *process,
              const struct rt_move *move) {
    if (!builder->next || process->launches.items[process->launches.count - 1].id != move->launch)
        return;
    if (builder->next->move_count == builder->room) {
        size_t bytes = bytes_of_config(builder->room);
        builder->room = 2 * builder->room + 1;
        builder->next =
            not_null(try_resize(builder->next, bytes, bytes_of_config(builder->room), 1));
    }
    builder->next->moves[builder->next->move_count++] =
        (struct pointer_move){move->pointer, move->distance};
}

void end_configs(struct config_builder *builder, struct process *process) {
    if (builder->next)
        end_config(builder, process);
    discard(builder->next);
    digest_table_release(&builder->known);
}

static bool has_same_shape(const struct launch *a, const struct launch *b) {
    return a->kernel == b->kernel && a->layout->block_step == b->layout->block_step &&
           a->config->only_space == b->config->only_space &&
           memcmp(a->layout->grid, b->layout->grid, sizeof a->layout->grid) == 0 &&
           memcmp(a->config->block, b->config->block, sizeof a->config->block) == 0 &&
           memcmp(a->layout->cluster, b->layout->cluster, sizeof a->layout->cluster) == 0;
}

void find_original(struct process *process, struct launch *launch) {
    if (!launch->config->original)
        return;
    const struct launch *original = find_launch(process, launch->config->original);
    if (original && original->index < launch->index && !original->config->original &&
        !original->seems_failed && !launch->seems_failed && has_same_shape(launch, original) &&
        launch->config->has_all_moves) {
        launch->original = original;
        launch->trace_digest = digest_sum(launch->trace_digest, original->trace_digest);
        return;
    }
    struct launch_config *own = keep_config(process, launch->config);
    own->layout.id = launch->id;
    set_config(launch, own);
}

struct digest key_of_moves(const struct launch *repeat) {
    const struct launch_config *config = repeat->config;
    struct digest moves = digest_of(config->moves, config->move_count * sizeof *config->moves);
    const uint64_t words[] = {repeat->original->index, (uintptr_t)config->aliases, moves.low,
                              moves.high};
    return digest_of(words, sizeof words);
}
