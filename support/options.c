#include "support/options.h"

#include "support/message.h"
#include "support/option_table.h"
#include "support/sizes.h"

#include <assert.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_ROW_CODE = 256, /* getopt returns a row's letter, or else this plus its index. */
    MAX_CHOICES_BYTES = 128,
    COMMON_WIDTH = 19, /* Of the options in the help, for commands that have no launcher. */
};

static bool is_forwarded(const struct option_row *row, enum command command) {
    return command != COMMAND_RECORD && (row->commands & COMMAND_RECORD) && row->kind != VALUE_HELP;
}

/* NULL beyond the last. */
static const char *choice(const struct syntax *syntax, const struct option_row *row,
                          unsigned index) {
    return row->kind == VALUE_FORMAT ? syntax->format_name(index) : row->choices[index];
}

/* Such as "text|json". */
static const char *list_choices(const struct syntax *syntax, const struct option_row *row,
                                char list[MAX_CHOICES_BYTES]) {
    size_t length = 0;
    const char *name = NULL;
    for (unsigned i = 0; (name = choice(syntax, row, i)); i++) {
        length +=
            (size_t)snprintf(list + length, MAX_CHOICES_BYTES - length, "%s%s", i ? "|" : "", name);
        assert(length < MAX_CHOICES_BYTES);
    }
    return list;
}

static bool set_choice(const struct syntax *syntax, const struct option_row *row, const char *text,
                       void *field) {
    unsigned index = 0;
    while (choice(syntax, row, index) && !is_one_of(text, choice(syntax, row, index)))
        index++;
    if (row->kind == VALUE_FORMAT)
        *(unsigned *)field = index;
    else if (row->kind == VALUE_SWITCH)
        *(bool *)field = index == 0;
    else
        *(const char **)field = row->choices[index];
    return choice(syntax, row, index) != NULL;
}

static bool is_in_range(const struct option_row *row, long double number) {
    return (number >= row->least || (row->may_be_zero && number <= 0)) &&
           (row->most <= 0 || number <= row->most);
}

static bool set_whole_number(const struct option_row *row, const char *text, uint64_t *number) {
    if (!(row->kind == VALUE_SIZE ? parse_size : parse_count)(text, number) ||
        !is_in_range(row, (long double)*number) || (row->is_power_of_two && strchr(text, '.')))
        return false;
    if (row->is_power_of_two && *number)
        *number = UINT64_C(1) << (63 - __builtin_clzll(*number));
    return true;
}

/* False, and silent, if the text is not what the row expects. */
static bool set_field(const struct syntax *syntax, const struct option_row *row, const char *text,
                      struct options *options) {
    void *field = (char *)options + row->field;
    switch (row->kind) {
    case VALUE_FLAG:
        return *(bool *)field = true;
    case VALUE_TEXT:
    case VALUE_SINGLE_TEXT:
        *(const char **)field = text;
        return true;
    case VALUE_CHOICE:
    case VALUE_SWITCH:
    case VALUE_FORMAT:
        return set_choice(syntax, row, text, field);
    case VALUE_COUNT:
    case VALUE_SIZE:
        return set_whole_number(row, text, field);
    case VALUE_THREADS: {
        char *end = NULL;
        long count = strtol(text, &end, 10);
        *(uint64_t *)field = (uint64_t)count;
        return !*end && count >= 1;
    }
    case VALUE_SECONDS:
        return parse_duration(text, field) && is_in_range(row, *(double *)field);
    case VALUE_FACTOR: {
        long double factor = 0;
        bool is_number = parse_amount(text, &(struct unit){"x \u00d7", 1}, 1, &factor);
        *(double *)field = (double)factor;
        return is_number && is_in_range(row, factor);
    }
    default:
        return row->kind == VALUE_FOR_HANDLER;
    }
}

/* False after a message. */
static bool take_value(const struct syntax *syntax, const struct option_row *row, const char *text,
                       struct options *options) {
    char list[MAX_CHOICES_BYTES];
    if (row->kind == VALUE_REFUSED)
        message("%s", row->expected);
    else if (row->kind == VALUE_SINGLE_TEXT && *(const char **)((char *)options + row->field))
        message("--%s may be given only once", row->name);
    else if (!set_field(syntax, row, text, options) && !is_forwarded(row, syntax->command))
        message("--%s takes %s, not '%s'", row->name,
                row->expected ? row->expected : list_choices(syntax, row, list), text);
    else
        return true;
    return false;
}

/* Such as "pool SIZE". Returns its length; with `out` NULL it only counts. */
static int print_spelling(FILE *out, const struct option_row *row, bool forwarded) {
    const char *value = forwarded && row->brief_value ? row->brief_value : row->value;
    if (out)
        fprintf(out, "%s%s%s", row->name, value ? " " : "", value ? value : "");
    return (int)(strlen(row->name) + (value ? 1 + strlen(value) : 0));
}

static bool is_listed(const struct option_row *row, enum command command, bool forwarded) {
    return (row->commands & command) && row->help && is_forwarded(row, command) == forwarded;
}

