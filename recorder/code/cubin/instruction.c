/* The low 9 bits of an instruction are its operation and the next 3 the form of its operands.
 * What is neither in this table nor harmless is unknown. tests/cubin/sites.sh and opcodes.sh
 * hold that against nvdisasm. */
#include "recorder/code/cubin/instruction.h"

#include "recorder/code/cubin/fields.h"
#include "recorder/code/cubin/harmless.h"

#include <string.h>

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
    OPCODE_VOTE = 0x006,
    OPCODE_LDSM = 0x03b,
    OPCODE_STSM = 0x044,
    OPCODE_VOTEU = 0x086,
    OPCODE_NOP = 0x118,
    OPCODE_BAR = 0x11d,
    OPCODE_ATOMS = 0x18c,
    OPCODE_CCTL = 0x18f,
    OPCODE_MEMBAR = 0x192,
    OPCODE_FLOAT_ATOM = 0x1a2,
    OPCODE_FLOAT_ATOMG = 0x1a3,
    OPCODE_ARRIVES = 0x1b0,
    OPCODE_UBLKCP = 0x1ba,
    OPCODE_UBLKRED = 0x1bb,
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
#define MEETING(more)                                                                              \
    { .traits = TRAIT_CALLS_BACK | TRAIT_MEETS | (more) }
