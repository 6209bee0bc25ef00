/* The little that the watch must know of the program's x86-64 instructions. */
#ifndef RACETAPE_HOST_INSTRUCTIONS_H
#define RACETAPE_HOST_INSTRUCTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* For `rep movs` and `rep stos`, as in memcpy and memset, the bytes of an element; else 0. */
size_t string_element_bytes(const uint8_t *code, bool *has_source);

static inline bool is_locked_instruction(const uint8_t *code) {
    return code[0] == 0xf0;
}

/* Whether the read that ends at `next` decides if a loop of a few instructions goes on. */
bool is_condition_of_short_loop(const uint8_t *next);

#endif
