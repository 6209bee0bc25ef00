#include "recorder/code/cubin/effect_decoder.h"

#include "support/message.h"

#define GUARD 12, 4 /* In the first word */
#define CONSTANT_OFFSET 38, 16
#define CONSTANT_BANK 54, 5
#define SECOND_IS_NEGATED 63, 1
#define FIRST_IS_NEGATED 8, 1 /* In the second */
#define THIRD_IS_NEGATED 11, 1
#define ACCESS_SIZE 9, 3
#define SHARED_SHIFT 14, 2

/* An opcode's operands are spelled in letters, of which a capital stands for two words:
 *
 *   d      the result             p q    the flags, which are predicates that it sets
 *   a b c  the sources            x y z  the conditions, which are predicates that it reads
 *   m      as b, in an instruction that has no c
 *   u      all that follows is uniform, as is the guard
 *   v      only the results are
 *   g s    an address in global or generic memory, or in shared or local memory
 *   t      the data of a store, as b
 *   *      decode_special_operands has more to say */
static const struct {
    uint8_t effect;
    const char *operands;
} opcodes[1 << OPCODE_BITS] = {
    [0x002] = {EFFECT_MOVE, "dm*"},               /* MOV */
    [0x003] = {EFFECT_PACK, "dam*"},              /* P2R */
    [0x004] = {EFFECT_UNPACK, "am*"},             /* R2P */
    [0x005] = {EFFECT_READ_SPECIAL, "d*"},        /* CS2R */
    [0x006] = {EFFECT_EXCHANGE, "dpx"},           /* VOTE */
    [0x007] = {EFFECT_SELECT, "damx"},            /* SEL */
    [0x008] = {EFFECT_COMPUTE, "damx"},           /* FSEL */
    [0x009] = {EFFECT_COMPUTE, "damx"},           /* FMNMX */
    [0x00a] = {EFFECT_COMPUTE, "damx"},           /* FSET */
    [0x00b] = {EFFECT_COMPUTE, "pqamx"},          /* FSETP */
    [0x00c] = {EFFECT_COMPARE, "pqamxz"},         /* ISETP */
    [0x00f] = {EFFECT_COMPUTE, "dabcx"},          /* VIMNMX3 */
    [0x010] = {EFFECT_ADD, "dpqabcxy"},           /* IADD3 */
    [0x011] = {EFFECT_SCALE, "dpabcx*"},          /* LEA */
    [0x012] = {EFFECT_LOGIC, "dpabcx"},           /* LOP3 */
    [0x013] = {EFFECT_COMPUTE, "dm"},             /* IABS */
    [0x014] = {EFFECT_COMPUTE, "dpabc"},          /* VABSDIFF */
    [0x015] = {EFFECT_COMPUTE, "dpabc"},          /* VABSDIFF4 */
    [0x016] = {EFFECT_PERMUTE, "dabc"},           /* PRMT */
    [0x017] = {EFFECT_COMPUTE, "damx"},           /* IMNMX */
    [0x019] = {EFFECT_SHIFT, "dabc"},             /* SHF */
    [0x01a] = {EFFECT_COMPUTE, "dam"},            /* SGXT */
    [0x01b] = {EFFECT_COMPUTE, "dam"},            /* BMSK */
    [0x01c] = {EFFECT_PREDICATE_LOGIC, "pqxyz*"}, /* PLOP3 */
    [0x01d] = {EFFECT_COMPUTE, "pqmxz*"},         /* PLOP3, of signs */
    [0x01e] = {EFFECT_COMPUTE, "pqbcx"},
    [0x01f] = {EFFECT_COMPUTE, "pqabc"},
    [0x020] = {EFFECT_COMPUTE, "dam"},            /* FMUL */
    [0x021] = {EFFECT_COMPUTE, "dam"},            /* FADD */
    [0x023] = {EFFECT_COMPUTE, "dabc"},           /* FFMA */
    [0x024] = {EFFECT_PRODUCT, "dabcx"},          /* IMAD */
    [0x025] = {EFFECT_PRODUCT, "DpabCx"},         /* IMAD.WIDE */
    [0x026] = {EFFECT_COMPUTE, "dabc"},           /* IDP */
    [0x027] = {EFFECT_COMPUTE, "dpabCx"},         /* IMAD.HI */
    [0x028] = {EFFECT_COMPUTE, "DAM"},            /* DMUL */
    [0x029] = {EFFECT_COMPUTE, "DAC"},            /* DADD */
    [0x02a] = {EFFECT_COMPUTE, "pqAMx"},          /* DSETP */
    [0x02b] = {EFFECT_COMPUTE, "DABC"},           /* DFMA */
    [0x02d] = {EFFECT_COMPUTE, ""},               /* PREEXIT */
    [0x02e] = {EFFECT_COMPUTE, ""},               /* ACQBULK */
    [0x02f] = {EFFECT_COMPUTE, "px*"},            /* ELECT */
    [0x030] = {EFFECT_COMPUTE, "dam"},            /* HADD2 */
    [0x031] = {EFFECT_COMPUTE, "dabc*"},          /* HFMA2 */
    [0x032] = {EFFECT_COMPUTE, "dam"},            /* HMUL2 */
    [0x033] = {EFFECT_COMPUTE, "damx"},           /* HSET2 */
    [0x034] = {EFFECT_COMPUTE, "pqamx"},          /* HSETP2 */
    [0x035] = {EFFECT_COMPUTE, "dabc*"},          /* HFMA2.MMA */
    [0x036] = {EFFECT_ADD, "dam*"},               /* VIADD */
    [0x037] = {EFFECT_MULTIPLY, "dabc*"},         /* IMMA */
    [0x038] = {EFFECT_COMPUTE, "dm"},             /* I2I */
    [0x039] = {EFFECT_COMPUTE, "dabc"},           /* I2IP */
    [0x03a] = {EFFECT_COMPUTE, "da"},             /* MOVM */
    [0x03b] = {EFFECT_LOAD, "ds*"},               /* LDSM */
    [0x03c] = {EFFECT_MULTIPLY, "dabc*"},         /* HMMA */
    [0x03e] = {EFFECT_COMPUTE, "dabc"},           /* F2FP */
    [0x03f] = {EFFECT_MULTIPLY, "dabc*"},         /* DMMA */
    [0x040] = {EFFECT_COMPUTE, "damx*"},          /* HMNMX2 */
    [0x043] = {EFFECT_COMPUTE, "dabc"},           /* F2IP */
    [0x044] = {EFFECT_STORE, "st*"},              /* STSM */
    [0x045] = {EFFECT_COMPUTE, "dm"},             /* I2FP */
    [0x046] = {EFFECT_COMPUTE, "dabcx"},          /* VIADDMNMX */
    [0x047] = {EFFECT_COMPUTE, "dabcx"},          /* VHMNMX */
    [0x048] = {EFFECT_COMPUTE, "damx"},           /* VIMNMX */
    [0x082] = {EFFECT_MOVE, "udm"},               /* UMOV */
    [0x083] = {EFFECT_PACK, "udam*"},             /* UP2UR */
    [0x084] = {EFFECT_UNPACK, "uam*"},            /* UR2UP */
    [0x086] = {EFFECT_EXCHANGE, "vdpx"},          /* VOTEU */
    [0x087] = {EFFECT_SELECT, "udamx"},           /* USEL */
    [0x08c] = {EFFECT_COMPARE, "upqamxz"},        /* UISETP */
    [0x090] = {EFFECT_ADD, "udpqabcxy"},          /* UIADD3 */
    [0x091] = {EFFECT_SCALE, "udpabcx*"},         /* ULEA */
    [0x092] = {EFFECT_LOGIC, "udpabcx"},          /* ULOP3 */
    [0x096] = {EFFECT_PERMUTE, "udabc"},          /* UPRMT */
    [0x097] = {EFFECT_ADD, "uDpqABCxy"},          /* UIADD3.64 */
    [0x099] = {EFFECT_SHIFT, "udabc"},            /* USHF */
    [0x09a] = {EFFECT_COMPUTE, "udam"},           /* USGXT */
    [0x09b] = {EFFECT_COMPUTE, "udam"},           /* UBMSK */
    [0x09c] = {EFFECT_PREDICATE_LOGIC, "upqxyz"}, /* UPLOP3 */
    [0x0a4] = {EFFECT_PRODUCT, "udabcx"},         /* UIMAD */
    [0x0a5] = {EFFECT_PRODUCT, "uDpabCx"},        /* UIMAD.WIDE */
    [0x0b9] = {EFFECT_READ_CONSTANT, "udm"},      /* ULDC */
    [0x0bb] = {EFFECT_READ_CONSTANT, "udam"},     /* ULDC with an index */
    [0x0bd] = {EFFECT_COMPUTE, "udpm"},           /* UFLO */
    [0x0be] = {EFFECT_COMPUTE, "udm"},            /* UBREV */
    [0x0bf] = {EFFECT_COMPUTE, "udm"},            /* UPOPC */
    [0x0ca] = {EFFECT_MOVE, "vda*"},              /* R2UR */
    [0x100] = {EFFECT_COMPUTE, "dpm"},            /* FLO */
    [0x101] = {EFFECT_COMPUTE, "dm"},             /* BREV */
    [0x102] = {EFFECT_COMPUTE, "pam"},            /* FCHK */
    [0x104] = {EFFECT_COMPUTE, "dm"},             /* F2F */
    [0x105] = {EFFECT_COMPUTE, "dm"},             /* F2I */
    [0x106] = {EFFECT_COMPUTE, "dm"},             /* I2F */
    [0x107] = {EFFECT_COMPUTE, "dm"},             /* FRND */
    [0x108] = {EFFECT_COMPUTE, "dm"},             /* MUFU */
    [0x109] = {EFFECT_COMPUTE, "dm"},             /* POPC */
    [0x110] = {EFFECT_COMPUTE, "dm*"},            /* F2F, for 64 bits */
    [0x111] = {EFFECT_COMPUTE, "dm*"},            /* F2I */
    [0x112] = {EFFECT_COMPUTE, "dm*"},            /* I2F */
    [0x113] = {EFFECT_COMPUTE, "DM"},             /* FRND */
    [0x118] = {EFFECT_COMPUTE, ""},               /* NOP */
    [0x119] = {EFFECT_READ_SPECIAL, "d"},         /* S2R */
    [0x11a] = {EFFECT_COMPUTE, ""},               /* DEPBAR */
    [0x11b] = {EFFECT_COMPUTE, "x"},              /* ENDCOLLECTIVE */
    [0x11c] = {EFFECT_READ_BARRIER, "dp*"},       /* B2R */
    [0x11d] = {EFFECT_BARRIER, "*"},              /* BAR */
    [0x141] = {EFFECT_COMPUTE, "x"},              /* BSYNC */
    [0x142] = {EFFECT_COMPUTE, "x"},              /* BREAK */
    [0x143] = {EFFECT_CALL, "x*"},                /* CALL.ABS */
    [0x144] = {EFFECT_CALL, "x*"},                /* CALL.REL */
    [0x145] = {EFFECT_COMPUTE, "x"},              /* BSSY */
    [0x146] = {EFFECT_COMPUTE, "x"},              /* YIELD */
    [0x147] = {EFFECT_BRANCH, "x*"},              /* BRA */
    [0x148] = {EFFECT_COMPUTE, "x*"},             /* WARPSYNC */
    [0x149] = {EFFECT_COMPUTED_BRANCH, "Ax"},     /* BRX */
    [0x14d] = {EFFECT_EXIT, "x"},                 /* EXIT */
    [0x14e] = {EFFECT_COMPUTE, "D"},              /* LEPC */
    [0x150] = {EFFECT_RETURN, "Ax*"},             /* RET */
    [0x155] = {EFFECT_VARY, "d"},                 /* BMOV */
    [0x156] = {EFFECT_COMPUTE, "m"},              /* BMOV */
    [0x158] = {EFFECT_COMPUTED_BRANCH, "x*"},     /* BRXU */
    [0x15c] = {EFFECT_EXIT, "*"},                 /* BPT */
    [0x15d] = {EFFECT_COMPUTE, "mx"},             /* NANOSLEEP */
    [0x180] = {EFFECT_LOAD, "dg*"},               /* LD */
    [0x181] = {EFFECT_LOAD, "dpg*"},              /* LDG */
    [0x182] = {EFFECT_READ_CONSTANT, "dam"},      /* LDC */
    [0x183] = {EFFECT_LOAD, "ds"},                /* LDL */
    [0x184] = {EFFECT_LOAD, "ds"},                /* LDS */
    [0x185] = {EFFECT_STORE, "gt*"},              /* ST */
    [0x186] = {EFFECT_STORE, "gt"},               /* STG */
    [0x187] = {EFFECT_STORE, "st"},               /* STL */
    [0x188] = {EFFECT_STORE, "st"},               /* STS */
    [0x189] = {EFFECT_EXCHANGE, "dpa*"},          /* SHFL */
    [0x18a] = {EFFECT_ATOMIC, "dpgt"},            /* ATOM */
    [0x18b] = {EFFECT_ATOMIC, "dpgt*"},           /* ATOM.CAS */
    [0x18c] = {EFFECT_ATOMIC, "dst*"},            /* ATOMS */
    [0x18d] = {EFFECT_ATOMIC, "dst*"},            /* ATOMS.CAS */
    [0x18e] = {EFFECT_ATOMIC, "gt"},              /* RED */
    [0x18f] = {EFFECT_COMPUTE, "a*"},             /* CCTL */
    [0x192] = {EFFECT_COMPUTE, ""},               /* MEMBAR */
    [0x1a1] = {EFFECT_EXCHANGE, "dpa*"},          /* MATCH */
    [0x1a2] = {EFFECT_ATOMIC, "dpgt"},            /* ATOM, floating point */
    [0x1a3] = {EFFECT_ATOMIC, "dpgt"},            /* ATOMG, floating point */
    [0x1a6] = {EFFECT_ATOMIC, "gt"},              /* REDG, floating point */
    [0x1a7] = {EFFECT_MBARRIER, "st*"},           /* SYNCS */
    [0x1a8] = {EFFECT_ATOMIC, "dpgt"},            /* ATOMG */
    [0x1a9] = {EFFECT_ATOMIC, "dpgt*"},           /* ATOMG.CAS */
    [0x1aa] = {EFFECT_COMPUTE, "dpA*"},           /* QSPC */
    [0x1ab] = {EFFECT_COMPUTE, ""},               /* ERRBAR */
    [0x1ae] = {EFFECT_COPY, "x*"},                /* LDGSTS */
    [0x1af] = {EFFECT_COMPUTE, ""},               /* LDGDEPBAR */
    [0x1b0] = {EFFECT_MBARRIER, "s"},             /* ARRIVES */
    [0x1b1] = {EFFECT_MBARRIER, "s*"},            /* SYNCS.CCTL */
    [0x1b2] = {EFFECT_MBARRIER, "uDM*"},          /* SYNCS.EXCH */
    [0x1b4] = {EFFECT_TENSOR_COPY, "uA*"},        /* UTMALDG */
    [0x1b5] = {EFFECT_TENSOR_COPY, "uA*"},        /* UTMASTG */
    [0x1b6] = {EFFECT_TENSOR_COPY, "uA*"},        /* UTMAREDG */
    [0x1b7] = {EFFECT_COMPUTE, "u"},              /* UTMACMDFLUSH */
    [0x1b8] = {EFFECT_COMPUTE, "uA*"},            /* UTMAPF */
    [0x1b9] = {EFFECT_COMPUTE, "uA"},             /* UTMACCTL */
    [0x1ba] = {EFFECT_COPY, "uc*"},               /* UBLKCP */
    [0x1bb] = {EFFECT_COPY, "uc*"},               /* UBLKRED */
    [0x1bc] = {EFFECT_COMPUTE, "uAc*"},           /* UBLKPF */
    [0x1bd] = {EFFECT_STORE, "t*"},               /* STAS */
    [0x1be] = {EFFECT_ATOMIC, "t*"},              /* REDAS */
    [0x1c2] = {EFFECT_MOVE, "vda*"},              /* R2UR, before Hopper */
    [0x1c3] = {EFFECT_READ_SPECIAL, "ud"},        /* S2UR */
    [0x1c4] = {EFFECT_EXCHANGE, "vda"},           /* REDUX */
    [0x1c5] = {EFFECT_COMPUTE, ""},               /* WARPGROUP */
    [0x1c6] = {EFFECT_COMPUTE, ""},               /* FENCE */
    [0x1c7] = {EFFECT_COMPUTE, "u"},              /* UCGABAR */
    [0x1c8] = {EFFECT_VARY, "upm"},               /* USETMAXREG */
    [0x1c9] = {EFFECT_COMPUTE, "um"},             /* USETSHMSZ */
    [0x1f0] = {EFFECT_MULTIPLY, "d*"},            /* HGMMA */
    [0x1f1] = {EFFECT_MULTIPLY, "d*"},            /* IGMMA */
    [0x1f3] = {EFFECT_MULTIPLY, "d*"},            /* QGMMA */
};

