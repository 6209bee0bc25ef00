/* The place of a new database or shard. The file is written as a private draft, and takes its name
 * when it is complete. It replaces nothing but the very file that was there at the start, only with
 * --force, and only if that is racetape's own. Functions return false after a message. */
#ifndef RACETAPE_DATABASE_OUTPUT_H
#define RACETAPE_DATABASE_OUTPUT_H

#include <stdbool.h>
#include <sys/stat.h>

/* With only a path, it replaces nothing. */
struct output {
    const char *path;
    char *const *inputs; /* Up to a NULL, or NULL. Whoever cannot read these cannot read it. */
    bool is_temporary;   /* Then nothing waits for the disk. */
    struct stat replaced;
};

/* Decides what may be replaced, before the work begins. */
bool claim_output(struct output *output, bool force);

/* Whether no other file has taken the place since. */
bool is_still_claimed(const struct output *output);

/* Renames the draft once it is on the disk. The output may then replace that file in turn. */
bool place_output(struct output *output, const char *draft);

/* Both are for the caller to free. */
char *draft_path_of(const char *path);
char *stale_path_of(const char *path);

/* Renames the claimed file to its stale path, so that it cannot pass for the result of a command
 * that fails or leaves only shards. It can be removed once there is a new file. */
bool set_aside(struct output *output);
void remove_stale(const char *path);

#endif
