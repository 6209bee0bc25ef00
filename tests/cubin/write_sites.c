/* write_sites CUBIN TRACE: writes the site tables of all kernels in a cubin, as the recorder would,
 * and prints their annotations. Each variable gets 1 MiB of addresses. */
#include "recorder/engines/kernel_tables.h"
#include "recorder/output/output.h"
#include "tests/cubin/mapped_cubin.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static uint32_t print_table(void *kernel, const struct annotation_table *table) {
    const struct annotation *entries = (const struct annotation *)(table + 1);
    for (const struct annotation *entry = entries; entry < entries + table->capacity; entry++)
        if (entry->key)
            printf("annotation %s 0x%" PRIx64 " 0x%" PRIx32 " %" PRIu64 "\n",
                   ((const struct symbol *)kernel)->name, entry->key >> 32, (uint32_t)entry->key,
                   entry->value);
    return 1;
}

int main(int argc, char **argv) {
    struct cubin *cubin = argc == 3 ? map_cubin(argv[1]) : NULL;
    if (!cubin || !output_open(argv[2]))
        return 1;
    struct symbol symbol;
    struct loaded_code code = {cubin, lines_open(cubin), find_pc, cubin, print_table, &symbol};
    struct kept_ptx ptx = {0};
    code.ptx = &ptx;
    uint64_t *addresses = calloc(cubin->symbol_count, sizeof *addresses);
    for (size_t i = 1; addresses && i < cubin->symbol_count; i++)
        addresses[i] = i << 20;
    code.addresses = addresses;
    for (size_t i = 1; i < cubin->symbol_count; i++) {
        symbol = cubin_symbol(cubin, i);
        if (has_own_section(&symbol))
            write_binary_kernel(&code, i, symbol.name, NULL);
    }
    output_close();
    free(addresses);
    kept_ptx_release(&ptx);
    lines_close(code.lines);
    cubin_close(cubin);
    return 0;
}