static struct operand as_result(struct operand operand) {
    return operand.kind == OPERAND_REGISTER ? operand : (struct operand){0};
}

static struct operand negated_if(uint64_t is_negated, struct operand operand) {
    operand.is_negated = is_negated;
    return operand;
}

/* The field of the second source may hold any kind of operand, as the form says. */
static struct operand middle_source(const struct decoder *decoder, unsigned words) {
    static const uint8_t kinds[8] = {OPERAND_REGISTER, OPERAND_REGISTER, OPERAND_NUMBER,
                                     OPERAND_CONSTANT, OPERAND_NUMBER,   OPERAND_CONSTANT,
                                     OPERAND_REGISTER, OPERAND_REGISTER};
    uint64_t word = decoder->words[0];
    if (kinds[decoder->form] == OPERAND_NUMBER)
        return number_operand(rt_unpack(word, IMMEDIATE), words);
    if (kinds[decoder->form] == OPERAND_CONSTANT)
        return (struct operand){
            OPERAND_CONSTANT, (uint8_t)words, (uint8_t)rt_unpack(word, CONSTANT_BANK),
            rt_unpack(word, SECOND_IS_NEGATED), (uint32_t)rt_unpack(word, CONSTANT_OFFSET)};
    return negated_if(
        rt_unpack(word, SECOND_IS_NEGATED),
        register_operand(rt_unpack(word, SECOND_SOURCE), words,
                         decoder->has_uniform_sources || decoder->form > FORM_OF_REGISTERS));
}

