#include "recorder/code/ptx/extraction.h"

#include "recorder/code/cubin/literals.h"
#include "recorder/code/ptx/parser.h"

#include <inttypes.h>

enum item_kind {
    ITEM_VARIABLE,
    ITEM_FUNCTION,
    ITEM_STRING,
};

/* What a unit declares outside its functions. */
struct item {
    struct text name, text;
    enum item_kind kind;
    bool is_defined, is_visible, is_kernel, has_variables;
    const char *body; /* Of a function. */
};

struct unit_index {
    struct escape escape;
    struct arena arena;
    bool is_whole;
    struct text header;
    VECTOR(struct item) items; /* By name, and definitions first. */
    VECTOR(struct source_file) files;
};

struct taken_item {
    const struct item *item;
    size_t unit;
    bool is_renamed; /* Another unit has given the result its name. */
};

struct extractor {
    struct extraction *extraction;
    struct arena *arena;
    VECTOR(struct taken_item) taken;
    VECTOR(struct text) pieces; /* Of the text that is being put together. */
};

static int compare_items(const void *left, const void *right) {
    const struct item *a = left;
    const struct item *b = right;
    int order = compare_texts(a->name, b->name);
    return order ? order : b->is_defined - a->is_defined;
}

static struct item item_of(struct text name, struct text text, enum item_kind kind) {
    return (struct item){name, text, kind, !text_begins(text, ".extern"),
                         text_begins(text, ".visible") || text_begins(text, ".weak") ||
                             text_begins(text, ".common")};
}

static void list_items(struct unit_index *index, const struct module *module) {
    index->header = (struct text){module->source.start, module->header_end};
    FOR_EACH (variable, module->variables)
        APPEND(&index->arena, index->items, item_of(variable->name, variable->text, ITEM_VARIABLE));
    FOR_EACH (string, module->strings)
        APPEND(
            &index->arena, index->items,
            item_of(string->label, (struct text){string->label.start, string->end}, ITEM_STRING));
    FOR_EACH (function, module->functions) {
        struct item item = item_of(function->name, function->text, ITEM_FUNCTION);
        item.body = function->body;
        item.is_defined = function->body;
        item.is_kernel = function->is_kernel;
        item.has_variables = function->has_variables;
        APPEND(&index->arena, index->items, item);
    }
    FOR_EACH (file, module->files)
        APPEND(&index->arena, index->files, *file);
    SORT(index->items, compare_items);
    index->is_whole = true;
}

static void try_to_index(struct unit_index *index, struct arena *arena, const char *text) {
    if (setjmp(index->escape.target)) /* NOLINT(cert-err52-cpp) */
        return;
    struct module module = parse_module(arena, text);
    list_items(index, &module);
}

static const struct unit_index *index_of(const struct extractor *extractor, size_t number) {
    struct ptx_unit *unit = &extractor->extraction->units[number];
    if (!unit->index && (unit->index = calloc(1, sizeof *unit->index))) {
        struct arena arena = unit->index->arena = (struct arena){&unit->index->escape};
        try_to_index(unit->index, &arena, unit->text);
        arena_release(&arena);
    }
    if (!unit->index || !unit->index->is_whole)
        refuse(extractor->arena, "%s", unit->index ? unit->index->escape.reason : "memory ran out");
    return unit->index;
}

void ptx_unit_release(struct ptx_unit *unit) {
    if (unit->index)
        arena_release(&unit->index->arena);
    free(unit->index);
}

static const struct item *find_item(const struct unit_index *index, struct text name) {
    size_t low = 0;
    SKIP_WHILE(low, index->items.count, compare_texts(index->items.items[low].name, name) < 0);
    return low < index->items.count && compare_texts(index->items.items[low].name, name) == 0
               ? &index->items.items[low]
               : NULL;
}

/* Its item is NULL if no unit defines a kernel of that name, or anything that others can see. */
static struct taken_item find_definition(const struct extractor *extractor, struct text name) {
    const struct extraction *extraction = extractor->extraction;
    for (size_t unit = 0; unit < extraction->unit_count; unit++) {
        const char *text = extraction->units[unit].text;
        const struct item *item =
            extraction->units[unit].index ||
                    memmem(text, strlen(text), name.start, (size_t)(name.end - name.start))
                ? find_item(index_of(extractor, unit), name)
                : NULL;
        if (item && item->is_defined && (item->is_visible || item->is_kernel))
            return (struct taken_item){item, unit};
    }
    return (struct taken_item){0};
}

