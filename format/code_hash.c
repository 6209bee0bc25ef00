#include "racetape/records.h"

#include <string.h>
#include <xxhash.h>

uint64_t rt_code_hash(const struct rt_frame *frame) {
    if (frame->code_hash)
        return frame->code_hash;
    char code[RT_MAX_CODE_BYTES];
    size_t length = 0;
    for (const char *at = frame->text; *at && strncmp(at, "//", 2) != 0; at++)
        if (length < sizeof code && !strchr(" \t\n\v\f\r", *at))
            code[length++] = *at;
    return XXH3_64bits(code, length);
}
