/* The state of the walk through one function, and what its parts share. */
#ifndef RACETAPE_PTX_WALKER_H
#define RACETAPE_PTX_WALKER_H

#include "recorder/code/ptx/stretch.h"

struct round_end {
    const struct stretch *stretch;
    size_t edit;
};

struct block_notes {
    struct stretch *open; /* At its end. */
    bool is_done;
    bool leads_to_meeting;
};

struct walk {
    struct rewriter *rewriter;
    struct graph graph;
    struct block_notes *notes;
    LIST(struct stretch *) stretches;
    LIST(struct round_end) round_ends;
    bool has_met_loop;
};

/* What a failed attempt must take back. */
struct mark {
    size_t edits, sites, steps;
};

struct block_notes *notes_of(const struct walk *walk, const struct block *block);
struct mark set_mark(const struct rewriter *rewriter);
void return_to(struct rewriter *rewriter, struct mark mark);
void move_to(struct rewriter *rewriter, const struct statement *statement, enum side side);
void begin_piece(struct rewriter *rewriter);
void open_stretch(struct walk *walk, enum stretch_mode mode);

/* Before the present statement, if its guard lets that run. */
size_t emit_guarded(struct rewriter *rewriter, const char *code);

/* Empties the log, which ends the stretch. */
void send_log(struct rewriter *rewriter);

/* statements.c */
void visit_block(struct walk *walk, const struct block *block);

/* loops.c. False if the header's loop cannot be one stretch. */
bool visit_loop(struct walk *walk, struct block *header);

/* waits.c. Before the present statement, and before a loop that is to be one stretch. */
void send_before_wait(struct rewriter *rewriter, enum kind kind);
void send_before_loop(struct rewriter *rewriter, const struct blocks *loop);

/* exits.c. `end` is NULL where a function ends without an instruction. */
const char *code_to_leave(const struct rewriter *rewriter, const struct statement *end);
void find_meetings(const struct walk *walk);
void part_early_return(struct walk *walk, const struct block *block);

#endif