static bool is_local(const struct item *item) {
    return item->is_defined && !item->is_visible;
}

static struct taken_item take(struct extractor *extractor, struct taken_item wanted) {
    FOR_EACH (taken, extractor->taken) {
        if (compare_texts(taken->item->name, wanted.item->name) != 0)
            continue;
        if (taken->item == wanted.item || (!is_local(taken->item) && !is_local(wanted.item)))
            return *taken;
        wanted.is_renamed = true;
    }
    struct taken_item defined =
        wanted.item->is_defined ? wanted : find_definition(extractor, wanted.item->name);
    wanted.unit = defined.item ? defined.unit : wanted.unit;
    wanted.item = defined.item ? defined.item : wanted.item;
    if (wanted.item->has_variables)
        refuse(extractor->arena, "its PTX declares a global variable within a function");
    APPEND(extractor->arena, extractor->taken, wanted);
    return wanted;
}

static void put(struct extractor *extractor, struct text text) {
    APPEND(extractor->arena, extractor->pieces, text);
}

static void put_string(struct extractor *extractor, const char *string) {
    put(extractor, (struct text){string, string + strlen(string)});
}

/* Each unit numbers its files from 1. */
static int64_t file_number(const struct extractor *extractor, size_t unit, int64_t number) {
    return (number - 1) * (int64_t)extractor->extraction->unit_count + (int64_t)unit + 1;
}

/* What must stand in the result for a token of the unit, if not the token itself. */
static const char *translate(struct extractor *extractor, size_t unit, struct text previous,
                             struct text token, bool may_name_function) {
    int64_t number = 0;
    if ((text_is(previous, ".loc") || text_is(previous, "inlined_at")) &&
        read_integer(token, &number) && number > 0 && number <= INT32_MAX)
        return arena_text(extractor->arena, "%" PRId64, file_number(extractor, unit, number));
    if (text_is(token, "isspacep.const"))
        refuse(extractor->arena, "it asks whether an address is in constant memory");
    const struct item *item = is_word(token) && !strchr("%.", *token.start)
                                  ? find_item(index_of(extractor, unit), token)
                                  : NULL;
    if (item && item->kind == ITEM_FUNCTION && !may_name_function) {
        if (!text_is(previous, ","))
            return NULL; /* An opcode, such as trap, may be the name of a kernel too. */
        refuse(extractor->arena, "it takes the address of a function");
    }
    return item && take(extractor, (struct taken_item){item, unit}).is_renamed
               ? arena_text(extractor->arena, TEXT_FORMAT "_%zu", TEXT_OF(token), unit)
               : NULL;
}

/* Copies an item up to `end`, and takes what that names. */
static void copy_item(struct extractor *extractor, struct taken_item taken, const char *end) {
    struct lexer lexer;
    lexer_start(&lexer, extractor->arena, taken.item->text.start);
    const char *copied = taken.item->text.start;
    bool is_in_call = false;
    for (struct text previous = {0}; lexer.token.start < end;) {
        struct text token = advance(&lexer);
        is_in_call = text_is(token, "call") || text_begins(token, "call.") ||
                     (is_in_call && !text_is(token, ";"));
        const char *instead = translate(extractor, taken.unit, previous, token,
                                        is_in_call || token.start == taken.item->name.start);
        if (instead) {
            put(extractor, (struct text){copied, token.start});
            put_string(extractor, instead);
            copied = token.end;
        }
        previous = token;
    }
    put(extractor, (struct text){copied, end});
    put_string(extractor, end == taken.item->text.end ? "\n" : ";\n");
}

/* The value of any variable but a literal is that of the whole module, and may name anything. */
static const char *end_of_declaration(const struct extractor *extractor, const struct item *item) {
    if (item->kind == ITEM_FUNCTION)
        return item->body ? item->body : item->text.end - 1;
    const char *value = memchr(item->name.end, '=', (size_t)(item->text.end - item->name.end));
    return value && !is_literal_name(arena_text(extractor->arena, TEXT_FORMAT, TEXT_OF(item->name)))
               ? value
               : item->text.end - 1;
}

