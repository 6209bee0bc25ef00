#include "recorder/code/rewrite/redundant_accesses.h"

#include "recorder/abi/seen_table.h"
#include "recorder/code/rewrite/steps.h"

#include <inttypes.h>
#include <string.h>

static const char lookup_runtime[] = {
#include "recorder/device/lookup_runtime.inc"
};

static size_t index_of(const struct rewriter *rewriter, const struct statement *statement) {
    return (size_t)(statement - rewriter->function->statements.items);
}

static const struct statement *first_of(const struct lookup *lookup) {
    return lookup->members.items[0].statement;
}

static bool is_in_shared(const struct rewriter *rewriter, const struct statement *statement) {
    return semantics_at(rewriter, statement)->space == RT_SPACE_SHARED;
}

/* A lookup's first access must show that the others run too. */
static bool may_share_lookup(const struct rewriter *rewriter, const struct statement *statement) {
    return !statement->guard.text.start && !is_in_shared(rewriter, statement);
}

/* The lookups from `first_open` on are those of its basic block. */
static void add_member(struct rewriter *rewriter, size_t first_open,
                       const struct statement *statement) {
    struct lookups *all = rewriter->lookups;
    struct lookup_member member = {statement};
    const struct reg *base = base_of(&statement->operands.items[has_destination(statement)],
                                     FORM_GLOBAL, &member.distance)
                                 .reg;
    struct lookup *lookup = NULL;
    for (size_t i = first_open; i < all->list.count && may_share_lookup(rewriter, statement); i++)
        if (all->list.items[i]->base == base && only_definition(base) &&
            may_share_lookup(rewriter, first_of(all->list.items[i])) &&
            (base->definition < first_of(all->list.items[i]) || base->definition > statement))
            lookup = all->list.items[i];
    if (!lookup && all->list.count > rt_field_max(SEEN_GROUP))
        return;
    if (!lookup) {
        lookup = arena_take(rewriter->arena, 1, sizeof *lookup);
        *lookup = (struct lookup){(uint32_t)all->list.count + 1, base};
        APPEND(rewriter->arena, all->list, lookup);
    }
    member.bytes = touched_bytes(rewriter, statement);
    APPEND(rewriter->arena, lookup->members, member);
    all->of_statement[index_of(rewriter, statement)] = lookup;
}

void plan_lookups(struct rewriter *rewriter) {
    const bool *candidates = find_lookup_candidates(rewriter);
    if (!candidates)
        return;
    const struct basic_blocks *blocks = &rewriter->summary->blocks;
    struct lookups *all = rewriter->lookups = arena_take(rewriter->arena, 1, sizeof *all);
    all->of_statement =
        arena_take(rewriter->arena, rewriter->function->statements.count, sizeof(struct lookup *));
    for (uint32_t node = 0; node < blocks->count; node++) {
        size_t first_open = all->list.count;
        for (const struct statement *at = blocks->items[node].first;
             flow_is_reachable(blocks->graph, node) && at < blocks->items[node].end; at++)
            if (candidates[index_of(rewriter, at)])
                add_member(rewriter, first_open, at);
    }
    if (all->list.count)
        emit_prologue(rewriter,
                      arena_text(rewriter->arena,
                                 ".reg .b32 %%rt_permit, %%rt_group, %%rt_shift, %%rt_result;\n"
                                 ".reg .pred %%rt_is_redundant<%zu>;\n",
                                 all->list.count + 1));
    all->prologue = emit_prologue(rewriter, "");
}

const struct lookup *add_lookup(struct rewriter *rewriter) {
    const struct statement *statement = rewriter->statement;
    struct lookup *lookup =
        rewriter->lookups ? rewriter->lookups->of_statement[index_of(rewriter, statement)] : NULL;
    if (lookup && first_of(lookup) == statement) {
        load_address(rewriter, operand(rewriter, has_destination(statement)),
                     is_in_shared(rewriter, statement) ? FORM_SHARED : FORM_GLOBAL, 0);
        lookup->call = emit(rewriter, "mov.pred %%rt_is_redundant%u, 0;\n", lookup->number);
    }
    return lookup;
}

/* A shared address takes the form of a generic one, in which it is far from 0. */
void clear_if_redundant(struct rewriter *rewriter, const struct lookup *lookup, enum form form) {
    if (form == FORM_SHARED)
        emit(rewriter,
             "and.b32 %%rt_w, %%rt_w, %" PRIu64 ";\nmov.b64 %%rt_v, {%%rt_w, %" PRIu64 "};\n",
             rt_field_max(RT_SHARED_OFFSET), rt_pack(1, RT_CELL_SHARED) >> 32);
    emit(rewriter, "selp.b64 %%rt_v, 0, %%rt_v, %%rt_is_redundant%u;\n", lookup->number);
}

/* `sites` has one for each statement. Where the code uses one pointer in ways that conflict, a race
 * is likely enough to keep all its witnesses. */
