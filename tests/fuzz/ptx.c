/* A module, and the first kernel extracted from it, are rewritten or refused with a reason. Its
 * size chooses the options and probes. */
#include "recorder/code/images/forms.h"
#include "recorder/code/images/ptx_source.h"
#include "recorder/code/ptx/extraction.h"
#include "recorder/code/rewrite/probe_tasks.h"
#include "recorder/code/rewrite/rewrite.h"
#include "recorder/config/settings.h"
#include "tests/fuzz/fuzzer.h"

#include <string.h>

static unsigned registers_of(void *context, const char *kernel) {
    (void)context;
    return (unsigned)strlen(kernel) * 8 % 256;
}

static bool is_wanted(const char *kernel) {
    return strlen(kernel) % 2;
}

static void set_variable(const char *name, const char *value) {
    REQUIRE((value ? setenv(name, value, 1) : unsetenv(name)) == 0);
}

/* Without line info, a place is the number of a statement. */
static void choose_probes(size_t lot) {
    set_variable(DIGESTS_VARIABLE, lot & 1 ? "1" : NULL);
    set_variable(COMPARE_VARIABLE, lot & 2 ? "4,8,12,16,20,24,28,32" : NULL);
    set_variable(DELAY_VARIABLE, lot & 4 ? "0,1000,0,0,16,0,1,0,0,20,1,1,0,1" : NULL);
    REQUIRE(probes_start());
}

static void check_dependence(const struct function_plan *kernel) {
    FOR_EACH (site, kernel->dependent_sites) {
        bool is_listed = !site->dependence.pointer;
        FOR_EACH (pointer, kernel->dependence.pointers)
            is_listed |= pointer->offset + 1 == site->dependence.pointer;
        REQUIRE(is_listed && (kernel->dependence.is_repeatable || !site->dependence.is_deciding));
    }
}

static void rewrite(const char *source, struct rewrite_options options) {
    struct rewriting rewriting = {source, "racetape_module", registers_of, .options = options};
    bool is_rewritten = rewrite_module(&rewriting);
    REQUIRE(is_rewritten ? *rewriting.text : *rewriting.escape.reason);
    for (size_t i = 0; is_rewritten && i < rewriting.plan.functions.count; i++)
        check_dependence(&rewriting.plan.functions.items[i]);
    arena_release(&rewriting.plan.arena);
    free(rewriting.text);
}

static void extract(const char *source, struct rewrite_options options) {
    size_t length = 0;
    const char *name = next_kernel(source, &length);
    char *kernel = strndup(name ? name : "", length);
    struct ptx_unit units[] = {{source}, {source}};
    struct extraction extraction = {units, COUNT_OF(units), kernel};
    options.binds_variables = true;
    if (extract_kernel(&extraction))
        rewrite(extraction.text, options);
    else
        REQUIRE(*extraction.escape.reason);
    for (size_t i = 0; i < COUNT_OF(units); i++)
        ptx_unit_release(&units[i]);
    free(extraction.text);
    free(kernel);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *source = copy_of(data, size);
    choose_probes(size % 11);
    ptx_target(source);
    defines_wanted_kernel(source, is_wanted);
    struct rewrite_options options = {size % 5 ? NULL : is_wanted, size % 7 ? 0 : 4, size % 3,
                                      size % 2};
    rewrite(source, options);
    extract(source, options);
    free(source);
    return 0;
}
