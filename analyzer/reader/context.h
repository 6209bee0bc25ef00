/* What every pass that reads packets is given. It holds no result of any pass. */
#ifndef RACETAPE_READER_CONTEXT_H
#define RACETAPE_READER_CONTEXT_H

#include "analyzer/base/progress.h"
#include "analyzer/cache/cache.h"
#include "analyzer/model/results.h"
#include "support/system.h"

struct pass_context {
    const struct recording *recording;
    unsigned threads;
    bool reuses;               /* Whether one result may stand for another. Only tests say no. */
    struct cache *cache;       /* May be NULL. */
    struct problems *problems; /* Takes the damage that a pass meets. */
    struct pool *pool;
    struct locations *locations; /* The results', which take those of new findings. */
    struct progress progress;
    bool *was_read; /* By the index of a launch of the present process, or NULL. */
    double packet_seconds;
    _Atomic double *reading_since; /* As in struct analysis. */
    bool lacks_entries;            /* A pass needed packets, and the recording has none. */
};

/* A recording that is merged from shards has only their cache entries. */
static inline bool has_packets(const struct pass_context *context) {
    return !context->recording->source.read;
}

static inline void note_reading(const struct pass_context *context, const struct launch *launch) {
    if (context->was_read)
        context->was_read[sender_of(launch)->index] = true;
}

/* These two enclose each loop over packets. The first returns the time for the second. */
static inline double begin_reading(const struct pass_context *context) {
    double now = seconds_now();
    if (context->reading_since)
        *context->reading_since = now;
    return now;
}

static inline void end_reading(struct pass_context *context, double start) {
    if (context->reading_since) {
        cache_commit(context->cache);
        *context->reading_since = 0;
    }
    context->packet_seconds += seconds_now() - start;
}

/* As cache_load. */
static inline bool load_result(const struct pass_context *context, struct digest key,
                               entry_codec *codec, void *subject) {
    return (context->reuses || !has_packets(context)) &&
           cache_load(context->cache, key, codec, subject);
}

#endif
