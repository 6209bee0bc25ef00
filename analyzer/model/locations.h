/* Frames, and the locations that hazards name: a source line, or else an instruction.
 * Index 0 of both tables means unknown. */
#ifndef RACETAPE_MODEL_LOCATIONS_H
#define RACETAPE_MODEL_LOCATIONS_H

#include "analyzer/base/digest.h"
#include "racetape/records.h"

enum location_use {
    USE_READ = 1,
    USE_WRITE = 2,
    USE_OTHER = 4,
};

struct location {
    uint32_t frame; /* The first that was seen there. */
    uint32_t uses;
    uint32_t callee; /* Unless 0, it stands for all of this frame's function, as launched there. */
};

struct locations {
    VECTOR(struct rt_frame) frames; /* Here `caller` is an index, below the frame's own. */
    /* For each frame: in a toolkit or system header, the CUDA runtime, code that nvcc wrote, or an
     * installed package of Python. */
    VECTOR(bool) is_system;
    VECTOR(uint32_t) python_lines; /* For each, the user's innermost in its chain, or 0. */
    VECTOR(struct location) list;
    struct digest_table index;
};

void locations_init(struct locations *locations);
struct locations locations_copy(const struct locations *locations);
void locations_release(struct locations *locations);

void add_frame(struct locations *locations, const struct rt_frame *frame);
bool frame_has_line(const struct rt_frame *frame);

/* The frame in this chain that a user would look for. */
uint32_t user_frame(const struct locations *locations, uint32_t frame);

/* Whether the frame has a line in the user's sources. */
bool is_users_line(const struct locations *locations, uint32_t frame);

/* Likewise, or it lies in a function that is called right there. */
bool is_users_code(const struct locations *locations, uint32_t frame);

/* The frame or its innermost caller that matches both patterns, or 0. */
uint32_t find_frame(const struct locations *locations, uint32_t frame, const char *function,
                    const char *file);

uint32_t past_system_frames(const struct locations *locations, uint32_t stack);
bool is_called_by_library(const struct locations *locations, const char *program, uint32_t stack);

/* The location of the user's frame in this chain. It is added if it is new. */
uint32_t locate(struct locations *locations, uint32_t frame, enum location_use use);

/* The user's line of Python that stands in for an instruction without a line, or 0. */
uint32_t borrowed_line(const struct locations *locations, uint32_t frame, uint32_t launch_stack);

/* The location of the instruction's function as launched at that line. It is added if it is new. */
uint32_t locate_at_line(struct locations *locations, uint32_t frame, uint32_t line);

/* Orders frames as locations: by file and line, or else by function and offset. */
int compare_places(const struct rt_frame *a, const struct rt_frame *b);

#endif
