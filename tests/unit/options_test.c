/* The option table and its parser. */
#include "support/option_table.h"
#include "tests/support/unit.h"

#include <stdio.h>
#include <string.h>

static const char *format_name(unsigned index) {
    return (const char *[]){"text", "json", NULL}[index];
}

static const struct syntax record = {"record", COMMAND_RECORD, .more = PROGRAM_ARGUMENTS};
static const struct syntax profile = {"profile", COMMAND_PROFILE, .more = PROGRAM_ARGUMENTS};
static const struct syntax check = {"check", COMMAND_CHECK, .operands = 1,
                                    .more = PROGRAM_ARGUMENTS, .format_name = format_name};
static const struct syntax report = {"report", COMMAND_REPORT, .operands = 1,
                                     .format_name = format_name};

static struct options options;
static char forwarded[256];

static bool list_forwarded(void *context, const struct given_option *option) {
    (void)context;
    size_t length = strlen(forwarded);
    if (option->is_forwarded)
        snprintf(forwarded + length, sizeof forwarded - length, "%s=%s;", option->name,
                 option->value ? option->value : "none");
    return !option->value || strcmp(option->value, "refused") != 0;
}

/* The words last until the next call. */
static char **split(const char *line, int *count) {
    static char copy[256];
    static char *words[32];
    snprintf(copy, sizeof copy, "command %s", line);
    *count = 0;
    for (char *rest = copy; (words[*count] = strsep(&rest, " "));)
        ++*count;
    return words;
}

static bool parses(const struct syntax *syntax, const char *line) {
    int count = 0;
    char **words = split(line, &count);
    *forwarded = '\0';
    return parse_command_line(count, words, syntax, &options, list_forwarded, NULL) == PARSE_OK;
}

static void no_command_has_two_options_with_one_spelling(void **state) {
    (void)state;
    for (const struct option_row *a = option_rows; a->commands; a++)
        for (const struct option_row *b = option_rows; a->name && b < a; b++)
            if (b->name && (a->commands & b->commands))
                assert_true(strcmp(a->name, b->name) != 0 &&
                            (!a->letter || a->letter != b->letter));
}

static void every_number_says_what_it_expects(void **state) {
    (void)state;
    for (const struct option_row *row = option_rows; row->commands; row++)
        if (row->kind >= VALUE_COUNT && row->kind <= VALUE_FACTOR)
            assert_true(row->value && row->expected);
}

static void absent_options_have_their_defaults(void **state) {
    (void)state;
    assert_true(parses(&report, "run.db"));
    assert_string_equal(options.fail_on, "warning");
    assert_string_equal(options.source_root, ".");
    assert_int_equal(options.hazard_status, 1);
    assert_int_equal(options.format, 0);
    assert_null(options.baseline);
    assert_true(parses(&record, "program"));
    assert_int_equal(options.pool_bytes, 16 << 20);
    assert_string_equal(options.engine, "auto");
}

static void values_reach_their_fields(void **state) {
    (void)state;
    assert_true(
        parses(&record, "-fo a -o b --eng=BINARY --pool 100M --timeout 1.5m --budget 3x p"));
    assert_true(options.force);
    assert_string_equal(options.output, "b");
    assert_string_equal(options.engine, "binary");
    assert_int_equal(options.pool_bytes, 64 << 20);
    assert_int_equal((int)options.timeout_seconds, 90);
    assert_int_equal((int)options.budget, 3);
    assert_true(parses(&report, "run.db --format JSON --error-exitcode 0"));
    assert_int_equal(options.format, 1);
    assert_int_equal(options.hazard_status, 0);
}

static void limits_hold_at_both_ends(void **state) {
    (void)state;
    assert_true(parses(&record, "--pool 64K") && parses(&record, "--pool 64G"));
    assert_false(parses(&record, "--pool 63K") || parses(&record, "--pool 65G") ||
                 parses(&record, "--pool 1.5M"));
    assert_true(parses(&profile, "--interval 0") && parses(&profile, "--interval 32"));
    assert_false(parses(&profile, "--interval 31") || parses(&record, "--timeout 0") ||
                 parses(&record, "--budget 0.9") || parses(&check, "-j 0 p"));
    assert_true(parses(&report, "--error-exitcode 255 db"));
    assert_false(parses(&report, "--error-exitcode 256 db"));
}

static void wrong_usage_is_an_error(void **state) {
    (void)state;
    static const char *const lines[] = {"db --force",
                                        "db --f x",
                                        "db --format xml",
                                        "db --fail-on",
                                        "db other.db",
                                        "--format=json",
                                        "db --baseline a --baseline a"};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        assert_false(parses(&report, lines[i]));
    assert_false(parses(&record, "--error-exitcode=1 p"));
    assert_false(parses(&record, "--kernel-name refused p"));
}

static void check_forwards_without_judging(void **state) {
    (void)state;
    assert_true(parses(&check, "-f -s3 --pool bad --digests -o dir program --space all"));
    assert_string_equal(forwarded, "launch-skip=3;pool=bad;digests=none;");
    assert_string_equal(options.operands[0], "program");
    assert_string_equal(options.operands[1], "--space");
}

static void one_value_is_found_among_errors(void **state) {
    (void)state;
    int count = 0;
    char **words = split("--values-at a --bad --pool x --val=b -h program --values-at c", &count);
    assert_string_equal(find_option_value(count, words, COMMAND_RECORD, "values-at"), "b");
    assert_null(find_option_value(count, words, COMMAND_RECORD, "profile"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_command_has_two_options_with_one_spelling),
        cmocka_unit_test(every_number_says_what_it_expects),
        cmocka_unit_test(absent_options_have_their_defaults),
        cmocka_unit_test(values_reach_their_fields),
        cmocka_unit_test(limits_hold_at_both_ends),
        cmocka_unit_test(wrong_usage_is_an_error),
        cmocka_unit_test(check_forwards_without_judging),
        cmocka_unit_test(one_value_is_found_among_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
