#include "support/message.h"
#include "support/sizes.h"
#include "tests/support/unit.h"

static void sizes_are_powers_of_1024(void **state) {
    static const struct {
        const char *text;
        uint64_t bytes;
    } cases[] = {
        {"0", 0},
        {"4096", 4096},
        {"64K", 65536},
        {"+64kB", 65536},
        {"1.5G", 1610612736},
        {"2 GiB", 2147483648},
        {"1t", 1099511627776},
        {"0.1K", 102},
        {"18446744073709551615", UINT64_MAX},
    };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t bytes = 1;
        assert_true(parse_size(cases[i].text, &bytes));
        assert_int_equal(bytes, cases[i].bytes);
    }
}

static void durations_are_seconds(void **state) {
    static const struct {
        const char *text;
        double seconds;
    } cases[] = {{"30", 30},   {"30s", 30},     {"1.5m", 90},  {"1.5M", 90},
                 {"2h", 7200}, {"10 min", 600}, {"1d", 86400}, {"250ms", 0.25}};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        double seconds = 0;
        assert_true(parse_duration(cases[i].text, &seconds));
        assert_float_equal(seconds, cases[i].seconds, 1e-6);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(sizes_are_powers_of_1024),
                                       cmocka_unit_test(durations_are_seconds)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
