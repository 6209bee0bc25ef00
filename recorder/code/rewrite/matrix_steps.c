/* What a warp loads or stores as a matrix: ldmatrix, stmatrix, wmma and the operands of wgmma. */
#include "recorder/code/rewrite/steps.h"

#include <stdlib.h>
#include <string.h>

enum {
    PRODUCT_ROWS = 64,
    PRODUCT_ROW_BYTES = 32,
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

/* As in the binary engine, an operand counts as lying in one region. */
static void add_product_operand(struct rewriter *rewriter, uint64_t site,
                                const struct operand *descriptor, uint64_t bytes) {
    load_number(rewriter, "%rt_w", descriptor);
    emit(rewriter, "and.b32 %%rt_w, %%rt_w, 0x3fff;\nshl.b32 %%rt_w, %%rt_w, 4;\n");
    struct rt_step step = step_at_loaded(rewriter, FORM_SHARED, is_invariant(rewriter, descriptor));
    step.lanes = 1;
    step.argument = bytes;
    add_span(rewriter, step, site, RT_ACCESS_READ, NULL);
}

void record_product(struct rewriter *rewriter) {
    uint64_t site =
        add_site(rewriter, (struct rt_site){.operation = RT_OP_LOAD,
                                            .space = RT_SPACE_SHARED,
                                            .flags = RT_SITE_MATRIX | RT_SITE_ASYNC_PROXY});
    uint64_t density = has_modifier(rewriter->statement, "sp") ? 2 : 1;
    if (*operand(rewriter, 1)->text.start != '{')
        add_product_operand(rewriter, site, operand(rewriter, 1),
                            (uint64_t)PRODUCT_ROWS * PRODUCT_ROW_BYTES);
    add_product_operand(rewriter, site, operand(rewriter, 2),
                        shape_of(rewriter).n * PRODUCT_ROW_BYTES * density);
}