static bool may_meet_own_pointer(const struct rewriter *rewriter, const struct rt_site *sites,
                                 const struct lookup *lookup) {
    FOR_EACH (member, lookup->members) {
        const struct rt_site *own = &sites[index_of(rewriter, member->statement)];
        FOR_EACH (planned, rewriter->planned->sites) {
            const struct rt_site *other = &sites[planned->offset];
            if ((own->space & other->space & RT_SPACE_GLOBAL) && own->pointer == other->pointer &&
                (own->operation == RT_OP_LOAD ? other->operation != RT_OP_LOAD
                                              : other->operation != own->operation))
                return true;
        }
    }
    return false;
}

/* Without a line, each instruction is a location of its own. */
static bool are_at_one_place(const struct function *function, uint32_t a, uint32_t b) {
    if (!a || !function->locations.items[a - 1].line)
        return false;
    while (a && b) {
        const struct location *left = &function->locations.items[a - 1];
        const struct location *right = &function->locations.items[b - 1];
        if (left->file != right->file || left->line != right->line || left->column != right->column)
            return false;
        a = left->caller;
        b = right->caller;
    }
    return a == b;
}

static bool are_copies(const struct rewriter *rewriter, const struct rt_site *sites,
                       const struct lookup *a, const struct lookup *b) {
    bool are_alike = a->members.count == b->members.count;
    for (size_t i = 0; are_alike && i < a->members.count; i++) {
        const struct lookup_member *left = &a->members.items[i];
        const struct lookup_member *right = &b->members.items[i];
        const struct rt_site *left_site = &sites[index_of(rewriter, left->statement)];
        const struct rt_site *right_site = &sites[index_of(rewriter, right->statement)];
        are_alike = strcmp(left->statement->opcode, right->statement->opcode) == 0 &&
                    left->bytes == right->bytes &&
                    (uint64_t)left->distance - (uint64_t)a->members.items[0].distance ==
                        (uint64_t)right->distance - (uint64_t)b->members.items[0].distance &&
                    left_site->flags == right_site->flags &&
                    left_site->pointer == right_site->pointer &&
                    are_at_one_place(rewriter->function, left->statement->location,
                                     right->statement->location);
    }
    return are_alike;
}

static void take_sites_of(struct rewriter *rewriter, const struct rt_site *sites,
                          const struct lookup *lookup, const struct lookup *first) {
    for (size_t i = 0; i < lookup->members.count; i++)
        FOR_EACH (step, rewriter->planned->steps)
            if (step->site == sites[index_of(rewriter, lookup->members.items[i].statement)].key)
                step->site = sites[index_of(rewriter, first->members.items[i].statement)].key;
}

/* With its braces. The name is left in a comment. */
static const char *body_of(struct arena *arena, const char *function) {
    const char *start = strstr(strstr(lookup_runtime, function), "\n{\n");
    const char *end = strstr(start, "\n}\n");
    return arena_text(arena, "// %s%.*s\n}\n", function, (int)(end - start), start);
}

static const char *code_to_look_up(const struct rewriter *rewriter, const struct lookup *lookup,
                                   uint32_t group) {
    const struct statement *first = first_of(lookup);
    return arena_text(rewriter->arena,
                      "mov.u32 %%rt_group, %" PRIu32 ";\nmov.u32 %%rt_shift, %d;\n%s"
                      "setp.ne.u32 %%rt_is_redundant%" PRIu32 ", %%rt_result, 0;\n",
                      group, __builtin_ctz(vector_length(first) * type_bits(first) / 8),
                      body_of(rewriter->arena, is_in_shared(rewriter, first)
                                                   ? "racetape_is_redundant_in_shared"
                                                   : "racetape_is_redundant_in_global"),
                      lookup->number);
}

void finish_lookups(struct rewriter *rewriter) {
    const struct lookups *all = rewriter->lookups;
    if (!all || !all->list.count)
        return;
    struct edit *edits = rewriter->edits->list.items;
    struct rt_site *sites =
        arena_take(rewriter->arena, rewriter->function->statements.count, sizeof *sites);
    FOR_EACH (planned, rewriter->planned->sites)
        sites[planned->offset] = site_in_kernel(rewriter->planned, planned);
    for (uint32_t i = 0; i < all->list.count; i++) {
        const struct lookup *lookup = all->list.items[i];
        if (may_meet_own_pointer(rewriter, sites, lookup))
            continue;
        uint32_t group = 0;
        while (group < i && !are_copies(rewriter, sites, all->list.items[group], lookup))
            group++;
        take_sites_of(rewriter, sites, lookup, all->list.items[group]);
        edits[lookup->call].text = code_to_look_up(rewriter, lookup, group);
        edits[all->prologue].text =
            arena_text(rewriter->arena, "%smov.u32 %%rt_permit, %%rt_result;\n",
                       body_of(rewriter->arena, "racetape_permit"));
    }
}
