#include "recorder/code/ptx/parser.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>

enum {
    MAX_REGISTERS = 1 << 22, /* Of a function. */
    MAX_NESTING = 1 << 10,
};

struct declaration {
    struct text name;
    int64_t count; /* Of "name<count>", or 0. */
    uint32_t scope;
    struct reg *regs;
};

struct parser {
    struct lexer *lexer;
    struct arena *arena;
    struct function *function;
    VECTOR(struct declaration) declarations; /* Those in scope. */
    int64_t registers;
    uint32_t scope, depth;
    uint32_t location;
};

bool opcode_is(const struct statement *statement, const char *name) {
    size_t length = strlen(name);
    return statement->opcode && strncmp(statement->opcode, name, length) == 0 &&
           (!statement->opcode[length] || statement->opcode[length] == '.');
}

bool has_modifier(const struct statement *statement, const char *modifier) {
    size_t length = strlen(modifier);
    for (const char *at = statement->opcode; (at = strchr(at, '.'));)
        if (strncmp(++at, modifier, length) == 0 && strchr(".:", at[length]))
            return true;
    return false;
}

bool has_destination(const struct statement *statement) {
    bool is_barrier = opcode_is(statement, "bar") || opcode_is(statement, "barrier");
    return statement->operands.count && !statement->operands.items[0].is_address &&
           (!is_barrier || has_modifier(statement, "red"));
}

/* Of a type such as ".b32" or ".f16x2". */
static uint32_t bits_of_type(const char *type) {
    if (starts_with(type, ".pred"))
        return 1;
    char *rest = NULL;
    uint32_t bits = (uint32_t)strtoul(type + strspn(type, ".bfsu"), &rest, 10);
    return *rest == 'x' ? 2 * bits : bits;
}

/* A parameter is defined by the call. */
static void parse_registers(struct parser *parser, struct text keyword, bool is_parameter) {
    struct lexer *lexer = parser->lexer;
    struct text type = keyword;
    while (text_begins(lexer->token, "."))
        type = advance(lexer);
    bool is_vector = memchr(keyword.start, 'v', (size_t)(type.end - keyword.start));
    const char *last_dot = memrchr(type.start, '.', (size_t)(type.end - type.start));
    struct reg prototype = {is_vector ? 0 : bits_of_type(last_dot), is_parameter,
                            2U * is_parameter};
    do {
        struct declaration declaration = {advance(lexer), 0, parser->scope};
        if (skip_token(lexer, "<")) {
            declaration.count = expect_integer(lexer);
            expect_token(lexer, ">");
        }
        if (declaration.count < 0)
            refuse_syntax(lexer);
        if (declaration.count >= MAX_REGISTERS - parser->registers)
            refuse(parser->arena, "a function has more registers than racetape supports");
        parser->registers += declaration.count + 1;
        declaration.regs =
            arena_take(parser->arena, (size_t)declaration.count + 1, sizeof prototype);
        for (int64_t i = 0; i <= declaration.count; i++)
            declaration.regs[i] = prototype;
        APPEND(parser->arena, parser->declarations, declaration);
    } while (!is_parameter && skip_token(lexer, ","));
}

static struct reg *declared_in(const struct declaration *declaration, struct text name) {
    const char *split = name.start + (declaration->name.end - declaration->name.start);
    int64_t index = 0;
    if (name.end - name.start < declaration->name.end - declaration->name.start ||
        compare_texts((struct text){name.start, split}, declaration->name) != 0)
        return NULL;
    if (!declaration->count)
        return split == name.end ? declaration->regs : NULL;
    return read_integer((struct text){split, name.end}, &index) && index >= 0 &&
                   index < declaration->count
               ? &declaration->regs[index]
               : NULL;
}

static struct reg *numbered(const struct parser *parser, struct reg *reg) {
    reg->number = reg->number ? reg->number : ++parser->function->register_count;
    return reg;
}

static struct term term_of(const struct parser *parser, struct text token) {
    const char *component = memchr(token.start, '.', (size_t)(token.end - token.start));
    struct text name = {token.start, component ? component : token.end};
    struct term term = {token};
    for (size_t i = parser->declarations.count; !term.reg && i-- > 0;)
        term.reg = declared_in(&parser->declarations.items[i], name);
    if (term.reg)
        numbered(parser, term.reg)->mentions++;
    return term;
}

