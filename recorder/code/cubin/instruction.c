/* The low 9 bits of an instruction are its opcode, and the next 3 the form of its operands. The
 * tests in tests/cubin hold both tables and the decoding of branches against nvdisasm. */
#include "recorder/code/cubin/instruction.h"

#include "support/message.h"

#include <string.h>

#define PREDICATE 12, 4    /* In the first word */
#define LOW_DISTANCE 16, 8 /* From Hopper on. */
#define BRANCH_MODE 32, 2
#define BARRIER_THREADS 42, 12
#define DISTANCE 34, 30
#define SECOND_PREDICATE 23, 4 /* In the second */

enum {
    NEWEST_ARCHITECTURE = 121, /* A later one may give any opcode another meaning. */
    STRENGTH_SHIFT = 13,       /* In the second word, as is the barrier's mode. */
    BARRIER_MODE_SHIFT = 13,
    BARRIER_MODE_ARRIVE = 1,
    FENCE_SCOPE_SHIFT = 12,
    FOUR_MATRICES_SHIFT = 9,
    BULK_TO_SHARED_SHIFT = 9,
    COUNTED_ARRIVAL_SHIFT = 6,
    VOTE_FIELDS = 0x07800300,
    VOTE_ANY_OF_ALL = 0x03800100,
    ATOMIC_OPERATION_SHIFT = 23,
    ATOMIC_EXCHANGE = 8,
    ATOMIC_ARRIVE = 9,
    CACHE_OPERATION_SHIFT = 23,
    CACHE_INVALIDATE_ALL = 4,
    CACHE_DISCARD = 11,
    ZERO_FILL_SHIFT = 18,
    BARRIER_ID_SHIFT = 54, /* In the first word. */
    BARRIER_ID_IS_IMMEDIATE = 1 << 11,
    FIRST_WITH_MBARRIER_UNIT = 90,
    DISTANCE_UNIT = 4,
    FORM_IMMEDIATE = 4,
    FORM_OF_FIXED_BARRIER = 5,
    PROXY_VIEW_SHIFT = 8,
    OPCODE_VOTE = 0x006,
    OPCODE_LDSM = 0x03b,
    OPCODE_STSM = 0x044,
    OPCODE_VOTEU = 0x086,
    OPCODE_NOP = 0x118,
    OPCODE_DEPBAR = 0x11a,
    OPCODE_BAR = 0x11d,
    OPCODE_CALL_REL = 0x144,
    OPCODE_BRA = 0x147,
    OPCODE_BRX = 0x149,
    OPCODE_EXIT = 0x14d,
    OPCODE_RET = 0x150,
    OPCODE_BRXU = 0x158,
    OPCODE_LDG = 0x181,
    OPCODE_ATOMS = 0x18c,
    OPCODE_CCTL = 0x18f,
    OPCODE_MEMBAR = 0x192,
    OPCODE_FLOAT_ATOM = 0x1a2,
    OPCODE_FLOAT_ATOMG = 0x1a3,
    OPCODE_ARRIVES = 0x1b0,
    OPCODE_UBLKCP = 0x1ba,
    OPCODE_UBLKRED = 0x1bb,
    OPCODE_FENCE = 0x1c6,
    OPCODE_UCGABAR = 0x1c7,
};

