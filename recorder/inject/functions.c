#include "recorder/inject/functions.h"

#include "recorder/inject/output.h"

#include <stdlib.h>

struct table {
    size_t count;
    struct host_function functions[];
};

/* Of several names for one function the last counts, since global symbols follow local ones. */
static int compare_functions(const void *left, const void *right) {
    const struct host_function *a = left;
    const struct host_function *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return a->symbol < b->symbol ? -1 : 1;
}

static struct table *read_table(Dwfl_Module *module) {
    int symbols = dwfl_module_getsymtab(module);
    struct table *table = allocate_or_fail(1, sizeof *table + (symbols > 0 ? (size_t)symbols : 0) *
                                                                  sizeof *table->functions);
    for (int i = 0; table && i < symbols; i++) {
        GElf_Sym symbol;
        GElf_Addr start = 0;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);
        if (name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
            symbol.st_size > 0)
            table->functions[table->count++] =
                (struct host_function){start, symbol.st_size, name, (size_t)i};
    }
    if (table)
        qsort(table->functions, table->count, sizeof *table->functions, compare_functions);
    return table;
}

const struct host_function *find_host_function(Dwfl_Module *module, uint64_t address) {
    void **kept = NULL;
    dwfl_module_info(module, &kept, NULL, NULL, NULL, NULL, NULL, NULL);
    if (!*kept)
        *kept = read_table(module);
    const struct table *table = *kept;
    size_t low = 0;
    for (size_t high = table ? table->count : 0; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (table->functions[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct host_function *last = low ? &table->functions[low - 1] : NULL;
    return last && address - last->start < last->size ? last : NULL;
}
