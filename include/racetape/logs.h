/* The packets of the inline engine. A thread logs one entry for each stretch of code that it runs,
 * and the kernel's step records tell what the entry's cells mean. racetape-trace(5) is the
 * specification. */
#ifndef RACETAPE_LOGS_H
#define RACETAPE_LOGS_H

#include "racetape/tokens.h"

#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    RT_LOG_HEADER_WORDS = 3,
    RT_ENTRY_CELLS = 24, /* At most, with its header. */
    RT_ROW_MAX_BREAKS = 3,
    RT_PATH_CELL = 1,
    RT_PATH_BITS = 30,
    RT_SITE_VARIANTS = 8, /* The distance between the keys of sites. */
};

#define RT_LOG_LANES 0, 32 /* Word 2 of a packet */
#define RT_LOG_DYNAMIC_SHARED 32, 24

#define RT_ENTRY_LANES 0, 32 /* The header of an entry */
#define RT_ENTRY_STRETCH 32, 24
#define RT_ENTRY_LENGTH 56, 5

#define RT_PATH_TAKEN 0, RT_PATH_BITS /* The path cell */
#define RT_PATH_ROUNDS 32, 27

#define RT_CELL_SHARED 58, 1 /* In the cell of a generic address */

#define RT_ROW_BASE 0, 60 /* Word 0 of a row */
#define RT_ROW_FORM 60, 3
#define RT_ROW_LANES 0, 32 /* Word 1, unless it is uniform */
#define RT_ROW_STRIDE 32, 31
#define RT_ROW_SHIFT 32, 6
#define RT_ROW_PER_WORD 38, 3

#define RT_SHORT_ROW_BASE 0, 48 /* Word 0 of a short row, which has all lanes */
#define RT_SHORT_ROW_STRIDE 48, 12
#define RT_SHORT_ROW_SHIFT 48, 6
#define RT_SHORT_ROW_PER_WORD 54, 3
#define RT_ROW_BREAKS 0, 32 /* Word 1 of a broken row */
#define RT_ROW_FIRST_JUMP 32, 31
#define RT_ROW_SECOND_JUMP 0, 31 /* Word 2 */
#define RT_ROW_THIRD_JUMP 32, 31

enum rt_row_form {
    RT_ROW_UNIFORM = 0,
    RT_ROW_STRIDED = 1,
    RT_ROW_PACKED = 2,
    RT_ROW_SHORT_STRIDED = 3,
    RT_ROW_SHORT_PACKED = 4,
    RT_ROW_SHORT_BROKEN = 5, /* Strided, but for a jump at up to RT_ROW_MAX_BREAKS lanes. */
};

/* Beside enum rt_access_flag. */
enum rt_step_flag {
    RT_STEP_GENERIC = 1 << 4,  /* The cell tells the space. */
    RT_STEP_OPTIONAL = 1 << 5, /* A lane whose cell is 0 makes no access. */
    RT_STEP_CLUSTER = 1 << 6,  /* A shared address keeps its RT_SHARED_PEER. */
    RT_STEP_SPAN = 1 << 7,     /* Each lane touches `argument` bytes. */
    RT_STEP_REPEATS = 1 << 8,  /* The stretch is the body of a loop. */
};

/* Steps that are no events themselves, beside enum rt_event_kind. */
enum rt_step_kind {
    RT_STEP_GRID_WAIT = 128, /* These two choose among the variants of sites. */
    RT_STEP_GRID_TRIGGER = 129,
    RT_STEP_MATRIX = 130,     /* A piece of an operand of wgmma; see matrices.h. */
    RT_STEP_COLLECTIVE = 131, /* It gives an event only if its mask is wrong. */
};

#define RT_COLLECTIVE_MASK 0, 32 /* In a collective's cell */
#define RT_COLLECTIVE_DELTA 32, 5
#define RT_COLLECTIVE_HAS_DELTA 37, 1

#define RT_SHUFFLE_MODE 0, 3 /* In its argument */
#define RT_SHUFFLE_DELTA 3, 5
#define RT_SHUFFLE_DELTA_IN_CELL 8, 1
#define RT_SHUFFLE_CLAMP 9, 5
#define RT_SHUFFLE_SEGMENTS 14, 5

enum rt_shuffle_mode {
    RT_SHUFFLE_NONE = 0, /* Also for a shuffle whose result may be discarded. */
    RT_SHUFFLE_UP = 1,
    RT_SHUFFLE_DOWN = 2,
    RT_SHUFFLE_BUTTERFLY = 3,
    RT_SHUFFLE_INDEX = 4,
};

/* Added to a site's key. */
enum rt_site_variant {
    RT_VARIANT_MET_OTHERS = 1,
    RT_VARIANT_WAITED = 2,
    RT_VARIANT_TRIGGERED = 4,
};

/* The blocks from which the others are predicted: the origin, and its neighbour along each axis. */
enum {
    RT_AXES = 3,
    RT_TEACHERS = 1 + RT_AXES,
};

/* Blocks at an edge often differ from the rest. */
RT_INLINE uint32_t rt_origin(uint32_t blocks_along_axis) {
    return blocks_along_axis >= 16;
}

/* 0 for the origin, 1 + the axis for its neighbours, and RT_TEACHERS for any other block. */
RT_INLINE unsigned rt_teacher_at(int32_t x, int32_t y, int32_t z) {
    if ((uint32_t)(x | y | z) > 1 || x + y + z > 1)
        return RT_TEACHERS;
    return (unsigned)(x + 2 * y + 3 * z);
}

RT_INLINE unsigned rt_packed_bits(unsigned per_word) {
    return per_word == 7 ? 9 : per_word == 4 ? 15 : per_word == 3 ? 21 : per_word == 2 ? 31 : 63;
}

/* The values of one cell in all lanes of an entry. */
struct rt_row {
    int64_t base;         /* Of the first of `lanes`. */
    const uint64_t *rest; /* The words of its offsets or breaks; NULL if it is evenly strided. */
    uint32_t lanes;       /* The others have 0. */
    int32_t stride;
    uint8_t shift, per_word; /* per_word is 0 unless the row is packed. */
};

/* Returns the word after the row, or NULL if it is damaged or does not end by `end`. */
const uint64_t *rt_read_row(const uint64_t *words, const uint64_t *end, struct rt_row *row);

void rt_row_values(const struct rt_row *row, int64_t values[RT_WARP_LANES]);

#ifdef __cplusplus
}
#endif

#endif
