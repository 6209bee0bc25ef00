/* Loads, stores and atomics. */
#include "recorder/code/rewrite/steps.h"

/* The compiler widens loads, so the parts of a vector that nothing uses do not count. */
uint64_t touched_bytes(const struct rewriter *rewriter, const struct statement *statement) {
    const struct semantics *semantics = semantics_at(rewriter, statement);
    unsigned length = vector_length(statement);
    unsigned size = type_bits(statement) / 8;
    if (!size || size * length > 64)
        refuse_instruction(rewriter->arena, statement);
    const struct operand *results = operand_at(rewriter->arena, statement, 0);
    uint64_t used = 0;
    for (unsigned i = 0;
         semantics->operation == RT_OP_LOAD && results->terms.count == length && i < length; i++)
        if (results->terms.items[i].reg && results->terms.items[i].reg->mentions > 1)
            used |= first_bytes(size) << i * size;
    return used ? used : first_bytes((uint64_t)size * length);
}

static uint64_t flags_of_site(const struct statement *statement,
                              const struct semantics *semantics) {
    if (has_modifier(statement, "volatile"))
        return RT_SITE_VOLATILE;
    if (has_modifier(statement, "nc") || opcode_is(statement, "ldu"))
        return RT_SITE_NON_COHERENT;
    if (semantics->operation < RT_OP_ATOMIC)
        return semantics->scope ? RT_SITE_NOT_VOLATILE : 0U;
    return (has_modifier(statement, "exch") ? RT_SITE_EXCHANGE : 0U) |
           (semantics->reads_strongly ? 0U : RT_SITE_NO_RESULT);
}

/* Whether nothing but other loads lies between the current load and a branch. */
static bool decides_branch(const struct rewriter *rewriter) {
    const struct statement *end =
        rewriter->function->statements.items + rewriter->function->statements.count;
    for (const struct statement *at = rewriter->statement + 1; at < end; at++) {
        if (opcode_is(at, "bra"))
            return at->guard.text.start;
        enum kind kind = semantics_at(rewriter, at)->kind;
        if (kind != KIND_IRRELEVANT && kind != KIND_COLLECTIVE && !opcode_is(at, "ld"))
            break;
    }
    return false;
}

/* Old code declares whole shared arrays volatile, and a barrier that it lacks is still an error. So
 * only what looks like a flag is strong. Returns flags for the site. */
static uint64_t classify_volatile(const struct rewriter *rewriter, struct semantics *semantics) {
    if (semantics->space != RT_SPACE_SHARED || !has_modifier(rewriter->statement, "volatile"))
        return 0;
    bool is_tested = semantics->operation == RT_OP_LOAD && decides_branch(rewriter);
    if (rewriter->summary->uses.has_order && (is_tested || semantics->operation == RT_OP_STORE))
        return 0;
    bool is_polled = is_tested && is_invariant(rewriter, operand(rewriter, 1));
    semantics->scope = is_polled ? RT_SCOPE_BLOCK : RT_SCOPE_WEAK;
    semantics->reads_strongly = semantics->writes_strongly = false;
    return is_polled ? RT_SITE_POLLED : 0;
}

static void add_ticket_step(struct rewriter *rewriter, enum rt_event_kind kind,
                            struct rt_step access, enum rt_scope scope, uint32_t ticket) {
    add_step(rewriter, (struct rt_step){.site = access.site,
                                        .kind = kind,
                                        .flags = access.flags,
                                        .address_cell = access.address_cell,
                                        .argument = scope,
                                        .operand_cell = ticket,
                                        .operand_count = 1});
}

/* A spin keeps the ticket of its first round. */
static void publish(struct rewriter *rewriter, const struct semantics *semantics,
                    struct rt_step access) {
    const char *skip = rewriter->stretch->mode == STRETCH_SPIN ? new_label(rewriter) : NULL;
    if (skip)
        emit(rewriter, "@%%rt_has_published bra %s;\nmov.pred %%rt_has_published, 1;\n", skip);
    uint32_t ticket = cell_of_ticket(rewriter);
    if (skip)
        emit(rewriter, "%s:\n", skip);
    add_ticket_step(rewriter, RT_EVENT_PUBLISH, access,
                    semantics->releases ? semantics->scope : RT_SCOPE_WEAK, ticket);
}

