#include "analyzer/checks/wanted_chunks.h"

#include "analyzer/model/origins.h"

void replay_wanted_chunks(struct replay *replay, const struct process *process,
                          const struct pass *pass) {
    struct ranges ids = {0};
    FOR_EACH (launch, process->launches)
        if (pass->wants(pass->context, launch))
            ranges_add(&ids, (struct range){launch->record.id, launch->record.id + 1});
    ranges_settle(&ids);
    struct rt_part part = *process->part;
    part.chunks = zeroed(part.chunk_count, sizeof *part.chunks);
    part.chunk_count = 0;
    for (size_t i = 0; i < process->part->chunk_count; i++) {
        const struct rt_chunk *chunk = &process->part->chunks[i];
        if (ranges_touch(&ids, launches_of_chunk(chunk)))
            part.chunks[part.chunk_count++] = *chunk;
    }
    struct process narrowed = *process;
    narrowed.part = &part;
    replay_blocks(replay, &narrowed, pass);
    discard(part.chunks);
    RELEASE(ids.list);
}
