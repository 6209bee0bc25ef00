/* A parsed PTX module. Its texts point into the source. */
#ifndef RACETAPE_PTX_MODULE_H
#define RACETAPE_PTX_MODULE_H

#include "recorder/code/ptx/lexer.h"

struct reg {
    uint32_t bits; /* 1 for a predicate, 0 for a vector. */
    uint32_t mentions, definitions;
    const struct statement *definition; /* The last one. */
    uint32_t version;                   /* Counts the definitions that a walk has passed. */
    const void *loop;                   /* The last one that was found to define it. */
};

struct term {
    struct text text;
    struct reg *reg; /* NULL unless it is one. */
};

struct operand {
    struct text text;
    LIST(struct term) terms; /* The names and numbers in it, but for an address's offset. */
    int64_t number;          /* Its value, or an address's offset. */
    bool is_number, is_address;
    bool is_expression; /* Then its terms and number do not tell its value. */
};

/* From a .loc directive. */
struct origin {
    int64_t file, line, column;
    struct text function;  /* The label of its name, if it is inlined. */
    int64_t function_skip; /* From that label. */
    uint32_t caller;       /* 1 + the index of an origin, or 0. */
};

struct statement {
    struct text text;
    struct text label;         /* Then it is no instruction. */
    LIST(struct text) targets; /* Of a label that names a list of them. */
    uint32_t scope;
    uint32_t origin; /* 1 + an index, or 0. */

    struct term guard;
    bool is_guard_negated;
    const char *opcode; /* With its modifiers. */
    LIST(struct operand) operands;
    bool is_idle_read; /* See idle_reads.h. */
};

/* What a pair of braces encloses. */
struct scope {
    uint32_t parent;
    struct text text;
};

struct function {
    struct text name;
    struct text text; /* From its first keyword to its end. */
    bool is_kernel;
    bool has_variables;    /* In global or constant memory, which a copy would not share. */
    const char *body;      /* Its opening brace, or NULL if it is only declared. */
    uint64_t most_threads; /* In a block; 0 if it does not say. */
    LIST(struct text) register_hints; /* The directives that limit its registers. */
    LIST(struct statement) statements;
    LIST(struct scope) scopes; /* The first is the body. */
    LIST(struct origin) origins;
};

struct source_file {
    int64_t number;
    struct text path; /* With its quotes. */
    int64_t size;
    const char *kept_path; /* Once a plan has a copy. */
};

struct debug_string {
    struct text label;
    LIST(char) bytes;
};

struct module {
    struct arena *arena;
    struct text source;
    struct text version, target;
    struct text debug_option; /* With its comma; empty if there is none. */
    const char *header_end;
    LIST(struct function) functions;
    LIST(struct source_file) files;
    LIST(struct debug_string) strings;
};

struct module parse_module(struct arena *arena, const char *source);

/* The lexer is at the parameters, or after them. */
void parse_function(struct lexer *lexer, struct function *function);

/* Whether the opcode is this one, with or without further modifiers. */
bool opcode_is(const struct statement *statement, const char *name);

/* A modifier "shared" also stands for "shared::cta" and its like. */
bool has_modifier(const struct statement *statement, const char *modifier);

/* Whether its first operand is a result. */
bool has_destination(const struct statement *statement);

#endif
