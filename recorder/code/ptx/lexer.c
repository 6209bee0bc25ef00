#include "recorder/code/ptx/lexer.h"

#include "recorder/code/images/forms.h"

#include <stdlib.h>
#include <string.h>

bool text_begins(struct text text, const char *prefix) {
    size_t length = strlen(prefix);
    return (size_t)(text.end - text.start) >= length &&
           (!length || memcmp(text.start, prefix, length) == 0);
}

bool text_is(struct text text, const char *string) {
    return (size_t)(text.end - text.start) == strlen(string) && text_begins(text, string);
}

int compare_texts(struct text a, struct text b) {
    ptrdiff_t longer = (a.end - a.start) - (b.end - b.start);
    return longer ? (longer > 0) - (longer < 0)
                  : memcmp(a.start, b.start, (size_t)(a.end - a.start));
}

static bool is_digit(char character) {
    return character >= '0' && character <= '9';
}

/* Not isalnum, which follows the program's locale. */
static bool is_word_character(char character) {
    return ((character | 0x20) >= 'a' && (character | 0x20) <= 'z') || is_digit(character) ||
           character == '_' || character == '$' || character == '%' || character == '.';
}

bool is_word(struct text token) {
    return token.start < token.end && is_word_character(*token.start);
}

bool read_integer(struct text token, int64_t *value) {
    if (token.start == token.end || !is_digit(*token.start))
        return false;
    bool is_binary = text_begins(token, "0b") || text_begins(token, "0B");
    char *rest = NULL;
    *value = (int64_t)strtoull(token.start + (is_binary ? 2 : 0), &rest, is_binary ? 2 : 0);
    return rest + (*rest == 'U') == token.end;
}

static const char *end_of_token(const char *at) {
    if (*at == '"') {
        for (at++; *at && *at != '"'; at++)
            at += at[0] == '\\' && at[1];
        return at + (*at != 0);
    }
    if (!is_word_character(*at))
        return at + (*at != 0);
    while (is_word_character(*at) || (at[0] == ':' && at[1] == ':'))
        at += *at == ':' ? 2 : 1;
    return at;
}

static void read_token(struct lexer *lexer, const char *from) {
    lexer->previous_end = from;
    lexer->token.start = skip_ptx_space(from);
    lexer->token.end = end_of_token(lexer->token.start);
}

void lexer_start(struct lexer *lexer, struct arena *arena, const char *source) {
    *lexer = (struct lexer){arena, source};
    read_token(lexer, source);
}

struct text advance(struct lexer *lexer) {
    struct text passed = lexer->token;
    if (passed.start == passed.end)
        refuse_syntax(lexer);
    read_token(lexer, passed.end);
    return passed;
}

bool skip_token(struct lexer *lexer, const char *token) {
    bool is_there = text_is(lexer->token, token);
    if (is_there)
        advance(lexer);
    return is_there;
}

void expect_token(struct lexer *lexer, const char *token) {
    if (!skip_token(lexer, token))
        refuse_syntax(lexer);
}

int64_t expect_integer(struct lexer *lexer) {
    int64_t value = 0;
    if (!read_integer(lexer->token, &value))
        refuse_syntax(lexer);
    advance(lexer);
    return value;
}

void skip_past(struct lexer *lexer, const char *token) {
    while (!text_is(advance(lexer), token))
        continue;
}

void refuse_syntax(const struct lexer *lexer) {
    size_t line = 1;
    for (const char *at = lexer->source; at < lexer->token.start; at++)
        line += *at == '\n';
    refuse(lexer->arena, "racetape cannot parse line %zu of its PTX", line);
}
