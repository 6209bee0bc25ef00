#include "recorder/code/rewrite/address_tests.h"

#include "recorder/abi/state.h"
#include "recorder/code/rewrite/logging.h"
#include "recorder/code/rewrite/steps.h"

#include <inttypes.h>

enum {
    MOST_RANGES = 16,       /* In a group. */
    MOST_REPEATED = 12,     /* The depth of the arithmetic that is repeated for one address. */
    FARTHEST_MEMBER = 512,  /* In statements. */
    WIDEST_RANGE = 1 << 20, /* Less than a page. */
    NARROW_RANGE = 1 << 10, /* It seldom lies in two pages. */
    EARLY_LAUNCHES = 4,     /* A launch is early until both of these have passed. */
    EARLY_BLOCKS = 1 << 15,
    MOST_GROUPS = 64,        /* In a function. Each takes ptxas about 10 ms. */
    MOST_LIBRARY_GROUPS = 8, /* Enough for a kernel that only applies the user's function. */
};

struct tested_access {
    const struct statement *statement;
    struct base base;
    int64_t distance;
    enum rt_space space;
    unsigned size;
};

/* Accesses with one base, space and guard. */
struct range {
    struct tested_access lowest, highest, widest;
};

struct group {
    const struct group *previous; /* In its basic block, or NULL. */
    VECTOR(const struct statement *) repeated;
    VECTOR(struct range) ranges;
    size_t calls; /* The edit that will have the calls of the runtime. */
    bool is_in_loop;
    struct open_log log;
    const struct stretch *stretch;
};

struct address_tests {
    struct group **groups; /* For each statement, the group that it leads, or NULL. */
    size_t count;
};

static bool is_fixed(const struct tested_access *access) {
    const struct statement *definition = access->base.reg ? access->base.reg->definition : NULL;
    int64_t literal = 0;
    if (!access->base.reg)
        return !read_integer(access->base.name, &literal);
    return access->base.reg->definitions == 1 &&
           (opcode_is(definition, "cvta.local") || opcode_is(definition, "cvta.const") ||
            opcode_is(definition, "cvta.param"));
}

static size_t list_access(struct tested_access *access, const struct statement *statement,
                          size_t index, enum rt_space space, uint64_t size) {
    const struct operand *address =
        index < statement->operands.count ? &statement->operands.items[index] : NULL;
    if (!address || !address->is_address || address->is_expression || address->terms.count != 1 ||
        !size || size > UNIT_BYTES || has_modifier(statement, "shared::cluster"))
        return 0;
    *access = (struct tested_access){statement, .space = space, (unsigned)size};
    access->base = base_of(address, FORM_GLOBAL, &access->distance);
    return !is_fixed(access);
}

/* Returns how many of the statement's addresses need a test: two at most. */
static size_t list_accesses(const struct rewriter *rewriter, const struct statement *statement,
                            struct tested_access accesses[2]) {
    enum kind kind = kind_to_record(rewriter, statement);
    bool is_local = (opcode_is(statement, "ld") || opcode_is(statement, "st")) &&
                    has_modifier(statement, "local");
    if (kind == KIND_ACCESS || is_local)
        return list_access(accesses, statement, has_destination(statement),
                           is_local ? RT_SPACE_LOCAL : space_of_instruction(statement),
                           vector_length(statement) * type_bits(statement) / 8);
    if (kind == KIND_MATRIX_ROWS && has_modifier(statement, "x4"))
        return list_access(accesses, statement, has_destination(statement),
                           space_of_instruction(statement), UNIT_BYTES);
    if (kind != KIND_COPY || statement->operands.count < 3)
        return 0;
    uint64_t size = (uint64_t)statement->operands.items[2].number;
    size_t count = list_access(accesses, statement, 0, RT_SPACE_SHARED, size);
    bool reads_all = statement->operands.count == 3U + has_modifier(statement, "L2::cache_hint");
    return count +
           (reads_all ? list_access(accesses + count, statement, 1, RT_SPACE_GLOBAL, size) : 0);
}

static bool defines(const struct statement *statement, const struct reg *reg) {
    if (has_destination(statement))
        FOR_EACH (term, statement->operands.items[0].terms)
            if (term->reg == reg)
                return true;
    return false;
}

