/* Loads, stores and atomics. */
#include "recorder/code/ptx/steps.h"

#include "recorder/code/ptx/probes.h"

void add_access_steps(struct rewriter *rewriter, struct rt_step step, uint64_t bytes) {
    for (; bytes; bytes >>= UNIT_BYTES, step.offset += UNIT_BYTES)
        if ((step.bytes = bytes & first_bytes(UNIT_BYTES)))
            add_step(rewriter, step);
}

/* The compiler widens loads, and never looks at what it has added. */
static uint64_t touched_bytes(const struct rewriter *rewriter, const struct meaning *meaning) {
    unsigned length = vector_length(rewriter->statement);
    unsigned size = type_bits(rewriter->statement) / 8;
    if (!size || size * length > 64)
        refuse_instruction(rewriter->arena, rewriter->statement);
    const struct operand *results = operand(rewriter, 0);
    uint64_t used = 0;
    for (unsigned i = 0;
         meaning->operation == RT_OP_LOAD && results->terms.count == length && i < length; i++)
        if (results->terms.items[i].reg && results->terms.items[i].reg->mentions > 1)
            used |= first_bytes(size) << i * size;
    return used ? used : first_bytes((uint64_t)size * length);
}

static uint64_t flags_of_site(const struct statement *statement, const struct meaning *meaning) {
    if (meaning->operation < RT_OP_ATOMIC)
        return 0;
    return (has_modifier(statement, "exch") ? RT_SITE_EXCHANGE : 0U) |
           (meaning->reads_strongly ? 0U : RT_SITE_NO_RESULT);
}

/* Whether nothing but other loads lies between the present load and a branch. */
static bool decides_branch(const struct rewriter *rewriter) {
    const struct statement *end =
        rewriter->function->statements.items + rewriter->function->statements.count;
    for (const struct statement *at = rewriter->statement + 1; at < end; at++) {
        if (opcode_is(at, "bra"))
            return at->guard.text.start;
        if (meaning_of(rewriter->arena, at).kind != KIND_HARMLESS && !opcode_is(at, "ld"))
            break;
    }
    return false;
}

/* Old code declares whole shared arrays volatile, and a barrier that it lacks is still an error. So
 * only what looks like a flag is strong. Returns flags for the site. */
static uint64_t judge_volatile(const struct rewriter *rewriter, struct meaning *meaning) {
    if (meaning->space != RT_SPACE_SHARED || !has_modifier(rewriter->statement, "volatile"))
        return 0;
    bool is_tested = meaning->operation == RT_OP_LOAD && decides_branch(rewriter);
    if (rewriter->census->uses.has_order && (is_tested || meaning->operation == RT_OP_STORE))
        return 0;
    bool is_polled = is_tested && is_invariant(rewriter, operand(rewriter, 1));
    meaning->scope = is_polled ? RT_SCOPE_BLOCK : RT_SCOPE_WEAK;
    meaning->reads_strongly = meaning->writes_strongly = false;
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
static void publish(struct rewriter *rewriter, const struct meaning *meaning,
                    struct rt_step access) {
    const char *skip = rewriter->stretch->mode == STRETCH_SPIN ? new_label(rewriter) : NULL;
    if (skip)
        emit(rewriter, "@%%rt_has_published bra %s;\nmov.pred %%rt_has_published, 1;\n", skip);
    uint32_t ticket = cell_of_ticket(rewriter);
    if (skip)
        emit(rewriter, "%s:\n", skip);
    add_ticket_step(rewriter, RT_EVENT_PUBLISH, access,
                    meaning->releases ? meaning->scope : RT_SCOPE_WEAK, ticket);
}

static void observe(struct rewriter *rewriter, const struct meaning *meaning,
                    struct rt_step access) {
    rewriter->side = SIDE_AFTER;
    add_ticket_step(rewriter, RT_EVENT_OBSERVE, access,
                    meaning->acquires ? meaning->scope : RT_SCOPE_WEAK, cell_of_ticket(rewriter));
}

void record_access(struct rewriter *rewriter) {
    const struct statement *statement = rewriter->statement;
    struct meaning meaning = meaning_of(rewriter->arena, statement);
    uint64_t flags = judge_volatile(rewriter, &meaning);
    struct stretch *stretch = rewriter->stretch;
    stretch->strong_writes += meaning.writes_strongly;
    stretch->strong_reads += meaning.reads_strongly && !meaning.writes_strongly;
    stretch->others += !meaning.scope;
    struct rt_step step = step_at(rewriter, operand(rewriter, has_destination(statement)),
                                  form_of_space(rewriter, meaning.space));
    step.site =
        add_site(rewriter, (struct rt_site){.operation = meaning.operation,
                                            .space = meaning.space,
                                            .scope = meaning.scope,
                                            .flags = flags | flags_of_site(statement, &meaning)});
    probe_access(rewriter);
    bool has_tickets = ptx_takes_tickets(rewriter->census, meaning.space);
    if (has_tickets && meaning.writes_strongly)
        publish(rewriter, &meaning, step);
    step.flags |= (meaning.operation == RT_OP_STORE ? 0U : RT_ACCESS_READ) |
                  (meaning.operation == RT_OP_LOAD ? 0U : RT_ACCESS_WRITE);
    if (meaning.operation == RT_OP_STORE)
        step.same_value_bit = watch_stored_values(rewriter, (uint32_t)step.address_cell);
    add_access_steps(rewriter, step, touched_bytes(rewriter, &meaning));
    if (has_tickets && meaning.reads_strongly)
        observe(rewriter, &meaning, step);
}
