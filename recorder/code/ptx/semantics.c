#include "recorder/code/ptx/semantics.h"

#include <stdlib.h>
#include <string.h>

/* The opcodes of KIND_IRRELEVANT, with any modifiers: first those for is_pure, then the others. */
static const char pure_opcodes[] =
    " abs add addc and bfe bfi bfind bmsk brev clz cnot copysign cos createpolicy cvt cvta div "
    "dp2a "
    "dp4a elect ex2 fma fns getctarank isspacep lg2 lop3 mad mad24 madc mapa max min mov mul mul24 "
    "neg not or popc prmt rcp rem rsqrt sad selp set setp shf shl shr sin slct sqrt sub subc szext "
    "tanh testp vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 vmax4 "
    "vmin vmin2 vmin4 vset vset2 vset4 vshl vshr vsub vsub2 vsub4 xor ";
static const char other_irrelevant_opcodes[] =
    " activemask alloca applypriority bra brkpt brx istypep mma movmatrix nanosleep pmevent "
    "prefetch prefetchu stackrestore stacksave suq tensormap txq ";

#define KIND_UNKNOWN KIND_COUNT

/* The first row that matches counts. */
static const struct {
    const char *opcode;
    enum kind kind;
} kinds[] = {
    {"st.async", KIND_REMOTE_STORE},
    {"red.async", KIND_REMOTE_STORE},
    {"st.bulk", KIND_UNKNOWN},
    {"ld", KIND_ACCESS},
    {"ldu", KIND_ACCESS},
    {"st", KIND_ACCESS},
    {"atom", KIND_ACCESS},
    {"red", KIND_ACCESS},
    {"call", KIND_CALL},
    {"ret", KIND_END},
    {"exit", KIND_END},
    {"trap", KIND_END},
    {"bar.warp", KIND_SYNCWARP},
    {"shfl", KIND_COLLECTIVE},
    {"vote", KIND_COLLECTIVE},
    {"match", KIND_COLLECTIVE},
    {"redux", KIND_COLLECTIVE},
    {"barrier.cluster", KIND_CLUSTER_BARRIER},
    {"bar", KIND_BARRIER},
    {"barrier", KIND_BARRIER},
    {"fence", KIND_FENCE},
    {"membar", KIND_FENCE},
    {"ldmatrix", KIND_MATRIX_ROWS},
    {"stmatrix", KIND_MATRIX_ROWS},
    {"wmma.load", KIND_MATRIX_TILE},
    {"wmma.store", KIND_MATRIX_TILE},
    {"wmma.mma", KIND_IRRELEVANT},
    {"wgmma.mma_async", KIND_PRODUCT},
    {"wgmma.fence", KIND_IRRELEVANT},
    {"wgmma.commit_group", KIND_GROUP},
    {"wgmma.wait_group", KIND_GROUP},
    {"cp.async.commit_group", KIND_GROUP},
    {"cp.async.wait_group", KIND_GROUP},
    {"cp.async.wait_all", KIND_GROUP},
    {"cp.async.bulk.commit_group", KIND_GROUP},
    {"cp.async.bulk.wait_group", KIND_GROUP},
    {"cp.async.bulk.prefetch", KIND_IRRELEVANT},
    {"cp.async.bulk.tensor", KIND_TENSOR_COPY},
    {"cp.reduce.async.bulk.tensor", KIND_TENSOR_COPY},
    {"cp.async.bulk", KIND_BULK_COPY},
    {"cp.reduce.async.bulk", KIND_BULK_COPY},
    {"cp.async.mbarrier.arrive", KIND_MBARRIER},
    {"cp.async", KIND_COPY},
    {"mbarrier.pending_count", KIND_IRRELEVANT},
    {"mbarrier", KIND_MBARRIER},
    {"griddepcontrol", KIND_GRID},
    {"setmaxnreg", KIND_REGISTER_HINT},
    {"tex", KIND_TEXTURE},
    {"tld4", KIND_TEXTURE},
    {"suld", KIND_TEXTURE},
    {"sust", KIND_TEXTURE},
    {"sured", KIND_TEXTURE},
};

void refuse_instruction(const struct arena *arena, const struct statement *statement) {
    refuse(arena, "its module has %s, which racetape cannot rewrite", statement->opcode);
}

const struct operand *operand_at(const struct arena *arena, const struct statement *statement,
                                 size_t index) {
    if (index >= statement->operands.count || !statement->operands.items[index].terms.count)
        refuse_instruction(arena, statement);
    return &statement->operands.items[index];
}

static bool is_among(const char *opcodes, const char *opcode) {
    char word[32] = " ";
    size_t length = strcspn(opcode, ".");
    if (length + 3 > sizeof word)
        return false;
    memcpy(word + 1, opcode, length);
    word[length + 1] = ' ';
    return strstr(opcodes, word);
}

