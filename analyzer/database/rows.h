/* Writes the rows of a new database, in the order of the functions here. Frames, with the source
 * around them, and kernels are written when a row first refers to them. */
#ifndef RACETAPE_DATABASE_ROWS_H
#define RACETAPE_DATABASE_ROWS_H

#include "analyzer/model/results.h"
#include "analyzer/sql/statements.h"

struct row_writer {
    struct database *database;
    const struct results *results;
    const struct locations *locations;
    bool *written_frames;
    struct map excerpt_lines;                 /* Those that have been looked up. */
    struct map kernel_rows;                   /* By the kernel's address. */
    struct map stream_numbers, internal_gaps; /* What is worked out only once. */
};

/* The id to store: NULL for frame 0. */
struct value frame_row(struct row_writer *writer, uint32_t frame);
struct value kernel_row(struct row_writer *writer, const struct kernel *kernel);

/* 0 for a default stream. The others count from 1, as they appear in their process. */
struct value stream_number(struct row_writer *writer, const struct process *process,
                           uint64_t stream);

/* What ran: processes, kernels and launches, what was left out, and what did not end. */
void write_run(struct row_writer *writer);

/* Tests and NVTX ranges, with their launches and copies. */
void write_sections(struct row_writer *writer);

/* The profile that came with the trace. */
void write_profile(struct row_writer *writer);

/* How much of the profile a hazard in this kernel has. */
struct heat {
    uint64_t nanoseconds; /* Of its kernel. */
    uint64_t samples;     /* On its two lines in that kernel. */
};

struct heat heat_of(struct row_writer *writer, const struct kernel *kernel,
                    const struct rt_frame *const places[2]);

/* The findings, most severe and hottest first, with their examples, explanations, owners and
 * causes. */
void write_hazards(struct row_writer *writer);

#endif
