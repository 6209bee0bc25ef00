/* What a warp loads or stores as a matrix: ldmatrix, stmatrix, wmma and the operands of wgmma. */
#include "recorder/code/rewrite/steps.h"

#include "racetape/matrices.h"

#include <stdlib.h>
#include <string.h>

enum {
    PRODUCT_ROWS = 64,
    PRODUCT_DEPTH = 2,    /* In units. */
    DEPTH_OF_HALVES = 16, /* In elements of 16 bits, which alone can be transposed. */
};

static void add_rows(struct rewriter *rewriter, struct rt_step step, uint64_t rows,
                     uint64_t row_bytes) {
    bool reads = has_destination(rewriter->statement);
    step.site =
        add_site(rewriter, (struct rt_site){.operation = reads ? RT_OP_LOAD : RT_OP_STORE,
                                            .space = space_of_instruction(rewriter->statement),
                                            .flags = RT_SITE_WARP_WIDE});
    step.flags |= reads ? RT_ACCESS_READ : RT_ACCESS_WRITE;
    step.lanes = first_bytes(rows);
    for (uint64_t done = 0; done < row_bytes; done += UNIT_BYTES, step.offset += UNIT_BYTES) {
        step.bytes = first_bytes(row_bytes - done) & first_bytes(UNIT_BYTES);
        add_step(rewriter, step);
    }
}

void record_matrix_rows(struct rewriter *rewriter) {
    const struct statement *statement = rewriter->statement;
    uint64_t matrices = has_modifier(statement, "x4") ? 4 : has_modifier(statement, "x2") ? 2 : 1;
    struct rt_step step = step_at(rewriter, operand(rewriter, has_destination(statement)),
                                  form_of_space(rewriter, space_of_instruction(statement)));
    add_rows(rewriter, step, matrices * (has_modifier(statement, "m16n16") ? 16 : 8), UNIT_BYTES);
}

struct shape {
    uint64_t m, n, k;
};

static struct shape shape_of(const struct rewriter *rewriter) {
    const char *at = rewriter->statement->opcode;
    while ((at = strstr(at + 1, ".m")) && (at[2] < '1' || at[2] > '9'))
        continue;
    char *rest = NULL;
    struct shape shape = {at ? strtoull(at + 2, &rest, 10) : 0};
    shape.n = rest && *rest == 'n' ? strtoull(rest + 1, &rest, 10) : 0;
    shape.k = rest && *rest == 'k' ? strtoull(rest + 1, NULL, 10) : 0;
    if (!shape.k || shape.m > 64 || shape.n > 256 || shape.k > 512)
        refuse_instruction(rewriter->arena, rewriter->statement);
    return shape;
}

/* Which lane gets which element is not specified, so each lane stands for a row. */
void record_matrix_tile(struct rewriter *rewriter) {
    const struct statement *statement = rewriter->statement;
    struct shape shape = shape_of(rewriter);
    uint64_t height = has_modifier(statement, "b") ? shape.k : shape.m;
    uint64_t width = has_modifier(statement, "a") ? shape.k : shape.n;
    bool by_columns = has_modifier(statement, "col");
    uint64_t length = by_columns ? height : width;
    unsigned bits = type_bits(statement);
    enum form form = form_of_space(rewriter, space_of_instruction(statement));
    const struct operand *address = operand(rewriter, has_destination(statement));
    const struct operand *stride = statement->operands.count > 2 ? operand(rewriter, 2) : NULL;
    load_address(rewriter, address, form, 0);
    if (stride)
        load_number(rewriter, "%rt_x", stride);
    else
        emit(rewriter, "mov.u32 %%rt_x, %u;\n", (unsigned)length);
    emit(rewriter,
         "mov.u32 %%rt_y, %%laneid;\nmul.lo.u32 %%rt_y, %%rt_y, %u;\n"
         "mul.wide.u32 %%rt_u, %%rt_x, %%rt_y;\nshr.u64 %%rt_u, %%rt_u, 3;\n%s",
         bits,
         form >= FORM_SHARED ? "cvt.u32.u64 %rt_x, %rt_u;\nadd.u32 %rt_w, %rt_w, %rt_x;\n"
                             : "add.u64 %rt_v, %rt_v, %rt_u;\n");
    bool is_fixed = is_invariant(rewriter, address) && (!stride || is_invariant(rewriter, stride));
    add_rows(rewriter, step_at_loaded(rewriter, form, is_fixed), by_columns ? width : height,
             length * bits / 8);
}

/* Only the GPU knows the swizzle, and so how many pieces a transposed operand has. */
static void add_product_operand(struct rewriter *rewriter, uint64_t site,
                                const struct operand *descriptor, uint64_t rows, uint64_t depth,
                                bool is_transposed) {
    load_wide(rewriter, "%rt_v", (struct term){descriptor->text, descriptor->terms.items[0].reg});
    emit(rewriter, "shr.u64 %%rt_u, %%rt_v, 62;\nand.b64 %%rt_v, %%rt_v, 0xe3fff3fff3fff;\n"
                   "shl.b64 %%rt_u, %%rt_u, 52;\nor.b64 %%rt_v, %%rt_v, %%rt_u;\n");
    struct rt_step step = step_at_loaded(rewriter, FORM_GLOBAL, is_invariant(rewriter, descriptor));
    step.site = site;
    step.kind = RT_STEP_MATRIX;
    step.argument = rt_pack(rows / 8, RT_MATRIX_GROUPS) | rt_pack(depth, RT_MATRIX_DEPTH) |
                    rt_pack(is_transposed, RT_MATRIX_TRANSPOSED);
    do
        add_step(rewriter, step);
    while (is_transposed && ++step.offset < RT_MATRIX_PIECES && step.offset < rows / 8);
}

void record_product(struct rewriter *rewriter) {
    const struct statement *statement = rewriter->statement;
    uint64_t site =
        add_site(rewriter, (struct rt_site){.operation = RT_OP_LOAD,
                                            .space = RT_SPACE_SHARED,
                                            .flags = RT_SITE_MATRIX | RT_SITE_WARP_WIDE |
                                                     RT_SITE_ASYNC_PROXY});
    struct shape shape = shape_of(rewriter);
    uint64_t density = has_modifier(statement, "sp") ? 2 : 1;
    bool may_transpose = shape.k == DEPTH_OF_HALVES * density;
    size_t last = statement->operands.count - 1;
    if (*operand(rewriter, 1)->text.start != '{')
        add_product_operand(rewriter, site, operand(rewriter, 1), PRODUCT_ROWS, PRODUCT_DEPTH,
                            may_transpose && operand(rewriter, last - 1)->number);
    add_product_operand(rewriter, site, operand(rewriter, 2), shape.n, PRODUCT_DEPTH * density,
                        may_transpose && operand(rewriter, last)->number);
}
