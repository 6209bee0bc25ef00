/* Paths of the machine that compiled the program, which need not exist on this one. The caller
 * frees results. */
#ifndef RACETAPE_BASE_SOURCE_PATHS_H
#define RACETAPE_BASE_SOURCE_PATHS_H

/* Without ".", doubled slashes, one at the end, and each ".." that has a name before it. */
char *clean_path(const char *path);

/* From the current directory, unless it is absolute already. */
char *absolute_path(const char *path);

/* Clean, and relative to the absolute `root` if it lies within that. */
char *path_within(const char *path, const char *root);

/* A relative reference, or a file URI for an absolute path. */
char *path_as_uri(const char *path);

/* The end of a generated file's path, without the cache directory, which may change from run to
 * run. Any other path is returned whole. */
const char *lasting_path(const char *path);

#endif
