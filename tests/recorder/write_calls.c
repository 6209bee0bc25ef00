/* write_calls TRACE CALL...: writes a frame of its own, and what the recorder makes of driver calls
 * that succeed. A name that ends in + also has a copy reported. */
#include "recorder/inject/contexts.h"
#include "recorder/inject/driver_calls.h"
#include "recorder/inject/launches.h"
#include "recorder/inject/output.h"
#include "recorder/inject/symbols.h"
#include "recorder/inject/transfers.h"

#include <string.h>

__typeof__(nvidia) nvidia;

uint64_t context_id(CUcontext handle) {
    return (uintptr_t)handle;
}

uint64_t stack_of_call(void) {
    return 0;
}

struct rt_graph_place place_in_graph(void) {
    return (struct rt_graph_place){0};
}

void launches_configured(const CUlaunchConfig *config) {
    (void)config;
}

int main(int argc, char **argv) {
    if (argc < 2 || !output_open(argv[1]))
        return 1;
    write_host_frames((uintptr_t)main + 4, 0);
    for (int i = 2; i < argc; i++) {
        CUresult result = CUDA_SUCCESS;
        Sanitizer_CallbackData call = {.callbackSite = SANITIZER_API_ENTER,
                                       .functionName = argv[i],
                                       .functionReturnValue = &result};
        driver_call_reported((Sanitizer_CallbackId)i, &call);
        if (strchr(argv[i], '+'))
            copy_starting(&(Sanitizer_MemcpyData){.size = 8});
        call.callbackSite = SANITIZER_API_EXIT;
        driver_call_reported((Sanitizer_CallbackId)i, &call);
    }
    output_close();
    return 0;
}