static void observe(struct rewriter *rewriter, const struct semantics *semantics,
                    struct rt_step access) {
    rewriter->side = SIDE_AFTER;
    add_ticket_step(rewriter, RT_EVENT_OBSERVE, access,
                    semantics->acquires ? semantics->scope : RT_SCOPE_WEAK,
                    cell_of_ticket(rewriter));
}

static void hash_word(struct rewriter *rewriter, uint32_t bit, const char *word) {
    emit(rewriter, "mad.lo.u32 %%rt_hash%u, %%rt_hash%u, 0x9e3779b1, %s;\n", bit, bit, word);
}

static void hash_term(struct rewriter *rewriter, uint32_t bit, struct term term) {
    unsigned bits = type_bits(rewriter->statement);
    if (!term.reg)
        return;
    if (bits > 32) {
        emit(rewriter,
             bits > 64 ? "mov.b128 {%%rt_v, %%rt_u}, " TEXT_FORMAT ";\n"
                         "mad.lo.u64 %%rt_v, %%rt_u, 0x9e3779b97f4a7c15, %%rt_v;\n"
                       : "mov.b64 %%rt_v, " TEXT_FORMAT ";\n",
             TEXT_OF(term.text));
        emit(rewriter, "mov.b64 {%%rt_x, %%rt_y}, %%rt_v;\n");
        hash_word(rewriter, bit, "%rt_y");
    } else if (term.reg->bits == 8) {
        emit(rewriter, "cvt.u32.u8 %%rt_x, " TEXT_FORMAT ";\n", TEXT_OF(term.text));
    } else {
        load_narrow(rewriter, "%rt_x", term);
    }
    if (bits < 32)
        emit(rewriter, "and.b32 %%rt_x, %%rt_x, %u;\n", (1U << bits) - 1);
    hash_word(rewriter, bit, "%rt_x");
}

static struct store_group *find_group(struct rewriter *rewriter, uint32_t cell) {
    struct stretch *stretch = rewriter->stretch;
    uint32_t index = rewriter->statement->location;
    struct location location =
        index ? rewriter->function->locations.items[index - 1] : (struct location){0};
    for (struct store_group *group = stretch->groups;
         group < stretch->groups + stretch->group_count; group++)
        if (group->cell == cell && group->region == rewriter->region.number &&
            group->file == location.file && group->line == location.line)
            return group;
    uint32_t bit = new_bit(rewriter);
    if (stretch->has_failed)
        return NULL;
    emit(rewriter, "mov.u32 %%rt_hash%u, 0;\n", bit);
    stretch->groups[stretch->group_count] = (struct store_group){
        cell, rewriter->region.number, bit, location.file, location.line, SIZE_MAX};
    return &stretch->groups[stretch->group_count++];
}

/* Lanes that store one value to one address do not race, and only the GPU can tell. The stores of a
 * group are hashed together and compared once, and only if their addresses do not rise. Returns the
 * path bit that is set if some lanes share an address, and all that do store the same. */