static void take_word(const struct parser *parser, struct operand *operand, struct text token,
                      bool is_added, bool is_negative) {
    int64_t value = 0;
    bool is_integer = read_integer(token, &value);
    if (is_integer && (is_added || !operand->terms.count))
        operand->number = (int64_t)((uint64_t)operand->number +
                                    (is_negative ? -(uint64_t)value : (uint64_t)value));
    if (is_integer && is_added && operand->is_address && operand->terms.count == 1)
        return;
    operand->is_expression |= is_added && (operand->terms.count || !is_integer);
    operand->is_number = is_integer && !operand->terms.count;
    APPEND(parser->arena, operand->terms, term_of(parser, token));
}

static struct operand parse_operand(const struct parser *parser) {
    struct lexer *lexer = parser->lexer;
    struct operand operand = {lexer->token, .is_address = text_is(lexer->token, "[")};
    bool is_added = false;
    bool is_negative = false;
    for (int depth = 0; depth > 0 || !(text_is(lexer->token, ",") || text_is(lexer->token, ";"));) {
        struct text token = advance(lexer);
        if (is_word(token)) {
            take_word(parser, &operand, token, is_added, is_negative);
            is_added = is_negative = false;
            continue;
        }
        depth += (strchr("[{(", *token.start) != NULL) - (strchr("]})", *token.start) != NULL);
        is_added |= *token.start == '+' || *token.start == '-';
        is_negative ^= *token.start == '-';
        operand.is_expression |= !strchr("[]{},|+-", *token.start);
    }
    operand.text.end = lexer->previous_end;
    operand.is_number &=
        !operand.is_expression && !operand.is_address && *operand.text.start != '{';
    return operand;
}

static void parse_instruction(const struct parser *parser, struct statement *statement,
                              struct text first) {
    struct lexer *lexer = parser->lexer;
    if (text_is(first, "@")) {
        statement->is_guard_negated = skip_token(lexer, "!");
        statement->guard = term_of(parser, advance(lexer));
        first = advance(lexer);
    }
    if (!is_word(first))
        refuse_syntax(lexer);
    statement->opcode = arena_text(parser->arena, TEXT_FORMAT, TEXT_OF(first));
    while (text_begins(lexer->token, ".")) {
        struct text more = advance(lexer);
        statement->opcode =
            arena_text(parser->arena, "%s" TEXT_FORMAT, statement->opcode, TEXT_OF(more));
    }
    if (!text_is(lexer->token, ";"))
        do
            APPEND(parser->arena, statement->operands, parse_operand(parser));
        while (skip_token(lexer, ","));
    expect_token(lexer, ";");
}

static void parse_statement(const struct parser *parser, struct text first) {
    struct lexer *lexer = parser->lexer;
    struct statement statement = {first, .scope = parser->scope, .location = parser->location};
    if (is_word(first) && skip_token(lexer, ":")) {
        statement.label = first;
        if (skip_token(lexer, ".branchtargets"))
            while (!skip_token(lexer, ";")) {
                APPEND(parser->arena, statement.targets, advance(lexer));
                skip_token(lexer, ",");
            }
    } else {
        parse_instruction(parser, &statement, first);
    }
    statement.text.end = lexer->previous_end;
    APPEND(parser->arena, parser->function->statements, statement);
}

static struct location parse_place(struct lexer *lexer) {
    struct location location = {expect_integer(lexer)};
    location.line = expect_integer(lexer);
    location.column = expect_integer(lexer);
    return location;
}

/* The latest .loc at the place of an inlined call stands for that call, and names its callers. */
static uint32_t find_caller(const struct parser *parser, struct location call) {
    struct function *function = parser->function;
    for (size_t i = function->locations.count; i-- > 0;) {
        const struct location *earlier = &function->locations.items[i];
        if (earlier->file == call.file && earlier->line == call.line &&
            earlier->column == call.column)
            return (uint32_t)i + 1;
    }
    APPEND(parser->arena, function->locations, call);
    return (uint32_t)function->locations.count;
}

static void parse_location(struct parser *parser) {
    struct lexer *lexer = parser->lexer;
    struct location location = parse_place(lexer);
    if (skip_token(lexer, ",")) {
        expect_token(lexer, "function_name");
        location.function = advance(lexer);
        location.function_skip = skip_token(lexer, "+") ? expect_integer(lexer) : 0;
        expect_token(lexer, ",");
        expect_token(lexer, "inlined_at");
        location.caller = find_caller(parser, parse_place(lexer));
    }
    APPEND(parser->arena, parser->function->locations, location);
    if (location.line)
        parser->location = (uint32_t)parser->function->locations.count;
}

static void open_scope(struct parser *parser, struct text brace) {
    if (++parser->depth > MAX_NESTING)
        refuse(parser->arena, "a function nests deeper than racetape supports");
    APPEND(parser->arena, parser->function->scopes, {parser->scope, brace});
    parser->scope = (uint32_t)parser->function->scopes.count - 1;
}

