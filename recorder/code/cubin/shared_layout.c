/* Only -G leaves symbols for shared variables. -lineinfo leaves the PTX, with a NUL after each
 * line, and ptxas places variables in the order of that text: first the kernel's own, then those of
 * the module that it uses. Such a layout is trusted only if it ends where the section does.
 * nvlink has another order, and leaves each unit's PTX in a section with a longer name. */
#include "recorder/code/cubin/cubin.h"

#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define SHARED_SECTION ".nv.shared." /* Before a kernel's name. */

enum {
    MAX_VARIABLES = 128,
    RESERVED_BYTES = 1024, /* For the driver, from Ampere on. */
    DYNAMIC_ALIGNMENT = 16,
};

struct declaration {
    const char *name;
    size_t name_length;
    uint64_t alignment, size, offset;
};

struct layout {
    struct declaration variables[MAX_VARIABLES];
    size_t count;
    uint64_t end;
};

struct lines {
    const char *start, *end;
};

static uint64_t program_start(const struct cubin *cubin) {
    return cubin->architecture >= 90 ? RESERVED_BYTES : 0;
}

void measure_shared_memory(const struct cubin *cubin, struct rt_kernel *kernel) {
    const Elf_Data *section = cubin_named_data(cubin, SHARED_SECTION, kernel->name);
    kernel->shared_start = kernel->shared_end = program_start(cubin);
    if (section && section->d_size > kernel->shared_end)
        kernel->shared_end = section->d_size;
    /* Where the driver's part does not come first, it follows after some padding. */
    kernel->shared_slack = cubin->architecture / 10 == 8 ? 2 * RESERVED_BYTES : 0;
}

static const char *next_line(const char *line) {
    return line + strlen(line) + 1;
}

static bool is_name_character(char character) {
    return isalnum((unsigned char)character) || character == '_' || character == '$';
}

/* Reads "[.extern] .shared .align 4 .b8 name[512];", whose count may be absent or empty. */
static bool parse_declaration(const char *line, struct declaration *declaration) {
    static const char keyword[] = ".shared .align ";
    const char *at = line[0] == '.' ? strstr(line, keyword) : NULL;
    if (!at || strstr(line, ".param"))
        return false;
    char *rest = NULL;
    declaration->alignment = strtoull(at + strlen(keyword), &rest, 10);
    uint64_t element_size = strtoull(rest + strcspn(rest, "0123456789"), &rest, 10) / 8;
    declaration->name = rest + strspn(rest, " \t");
    declaration->name_length = strcspn(declaration->name, "[;");
    const char *bracket = declaration->name + declaration->name_length;
    declaration->size = element_size * (*bracket == '[' ? strtoull(bracket + 1, NULL, 10) : 1);
    return declaration->alignment > 0;
}

static bool mentions(struct lines text, const char *name, size_t length) {
    for (const char *at = text.start + 1;
         (at = memmem(at, (size_t)(text.end - at), name, length)) != NULL; at++)
        if (!is_name_character(at[-1]) && !is_name_character(at[length]))
            return true;
    return false;
}

static bool starts_function(const char *line) {
    return line[0] == '.' && (strstr(line, ".entry ") || strstr(line, ".func "));
}

static struct lines find_body(struct lines text, const char *kernel) {
    struct lines body = {NULL, text.end};
    for (const char *line = text.start; line < text.end; line = next_line(line)) {
        if (!starts_function(line))
            continue;
        if (body.start)
            return (struct lines){body.start, line};
        if (line[strlen(line) - 1] != ';' &&
            mentions((struct lines){line, next_line(line)}, kernel, strlen(kernel)))
            body.start = line;
    }
    return body;
}

static uint64_t align_up(uint64_t value, uint64_t alignment) {
    return (value + alignment - 1) / alignment * alignment;
}

/* Places the variables that `text` declares and `body` uses, either the dynamic or the others. */
static void place(struct layout *layout, struct lines text, struct lines body, bool dynamic) {
    for (const char *line = text.start; line < text.end; line = next_line(line)) {
        struct declaration variable;
        if (layout->count == MAX_VARIABLES || !parse_declaration(line, &variable) ||
            (variable.size == 0) != dynamic || !mentions(body, variable.name, variable.name_length))
            continue;
        variable.offset = align_up(layout->end, variable.alignment);
        layout->end = variable.offset + variable.size;
        layout->variables[layout->count++] = variable;
    }
}

static void visit_declared(const struct cubin *cubin, const Elf_Data *ptx, bool is_linked,
                           const char *kernel, variable_visitor *visit, void *context) {
    const Elf_Data *section = cubin_named_data(cubin, SHARED_SECTION, kernel);
    const char *last = ptx && ptx->d_buf && section ? memrchr(ptx->d_buf, 0, ptx->d_size) : NULL;
    if (!last)
        return;
    struct lines body = find_body((struct lines){ptx->d_buf, last}, kernel);
    if (!body.start)
        return;
    struct lines before = {ptx->d_buf, body.start};
    struct layout layout = {.end = program_start(cubin)};
    place(&layout, body, body, false);
    place(&layout, before, body, false);
    if (is_linked && layout.count > 1)
        return;
    place(&layout, before, body, true);
    if (section->d_size != layout.end && section->d_size != align_up(layout.end, DYNAMIC_ALIGNMENT))
        return;
    for (size_t i = 0; i < layout.count; i++) {
        char *name = strndup(layout.variables[i].name, layout.variables[i].name_length);
        if (name)
            visit(context, name, layout.variables[i].offset, layout.variables[i].size);
        free(name);
    }
}

void visit_shared_variables(const struct cubin *cubin, const char *kernel, variable_visitor *visit,
                            void *context) {
    bool found = false;
    for (size_t i = 1; i < cubin->symbol_count; i++) {
        struct symbol symbol = cubin_symbol(cubin, i);
        const char *section = symbol.size && symbol.type == STT_OBJECT
                                  ? cubin_section_name(cubin, symbol.section)
                                  : "";
        if (starts_with(section, SHARED_SECTION) &&
            strcmp(section + strlen(SHARED_SECTION), kernel) == 0) {
            visit(context, symbol.name, symbol.value, symbol.size);
            found = true;
        }
    }
    for (Elf_Scn *section = NULL; !found && (section = elf_nextscn(cubin->elf, section));) {
        const char *name = cubin_section_name(cubin, elf_ndxscn(section));
        if (starts_with(name, PTX_SECTION))
            visit_declared(cubin, elf_getdata(section, NULL), strcmp(name, PTX_SECTION) != 0,
                           kernel, visit, context);
    }
}