/* A move from a register may carry a value to the next round of a loop. */
static bool can_be_repeated(const struct statement *statement) {
    if (statement->guard.text.start || statement->operands.count < 2 ||
        statement->operands.items[0].terms.count != 1 || has_modifier(statement, "cc"))
        return false;
    if (opcode_is(statement, "mov"))
        return statement->operands.items[1].terms.count == 1 &&
               !statement->operands.items[1].terms.items[0].reg;
    return is_arithmetic(statement) || opcode_is(statement, "setp") ||
           opcode_is(statement, "selp") || opcode_is(statement, "min") ||
           opcode_is(statement, "max") || opcode_is(statement, "ld.param");
}

/* Whether the register can have, before `leader`, the value that it has at `user`.
 * NOLINTNEXTLINE(misc-no-recursion): as deep as MOST_REPEATED. */
static bool provide(struct arena *arena, struct group *group, const struct statement *leader,
                    const struct statement *user, const struct reg *reg, unsigned depth) {
    const struct statement *definition = user;
    while (reg && definition > leader && !defines(definition - 1, reg))
        definition--;
    if (!reg || definition-- == leader)
        return true;
    FOR_EACH (known, group->repeated)
        if (*known == definition)
            return true;
    if (depth == MOST_REPEATED || reg->definitions != 1 || definition->scope != leader->scope ||
        !can_be_repeated(definition))
        return false;
    for (size_t i = 1; i < definition->operands.count; i++)
        FOR_EACH (term, definition->operands.items[i].terms)
            if (term->reg == reg || (!term->reg && text_begins(term->text, "%clock")) ||
                text_begins(term->text, "%globaltimer") ||
                !provide(arena, group, leader, definition, term->reg, depth + 1))
                return false;
    APPEND(arena, group->repeated, definition);
    return true;
}

static bool belongs_to(const struct range *range, const struct tested_access *access) {
    const struct tested_access *first = &range->lowest;
    return first->base.reg && first->base.reg == access->base.reg &&
           first->space == access->space &&
           first->statement->guard.reg == access->statement->guard.reg &&
           first->statement->is_guard_negated == access->statement->is_guard_negated &&
           (uint64_t)access->distance - (uint64_t)range->highest.distance + WIDEST_RANGE <=
               (uint64_t)first->distance - (uint64_t)range->highest.distance +
                   UINT64_C(2) * WIDEST_RANGE;
}

static void add_to_group(struct arena *arena, struct group *group, struct tested_access access) {
    FOR_EACH (range, group->ranges) {
        if (!belongs_to(range, &access))
            continue;
        range->lowest = access.distance < range->lowest.distance ? access : range->lowest;
        range->highest = access.distance > range->highest.distance ? access : range->highest;
        range->widest = access.size > range->widest.size ? access : range->widest;
        return;
    }
    APPEND(arena, group->ranges, {access, access, access});
}

static bool covers(const struct group *group, const struct tested_access *access) {
    FOR_EACH (range, group->ranges)
        if (belongs_to(range, access) && access->base.reg->definitions == 1 &&
            !access->statement->guard.text.start && access->size <= range->widest.size &&
            access->distance >= range->lowest.distance &&
            access->distance <= range->highest.distance)
            return true;
    return false;
}

/* Without those that the previous group of its basic block has tested. */
static size_t list_new_accesses(const struct rewriter *rewriter, const struct group *previous,
                                const struct statement *statement,
                                struct tested_access accesses[2]) {
    size_t count = list_accesses(rewriter, statement, accesses);
    return count == 1 && previous && covers(previous, accesses) ? 0 : count;
}

/* False if its addresses cannot be known before the leader. */
static bool join_group(const struct rewriter *rewriter, struct group *group,
                       const struct statement *leader, const struct statement *member) {
    struct tested_access accesses[2];
    size_t count = list_new_accesses(rewriter, group->previous, member, accesses);
    size_t repeated = group->repeated.count;
    bool can_join =
        !count || (member->scope == leader->scope && group->ranges.count < MOST_RANGES &&
                   provide(rewriter->arena, group, leader, member, member->guard.reg, 0));
    for (size_t i = 0; can_join && i < count; i++)
        can_join = provide(rewriter->arena, group, leader, member, accesses[i].base.reg, 0);
    for (size_t i = 0; can_join && i < count; i++)
        add_to_group(rewriter->arena, group, accesses[i]);
    group->repeated.count = can_join ? group->repeated.count : repeated;
    return can_join;
}

