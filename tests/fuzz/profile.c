/* A profile that loads has a finite cost, and loads again once it is saved. */
#include "recorder/config/budget/profile.h"
#include "recorder/config/budget/cost_model.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/files.h"

#include <math.h>

static void require_finite(struct recording_cost cost) {
    REQUIRE(isfinite(cost.kernel_seconds + cost.native_seconds + cost.added_seconds + cost.bytes));
    REQUIRE(cost.added_seconds >= 0 && cost.bytes >= 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct profile profile = {0};
    struct profile again = {0};
    enter_scratch_directory();
    write_file("in.prof", data, size);
    if (profile_load(&profile, "in.prof")) {
        require_finite(cost_of_run(&profile, true));
        require_finite(cost_of_run(&profile, false));
        REQUIRE(profile_save(&profile, "draft", "out.prof") && profile_load(&again, "out.prof"));
    }
    profile_release(&profile);
    profile_release(&again);
    return 0;
}