/* Of the longest spelling from this row to the next line of plain text. */
static int section_width(const struct option_row *row, enum command command, bool forwarded) {
    int width = command & (COMMAND_RECORD | COMMAND_PROFILE) ? 0 : COMMON_WIDTH;
    for (; row->commands; row++) {
        if (!is_listed(row, command, forwarded))
            continue;
        if (!row->name)
            break;
        int length = print_spelling(NULL, row, forwarded);
        width = length > width ? length : width;
    }
    return width;
}

static void print_row(const struct syntax *syntax, const struct option_row *row, bool forwarded,
                      int width) {
    char list[MAX_CHOICES_BYTES];
    const char *help = row->kind == VALUE_FORMAT ? list_choices(syntax, row, list)
                       : forwarded && row->brief ? row->brief
                                                 : row->help;
    int indent = row->letter ? printf("  -%c, --", row->letter) : printf("      --");
    int padding = width + 2 - print_spelling(stdout, row, forwarded);
    for (const char *end; *help; help = end + (*end != '\0'), padding = indent + width + 2) {
        end = strchrnul(help, '\n');
        printf("%*s%.*s\n", padding, "", (int)(end - help), help);
    }
}

static void print_rows(const struct syntax *syntax, bool forwarded, const char *heading) {
    int width = section_width(option_rows, syntax->command, forwarded);
    for (const struct option_row *row = option_rows; row->commands; row++) {
        if (!is_listed(row, syntax->command, forwarded))
            continue;
        fputs(heading, stdout);
        heading = "";
        if (row->name) {
            print_row(syntax, row, forwarded, width);
        } else {
            puts(row->help);
            width = section_width(row + 1, syntax->command, forwarded);
        }
    }
}

static void print_help(const struct syntax *syntax) {
    printf("Usage: racetape %s %s\n%s\n", syntax->name, syntax->usage, syntax->purpose);
    print_rows(syntax, false, "\n");
    print_rows(syntax, true, "\nAs in 'racetape record':\n");
}

/* One command's rows in the forms that getopt_long takes. */
struct getopt_tables {
    struct option names[MAX_OPTION_ROWS + 1];
    char letters[2 * MAX_OPTION_ROWS + 2];
};

static int code_of(const struct option_row *row) {
    return row->letter ? row->letter : FIRST_ROW_CODE + (int)(row - option_rows);
}

static void start_getopt(struct getopt_tables *tables, enum command command, bool stops_at_operand,
                         bool prints_errors) {
    *tables = (struct getopt_tables){{{0}}, ""};
    struct option *name = tables->names;
    char *letter = stpcpy(tables->letters, stops_at_operand ? "+" : "");
    for (const struct option_row *row = option_rows; row->commands; row++) {
        if (!(row->commands & command) || !row->name)
            continue;
        int argument = row->value                   ? required_argument
                       : row->kind == VALUE_REFUSED ? optional_argument
                                                    : no_argument;
        *name++ = (struct option){row->name, argument, NULL, code_of(row)};
        if (row->letter)
            letter += sprintf(letter, row->value ? "%c:" : "%c", row->letter);
    }
    optind = 0;
    opterr = prints_errors;
}

/* False after the last option. `found` is NULL for one that getopt rejects. */
static bool next_option(int argc, char **argv, const struct getopt_tables *tables,
                        enum command command, const struct option_row **found) {
    int code = getopt_long(argc, argv, tables->letters, tables->names, NULL);
    *found = NULL;
    for (const struct option_row *row = option_rows; row->commands; row++)
        if ((row->commands & command) && code_of(row) == code)
            *found = row;
    return code != -1;
}

static void set_defaults(const struct syntax *syntax, struct options *options) {
    *options = (struct options){0};
    for (const struct option_row *row = option_rows; row->commands; row++)
        if (row->initial && !set_field(syntax, row, row->initial, options))
            assert(!"every default is a valid value");
}

enum parse_result parse_command_line(int argc, char **argv, const struct syntax *syntax,
                                     struct options *options, option_handler *handler,
                                     void *context) {
    static char program_name[] = "racetape"; /* For getopt's messages. */
    argv[0] = program_name;
    set_defaults(syntax, options);
    struct getopt_tables tables;
    start_getopt(&tables, syntax->command, syntax->more == PROGRAM_ARGUMENTS, true);
    for (const struct option_row *row; next_option(argc, argv, &tables, syntax->command, &row);) {
        if (!row)
            return PARSE_ERROR;
        if (row->kind == VALUE_HELP) {
            print_help(syntax);
            return PARSE_HELP;
        }
        struct given_option given = {row->name, row->value ? optarg : NULL,
                                     is_forwarded(row, syntax->command)};
        if (!take_value(syntax, row, optarg, options) || (handler && !handler(context, &given)))
            return PARSE_ERROR;
    }
    options->operands = argv + optind;
    int surplus = argc - optind - syntax->operands;
    if (surplus == 0 || (surplus > 0 && syntax->more != NO_MORE_OPERANDS))
        return PARSE_OK;
    message("too %s arguments", surplus > 0 ? "many" : "few");
    return PARSE_ERROR;
}

const char *find_option_value(int argc, char **argv, enum command command, const char *name) {
    struct getopt_tables tables;
    start_getopt(&tables, command, true, false);
    const char *value = NULL;
    for (const struct option_row *row; next_option(argc, argv, &tables, command, &row);)
        if (row && strcmp(row->name, name) == 0)
            value = optarg;
    return value;
}