/* A fault loses the events of its whole group in its warp. So a group mixes kinds of accesses only
 * where speed needs that: in a loop, and where global loads fill shared memory. */
static bool may_follow(const struct rewriter *rewriter, const struct statement *leader,
                       const struct statement *member, bool is_in_loop) {
    const struct semantics *first = semantics_at(rewriter, leader);
    const struct semantics *next = semantics_at(rewriter, member);
    if (next->kind == KIND_IRRELEVANT || next->kind == KIND_COLLECTIVE)
        return true;
    if (next->scope ||
        (next->kind != KIND_ACCESS && next->kind != KIND_COPY && next->kind != KIND_MATRIX_ROWS))
        return false;
    bool fills = first->operation == RT_OP_LOAD && first->space == RT_SPACE_GLOBAL &&
                 next->operation == RT_OP_STORE && next->space == RT_SPACE_SHARED;
    return is_in_loop || fills ||
           (first->kind == next->kind && first->operation == next->operation &&
            first->space == next->space);
}

static void plan_block(const struct rewriter *rewriter, struct address_tests *tests,
                       const struct basic_block *block, bool is_in_loop) {
    const struct group *previous = NULL;
    for (const struct statement *leader = block->first, *next = NULL; leader < block->end;
         leader = next) {
        struct tested_access accesses[2];
        next = leader + 1;
        if (!list_new_accesses(rewriter, previous, leader, accesses))
            continue;
        struct group *group = arena_take(rewriter->arena, 1, sizeof *group);
        tests->groups[leader - rewriter->function->statements.items] = group;
        tests->count++;
        group->previous = previous;
        group->is_in_loop = is_in_loop;
        previous = group;
        join_group(rewriter, group, leader, leader);
        while (next < block->end && next - leader < FARTHEST_MEMBER &&
               !semantics_at(rewriter, leader)->scope &&
               may_follow(rewriter, leader, next, is_in_loop) &&
               join_group(rewriter, group, leader, next))
            next++;
    }
}

static bool takes_data(const struct statement *statement) {
    if (opcode_is(statement, "ld"))
        return !has_modifier(statement, "param");
    if (opcode_is(statement, "atom") || opcode_is(statement, "tex"))
        return true;
    for (size_t i = 1; i < statement->operands.count; i++)
        FOR_EACH (term, statement->operands.items[i].terms)
            if (term->reg && term->reg->is_data)
                return true;
    return false;
}

static void find_data(const struct function *function) {
    for (bool again = true; again;) {
        again = false;
        FOR_EACH (statement, function->statements) {
            if (!statement->opcode || !has_destination(statement) || !takes_data(statement))
                continue;
            FOR_EACH (term, statement->operands.items[0].terms) {
                again |= term->reg && !term->reg->is_data;
                if (term->reg)
                    term->reg->is_data = true;
            }
        }
    }
}

static bool has_global_range(const struct group *group) {
    FOR_EACH (range, group->ranges)
        if (range->lowest.space & RT_SPACE_GLOBAL)
            return true;
    return false;
}

/* The last groups go first, and those of global memory last. A library's algorithm has hundreds of
 * groups, and its lines would tell the user little, so it keeps none. */
static void drop_groups(const struct function *function, struct address_tests *tests) {
    bool is_library =
        text_begins(function->name, "_ZN3cub") || text_begins(function->name, "_ZN6thrust");
    size_t most = is_library && tests->count > MOST_LIBRARY_GROUPS ? 0 : MOST_GROUPS;
    for (int round = 0; round < 2; round++) {
        for (size_t i = function->statements.count; i-- && tests->count > most;) {
            if (tests->groups[i] && (round || !has_global_range(tests->groups[i]))) {
                tests->groups[i] = NULL;
                tests->count--;
            }
        }
    }
}

