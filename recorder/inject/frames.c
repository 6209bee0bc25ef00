#include "recorder/inject/frames.h"

#include "recorder/inject/output.h"
#include "recorder/inject/sources.h"

#include <stdatomic.h>

static atomic_uint_fast64_t last_id;

uint64_t write_frames(const struct source_place *places, size_t count, const char *module,
                      uint64_t offset, uint64_t caller) {
    while (count-- > 0) {
        const struct source_place *place = &places[count];
        struct rt_frame frame = {
            .id = ++last_id,
            .caller = caller,
            .function = place->function,
            .file = place->file,
            .line = place->line,
            .module = module,
            .offset = offset,
        };
        add_source(&frame, place->file_size);
        output_record(&(struct rt_record){RT_RECORD_FRAME, .frame = frame});
        caller = frame.id;
    }
    return caller;
}
