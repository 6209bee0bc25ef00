/* Names, bytes and paths as reports show them. */
#include "analyzer/base/memory.h"
#include "analyzer/base/names.h"
#include "analyzer/base/source_paths.h"
#include "analyzer/base/text.h"
#include "analyzer/base/text_stream.h"
#include "tests/support/unit.h"

static void expect_text(char *actual, const char *wanted) {
    assert_string_equal(actual, wanted);
    free(actual);
}

static void names_and_bytes_become_text(void **state) {
    (void)state;
    expect_text(plain_name("_ZZ7depositvE4copy"), "copy");
    expect_text(plain_name("_ZN2ns6kernelINS_1TEEEvv"), "kernel");
    expect_text(demangle("i"), "i");
    expect_text(valid_text("a\xf4\x90\x80\x80\xed\xa0\x80\xf0\x9f\x98\x80"), "a\xf0\x9f\x98\x80");
    expect_text(valid_text("\xc0\xaf\xe0\x80\xaf\xf0\x8f\xbf\xbf\xf8\x88\x80\x80\x80\xe2\x82"
                           "a\xf4\x8f\xbf\xbf"),
                "a\xf4\x8f\xbf\xbf");
    expect_text(valid_text("gr\xc3\xbc\xc3\x9f na\xefve \xc3"), "gr\xc3\xbc\xc3\x9f nave ");
}

static void long_text_loses_only_its_bad_bytes(void **state) {
    (void)state;
    char *bytes = format_text("\xff%50000s\xff%50000s", "a", "b");
    char *wanted = format_text("%50000s%50000s", "a", "b");
    expect_text(valid_text(bytes), wanted);
    free(wanted);
    free(bytes);
}

static void expect_printed(const char *bytes, size_t most, const char *wanted, size_t width) {
    char *printed = NULL;
    FILE *out = open_text(&printed);
    assert_int_equal(print_text_start(out, bytes, most), width);
    assert_int_equal(print_text_start(NULL, bytes, most), width);
    fclose(out);
    expect_text(printed, wanted);
}

static void printed_text_cannot_steer_a_terminal(void **state) {
    (void)state;
    expect_printed("\x1b[J\t\x7f\xc2\x9b", SIZE_MAX, "\\x1b[J \\x7f\\x9b", 15);
    expect_printed("\xe2\x80\xa8\xc3\xa9\x9b\xe2\x80", SIZE_MAX, "\\u2028\xc3\xa9\\x9b\\xe2\\x80",
                   19);
    expect_printed("\xc3\xa9\nz", 2, "\xc3\xa9\\x0a...", 8);
    expect_printed("ab", 2, "ab", 2);
}

static void long_names_lose_their_lists(void **state) {
    (void)state;
    const char *reduce =
        "void cub::CUB_300001_SM_900::DeviceReduceKernel<cub::Policy<int, (3)<(4), "
        "((5)>(2))>, main::{lambda(int)#1}::operator()<int> >(int*, void (*)(int))";
    expect_text(short_name(reduce), "cub::DeviceReduceKernel<...>(...)");
    expect_text(scoped_name(reduce), "cub::DeviceReduceKernel");
    expect_text(short_name("void scale<float>(float*, int)"), "void scale<float>(float*, int)");
    expect_text(instance_name("void scale<float>(float*, int)"), "scale<float>");
    expect_text(
        short_name("void at::(anonymous namespace)::fill<&(S::operator<(S)), operator> >()"),
        "at::(anonymous namespace)::fill<...>()");
    expect_text(scoped_name("broken<a(>"), "broken");
}

static void paths_become_relative_and_uris(void **state) {
    (void)state;
    expect_text(path_within("/w/build/..//src/./a.cu", "/w/x/../"), "src/a.cu");
    expect_text(path_within("/wide/a.cu", "/w"), "/wide/a.cu");
    expect_text(path_within("/w/../etc/a.cu", "/w"), "/etc/a.cu");
    expect_text(path_within("/w/a.cu", "/"), "w/a.cu");
    expect_text(clean_path("../a/../../b.cu"), "../../b.cu");
    expect_text(path_as_uri("c:/a b#%\xc3\xa9.cu"), "c%3A/a%20b%23%25%C3%A9.cu");
    expect_text(path_as_uri("/a?.cu"), "file:///a%3F.cu");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_and_bytes_become_text),
        cmocka_unit_test(long_text_loses_only_its_bad_bytes),
        cmocka_unit_test(printed_text_cannot_steer_a_terminal),
        cmocka_unit_test(long_names_lose_their_lists),
        cmocka_unit_test(paths_become_relative_and_uris),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