struct address_tests *plan_address_tests(struct rewriter *rewriter) {
    const struct basic_blocks *blocks = &rewriter->summary->blocks;
    struct address_tests *tests = arena_take(rewriter->arena, 1, sizeof *tests);
    tests->groups =
        arena_take(rewriter->arena, rewriter->function->statements.count, sizeof(struct group *));
    find_data(rewriter->function);
    for (uint32_t node = 0; node < blocks->count; node++)
        if (flow_is_reachable(blocks->graph, node))
            plan_block(rewriter, tests, &blocks->items[node],
                       blocks->graph->nodes[node].is_loop_header);
    drop_groups(rewriter->function, tests);
    return tests;
}

/* Leaves the address in %rt_v, and its low half in %rt_w. */
static const char *code_to_load(struct arena *arena, const struct tested_access *access) {
    const struct base *base = &access->base;
    if (base->reg && base->reg->bits != 64)
        return arena_text(arena,
                          "cvt.u32.u%u %%rt_w, " TEXT_FORMAT ";\nadd.s32 %%rt_w, %%rt_w, %" PRId32
                          ";\ncvt.u64.u32 %%rt_v, %%rt_w;\n",
                          base->reg->bits, TEXT_OF(base->name), (int32_t)access->distance);
    return arena_text(arena,
                      "mov.b64 %%rt_v, " TEXT_FORMAT ";\nadd.s64 %%rt_v, %%rt_v, %" PRId64
                      ";\ncvt.u32.u64 %%rt_w, %%rt_v;\n",
                      TEXT_OF(base->name), access->distance);
}

/* These set %rt_q if the loaded address, or one up to `span` bytes above it, may lie outside its
 * space, as may_fault in faults.cuh does. */
static void test_stack(struct rewriter *rewriter, int span) {
    emit(rewriter,
         "stacksave.u32 %%rt_x;\nsetp.lt.or.u32 %%rt_q, %%rt_w, %%rt_x, %%rt_q;\n"
         "setp.ge.or.u32 %%rt_q, %%rt_w, %d, %%rt_q;\n",
         STACK_TOP - span);
}

static void test_shared(struct rewriter *rewriter, int span, bool is_generic) {
    emit(rewriter,
         "add.s32 %%rt_y, rt_shared, %d;\nand.b32 %%rt_x, %%rt_w, %" PRIu64
         ";\n%s setp.ge.or.s32 %%rt_q, %%rt_x, %%rt_y, %%rt_q;\n",
         RESERVED_SHARED_BYTES - span, rt_field_max(RT_SHARED_OFFSET),
         is_generic ? "isspacep.shared %rt_p, %rt_v;\n@%rt_p" : "");
}

/* NOLINTNEXTLINE(misc-no-recursion): once. */
static void test_page(struct rewriter *rewriter, int span, bool is_generic) {
    int page = (int)rt_pack(1, ADDRESS_PAGE);
    emit(rewriter,
         "shr.u64 %%rt_u, %%rt_v, %d;\nand.b64 %%rt_u, %%rt_u, %d;\n"
         "or.b64 %%rt_u, %%rt_u, rt_state;\nld.global.nc.u32 %%rt_x, [%%rt_u+%d];\n"
         "mov.b64 {_, %%rt_y}, %%rt_v;\nxor.b32 %%rt_y, %%rt_y, %d;\n"
         "%s setp.ne.or.u32 %%rt_q, %%rt_x, %%rt_y, %%rt_q;\n",
         __builtin_ctzll((size_t)page / sizeof(uint32_t)), PAGE_TABLE_BYTES - (int)sizeof(uint32_t),
         PAGES_OFFSET, PAGE_TAG_MASK, is_generic ? "isspacep.global %rt_p, %rt_v;\n@%rt_p" : "");
    if (span > NARROW_RANGE) {
        emit(rewriter, "add.s64 %%rt_v, %%rt_v, %d;\n", span);
        test_page(rewriter, 0, is_generic);
    } else if (span) {
        emit(rewriter, "and.b32 %%rt_x, %%rt_w, %d;\nsetp.ge.or.u32 %%rt_q, %%rt_x, %d, %%rt_q;\n",
             page - 1, page - span);
    }
}

