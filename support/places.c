#include "support/places.h"

#include <string.h>
#include <xxhash.h>

/* Only the base name counts, since the program may have been rebuilt in another directory. */
uint32_t place_number(const char *file, uint64_t line, uint64_t offset) {
    if (!file || !*file || !line)
        return (uint32_t)offset;
    const char *name = basename(file);
    return XXH32(name, strlen(name), (uint32_t)line);
}
