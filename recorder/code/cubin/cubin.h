/* A cubin is the ELF image of a module's machine code. This reads its symbols, sections,
 * relocations, call graph and attributes. A struct cubin is not thread-safe. */
#ifndef RACETAPE_CUBIN_CUBIN_H
#define RACETAPE_CUBIN_CUBIN_H

#include "racetape/records.h"

#include <gelf.h>
#include <stdbool.h>

#define PTX_SECTION ".nv_debug_ptx_txt"
#define CONSTANTS_SECTION ".nv.constant3" /* Those that the program declares. */

enum {
    ABI_OF_CUDA_13 = 8,
    PROGRAM_BANK = 3, /* CONSTANTS_SECTION */
    ADDRESS_BANK = 4, /* Those of variables and functions. */
};

struct cubin {
    char *image; /* A copy, in which the line table gets relocated. */
    Elf *elf;
    unsigned architecture; /* The compute capability times ten. */
    Elf_Data *symbols;
    size_t symbol_count;
    size_t symbol_names, section_names;
};

struct symbol {
    const char *name;
    unsigned type;  /* STT_* */
    size_t section; /* SHN_UNDEF for a function of the driver's, such as malloc. */
    uint64_t value, size;
    bool is_kernel, is_managed;
};

/* NULL if it is no ELF image or memory runs out. */
struct cubin *cubin_open(const void *image, size_t size);
void cubin_close(struct cubin *cubin);

struct symbol cubin_symbol(const struct cubin *cubin, size_t index);

/* Whether it is a copy of a callee in the function's own section, named "$caller$callee". */
static inline bool is_compiled_into(const struct symbol *symbol, const struct symbol *function) {
    return symbol->type == STT_FUNC && symbol->section == function->section &&
           symbol->name[0] == '$';
}

/* The symbol's index, or 0. */
size_t cubin_find_symbol(const struct cubin *cubin, unsigned type, const char *name);

static inline size_t cubin_find_function(const struct cubin *cubin, const char *name) {
    return cubin_find_symbol(cubin, STT_FUNC, name);
}

const char *cubin_section_name(const struct cubin *cubin, size_t section);

/* These return NULL where there is no such section. */
Elf_Data *cubin_section_data(const struct cubin *cubin, size_t section);
Elf_Data *cubin_named_data(const struct cubin *cubin, const char *prefix, const char *name);

/* False past the last, and for NULL. The addend is 0 unless their type is ELF_T_RELA. */
bool read_relocation(const Elf_Data *relocations, size_t index, Elf64_Rela *relocation);

/* Those of one section. Before Hopper it may have a table with addends and one without. */
struct relocations {
    const Elf_Data *table, *next_table;
    size_t index;
};

/* `prefix` is short, such as ".text.". */
struct relocations cubin_relocations(const struct cubin *cubin, const char *prefix,
                                     const char *name);

/* As read_relocation, from what is `table` afterwards. */
bool next_relocation(struct relocations *relocations, Elf64_Rela *relocation);

/* Sets `reached`, which has a flag for each symbol, for `function` and all that it may call. */
void cubin_mark_callees(const struct cubin *cubin, size_t function, bool *reached);

/* The sections .nv.info hold attributes of the module and of each function. */
enum attribute_kind {
    ATTRIBUTE_PARAMETER_BANK = 0x0a,      /* A symbol, and their offset and size in 16 bits. */
    ATTRIBUTE_MASKED_INSTRUCTIONS = 0x28, /* The offsets of those that need not be aligned. */
    ATTRIBUTE_MASK_REGISTERS = 0x29,      /* One for each of those. */
    ATTRIBUTE_REGISTER_COUNT = 0x2f,
    ATTRIBUTE_BRANCH_TARGETS = 0x34,
    ATTRIBUTE_MBARRIER_INSTRUCTIONS = 0x39, /* Four words for each, the first being its offset. */
    ATTRIBUTE_WIDENED_LOADS = 0x44, /* For each, its offset and a mask of the bytes in use. */
    ATTRIBUTE_ANNOTATIONS = 0x55,
};

struct attribute {
    const char *body;
    size_t size;
};

/* Finds the next of that kind from offset `*at`, and advances that. `info` may be NULL. */
bool next_attribute(const Elf_Data *info, enum attribute_kind kind, size_t *at,
                    struct attribute *attribute);

/* The registers of each of a kernel's threads, or 0 if the cubin does not tell. */
unsigned cubin_registers(const struct cubin *cubin, const char *kernel);

/* Where a kernel's arguments lie in the first bank of constants; zero if the cubin does not tell.
 */
struct argument_range {
    uint16_t start, size;
};
struct argument_range cubin_arguments(const struct cubin *cubin, const char *kernel);

/* A kernel's shared memory: its extent, and the names and places of its variables. */

/* Sets the kernel's shared_start, shared_end and shared_slack. */
void measure_shared_memory(const struct cubin *cubin, struct rt_kernel *kernel);

/* Dynamic shared memory has size 0. */
typedef void variable_visitor(void *context, const char *name, uint64_t offset, uint64_t size);

/* Visits nothing where the cubin does not tell. */
void visit_shared_variables(const struct cubin *cubin, const char *kernel, variable_visitor *visit,
                            void *context);

#endif
