/* Memory that is freed all at once. Rewriting gives up by a jump, when that runs out or when the
 * module has something that it cannot record, so its code has no error paths. */
#ifndef RACETAPE_PTX_ARENA_H
#define RACETAPE_PTX_ARENA_H

#include "support/message.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

enum {
    REFUSAL_BYTES = 256,
};

struct escape {
    jmp_buf target;
    char reason[REFUSAL_BYTES];
};

struct arena {
    struct escape *escape;
    struct arena_block *blocks;
};

void arena_release(struct arena *arena);

/* Zeroed. */
void *arena_take(struct arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
char *arena_text(struct arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_text_of(struct arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* The reason completes "the binary engine recorded this kernel because". */
_Noreturn void refuse(const struct arena *arena, const char *format, ...) PRINTF_LIKE(2);

/* A growing array in an arena, empty when zeroed. */
#define LIST(type)                                                                                 \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count, capacity;                                                                    \
    }

void *arena_grow(struct arena *arena, void *items, size_t *capacity, size_t size)
    __attribute__((returns_nonnull));

#define APPEND(arena, list, ...)                                                                   \
    do {                                                                                           \
        __typeof__(*(list).items) appended = __VA_ARGS__;                                          \
        if ((list).count == (list).capacity || !(list).items)                                      \
            (list).items =                                                                         \
                arena_grow(arena, (list).items, &(list).capacity, sizeof(__typeof__(appended)));   \
        (list).items[(list).count++] = appended;                                                   \
    } while (0)

#define FOR_EACH_IN(item, list)                                                                    \
    for (__typeof__(*(list).items) *(item) = (list).items;                                         \
         (item) && (item) < (list).items + (list).count; (item)++)

#endif
