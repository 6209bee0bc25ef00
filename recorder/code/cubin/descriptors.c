/* The callback of a wgmma tells only where its operands start. The rest of each descriptor is
 * nearly always fixed, and is traced back from the uniform registers that hold it. */
#include "recorder/code/cubin/analyses.h"

#include "racetape/matrices.h"
#include "recorder/code/cubin/values.h"

#define DESCRIPTORS 24, 6 /* In the first word: the first of four registers. */
#define DESCRIPTORS_OF_B_ALONE 32, 6
#define TRANSPOSES 61, 2
#define IS_SPARSE 9, 1 /* In the second */
#define SWIZZLE 62, 2  /* In a descriptor */

enum {
    FORM_WITH_A_IN_REGISTERS = 6,
    NO_DESCRIPTORS = 0x3f, /* In a product of nothing. */
    OPCODE_HGMMA = 0x1f0,
};

struct evaluators {
    struct evaluator exact, coarse;
};

/* The field, if all values agree on it, and else 0. `shift` is their place in the descriptor. */
static uint64_t common_field(struct values values, unsigned shift, uint64_t field) {
    uint64_t first = (uint64_t)values.items[0].number << shift & field;
    FOR_EACH (value, values)
        first = ((uint64_t)value->number << shift & field) == first ? first : 0;
    return first;
}

/* As an annotation, or 0 if it is not known. The leading offset shares its word with the start,
 * which changes by small terms. Libraries compute the base offset of a swizzle from the start. */
static uint64_t find_operand(struct evaluators *evaluators, size_t index, unsigned reg,
                             uint64_t shape) {
    struct values low = values_before(&evaluators->coarse, index, reg);
    struct values high = values_before(&evaluators->exact, index, reg + 1);
    uint64_t leading = common_field(low, 0, rt_pack(UINT64_MAX, RT_MATRIX_LEADING_OFFSET));
    uint64_t rest =
        common_field(high, 32,
                     rt_pack(UINT64_MAX, RT_MATRIX_STRIDE_OFFSET) |
                         rt_pack(UINT64_MAX, RT_MATRIX_BASE_OFFSET) | rt_pack(UINT64_MAX, SWIZZLE));
    uint64_t swizzle = rt_unpack(rest, SWIZZLE);
    bool is_exact = high.count == 1 && high.items[0].is_exact;
    if (swizzle ? !is_exact && !rt_unpack(rest, RT_MATRIX_STRIDE_OFFSET) : !is_exact || !leading)
        return 0;
    return (rest & ~rt_pack(UINT64_MAX, SWIZZLE)) | rt_pack(swizzle, RT_MATRIX_SWIZZLE) | leading |
           shape;
}

static void find_operands(struct evaluators *evaluators, struct instruction *product,
                          size_t index) {
    const uint64_t *words = product->words;
    bool has_a = rt_unpack(words[0], OPERAND_FORM) != FORM_WITH_A_IN_REGISTERS;
    uint64_t first =
        has_a ? rt_unpack(words[0], DESCRIPTORS) : rt_unpack(words[0], DESCRIPTORS_OF_B_ALONE);
    uint64_t transposes =
        rt_unpack(words[0], OPCODE) == OPCODE_HGMMA ? rt_unpack(words[0], TRANSPOSES) : 0;
    for (unsigned i = !has_a; first != NO_DESCRIPTORS && i < 2; i++) {
        uint64_t shape = rt_pack(i && rt_unpack(words[1], IS_SPARSE) ? 4 : 2, RT_MATRIX_DEPTH) |
                         rt_pack(transposes >> i, RT_MATRIX_TRANSPOSED);
        product->matrices[i] =
            find_operand(evaluators, index, UNIFORM_REGISTERS + (unsigned)first + 2 * i, shape);
        product->unrecorded |= product->matrices[i] ? 0U : RT_UNRECORDED_MATRIX;
    }
}

void find_descriptors(struct code *code) {
    struct evaluators evaluators = {{code}, {code, .is_coarse = true}};
    for (size_t i = 0; i < code->count; i++)
        if (code->instructions[i].flags & RT_SITE_MATRIX)
            find_operands(&evaluators, &code->instructions[i], i);
    evaluator_release(&evaluators.exact);
    evaluator_release(&evaluators.coarse);
}