/* False if that ends the function. */
static bool close_scope(struct parser *parser, struct text brace) {
    uint32_t closed = parser->scope;
    parser->depth--;
    while (parser->declarations.count &&
           parser->declarations.items[parser->declarations.count - 1].scope == closed)
        parser->declarations.count--;
    parser->function->scopes.items[closed].text.end = brace.end;
    parser->scope = parser->function->scopes.items[closed].parent;
    return closed != 0;
}

static void parse_body(struct parser *parser) {
    struct lexer *lexer = parser->lexer;
    for (bool is_open = true; is_open;) {
        struct text first = advance(lexer);
        parser->function->has_variables |=
            text_begins(first, ".global") || text_begins(first, ".const");
        if (text_is(first, "{"))
            open_scope(parser, first);
        else if (text_is(first, "}"))
            is_open = close_scope(parser, first);
        else if (text_is(first, ".loc"))
            parse_location(parser);
        else if (text_is(first, ".reg") || text_begins(first, ".reg."))
            parse_registers(parser, first, false);
        else if (text_begins(first, "."))
            skip_past(lexer, ";");
        else if (!text_is(first, ";"))
            parse_statement(parser, first);
        if (text_begins(first, ".shared"))
            APPEND(lexer->arena, parser->function->shared_variables,
                   {first.start, lexer->previous_end});
    }
}

/* Takes one part of a word such as ".ptr.global.align". After .ptr, they describe its target. */
static void take_attribute(struct lexer *lexer, struct formal *formal, const char *attribute,
                           bool *has_target) {
    int64_t alignment = 0;
    if (starts_with(attribute, ".ptr"))
        formal->is_pointer = *has_target = true;
    else if (starts_with(attribute, ".align") && read_integer(lexer->token, &alignment))
        formal->alignment = *has_target ? formal->alignment : (uint64_t)alignment;
    else if (*has_target)
        formal->is_pointer &= starts_with(attribute, ".global");
    else
        formal->bytes = bits_of_type(attribute) / 8;
}

static struct formal parse_formal(struct lexer *lexer, struct text token) {
    struct formal formal = {0};
    bool has_target = false;
    int64_t number = 0;
    for (; text_begins(token, ".") || read_integer(token, &number); token = advance(lexer))
        for (const char *at = token.start; at < token.end; at++)
            if (*at == '.')
                take_attribute(lexer, &formal, at, &has_target);
    formal.name.text = token;
    formal.alignment = formal.alignment > formal.bytes ? formal.alignment : formal.bytes;
    while (skip_token(lexer, "["))
        formal.bytes *=
            read_integer(advance(lexer), &number) && skip_token(lexer, "]") ? (uint64_t)number : 0;
    return formal;
}

static formal_list parse_formals(struct parser *parser) {
    struct lexer *lexer = parser->lexer;
    formal_list formals = {0};
    if (!skip_token(lexer, "("))
        return formals;
    for (struct text token; !text_is(token = advance(lexer), ")");) {
        if (text_begins(token, ".reg")) {
            parse_registers(parser, token, true);
            struct declaration *last = &parser->declarations.items[parser->declarations.count - 1];
            APPEND(parser->arena, formals, {{last->name, numbered(parser, last->regs)}});
        } else if (text_begins(token, ".param")) {
            APPEND(parser->arena, formals, parse_formal(lexer, token));
        }
    }
    return formals;
}

static void parse_launch_directive(const struct parser *parser) {
    struct lexer *lexer = parser->lexer;
    struct function *function = parser->function;
    struct text directive = advance(lexer);
    uint64_t product = 1;
    for (int64_t value = 0; read_integer(lexer->token, &value); skip_token(lexer, ","))
        product *= (uint64_t)expect_integer(lexer);
    if (text_is(directive, ".pragma"))
        skip_past(lexer, ";");
    else if (text_is(directive, ".maxntid") || text_is(directive, ".reqntid"))
        function->most_threads = product;
    else if (text_is(directive, ".maxnreg") || text_is(directive, ".minnctapersm") ||
             text_is(directive, ".maxnctapersm"))
        APPEND(parser->arena, function->register_hints, {directive.start, lexer->previous_end});
}

static void count_definitions(const struct function *function) {
    FOR_EACH (statement, function->statements) {
        if (!has_destination(statement))
            continue;
        FOR_EACH (term, statement->operands.items[0].terms) {
            if (term->reg) {
                term->reg->definitions++;
                term->reg->definition = statement;
            }
        }
    }
}

