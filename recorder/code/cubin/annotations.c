#include "recorder/code/cubin/annotations.h"

#include "recorder/code/cubin/passages.h"

#include <stdlib.h>

enum {
    FIRST_CAPACITY = 16,
    MAX_CAPACITY = 1 << 18,
};

/* Spaces are masks here, since RT_SPACE_GENERIC is both of the others. */
struct census {
    unsigned read_spaces, written_spaces; /* Strongly. */
    uint32_t signals;
    bool has_releases, has_acquires, has_polls, has_copies, meets, triggers;
};

struct writer {
    const struct flow *flow;
    struct census census;
    struct note_table *table;
    uint32_t count;
    uint32_t unrecorded;
};

static bool reads_strongly(const struct instruction *instruction) {
    return instruction->scope && instruction->operation != RT_OP_STORE &&
           !(instruction->flags & RT_SITE_NO_RESULT) && !(instruction->traits & TRAIT_RETRIES);
}

static bool writes_strongly(const struct instruction *instruction) {
    return instruction->scope && instruction->operation != RT_OP_LOAD &&
           !(instruction->traits & TRAIT_RETRIES);
}

static bool is_shared_store(const struct instruction *instruction) {
    return instruction->operation == RT_OP_STORE && instruction->space == RT_SPACE_SHARED &&
           !instruction->flags;
}

static struct census take_census(const struct flow *flow) {
    struct census census = {0};
    for (uint32_t i = 0; i < flow->count; i++) {
        const struct instruction *instruction = flow->steps[i].instruction;
        census.read_spaces |= reads_strongly(instruction) ? instruction->space : 0U;
        census.written_spaces |= writes_strongly(instruction) ? instruction->space : 0U;
        census.signals |= instruction->signals;
        census.has_releases |= instruction->releases != 0;
        census.has_acquires |= instruction->acquires != 0;
        census.has_polls |= (instruction->flags & RT_SITE_POLLED) != 0;
        census.has_copies |=
            instruction->operation == RT_OP_ASYNC_COPY && !(instruction->flags & RT_SITE_TRANSFER);
        census.triggers |= instruction->triggers_next_grid;
        census.meets |= (instruction->traits & TRAIT_MEETS) != 0;
    }
    return census;
}

/* Without a reader no write passes anything on. A reader without a writer waits for other work. */
static bool takes_tickets(const struct census *census, const struct instruction *instruction) {
    unsigned spaces = census->read_spaces & instruction->space;
    return (spaces & census->written_spaces) || (spaces && census->has_acquires);
}

static bool observes(const struct census *census, const struct instruction *instruction) {
    return reads_strongly(instruction) && takes_tickets(census, instruction);
}

/* Any shared store may be what a loop polls for. */
static bool publishes(const struct census *census, const struct instruction *instruction) {
    return (writes_strongly(instruction) && takes_tickets(census, instruction)) ||
           (is_shared_store(instruction) && census->has_polls && census->has_releases);
}

static struct note *notes_of(struct note_table *table) {
    return (struct note *)(table + 1);
}

static bool grow(struct writer *writer) {
    struct note_table *old = writer->table;
    uint32_t capacity = old ? 2 * old->capacity : FIRST_CAPACITY;
    struct note_table *table =
        capacity <= MAX_CAPACITY ? calloc(1, sizeof *table + capacity * sizeof(struct note)) : NULL;
    if (!table) {
        writer->unrecorded |= RT_UNRECORDED_FENCE;
        return false;
    }
    *table = (struct note_table){0, capacity, writer->census.signals,
                                 writer->census.signals == UINT16_MAX};
    for (uint32_t i = 0; old && i < old->capacity; i++)
        if (notes_of(old)[i].key)
            notes_of(table)[note_index(table, notes_of(old)[i].key)] = notes_of(old)[i];
    free(old);
    writer->table = table;
    return true;
}

static void add_to_note(struct writer *writer, uint32_t from, uint32_t to, uint64_t value) {
    if (!value ||
        ((!writer->table || 2 * writer->count >= writer->table->capacity) && !grow(writer)))
        return;
    struct note *note = &notes_of(writer->table)[note_index(writer->table, note_key(from, to))];
    writer->count += !note->key;
    *note = (struct note){note_key(from, to), note->value | value};
}

/* A signal's ticket is taken before the read's, so it cannot pass on what that acquires. */
static bool acquires_before_signal(const struct census *census, const struct instruction *read,
                                   uint32_t passage) {
    return observes(census, read) && census->has_releases &&
           (read->scope == RT_SCOPE_BLOCK || rt_unpack(passage, PASSAGE_ACQUIRES));
}

/* -G puts a fence before each exit, where it orders nothing unless the next grid has begun. */
static void add_passage(void *context, uint32_t from, uint32_t to, uint32_t passage) {
    struct writer *writer = context;
    const struct step *source = from == FROM_THE_START ? NULL : &writer->flow->steps[from];
    const struct step *target = &writer->flow->steps[to];
    if (target->instruction->signals) {
        if (source && acquires_before_signal(&writer->census, source->instruction, passage))
            writer->unrecorded |= RT_UNRECORDED_BARRIER_ARRIVE;
        return;
    }
    if (!writer->census.has_copies)
        passage &= ~(uint32_t)rt_pack(UINT64_MAX, PASSAGE_COMMITS);
    bool has_voters = target->is_merged && publishes(&writer->census, target->instruction);
    if ((target->instruction->control.exits && !writer->census.triggers) ||
        (!rt_unpack(passage, PASSAGE_ON_SOME_PATH) && !has_voters))
        return;
    add_to_note(writer, source ? source->site : KERNEL_START, target->site, passage);
    if (source)
        add_to_note(writer, THE_SITE_ITSELF, source->site, NOTE_OPENS_PASSAGES);
    if (is_shared_store(target->instruction) && rt_unpack(passage, PASSAGE_RELEASES) &&
        (writer->census.read_spaces & RT_SPACE_SHARED))
        target->instruction->scope = RT_SCOPE_BLOCK;
}

static uint64_t note_of_site(const struct census *census, const struct step *step,
                             uint32_t prospect) {
    const struct instruction *instruction = step->instruction;
    uint64_t note = rt_pack(prospect, NOTE_SIGNALS);
    if (publishes(census, instruction))
        note |= NOTE_PUBLISHES | (step->is_merged ? NOTE_MERGED : 0U);
    if (observes(census, instruction))
        note |= NOTE_OBSERVES | (instruction->scope == RT_SCOPE_BLOCK ? NOTE_ACQUIRES : 0U);
    if (instruction->operation == RT_OP_BARRIER && census->signals)
        note |= NOTE_MAY_BE_SIGNALLED;
    return note | (instruction->traits & TRAIT_ARRIVES ? NOTE_ARRIVES : 0U);
}

struct kernel_notes make_notes(const struct flow *flow) {
    struct writer writer = {flow, take_census(flow)};
    if (writer.census.meets || writer.census.signals)
        grow(&writer);
    uint32_t *prospects = find_prospects(flow);
    if (!prospects || !visit_passages(flow, prospects, add_passage, &writer))
        writer.unrecorded |= RT_UNRECORDED_FENCE;
    for (uint32_t i = 0; prospects && i < flow->count; i++)
        if (may_call_back(flow->steps[i].instruction))
            add_to_note(&writer, THE_SITE_ITSELF, flow->steps[i].site,
                        note_of_site(&writer.census, &flow->steps[i], prospects[i]));
    free(prospects);
    return (struct kernel_notes){writer.table, writer.unrecorded};
}