/* Where c is no register of the instruction's own kind, it swaps fields with b. */
static struct operand one_of_three(const struct decoder *decoder, bool is_third, unsigned words) {
    static const bool swaps[8] = {[2] = true, [3] = true, [7] = true};
    if (is_third == swaps[decoder->form])
        return middle_source(decoder, words);
    return negated_if(
        modifier(decoder, THIRD_IS_NEGATED),
        register_operand(modifier(decoder, THIRD_SOURCE), words, decoder->has_uniform_sources));
}

/* Beside a uniform register, the thread's may be a single word. */
static void decode_long_address(struct decoder *decoder) {
    struct effects *effects = &decoder->effects;
    bool has_uniform = modifier(decoder, HAS_UNIFORM_OPERAND);
    bool is_atomic = effects->kind == EFFECT_ATOMIC;
    bool is_long = modifier(decoder, is_atomic && effects->flags[0].words ? 6 : 26, 1);
    effects->addresses[0] = plain_address(decoder, !has_uniform || is_long ? 2 : 1);
    if (has_uniform)
        decode_addend(decoder, &effects->addresses[0], 2,
                      decoder->architecture >= AMPERE && modifier(decoder, is_atomic ? 7 : 12, 1));
    if (!modifier(decoder, HAS_LONG_ADDRESS))
        effects->kind = EFFECT_UNKNOWN;
}

