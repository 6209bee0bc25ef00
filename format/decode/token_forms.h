/* In a regular kernel, the tokens of a warp differ from block to block only in their variables: the
 * addresses of their shapes in global memory, and their tickets. The rest is their form. Finding it
 * costs far less than decoding. Warps with one form have the same events, but for those values. */
#ifndef RACETAPE_DECODE_TOKEN_FORMS_H
#define RACETAPE_DECODE_TOKEN_FORMS_H

#include "format/decode/tokens.h"

/* Of one warp. Ready when zeroed and given room for as many of each as the warp has words. */
struct token_variables {
    uint64_t *addresses, *tickets;
    size_t address_count, ticket_count;
    bool has_pattern;
    uint64_t first_pattern; /* A form counts from it, since a warp may begin with any. */
};

/* Turns a copy of the tokens of the warp's next packet into their form. False if they have none:
 * they are damaged, or have addresses in other events than accesses. */
bool strip_variables(uint64_t *words, size_t count, struct token_variables *variables);

#endif
