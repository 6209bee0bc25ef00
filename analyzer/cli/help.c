#include "analyzer/cli/help.h"

#include "analyzer/cli/options.h"

#include <stdio.h>

static void print_option(const struct syntax *syntax, const struct known_option *option) {
    char *spelling = format_text("%s%s%s", option->name, option->value ? " " : "",
                                 option->value ? option->value : "");
    if (option->code < LONG_FORMAT)
        printf("  -%c, ", option->code);
    else
        fputs("      ", stdout);
    printf("--%-*s %s\n", option->flag == OPTION_RECORDING ? 28 : 20, spelling,
           option->help                    ? option->help
           : option->flag == OPTION_OUTPUT ? syntax->output_help
                                           : syntax->formats);
    free(spelling);
}

void print_help(const char *command, const struct syntax *syntax) {
    printf("Usage: racetape %s %s\n%s\n\n", command, syntax->usage, syntax->purpose);
    for (const struct known_option *option = known_options; option->name; option++) {
        if (accepts(syntax, option))
            print_option(syntax, option);
        if (option->code == 'h' && (syntax->options & OPTION_RECORDING))
            puts("\nAs in 'racetape record':");
    }
}