static void decode_short_address(struct decoder *decoder) {
    struct address *address = &decoder->effects.addresses[0];
    *address = plain_address(decoder, 1);
    if (!address->space)
        address->space =
            decoder->effects.kind == EFFECT_MBARRIER ? RT_SPACE_SHARED : RT_SPACE_LOCAL;
    else if (address->space == RT_SPACE_SHARED && decoder->architecture < HOPPER &&
             !(decoder->instruction->flags & RT_SITE_WARP_WIDE) && modifier(decoder, SHARED_SHIFT))
        address->shift = (uint8_t)(modifier(decoder, SHARED_SHIFT) + 1);
    if (modifier(decoder, HAS_UNIFORM_OPERAND))
        decode_addend(decoder, address, 1, false);
}

void decode_letter(struct decoder *decoder, char letter) {
    struct effects *effects = &decoder->effects;
    unsigned words = letter >= 'A' && letter <= 'Z' ? 2 : 1;
    uint64_t word = decoder->words[0];
    switch (words == 2 ? letter - 'A' + 'a' : letter) {
    case 'u':
        decoder->has_uniform_sources = decoder->has_uniform_results = true;
        break;
    case 'v':
        decoder->has_uniform_results = true;
        break;
    case 'd':
        effects->result =
            register_operand(rt_unpack(word, RESULT), words, decoder->has_uniform_results);
        break;
    case 'p':
    case 'q':
        effects->flags[letter - 'p'] =
            predicate(modifier(decoder, letter == 'p' ? 17 : 20, 3), decoder->has_uniform_results);
        break;
    case 'a':
        effects->sources[0] = negated_if(
            modifier(decoder, FIRST_IS_NEGATED),
            register_operand(rt_unpack(word, FIRST_SOURCE), words, decoder->has_uniform_sources));
        break;
    case 'b':
        effects->sources[1] = one_of_three(decoder, false, words);
        break;
    case 'c':
        effects->sources[2] = one_of_three(decoder, true, words);
        break;
    case 'm':
        effects->sources[1] = middle_source(decoder, words);
        break;
    case 't':
        effects->sources[1] = thread_register(rt_unpack(word, SECOND_SOURCE), 1);
        break;
    case 'x':
    case 'y':
    case 'z':
        effects->conditions[letter - 'x'] = predicate(modifier(decoder,
                                                               letter == 'x'   ? 23
                                                               : letter == 'y' ? 13
                                                                               : 4,
                                                               4),
                                                      decoder->has_uniform_sources);
        break;
    case 'g':
        decode_long_address(decoder);
        break;
    case 's':
        decode_short_address(decoder);
        break;
    default:
        break;
    }
}

