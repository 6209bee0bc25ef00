#include "analyzer/database/rows.h"

static void write_section(struct row_writer *writer, const struct rt_section *section) {
    bool is_test = section->kind == RT_SECTION_TEST;
    execute(writer->database,
            "INSERT INTO sections VALUES (?1, ?2,"
            " coalesce(?3, (SELECT test FROM sections WHERE id = ?2)), ?4, ?5)",
            VALUES(number(section->id), number_if(section->outer, section->outer),
                   text(is_test ? section->name : NULL),
                   text(section->kind == RT_SECTION_RANGE ? section->name : NULL),
                   text_unless_empty(section->domain)));
}

/* The copies, or the fills, that have one section and one stack. */
struct transfer_group {
    const struct rt_transfer *first;
    uint64_t calls, bytes;
};

static void write_transfers(struct row_writer *writer, const struct process *process) {
    VECTOR(struct transfer_group) groups = {0};
    struct map index = {0};
    FOR_EACH (call, process->calls) {
        const struct rt_transfer *transfer = &call->transfer;
        if (call->kind != RT_RECORD_TRANSFER || !transfer->section ||
            (transfer->flags & RT_TRANSFER_SIGNAL))
            continue;
        const uint64_t key[] = {transfer->section, transfer->stack, !transfer->source};
        struct transfer_group *group = ITEM_OF(groups, index, digest_of(key, sizeof key).low);
        group->first = group->first ? group->first : transfer;
        group->calls++;
        group->bytes +=
            transfer->width * transfer->height * (transfer->depth ? transfer->depth : 1);
    }
    FOR_EACH (group, groups) {
        uint32_t stack = (uint32_t)group->first->stack;
        struct value frame = frame_row(writer, stack);
        execute(writer->database, "INSERT INTO transfers VALUES (?, ?, ?, ?, ?, ?)",
                VALUES(number(group->first->section), text(group->first->source ? "copy" : "fill"),
                       frame, frame_row(writer, user_frame(writer->locations, stack)),
                       number(group->calls), number(group->bytes)));
    }
    RELEASE(groups);
    map_release(&index);
}

void write_sections(struct row_writer *writer) {
    const struct recording *recording = writer->results->recording;
    FOR_EACH (section, recording->sections)
        write_section(writer, section);
    FOR_EACH (process, recording->processes) {
        FOR_EACH (launch, (*process)->launches)
            if (launch->section && !result_of(writer->results, launch)->has_failed)
                execute(writer->database, "INSERT INTO section_launches VALUES (?, ?)",
                        VALUES(number(launch->section), number(launch->ordinal)));
        write_transfers(writer, *process);
    }
}
