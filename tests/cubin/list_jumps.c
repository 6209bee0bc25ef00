/* list_jumps CUBIN: prints for each function its jumps, and the instructions that end a path. */
#include "recorder/code/cubin/disassembly.h"
#include "support/vector.h"
#include "tests/cubin/mapped_cubin.h"

#include <stdio.h>
#include <stdlib.h>

static void list(const struct cubin *cubin, size_t function) {
    struct code code = decode_function(cubin, function);
    struct flow_graph *graph = build_section_graph(&code);
    for (size_t i = 0; i < code.count; i++) {
        FOR_EACH (edge, graph->nodes[i].out)
            if (edge->kind == FLOW_JUMP || edge->kind == FLOW_INDIRECT)
                printf("%s %04zx %04x\n", code.function.name, i * INSTRUCTION_BYTES,
                       edge->to * INSTRUCTION_BYTES);
        if (code.instructions[i].control.diverts && !code.instructions[i].control.is_predicated)
            printf("%s %04zx ends\n", code.function.name, i * INSTRUCTION_BYTES);
    }
    free(graph);
    free(code.instructions);
}

int main(int argc, char **argv) {
    struct cubin *cubin = argc == 2 ? map_cubin(argv[1]) : NULL;
    if (!cubin)
        return 1;
    for (size_t i = 1; i < cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(cubin, i);
        if (has_own_section(&symbol))
            list(cubin, i);
    }
    cubin_close(cubin);
    return 0;
}