/* 0 if it is not known. */
static unsigned bytes_of_atomic(const struct decoder *decoder) {
    static const uint8_t of_integers[8] = {4, 4, 8, 8, 16};
    static const uint8_t of_floats[16] = {4, 8, 16, 4, 8, 16, [9] = 4, 8, 16, 4, 8, 16, 8};
    static const uint8_t before_hopper[8] = {4, 4, 8, 4, 4, 8, 8};
    bool is_float =
        decoder->opcode == 0x1a2 || decoder->opcode == 0x1a3 || decoder->opcode == 0x1a6;
    return is_float                          ? of_floats[modifier(decoder, 9, 4)]
           : decoder->architecture >= HOPPER ? of_integers[modifier(decoder, ACCESS_SIZE)]
                                             : before_hopper[modifier(decoder, ACCESS_SIZE)];
}

/* A sum or comparison ignores the carry's fields unless it continues another. */
static void drop_unused_carries(struct decoder *decoder) {
    struct effects *effects = &decoder->effects;
    if (effects->kind == EFFECT_COMPARE && !modifier(decoder, 8, 1))
        effects->conditions[2] = (struct operand){0};
    if ((effects->kind == EFFECT_ADD || effects->kind == EFFECT_SCALE ||
         effects->kind == EFFECT_PRODUCT) &&
        !modifier(decoder, 10, 1))
        effects->conditions[0] = effects->conditions[1] = (struct operand){0};
}

