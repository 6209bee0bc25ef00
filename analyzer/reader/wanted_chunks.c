#include "analyzer/reader/wanted_chunks.h"

#include "analyzer/model/origins.h"

bool *find_unwanted_chunks(const struct process *process, launch_filter *wants, void *context) {
    struct ranges ids = {0};
    FOR_EACH (launch, process->launches)
        if (wants(context, launch))
            ranges_add(&ids, (struct range){launch->record.id, launch->record.id + 1});
    ranges_settle(&ids);
    bool *unwanted = zeroed(process->part->chunk_count, sizeof *unwanted);
    for (size_t i = 0; i < process->part->chunk_count; i++)
        unwanted[i] = !ranges_touch(&ids, launches_of_chunk(&process->part->chunks[i]));
    RELEASE(ids.list);
    return unwanted;
}

void replay_wanted_chunks(struct replay *replay, struct process *process, const struct pass *pass) {
    bool *unwanted = find_unwanted_chunks(process, pass->wants, pass->context);
    struct pass narrowed = *pass;
    narrowed.skipped_chunks = unwanted;
    replay_blocks(replay, process, &narrowed);
    discard(unwanted);
}