static const char *negation_of(const struct statement *statement) {
    return statement->is_guard_negated ? "!" : "";
}

/* Sets %rt_r if some access of the range may fault. */
static void test_range(struct rewriter *rewriter, const struct range *range) {
    const struct statement *statement = range->lowest.statement;
    emit(rewriter, "%sand.b32 %%rt_x, %%rt_w, %u;\nsetp.ne.u32 %%rt_q, %%rt_x, 0;\n%s",
         code_to_load(rewriter->arena, &range->widest), range->widest.size - 1,
         code_to_load(rewriter->arena, &range->lowest));
    enum rt_space space = range->lowest.space;
    int span = (int)(range->highest.distance - range->lowest.distance);
    if (space == RT_SPACE_LOCAL)
        test_stack(rewriter, span);
    if (space & RT_SPACE_SHARED)
        test_shared(rewriter, span, space == RT_SPACE_GENERIC);
    if (space & RT_SPACE_GLOBAL)
        test_page(rewriter, span, space == RT_SPACE_GENERIC);
    if (statement->guard.text.start)
        emit(rewriter, "and.pred %%rt_q, %%rt_q, %s" TEXT_FORMAT ";\n", negation_of(statement),
             TEXT_OF(statement->guard.text));
    emit(rewriter, "or.pred %%rt_r, %%rt_r, %%rt_q;\n");
}

static bool is_always_tested(const struct group *group, const struct range *range) {
    const struct reg *base = range->lowest.base.reg;
    return (base && base->is_data) ||
           (range->lowest.space != RT_SPACE_SHARED && !group->is_in_loop);
}

static void test_ranges(struct rewriter *rewriter, const struct group *group, bool is_always) {
    emit(rewriter, "mov.u32 rt_shared, %%total_smem_size;\n");
    FOR_EACH (range, group->ranges)
        if (is_always_tested(group, range) == is_always)
            test_range(rewriter, range);
}

/* All lanes call together, so that the logs of all are saved. */
void add_address_test(struct rewriter *rewriter, struct address_tests *tests) {
    struct group *group = tests->groups[rewriter->statement - rewriter->function->statements.items];
    if (!group)
        return;
    const char *passed = new_label(rewriter);
    size_t lasting = 0;
    FOR_EACH (range, group->ranges)
        lasting += is_always_tested(group, range);
    emit(rewriter,
         "{\n.reg .b64 rt_state;\n.reg .b32 rt_shared;\n"
         "ld.const.u64 rt_state, [" STATE_VARIABLE "];\n%s bra.uni %s;\nmov.pred %%rt_r, 0;\n",
         lasting ? "mov.b64 {_, %rt_x}, rt_state;\nsetp.eq.u32 %rt_p, %rt_x, 0;\n@%rt_p"
                 : "@!%rt_is_early",
         passed);
    FOR_EACH (statement, group->repeated)
        emit(rewriter, TEXT_FORMAT "\n", TEXT_OF((*statement)->text));
    test_ranges(rewriter, group, true);
    if (lasting < group->ranges.count) {
        const char *tested = new_label(rewriter);
        if (lasting)
            emit(rewriter, "@!%%rt_is_early bra.uni %s;\n", tested);
        test_ranges(rewriter, group, false);
        emit(rewriter, "%s:\n", tested);
    }
    emit(rewriter,
         "}\nactivemask.b32 %%rt_m;\nvote.sync.any.pred %%rt_r, %%rt_r, %%rt_m;\n"
         "@!%%rt_r bra %s;\n",
         passed);
    group->stretch = rewriter->stretch;
    group->log = show_open_log(rewriter);
    group->calls = emit(rewriter, "\n");
    emit(rewriter, "%s:\n", passed);
}

/* An access to local memory has no site until here. */
static uint64_t site_of(struct rewriter *rewriter, uint64_t *sites,
                        const struct statement *statement) {
    uint64_t *site = &sites[statement - rewriter->function->statements.items];
    if (!*site) {
        move_to(rewriter, statement, SIDE_BEFORE);
        *site = add_site(
            rewriter,
            (struct rt_site){.operation = has_destination(statement) ? RT_OP_LOAD : RT_OP_STORE,
                             .space = RT_SPACE_LOCAL});
    }
    return *site;
}

