/* A module is rewritten, or refused with a reason. Its size chooses the wishes. */
#include "recorder/images/targets.h"
#include "recorder/ptx/kernel_names.h"
#include "recorder/ptx/rewrite.h"
#include "tests/fuzz/fuzzer.h"

#include <string.h>

static unsigned registers_of(void *context, const char *kernel) {
    (void)context;
    return (unsigned)strlen(kernel) * 8 % 256;
}

static bool is_wanted(const char *kernel) {
    return strlen(kernel) % 2;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *source = copy_of(data, size);
    ptx_target(source);
    defines_wanted_kernel(source, is_wanted);
    struct wishes wishes = {size % 5 ? NULL : is_wanted, size % 7 ? 0 : 4, size % 3, size % 2};
    struct rewriting rewriting = {source, "racetape_module", registers_of, .wishes = wishes};
    REQUIRE(rewrite_module(&rewriting) ? *rewriting.text : *rewriting.escape.reason);
    arena_release(&rewriting.plan.arena);
    free(rewriting.text);
    free(source);
    return 0;
}