#define HIDES(what)                                                                                \
    { .unrecorded = RT_UNRECORDED_##what }
#define SITE(what, where)                                                                          \
    { .operation = RT_OP_##what, .space = RT_SPACE_##where }
#define MATRIX_SITE(what)                                                                          \
    { RT_OP_##what, RT_SPACE_SHARED, .flags = RT_SITE_WARP_WIDE }
#define REDUCTION                                                                                  \
    { RT_OP_ATOMIC, RT_SPACE_GLOBAL, .flags = RT_SITE_NO_RESULT }
#define HAS(what)                                                                                  \
    { .traits = TRAIT_##what }
#define SYNCHRONIZER(what, more)                                                                   \
    { what, .traits = TRAIT_CALLS_BACK | TRAIT_SYNCHRONIZES | (more) }
#define TENSOR_COPY(what)                                                                          \
    { .tensor_action = RT_TENSOR_##what, .unrecorded = RT_UNRECORDED_BULK_COPY }
#define BULK_SITE(what, how)                                                                       \
    { RT_OP_##what, RT_SPACE_GENERIC, .flags = (how) }
#define REMOTE_SITE(what, how)                                                                     \
    { RT_OP_##what, RT_SPACE_SHARED, .flags = RT_SITE_TRANSFER | (how) }
#define PRODUCT                                                                                    \
    {                                                                                              \
        RT_OP_LOAD, RT_SPACE_SHARED,                                                               \
            .flags = RT_SITE_WARP_WIDE | RT_SITE_MATRIX | RT_SITE_ASYNC_PROXY                      \
    }

/* The instructions that the recorder must know of. */
static const struct instruction opcodes[1 << OPCODE_BITS] = {
    [0x02d] = {.triggers_next_grid = true},    /* PREEXIT */
    [0x02e] = {.waits_for_grid = true},        /* ACQBULK */
    [0x03b] = MATRIX_SITE(LOAD),               /* LDSM */
    [0x044] = MATRIX_SITE(STORE),              /* STSM */
    [0x118] = SITE(SYNCWARP, NONE),            /* NOP, which a __syncwarp often becomes */
    [0x11a] = HAS(CALLS_BACK),                 /* DEPBAR */
    [0x11d] = SITE(BARRIER, NONE),             /* BAR */
    [0x143] = {RT_OP_CALL, .calls = true},     /* CALL.ABS */
    [0x144] = {.calls = true},                 /* CALL.REL */
    [0x146] = HAS(YIELDS),                     /* YIELD */
    [0x148] = SITE(SYNCWARP, NONE),            /* WARPSYNC */
    [0x15d] = HAS(YIELDS),                     /* NANOSLEEP */
    [0x160] = HIDES(TEXTURE),                  /* TEX */
    [0x161] = HIDES(TEXTURE),                  /* TEX */
    [0x162] = HIDES(TEXTURE),                  /* TEX */
    [0x163] = HIDES(TEXTURE),                  /* TLD4 */
    [0x164] = HIDES(TEXTURE),                  /* TLD4 */
    [0x165] = HIDES(TEXTURE),                  /* TLD4 */
    [0x166] = HIDES(TEXTURE),                  /* TLD */
    [0x167] = HIDES(TEXTURE),                  /* TLD */
    [0x168] = HIDES(TEXTURE),                  /* TLD */
    [0x16c] = HIDES(TEXTURE),                  /* TXD */
    [0x16d] = HIDES(TEXTURE),                  /* TXD */
    [0x16e] = HIDES(TEXTURE),                  /* TXD */
    [0x180] = SITE(LOAD, GENERIC),             /* LD */
    [0x181] = SITE(LOAD, GLOBAL),              /* LDG */
    [0x184] = SITE(LOAD, SHARED),              /* LDS */
    [0x185] = SITE(STORE, GENERIC),            /* ST */
    [0x186] = SITE(STORE, GLOBAL),             /* STG */
    [0x188] = SITE(STORE, SHARED),             /* STS */
    [0x189] = HAS(IS_COLLECTIVE),              /* SHFL */
    [0x18a] = SITE(ATOMIC, GENERIC),           /* ATOM */
    [0x18b] = SITE(COMPARE_AND_SWAP, GENERIC), /* ATOM.CAS */
    [0x18c] = SITE(ATOMIC, SHARED),            /* ATOMS */
    [0x18d] = SITE(COMPARE_AND_SWAP, SHARED),  /* ATOMS.CAS */
    [0x18e] = REDUCTION,                       /* RED */
    [0x192] = {.acquires = RT_SCOPE_BLOCK},    /* MEMBAR */
    [0x193] = HIDES(TEXTURE),                  /* SUATOM */
    [0x194] = HIDES(TEXTURE),                  /* SUATOM */
    [0x195] = HIDES(TEXTURE),                  /* SUATOM */
    [0x196] = HIDES(TEXTURE),                  /* SUATOM */
    [0x197] = HIDES(TEXTURE),                  /* SULD */
    [0x198] = HIDES(TEXTURE),                  /* SULD */
    [0x199] = HIDES(TEXTURE),                  /* SULD */
    [0x19a] = HIDES(TEXTURE),                  /* SULD */
    [0x19b] = HIDES(TEXTURE),                  /* SUST */
    [0x19c] = HIDES(TEXTURE),                  /* SUST */
    [0x19d] = HIDES(TEXTURE),                  /* SUST */
    [0x19e] = HIDES(TEXTURE),                  /* SUST */
    [0x19f] = HIDES(TEXTURE),                  /* SURED */
    [0x1a0] = HIDES(TEXTURE),                  /* SURED */
    [0x1a1] = HAS(IS_COLLECTIVE),              /* MATCH */
    [0x1a2] = SITE(ATOMIC, GENERIC),           /* ATOM, floating point */
    [0x1a3] = SITE(ATOMIC, GLOBAL),            /* ATOMG, floating point */
    [0x1a6] = REDUCTION,                       /* REDG, floating point */
    [0x1a7] = SYNCHRONIZER(RT_OP_MBARRIER, TRAIT_ARRIVES), /* SYNCS */
    [0x1a8] = SITE(ATOMIC, GLOBAL),                        /* ATOMG */
    [0x1a9] = SITE(COMPARE_AND_SWAP, GLOBAL),              /* ATOMG.CAS */
    [0x1ae] = SITE(ASYNC_COPY, GENERIC),                   /* LDGSTS */
    [0x1af] = HAS(CALLS_BACK),                             /* LDGDEPBAR */
    [0x1b0] = SYNCHRONIZER(RT_OP_MBARRIER, 0),             /* ARRIVES */
    [0x1b1] = SYNCHRONIZER(RT_OP_MBARRIER, 0),             /* SYNCS.CCTL */
    [0x1b2] = SYNCHRONIZER(RT_OP_MBARRIER, 0),             /* SYNCS.EXCH */
    [0x1b4] = TENSOR_COPY(LOAD),                           /* UTMALDG */
    [0x1b5] = TENSOR_COPY(STORE),                          /* UTMASTG */
    [0x1b6] = TENSOR_COPY(REDUCE),                         /* UTMAREDG */
    [0x1b7] = HAS(COMMITS),                                /* UTMACMDFLUSH */
    [0x1ba] = BULK_SITE(ASYNC_COPY, 0),                    /* UBLKCP */
    [0x1bb] = BULK_SITE(ATOMIC, RT_SITE_NO_RESULT),        /* UBLKRED */
    [0x1bd] = REMOTE_SITE(STORE, 0),                       /* STAS */
    [0x1be] = REMOTE_SITE(ATOMIC, RT_SITE_NO_RESULT),      /* REDAS */
    [0x1c4] = HAS(IS_COLLECTIVE),                          /* REDUX */
    [0x1c5] = HAS(CALLS_BACK),                             /* WARPGROUP */
    [0x1c7] = SYNCHRONIZER(0, 0),                          /* UCGABAR */
    [0x1cb] = HIDES(BULK_COPY),                            /* UMEMSETS, which is st.bulk */
    [0x1e3] = HIDES(MATRIX),                               /* UTCATOMSWS */
    [0x1e6] = HIDES(MATRIX),                               /* UTCSHIFT */
    [0x1e7] = HIDES(MATRIX),                               /* UTCCP */
    [0x1e9] = HIDES(MBARRIER),                             /* UTCBAR */
    [0x1ea] = HIDES(MATRIX),                               /* UTCHMMA and similar */
    [0x1ed] = HIDES(MATRIX),                               /* STTM */
    [0x1ee] = HIDES(MATRIX),                               /* LDTM */
    [0x1f0] = PRODUCT,                                     /* HGMMA */
    [0x1f1] = PRODUCT,                                     /* IGMMA */
    [0x1f2] = PRODUCT,                                     /* BGMMA */
    [0x1f3] = PRODUCT,                                     /* QGMMA */
};

/* The instructions that neither touch shared or global memory nor order threads, in ascending
 * order. Where an opcode stands for different instructions on different GPUs, that holds for all
 * of them. Of a long range, the first and the last are named. */
static const struct {
    uint16_t first, last;
} irrelevant_opcodes[] = {
    /* Arithmetic and moves, on registers and then on uniform registers. */
    {0x001, 0x00d}, /* PMTRIG to CSMTEST */
    {0x00f, 0x017}, /* VIMNMX3 to IMNMX */
    {0x019, 0x02b}, /* SHF to DFMA */
    {0x02f, 0x03a}, /* ELECT to MOVM */
    {0x03c, 0x040}, /* HMMA to HMNMX2 */
    {0x043, 0x043}, /* F2IP */
    {0x045, 0x056}, /* I2FP to UFMUL */
    {0x059, 0x05e}, /* UF2IP to UI2FP */
    {0x076, 0x077}, /* FMNMX3, ACQSHMINIT */
    {0x07a, 0x07d}, /* QMMA to QADD4 */
    {0x07f, 0x07f}, /* OMMA */
    {0x082, 0x087}, /* UMOV to USEL */
    {0x08c, 0x08c}, /* UISETP */
    {0x090, 0x092}, /* UIADD3, ULEA, ULOP3 */
    {0x096, 0x097}, /* UPRMT, UIADD3 */
    {0x099, 0x09f}, /* USHF to UPLOP3 */
    {0x0a4, 0x0a6}, /* UIMAD */
    {0x0b8, 0x0bf}, /* ULDC to UPOPC */
    {0x0ca, 0x0cc}, /* R2UR, CS2UR, CREDUX */
    {0x100, 0x102}, /* FLO, BREV, FCHK */
    {0x104, 0x109}, /* F2F to POPC */
    {0x110, 0x113}, /* F2F to FRND, for 64 bits */
    /* A warp's own state, and control flow. */
    {0x119, 0x11c}, /* S2R, DEPBAR, ENDCOLLECTIVE, B2R */
    {0x11f, 0x11f}, /* SETCTAID */
    {0x13f, 0x142}, /* CCTL for constants, BSYNC, BREAK */
    {0x145, 0x147}, /* BSSY, YIELD, BRA */
    {0x149, 0x14a}, /* BRX, JMP */
    {0x14c, 0x14e}, /* JMX, EXIT, LEPC */
    {0x150, 0x150}, /* RET */
    {0x152, 0x159}, /* RPCMOV to JMXU */
    {0x15b, 0x15e}, /* KILL, BPT, NANOSLEEP, WARPGROUPSET */
    /* Queries, caches, constant and local memory, and the rest. */
    {0x169, 0x16b}, /* TMML */
    {0x16f, 0x174}, /* TXQ, FOOTPRINT */
    {0x182, 0x183}, /* LDC, LDL */
    {0x187, 0x187}, /* STL */
    {0x189, 0x189}, /* SHFL */
    {0x18f, 0x191}, /* CCTL, CCTLL, CCTLT */
    {0x1a1, 0x1a1}, /* MATCH */
    {0x1aa, 0x1ac}, /* QSPC, ERRBAR, LDCU */
    {0x1b3, 0x1b3}, /* SUQUERY */
    {0x1b7, 0x1b9}, /* UTMACMDFLUSH, UTMAPF, UTMACCTL */
    {0x1bc, 0x1bc}, /* UBLKPF */
    {0x1c0, 0x1c6}, /* GETLMEMBASE to FENCE, which is between proxies and not threads. */
    {0x1c8, 0x1c9}, /* USETMAXREG, USETSHMSZ */
    {0x1ce, 0x1ce}, /* ULEPC */
};

static bool is_irrelevant(unsigned opcode) {
    for (size_t i = 0; i < COUNT_OF(irrelevant_opcodes); i++)
        if (opcode <= irrelevant_opcodes[i].last)
            return opcode >= irrelevant_opcodes[i].first;
    return false;
}

static int32_t distance_of(uint64_t word, unsigned architecture) {
    int64_t units = rt_unpack_signed(word, DISTANCE);
    if (architecture >= 90)
        units = units * 256 + (int64_t)rt_unpack(word, LOW_DISTANCE);
    return (int32_t)(units * DISTANCE_UNIT);
}

static struct control decode_control(const uint64_t words[2], unsigned architecture) {
    struct control control = {
        .distance = distance_of(words[0], architecture),
        .guard = (uint8_t)rt_unpack(words[0], PREDICATE),
        .is_predicated = rt_unpack(words[0], PREDICATE) != GUARD_ALWAYS,
        .returns = rt_unpack(words[0], OPCODE) == OPCODE_RET,
        .exits = rt_unpack(words[0], OPCODE) == OPCODE_EXIT,
    };
    bool is_certain = rt_unpack(words[1], SECOND_PREDICATE) == GUARD_ALWAYS;
    bool is_immediate = rt_unpack(words[0], OPERAND_FORM) == FORM_IMMEDIATE;
    switch (rt_unpack(words[0], OPCODE)) {
    case OPCODE_CALL_REL:
        control.target = is_immediate ? TARGET_AT_DISTANCE : TARGET_ANY_CALLEE;
        break;
    case OPCODE_BRA:
        control.target = TARGET_AT_DISTANCE;
        /* The other forms and modes ask a uniform predicate, or whether the warp has diverged. */
        control.diverts = is_certain && is_immediate && !rt_unpack(words[0], BRANCH_MODE);
        break;
    case OPCODE_BRX:
    case OPCODE_BRXU:
    case OPCODE_EXIT:
    case OPCODE_RET:
        control.diverts = is_certain;
        break;
    default:
        break;
    }
    return control;
}

static uint8_t scope_of_strength(unsigned strength, unsigned architecture) {
    static const uint8_t turing[16] = {
        [0x8] = RT_SCOPE_BLOCK,  [0x9] = RT_SCOPE_BLOCK,  [0xa] = RT_SCOPE_DEVICE,
        [0xb] = RT_SCOPE_SYSTEM, [0xe] = RT_SCOPE_DEVICE, [0xf] = RT_SCOPE_SYSTEM,
    };
    static const uint8_t ampere[16] = {
        [0x5] = RT_SCOPE_BLOCK,  [0x6] = RT_SCOPE_DEVICE, [0x7] = RT_SCOPE_DEVICE,
        [0x8] = RT_SCOPE_DEVICE, [0xa] = RT_SCOPE_SYSTEM, [0xc] = RT_SCOPE_SYSTEM,
    };
    return architecture < 80 ? turing[strength] : ampere[strength];
}

static bool is_non_coherent(unsigned strength, unsigned architecture) {
    return architecture < 80 ? strength < 4 : strength == 4;
}

bool is_nop(const uint8_t *code) {
    uint16_t start = 0;
    memcpy(&start, code, sizeof start);
    return rt_unpack(start, OPCODE) == OPCODE_NOP;
}

bool is_barrier_arrive(const uint8_t *code) {
    uint64_t words[2];
    memcpy(words, code, sizeof words);
    return rt_unpack(words[0], OPCODE) == OPCODE_BAR &&
           (words[1] >> BARRIER_MODE_SHIFT & 3) == BARRIER_MODE_ARRIVE;
}

static uint8_t flags_of_atomic(const uint64_t words[2]) {
    uint64_t opcode = rt_unpack(words[0], OPCODE);
    bool exchanges = opcode != OPCODE_FLOAT_ATOM && opcode != OPCODE_FLOAT_ATOMG &&
                     (words[1] >> ATOMIC_OPERATION_SHIFT & 0xf) == ATOMIC_EXCHANGE;
    bool returns = rt_unpack(words[0], RESULT) != ZERO_REGISTER;
    return (exchanges ? RT_SITE_EXCHANGE : 0) | (returns ? 0 : RT_SITE_NO_RESULT);
}

static bool is_known(const uint64_t words[2]) {
    unsigned opcode = (unsigned)rt_unpack(words[0], OPCODE);
    /* Unlike a prefetch, discard.L2 changes what memory holds. */
    if (opcode == OPCODE_CCTL && (words[1] >> CACHE_OPERATION_SHIFT & 0xf) == CACHE_DISCARD)
        return false;
    const struct instruction *entry = &opcodes[opcode];
    return entry->operation || entry->unrecorded || entry->calls || entry->waits_for_grid ||
           entry->triggers_next_grid || entry->traits || entry->acquires || is_irrelevant(opcode);
}

static void decode_access(struct instruction *decoded, unsigned architecture) {
    const uint64_t *words = decoded->words;
    if (decoded->operation == RT_OP_ATOMIC && !decoded->flags)
        decoded->flags = flags_of_atomic(words);
    if (decoded->operation == RT_OP_COMPARE_AND_SWAP && (words[1] >> ATOMIC_OPERATION_SHIFT & 1))
        decoded->traits |= TRAIT_RETRIES;
    if (decoded->operation == RT_OP_ASYNC_COPY)
        decoded->flags = words[1] >> ZERO_FILL_SHIFT & 1 ? RT_SITE_PARTIAL_SOURCE : 0;
    else if (decoded->space == RT_SPACE_SHARED)
        decoded->scope = is_atomic(decoded) ? RT_SCOPE_BLOCK : RT_SCOPE_WEAK;
    else if (decoded->space != RT_SPACE_NONE)
        decoded->scope = scope_of_strength(words[1] >> STRENGTH_SHIFT & 0xf, architecture);
}

/* A fence acquires beyond the block only with the CCTL.IVALL that follows it. */
static void decode_modifiers(struct instruction *decoded, unsigned architecture) {
    static const uint8_t fence_scopes[8] = {RT_SCOPE_BLOCK,  RT_SCOPE_BLOCK,  RT_SCOPE_DEVICE,
                                            RT_SCOPE_SYSTEM, RT_SCOPE_SYSTEM, RT_SCOPE_SYSTEM,
                                            RT_SCOPE_SYSTEM, RT_SCOPE_SYSTEM};
    static const uint8_t proxy_views[4] = {RT_SPACE_GENERIC, RT_SPACE_GLOBAL};
    uint64_t modifiers = decoded->words[1];
    switch (rt_unpack(decoded->words[0], OPCODE)) {
    case OPCODE_VOTE:
    case OPCODE_VOTEU:
        decoded->traits =
            (modifiers & VOTE_FIELDS) == VOTE_ANY_OF_ALL ? TRAIT_LISTS_LANES : TRAIT_IS_COLLECTIVE;
        break;
    case OPCODE_LDG:
        decoded->flags = is_non_coherent(modifiers >> STRENGTH_SHIFT & 0xf, architecture)
                             ? RT_SITE_NON_COHERENT
                             : 0;
        break;
    case OPCODE_BAR:
        if (rt_unpack(decoded->words[0], OPERAND_FORM) == FORM_OF_FIXED_BARRIER &&
            !rt_unpack(decoded->words[0], BARRIER_THREADS))
            decoded->traits = TRAIT_JOINS_BLOCK;
        break;
    case OPCODE_DEPBAR:
        decoded->awaited = AWAITS_COPIES | AWAITS_BULK_READS;
        break;
    case OPCODE_FENCE:
        decoded->proxy_spaces = proxy_views[modifiers >> PROXY_VIEW_SHIFT & 3];
        break;
    case OPCODE_UCGABAR:
        if (rt_unpack(decoded->words[0], OPERAND_FORM) == FORM_IMMEDIATE)
            decoded->operation = RT_OP_CLUSTER_ARRIVE;
        break;
    case OPCODE_LDSM:
    case OPCODE_STSM:
        decoded->traits = modifiers >> FOUR_MATRICES_SHIFT & 1 ? 0 : TRAIT_SKIPS_LANES;
        break;
    case OPCODE_MEMBAR:
        decoded->releases = fence_scopes[modifiers >> FENCE_SCOPE_SHIFT & 7];
        break;
    case OPCODE_CCTL:
        if ((modifiers >> CACHE_OPERATION_SHIFT & 0xf) == CACHE_INVALIDATE_ALL)
            decoded->acquires = RT_SCOPE_DEVICE;
        break;
    case OPCODE_ATOMS:
        if ((modifiers >> ATOMIC_OPERATION_SHIFT & 0xf) == ATOMIC_ARRIVE)
            decoded->unrecorded = RT_UNRECORDED_MBARRIER;
        break;
    case OPCODE_ARRIVES:
        decoded->traits |= modifiers >> COUNTED_ARRIVAL_SHIFT & 1 ? TRAIT_ARRIVES : 0;
        decoded->unrecorded = architecture < FIRST_WITH_MBARRIER_UNIT ? RT_UNRECORDED_MBARRIER : 0;
        break;
    case OPCODE_UBLKCP:
    case OPCODE_UBLKRED:
        decoded->flags =
            (decoded->flags & RT_SITE_NO_RESULT) | RT_SITE_ASYNC_PROXY |
            (modifiers >> BULK_TO_SHARED_SHIFT & 1 ? RT_SITE_TRANSFER : RT_SITE_BULK_GROUP);
        decoded->scope = is_atomic(decoded) ? RT_SCOPE_DEVICE : RT_SCOPE_WEAK;
        decoded->traits = TRAIT_CALLS_BACK;
        break;
    default:
        break;
    }
}

struct instruction decode_instruction(const uint8_t *code, unsigned architecture) {
    uint64_t words[2];
    memcpy(words, code, sizeof words);
    struct instruction decoded = opcodes[rt_unpack(words[0], OPCODE)];
    memcpy(decoded.words, words, sizeof words);
    decoded.architecture = (uint8_t)architecture;
    decoded.control = decode_control(words, architecture);
    decode_access(&decoded, architecture);
    decode_modifiers(&decoded, architecture);
    uint32_t barriers = words[0] & BARRIER_ID_IS_IMMEDIATE
                            ? 1U << (words[0] >> BARRIER_ID_SHIFT & 0xf)
                            : UINT16_MAX;
    if (is_barrier_arrive(code))
        decoded.signals = (uint16_t)barriers;
    if (architecture > NEWEST_ARCHITECTURE || !is_known(words))
        decoded.unrecorded |= RT_UNRECORDED_INSTRUCTION;
    return decoded;
}

bool may_call_back(const struct instruction *instruction) {
    if (instruction->control.guard == GUARD_NEVER)
        return false;
    return (instruction->operation && !instruction->signals && !instruction->narrow_mask) ||
           instruction->control.exits || (instruction->traits & TRAIT_CALLS_BACK);
}

/* A weak generic access may be to local memory, and a wait calls back only if it succeeds. */
bool surely_calls_back(const struct instruction *instruction) {
    if (instruction->traits & TRAIT_SKIPS_LANES)
        return false;
    if (instruction->space == RT_SPACE_GENERIC && instruction->operation != RT_OP_ASYNC_COPY)
        return instruction->scope;
    return instruction->space || (instruction->operation == RT_OP_BARRIER && !instruction->signals);
}
