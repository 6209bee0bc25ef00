#include "recorder/code/cubin/cubin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SYMBOL_IS_MANAGED = 0x04,
    SYMBOL_IS_ENTRY = 0x10,
    FORMAT_WITH_BODY = 4, /* Of an attribute. */
};

/* .nv.callgraph is pairs of numbers, in lists that each start with 0 and one of these. */
enum call_list {
    DIRECT_CALLS = -1,
    INDIRECT_CALLS = -4,
};

static bool find_symbols(struct cubin *cubin) {
    for (Elf_Scn *section = NULL; (section = elf_nextscn(cubin->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != SHT_SYMTAB)
            continue;
        cubin->symbols = elf_getdata(section, NULL);
        cubin->symbol_count = header.sh_size / sizeof(Elf64_Sym);
        cubin->symbol_names = header.sh_link;
        break;
    }
    return cubin->symbols && elf_getshdrstrndx(cubin->elf, &cubin->section_names) == 0;
}

static bool find_architecture(struct cubin *cubin) {
    GElf_Ehdr header;
    if (!gelf_getehdr(cubin->elf, &header))
        return false;
    unsigned shift = header.e_ident[EI_ABIVERSION] >= ABI_OF_CUDA_13 ? 8 : 0;
    cubin->architecture = header.e_flags >> shift & 0xff;
    return true;
}

struct cubin *cubin_open(const void *image, size_t size) {
    struct cubin *cubin = image && size ? calloc(1, sizeof *cubin) : NULL;
    if (!cubin)
        return NULL;
    cubin->image = malloc(size);
    elf_version(EV_CURRENT);
    if (cubin->image)
        cubin->elf = elf_memory(memcpy(cubin->image, image, size), size);
    if (cubin->elf && find_architecture(cubin) && find_symbols(cubin))
        return cubin;
    cubin_close(cubin);
    return NULL;
}

void cubin_close(struct cubin *cubin) {
    if (!cubin)
        return;
    elf_end(cubin->elf);
    free(cubin->image);
    free(cubin);
}

struct symbol cubin_symbol(const struct cubin *cubin, size_t index) {
    GElf_Sym entry = {0};
    gelf_getsym(cubin->symbols, (int)index, &entry);
    const char *name = elf_strptr(cubin->elf, cubin->symbol_names, entry.st_name);
    return (struct symbol){name ? name : "",
                           GELF_ST_TYPE(entry.st_info),
                           entry.st_shndx,
                           entry.st_value,
                           entry.st_size,
                           entry.st_other & SYMBOL_IS_ENTRY,
                           entry.st_other & SYMBOL_IS_MANAGED};
}

size_t cubin_find_symbol(const struct cubin *cubin, unsigned type, const char *name) {
    for (size_t i = 1; i < cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(cubin, i);
        if (symbol.type == type && strcmp(symbol.name, name) == 0)
            return i;
    }
    return 0;
}

const char *cubin_section_name(const struct cubin *cubin, size_t section) {
    GElf_Shdr header;
    const char *name = gelf_getshdr(elf_getscn(cubin->elf, section), &header)
                           ? elf_strptr(cubin->elf, cubin->section_names, header.sh_name)
                           : NULL;
    return name ? name : "";
}

Elf_Data *cubin_section_data(const struct cubin *cubin, size_t section) {
    return elf_getdata(elf_getscn(cubin->elf, section), NULL);
}

Elf_Data *cubin_named_data(const struct cubin *cubin, const char *prefix, const char *name) {
    size_t length = strlen(prefix);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(cubin->elf, section));) {
        const char *found = cubin_section_name(cubin, elf_ndxscn(section));
        if (strncmp(found, prefix, length) == 0 && strcmp(found + length, name) == 0)
            return elf_getdata(section, NULL);
    }
    return NULL;
}

