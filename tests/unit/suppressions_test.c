/* The parser of suppressions. */
#include "analyzer/report/triage/suppressions.h"
#include "support/message.h"
#include "tests/support/unit.h"

#include <string.h>

static void all_spellings_mean_the_same(void **state) {
    (void)state;
    static const char *const files[] = {
        "kernel=k<int, 2>(float*) file=a b.cu line=7 reason=it's #3\n",
        "\xef\xbb\xbf# comment\r\n\r\n \t\r\nKERNEL = k<int, 2>(float*)\tFile=a b.cu:7 Reason=it's "
        "#3 ",
        "# comment\rreason='it''s #3' line=7 file=\"a b.cu\" kernel=k<int, 2>(float*)  # x=1\r",
    };
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        struct suppressions parsed = {0};
        assert_true(parse_suppressions(&parsed, files[i], strlen(files[i])));
        assert_int_equal(parsed.list.count, 1);
        char *const *values = parsed.list.items[0].values;
        assert_string_equal(values[KEY_KERNEL], "k<int, 2>(float*)");
        assert_string_equal(values[KEY_FILE], "a b.cu");
        assert_string_equal(values[KEY_LINE], "7");
        assert_string_equal(values[KEY_REASON], "it's #3");
        suppressions_release(&parsed);
    }
}

static void a_bad_line_is_named(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"class=race", "no reason"},
        {"reason=x", "a reason alone"},
        {"race:kernel", "expected KEY=VALUE"},
        {"class=race reason=x kernl=k", "'kernl' is no key"},
        {"class=race reason=x,kernel=k", "has a '='"},
        {"class=race reason=ok kernel: other", "the key 'kernel'"},
        {"class=race reason=ok, Kernel :other", "the key 'kernel'"},
        {"reason=kernal: other class=race", "the key 'kernel'"},
        {"class=race reason=ok kernel-name: other", "the key 'kernel'"},
        {"class=race reason=ok kernel\uff1dother", "the key 'kernel'"},
        {"class=race reason=ok kernel other", "the key 'kernel'"},
        {"class=race reason=ok kernel-other", "the key 'kernel'"},
        {"class=race reason=ok kernel -> other", "the key 'kernel'"},
        {"class=race reason=ok --kernel scan<int, 2>", "the key 'kernel'"},
        {"class=race reason=ok flie:a.cu", "the key 'file'"},
        {"class=race reason=ok\tfile\ta.cu", "the key 'file'"},
        {"file=a.cu reason=ok line 12 only", "the key 'line'"},
        {"kernel=k reason=ok class uninit", "the key 'class'"},
        {"class=race reason=ok library+libcublas", "the key 'library'"},
        {"class=race reason=ok fingerprint 7fa86b430edea099", "the key 'fingerprint'"},
        {"class=race reason=ok space: shared", "the key 'space'"},
        {"class=race reason=ok kind WAW", "the key 'kind'"},
        {"kernel= class=race reason=x", "'kernel' has no value"},
        {"kernel=\"\" reason=x", "'kernel' has no value"},
        {"kernel=a kernel=b reason=x", "given twice"},
        {"file=a.cu:3 line=4 reason=x", "given twice"},
        {"line=4 reason=x", "needs 'file'"},
        {"file=a.cu line=0 reason=x", "a number from 1"},
        {"file=a.cu line=3-5 reason=x", "a number from 1"},
        {"fingerprint=12ab reason=x", "16 hexadecimal digits"},
        {"class=races reason=x", "not 'races'"},
        {"class=race reason=\"x kernel=k", "closing quote"},
        {"class=race reason=\"x\" y", "expected KEY=VALUE"},
        {"file=caf\xe9.cu reason=x", "not UTF-8"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct suppressions parsed = {0};
        char *file = format_text("class=api reason=good\r\n\r\n%s\r\n", cases[i][0]);
        assert_false(parse_suppressions(&parsed, file, strlen(file)));
        assert_int_equal(parsed.bad_line, 3);
        assert_non_null(strstr(parsed.error, cases[i][1]));
        suppressions_release(&parsed);
        free(file);
    }
}

static void a_reason_may_speak_of_keys(void **state) {
    (void)state;
    static const char file[] = "class=race reason=\"ok kernel: other\"\n"
                               "class=race reason=fine: the kernel retries\n"
                               "class=race reason=kernel bug, kind of; see spec: space is short\n"
                               "class=race reason=each cache line has one file at a time\n"
                               "class=race reason=TODO: see https://host/12 on kernel::scan\n"
                               "kernel=k reason=our kernel: harmless\n"
                               "fingerprint=7fa86b430edea099 reason=see line 12\n";
    struct suppressions parsed = {0};
    assert_true(parse_suppressions(&parsed, file, strlen(file)));
    assert_int_equal(parsed.list.count, 7);
    suppressions_release(&parsed);
}

static void damage_gives_an_error_or_whole_suppressions(void **state) {
    (void)state;
    static const char sample[] = "kernel='a''b' reason = x # c\nfile=a.cu:3 class=api reason=\"y\"";
    static const char damage[] = "\0\"'=# \r\n:\xff";
    seed_random(1);
    for (int round = 0; round < 20000; round++) {
        size_t size = 1 + random_below(sizeof sample - 1);
        char *bytes = memcpy(not_null(malloc(size)), sample, size);
        for (uint32_t count = random_below(4); count > 0; count--)
            bytes[random_below((uint32_t)size)] = damage[random_below(sizeof damage - 1)];
        struct suppressions parsed = {0};
        if (parse_suppressions(&parsed, bytes, size)) {
            FOR_EACH (suppression, parsed.list)
                assert_non_null(suppression->values[KEY_REASON]);
        } else {
            assert_true(parsed.bad_line && *parsed.error);
        }
        suppressions_release(&parsed);
        free(bytes);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(all_spellings_mean_the_same),
        cmocka_unit_test(a_bad_line_is_named),
        cmocka_unit_test(a_reason_may_speak_of_keys),
        cmocka_unit_test(damage_gives_an_error_or_whole_suppressions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
