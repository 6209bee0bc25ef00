/* An arena is memory that is freed all at once. The parser, the rewriter and find_dependence keep
 * their data in arenas, and give up by a long jump when memory runs out or the code has something
 * that they cannot follow. So they have no error paths. */
#ifndef RACETAPE_FLOW_ARENA_H
#define RACETAPE_FLOW_ARENA_H

#include "support/message.h"
#include "support/vector.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

enum {
    REFUSAL_BYTES = 256,
};

/* Where `refuse` jumps to. */
struct escape {
    jmp_buf target;
    char reason[REFUSAL_BYTES];
};

struct arena {
    struct escape *escape;
    struct arena_block *blocks;
};

void arena_release(struct arena *arena);

/* Returns zeroed memory. */
void *arena_take(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
char *arena_text(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_text_of(struct arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* Jumps to the escape. The reason completes "the binary engine recorded this kernel because". */
_Noreturn void refuse(const struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

void *arena_grow(struct arena *arena, void *items, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

/* Adds a last item to a VECTOR whose items lie in the arena, and which must not be released. */
#define APPEND(arena, list, ...)                                                                   \
    do {                                                                                           \
        __typeof__(*(list).items) appended = __VA_ARGS__;                                          \
        if ((list).count == (list).capacity || !(list).items)                                      \
            (list).items =                                                                         \
                arena_grow(arena, (list).items, &(list).capacity, sizeof(__typeof__(appended)));   \
        (list).items[(list).count++] = appended;                                                   \
    } while (0)

#endif