bool read_relocation(const Elf_Data *relocations, size_t index, Elf64_Rela *relocation) {
    if (!relocations || !relocations->d_buf)
        return false;
    size_t size = relocations->d_type == ELF_T_RELA ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    if (index >= relocations->d_size / size)
        return false;
    *relocation = (Elf64_Rela){0};
    memcpy(relocation, (const char *)relocations->d_buf + index * size, size);
    return true;
}

struct relocations cubin_relocations(const struct cubin *cubin, const char *prefix,
                                     const char *name) {
    char with_addends[32];
    char without[32];
    snprintf(with_addends, sizeof with_addends, ".rela%s", prefix);
    snprintf(without, sizeof without, ".rel%s", prefix);
    return (struct relocations){cubin_named_data(cubin, with_addends, name),
                                cubin_named_data(cubin, without, name)};
}

bool next_relocation(struct relocations *relocations, Elf64_Rela *relocation) {
    while (!read_relocation(relocations->table, relocations->index++, relocation)) {
        if (!relocations->next_table)
            return false;
        *relocations = (struct relocations){relocations->next_table};
    }
    return true;
}

static bool mark_one_level(const struct cubin *cubin, const Elf_Data *graph, bool *reached) {
    bool grew = false;
    int32_t list = 0;
    int32_t pair[2];
    for (size_t at = 0; at + sizeof pair <= graph->d_size; at += sizeof pair) {
        memcpy(pair, (const char *)graph->d_buf + at, sizeof pair);
        size_t caller = (uint32_t)pair[0];
        size_t callee = (uint32_t)pair[1];
        if (caller == 0)
            list = pair[1];
        else if ((list == DIRECT_CALLS || list == INDIRECT_CALLS) && caller < cubin->symbol_count &&
                 callee < cubin->symbol_count && reached[caller] && !reached[callee])
            grew = reached[callee] = true;
    }
    return grew;
}

void cubin_mark_callees(const struct cubin *cubin, size_t function, bool *reached) {
    const Elf_Data *graph = cubin_named_data(cubin, ".nv.callgraph", "");
    reached[function] = true;
    while (graph && graph->d_buf && mark_one_level(cubin, graph, reached))
        continue;
}

struct attribute_header {
    uint8_t format, kind;
    uint16_t value; /* The size of its body, if it has one. */
};

struct register_count {
    uint32_t symbol, registers;
};

bool next_attribute(const Elf_Data *info, enum attribute_kind kind, size_t *at,
                    struct attribute *attribute) {
    struct attribute_header header;
    while (info && info->d_buf && *at + sizeof header <= info->d_size) {
        const char *start = (const char *)info->d_buf + *at;
        memcpy(&header, start, sizeof header);
        *attribute = (struct attribute){start + sizeof header,
                                        header.format == FORMAT_WITH_BODY ? header.value : 0};
        *at += sizeof header + attribute->size;
        if (header.kind == kind && *at <= info->d_size)
            return true;
    }
    return false;
}

unsigned cubin_registers(const struct cubin *cubin, const char *kernel) {
    const Elf_Data *info = cubin_named_data(cubin, ".nv.info", "");
    size_t symbol = cubin_find_function(cubin, kernel);
    struct attribute attribute;
    for (size_t at = 0;
         symbol && next_attribute(info, ATTRIBUTE_REGISTER_COUNT, &at, &attribute);) {
        struct register_count count = {0};
        if (attribute.size >= sizeof count)
            memcpy(&count, attribute.body, sizeof count);
        if (count.symbol == symbol)
            return count.registers;
    }
    return 0;
}

struct argument_range cubin_arguments(const struct cubin *cubin, const char *kernel) {
    struct argument_range range = {0};
    struct attribute attribute;
    if (next_attribute(cubin_named_data(cubin, ".nv.info.", kernel), ATTRIBUTE_PARAMETER_BANK,
                       &(size_t){0}, &attribute) &&
        attribute.size == sizeof(uint32_t) + sizeof range)
        memcpy(&range, attribute.body + sizeof(uint32_t), sizeof range);
    return range;
}
