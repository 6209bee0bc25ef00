/* A file either has suppressions that all give a reason, or a bad line that is named. */
#include "analyzer/report/triage/suppressions.h"

#include "tests/fuzz/fuzzer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct suppressions suppressions = {0};
    if (parse_suppressions(&suppressions, (const char *)data, size)) {
        FOR_EACH (suppression, suppressions.list)
            REQUIRE(suppression->line && suppression->values[KEY_REASON]);
    } else {
        REQUIRE(suppressions.bad_line && suppressions.bad_line <= size && suppressions.error);
    }
    suppressions_release(&suppressions);
    return 0;
}
