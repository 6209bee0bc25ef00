#include "format/cutoff.h"

#include <stdlib.h>
#include <string.h>

static bool describes_process(const struct rt_record *record) {
    return record->kind == RT_RECORD_PROCESS || record->kind == RT_RECORD_FAILURE ||
           record->kind == RT_RECORD_CONTEXT;
}

static bool is_table(const struct rt_record *record) {
    enum rt_record_kind kind = record->kind;
    return kind == RT_RECORD_FRAME || kind == RT_RECORD_STACK || kind == RT_RECORD_KERNEL ||
           kind == RT_RECORD_SITE || kind == RT_RECORD_STEP || kind == RT_RECORD_TENSOR_MAP ||
           kind == RT_RECORD_EXCERPT ||
           (kind == RT_RECORD_VARIABLE && record->variable.space == RT_SPACE_SHARED);
}

static bool awaits_packets(const struct cutoff *cutoff, const struct rt_record *record) {
    return record->kind == RT_RECORD_LAUNCH && record->launch.id > cutoff->launch &&
           record->launch.omission == RT_RECORDED;
}

static void pass_launch(struct cutoff *cutoff, uint64_t launch) {
    cutoff->launch = launch > cutoff->launch ? launch : cutoff->launch;
}

static bool drop(struct cutoff *cutoff, const struct rt_record *record) {
    if (record->kind == RT_RECORD_LAUNCH)
        pass_launch(cutoff, record->launch.id);
    return cutoff->is_final || rt_survivors_follow(&cutoff->survivors, record);
}

static struct rt_cursor cursor_of(const struct encoded *encoded) {
    return (struct rt_cursor){encoded->bytes,
                              encoded->size ? encoded->bytes + encoded->size : encoded->bytes};
}

static bool halve_tail(struct cutoff *cutoff) {
    struct rt_cursor cursor = cursor_of(&cutoff->tail);
    struct rt_record record;
    while ((size_t)(cursor.end - cursor.next) > cutoff->tail_bytes / 2 &&
           rt_next_record(&cursor, &record) == RT_OK)
        if (!drop(cutoff, &record))
            return false;
    cutoff->tail.size = (size_t)(cursor.end - cursor.next);
    memmove(cutoff->tail.bytes, cursor.next, cutoff->tail.size);
    return true;
}

void rt_cutoff_begin(struct cutoff *cutoff) {
    rt_survivors_init(&cutoff->survivors);
}

bool rt_cutoff_add(struct cutoff *cutoff, const struct rt_record *record) {
    if (describes_process(record) || (is_table(record) && !cutoff->is_final)) {
        cutoff->keep(cutoff->context, record);
        return true;
    }
    if (record->kind == RT_RECORD_LIMIT) {
        pass_launch(cutoff, record->limit.launch);
        cutoff->has_stopped |= record->limit.kind == RT_LIMIT_STOPPED;
        return true;
    }
    if (cutoff->is_final || (!cutoff->tail.size && !awaits_packets(cutoff, record)))
        return drop(cutoff, record);
    return rt_encoded_add(&cutoff->tail, record) &&
           (cutoff->tail.size <= cutoff->tail_bytes || halve_tail(cutoff));
}

static void keep_all(const struct cutoff *cutoff, const struct encoded *encoded) {
    struct rt_cursor cursor = cursor_of(encoded);
    for (struct rt_record record; rt_next_record(&cursor, &record) == RT_OK;)
        cutoff->keep(cutoff->context, &record);
}

static void keep_limit(const struct cutoff *cutoff, struct rt_limit limit) {
    cutoff->keep(cutoff->context, &(struct rt_record){RT_RECORD_LIMIT, .limit = limit});
}

void rt_cutoff_end(struct cutoff *cutoff) {
    const struct survivor *survivor = TAILQ_FIRST(&cutoff->survivors.in_order);
    for (; survivor; survivor = TAILQ_NEXT(survivor, link))
        keep_all(cutoff, &survivor->records);
    keep_limit(cutoff, (struct rt_limit){RT_LIMIT_DROPPED, cutoff->launch});
    keep_all(cutoff, &cutoff->tail);
    if (cutoff->has_stopped)
        keep_limit(cutoff, (struct rt_limit){RT_LIMIT_STOPPED});
    rt_survivors_release(&cutoff->survivors);
    free(cutoff->tail.bytes);
}
