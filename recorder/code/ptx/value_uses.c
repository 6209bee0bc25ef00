#include "recorder/code/ptx/value_uses.h"

#include "racetape/tokens.h"

#include <string.h>

/* Of a register. */
enum fact {
    IS_TESTED = 1 << 0,      /* Its value reaches a guard, or leaves the registers unseen. */
    MAY_END_A_LOOP = 1 << 1, /* That happens within a loop. */
    VARIES = 1 << 2,         /* From thread to thread. */
};

static bool is_strong(const struct arena *arena, const struct statement *statement) {
    if (!opcode_is(statement, "ld") && !opcode_is(statement, "st") &&
        !opcode_is(statement, "atom") && !opcode_is(statement, "red"))
        return false;
    return !has_modifier(statement, "bulk") && semantics_of(arena, statement).scope;
}

static unsigned facts_of(const struct operand *operand) {
    unsigned facts = 0;
    FOR_EACH (term, operand->terms)
        facts |= term->reg                                                    ? term->reg->facts
                 : *term->text.start == '%' && !text_begins(term->text, "%n") ? VARIES
                                                                              : 0U;
    return facts;
}

/* Returns whether it has gained one. */
static bool add_facts(const struct term *terms, size_t count, unsigned facts) {
    bool has_gained = false;
    for (const struct term *term = terms; term && term < terms + count; term++) {
        has_gained |= term->reg && (facts & ~term->reg->facts);
        if (term->reg)
            term->reg->facts |= facts;
    }
    return has_gained;
}

/* Into a callee, a caller or the stack. */
static bool passes_on(const struct statement *statement) {
    return opcode_is(statement, "st") &&
           (!space_of_instruction(statement) ||
            (statement->operands.count && text_begins(statement->operands.items[0].text, "[%SP")));
}

static bool spread(const struct statement *statement, bool is_in_loop) {
    unsigned test = IS_TESTED | (is_in_loop ? MAY_END_A_LOOP : 0U);
    bool ends_block = opcode_is(statement, "bra") || ends_thread_or_call(statement);
    bool has_result = has_destination(statement) && !ends_block;
    unsigned used = has_result ? facts_of(statement->operands.items) & ~(unsigned)VARIES : 0;
    unsigned given = statement->guard.reg ? statement->guard.reg->facts & VARIES : 0;
    bool has_gained = add_facts(&statement->guard, 1, ends_block ? test : IS_TESTED | used);
    for (size_t i = has_result; i < statement->operands.count; i++) {
        const struct operand *source = &statement->operands.items[i];
        if (source->is_address) {
            given |= space_of_instruction(statement) ? VARIES : facts_of(source) & VARIES;
            continue;
        }
        given |= facts_of(source) & VARIES;
        has_gained |=
            add_facts(source->terms.items, source->terms.count, passes_on(statement) ? test : used);
    }
    const struct operand *result = statement->operands.items;
    return (has_result && add_facts(result->terms.items, result->terms.count, given)) || has_gained;
}

static uint32_t flags_of(const struct arena *arena, const struct statement *access,
                         bool is_in_loop) {
    unsigned bytes = type_bits(access) / (strstr(access->opcode, "16x2") ? 16 : 8);
    uint32_t flags =
        bytes ? (uint32_t)rt_pack((unsigned)__builtin_ffs((int)bytes), RT_SITE_SCALAR) : 0;
    if (opcode_is(access, "st"))
        return flags | (facts_of(operand_at(arena, access, 1)) & VARIES ? RT_SITE_DATA : 0U);
    unsigned facts = has_destination(access) ? facts_of(operand_at(arena, access, 0)) : 0;
    if (!(facts & IS_TESTED))
        return flags | RT_SITE_DATA;
    return flags | (is_in_loop && (facts & MAY_END_A_LOOP) ? 0U : RT_SITE_TESTED);
}

static bool read_the_same(const struct function *function, const struct statement *a,
                          const struct statement *b) {
    const struct location *locations = function->locations.items;
    return a->operands.count > 1 && b->operands.count > 1 && strcmp(a->opcode, b->opcode) == 0 &&
           (compare_texts(a->operands.items[1].text, b->operands.items[1].text) == 0 ||
            (a->location && b->location && !locations[a->location - 1].caller &&
             locations[a->location - 1].file == locations[b->location - 1].file &&
             locations[a->location - 1].line == locations[b->location - 1].line));
}

static bool may_end_a_loop(const struct statement *read) {
    return has_destination(read) && (facts_of(read->operands.items) & MAY_END_A_LOOP);
}

/* The compiler or the programmer may peel the first read off a loop that polls. */
static void find_peeled_polls(const struct function *function, const struct statement *poll,
                              uint32_t *flags) {
    for (size_t i = 0; i < function->statements.count; i++) {
        const struct statement *read = &function->statements.items[i];
        if ((flags[i] & RT_SITE_TESTED) &&
            (read_the_same(function, read, poll) ||
             (may_end_a_loop(read) && strcmp(read->opcode, poll->opcode) == 0)))
            flags[i] &= ~(uint32_t)RT_SITE_TESTED;
    }
}

const uint32_t *find_value_uses(struct arena *arena, const struct function *function,
                                const struct basic_blocks *blocks) {
    const struct statement *statements = function->statements.items;
    size_t count = function->statements.count;
    uint32_t *flags = arena_take(arena, count, sizeof *flags);
    bool *in_loop = arena_take(arena, count, sizeof *in_loop);
    bool again = false;
    for (uint32_t node = 0; node < blocks->count; node++) {
        for (const struct statement *at = blocks->items[node].first; at < blocks->items[node].end;
             at++) {
            in_loop[at - statements] = blocks->graph->nodes[node].may_repeat;
            again |= is_strong(arena, at);
        }
    }
    for (bool is_forward = false; again; is_forward = !is_forward) {
        again = false;
        for (size_t done = 0; done < count; done++) {
            size_t i = is_forward ? done : count - 1 - done;
            again |= statements[i].opcode && spread(&statements[i], in_loop[i]);
        }
    }
    for (size_t i = 0; i < count; i++)
        flags[i] =
            is_strong(arena, &statements[i]) ? flags_of(arena, &statements[i], in_loop[i]) : 0;
    for (size_t i = 0; i < count; i++)
        if (flags[i] && in_loop[i] && has_destination(&statements[i]) &&
            !(flags[i] & (RT_SITE_DATA | RT_SITE_TESTED)))
            find_peeled_polls(function, &statements[i], flags);
    return flags;
}
