/* Cuts PTX into tokens. An opcode with its modifiers is one word. */
#ifndef RACETAPE_PTX_LEXER_H
#define RACETAPE_PTX_LEXER_H

#include "recorder/code/flow/arena.h"

#include <stdbool.h>
#include <stdint.h>

/* A range of the source. */
struct text {
    const char *start, *end;
};

#define TEXT_FORMAT "%.*s"
#define TEXT_OF(text) (int)((text).end - (text).start), (text).start

bool text_is(struct text text, const char *string);
bool text_begins(struct text text, const char *prefix);
int compare_texts(struct text a, struct text b);
bool is_word(struct text token);

/* False unless the token is an integer. */
bool read_integer(struct text token, int64_t *value);

struct lexer {
    struct arena *arena;
    const char *source;
    struct text token; /* Empty at the end. */
    const char *previous_end;
};

void lexer_start(struct lexer *lexer, struct arena *arena, const char *source);

/* Returns the token that it passes. It refuses the module at the end of the source, and the
 * `expect` functions do so at any other token than theirs. */
struct text advance(struct lexer *lexer);
bool skip_token(struct lexer *lexer, const char *token);
void expect_token(struct lexer *lexer, const char *token);
int64_t expect_integer(struct lexer *lexer);
void skip_past(struct lexer *lexer, const char *token);

_Noreturn void refuse_syntax(const struct lexer *lexer);

#endif
