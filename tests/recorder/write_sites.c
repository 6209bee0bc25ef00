/* write_sites CUBIN TRACE: writes the site tables of all kernels in a cubin, as the recorder would.
 * Each function lies at its symbol's number times 2^20. */
#include "recorder/inject/output.h"
#include "recorder/inject/site_tables.h"
#include "tests/recorder/mapped_cubin.h"

static bool find_pc(void *cubin, const char *function, uint64_t *pc) {
    *pc = (uint64_t)cubin_find_function(cubin, function) << 20;
    return true;
}

int main(int argc, char **argv) {
    struct cubin *cubin = argc == 3 ? map_cubin(argv[1]) : NULL;
    if (!cubin || !output_open(argv[2]))
        return 1;
    struct loaded_code code = {cubin, lines_open(cubin), find_pc, cubin};
    for (size_t i = 1; i < cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(cubin, i);
        if (has_own_section(&symbol))
            write_kernel(&code, i, symbol.name);
    }
    output_close();
    lines_close(code.lines);
    cubin_close(cubin);
    return 0;
}
