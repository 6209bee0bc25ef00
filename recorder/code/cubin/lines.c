/* Every function's rows start at address zero until the driver relocates them. libdw sorts rows by
 * address, while an inlined row names its caller by row number. So each sequence gets an address
 * of its own here, rising in the order of the table. */
#include "recorder/code/cubin/lines.h"

#include "support/vector.h"

#include <elfutils/libdw.h>
#include <stdlib.h>
#include <string.h>

enum {
    SEQUENCE_ADDRESS_SHIFT = 32,
};

struct sequence {
    size_t section;
    uint64_t start;
    uint64_t address;
    Dwarf_Lines *rows;
    size_t row_count;
};

struct line_table {
    Dwarf *dwarf;
    VECTOR(struct sequence) sequences; /* Sorted by section and start. */
};

static bool relocate(struct line_table *table, const struct cubin *cubin, Elf_Data *lines) {
    struct relocations relocations = cubin_relocations(cubin, "", ".debug_line");
    for (Elf64_Rela relocation; next_relocation(&relocations, &relocation);) {
        struct symbol symbol = cubin_symbol(cubin, ELF64_R_SYM(relocation.r_info));
        uint64_t address = relocation.r_offset << SEQUENCE_ADDRESS_SHIFT;
        if (symbol.type != STT_FUNC || relocation.r_offset > lines->d_size ||
            lines->d_size - relocation.r_offset < sizeof address)
            continue;
        char *field = (char *)lines->d_buf + relocation.r_offset;
        if (relocations.table->d_type != ELF_T_RELA)
            memcpy(&relocation.r_addend, field, sizeof relocation.r_addend);
        memcpy(field, &address, sizeof address);
        uint64_t start = symbol.value + (uint64_t)relocation.r_addend;
        if (!TRY_PUSH(table->sequences, (struct sequence){symbol.section, start, address}))
            return false;
    }
    return true;
}

static void attach_rows(struct line_table *table) {
    Dwarf_CU *unit = NULL;
    Dwarf_Lines *rows = NULL;
    size_t row_count = 0;
    for (Dwarf_Off start = 0, end = 0;
         dwarf_next_lines(table->dwarf, start, &end, &unit, NULL, NULL, &rows, &row_count) == 0;
         start = end) {
        FOR_EACH (sequence, table->sequences) {
            uint64_t position = sequence->address >> SEQUENCE_ADDRESS_SHIFT;
            if (position >= start && position < end) {
                sequence->rows = rows;
                sequence->row_count = row_count;
            }
        }
    }
}

static int compare_sequences(const void *left, const void *right) {
    const struct sequence *a = left;
    const struct sequence *b = right;
    return a->section != b->section ? COMPARE(a->section, b->section) : COMPARE(a->start, b->start);
}

struct line_table *lines_open(struct cubin *cubin) {
    Elf_Data *lines = cubin_named_data(cubin, "", ".debug_line");
    struct line_table *table = lines && lines->d_buf ? calloc(1, sizeof *table) : NULL;
    if (table && relocate(table, cubin, lines) && table->sequences.count)
        table->dwarf = dwarf_begin_elf(cubin->elf, DWARF_C_READ, NULL);
    if (!table || !table->dwarf) {
        lines_close(table);
        return NULL;
    }
    attach_rows(table);
    SORT(table->sequences, compare_sequences);
    return table;
}

void lines_close(struct line_table *table) {
    if (!table)
        return;
    dwarf_end(table->dwarf);
    RELEASE(table->sequences);
    free(table);
}

static const struct sequence *find_sequence(const struct line_table *table, size_t section,
                                            uint64_t offset) {
    const struct sequence *sequences = table->sequences.items;
    struct sequence wanted = {.section = section, .start = offset};
    size_t low = 0;
    SKIP_WHILE(low, table->sequences.count, compare_sequences(&sequences[low], &wanted) <= 0);
    return low && sequences[low - 1].section == section ? &sequences[low - 1] : NULL;
}

static size_t rows_below(const struct sequence *sequence, uint64_t limit) {
    size_t low = 0;
    for (size_t high = sequence->row_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        Dwarf_Addr address = 0;
        dwarf_lineaddr(dwarf_onesrcline(sequence->rows, middle), &address);
        if (address < limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Dwarf_Line *find_row(const struct sequence *sequence, uint64_t offset) {
    size_t count = rows_below(sequence, sequence->address + offset - sequence->start + 1);
    Dwarf_Line *row = count ? dwarf_onesrcline(sequence->rows, count - 1) : NULL;
    bool ended = true;
    dwarf_lineendsequence(row, &ended);
    return ended ? NULL : row;
}

/* ptxas numbers a caller's row within its sequence, and libdw takes that for the whole table. */
static Dwarf_Line *find_caller(const struct sequence *sequence, Dwarf_Line *row) {
    const char *named = (const char *)dwarf_linecontext(sequence->rows, row);
    const char *first = (const char *)dwarf_onesrcline(sequence->rows, 0);
    const char *second = (const char *)dwarf_onesrcline(sequence->rows, 1);
    if (!named || !second)
        return NULL;
    size_t number = (size_t)((named - first) / (second - first));
    return dwarf_onesrcline(sequence->rows, rows_below(sequence, sequence->address) + number);
}

size_t lines_lookup(const struct line_table *table, size_t section, uint64_t offset,
                    struct source_place *places, size_t capacity) {
    const struct sequence *sequence = table ? find_sequence(table, section, offset) : NULL;
    size_t count = 0;
    for (Dwarf_Line *row = sequence ? find_row(sequence, offset) : NULL; row && count < capacity;
         row = find_caller(sequence, row)) {
        Dwarf_Word file_size = 0;
        int line = 0;
        dwarf_lineno(row, &line);
        const char *file = dwarf_linesrc(row, NULL, &file_size);
        places[count++] = (struct source_place){dwarf_linefunctionname(table->dwarf, row), file,
                                                file_size, (uint64_t)line};
    }
    return count;
}
