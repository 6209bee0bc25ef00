/* Parses what stands outside functions. */
#include "recorder/code/ptx/module.h"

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
        else if (has_names && module->strings.count && read_integer(token, &byte))
            APPEND(lexer->arena, module->strings.items[module->strings.count - 1].bytes,
                   (char)byte);
    }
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
    } else if (text_begins(keyword, ".global") || text_begins(keyword, ".const") ||
               text_begins(keyword, ".shared") || text_is(keyword, ".pragma")) {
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