static uint32_t compare_stored_values(struct rewriter *rewriter, uint32_t cell) {
    struct store_group *group = find_group(rewriter, cell);
    if (!group)
        return 0;
    FOR_EACH (term, operand(rewriter, 1)->terms)
        hash_term(rewriter, group->bit, *term);
    enum form form = form_of_space(rewriter, space_of_instruction(rewriter->statement));
    load_address(rewriter, operand(rewriter, 0), form, 0);
    if (form < FORM_SHARED)
        emit(rewriter, "cvt.u32.u64 %%rt_w, %%rt_v;\n");
    const char *done = new_label(rewriter);
    size_t check =
        emit(rewriter,
             "activemask.b32 %%rt_m;\n"
             "shfl.sync.up.b32 %%rt_x|%%rt_q, %%rt_w, 1, 0, %%rt_m;\n"
             "setp.ge.and.u32 %%rt_p, %%rt_x, %%rt_w, %%rt_q;\n"
             "add.u32 %%rt_y, %%rt_m, 1;\n"
             "and.b32 %%rt_y, %%rt_y, %%rt_m;\n"
             "setp.ne.or.u32 %%rt_p, %%rt_y, 0, %%rt_p;\n"
             "vote.sync.any.pred %%rt_p, %%rt_p, %%rt_m;\n"
             "@!%%rt_p bra %s;\n"
             "activemask.b32 %%rt_m;\n"
             "match.any.sync.b32 %%rt_x, %%rt_w, %%rt_m;\n"
             "bfind.u32 %%rt_x, %%rt_x;\n"
             "shfl.sync.idx.b32 %%rt_y, %%rt_hash%u, %%rt_x, 31, %%rt_m;\n"
             "setp.ne.u32 %%rt_p, %%rt_y, %%rt_hash%u;\n"
             "vote.sync.any.pred %%rt_p, %%rt_p, %%rt_m;\n"
             "mov.u32 %%rt_y, %%laneid;\n"
             "setp.ne.and.u32 %%rt_p, %%rt_x, %%rt_y, !%%rt_p;\n"
             "vote.sync.any.pred %%rt_p, %%rt_p, %%rt_m;\n"
             "@!%%rt_p bra %s;\n"
             "%s%s:\n",
             done, group->bit, group->bit, done, code_to_set_bit(rewriter, group->bit), done);
    rewriter->edits->list.items[check].supersedes = group->check + 1;
    group->check = check;
    return group->bit;
}

static void add_access(struct rewriter *rewriter, uint64_t flags) {
    const struct statement *statement = rewriter->statement;
    struct semantics semantics = *semantics_at(rewriter, statement);
    flags |= classify_volatile(rewriter, &semantics) |
             rewriter->summary->value_uses[statement - rewriter->function->statements.items];
    struct stretch *stretch = rewriter->stretch;
    stretch->strong_writes += semantics.writes_strongly;
    stretch->strong_reads += semantics.reads_strongly && !semantics.writes_strongly;
    stretch->others += !semantics.scope;
    struct rt_step step = step_at(rewriter, operand(rewriter, has_destination(statement)),
                                  form_of_space(rewriter, semantics.space));
    step.site = add_site(
        rewriter,
        (struct rt_site){.operation = semantics.operation,
                         .space = semantics.space,
                         .scope = semantics.scope,
                         .flags = flags | flags_of_site(statement, &semantics),
                         .value = semantics.operation == RT_OP_STORE ? stored_value(rewriter) : 0});
    probe_access(rewriter);
    bool has_tickets = takes_tickets(&rewriter->summary->uses, semantics.space);
    if (has_tickets && semantics.writes_strongly)
        publish(rewriter, &semantics, step);
    step.flags |= (semantics.operation == RT_OP_STORE ? 0U : RT_ACCESS_READ) |
                  (semantics.operation == RT_OP_LOAD ? 0U : RT_ACCESS_WRITE);
    if (semantics.operation == RT_OP_STORE)
        step.same_value_bit = compare_stored_values(rewriter, (uint32_t)step.address_cell);
    add_access_steps(rewriter, step, touched_bytes(rewriter, statement));
    if (has_tickets && semantics.reads_strongly)
        observe(rewriter, &semantics, step);
}

/* A thread that discards the value makes no access, as far as the source is concerned. */
void record_access(struct rewriter *rewriter) {
    struct choice choice = choice_after_load(rewriter);
    if (!choice.predicate.reg) {
        add_access(rewriter, choice.may_discard ? RT_SITE_DISCARDED : 0);
        return;
    }
    struct condition kept = begin_condition(rewriter, choice.predicate.text, choice.keeps_if);
    add_access(rewriter, 0);
    end_condition(rewriter, kept);
}
