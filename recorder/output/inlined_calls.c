/* dwarf_getscopes would walk the whole unit for each address, and one with templates has a million
 * entries. */
#include "recorder/output/inlined_calls.h"

#include "support/map.h"
#include "support/vector.h"

#include <dwarf.h>

struct function_range {
    Dwarf_Addr start;
    Dwarf_Die function;
};

struct function_ranges {
    VECTOR(struct function_range) list; /* By their starts. */
};

static int add_ranges(Dwarf_Die *function, void *context) {
    struct function_ranges *ranges = context;
    struct function_range range = {.function = *function};
    Dwarf_Addr base = 0;
    Dwarf_Addr end = 0;
    for (ptrdiff_t at = 0; (at = dwarf_ranges(function, at, &base, &range.start, &end)) > 0;)
        if (!TRY_PUSH(ranges->list, range))
            return DWARF_CB_ABORT;
    return DWARF_CB_OK;
}

static int compare_ranges(const void *a, const void *b) {
    return COMPARE(((const struct function_range *)a)->start,
                   ((const struct function_range *)b)->start);
}

/* NULL if memory runs out. */
static struct function_ranges *ranges_of(Dwarf_Die *unit) {
    static struct map by_unit;
    struct function_ranges *ranges = map_get_item(&by_unit, (uintptr_t)unit);
    if (ranges || !(ranges = calloc(1, sizeof *ranges)))
        return ranges;
    if (!map_try_put_item(&by_unit, (uintptr_t)unit, ranges)) {
        free(ranges);
        return NULL;
    }
    dwarf_getfuncs(unit, add_ranges, ranges, 0);
    SORT(ranges->list, compare_ranges);
    return ranges;
}

static bool find_function(Dwarf_Die *unit, Dwarf_Addr address, Dwarf_Die *function) {
    const struct function_ranges *ranges = ranges_of(unit);
    size_t low = 0;
    SKIP_WHILE(low, ranges ? ranges->list.count : 0, ranges->list.items[low].start <= address);
    if (low)
        *function = ranges->list.items[low - 1].function;
    return low && dwarf_haspc(function, address) > 0;
}

static bool enter_scope(Dwarf_Die *scope, Dwarf_Addr address) {
    for (int status = dwarf_child(scope, scope); status == 0;
         status = dwarf_siblingof(scope, scope))
        if (dwarf_haspc(scope, address) > 0)
            return true;
    return false;
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &value);
    return value;
}

static const char *name_of(Dwarf_Die *die) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    return name ? name : dwarf_diename(die);
}

/* Of too many calls, the innermost are kept. */
size_t add_inlined_calls(Dwarf_Die *unit, Dwarf_Addr address, struct source_place *places) {
    Dwarf_Files *files = NULL;
    Dwarf_Die scope;
    if (dwarf_getsrcfiles(unit, &files, NULL) != 0 || !find_function(unit, address, &scope))
        return 1;
    const char *outermost = name_of(&scope);
    Dwarf_Die calls[MAX_INLINE_DEPTH];
    size_t depth = 0;
    while (enter_scope(&scope, address))
        if (dwarf_tag(&scope) == DW_TAG_inlined_subroutine)
            calls[depth++ % MAX_INLINE_DEPTH] = scope;
    size_t count = 1;
    while (depth > 0 && count < MAX_INLINE_DEPTH) {
        Dwarf_Die *call = &calls[--depth % MAX_INLINE_DEPTH];
        places[count - 1].function = name_of(call);
        places[count++] = (struct source_place){
            .file = dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL, NULL),
            .line = number_of(call, DW_AT_call_line),
        };
    }
    places[count - 1].function = outermost;
    return count;
}