static void put_declaration(struct extractor *extractor, size_t index) {
    struct taken_item taken = extractor->taken.items[index];
    if (taken.item->kind != ITEM_STRING && !taken.item->is_kernel)
        copy_item(extractor, taken, end_of_declaration(extractor, taken.item));
}

static void put_definition(struct extractor *extractor, size_t index) {
    struct taken_item taken = extractor->taken.items[index];
    if (taken.item->body)
        copy_item(extractor, taken, taken.item->text.end);
}

static void put_debug_info(struct extractor *extractor) {
    bool has_strings = false;
    for (size_t unit = 0; unit < extractor->extraction->unit_count; unit++) {
        bool is_used = false;
        FOR_EACH (taken, extractor->taken)
            is_used |= taken->unit == unit && taken->item->body;
        for (size_t i = 0; is_used && i < index_of(extractor, unit)->files.count; i++) {
            const struct source_file *file = &index_of(extractor, unit)->files.items[i];
            put_string(extractor, arena_text(extractor->arena,
                                             ".file %" PRId64 " " TEXT_FORMAT ", 0, %" PRId64 "\n",
                                             file_number(extractor, unit, (int32_t)file->number),
                                             TEXT_OF(file->path), file->size));
        }
    }
    for (size_t i = 0; i < extractor->taken.count; i++) {
        struct taken_item taken = extractor->taken.items[i];
        if (taken.item->kind != ITEM_STRING)
            continue;
        put_string(extractor, has_strings ? "" : ".section .debug_str\n{\n");
        copy_item(extractor, taken, taken.item->text.end);
        has_strings = true;
    }
    put_string(extractor, has_strings ? "}\n" : "");
}

static size_t length_of_pieces(const struct extractor *extractor) {
    size_t length = 0;
    FOR_EACH (piece, extractor->pieces)
        length += (size_t)(piece->end - piece->start);
    return length;
}

/* ptxas lays shared variables out in the order of their declarations. */
static int compare_places(const void *left, const void *right) {
    const struct taken_item *a = left;
    const struct taken_item *b = right;
    return a->unit != b->unit ? COMPARE(a->unit, b->unit)
                              : COMPARE(a->item->text.start, b->item->text.start);
}

/* Copying is what finds the items, so the first round only does that. */
static void extract(struct extractor *extractor) {
    struct extraction *extraction = extractor->extraction;
    struct taken_item kernel = find_definition(
        extractor, (struct text){extraction->kernel, strchr(extraction->kernel, '\0')});
    if (!kernel.item || !kernel.item->is_kernel)
        refuse(extractor->arena, "its module has no PTX for it");
    extraction->unit = take(extractor, kernel).unit;
    for (size_t i = 0; i < extractor->taken.count; i++) {
        put_declaration(extractor, i);
        put_definition(extractor, i);
    }
    extraction->code_bytes = length_of_pieces(extractor);
    extractor->pieces.count = 0;
    SORT(extractor->taken, compare_places);
    put(extractor, index_of(extractor, kernel.unit)->header);
    put_string(extractor, "\n");
    for (size_t i = 0; i < extractor->taken.count; i++)
        put_declaration(extractor, i);
    for (size_t i = 0; i < extractor->taken.count; i++)
        put_definition(extractor, i);
    put_debug_info(extractor);
    char *out = extraction->text = calloc(length_of_pieces(extractor) + 1, 1);
    if (!out)
        refuse(extractor->arena, "memory ran out");
    FOR_EACH (piece, extractor->pieces)
        out = mempcpy(out, piece->start, (size_t)(piece->end - piece->start));
}

static void try_to_extract(struct extraction *extraction, struct arena *arena) {
    if (!setjmp(extraction->escape.target)) /* NOLINT(cert-err52-cpp) */
        extract(&(struct extractor){extraction, arena});
}

bool extract_kernel(struct extraction *extraction) {
    struct arena arena = {&extraction->escape};
    extraction->text = NULL;
    try_to_extract(extraction, &arena);
    arena_release(&arena);
    return extraction->text;
}