bool is_pure(const struct statement *statement) {
    return is_among(pure_opcodes, statement->opcode);
}

static enum kind kind_of(const struct statement *statement) {
    if (!statement->opcode || is_pure(statement) ||
        is_among(other_irrelevant_opcodes, statement->opcode))
        return KIND_IRRELEVANT;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        if (opcode_is(statement, kinds[i].opcode))
            return kinds[i].kind == KIND_COLLECTIVE && !has_modifier(statement, "sync")
                       ? KIND_IRRELEVANT
                       : kinds[i].kind;
    return KIND_UNKNOWN;
}

enum rt_space space_of_instruction(const struct statement *statement) {
    if (has_modifier(statement, "param") || has_modifier(statement, "local") ||
        has_modifier(statement, "const"))
        return RT_SPACE_NONE;
    if (has_modifier(statement, "shared"))
        return RT_SPACE_SHARED;
    return has_modifier(statement, "global") ? RT_SPACE_GLOBAL : RT_SPACE_GENERIC;
}

unsigned vector_length(const struct statement *statement) {
    return has_modifier(statement, "v8")   ? 8
           : has_modifier(statement, "v4") ? 4
           : has_modifier(statement, "v2") ? 2
                                           : 1;
}

unsigned type_bits(const struct statement *statement) {
    unsigned bits = 0;
    for (const char *at = statement->opcode; (at = strchr(at, '.'));) {
        at += strncmp(at, ".bf", 3) == 0 || strncmp(at, ".tf", 3) == 0 ? 2 : 1;
        if (!*at || !strchr("bfsu", *at) || at[1] < '1' || at[1] > '9')
            continue;
        char *rest = NULL;
        bits = (unsigned)strtoul(at + 1, &rest, 10);
        bits *= strncmp(rest, "x2", 2) == 0 ? 2 : 1;
    }
    return bits;
}

static enum rt_scope scope_of(const struct statement *statement, enum rt_scope otherwise) {
    if (has_modifier(statement, "cta"))
        return RT_SCOPE_BLOCK;
    if (has_modifier(statement, "cluster"))
        return RT_SCOPE_CLUSTER;
    if (has_modifier(statement, "gpu") || has_modifier(statement, "gl"))
        return RT_SCOPE_DEVICE;
    return has_modifier(statement, "sys") || has_modifier(statement, "volatile") ? RT_SCOPE_SYSTEM
                                                                                 : otherwise;
}

static bool is_result_used(const struct arena *arena, const struct statement *statement) {
    FOR_EACH (term, operand_at(arena, statement, 0)->terms)
        if (term->reg && term->reg->mentions > 1)
            return true;
    return false;
}

static void describe_access(const struct arena *arena, const struct statement *statement,
                            struct semantics *semantics) {
    bool returns = opcode_is(statement, "atom");
    bool is_atomic = returns || opcode_is(statement, "red");
    semantics->space = space_of_instruction(statement);
    if (!semantics->space) {
        *semantics = (struct semantics){KIND_IRRELEVANT};
        return;
    }
    if (is_atomic)
        semantics->operation =
            has_modifier(statement, "cas") ? RT_OP_COMPARE_AND_SWAP : RT_OP_ATOMIC;
    else
        semantics->operation = opcode_is(statement, "st") ? RT_OP_STORE : RT_OP_LOAD;
    semantics->scope = scope_of(statement, is_atomic ? RT_SCOPE_DEVICE : RT_SCOPE_WEAK);
    semantics->writes_strongly = semantics->scope && semantics->operation != RT_OP_LOAD;
    semantics->reads_strongly = returns ? semantics->acquires || is_result_used(arena, statement)
                                        : semantics->scope && semantics->operation == RT_OP_LOAD;
}

static void describe_fence(const struct statement *statement, struct semantics *semantics) {
    if (has_modifier(statement, "proxy")) {
        *semantics =
            (struct semantics){has_modifier(statement, "async") ? KIND_FENCE : KIND_IRRELEVANT};
        return;
    }
    semantics->scope = scope_of(statement, RT_SCOPE_SYSTEM);
    if (!semantics->releases && !semantics->acquires)
        semantics->releases = semantics->acquires = true;
}

struct semantics semantics_of(const struct arena *arena, const struct statement *statement) {
    struct semantics semantics = {kind_of(statement)};
    if (semantics.kind == KIND_UNKNOWN)
        refuse_instruction(arena, statement);
    if (semantics.kind != KIND_ACCESS && semantics.kind != KIND_FENCE)
        return semantics;
    semantics.releases = has_modifier(statement, "release") || has_modifier(statement, "acq_rel");
    semantics.acquires = has_modifier(statement, "acquire") || has_modifier(statement, "acq_rel");
    if (semantics.kind == KIND_ACCESS)
        describe_access(arena, statement, &semantics);
    else
        describe_fence(statement, &semantics);
    return semantics;
}
