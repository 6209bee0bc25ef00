/* Takes the recorder's place under `racetape record` in the benchmark, to tell the
 * Sanitizer API's cost from the recorder's. It gets the same callbacks, and ignores them. */
#include "recorder/config/settings.h"
#include "recorder/output/output.h"
#include "recorder/transport/nvidia.h"

#include <err.h>
#include <stdarg.h>
#include <stdlib.h>

int InitializeInjection(void);

/* A run without the subscriber must not be timed as one with it. */
void recording_failed(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    verrx(EXIT_FAILURE, format, arguments);
}

static void SANITIZERAPI ignore(void *unused, Sanitizer_CallbackDomain domain,
                                Sanitizer_CallbackId id, const void *data) {
    (void)unused, (void)domain, (void)id, (void)data;
}

int InitializeInjection(void) {
    if (nvidia_load(getenv(SANITIZER_VARIABLE)))
        nvidia_subscribe(ignore);
    return 1;
}
