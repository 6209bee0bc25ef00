/* Which machine code each line of a cubin's PTX became. */
#ifndef RACETAPE_IMAGES_LINE_CODE_H
#define RACETAPE_IMAGES_LINE_CODE_H

#include "recorder/code/cubin/cubin.h"

struct code_position {
    size_t section; /* 0 if the line left no instruction. */
    uint64_t offset;
    bool is_site;
};

/* An instruction for each of the first `line_count` lines, a site where there is one, for the
 * caller to free. NULL if memory runs out or the image is no cubin. */
struct code_position *find_code_of_lines(const void *image, size_t size, size_t line_count);

#endif
