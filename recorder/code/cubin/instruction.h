/* Decodes one machine instruction, of any architecture from sm_75 to sm_121.
 *
 * The Sanitizer API's callbacks tell an access's address and size, but not its strength or
 * scope, and fences and branches have no callback. This module reads those from the
 * instruction's two 64-bit words. An instruction that it does not know is marked as unrecorded,
 * so that its kernel cannot pass as checked. A new one goes into one of the two tables in
 * instruction.c. */
#ifndef RACETAPE_CUBIN_INSTRUCTION_H
#define RACETAPE_CUBIN_INSTRUCTION_H

#include "racetape/records.h"
#include "recorder/abi/site_annotations.h"

#include <stdbool.h>
#include <stdint.h>

enum {
    INSTRUCTION_BYTES = 16,
    OPCODE_BITS = 9,
    ZERO_REGISTER = 0xff,
    THREAD_REGISTER_TAG = 0x05, /* In the top byte of a `mask_register`. */
};

/* Fields of the first word, as rt_unpack takes them. */
#define OPCODE 0, OPCODE_BITS
#define OPERAND_FORM 9, 3
#define RESULT 16, 8
#define FIRST_SOURCE 24, 8  /* Of an access, its base. */
#define SECOND_SOURCE 32, 8 /* Of a store, its data. */
#define IMMEDIATE 32, 32

/* Of the second. */
#define SPECIAL_REGISTER 8, 8

enum target {
    TARGET_NONE, /* Or in another section. */
    TARGET_AT_DISTANCE,
    TARGET_ANY_CALLEE,
};

enum {
    GUARD_ALWAYS = 7,
    GUARD_NEGATED = 8,
    GUARD_NEVER = GUARD_ALWAYS | GUARD_NEGATED,
};

/* Where a thread goes after the instruction. */
struct control {
    int32_t distance; /* In bytes, from the next instruction. */
    uint8_t target;
    uint8_t guard; /* A predicate, plus GUARD_NEGATED. */
    bool is_predicated;
    bool diverts; /* A thread that runs it does not fall through. A call does, in the end. */
    bool returns, exits;
};

/* What an instruction does besides its access, if it has one. */
enum trait {
    TRAIT_CALLS_BACK = 1 << 0,   /* It may have a callback, although it is no site. */
    TRAIT_SYNCHRONIZES = 1 << 1, /* At an mbarrier or the cluster's barrier. */
    TRAIT_ARRIVES = 1 << 2,      /* At an mbarrier, if the callback says so. */
    TRAIT_COMMITS = 1 << 3,      /* A group of bulk copies. */
    TRAIT_LISTS_LANES = 1 << 4,  /* A vote that gives the mask of active lanes. */
    TRAIT_YIELDS = 1 << 5,
    TRAIT_RETRIES = 1 << 6,     /* The compiler's own compare-and-swap, in a loop. */
    TRAIT_SKIPS_LANES = 1 << 7, /* Only some lanes name a row of its matrices. */
    TRAIT_JOINS_BLOCK = 1 << 8, /* A barrier without a count of threads. */
    TRAIT_IS_COLLECTIVE = 1 << 9,
    TRAIT_SPILLS = 1 << 10, /* An access to a slot of the stack whose address is not taken. */
};

struct instruction {
    uint8_t operation; /* enum rt_operation, or 0 if the instruction is no site. */
    uint8_t space;
    uint8_t scope;
    bool calls, waits_for_grid, triggers_next_grid;
    uint8_t releases, acquires; /* The scopes of a fence. */
    uint16_t traits;
    uint16_t signals;      /* The barriers at which a bar.arrive may arrive. */
    uint8_t proxy_spaces;  /* Those of a proxy fence. */
    uint8_t tensor_action; /* enum rt_tensor_action, or 0. */
    uint8_t awaited;       /* enum awaited_groups */
    uint8_t architecture;
    uint32_t flags; /* enum rt_site_flag */
    uint32_t unrecorded;
    uint32_t pointer;        /* As struct rt_site has it. */
    uint32_t expected_bytes; /* That it has an mbarrier expect; UINT32_MAX if that is not known. */
    uint32_t mask_register;  /* Where a collective's mask is, as its attribute says, or 0. */
    uint32_t narrow_mask;    /* Of a collective, if it is a number that lacks some lanes. */
    struct control control;
    uint64_t matrices[2]; /* The operands of a wgmma, as annotations; 0 if they are not known. */
    uint64_t value;       /* Of a store, as struct rt_site has it. */
    uint64_t words[2];
};

static inline bool is_atomic(const struct instruction *instruction) {
    return instruction->operation == RT_OP_ATOMIC ||
           instruction->operation == RT_OP_COMPARE_AND_SWAP;
}

/* Whether a thread that reaches it may have a callback there, and whether each that runs it has. */
bool may_call_back(const struct instruction *instruction);
bool surely_calls_back(const struct instruction *instruction);

bool is_nop(const uint8_t *code);
bool is_barrier_arrive(const uint8_t *code);

/* `architecture` is the compute capability times ten. */
struct instruction decode_instruction(const uint8_t *code, unsigned architecture);

/* The registers and predicates that a machine instruction reads and writes. */

/* These two err on the side of true. */
bool may_set_predicate(const struct instruction *instruction, unsigned predicate);
bool may_move_address(const struct instruction *instruction, const struct instruction *shared_load);

bool have_one_address(const struct instruction *shared_load, const struct instruction *other);

/* Whether its guard is one of the threads' predicates, and not one of the warp's. */
bool has_thread_guard(const struct instruction *instruction);

/* One of the three sources of an arithmetic instruction. */
struct source {
    enum {
        SOURCE_ZERO,
        SOURCE_REGISTER,
        SOURCE_UNIFORM,
        SOURCE_IMMEDIATE,
        SOURCE_CONSTANT
    } kind;
    unsigned reg;
    bool is_negated; /* If the instruction is a sum. */
};

struct source source_of(const struct instruction *instruction, unsigned which);

/* Which of the instruction's results the register gets, from 0, or -1 if none. */
int result_index(const struct instruction *instruction, unsigned reg, bool in_uniform);

/* Unlike that, it errs on the side of true. */
bool may_set_register(const struct instruction *instruction, unsigned reg, bool in_uniform);

bool loads_constant(uint64_t opcode);

/* Of one to four registers. */
bool is_plain_store(const struct instruction *instruction);

/* Of an access, or of a load of constants. */
unsigned bytes_of_access(const struct instruction *instruction);

struct constant_operand {
    unsigned bank, offset, size;
    unsigned index; /* A register that is added to the offset, or ZERO_REGISTER. */
    bool has_uniform_index;
};

/* False if the instruction reads no constant memory. */
bool find_constant_operand(const struct instruction *instruction, struct constant_operand *operand);

#endif
