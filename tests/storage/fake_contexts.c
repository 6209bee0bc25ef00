#include "tests/storage/fake_contexts.h"

#include "recorder/output/output.h"
#include "recorder/output/stacks.h"
#include "recorder/transport/contexts.h"
#include "support/system.h"

static atomic_uint_fast64_t flight;
static _Atomic double flying_since;

void fake_flight(uint64_t launch) {
    flying_since = seconds_now();
    flight = launch;
}

bool contexts_are_stalled(double seconds) {
    return flight && seconds_now() - flying_since >= seconds;
}

void contexts_rescue(enum rt_stall_cause cause) {
    uint64_t launch = flight;
    if (launch)
        output_record(&(struct rt_record){RT_RECORD_STALL, .stall = {launch, cause}});
}

void contexts_abandon_kernels(void) {
}

void context_close(CUcontext handle) {
    (void)handle;
}

void stacks_finish(void) {
}
