/* Sorts a process's packets into blocks, and hands each block to a pass once it has ended. */
#ifndef RACETAPE_READER_BLOCKS_H
#define RACETAPE_READER_BLOCKS_H

#include "analyzer/base/progress.h"
#include "analyzer/cache/note.h"
#include "analyzer/decode/tallies.h"
#include "analyzer/model/recording.h"

struct block {
    struct launch *launch;
    uint32_t index;
    uint32_t ended_threads;
    const struct lessons *lessons; /* If they stand for the warps that have no packet. */
    uint64_t word_count;
    VECTOR(uint64_t) kept;           /* Its packets from earlier batches. */
    VECTOR(const uint64_t *) recent; /* Those that still lie in their chunks. */
};

/* For what a pass keeps of each of a process's launches. */
static inline size_t index_of_launch(const struct launch *launch) {
    return (size_t)(launch - launch->process->launches.items);
}

static inline uint32_t packet_words(const uint64_t *packet) {
    return (uint32_t)rt_unpack(packet[0], RT_PACKET_WORDS);
}

typedef bool launch_filter(void *context, const struct launch *launch);

struct pass {
    void *context;
    size_t result_size;
    launch_filter *wants;
    /* On any thread. `result` starts zeroed. May be NULL. */
    void (*examine)(void *context, unsigned worker, const struct block *block, void *result);
    /* On the calling thread, in an order that depends on the trace alone. */
    void (*collect)(void *context, const struct block *block, void *result);
    /* After each batch of blocks. May be NULL. */
    void (*end_batch)(void *context);
    const char *activity; /* For the progress line. */
    /* Then a block has the packets of all that are replayed with it, and is the first of them. */
    bool by_scene;
    const bool *skipped_chunks; /* For each of the part's. May be NULL. */
    const size_t *tasks_left;   /* The pass ends early once that is 0. May be NULL. */
};

struct replay {
    struct recording *recording;
    unsigned threads;
    struct progress progress;
    struct notebook *notebook; /* May be NULL. */
    bool notes_everything;     /* Also of launches that are not whole, for a merge. */
    bool lacks_notes;          /* A pass needed packets, and the recording has none. */
};

static inline bool has_packets(const struct replay *replay) {
    return !replay->recording->source.read;
}

/* Where the first pass leaves what it has learnt of a launch, or NULL. */
static inline struct notebook *notebook_for_survey(const struct replay *replay, bool is_whole) {
    return is_whole || replay->notes_everything ? replay->notebook : NULL;
}

void replay_blocks(struct replay *replay, struct process *process, const struct pass *pass);

#endif
