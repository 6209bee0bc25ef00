/* Once in an interval, each SM samples one warp of one of its schedulers. The samples in which that
 * scheduler was busy tell how many instructions ran, and those in which the sampled warp issued
 * tell which. The latter are few, so the instructions of a basic block share them. */
#include "recorder/profile/command/command.h"

#include "recorder/code/cubin/analyses.h"

#include <math.h>
#include <stdlib.h>

#define SCHEDULERS_PER_SM 4
#define ASSUMED_ISSUES 2.0 /* Spread as all samples are, for a kernel that has hardly any. */
#define MOST_INSTRUCTIONS 1e17

struct tally {
    double weight;
    bool starts_block;
};

unsigned kinds_of_instruction(const struct instruction *instruction) {
    unsigned kinds = 1U << ANY_INSTRUCTION;
    if (instruction->flags & RT_SITE_MATRIX)
        return kinds | 1U << MATRIX_PRODUCT;
    if (instruction->space == RT_SPACE_SHARED)
        return kinds | 1U << SHARED_ACCESS;
    if (instruction->space != RT_SPACE_NONE || instruction->unrecorded & RT_UNRECORDED_BULK_COPY)
        return kinds | 1U << GLOBAL_ACCESS;
    bool synchronizes = instruction->operation == RT_OP_BARRIER ||
                        instruction->operation == RT_OP_SYNCWARP || instruction->releases ||
                        instruction->traits & (TRAIT_SYNCHRONIZES | TRAIT_CALLS_BACK);
    return synchronizes ? kinds | 1U << SYNCHRONIZATION : kinds;
}

/* The jump to itself that ends each function is no loop. */
static unsigned kinds_in_context(const struct code *code, size_t index,
                                 enum addressing addressing) {
    const struct instruction *instruction = &code->instructions[index];
    unsigned kinds = kinds_of_instruction(instruction);
    bool is_shared = instruction->space == RT_SPACE_SHARED;
    if (addressing == ADDRESSING_DATA_BOUND)
        kinds |= 1U << (is_shared ? DATA_BOUND_SHARED : DATA_BOUND_GLOBAL);
    if (addressing == ADDRESSING_CLAMPED && !is_shared)
        kinds |= 1U << CLAMPED_GLOBAL;
    return jump_target(code, index) < index ? kinds | 1U << BACKWARD_JUMP : kinds;
}

/* Returns the busy samples. */
static double weigh_instructions(const struct profiled_kernel *kernel, const struct code *code,
                                 uint64_t cubin, struct tally *tallies) {
    double samples = 0;
    double busy = 0;
    FOR_EACH (pc, kernel->pcs)
        samples += pc->cubin == cubin ? (double)pc->samples : 0;
    FOR_EACH (pc, kernel->pcs) {
        uint64_t index = pc->offset / INSTRUCTION_BYTES;
        if (pc->cubin != cubin || !pc->samples || index >= code->count)
            continue;
        tallies[index].weight +=
            (double)pc->issued + ASSUMED_ISSUES * (double)pc->samples / samples;
        busy += (double)pc->busy;
    }
    return busy;
}

static void share_within_blocks(const struct code *code, struct tally *tallies) {
    for (size_t i = 0; i < code->count; i++) {
        const struct control *control = &code->instructions[i].control;
        tallies[jump_target(code, i)].starts_block = true;
        tallies[i + 1].starts_block |= control->diverts || control->target != TARGET_NONE;
    }
    for (size_t start = 0, end = 0; start < code->count; start = end) {
        double sum = tallies[end++].weight;
        while (end < code->count && !tallies[end].starts_block)
            sum += tallies[end++].weight;
        for (size_t i = start; i < end; i++)
            tallies[i].weight = sum / (double)(end - start);
    }
}

static void count_kinds(struct profiled_kernel *kernel, const struct code *code,
                        const struct tally *tallies, const enum addressing *addressings,
                        double executed) {
    double weights[INSTRUCTION_KINDS] = {0};
    bool is_counted = kernel->in_code[ANY_INSTRUCTION] != 0; /* In another module. */
    for (size_t i = 0; i < code->count; i++) {
        unsigned kinds = kinds_in_context(code, i, addressings[i]);
        for (size_t kind = 0; kind < INSTRUCTION_KINDS; kind++) {
            weights[kind] += kinds >> kind & 1 ? tallies[i].weight : 0;
            kernel->in_code[kind] += is_counted ? 0 : kinds >> kind & 1;
        }
    }
    for (size_t kind = 0; executed > 0 && kind < INSTRUCTION_KINDS; kind++)
        kernel->executed[kind] += (uint64_t)(executed * (weights[kind] / weights[ANY_INSTRUCTION]));
}

bool count_instructions(struct profiled_kernel *kernel, const struct code *code, uint64_t cubin,
                        uint64_t interval_cycles) {
    enum addressing *addressings = find_addressings(code);
    struct tally *tallies = addressings ? calloc(code->count + 1, sizeof *tallies) : NULL;
    if (tallies) {
        double busy = weigh_instructions(kernel, code, cubin, tallies);
        share_within_blocks(code, tallies);
        count_kinds(kernel, code, tallies, addressings,
                    fmin(busy * (double)interval_cycles * SCHEDULERS_PER_SM, MOST_INSTRUCTIONS));
    }
    free(addressings);
    free(tallies);
    return tallies != NULL;
}
