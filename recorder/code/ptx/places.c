#include "recorder/code/ptx/places.h"

#include <string.h>

/* The escapes are those of C, of which compilers write only these. */
static const char *unquoted(struct arena *arena, struct text quoted) {
    char *path = arena_take(arena, (size_t)(quoted.end - quoted.start), 1);
    char *out = path;
    for (const char *at = quoted.start + 1; at < quoted.end - 1; at++) {
        bool is_escaped = *at == '\\';
        at += is_escaped;
        if (is_escaped && strspn(at, "01234567") >= 3) {
            *out++ = (char)((at[0] & 7) << 6 | (at[1] & 7) << 3 | (at[2] & 7));
            at += 2;
        } else {
            *out++ = *at;
        }
    }
    return path;
}

static const char *inlined_name(const struct rewriter *rewriter, const struct origin *origin) {
    FOR_EACH_IN (string, rewriter->module->strings)
        if (compare_texts(string->label, origin->function) == 0 && origin->function_skip >= 0 &&
            (size_t)origin->function_skip < string->bytes.count)
            return arena_text(&rewriter->plan->arena, "%.*s",
                              (int)(string->bytes.count - (size_t)origin->function_skip),
                              string->bytes.items + origin->function_skip);
    return NULL;
}

static struct planned_place *new_place(const struct rewriter *rewriter,
                                       const struct origin *origin) {
    struct arena *arena = &rewriter->plan->arena;
    struct planned_place *place = arena_take(arena, 1, sizeof *place);
    place->function = origin->caller ? inlined_name(rewriter, origin) : rewriter->planned->name;
    place->line = (uint64_t)origin->line;
    FOR_EACH_IN (file, rewriter->module->files) {
        if (file->number != origin->file)
            continue;
        file->kept_path = file->kept_path ? file->kept_path : unquoted(arena, file->path);
        place->file = file->kept_path;
        place->file_size = (uint64_t)file->size;
    }
    return place;
}

const struct planned_place *place_of(struct rewriter *rewriter, uint32_t origin) {
    const struct planned_place *innermost = NULL;
    const struct planned_place **link = &innermost;
    while (origin && !(*link = rewriter->places[origin - 1])) {
        const struct origin *known = &rewriter->function->origins.items[origin - 1];
        struct planned_place *place = new_place(rewriter, known);
        *link = rewriter->places[origin - 1] = place;
        link = &place->caller;
        origin = known->caller;
    }
    return innermost;
}