#define BULK_SITE(what, how)                                                                       \
    { RT_OP_##what, RT_SPACE_GENERIC, .flags = (how) }
#define REMOTE_SITE(what, how)                                                                     \
    { RT_OP_##what, RT_SPACE_SHARED, .flags = RT_SITE_TRANSFER | (how) }
#define PRODUCT                                                                                    \
    { RT_OP_LOAD, RT_SPACE_SHARED, .flags = RT_SITE_WARP_WIDE | RT_SITE_MATRIX }

static const struct instruction opcodes[1 << OPCODE_BITS] = {
    [0x02d] = {.triggers_next_grid = true},           /* PREEXIT */
    [0x02e] = {.waits_for_grid = true},               /* ACQBULK */
    [0x03b] = MATRIX_SITE(LOAD),                      /* LDSM */
    [0x044] = MATRIX_SITE(STORE),                     /* STSM */
    [0x118] = SITE(SYNCWARP, NONE),                   /* NOP, which a __syncwarp often becomes */
    [0x11a] = HAS(CALLS_BACK),                        /* DEPBAR */
    [0x11d] = SITE(BARRIER, NONE),                    /* BAR */
    [0x143] = {RT_OP_CALL, .calls = true},            /* CALL.ABS */
    [0x144] = {.calls = true},                        /* CALL.REL */
    [0x146] = HAS(YIELDS),                            /* YIELD */
    [0x148] = SITE(SYNCWARP, NONE),                   /* WARPSYNC */
    [0x15d] = HAS(YIELDS),                            /* NANOSLEEP */
    [0x160] = HIDES(TEXTURE),                         /* TEX */
    [0x161] = HIDES(TEXTURE),                         /* TEX */
    [0x162] = HIDES(TEXTURE),                         /* TEX */
    [0x163] = HIDES(TEXTURE),                         /* TLD4 */
    [0x164] = HIDES(TEXTURE),                         /* TLD4 */
    [0x165] = HIDES(TEXTURE),                         /* TLD4 */
    [0x166] = HIDES(TEXTURE),                         /* TLD */
    [0x167] = HIDES(TEXTURE),                         /* TLD */
    [0x168] = HIDES(TEXTURE),                         /* TLD */
    [0x16c] = HIDES(TEXTURE),                         /* TXD */
    [0x16d] = HIDES(TEXTURE),                         /* TXD */
    [0x16e] = HIDES(TEXTURE),                         /* TXD */
    [0x180] = SITE(LOAD, GENERIC),                    /* LD */
    [0x181] = SITE(LOAD, GLOBAL),                     /* LDG */
    [0x184] = SITE(LOAD, SHARED),                     /* LDS */
    [0x185] = SITE(STORE, GENERIC),                   /* ST */
    [0x186] = SITE(STORE, GLOBAL),                    /* STG */
    [0x188] = SITE(STORE, SHARED),                    /* STS */
    [0x18a] = SITE(ATOMIC, GENERIC),                  /* ATOM */
    [0x18b] = SITE(COMPARE_AND_SWAP, GENERIC),        /* ATOM.CAS */
    [0x18c] = SITE(ATOMIC, SHARED),                   /* ATOMS */
    [0x18d] = SITE(COMPARE_AND_SWAP, SHARED),         /* ATOMS.CAS */
    [0x18e] = REDUCTION,                              /* RED */
    [0x192] = {.acquires = RT_SCOPE_BLOCK},           /* MEMBAR */
    [0x193] = HIDES(TEXTURE),                         /* SUATOM */
    [0x194] = HIDES(TEXTURE),                         /* SUATOM */
    [0x195] = HIDES(TEXTURE),                         /* SUATOM */
    [0x196] = HIDES(TEXTURE),                         /* SUATOM */
    [0x197] = HIDES(TEXTURE),                         /* SULD */
    [0x198] = HIDES(TEXTURE),                         /* SULD */
    [0x199] = HIDES(TEXTURE),                         /* SULD */
    [0x19a] = HIDES(TEXTURE),                         /* SULD */
    [0x19b] = HIDES(TEXTURE),                         /* SUST */
    [0x19c] = HIDES(TEXTURE),                         /* SUST */
    [0x19d] = HIDES(TEXTURE),                         /* SUST */
    [0x19e] = HIDES(TEXTURE),                         /* SUST */
    [0x19f] = HIDES(TEXTURE),                         /* SURED */
    [0x1a0] = HIDES(TEXTURE),                         /* SURED */
    [0x1a2] = SITE(ATOMIC, GENERIC),                  /* ATOM, floating point */
    [0x1a3] = SITE(ATOMIC, GLOBAL),                   /* ATOMG, floating point */
    [0x1a6] = REDUCTION,                              /* REDG, floating point */
    [0x1a7] = MEETING(TRAIT_ARRIVES),                 /* SYNCS */
    [0x1a8] = SITE(ATOMIC, GLOBAL),                   /* ATOMG */
    [0x1a9] = SITE(COMPARE_AND_SWAP, GLOBAL),         /* ATOMG.CAS */
    [0x1ae] = SITE(ASYNC_COPY, GENERIC),              /* LDGSTS */
    [0x1af] = HAS(CALLS_BACK),                        /* LDGDEPBAR */
    [0x1b0] = MEETING(0),                             /* ARRIVES */
    [0x1b1] = HAS(MEETS),                             /* SYNCS.CCTL */
    [0x1b2] = HAS(MEETS),                             /* SYNCS.EXCH */
    [0x1b4] = HIDES(BULK_COPY),                       /* UTMALDG */
    [0x1b5] = HIDES(BULK_COPY),                       /* UTMASTG */
    [0x1b6] = HIDES(BULK_COPY),                       /* UTMAREDG */
    [0x1b7] = HAS(COMMITS),                           /* UTMACMDFLUSH */
    [0x1ba] = BULK_SITE(ASYNC_COPY, 0),               /* UBLKCP */
    [0x1bb] = BULK_SITE(ATOMIC, RT_SITE_NO_RESULT),   /* UBLKRED */
    [0x1bd] = REMOTE_SITE(STORE, 0),                  /* STAS */
    [0x1be] = REMOTE_SITE(ATOMIC, RT_SITE_NO_RESULT), /* REDAS */
    [0x1c5] = HAS(CALLS_BACK),                        /* WARPGROUP */
    [0x1c7] = MEETING(0),                             /* UCGABAR */
    [0x1cb] = HIDES(BULK_COPY),                       /* UMEMSETS, which is st.bulk */
    [0x1e3] = HIDES(MATRIX),                          /* UTCATOMSWS */
    [0x1e6] = HIDES(MATRIX),                          /* UTCSHIFT */
    [0x1e7] = HIDES(MATRIX),                          /* UTCCP */
    [0x1e9] = HIDES(MBARRIER),                        /* UTCBAR */
    [0x1ea] = HIDES(MATRIX),                          /* UTCHMMA and its kin */
    [0x1ed] = HIDES(MATRIX),                          /* STTM */
    [0x1ee] = HIDES(MATRIX),                          /* LDTM */
    [0x1f0] = PRODUCT,                                /* HGMMA */
    [0x1f1] = PRODUCT,                                /* IGMMA */
    [0x1f2] = PRODUCT,                                /* BGMMA */
    [0x1f3] = PRODUCT,                                /* QGMMA */
};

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
           entry->triggers_next_grid || entry->traits || entry->acquires || is_harmless(opcode);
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
    uint64_t modifiers = decoded->words[1];
    switch (rt_unpack(decoded->words[0], OPCODE)) {
    case OPCODE_VOTE:
    case OPCODE_VOTEU:
        decoded->traits = (modifiers & VOTE_FIELDS) == VOTE_ANY_OF_ALL ? TRAIT_LISTS_LANES : 0;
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
        decoded->flags = (uint16_t)((decoded->flags & RT_SITE_NO_RESULT) |
                                    (modifiers >> BULK_TO_SHARED_SHIFT & 1 ? RT_SITE_TRANSFER : 0));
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