static void parse_function(struct lexer *lexer, struct function *function) {
    struct parser parser = {lexer, lexer->arena, function};
    function->results = parse_formals(&parser);
    function->name = advance(lexer);
    function->parameters = parse_formals(&parser);
    while (text_begins(lexer->token, "."))
        parse_launch_directive(&parser);
    if (skip_token(lexer, ";"))
        return;
    function->body = lexer->token.start;
    open_scope(&parser, lexer->token);
    expect_token(lexer, "{");
    parse_body(&parser);
    count_definitions(function);
}

static void parse_header(struct lexer *lexer, struct module *module) {
    expect_token(lexer, ".version");
    module->version = advance(lexer);
    expect_token(lexer, ".target");
    module->target = advance(lexer);
    while (text_is(lexer->token, ",")) {
        const char *comma = advance(lexer).start;
        if (text_is(advance(lexer), "debug"))
            module->debug_option = (struct text){comma, lexer->previous_end};
    }
    if (!skip_token(lexer, ".address_size") || expect_integer(lexer) != 64)
        refuse(lexer->arena, "its PTX has addresses of 32 bits");
    module->header_end = lexer->previous_end;
}

static void parse_file(struct lexer *lexer, struct module *module) {
    struct source_file file = {expect_integer(lexer)};
    file.path = advance(lexer);
    if (skip_token(lexer, ",")) {
        expect_integer(lexer);
        expect_token(lexer, ",");
        file.size = expect_integer(lexer);
    }
    APPEND(lexer->arena, module->files, file);
}

static void parse_section(struct lexer *lexer, struct module *module) {
    bool has_names = text_is(advance(lexer), ".debug_str");
    expect_token(lexer, "{");
    while (!skip_token(lexer, "}")) {
        struct text token = advance(lexer);
        int64_t byte = 0;
        if (has_names && skip_token(lexer, ":"))
            APPEND(lexer->arena, module->strings, {token});
        if (!has_names || !module->strings.count)
            continue;
        struct debug_string *string = &module->strings.items[module->strings.count - 1];
        string->end = lexer->previous_end;
        if (read_integer(token, &byte))
            APPEND(lexer->arena, string->bytes, (char)byte);
    }
}

static void parse_variable(struct lexer *lexer, struct module *module, const char *start,
                           enum variable_space space) {
    for (int64_t alignment = 0; !is_word(lexer->token) || text_begins(lexer->token, ".") ||
                                read_integer(lexer->token, &alignment);)
        advance(lexer);
    struct text name = lexer->token;
    skip_past(lexer, ";");
    APPEND(lexer->arena, module->variables, {name, {start, lexer->previous_end}, space});
    if (space == VARIABLE_CONSTANT)
        APPEND(lexer->arena, module->constants, name);
}

static void parse_declaration(struct lexer *lexer, struct module *module) {
    struct text keyword = advance(lexer);
    const char *start = keyword.start;
    while (text_is(keyword, ".visible") || text_is(keyword, ".extern") ||
           text_is(keyword, ".weak") || text_is(keyword, ".common"))
        keyword = advance(lexer);
    if (text_is(keyword, ".entry") || text_is(keyword, ".func")) {
        struct function function = {.is_kernel = text_is(keyword, ".entry")};
        parse_function(lexer, &function);
        function.text = (struct text){start, lexer->previous_end};
        APPEND(lexer->arena, module->functions, function);
    } else if (text_is(keyword, ".alias")) {
        refuse(lexer->arena, "its PTX gives a function a second name");
    } else if (text_begins(keyword, ".const")) {
        parse_variable(lexer, module, start, VARIABLE_CONSTANT);
    } else if (text_begins(keyword, ".global")) {
        parse_variable(lexer, module, start, VARIABLE_GLOBAL);
    } else if (text_begins(keyword, ".shared")) {
        parse_variable(lexer, module, start, VARIABLE_SHARED);
    } else if (text_is(keyword, ".pragma")) {
        skip_past(lexer, ";");
    } else if (!text_is(keyword, ";")) {
        refuse_syntax(lexer);
    }
}

struct module parse_module(struct arena *arena, const char *source) {
    struct module module = {arena};
    struct lexer lexer;
    lexer_start(&lexer, arena, source);
    parse_header(&lexer, &module);
    while (lexer.token.start < lexer.token.end) {
        if (skip_token(&lexer, ".file"))
            parse_file(&lexer, &module);
        else if (skip_token(&lexer, ".section"))
            parse_section(&lexer, &module);
        else
            parse_declaration(&lexer, &module);
    }
    module.source = (struct text){source, lexer.token.end};
    return module;
}

bool mentions_variable(const struct function *function, struct text name) {
    FOR_EACH (statement, function->statements)
        FOR_EACH (operand, statement->operands)
            FOR_EACH (term, operand->terms)
                if (!term->reg && compare_texts(term->text, name) == 0)
                    return true;
    return false;
}
