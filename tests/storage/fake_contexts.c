#include "tests/storage/fake_contexts.h"

#include "recorder/host/watch.h"
#include "recorder/output/output.h"
#include "recorder/output/stacks.h"
#include "recorder/transport/contexts.h"
#include "support/system.h"

static atomic_uint_fast64_t in_flight;
static _Atomic double in_flight_since;

void fake_launch_in_flight(uint64_t launch) {
    in_flight_since = seconds_now();
    in_flight = launch;
}

bool contexts_are_stalled(double seconds) {
    return in_flight && seconds_now() - in_flight_since >= seconds;
}

void contexts_dump_unfinished(enum rt_stall_cause cause) {
    uint64_t launch = in_flight;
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

void watch_stop(void) {
}
