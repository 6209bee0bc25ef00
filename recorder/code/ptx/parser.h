/* Parses a PTX module into functions, statements and operands, and ties each mention of a
 * register to its declaration.
 *
 * The parser knows the syntax of instructions, and semantics.h knows what they do. Every text
 * points into the source, so the rewriter can edit the source in place and leave all else as it
 * was. */
#ifndef RACETAPE_PTX_PARSER_H
#define RACETAPE_PTX_PARSER_H

#include "recorder/code/ptx/lexer.h"

struct reg {
    uint32_t bits;   /* 1 for a predicate, 0 for a vector. */
    uint32_t number; /* From 1, among those that its function uses. */
    uint32_t mentions, definitions;
    const struct statement *definition; /* The last one. */
    unsigned facts;                     /* For value_uses.c. */
    /* These are the rewriter's. */
    bool is_data;     /* Its value may follow from what memory holds. */
    uint32_t version; /* How many of its definitions the rewriter has passed. */
    const void *loop; /* The header of the last loop that was found to define it. */
};

/* A name or a number. */
struct term {
    struct text text;
    struct reg *reg; /* NULL unless it is one. */
};

struct operand {
    struct text text;
    VECTOR(struct term) terms; /* Without an address's offset. */
    int64_t number;            /* Its value, or an address's offset. */
    bool is_number, is_address;
    bool is_expression; /* Then its terms and number do not tell its value. */
};

/* A .loc directive. */
struct location {
    int64_t file, line, column;
    struct text function;  /* The label of its name, if it is inlined. */
    int64_t function_skip; /* From that label. */
    uint32_t caller;       /* 1 + the index of a location, or 0. */
};

/* An instruction or a label. */
struct statement {
    struct text text;
    struct text label;           /* Empty for an instruction. */
    VECTOR(struct text) targets; /* Of a label before .branchtargets. */
    uint32_t scope;
    uint32_t location; /* 1 + an index, or 0. */

    struct term guard;
    bool is_guard_negated;
    const char *opcode; /* With its modifiers. NULL for a label. */
    VECTOR(struct operand) operands;
};

/* What a pair of braces encloses. */
struct scope {
    uint32_t parent;
    struct text text;
};

struct formal {
    struct term name;
    uint64_t bytes, alignment; /* 0 for a register, and if they are not known. */
    bool is_pointer;           /* To global or generic memory. */
};
typedef VECTOR(struct formal) formal_list;

struct function {
    struct text name;
    struct text text; /* From its first keyword to its end. */
    bool is_kernel;
    bool has_variables;    /* In global or constant memory, which a clone would not share. */
    const char *body;      /* Its opening brace, or NULL if it is only declared. */
    uint64_t most_threads; /* In a block; 0 if it does not say. */
    formal_list results, parameters;
    uint32_t register_count;
    VECTOR(struct text) shared_variables; /* Their declarations. */
    VECTOR(struct text) register_hints;   /* The directives that limit its registers. */
    VECTOR(struct statement) statements;
    VECTOR(struct scope) scopes; /* The first is the body. */
    VECTOR(struct location) locations;
};

struct source_file {
    int64_t number;
    struct text path; /* With its quotes. */
    int64_t size;
    const char *kept_path; /* Unquoted, once the rewriter has needed it. */
};

enum variable_space {
    VARIABLE_GLOBAL,
    VARIABLE_CONSTANT,
    VARIABLE_SHARED,
};

/* One that is declared outside all functions. */
struct variable {
    struct text name;
    struct text text; /* From its first keyword to its end. */
    enum variable_space space;
};

struct debug_string {
    struct text label;
    const char *end;
    VECTOR(char) bytes;
};

struct module {
    struct arena *arena;
    struct text source;
    struct text version, target;
    struct text debug_option; /* With its comma; empty if there is none. */
    const char *header_end;
    VECTOR(struct function) functions;
    VECTOR(struct variable) variables;
    VECTOR(struct text) constants; /* The names of those in constant memory. */
    VECTOR(struct source_file) files;
    VECTOR(struct debug_string) strings;
};

struct module parse_module(struct arena *arena, const char *source);

bool mentions_variable(const struct function *function, struct text name);

/* Whether the opcode is this one, with or without further modifiers. */
bool opcode_is(const struct statement *statement, const char *name);

/* A modifier "shared" also stands for "shared::cta" and its like. */
bool has_modifier(const struct statement *statement, const char *modifier);

/* Whether its first operand is a result. */
bool has_destination(const struct statement *statement);

#endif
