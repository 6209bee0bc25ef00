/* Only -G leaves symbols for shared variables. -lineinfo leaves the PTX, with a NUL after each
 * line, from which their layout follows. That is trusted only if it ends where the section does.
 * nvlink has another order, and leaves each unit's PTX in a section with a longer name. */
#include "recorder/code/cubin/cubin.h"
#include "recorder/code/cubin/shared_variables.h"

#include "support/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define KEYWORD ".shared .align "
#define SHARED_SECTION ".nv.shared." /* Before a kernel's name. */

enum {
    MAX_VARIABLES = 128,
    RESERVED_BYTES = 1024, /* For the driver, from Ampere on. */
};

enum linkage {
    EXPORTED,
    INTERNAL,
    DYNAMIC,
};

struct layout {
    struct shared_variable variables[MAX_VARIABLES];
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

bool parse_shared_variable(const char *declaration, struct shared_variable *variable) {
    const char *at = declaration[0] == '.' ? strstr(declaration, KEYWORD) : NULL;
    if (!at || strstr(declaration, ".param"))
        return false;
    char *rest = NULL;
    variable->alignment = strtoull(at + strlen(KEYWORD), &rest, 10);
    uint64_t element_size = strtoull(rest + strcspn(rest, "0123456789"), &rest, 10) / 8;
    variable->name = rest += strspn(rest, " \t");
    while (is_name_character(*rest))
        rest++;
    variable->name_length = (size_t)(rest - variable->name);
    bool is_array = *rest == '[';
    variable->size = element_size * (is_array ? strtoull(rest + 1, &rest, 0) : 1);
    return variable->alignment && element_size && variable->name_length &&
           starts_with(rest, is_array ? "];" : ";");
}

bool is_exported_declaration(const char *declaration) {
    return starts_with(declaration, ".visible") || starts_with(declaration, ".weak");
}

static enum linkage linkage_of(const char *declaration, const struct shared_variable *variable) {
    return !variable->size ? DYNAMIC : is_exported_declaration(declaration) ? EXPORTED : INTERNAL;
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

/* The first line from `from` on that has the words, or the end. A module may have thousands of
 * kernels, and a search is much faster than a look at each line. */
static const char *line_with(struct lines text, const char *from, const char *words) {
    const char *at =
        from < text.end ? memmem(from, (size_t)(text.end - from), words, strlen(words)) : NULL;
    while (at && at > from && at[-1])
        at--;
    return at ? at : text.end;
}

static struct lines find_body(struct lines text, const char *kernel) {
    const char *start = line_with(text, text.start, kernel);
    while (start < text.end &&
           !(starts_function(start) && start[strlen(start) - 1] != ';' &&
             mentions((struct lines){start, next_line(start)}, kernel, strlen(kernel))))
        start = line_with(text, next_line(start), kernel);
    if (start == text.end)
        return (struct lines){0};
    const char *end = next_line(start);
    while (end < text.end && !starts_function(end))
        end = next_line(end);
    return (struct lines){start, end < text.end ? end : text.end};
}

/* Places the variables that `text` declares with that linkage, and `body` uses. */
static void place(struct layout *layout, struct lines text, struct lines body,
                  enum linkage linkage) {
    for (const char *line = line_with(text, text.start, KEYWORD); line < text.end;
         line = line_with(text, next_line(line), KEYWORD)) {
        struct shared_variable variable;
        if (layout->count == MAX_VARIABLES || !parse_shared_variable(line, &variable) ||
            linkage_of(line, &variable) != linkage ||
            !mentions(body, variable.name, variable.name_length))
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
    place(&layout, before, body, EXPORTED);
    place(&layout, body, body, INTERNAL);
    place(&layout, before, body, INTERNAL);
    if (is_linked && layout.count > 1)
        return;
    place(&layout, before, body, DYNAMIC);
    if (section->d_size != layout.end &&
        section->d_size != align_up(layout.end, DYNAMIC_SHARED_ALIGNMENT))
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