static bool fits(const struct operand *operand) {
    return operand->kind != OPERAND_REGISTER || operand->number >= PREDICATES ||
           operand->number + operand->words <=
               (operand->number < UNIFORM_REGISTERS ? ZERO_REGISTER : PREDICATES);
}

struct effects effects_of(const struct instruction *instruction) {
    unsigned architecture = instruction->architecture;
    const uint64_t *words = instruction->words;
    struct decoder decoder = {instruction, words, architecture,
                              (unsigned)rt_unpack(words[0], OPCODE),
                              (unsigned)rt_unpack(words[0], OPERAND_FORM)};
    struct effects *effects = &decoder.effects;
    const char *letter = opcodes[decoder.opcode].operands;
    if (!letter || architecture < TURING || architecture > HOPPER)
        return (struct effects){0};
    effects->kind = opcodes[decoder.opcode].effect;
    for (; *letter && *letter != '*'; letter++)
        decode_letter(&decoder, *letter);
    if (effects->kind == EFFECT_ATOMIC)
        set_size(effects, bytes_of_atomic(&decoder));
    else if (effects->kind == EFFECT_LOAD || effects->kind == EFFECT_STORE ||
             effects->kind == EFFECT_READ_CONSTANT)
        set_size(effects, bytes_of_access(instruction));
    if (*letter)
        decode_special_operands(&decoder);
    drop_unused_carries(&decoder);
    effects->guard = predicate(rt_unpack(words[0], GUARD), decoder.has_uniform_sources);
    effects->result = as_result(effects->result);
    effects->flags[0] = as_result(effects->flags[0]);
    effects->flags[1] = as_result(effects->flags[1]);
    bool has_computed_bank = modifier(&decoder, HAS_UNIFORM_OPERAND) && decoder.opcode != 0x0bb;
    bool is_valid = effects->kind && fits(&effects->result);
    for (size_t i = 0; i < COUNT_OF(effects->sources); i++)
        is_valid &= fits(&effects->sources[i]) &&
                    !(effects->sources[i].kind == OPERAND_CONSTANT && has_computed_bank);
    return is_valid ? *effects : (struct effects){0};
}
