#include "recorder/code/flow/arena.h"

#include <assert.h>
#include <stdalign.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The fuzzers set it to 0, so that each object has bounds of its own. */
#ifndef ARENA_BLOCK_BYTES
#define ARENA_BLOCK_BYTES (64 << 10)
#endif

struct arena_block {
    struct arena_block *next;
    size_t used, size;
    max_align_t bytes[];
};

void arena_release(struct arena *arena) {
    for (struct arena_block *block; (block = arena->blocks);) {
        arena->blocks = block->next;
        free(block);
    }
}

void *arena_take(struct arena *arena, size_t count, size_t size) {
    size_t units = (count * size + alignof(max_align_t) - 1) / alignof(max_align_t);
    size_t bytes = units * alignof(max_align_t);
    struct arena_block *block = arena->blocks;
    if (!block || block->size - block->used < bytes) {
        size_t room = bytes > ARENA_BLOCK_BYTES ? bytes : ARENA_BLOCK_BYTES;
        if (!(block = calloc(1, sizeof *block + room)))
            refuse(arena, "memory ran out while its PTX was rewritten");
        *block = (struct arena_block){arena->blocks, 0, room};
        arena->blocks = block;
    }
    block->used += bytes;
    assert(block->used <= block->size);
    return (char *)block->bytes + block->used - bytes;
}

void *arena_grow(struct arena *arena, void *items, size_t *capacity, size_t size) {
    size_t old = *capacity;
    *capacity = old ? 2 * old : 2;
    void *grown = arena_take(arena, *capacity, size);
    return items ? memcpy(grown, items, old * size) : grown;
}

char *arena_text_of(struct arena *arena, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, again) + 1;
    va_end(again);
    char *text = arena_take(arena, size, 1);
    vsnprintf(text, size, format, arguments);
    return text;
}

char *arena_text(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_text_of(arena, format, arguments);
    va_end(arguments);
    return text;
}

void refuse(const struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(arena->escape->reason, REFUSAL_BYTES, format, arguments);
    va_end(arguments);
    longjmp(arena->escape->target, 1);
}
