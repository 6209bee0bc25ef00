/* A profile that loads has finite times, and loads again once it is saved. */
#include "recorder/config/budget/profile.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/files.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct profile profile = {0};
    struct profile again = {0};
    enter_scratch_directory();
    write_file("in.prof", data, size);
    if (profile_load(&profile, "in.prof")) {
        FOR_EACH (kernel, profile.kernels)
            FOR_EACH (shape, kernel->shapes)
                REQUIRE(isfinite(duration_of_launch(shape) + advance_of_launch(shape)));
        REQUIRE(profile_save(&profile, "draft", "out.prof") && profile_load(&again, "out.prof"));
    }
    profile_release(&profile);
    profile_release(&again);
    return 0;
}