static void add_to_calls(struct rewriter *rewriter, const struct group *group, const char *code) {
    struct edit *edit = &rewriter->edits->list.items[group->calls];
    edit->text = arena_text(rewriter->arena, "%s%s", edit->text, code);
}

static void add_call(struct rewriter *rewriter, const struct group *group, uint64_t *sites,
                     const struct tested_access *access) {
    struct arena *arena = rewriter->arena;
    const struct statement *statement = access->statement;
    const char *skip =
        statement->guard.text.start
            ? arena_text(arena, "@%s" TEXT_FORMAT " mov.u32 %%rt_y, 0;\n",
                         statement->is_guard_negated ? "" : "!", TEXT_OF(statement->guard.text))
            : "";
    const char *call = code_to_examine(arena, group->log, site_of(rewriter, sites, statement));
    const char *code = arena_text(
        arena, "%s%smov.u32 %%rt_y, %" PRIu64 ";\n%s%s", code_to_load(arena, access),
        access->space == RT_SPACE_SHARED || access->space == RT_SPACE_LOCAL
            ? "cvt.u64.u32 %rt_v, %rt_w;\n"
            : "",
        rt_pack(access->size, ACCESS_BYTES) | rt_pack(access->space, ACCESS_SPACE), skip, call);
    add_to_calls(rewriter, group, code);
}

/* The function notes its first launch in a variable of its own. Launches of other kernels since
 * then count too. */
const char *code_to_date_launch(struct arena *arena, const struct address_tests *tests) {
    if (!tests->count)
        return "";
    return arena_text(
        arena,
        ".reg .pred %%rt_is_early;\n.global .u32 racetape_first_launch;\n"
        "mov.u64 %%rt_u, %%gridid;\ncvt.u32.u64 %%rt_w, %%rt_u;\nadd.u32 %%rt_w, %%rt_w, 1;\n"
        "ld.global.ca.u32 %%rt_x, [racetape_first_launch];\nsetp.eq.u32 %%rt_p, %%rt_x, 0;\n"
        "@%%rt_p st.global.u32 [racetape_first_launch], %%rt_w;\n"
        "sub.u32 %%rt_w, %%rt_w, %%rt_x;\nsetp.lt.or.s32 %%rt_p, %%rt_w, %d, %%rt_p;\n"
        "mov.u32 %%rt_x, %%nctaid.x;\nmov.u32 %%rt_y, %%nctaid.y;\n"
        "mul.lo.u32 %%rt_x, %%rt_x, %%rt_y;\nmul.wide.u32 %%rt_u, %%rt_w, %%rt_x;\n"
        "setp.lt.or.u64 %%rt_p, %%rt_u, %d, %%rt_p;\n"
        "ld.const.u64 %%rt_u, [" STATE_VARIABLE "];\nsetp.ne.and.u64 %%rt_p, %%rt_u, 0, %%rt_p;\n"
        "activemask.b32 %%rt_m;\nvote.sync.any.pred %%rt_is_early, %%rt_p, %%rt_m;\n",
        EARLY_LAUNCHES, EARLY_BLOCKS);
}

void finish_address_tests(struct rewriter *rewriter, const struct address_tests *tests) {
    size_t count = rewriter->function->statements.count;
    uint64_t *sites = arena_take(rewriter->arena, count, sizeof *sites);
    FOR_EACH (planned, rewriter->planned->sites)
        sites[planned->offset] = planned->site.key;
    for (size_t i = 0; i < count; i++) {
        const struct group *group = tests->groups[i];
        for (size_t j = 0; group && j < group->ranges.count; j++) {
            const struct range *range = &group->ranges.items[j];
            add_call(rewriter, group, sites, &range->lowest);
            if (range->highest.statement != range->lowest.statement)
                add_call(rewriter, group, sites, &range->highest);
            if (range->widest.size > range->lowest.size && range->widest.size > range->highest.size)
                add_call(rewriter, group, sites, &range->widest);
        }
        if (group && group->stretch && group->stretch->mode == STRETCH_FOLDED)
            add_to_calls(rewriter, group, code_to_forget_rounds(rewriter->arena, group->stretch));
    }
}
