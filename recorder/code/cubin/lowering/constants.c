/* What a thread reads from the banks of constants and from special registers. */
#include "recorder/code/cubin/lowering/lowering.h"

#include "support/message.h"
#include "support/text.h"

enum {
    DRIVER_BANK = 0, /* The parameters follow the driver's own words. */
    LITERAL_BANK = 2,
    ADDRESS_BYTES = 8,
    /* Special registers. */
    FIRST_THREAD_INDEX = 0x21,
    FIRST_BLOCK_INDEX = 0x25,
    SHARED_WINDOW_HIGH = 0x2f,
    ALWAYS_ZERO = 0xff,
};

struct span {
    uint16_t start, end;
};

static bool is_within(const struct span *spans, size_t count, uint32_t start, uint32_t end) {
    for (size_t i = 0; i < count; i++)
        if (start >= spans[i].start && end <= spans[i].end)
            return true;
    return false;
}

/* The part of an address that starts at its byte `offset`. */
static uint32_t part_of_address(struct lowering *lowering, struct operation address,
                                uint32_t offset, unsigned bytes) {
    address.kind = OP_ADDRESS;
    return emit_value(lowering, (struct operation){OP_SHIFT_RIGHT, (uint8_t)(8 * bytes),
                                                   .sources = {emit_value(lowering, address)},
                                                   .number = offset % ADDRESS_BYTES * UINT64_C(8)});
}

static uint32_t read_driver_word(struct lowering *lowering, uint32_t offset, unsigned bytes) {
    /* The launch's shape, the stack, shared memory, the GPU's size, and the clusters. */
    static const struct span fixed[] = {{0, 0x18},      {0x28, 0x30},   {0x10c, 0x110},
                                        {0x114, 0x118}, {0x140, 0x168}, {0x188, 0x18c}};
    if (offset < 6 * sizeof(uint32_t) && bytes == sizeof(uint32_t)) /* The block's come first. */
        return emit_value(lowering,
                          (struct operation){OP_COMPUTE, WORD_BITS, .function = FUNCTION_EXTENT,
                                             .number = (offset / sizeof(uint32_t) + 3) % 6});
    bool is_hopper = lowering->cubin->architecture >= HOPPER;
    struct operation address = {.bytes = lowering->program.argument_bytes};
    switch (offset - offset % ADDRESS_BYTES) {
    case 0x18:
        address.memory = is_hopper ? MEMORY_GENERIC : MEMORY_SHARED;
        break;
    case 0x20:
        address.memory = MEMORY_LOCAL;
        break;
    case 0x198:
        address.memory = is_hopper ? MEMORY_ARGUMENTS : MEMORY_GENERIC;
        break;
    default:
        break;
    }
    if (address.memory)
        return part_of_address(lowering, address, offset, bytes);
    bool is_fixed = is_within(fixed, COUNT_OF(fixed) - (is_hopper ? 0 : 2), offset, offset + bytes);
    return emit_pair(lowering, is_fixed ? OP_COMPUTE : OP_VARYING, 8 * bytes, 0, 0);
}

size_t symbol_in_bank(const struct cubin *cubin, uint32_t offset) {
    const Elf_Data *relocations = cubin_named_data(cubin, ".rela.nv.constant4", "");
    relocations = relocations ? relocations : cubin_named_data(cubin, ".rel.nv.constant4", "");
    Elf64_Rela relocation;
    for (size_t i = 0; read_relocation(relocations, i, &relocation); i++)
        if (relocation.r_offset == offset)
            return ELF64_R_SYM(relocation.r_info);
    return 0;
}

/* MEMORY_GENERIC unless it is a variable of the module's own. */
static enum memory_kind memory_of_symbol(const struct cubin *cubin, size_t index) {
    struct symbol symbol = cubin_symbol(cubin, index);
    if (!index || symbol.type != STT_OBJECT || symbol.is_managed ||
        !starts_with(cubin_section_name(cubin, symbol.section), ".nv.global"))
        return MEMORY_GENERIC;
    return starts_with(symbol.name, MATH_TABLE_PREFIX) ? MEMORY_CONSTANT : MEMORY_VARIABLES;
}

