#include "recorder/allocators/libraries.h"

#include "recorder/output/stacks.h"

#include <fnmatch.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *at(uintptr_t address) {
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

static struct library library_of(const struct dl_phdr_info *info) {
    return (struct library){info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
}

static int count_changes(struct dl_phdr_info *info, size_t size, void *changes) {
    (void)size;
    *(unsigned long long *)changes = info->dlpi_adds + info->dlpi_subs;
    return 1;
}

static int match_path(struct dl_phdr_info *info, size_t size, void *argument) {
    (void)size;
    struct library_search *search = argument;
    if (fnmatch(search->pattern, info->dlpi_name, 0) == 0)
        search->found = library_of(info);
    return search->found.segments != NULL;
}

struct library find_library(struct library_search *search) {
    unsigned long long changes = 0;
    dl_iterate_phdr(count_changes, &changes);
    if (changes != search->changes) {
        *search = (struct library_search){search->pattern, changes};
        dl_iterate_phdr(match_path, search);
    }
    return search->found;
}

static const ElfW(Phdr) *
    segment_holding(const struct library *library, uint32_t type, uintptr_t address) {
    for (size_t i = 0; i < library->segment_count; i++) {
        const ElfW(Phdr) *segment = &library->segments[i];
        if (segment->p_type == type &&
            address - library->base - segment->p_vaddr < segment->p_memsz)
            return segment;
    }
    return NULL;
}

bool library_holds(const struct library *library, uintptr_t address) {
    return segment_holding(library, PT_LOAD, address);
}

/* The address comes in the base of the result. */
static int match_address(struct dl_phdr_info *info, size_t size, void *argument) {
    (void)size;
    struct library *result = argument;
    struct library library = library_of(info);
    if (library_holds(&library, result->base))
        *result = library;
    return result->segments != NULL;
}

struct library library_at(const void *address) {
    struct library library = {(uintptr_t)address};
    dl_iterate_phdr(match_address, &library);
    return library;
}

static bool is_on_stack(const struct library *library, const struct unwound *stack) {
    for (size_t i = 0; i < MAX_STACK_DEPTH && stack->addresses[i]; i++)
        if (library_holds(library, stack->addresses[i]))
            return true;
    return false;
}

bool is_caller(const struct library *library) {
    return library->segments && is_on_stack(library, unwind());
}

struct caller_search {
    const char *pattern;
    const struct unwound *stack;
    uint64_t frames; /* A bit for each, from the innermost. */
};

static int match_frames(struct dl_phdr_info *info, size_t size, void *argument) {
    (void)size;
    struct caller_search *search = argument;
    struct library library = library_of(info);
    if (fnmatch(search->pattern, info->dlpi_name, FNM_EXTMATCH) == 0)
        for (size_t i = 0; i < MAX_STACK_DEPTH && search->stack->addresses[i]; i++)
            search->frames |= (uint64_t)library_holds(&library, search->stack->addresses[i]) << i;
    return 0;
}

static uint64_t frames_in(const char *pattern, const struct unwound *stack) {
    struct caller_search search = {pattern, stack};
    dl_iterate_phdr(match_frames, &search);
    return search.frames;
}

bool has_called(const char *caller, const char *callee) {
    const struct unwound *stack = unwind();
    uint64_t called = frames_in(callee, stack);
    return called && frames_in(caller, stack) >> 1 >> (63 - __builtin_clzll(called)) & 1;
}

static uintptr_t dynamic_value(const struct library *library, int64_t tag) {
    for (size_t i = 0; i < library->segment_count; i++)
        if (library->segments[i].p_type == PT_DYNAMIC)
            for (const ElfW(Dyn) *entry = at(library->base + library->segments[i].p_vaddr);
                 entry->d_tag != DT_NULL; entry++)
                if (entry->d_tag == tag)
                    return entry->d_un.d_val;
    return 0;
}

/* The loader has turned the table's offset into an address. */
static const void *dynamic_table(const struct library *library, int64_t tag) {
    uintptr_t address = dynamic_value(library, tag);
    return address && library_holds(library, address) ? at(address) : NULL;
}

static const ElfW(Sym) *
    symbol_named(const struct library *library, size_t index, const char *name) {
    const ElfW(Sym) *symbols = dynamic_table(library, DT_SYMTAB);
    const char *names = dynamic_table(library, DT_STRTAB);
    return symbols && names && strcmp(names + symbols[index].st_name, name) == 0 ? &symbols[index]
                                                                                 : NULL;
}

struct gnu_hash_table {
    uint32_t bucket_count, first_symbol, filter_words, filter_shift;
    uintptr_t filter[];
};

void *exported_symbol(const struct library *library, const char *name) {
    const struct gnu_hash_table *table = dynamic_table(library, DT_GNU_HASH);
    if (!table || !table->bucket_count)
        return NULL;
    uint32_t hash = 5381;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const uint32_t *buckets = (const void *)(table->filter + table->filter_words);
    const uint32_t *hashes = buckets + table->bucket_count;
    for (uint32_t index = buckets[hash % table->bucket_count]; index; index++) {
        const ElfW(Sym) *symbol = symbol_named(library, index, name);
        if (symbol && symbol->st_shndx != SHN_UNDEF)
            return at(library->base + symbol->st_value);
        if (hashes[index - table->first_symbol] & 1) /* The last of its bucket. */
            break;
    }
    return NULL;
}

static void **slot_among(const struct library *library, int64_t table, int64_t bytes,
                         const char *name) {
    const ElfW(Rela) *relocations = dynamic_table(library, table);
    size_t count = relocations ? dynamic_value(library, bytes) / sizeof *relocations : 0;
    for (size_t i = 0; i < count; i++)
        if (ELF64_R_SYM(relocations[i].r_info) &&
            symbol_named(library, ELF64_R_SYM(relocations[i].r_info), name))
            return at(library->base + relocations[i].r_offset);
    return NULL;
}

void **import_slot(const struct library *library, const char *name) {
    void **slot = slot_among(library, DT_JMPREL, DT_PLTRELSZ, name);
    return slot ? slot : slot_among(library, DT_RELA, DT_RELASZ, name);
}

__attribute__((no_sanitize("address"))) void **only_word_with(const struct library *library,
                                                              const void *value) {
    void **found = NULL;
    size_t count = 0;
    for (size_t i = 0; i < library->segment_count; i++) {
        const ElfW(Phdr) *segment = &library->segments[i];
        uintptr_t start = library->base + segment->p_vaddr;
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_W))
            continue;
        for (void **word = at(start + -start % sizeof *word);
             (uintptr_t)(word + 1) <= start + segment->p_memsz; word++) {
            found = *word == value ? word : found;
            count += *word == value;
        }
    }
    return count == 1 ? found : NULL;
}

/* The loader has protected only the whole pages of what it has relocated. */
bool replace_word(const struct library *library, void **word, void *value) {
    const ElfW(Phdr) *segment = segment_holding(library, PT_LOAD, (uintptr_t)word);
    if (!segment || (segment->p_flags & (PF_W | PF_X)) != PF_W)
        return false;
    size_t size = (size_t)sysconf(_SC_PAGESIZE);
    uintptr_t page = (uintptr_t)word / size * size;
    if (mprotect(at(page), size, PROT_READ | PROT_WRITE) != 0)
        return false;
    __atomic_store_n(word, value, __ATOMIC_RELEASE);
    if (segment_holding(library, PT_GNU_RELRO, page + size - 1))
        mprotect(at(page), size, PROT_READ);
    return true;
}