uint32_t read_constant(struct lowering *lowering, struct operand constant, unsigned bytes,
                       uint32_t index) {
    uint32_t offset = constant.number;
    uint8_t bits = (uint8_t)(8 * bytes);
    struct operation load = {OP_LOAD, bits, .sources = {index}, .bytes = bytes, .number = offset};
    if (constant.bank == DRIVER_BANK && index) {
        /* The index may hold all of the offset, or make it negative. */
        struct operation start = {OP_ADDRESS, .memory = MEMORY_ARGUMENTS,
                                  .bytes = lowering->program.argument_bytes};
        load.memory = MEMORY_ARGUMENTS;
        load.sources[0] = emit_pair(lowering, OP_ADD, 0, emit_value(lowering, start), index);
        load.number = (uint64_t)(int16_t)offset - lowering->parameters_start;
        return emit_value(lowering, load);
    }
    if (constant.bank == DRIVER_BANK && offset < lowering->parameters_start)
        return read_driver_word(lowering, offset, bytes);
    if (constant.bank == DRIVER_BANK)
        return add_value(
            &lowering->program,
            (struct operation){OP_ARGUMENT, bits, .number = offset - lowering->parameters_start});
    if (constant.bank == PROGRAM_BANK) {
        load.memory = MEMORY_CONSTANT;
        load.sources[0] = index ? index : lowering->zero;
        return emit_value(lowering, load);
    }
    if (constant.bank != ADDRESS_BANK)
        return emit_pair(lowering, constant.bank == LITERAL_BANK ? OP_COMPUTE : OP_VARYING, bits,
                         index, 0);
    if (index)
        return emit_value(lowering, (struct operation){OP_COMPUTE, bits, .sources = {index},
                                                       .function = FUNCTION_FETCH});
    size_t symbol = symbol_in_bank(lowering->cubin, offset - offset % ADDRESS_BYTES);
    return part_of_address(lowering,
                           (struct operation){.memory = memory_of_symbol(lowering->cubin, symbol)},
                           offset, bytes);
}

void lower_constant_load(struct lowering *lowering) {
    const struct effects *effects = &lowering->effects;
    if (effects->sources[1].kind != OPERAND_CONSTANT || effects->bytes > ADDRESS_BYTES) {
        lowering->program.has_failed = true;
        return;
    }
    uint32_t index = effects->sources[0].kind == OPERAND_REGISTER
                         ? read_word(lowering, &effects->sources[0], 0)
                         : 0;
    uint32_t value = read_constant(lowering, effects->sources[1], effects->bytes, index);
    if (effects->bytes < sizeof(uint32_t) && modifier_bits(lowering, 9, 1)) /* With its sign. */
        value = emit_value(lowering,
                           (struct operation){OP_COMPUTE, WORD_BITS, .sources = {value},
                                              .function = FUNCTION_PERMUTE,
                                              .number = effects->bytes == 1 ? 0x8880 : 0x9910});
    set_results(lowering, value, 0, 0);
}

void lower_special_register(struct lowering *lowering) {
    /* The lane, the thread's and block's index, the size of shared memory, the masks of lanes, and
     * the block's rank. */
    static const struct span fixed[] = {{0, 1},       {0x20, 0x24}, {0x25, 0x28},
                                        {0x32, 0x33}, {0x38, 0x3d}, {0x88, 0x89}};
    unsigned special = modifier_bits(lowering, SPECIAL_REGISTER);
    bool is_fixed = is_within(fixed, COUNT_OF(fixed), special, special + 1);
    unsigned axis = special - FIRST_BLOCK_INDEX < 3    ? special - FIRST_BLOCK_INDEX
                    : special - FIRST_THREAD_INDEX < 3 ? special - FIRST_THREAD_INDEX + 3
                                                       : 6;
    if (axis < 6 && lowering->effects.result.words == 1)
        set_all_results(lowering,
                        (struct operation){OP_COMPUTE, .function = FUNCTION_INDEX, .number = axis});
    else if (special == SHARED_WINDOW_HIGH && lowering->effects.result.words == 1)
        set_results(lowering,
                    part_of_address(lowering, (struct operation){.memory = MEMORY_SHARED},
                                    sizeof(uint32_t), sizeof(uint32_t)),
                    0, 0);
    else
        set_all_results(lowering, (struct operation){special == ALWAYS_ZERO ? OP_CONSTANT
                                                     : is_fixed             ? OP_COMPUTE
                                                                            : OP_VARYING});
}
